"""Accuracy of `annotate --reads` on real libraries: the tables of docs/reads.md.

`python -m benches.read_accuracy` takes a few minutes, so `benches/run.py` leaves it out. Name
`genes`, `inserts`, `places` or `counts` for one table. Each species' genes are called with weights
that are fitted without it.
"""

import argparse
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pandas as pd
from scipy.stats import binomtest
from training.reads import peers
from training.reads.fit import Examples, fit, loci
from training.reads.trials import REPORTED, TUNING, Trial, chromosomes, library, windows
from training.scanner.scoring import recovered, unannotated
from training.sources import data_path, records

import mirsift
from mirsift._core.reads import MAX_PLACES, inserts
from mirsift._core.sequence import Batch
from mirsift.annotation.hairpins import FLANKS
from mirsift.annotation.reads import Reads
from mirsift.annotation.reads.scoring import Stacks
from mirsift.loci import Locus
from mirsift.scanning.genome_pass import GenomePass

type Cells = Sequence[object]

TRUSEQ, NEBNEXT = "TGGAATTCTCGGGTGCCAAGG", "AGATCGGAAGAGCACACGTCT"
ADAPTERS = {
    "human/truseq_raw": TRUSEQ,
    "kits/mouse_truseq": TRUSEQ,
    "kits/tomato_truseq": TRUSEQ,
    "fly/embryo_1": NEBNEXT,
    "fly/ovary": NEBNEXT,
    "kits/mouse_qiaseq_umi": "AACTGTAGGCACCATCAAT",
    "kits/illumina_v1.5": "ATCTCGTATGCCGTCTTCTGCTTG",
    "kits/illumina_v1": "TCGTATGCCGTCTTCTGCTTG",
}


def share(count: int, total: int) -> str:
    """With its 95% Wilson interval."""
    if not total:
        return "0/0"
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return f"{count}/{total}, {count / total:.0%} ({100 * low:.0f}-{100 * high:.0f})"


@cache
def examples() -> list[Examples]:
    return [Examples.of(trial) for trial in TUNING]


def called(trial: Trial, families: bool) -> Sequence[Locus]:
    sample = trial.sample
    weights = fit([each for each in examples() if each.trial.sample.species != sample.species])
    options = {} if families else {"reference": "none", "model": sample.model}
    with (
        patch("mirsift.annotation.reads.scoring.fitted", lambda _: weights[sample.model]),
        sample.paths() as paths,
    ):
        return mirsift.annotate(trial.reference().sequences, paths, threads=1, **options).genes


def as_frame(genes: Sequence[Locus]) -> pd.DataFrame:
    rows = [(g.seqid, str(g.strand), *g.span, g.score, index) for index, g in enumerate(genes)]
    return pd.DataFrame(rows, columns=["seqid", "strand", "start", "end", "score", "gene"])


def deepest(trial: Trial, count: int) -> pd.DataFrame:
    """The baseline: so many loci with the highest stacks, drawn as genes are."""
    stacks, plant = trial.stacks(), trial.sample.model == "plant"
    found = loci(stacks, Stacks([seen for _, seen in stacks], plant)["mature"].tolist())[:count]
    return found.assign(start=found["start"] - FLANKS[plant], end=found["end"] + FLANKS[plant])


def _locus(name: str) -> str:
    return re.sub(r"-v\d+|_.*", "", name)


@cache
def curated_arms() -> dict[str, list[str]]:
    arms = defaultdict(list)
    for name, bases in records("mirgenedb_arms.fa.gz"):
        arms[_locus(name)].append(bases)
    return arms


def same_ends(genes: Sequence[Locus], expressed: pd.DataFrame) -> str:
    """The found genes whose mature starts where MirGeneDB starts that arm."""
    best = recovered(as_frame(genes), expressed)["gene"].dropna()
    same = 0
    for name, index in zip(expressed.loc[best.index, "name"], best.astype(int), strict=True):
        start = genes[index].arm_sequence(genes[index].columns["mature_arm"])[:16]
        same += any(arm.startswith(start) for arm in curated_arms()[_locus(name)])
    return share(same, len(best))


def gene_rows(trial: Trial) -> Iterator[Cells]:
    sample, reference, expressed = trial.sample, trial.reference(), trial.expressed()

    def scored(calls: pd.DataFrame) -> list[str]:
        found = int(recovered(calls, expressed)["score"].notna().sum())
        annotated = len(calls) - len(unannotated(calls, reference.annotated))
        return [share(found, len(expressed)), share(annotated, len(calls)) * bool(reference.scale)]

    reads = sum(sum(counts.values()) for counts in sample.libraries())
    what = f"{sample.species} {trial.place}", f"{reads / 1e6:.1f}"
    genes = called(trial, families=False)
    ends = same_ends(genes, expressed) if sample.model == "animal" else ""
    yield *what, "reads", *scored(as_frame(genes)), ends
    yield "", "", "depth alone", *scored(deepest(trial, len(genes))), ""
    if sample.depth is None:
        yield "", "", "reads and families", *scored(as_frame(called(trial, families=True))), ""


def genes() -> Iterator[Cells]:
    yield "Genome", "Million reads", "Evidence", "Loci found", "Calls annotated", "5' ends"
    for trial in REPORTED:
        yield from gene_rows(trial)


def trimming() -> Iterator[Cells]:
    yield "Library", "Reads", "Inserts equal to cutadapt's"
    for name, adapter in ADAPTERS.items():
        path = data_path(f"reads/{name}.fq.gz")
        # cutadapt writes a read with no adapter whole.
        both = zip(inserts(path, None), inserts(path, "none"), strict=True)
        ours = [read if insert is None else insert for insert, read in both]
        same = sum(a == b for a, b in zip(ours, peers.cutadapt(path, adapter), strict=True))
        yield name, f"{len(ours):,}", f"{same / len(ours):.2%}"


def places() -> Iterator[Cells]:
    """On the start of fly chr2R, which is rich in transposons."""
    name = "fly/pooled15.collapsed.fa.gz"
    genome = {seqid: text[:5_000_000] for seqid, text in chromosomes("fly").sequences.items()}
    reads = Reads.load(data_path(f"reads/{name}"))
    placed = reads.gather(GenomePass(genome, reads.search).stream()).kernel
    found = zip(genome, placed.exact_places(Batch(genome.values())), strict=True)
    ours = {(read, seqid, *at) for seqid, each in found for read, *at in each if len(read) <= 30}
    sought = (read for read in library(name) if 18 <= len(read) <= 30 and "N" not in read)
    with TemporaryDirectory() as folder:
        theirs = set(peers.bowtie(sought, genome, Path(folder), "-v", 0, "-a", "-m", MAX_PLACES))
    copies = dict(zip(*placed.exact_copies(), strict=True))
    their_copies = Counter(read for read, *_ in theirs)
    yield "Exact places", "Number"
    yield "found by both", f"{len(ours & theirs):,}"
    yield "by mirsift alone", len(ours - theirs)
    yield "by bowtie alone, of repeats", sum(read not in copies for read, *_ in theirs - ours)
    yield "by bowtie alone, of other reads", sum(read in copies for read, *_ in theirs - ours)
    wrong = sum(copies[read] != n for read, n in their_copies.items() if read in copies)
    yield "reads whose number of places differs", wrong


def counts() -> Iterator[Cells]:
    yield "Library", "bowtie", "Counted", "Against bowtie", "Rows of 100 reads or more within 2%"
    for name, prefix in ("human/truseq_raw", "Hsa"), ("fly/embryo_1", "Dme"):
        path, reference = data_path(f"reads/{name}.fq.gz"), windows(prefix)
        result = mirsift.annotate(reference.sequences, {"n": path}, reference="none", threads=1)
        ours = {row["sequence"]: row["n"] for row in result.counts}
        arms = peers.arms(result.genes, reference.sequences)
        trimmed = peers.cutadapt(path, ADAPTERS[name], "--discard-untrimmed")
        for options in peers.TAILS, ("-v", 1):
            with TemporaryDirectory() as folder:
                theirs = peers.counts(trimmed, arms, Path(folder), *options)
            close = [abs(ours[row] / n - 1) <= 0.02 for row, n in theirs.items() if n >= 100]
            total = sum(ours.values())
            flags, excess = " ".join(map(str, options)), total / theirs.total() - 1
            yield name, f"`{flags}`", f"{total:,}", f"{excess:+.1%}", f"{sum(close)}/{len(close)}"


TABLES = {"genes": genes, "inserts": trimming, "places": places, "counts": counts}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", choices=TABLES)
    warnings.filterwarnings("ignore", "library ")
    for name in parser.parse_args().tables or TABLES:
        for number, cells in enumerate(TABLES[name]()):
            print("|", " | ".join(map(str, cells)), "|", flush=True)
            if not number:
                print("|---" * len(cells) + "|")
        print()


if __name__ == "__main__":
    main()

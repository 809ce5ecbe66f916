"""Real libraries on genomes whose loci are known, for tuning and for reporting."""

import gzip
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from mirsift._core.reads import inserts
from mirsift.annotation.reads import Reads
from mirsift.annotation.reads.calls import Stack
from mirsift.models import load_model
from mirsift.scanning.genome_pass import GenomePass
from training.genomes import GENOMES
from training.sources import cached, data_path, is_reserved, records, titled

_LOCUS = ["seqid", "start", "end", "strand", "name"]
_OVERLAP = 60


@dataclass(frozen=True)
class Reference:
    """Sequences with their true loci, and all that any database annotates on them.

    `scale` is roughly how many false calls in a whole genome each one here stands for. It is 0
    where the sequence lies around loci, and may hold others that are not listed.
    """

    sequences: dict[str, str]
    truth: pd.DataFrame
    annotated: pd.DataFrame
    scale: float

    def bases(self, seqid: str, start: int, end: int, strand: str) -> str:
        text = self.sequences[seqid][max(0, start) : end]
        return text if strand == "+" else text.translate(str.maketrans("ACGU", "UGCA"))[::-1]


@cache
def chromosomes(*names: str, scale: float = 1) -> Reference:
    genomes = [GENOMES[name] for name in names]
    curated = pd.concat([genome.mirgenedb() for genome in genomes])
    mirbase = pd.concat([genome.mirbase() for genome in genomes])
    truth = mirbase if "Arabidopsis" in names else curated
    truth = truth[~truth["name"].map(is_reserved).astype(bool)].reset_index(drop=True)
    sequences = {seqid: text for genome in genomes for seqid, text in genome.sequences.items()}
    return Reference(sequences, truth, pd.concat([curated, mirbase]), scale)


@cache
def windows(prefix: str) -> Reference:
    """A small genome of one species' loci in their flanks. Windows that overlap become one."""
    name = "mirbase_arabidopsis" if prefix == "ath" else "mirgenedb"
    found = [
        (title.split()[0], bases, *map(int, re.findall(r" (?:start|end)=(\d+)", title)))
        for title, bases in titled(f"flanked/{name}.fa.gz")
        if title.startswith(f"{prefix}-") and len(bases) > 400
    ]
    contigs = _joined([bases for _, bases, *_ in found])
    rows = {}
    for locus, bases, start, end in found:
        seqid, at = next((i, c.find(bases)) for i, c in enumerate(contigs) if bases in c)
        # MirGeneDB lists a locus once for each way in which it is cut.
        rows[re.sub(r"-v\d+", "", locus)] = str(seqid), at + start, at + end, "+", locus
    truth = pd.DataFrame(rows.values(), columns=_LOCUS)
    return Reference({str(i): contig for i, contig in enumerate(contigs)}, truth, truth, 0)


def _joined(sequences: list[str]) -> list[str]:
    contigs: list[str] = []
    waiting = list(sequences)
    while waiting:
        new = waiting.pop()
        for index, old in enumerate(contigs):
            if both := _overlaid(old, new) or _overlaid(new, old):
                del contigs[index]
                waiting.append(both)
                break
        else:
            contigs.append(new)
    return contigs


def _overlaid(left: str, right: str) -> str | None:
    at = left.find(right[:_OVERLAP])
    if at < 0 or not (right.startswith(left[at:]) or left.startswith(right, at)):
        return None
    return left + right[len(left) - at :]


@cache
def other_rnas() -> Reference:
    """Rfam's tRNAs, rRNAs, snoRNAs and the like, each once, between stretches of yeast."""
    filler = next(iter(GENOMES["yeast"].sequences.values()))
    seen: set[str] = set()
    sequences = {}
    for index, (_, bases) in enumerate(records("rfam7_ncrna.fa.gz")):
        words = {bases[at : at + 20] for at in range(len(bases) - 19)}
        if len(words & seen) < len(words) / 2:
            seen |= words
            at = 60 * index % (len(filler) - 200)
            sequences[str(index)] = filler[at : at + 100] + bases + filler[at + 100 : at + 200]
    none = pd.DataFrame(columns=_LOCUS)
    return Reference(sequences, none, none, 2)


@cached
def library(name: str) -> Counter[str]:
    """The inserts of a file among the data sets' reads."""
    path = data_path(f"reads/{name}")
    if ".fq" in name or "uncollapsed" in name:
        return Counter(filter(None, inserts(path, None)))
    with gzip.open(path, "rt") as lines:
        pairs = zip(lines, lines, strict=True)
        counts = {read.strip(): int(re.findall(r"\d+", title)[-1]) for title, read in pairs}
    return Counter({read.replace("T", "U"): count for read, count in counts.items()})


@dataclass(frozen=True)
class Sample:
    """Libraries of one species, thinned to about `depth` reads in all if that is given."""

    species: str
    files: tuple[str, ...]
    depth: int | None = None

    @property
    def model(self) -> str:
        return "plant" if self.species == "Arabidopsis" else "animal"

    def libraries(self) -> list[dict[str, int]]:
        found = [library(name) for name in self.files]
        if self.depth is None:
            return found
        share = self.depth / sum(counts.total() for counts in found)
        draw = np.random.default_rng(0).binomial
        kept = (zip(c, draw(list(c.values()), share).tolist(), strict=True) for c in found)
        return [{read: count for read, count in pairs if count} for pairs in kept]

    @contextmanager
    def paths(self) -> Iterator[list[Path]]:
        if self.depth is None:
            yield [data_path(f"reads/{name}") for name in self.files]
            return
        with TemporaryDirectory() as folder:
            paths = [Path(folder, f"{index}.fa") for index in range(len(self.files))]
            for path, counts in zip(paths, self.libraries(), strict=True):
                path.write_text("".join(f">r_x{n}\n{read}\n" for read, n in counts.items()))
            yield paths


@dataclass(frozen=True)
class Trial:
    sample: Sample
    place: str
    reference: Callable[[], Reference]

    def stacks(self) -> list[Stack]:
        """Those that a hairpin holds."""
        with self.sample.paths() as paths:
            reads = Reads.load(paths)
        placed = reads.gather(GenomePass(self.reference().sequences, reads.search).stream())
        return [stack for stack in placed.stacks(load_model(self.sample.model)) if stack[1].star]

    def expressed(self) -> pd.DataFrame:
        """The true loci that 10 reads of 18 to 26 nt match exactly."""
        reference, libraries = self.reference(), self.sample.libraries()

        def reads(bases: str) -> int:
            words = {bases[at : at + n] for n in range(18, 27) for at in range(len(bases) - n + 1)}
            return sum(counts.get(word, 0) for counts in libraries for word in words)

        loci = reference.truth[_LOCUS[:4]].itertuples(index=False)
        return reference.truth.loc[[reads(reference.bases(*locus)) >= 10 for locus in loci]]


def _trials(
    sample: Sample, depths: list[int | None], **where: Callable[[], Reference]
) -> list[Trial]:
    return [
        Trial(replace(sample, depth=depth), place, reference)
        for place, reference in where.items()
        for depth in depths
    ]


def _human(*names: str) -> Sample:
    return Sample("human", tuple(f"human/{name}.gz" for name in names))


def _arabidopsis(*numbers: int) -> Sample:
    return Sample("Arabidopsis", tuple(f"arabidopsis/GSM{number}.fa.gz" for number in numbers))


TUNING = [
    *_trials(
        _human("mLi_1.collapsed.fa", "mLu_3.collapsed.fa", "trimmed_uncollapsed.fa"),
        [None, 150_000],
        loci=lambda: windows("Hsa"),
        chromosome=lambda: chromosomes("human X", scale=15),
        RNAs=other_rnas,
    ),
    *_trials(
        Sample("mouse", ("kits/mouse_truseq.fq.gz", "kits/mouse_qiaseq_umi.fq.gz")),
        [None],
        loci=lambda: windows("Mmu"),
        RNAs=other_rnas,
    ),
    *_trials(
        Sample("fly", (*(f"fly/deep_{n}.collapsed.fa.gz" for n in (1, 2, 4)), "fly/ovary.fq.gz")),
        [None, 500_000],
        loci=lambda: windows("Dme"),
        chromosome=lambda: chromosomes("fly", scale=6),
        RNAs=other_rnas,
    ),
    *_trials(
        _arabidopsis(118373, 154336),
        [None, 100_000],
        loci=lambda: windows("ath"),
        chromosome=lambda: chromosomes("Arabidopsis", scale=6),
        RNAs=other_rnas,
    ),
]

# No library here is among those above.
REPORTED = [
    *_trials(
        _human("nCR_2.collapsed.fa", "nLu_1.collapsed.fa", "truseq_raw.fq", "trimmed.fq"),
        [None, 100_000],
        loci=lambda: windows("Hsa"),
        chromosome=lambda: chromosomes("human 20", "human X"),
    ),
    *_trials(
        Sample("fly", ("fly/pooled15.collapsed.fa.gz",)),
        [None, 100_000],
        loci=lambda: windows("Dme"),
        chromosome=lambda: chromosomes("fly"),
    ),
    *_trials(
        Sample("fly", tuple(f"fly/deep_{n}.collapsed.fa.gz" for n in (3, 5, 6))),
        [None],
        loci=lambda: windows("Dme"),
        chromosome=lambda: chromosomes("fly"),
    ),
    *_trials(
        _arabidopsis(118374, 366870),
        [None, 100_000],
        loci=lambda: windows("ath"),
        chromosome=lambda: chromosomes("Arabidopsis"),
    ),
]

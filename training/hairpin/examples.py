"""The examples that the classifier is trained and tested on.

Each row has a `sequence`, a `kind`, a `label` and a `group`. Whatever is made from a sequence, by
shuffling or by trimming it anew, stays in that sequence's group.
"""

import gzip
from itertools import pairwise

import numpy as np
import pandas as pd
from Bio.Seq import reverse_complement_rna
from Bio.SeqIO.FastaIO import SimpleFastaParser
from numpy.typing import NDArray

from mirsift import read_fasta
from mirsift._core import hairpin as kernels
from mirsift._inputs import as_batch, thread_count
from mirsift.features import shuffle
from mirsift.groups import similarity_groups
from mirsift.models.hairpin import Description
from training import precursors
from training.hairpin.genomic import Windows
from training.sources import data_path

POSITIVE = ("MirGeneDB trimmed", "MirGeneDB hairpin", "plant", "other miRBase", "microPred miRNA")
MICROPRED = {
    "microPred miRNA": "premirna_691.fa",
    "microPred pseudo hairpin": "pseudo_hairpins_8494.fa",
    "microPred ncRNA": "other_ncrna_754.fa",
}
#: The first length of each band that results are reported for, and the end of the last.
BANDS = (50, 75, 100, 150, 200, 300, 401)
LONGEST = 700
#: The most entries of one kind that a group gives to training.
GROUP_CAP = 24
#: A genomic hairpin has at least this many pairs in its stem, as microPred's pseudo hairpins do.
HAIRPIN_PAIRS = 18
#: A genomic sequence that shares a word of this length with microPred's set is not trained on.
SHARED_WORD = 32


def _published() -> pd.DataFrame:
    """The entries of the databases. `core` is the part that no trimming may remove."""
    known = precursors.load()
    curated = known[known["source"] == "mirgenedb"]
    arms = precursors.matures().groupby("hairpin").agg(start=("start", "min"), end=("end", "max"))
    arms = arms[arms["end"] - arms["start"] >= 50].reindex(known["name"])
    spanned = [
        text[int(start) : int(end)] if start == start else text
        for text, start, end in zip(known["sequence"], arms["start"], arms["end"], strict=True)
    ]
    trimmed = known["name"].map(curated.groupby("hairpin")["sequence"].first())
    rules = [known["source"] == "mirgenedb", trimmed.notna(), known["kingdom"] == "Viridiplantae"]
    lineages = known[known["source"] == "mirbase"].groupby("species")["lineage"].first()
    tables = [
        known[["sequence"]].assign(
            kind=np.select(rules, POSITIVE[:3], POSITIVE[3]),
            core=trimmed.fillna(pd.Series(spanned)),
            family="miRNA " + known["group"].astype(str),
            lineage=known["species"].map(lineages).fillna("unknown"),
        )
    ]
    with gzip.open(data_path("rfam7_ncrna.fa.gz"), "rt") as lines:
        rfam = [(text.upper(), title.split()[1]) for title, text in SimpleFastaParser(lines)]
    tables.append(pd.DataFrame(rfam, columns=["sequence", "family"]).assign(kind="Rfam"))
    for kind, name in MICROPRED.items():
        sequences = read_fasta(data_path(f"micropred/{name}")).sequences
        tables.append(pd.DataFrame({"sequence": sequences, "kind": kind}))
    table = pd.concat(tables, ignore_index=True)
    too_long = (table["sequence"].str.len() > LONGEST) & (table["kind"] == "Rfam")
    table = table[~too_long].reset_index(drop=True)
    return table.assign(group=similarity_groups(table["sequence"], table["family"]))


def _best_stems(sequences: list[str]) -> pd.DataFrame:
    """The best stem of each sequence, its number of pairs, and the precursor that it would give."""
    no_background = np.zeros(kernels.BACKGROUND_TERMS)
    rows, spans, *_ = Description.of(as_batch(sequences), no_background, thread_count(-1))
    parts = [
        (text[min(a, c) : max(b, d)], text[c:d])
        for text, (a, b, c, d) in zip(sequences, spans.tolist(), strict=True)
    ]
    pairs = rows[:, kernels.names().index("stem_pairs")]
    return pd.DataFrame(parts, columns=["stem", "core"]).assign(pairs=pairs)


def _retrimmed(table: pd.DataFrame, windows: Windows) -> pd.DataFrame:
    """The same entries as someone else might have cut them: down to the core, with part of their
    own flanks, or with genomic sequence added on each side."""
    rng, count = windows.rng, len(table)
    style = rng.choice(["core", "shorter", "longer"], count, p=[0.2, 0.3, 0.5])
    scale = np.where(style == "longer", rng.choice([8, 18, 35], count), 0)
    added = rng.exponential(scale, (2, count)).astype(int).clip(max=80)
    kept = np.where(style == "longer", 1, rng.random((2, count)) * (style == "shorter"))
    sequences = []
    rows = zip(table["sequence"], table["core"], *kept, *map(windows.draw, added), strict=True)
    for text, core, left, right, before, after in rows:
        head, _, tail = text.partition(core)
        head, tail = head[round((1 - left) * len(head)) :], tail[: round(right * len(tail))]
        sequences.append(before + head + core + tail + after)
    changed = table.assign(sequence=sequences, retrimmed=True)
    return changed[changed["sequence"] != table["sequence"]]


def _fragments(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """A random part of each entry."""
    lengths = table["sequence"].str.len().to_numpy()
    sizes = rng.integers(55, lengths.clip(max=400))
    parts = zip(table["sequence"], rng.integers(0, lengths - sizes), sizes, strict=True)
    return table.assign(sequence=[text[at : at + n] for text, at, n in parts], retrimmed=True)


def _antisense(table: pd.DataFrame) -> pd.DataFrame:
    """The opposite strands, which are as structured and double the variety of folds."""
    return table.assign(sequence=table["sequence"].map(reverse_complement_rna), retrimmed=True)


def _genomic_hairpins(lengths: NDArray[np.int64], windows: Windows) -> pd.DataFrame:
    stems = _best_stems(windows.draw(lengths)).rename(columns={"stem": "sequence"})
    return stems[stems.pop("pairs") >= HAIRPIN_PAIRS].assign(kind="genomic hairpin")


def _shuffled(table: pd.DataFrame, seed: int) -> pd.DataFrame:
    sequences = [drawn for (drawn,) in shuffle(table["sequence"], 1, seed)]
    return table[["group"]].assign(sequence=sequences, kind="shuffled precursor")


def _overlaps_micropred(table: pd.DataFrame, published: pd.DataFrame) -> list[bool]:
    def words(text: str) -> list[str]:
        return [text[at : at + SHARED_WORD] for at in range(len(text) - SHARED_WORD + 1)]

    texts = published.loc[published["kind"].isin(list(MICROPRED)), "sequence"]
    known = {word for text in texts for word in words(text)}
    return [not known.isdisjoint(words(text)) for text in table["sequence"]]


def _for_training(published: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    windows = Windows(rng, training=True)
    distinct = published.sample(frac=1, random_state=rng).drop_duplicates("sequence")
    entries = distinct.groupby(["kind", "group"]).head(GROUP_CAP)
    real = entries[entries["kind"].isin(POSITIVE)]
    real = pd.concat([real, _retrimmed(real.dropna(subset="core"), windows)])
    false = entries[~entries["kind"].isin(POSITIVE)]
    false = pd.concat([false, _antisense(false[false["kind"] == "Rfam"])])
    cores = _best_stems(false["sequence"].tolist())["core"].to_numpy()
    fragments = _fragments(false[false["sequence"].str.len() > 120], rng)
    false = pd.concat([false, _retrimmed(false.assign(core=cores), windows), fragments])

    lengths = real["sequence"].str.len().clip(upper=LONGEST).to_numpy()
    drawn = [
        *rng.choice(lengths, 14_000),
        *rng.integers(150, 450, 4000),
        *rng.integers(450, LONGEST, 300),
    ]
    hairpins = _genomic_hairpins(rng.choice(lengths, 24_000) + 60, windows)
    genomic = pd.concat(
        [
            pd.DataFrame({"sequence": windows.draw(drawn), "kind": "genomic window"}),
            hairpins,
            _retrimmed(hairpins, windows),
        ]
    )
    genomic = genomic[~np.array(_overlaps_micropred(genomic, published))]
    genomic["group"] = published["group"].max() + 1 + genomic.index
    return pd.concat(
        [real, false, genomic, _shuffled(real.sample(24_000, random_state=rng), seed=1)]
    )


def _for_testing(published: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    windows = Windows(rng, training=False)
    lengths = np.concatenate([rng.integers(*band, 1500) for band in pairwise(BANDS)])
    genomic = pd.concat(
        [
            pd.DataFrame({"sequence": windows.draw(lengths), "kind": "genomic window"}),
            _genomic_hairpins(np.full(3000, 150), windows),
        ]
    )
    genomic["group"] = published["group"].max() + 1 + genomic.index
    real = published[published["kind"].isin(POSITIVE)].sample(frac=1, random_state=rng)
    bands = pd.cut(real["sequence"].str.len(), BANDS, right=False)
    hosts = real[real["kind"] == "MirGeneDB hairpin"].head(3000)
    flanked = [
        hosts.assign(
            sequence=windows.draw([size] * len(hosts))
            + hosts["sequence"]
            + windows.draw([size] * len(hosts)),
            kind=f"MirGeneDB hairpin, {size} nt added on each side",
        )
        for size in (20, 50)
    ]
    shuffled = _shuffled(real.groupby(bands).head(1500), seed=2)
    return pd.concat([published, genomic, shuffled, *flanked])


def load() -> pd.DataFrame:
    """Every example. Those for `training` are capped by group and trimmed in several ways; those
    for testing are the entries as published, and negatives from other parts of the genomes."""
    published, rng = _published(), np.random.default_rng(0)
    parts = [
        _for_training(published, rng).assign(training=True),
        _for_testing(published, rng).assign(training=False),
    ]
    table = pd.concat(parts, ignore_index=True).drop(columns="core")
    table = table[table["sequence"].str.len() >= 30].reset_index(drop=True)
    table["retrimmed"] = table["retrimmed"].notna()
    return table.assign(
        label=table["kind"].str.startswith(POSITIVE), length=table["sequence"].str.len()
    )

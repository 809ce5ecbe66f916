"""The examples that the classifier is trained and tested on.

Each row has a `sequence`, a `kind`, a `label` and a `group`. Whatever is made from a sequence, by
shuffling or by trimming it anew, stays in that sequence's group. Its `form` is `entry` as it was
published or drawn, `retrimmed` with other ends, or `flanked` amid its genomic neighbourhood.
"""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import pandas as pd
from Bio.Seq import reverse_complement_rna
from numpy.typing import ArrayLike, NDArray

from mirsift._core import hairpin as kernels
from mirsift._inputs import as_batch, thread_count
from mirsift.features import shuffle
from mirsift.models.hairpin import Description
from training.hairpin import genomic, published
from training.hairpin.genomic import Windows
from training.hairpin.published import LONGEST, MICROPRED, POSITIVE
from training.hairpin.repeats import Repeats

#: The first length of each band that results are reported for, and the end of the last.
BANDS = (50, 75, 100, 150, 200, 300, 400, 601)
#: The most entries of one kind that a group gives to training.
GROUP_CAP = 24
#: A genomic hairpin has at least this many pairs in its stem, as microPred's pseudo hairpins do.
HAIRPIN_PAIRS = 18
#: A stable one also has a stem of at most this energy, in kcal/mol.
STABLE_ENERGY = -30
#: A genomic sequence that shares a word of this length with microPred's set is not trained on.
SHARED_WORD = 32
REPEATS = {
    "perfect inverted repeat": Repeats.perfect,
    "imperfect inverted repeat": Repeats.imperfect,
    "inverted Alu pair": Repeats.alu_pair,
    "simple sequence": Repeats.simple,
}


def _best_stems(sequences: list[str]) -> pd.DataFrame:
    """The best stem of each sequence as a `sequence`, with the precursor that it would give as its
    `core`, its flanks, its number of `pairs` and its `energy`."""
    nothing = np.zeros(kernels.BACKGROUND_TERMS), np.empty(0, np.uint32)
    found = Description.of(as_batch(sequences), *nothing, 1, thread_count(-1))
    parts = [
        (text[: min(a, c)], text[min(a, c) : max(b, d)], text[max(b, d) :], text[c:d], b - a)
        for text, (_, a, b, c, d, _) in zip(sequences, found.spans.tolist(), strict=True)
    ]
    table = pd.DataFrame(parts, columns=["before", "sequence", "after", "core", "energy"])
    values = pd.DataFrame(found.values, columns=kernels.names())
    energy = table["energy"] * values["stem_energy_per_base"]
    return table.assign(pairs=values["stem_pairs"], energy=energy)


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
    changed = table.assign(sequence=sequences, form="retrimmed")
    return changed[changed["sequence"] != table["sequence"]]


def _flanked(table: pd.DataFrame, left: ArrayLike, right: ArrayLike) -> pd.DataFrame:
    """The entries with up to so many bases of what lies `before` and `after` them."""
    sizes = (np.broadcast_to(side, len(table)).tolist() for side in (left, right))
    parts = zip(table["before"], table["sequence"], table["after"], *sizes, strict=True)
    sequences = [a[max(len(a) - m, 0) :] + text + b[:n] for a, text, b, m, n in parts]
    return table.assign(sequence=sequences, form="flanked")


def _moved(table: pd.DataFrame, windows: Windows, size: int) -> pd.DataFrame:
    """The entries with flanks from elsewhere in a genome."""
    before, after = (windows.draw([size] * len(table)) for _ in range(2))
    return table.assign(before=before, after=after)


def _extended(table: pd.DataFrame, windows: Windows) -> pd.DataFrame:
    """The entries with flanks that go on, where the true ones end, with foreign sequence."""
    true, foreign = table[["before", "after"]].fillna(""), _moved(table, windows, 200)
    return table.assign(
        before=foreign["before"] + true["before"], after=true["after"] + foreign["after"]
    )


def _variously_flanked(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    scale = rng.choice([12, 30, 60, 110, 190], len(table), p=[0.2, 0.25, 0.33, 0.13, 0.09])
    return _flanked(table, *(scale * rng.uniform(0.5, 1.4, (2, len(table)))).astype(int))


def _fragments(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """A random part of each entry."""
    lengths = table["sequence"].str.len().to_numpy()
    sizes = rng.integers(55, lengths.clip(max=400))
    parts = zip(table["sequence"], rng.integers(0, lengths - sizes), sizes, strict=True)
    return table.assign(sequence=[text[at : at + n] for text, at, n in parts], form="retrimmed")


def _antisense(table: pd.DataFrame) -> pd.DataFrame:
    """The opposite strands, which are as structured and double the variety of folds."""
    return table.assign(sequence=table["sequence"].map(reverse_complement_rna), form="retrimmed")


def _genomic_hairpins(lengths: NDArray[np.int64], margin: int, windows: Windows) -> pd.DataFrame:
    """The long stems of random windows, with flanks that reach `margin` past the window."""
    texts = pd.Series(windows.draw(lengths + 2 * margin))
    stems = _best_stems([text[margin : len(text) - margin] for text in texts])
    stems["before"] = texts.str[:margin] + stems["before"]
    stems["after"] += texts.str[-margin:]
    return stems[stems["pairs"] >= HAIRPIN_PAIRS].assign(kind="genomic hairpin")


def _shuffled(table: pd.DataFrame, seed: int) -> pd.DataFrame:
    sequences = [drawn for (drawn,) in shuffle(table["sequence"], 1, seed)]
    return table[["group"]].assign(sequence=sequences, kind="shuffled precursor")


def _repeats(counts: Iterable[int], *, training: bool) -> pd.DataFrame:
    """So many of each kind of `REPEATS`."""
    maker = Repeats(int(training), genomic.alus(training=training))
    kinds = zip(REPEATS.items(), counts, strict=True)
    rows = [(make(maker), kind) for (kind, make), count in kinds for _ in range(count)]
    return pd.DataFrame(rows, columns=["sequence", "kind"])


def _overlaps_micropred(table: pd.DataFrame, entries: pd.DataFrame) -> list[bool]:
    def words(text: str, step: int) -> list[str]:
        return [text[at : at + SHARED_WORD] for at in range(0, len(text) - SHARED_WORD + 1, step)]

    texts = entries.loc[entries["kind"].isin(list(MICROPRED)), "sequence"]
    known = {word for text in texts for word in words(text, 1)}
    return [not known.isdisjoint(words(text, 4)) for text in table["sequence"]]


def _for_training(everything: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    windows = Windows(rng, training=True)
    distinct = everything.sample(frac=1, random_state=rng).drop_duplicates("sequence")
    entries = distinct.groupby(["kind", "group"]).head(GROUP_CAP)
    real = entries[entries["kind"].isin(POSITIVE)]
    curated = real[real["kind"].str.startswith("MirGeneDB")]
    placed = pd.concat(
        [
            _extended(real.dropna(subset="before"), windows),
            _extended(curated[curated["kind"] == "MirGeneDB trimmed"], windows),
            _moved(curated[curated["kind"] == "MirGeneDB hairpin"], windows, 200),
            _moved(real[(real["kind"] == "plant") & real["before"].isna()], windows, 200),
        ]
    )
    real = pd.concat([real, _retrimmed(real.dropna(subset="core"), windows)])
    false = entries[~entries["kind"].isin(POSITIVE)]
    false = pd.concat([false, _antisense(false[false["kind"] == "Rfam"])])
    cores = _best_stems(false["sequence"].tolist())["core"].to_numpy()
    fragments = _fragments(false[false["sequence"].str.len() > 120], rng)
    false = pd.concat([false, _retrimmed(false.assign(core=cores), windows), fragments])

    lengths = real["sequence"].str.len().clip(upper=LONGEST).to_numpy()
    drawn = [*rng.choice(lengths, 10_000), *rng.integers(150, 550, 3000)]
    hairpins = pd.concat(
        [
            _genomic_hairpins(rng.choice(lengths.clip(max=200), 12_000) + 60, 200, windows),
            _genomic_hairpins(np.full(24_000, 120), 80, windows),
        ],
        ignore_index=True,
    )
    hairpins = hairpins[(hairpins["energy"] <= STABLE_ENERGY) | (rng.random(len(hairpins)) < 0.5)]
    repeats = _repeats([8000, 2000, 1500, 3000], training=True)
    made = pd.concat(
        [
            pd.DataFrame({"sequence": windows.draw(drawn), "kind": "genomic window"}),
            hairpins,
            repeats,
        ],
        ignore_index=True,
    )
    made["group"] = everything["group"].max() + 1 + made.index
    hairpins, repeats = made[made["kind"] == "genomic hairpin"], made[made["kind"].isin(REPEATS)]
    made = pd.concat(
        [
            made,
            _retrimmed(hairpins[::2], windows),
            _variously_flanked(hairpins, rng),
            _variously_flanked(_moved(repeats[::2], windows, 150), rng),
        ]
    )
    made = made[~np.array(_overlaps_micropred(made, everything))]
    shuffled = _shuffled(real.sample(20_000, random_state=rng), seed=1)
    return pd.concat([real, _variously_flanked(placed, rng), false, made, shuffled])


def _centred(table: pd.DataFrame, kind: str, length: int = 200) -> pd.DataFrame:
    """Windows of `length` with the entries in their middle."""
    spare = (length - table["sequence"].str.len()).clip(lower=0)
    return _flanked(table, spare // 2, spare - spare // 2).assign(kind=kind)


def _for_testing(entries: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    windows = Windows(rng, training=False)
    lengths = np.concatenate([rng.integers(*band, 1200) for band in pairwise(BANDS)])
    hairpins = _genomic_hairpins(np.full(12_000, 120), 100, windows)
    repeats = _repeats([2000, 800, 800, 800], training=False)
    made = pd.concat(
        [
            pd.DataFrame({"sequence": windows.draw(lengths), "kind": "genomic window"}),
            hairpins[:3000],
            _centred(hairpins[:3000], "genomic hairpin in 200 nt"),
            _centred(hairpins[hairpins["energy"] <= STABLE_ENERGY], "stable hairpin in 200 nt"),
            repeats,
            _centred(_moved(repeats[:800], windows, 100), "perfect inverted repeat in 200 nt"),
        ],
        ignore_index=True,
    )
    made["group"] = entries["group"].max() + 1 + made.index
    real = entries[entries["kind"].isin(POSITIVE)].sample(frac=1, random_state=rng)
    bands = pd.cut(real["sequence"].str.len(), BANDS, right=False)
    placed = real[real[["before", "after"]].map(len, na_action="ignore").min(axis=1) >= 200]
    curated = placed[placed["kind"] == "MirGeneDB trimmed"]
    moved = _moved(real[real["kind"] == "MirGeneDB hairpin"][:3000], windows, 50)
    flanked = [
        _flanked(curated, 50, 50).assign(kind="MirGeneDB, flanks of 50 nt"),
        _flanked(curated[:2500], 200, 200).assign(kind="MirGeneDB, flanks of 200 nt"),
        _centred(curated[:4000], "MirGeneDB in 200 nt"),
        _flanked(moved, 50, 50).assign(kind="MirGeneDB hairpin, foreign flanks of 50 nt"),
        _flanked(placed[placed["kind"] == "plant"], 50, 50).assign(kind="plant, flanks of 50 nt"),
    ]
    return pd.concat([entries, made, _shuffled(real.groupby(bands).head(800), seed=2), *flanked])


def load() -> pd.DataFrame:
    """Every example. Those for `training` are capped by group and trimmed in several ways; those
    for testing are the entries as published, and negatives from other parts of the genomes.
    `start` and `end` slice a precursor's core out of its sequence."""
    entries, rng = published.load(), np.random.default_rng(0)
    parts = [
        _for_training(entries, rng).assign(training=True),
        _for_testing(entries, rng).assign(training=False),
    ]
    table = pd.concat(parts, ignore_index=True)
    table = table[table["sequence"].str.len() >= 30].reset_index(drop=True)
    cores = table["core"].fillna(table["sequence"])
    start = pd.Series(list(map(str.find, table["sequence"], cores, strict=True)))
    return table[["sequence", "kind", "group", "family", "lineage", "training"]].assign(
        form=table["form"].fillna("entry"),
        label=table["kind"].str.startswith((*POSITIVE, "MirGeneDB")),
        length=table["sequence"].str.len(),
        start=start,
        end=start + cores.str.len(),
    )

"""Known precursors, planted in genomic sequence so that the scanner can cut them out itself."""

import numpy as np
import pandas as pd

from training import precursors
from training.genomes import GENOMES
from training.sources import cached

PAD = 80
"""Genomic bases on either side of a planted hairpin."""
SURE = ("curated", "confident")
"""The tiers of annotation that are rarely wrong."""

_LOWER_STEM = 9
"""A hairpin with less flank than this on a side has lost part of its lower stem."""
_MOTIFS = 20
"""A hairpin with this much flank on both sides reaches the UG and CNNC motifs."""
_MOST_PER_GROUP = 40


@cached
def annotated(kingdoms: tuple[str, ...], trust: dict[str, float]) -> pd.DataFrame:
    """Hairpins with the `start` and `end` of their precursor (-1 if unknown) and their `tier`."""
    table = precursors.load()
    table = table[table["kingdom"].isin(kingdoms)]
    mirbase = table[table["source"] == "mirbase"].set_index("name", drop=False)

    curated = table[table["source"] == "mirgenedb"]
    hosts = curated["hairpin"].map(mirbase["sequence"]).fillna(curated["sequence"])
    start = np.array([*map(str.find, hosts, curated["sequence"], strict=False)], dtype=int)
    end = start + curated["sequence"].str.len()
    curated = curated.assign(sequence=hosts, start=start, end=end, tier="curated")

    rest = mirbase[~mirbase["name"].isin(curated["hairpin"])].copy()
    arms = precursors.matures().eval("longest = end - start").groupby("hairpin")
    arms = arms.agg({"start": "min", "end": "max", "longest": "max"})
    rest = rest.join(arms, how="inner")
    length = rest["sequence"].str.len()
    both = rest["end"] - rest["start"] >= 46
    early = rest["start"] + rest["end"] < length
    rest["start"] = rest["start"].where(both | early, -1)
    rest["end"] = rest["end"].where(both | ~early, -1)
    widespread = rest.groupby("group")["species"].transform("nunique") >= 3
    tiers = {
        "siRNA-like": (rest["kingdom"] == "Viridiplantae") & (rest["longest"] > 22),
        "confident": rest["high_confidence"] | (both & widespread),
        "widespread": widespread,
        "two arms": both,
    }
    rest["tier"] = np.select(list(tiers.values()), list(tiers), "one arm")
    table = pd.concat([curated, rest], ignore_index=True)
    table["trust"] = table["tier"].map(trust)
    table = table.sample(frac=1, random_state=0).sort_values(
        "trust", ascending=False, kind="stable"
    )
    table = table.drop_duplicates("sequence").groupby("group").head(_MOST_PER_GROUP)
    # A family counts for more than a lone hairpin, and for much less than its members.
    table["weight"] = table["trust"] / table.groupby("group")["trust"].transform("size") ** 0.65
    return table.sort_index().reset_index(drop=True)


def planted(table: pd.DataFrame, seed: int, motifs: bool) -> pd.DataFrame:
    """`table` with each sequence set in a genomic window of like composition.

    A precursor that comes without its lower stem gets the flanks of another: with random flanks it
    would teach that none is needed. With `motifs`, flanks that stop short of the UG and CNNC motifs
    are continued in the same way. The column `flank` is the shorter flank before all that.
    """
    rng = np.random.default_rng(seed)
    original = table = table.assign(flank=_flank(table))
    for least in (_LOWER_STEM, _MOTIFS)[: 1 + motifs]:
        table = _grafted(table, original[original["flank"] >= least], least, rng)
    windows, window_gc = _windows()
    around = pd.Series(windows).iloc[_alike(window_gc, _gc(table), rng)].set_axis(table.index)
    places = table[["start", "end"]]
    return table.assign(
        own_lower_stem=table["flank"] >= _LOWER_STEM,
        sequence=around.str[:PAD] + table["sequence"] + around.str[-PAD:],
        **(places + PAD).where(places >= 0, -1),
    )


def _flank(table: pd.DataFrame) -> pd.Series:
    """NaN unless both ends of the precursor are known."""
    shorter = np.minimum(table["start"], table["sequence"].str.len() - table["end"] + 2)
    return shorter.where((table["start"] >= 0) & (table["end"] >= 0))


def _gc(table: pd.DataFrame) -> np.ndarray:
    return (table["sequence"].str.count("[GC]") / table["sequence"].str.len()).to_numpy()


def _grafted(
    table: pd.DataFrame, donors: pd.DataFrame, least: int, rng: np.random.Generator
) -> pd.DataFrame:
    """`table` with flanks shorter than `least` continued from donors of like composition."""
    short = table.assign(depth=_flank(table)).query(f"depth < {least}")
    donors = donors.sample(20_000, replace=True, weights="weight", random_state=rng)
    donors = donors.iloc[_alike(_gc(donors), _gc(short), rng)]
    rows = []
    for row, donor in zip(short.itertuples(), donors.itertuples(), strict=True):
        # Both sides keep one depth of their own stem, so the donor's bases still face each other.
        own_5p = int(row.depth) if row.depth >= _LOWER_STEM else 0
        own_3p = max(own_5p - 2, 0)
        before = (
            donor.sequence[: donor.start - own_5p] + row.sequence[row.start - own_5p : row.start]
        )
        text = before + row.sequence[row.start : row.end + own_3p]
        text += donor.sequence[donor.end + own_3p :]
        rows.append((text, len(before), len(before) + row.end - row.start))
    table = table.copy()
    table.update(pd.DataFrame(rows, short.index, ["sequence", "start", "end"]))
    return table


def _alike(offered: np.ndarray, wanted: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each wanted G+C share, the index of an offered one that is near it."""
    order = np.argsort(offered, kind="stable")
    ranks = np.searchsorted(offered[order], wanted + rng.normal(0, 0.03, len(wanted)))
    return order[np.clip(ranks + rng.integers(-100, 100, len(wanted)), 0, len(order) - 1)]


@cached
def _windows() -> tuple[list[str], np.ndarray]:
    """Windows from the genomes' training parts, and the G+C share of what a hairpin replaces."""
    width, windows = 2 * PAD + 80, []
    for name in ("human 22", "human 20", "fly", "Arabidopsis"):
        genome = GENOMES[name]
        text = "".join(piece.sequence for piece in genome.part(0, genome.training_share))
        step = max(width, len(text) // 15_000)
        windows += [text[at : at + width] for at in range(0, len(text) - width, step)]
    windows = [window for window in windows if "N" not in window]
    middles = pd.Series(windows).str[PAD:-PAD]
    return windows, (middles.str.count("[GC]") / middles.str.len()).to_numpy()

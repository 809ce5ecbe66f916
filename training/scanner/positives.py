"""Known precursors with their cuts, in as much of their own flanks as is known."""

import numpy as np
import pandas as pd

from mirsift.groups import similarity_groups
from training import precursors
from training.genomes import GENOMES
from training.sources import cached, records

PAD = 80
"""Genomic bases on either side of a planted hairpin."""
SURE = ("curated", "confident")
"""The tiers of annotation that are rarely wrong."""
TRUE_FLANK = 30
"""With this much of its own flanks, a precursor has all that the networks read."""

_LOWER_STEM = 9
"""A hairpin with less flank than this on a side has lost part of its lower stem."""
_MOTIFS = 20
"""A hairpin with this much flank on both sides reaches the UG and CNNC motifs."""
_KEPT_FLANK = 160
_MOST_PER_GROUP = 100
_MOST_COUNTED = 40


def _within(table: pd.DataFrame, hosts: pd.Series) -> pd.DataFrame:
    """`table` with each sequence replaced by its host, where that is longer and contains it."""
    rows = zip(hosts.fillna(""), table["sequence"], strict=True)
    shift = pd.Series([host.find(own) for host, own in rows], table.index)
    places, found = table[["start", "end"]], shift >= 0
    places = places.add(shift.clip(lower=0), axis=0).where(places >= 0, -1)
    return table.assign(sequence=hosts.where(found, table["sequence"]), **places)


def _longest_host(table: pd.DataFrame, *offers: pd.Series) -> pd.DataFrame:
    """Hosts are offered longest first, and a sequence that has one fits in no later one."""
    for hosts in offers:
        table = _within(table, hosts)
    return table


def _curated(table: pd.DataFrame, hairpins: pd.Series, windows: pd.Series) -> pd.DataFrame:
    """MirGeneDB's precursors. Their ends are Drosha's cuts."""
    arms = {name.rstrip("*"): arm for name, arm in records("mirgenedb_arms.fa.gz")}
    rows = zip(table["name"].str.replace("_pre", "_3p"), table["sequence"], strict=True)
    lengths = [len(arms[arm]) if own.endswith(arms.get(arm, "-")) else -1 for arm, own in rows]
    table = table.assign(start=0, end=table["sequence"].str.len(), arm_3p=lengths, tier="curated")
    own = table["name"].map(precursors.flanked("mirgenedb")["sequence"])
    wide = own.where(own.str.len() > 2 * _KEPT_FLANK)
    return _longest_host(
        table, wide, table["hairpin"].map(windows), own, table["hairpin"].map(hairpins)
    )


def _listed(table: pd.DataFrame, windows: pd.Series) -> pd.DataFrame:
    """miRBase's hairpins, cut where their mature arms say."""
    arms = precursors.matures().eval("longest = end - start").sort_values("end").groupby("hairpin")
    arms = arms.agg(
        start=("start", "min"),
        end=("end", "last"),
        arm_3p=("longest", "last"),
        longest=("longest", "max"),
    )
    table = table.join(arms, on="name", how="inner")
    both = table["end"] - table["start"] >= 46
    early = table["start"] + table["end"] < table["sequence"].str.len()
    table["start"] = table["start"].where(both | early, -1)
    table[["end", "arm_3p"]] = table[["end", "arm_3p"]].where(both | ~early, -1, axis=0)
    widespread = table.groupby("group")["species"].transform("nunique") >= 3
    tiers = {
        "siRNA-like": (table["kingdom"] == "Viridiplantae") & (table["longest"] > 22),
        "confident": table["high_confidence"] | (both & widespread),
        "widespread": widespread,
        "two arms": both,
    }
    table["tier"] = np.select(list(tiers.values()), list(tiers), "one arm")
    return _within(table, table["name"].map(windows))


def _soybean(plants: pd.DataFrame, first_group: int) -> pd.DataFrame:
    """PmiREN's loci, each in the group of its relatives. One that would join two is left out."""
    table = precursors.flanked("pmiren_soybean").reset_index()
    for arm in ("mature", "star"):
        table[arm] = table[arm].str.replace("T", "U")
    rows = list(table.itertuples())
    cores = [row.sequence[row.start : row.end] for row in rows]
    lengths = [
        next((len(arm) for arm in (row.mature, row.star) if core.endswith(arm)), -1)
        for row, core in zip(rows, cores, strict=True)
    ]
    soy = plants[plants["species"] == "gma"]
    listed = [next((h.name for h in soy.itertuples() if c in h.sequence), "") for c in cores]
    family = table["name"].str.extract(r"-(MIRN?\d+)")[0]
    joined = similarity_groups(
        [*plants["sequence"], *table["sequence"]],
        [*plants["group"], *[None] * len(table)],
        [*plants["name"].str.extract(r"-(MIR\d+)")[0], *family],
    )
    known = plants["group"].groupby(joined[: len(plants)])
    joined = pd.Series(joined[len(plants) :])
    table = table.assign(
        source="pmiren",
        species="gma",
        kingdom="Viridiplantae",
        hairpin=listed,
        arm_3p=lengths,
        tier=np.where(table["mature"].str.len() > 22, "siRNA-like", "read-backed"),
        group=joined.map(known.min()).fillna(first_group + joined).astype(int),
    )
    table = _within(table, table["hairpin"].map(plants.set_index("name")["sequence"]))
    return table[~(joined.map(known.nunique()) > 1)].drop(columns=["mature", "star"])


@cached
def _located(kingdoms: tuple[str, ...]) -> pd.DataFrame:
    everything = precursors.load()
    table = everything[everything["kingdom"].isin(kingdoms)]
    mirbase = table[table["source"] == "mirbase"]
    files = ("mirbase_animals", "mirbase_arabidopsis")
    windows = pd.concat([precursors.flanked(name)["sequence"] for name in files])
    if "Viridiplantae" in kingdoms:
        others = _soybean(mirbase, everything["group"].max() + 1)
    else:
        hairpins = mirbase.set_index("name")["sequence"]
        others = _curated(table[table["source"] == "mirgenedb"], hairpins, windows)
    listed = _listed(mirbase, windows)
    # A soybean locus that miRBase vouches for keeps that standing.
    confident = others["hairpin"].isin(listed.loc[listed["tier"] == "confident", "name"])
    others.loc[confident & (others["tier"] == "read-backed"), "tier"] = "confident"
    table = pd.concat([others, listed[~listed["name"].isin(others["hairpin"])]], ignore_index=True)

    places = table[["start", "end"]]
    either = places.max(axis=1)
    first = (table["start"].where(table["start"] >= 0, either - 100) - _KEPT_FLANK).clip(lower=0)
    last = table["end"].where(table["end"] >= 0, either + 100) + _KEPT_FLANK
    kept = [own[a:b] for own, a, b in zip(table["sequence"], first, last, strict=True)]
    return table.assign(sequence=kept, **places.sub(first, axis=0).where(places >= 0, -1))


def annotated(kingdoms: tuple[str, ...], trust: dict[str, float]) -> pd.DataFrame:
    """Precursors with their `tier`, their `weight`, and what is known of their cuts.

    That is their `start` and `end` in `sequence` and the length of their `arm_3p`, each -1 if not.
    """
    table = _located(kingdoms)
    table = table.assign(trust=table["tier"].map(trust), flank=_flank(table))
    table = table.assign(whole=table["flank"] >= TRUE_FLANK).sample(frac=1, random_state=0)
    table = table.sort_values(["trust", "whole"], ascending=False, kind="stable")
    table = table.drop_duplicates("sequence").groupby("group").head(_MOST_PER_GROUP)
    # A family counts for more than a lone hairpin, and for much less than its members.
    size = table.groupby("group")["trust"].transform("size")
    table["weight"] = table["trust"] * size.clip(upper=_MOST_COUNTED) ** 0.35 / size
    return table.sort_index().reset_index(drop=True)


def planted(table: pd.DataFrame, seed: int, motifs: bool) -> pd.DataFrame:
    """`table` with each sequence set in a genomic window of like composition.

    A precursor that comes without its lower stem gets the flanks of another: with random flanks it
    would teach that none is needed. With `motifs`, flanks that stop short of the UG and CNNC motifs
    are continued in the same way.
    """
    rng = np.random.default_rng(seed)
    original = table
    for least in (_LOWER_STEM, _MOTIFS)[: 1 + motifs]:
        table = _grafted(table, original[original["flank"] >= least], least, rng)
    windows, window_gc = _windows()
    around = pd.Series(windows).iloc[_alike(window_gc, _gc(table), rng)].set_axis(table.index)
    places = table[["start", "end"]]
    return table.assign(
        own_lower_stem=~(table["flank"] < _LOWER_STEM),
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

"""The training pools of a recipe under a split."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from mirsift.models.scanner import ReadingNetwork, StemLoops
from training.genomes import GENOMES, Piece
from training.scanner import negatives, pools, positives, terms
from training.scanner.network import Schedule, fit_network
from training.scanner.pools import Pool
from training.scanner.recipes import Recipe, Split
from training.scanner.sieve import fit_sieve
from training.sources import cached

_GENERATED_BLOCKS = {"random": 200, "repeats": 30}
_UNMASKED = ("flanks", "rapeseed")
"""The sources whose miRNAs are known only by their likeness to others."""
_HARD_SHARE = 0.06
"""The hardest share of negative candidates, all of which is kept."""
_EASY_SHARE = 0.04
"""The share of easy negative candidates that is kept."""
_GRAFTED_WEIGHT = 0.33
"""That of a precursor with another's lower stem, beside one with its own."""
_ANTISENSE_WEIGHT = 0.12
"""That of all antisense stem-loops, as a share of the positives' weight."""
_PROPOSALS = 150
"""The arms that are proposed at random in each sampled block."""
_PROPOSED_WEIGHT = 0.5
"""That of their stem-loops, as a share of the mined candidates' weight."""


def is_held_out(block: int | pd.Series) -> bool | pd.Series:
    """Whether a block of negatives is kept for tuning and calibration."""
    return block % 4 == 3


def parts(source: str, split: Split) -> list[tuple[float, float]]:
    """The stretches of a source that a split may use."""
    share = GENOMES[source].training_share if source in GENOMES else 1.0
    return [(0.0, share)] + [(share, 1.0)] * (split == "ship" and share < 1)


def blocks(source: str, part: tuple[float, float]) -> Iterator[Piece]:
    if source in GENOMES:
        return negatives.genome_blocks(source, *part)
    if source == "flanks":
        return negatives.flank_blocks()
    return negatives.generated_blocks(source, _GENERATED_BLOCKS[source])


@cached
def _sample(source: str, count: int) -> list[Piece]:
    """Blocks from all over the training part of a source."""
    pieces = list(blocks(source, parts(source, "tune")[0]))
    pieces = [p for n, p in enumerate(pieces) if not is_held_out(n) and p.megabases > 0.045]
    return pieces[:: max(len(pieces) // count, 1)][:count]


def known(recipe: Recipe, split: Split) -> pd.DataFrame:
    """The precursors that a split trains on."""
    table = positives.annotated(recipe.kingdoms, recipe.trust)
    if split != "ship":
        table = table[~recipe.is_reported(table["group"])]
    return table[~recipe.is_for_tuning(table["group"])] if split == "tune" else table


def genuineness(planted: pd.DataFrame) -> np.ndarray:
    return np.where(planted["own_lower_stem"], 1, _GRAFTED_WEIGHT)


def planted(recipe: Recipe, table: pd.DataFrame) -> pd.DataFrame:
    table = positives.planted(table, 0, motifs="Metazoa" in recipe.kingdoms)
    table["weight"] *= genuineness(table)
    return table


def held_out(recipe: Recipe, split: Split) -> pd.DataFrame:
    """The well-attested precursors that `tune` or `report` is scored on.

    Those of animals are MirGeneDB's, in their true flanks. Few plants' flanks are known, so theirs
    need only their own lower stem.
    """
    table = positives.annotated(recipe.kingdoms, recipe.trust)
    chosen = recipe.is_for_tuning if split == "tune" else recipe.is_reported
    table = positives.planted(table, 0, motifs=False)[chosen(table["group"])]
    if "Metazoa" in recipe.kingdoms:
        return table[(table["tier"] == "curated") & table["whole"]]
    return table[(table["tier"] == "confident") & table["own_lower_stem"]]


@cached
def _first_stage(
    stem_loops: StemLoops, rate: float, true: pd.DataFrame, typical: list[str]
) -> tuple[StemLoops, ReadingNetwork]:
    sure = true[true["tier"].isin(positives.SURE) & true["own_lower_stem"] & true["flank"].notna()]
    sure = sure.sample(min(len(sure), 2500), random_state=0)
    texts = [piece.sequence[:8000] for name in typical for piece in _sample(name, 16)]
    stem_loops = replace(stem_loops, sieve=fit_sieve(sure, texts, stem_loops.span, rate))

    sources = ("human 20", "fly", "Arabidopsis", "Plasmodium", "E. coli")
    pieces = [piece for name in sources for piece in _sample(name, 8)]
    windows = pools.mine(stem_loops, pieces, None, 1.0).assign(weight=1.0)
    found, false = pools.positive_pool(stem_loops, true), pools.negative_pool(stem_loops, windows)
    choices, schedule = found.choices(found.table["weight"]), Schedule(400, mutation=0.2, odds=30)
    guide = fit_network(terms.GATE, choices, false.negatives(), schedule, 0)
    cutoff = np.quantile(false.assess(guide.kernel())[2], 1 - _HARD_SHARE)
    return stem_loops, replace(guide, bias=float(guide.bias - cutoff))


def first_stage(recipe: Recipe) -> tuple[StemLoops, ReadingNetwork]:
    """The stem-loops with their sieve, and a rough network that tells which negatives are worth
    keeping. Both are fitted on the `tune` split, and serve all."""
    true = planted(recipe, known(recipe, "tune"))
    return _first_stage(recipe.stem_loops, recipe.sieve_rate, true, list(recipe.typical))


@cached
def _mined(
    stem_loops: StemLoops, guide: ReadingNetwork, source: str, part: tuple[float, float]
) -> tuple[pd.DataFrame, pd.Series]:
    """Windows, and the size of each block in Mb."""
    pieces = list(blocks(source, part))
    windows = pools.mine(stem_loops, pieces, guide.kernel(), _EASY_SHARE)
    if source in _UNMASKED:
        windows = windows[~negatives.holds_known_arm(windows)]
    return windows, pd.Series([piece.megabases for piece in pieces])


def negative_windows(recipe: Recipe, split: Split, held_out: bool) -> pd.DataFrame:
    """Mined windows, each with its `source` and the candidates `per_mb` that it stands for."""
    tables, stage = [], first_stage(recipe)
    for source, share in recipe.negatives.items():
        mined = [_mined(*stage, source, part) for part in parts(source, split)]
        windows, sizes = map(pd.concat, zip(*mined, strict=True))
        windows = windows[is_held_out(windows["block"]) == held_out]
        per_mb = windows["count"] / sizes[is_held_out(sizes.index) == held_out].sum()
        weight = per_mb * share / sum(recipe.negatives.values())
        tables.append(windows.assign(source=source, per_mb=per_mb, weight=weight))
    return pd.concat(tables, ignore_index=True)


def random_arms(recipe: Recipe, seed: int) -> pd.DataFrame:
    """Windows of the negatives, each with a 5p or a 3p arm proposed in its middle."""
    rng, reach = np.random.default_rng(seed), 350
    texts = [
        piece.sequence[at - reach : at + reach]
        for source in recipe.negatives
        for piece in _sample(source, 6)
        for at in rng.integers(reach, len(piece.sequence) - reach, _PROPOSALS)
    ]
    start = np.where(np.arange(len(texts)) % 2, reach, -1)
    return pd.DataFrame({"sequence": texts, "start": start, "end": reach + 22, "arm_3p": 22})


def negative_pool(recipe: Recipe, split: Split, stem_loops: StemLoops, true: Pool) -> Pool:
    """Mined candidates, the stem-loops opposite the curated or confident ones of `true`, and those
    that hold arms proposed at random, however poor."""
    windows = negative_windows(recipe, split, held_out=False)
    total = windows["weight"].sum()
    opposite = pools.antisense(stem_loops, true.take(true.table["tier"].isin(positives.SURE)))
    scale = _ANTISENSE_WEIGHT / recipe.judge.odds * total / opposite["weight"].sum()
    opposite = opposite[["sequence", "first", "last"]].assign(
        source="antisense", per_mb=0.0, weight=opposite["weight"] * scale
    )
    arms = random_arms(recipe, 0).assign(source="proposed", per_mb=0.0)
    poor = pools.proposed(stem_loops, arms.assign(weight=_PROPOSED_WEIGHT * total / len(arms)))
    return pools.negative_pool(stem_loops, pd.concat([windows, opposite])).joined(poor)

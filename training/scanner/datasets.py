"""The training pools of a recipe under a split."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from mirsift.models.scanner import ReadingNetwork, StemLoops
from training.genomes import GENOMES, Piece
from training.scanner import negatives, pools, positives
from training.scanner.network import Schedule, fit_network
from training.scanner.pools import Pool
from training.scanner.recipes import Recipe, Split
from training.sources import cached

_GENERATED_BLOCKS = {"random": 200, "repeats": 30}
_HARD_SHARE = 0.03
"""The hardest share of negative candidates, all of which is kept."""
_EASY_SHARE = 0.01
"""The share of easy negative candidates that is kept."""
_OWN_STEM_WEIGHT = 3
"""That of a precursor with its own lower stem, beside one with a grafted one."""
_ANTISENSE_WEIGHT = 0.04
"""That of all antisense stem-loops, as a share of the positives' weight."""


def is_held_out(number: int | pd.Series) -> bool | pd.Series:
    """Whether a block of negatives is kept for calibration, or a group for tuning."""
    return number % 4 == 3


def parts(source: str, split: Split) -> list[tuple[float, float]]:
    """The stretches of a source that a split may use."""
    share = GENOMES[source].training_share if source in GENOMES else 1.0
    return [(0.0, share)] + [(share, 1.0)] * (split == "ship" and share < 1)


def blocks(source: str, part: tuple[float, float]) -> Iterator[Piece]:
    if source in GENOMES:
        return negatives.genome_blocks(source, *part)
    return negatives.generated_blocks(source, _GENERATED_BLOCKS[source])


def known(recipe: Recipe, split: Split) -> pd.DataFrame:
    """The precursors that a split trains on."""
    table = positives.annotated(recipe.kingdoms, recipe.trust)
    if split != "ship":
        table = table[~table["group"].isin(recipe.reported_groups())]
    return table[~is_held_out(table["group"])] if split == "tune" else table


def positive_pool(recipe: Recipe, table: pd.DataFrame) -> Pool:
    """Each precursor twice, in different surroundings."""
    copies = [positives.planted(table, seed, motifs=seed == 0) for seed in range(2)]
    table = pd.concat(copies, ignore_index=True)
    table["weight"] *= np.where(table["own_lower_stem"], _OWN_STEM_WEIGHT, 1)
    return pools.positive_pool(recipe.stem_loops, table)


@cached
def _guide(stem_loops: StemLoops, table: pd.DataFrame) -> ReadingNetwork:
    """A rough network that tells which negatives are worth keeping."""
    true = pools.positive_pool(stem_loops, positives.planted(table, 0, motifs=True))
    sources = ("human 20", "fly", "Arabidopsis", "Plasmodium")
    pieces = [piece for name in sources for piece in blocks(name, (0, 0.015))]
    windows = pools.mine(stem_loops, pieces, None, 1.0).assign(weight=1.0)
    false = pools.negative_pool(stem_loops, windows)
    guide = fit_network(true, false, Schedule(steps=400, odds=30), 0)
    cutoff = np.quantile(false.assess(guide.kernel())[2], 1 - _HARD_SHARE)
    return replace(guide, bias=float(guide.bias - cutoff))


@cached
def _mined(
    stem_loops: StemLoops, guide: ReadingNetwork, source: str, part: tuple[float, float]
) -> tuple[pd.DataFrame, pd.Series]:
    """Windows, and the size of each block in Mb."""
    pieces = list(blocks(source, part))
    windows = pools.mine(stem_loops, pieces, guide.kernel(), _EASY_SHARE)
    return windows, pd.Series([piece.megabases for piece in pieces])


def negative_windows(recipe: Recipe, split: Split, held_out: bool) -> pd.DataFrame:
    """Mined windows, each with its `source` and the candidates `per_mb` that it stands for."""
    guide = _guide(recipe.stem_loops, known(recipe, "tune"))
    tables = []
    for source, share in recipe.negatives.items():
        mined = [_mined(recipe.stem_loops, guide, source, part) for part in parts(source, split)]
        windows, sizes = map(pd.concat, zip(*mined, strict=True))
        windows = windows[is_held_out(windows["block"]) == held_out]
        per_mb = windows["count"] / sizes[is_held_out(sizes.index) == held_out].sum()
        weight = per_mb * share / sum(recipe.negatives.values())
        tables.append(windows.assign(source=source, per_mb=per_mb, weight=weight))
    return pd.concat(tables, ignore_index=True)


def negative_pool(recipe: Recipe, split: Split, true: Pool) -> Pool:
    """Mined candidates, and the stem-loops opposite the curated or confident ones of `true`."""
    windows = negative_windows(recipe, split, held_out=False)
    sure = true.table["tier"].isin(positives.SURE) & ~true.table.duplicated("name")
    opposite = pools.antisense(recipe.stem_loops, true.take(sure))
    scale = _ANTISENSE_WEIGHT / recipe.schedule.odds * windows["weight"].sum()
    scale /= opposite["weight"].sum()
    opposite = opposite[["sequence", "first", "last"]].assign(
        source="antisense", per_mb=0.0, weight=opposite["weight"] * scale
    )
    return pools.negative_pool(recipe.stem_loops, pd.concat([windows, opposite]))

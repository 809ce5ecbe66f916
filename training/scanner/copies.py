"""Copies of examples with a few bases changed, and folded afresh.

There are few families and few hard negatives, and the trees would learn both by heart.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from mirsift._core.cascade import Network
from mirsift.models.scanner import StemLoops
from training.scanner import pools
from training.scanner.pools import Pool

_COUNT = 25_000
_REDRAWN = 0.045
"""The share of a copy's bases that are drawn anew."""
_POSITIVE_WEIGHT = 0.8
"""That of all copies of precursors, as a share of the originals'."""
_HARD = -3
"""Negatives above these log-odds are all about as likely to be copied."""


def _copies(table: pd.DataFrame, chances: pd.Series) -> pd.DataFrame:
    rng = np.random.default_rng(0)

    def changed(text: str) -> str:
        bases = np.frombuffer(text.encode(), np.uint8).copy()
        redrawn = rng.random(len(bases)) < _REDRAWN
        bases[redrawn] = rng.choice(np.frombuffer(b"ACGU", np.uint8), redrawn.sum())
        return bases.tobytes().decode()

    drawn = table.sample(_COUNT, replace=True, weights=chances, random_state=rng, ignore_index=True)
    return drawn.assign(sequence=drawn["sequence"].map(changed), copy=True)


def _joined(originals: Pool, copies: Pool) -> Pool:
    return replace(originals, table=originals.table.assign(copy=False)).joined(copies)


def with_positives(stem_loops: StemLoops, true: Pool) -> Pool:
    weight = true.table["weight"]
    drawn = _copies(true.table, weight * true.table["scanned"])
    drawn["weight"] = _POSITIVE_WEIGHT * weight.sum() / _COUNT
    return _joined(true, pools.positive_pool(stem_loops, drawn))


def with_negatives(stem_loops: StemLoops, false: Pool, scout: Network) -> Pool:
    """Those that `scout` finds hard are copied most."""
    table = false.table.assign(hardness=expit(false.assess(scout)[2] - _HARD))
    chances = table["weight"] * table["hardness"] * (table["per_mb"] > 0)
    drawn = _copies(table, chances)
    drawn = drawn.assign(weight=chances.sum() / _COUNT / drawn["hardness"].clip(0.1), per_mb=0.0)
    return _joined(false, pools.centred_on(stem_loops, drawn, (drawn["first"] + drawn["last"]) / 2))

"""A recipe's accuracy on families that it was not trained on.

Groups are dealt into five folds. Settings and the threshold are chosen on the first two. Each of
the other three is scored by a model of the remaining four, and only those are reported.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mirsift._core.hairpin import names
from mirsift.groups import grouped_folds
from mirsift.models.steps import Floats
from training.hairpin.examples import BANDS
from training.hairpin.published import MICROPRED
from training.hairpin.recipe import Recipe, Trainer, weighted

FOLDS = 5
TUNING_FOLDS = 2
RESAMPLES = 500


def dealt(examples: pd.DataFrame) -> pd.DataFrame:
    """The examples, each with its `fold`."""
    fold = np.empty(len(examples), int)
    for number, (_, rows) in enumerate(grouped_folds(examples["label"], examples["group"], FOLDS)):
        fold[rows] = number
    return examples.assign(fold=fold)


def _threshold(
    scores: Callable[[pd.DataFrame], pd.Series], examples: pd.DataFrame, recipe: Recipe
) -> float:
    false = weighted(examples[examples["fold"] < TUNING_FOLDS], recipe).query("~label")
    weights = false["weight"].to_numpy()
    quantile = np.quantile(
        scores(false), recipe.specificity, weights=weights, method="inverted_cdf"
    )
    return float(quantile)


def tuned(examples: pd.DataFrame, trainer: Trainer, recipe: Recipe) -> tuple[float, pd.Series]:
    """The threshold, and the calls on the tuning folds of a model of the others."""
    tuning = examples["fold"] < TUNING_FOLDS
    step = trainer.fit(examples[~tuning], recipe)
    threshold = _threshold(lambda rows: trainer.scores(step, rows), examples, recipe)
    return threshold, trainer.scores(step, examples[tuning & ~examples["training"]]) >= threshold


def reported(
    examples: pd.DataFrame, trainer: Trainer, recipe: Recipe, threshold: float
) -> pd.Series:
    """The calls on the reporting folds."""
    fold, testing = examples["fold"], ~examples["training"]
    scores = (
        trainer.scores(trainer.fit(examples[fold != k], recipe), examples[testing & (fold == k)])
        for k in range(TUNING_FOLDS, FOLDS)
    )
    return pd.concat(scores) >= threshold


def stability_alone(examples: pd.DataFrame, trainer: Trainer, recipe: Recipe) -> pd.Series:
    """The calls of a baseline: how much more stable the best stem is than its shuffles."""
    excess = trainer.described.values[trainer.ranks == 0, names().index("stem_energy_excess")]
    scores = pd.Series(-excess, examples.index)
    return scores >= _threshold(lambda rows: scores[rows.index], examples, recipe)


def _shares(calls: pd.DataFrame, groups: pd.Series) -> Floats:
    """The share of each column that is true: as it is, and then in resamples of whole groups."""
    sums = calls.assign(size=1).groupby(groups).sum().to_numpy(float)
    draws: NDArray[np.int64] = np.random.default_rng(0).multinomial(
        len(sums), np.full(len(sums), 1 / len(sums)), RESAMPLES
    )
    totals = np.vstack([sums.sum(axis=0), draws @ sums])
    return totals[:, :-1] / totals[:, -1:]


def _holds(sequences: pd.Series, precursors: pd.Series, length: int = 40) -> NDArray[np.bool_]:
    """Which sequences hold the start of one of `precursors`."""
    starts = set(precursors.str[2 : 2 + length])
    return np.array([any(s[i : i + length] in starts for i in range(len(s))) for s in sequences])


def summary(examples: pd.DataFrame, calls: pd.DataFrame) -> pd.DataFrame:
    """The percentage of each kind that each column of `calls` accepts, with its 95% interval."""
    tested = examples.loc[calls.index]
    kinds = dict(iter(tested.groupby("kind")))
    windows, rfam = kinds["genomic window"], kinds["Rfam"]
    for start, end in pairwise(BANDS):
        kinds[f"genomic window of {start}-{end - 1} nt"] = windows[
            windows["length"].between(start, end - 1)
        ]
    kinds["Rfam, one of each group"] = rfam.drop_duplicates("group")
    micropred = tested[tested["kind"].isin(list(MICROPRED))]
    kinds["microPred's negatives"] = micropred[~micropred["label"]]
    real = kinds["microPred miRNA"]
    curated = _holds(real["sequence"], examples.query("kind == 'MirGeneDB trimmed'")["sequence"])
    kinds["microPred miRNA, in MirGeneDB"] = real[curated]
    kinds["microPred miRNA, not in MirGeneDB"] = real[~curated]
    shares = {name: _shares(calls.loc[rows.index], rows["group"]) for name, rows in kinds.items()}
    kinds["Gm"] = micropred
    shares["Gm"] = np.sqrt(shares["microPred miRNA"] * (1 - shares["microPred's negatives"]))

    def shown(draws: Floats) -> str:
        return "{:.1f} ({:.1f}-{:.1f})".format(draws[0], *np.quantile(draws[1:], [0.025, 0.975]))

    rows = {name: [len(kinds[name]), *map(shown, 100 * draws.T)] for name, draws in shares.items()}
    return pd.DataFrame.from_dict(rows, orient="index", columns=["n", *calls])

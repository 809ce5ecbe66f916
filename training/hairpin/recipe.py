"""From examples to a model."""

from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mirsift._core import hairpin as kernels
from mirsift._inputs import as_batch, thread_count
from mirsift.features import shuffle
from mirsift.folding import mfe
from mirsift.groups import grouped_folds
from mirsift.models.hairpin import FEATURES, Description, Hairpin
from mirsift.models.steps import Floats
from mirsift.models.trees import TreeSum
from training.boosting import tree_arrays
from training.hairpin.words import fit_word_odds, word_counts

#: Each kind's share of the weight of its class.
SHARES = {
    "MirGeneDB trimmed": 0.12,
    "MirGeneDB hairpin": 0.12,
    "plant": 0.28,
    "other miRBase": 0.45,
    "microPred miRNA": 0.03,
    "microPred pseudo hairpin": 0.28,
    "microPred ncRNA": 0.02,
    "Rfam": 0.35,
    "genomic hairpin": 0.04,
    "genomic window": 0.06,
    "shuffled precursor": 0.3,
}
#: The weight of a retrimmed copy beside its original, where it is not a half.
RETRIMMED = {"MirGeneDB trimmed": 1, "MirGeneDB hairpin": 1, "other miRBase": 0.1}
MAMMALS = 4
#: Between these lengths both classes get the same weight, so that length alone says nothing.
LENGTH_BINS = (56, 60, 65, 70, 75, 82, 90, 100, 115, 130, 150, 175, 200, 250, 300, 400)
#: The share of held-out negatives, by weight, that the threshold rejects.
SPECIFICITY = 0.96
ROUNDS = 400
BOOSTING: dict[str, Any] = {
    "objective": "binary",
    "learning_rate": 0.08,
    "num_leaves": 48,
    "min_data_in_leaf": 60,
    "feature_fraction": 0.2,
    "max_bin": 63,
    "lambda_l2": 20,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}


def fit_background(examples: pd.DataFrame) -> Floats:
    """Weights that give the mean energy of a sequence's shuffles. They are fitted to shuffles of
    genomic sequence alone, so every fold can share them."""
    genomic = examples["training"] & examples["kind"].str.startswith("genomic")
    sequences = examples.loc[genomic & (examples["length"] <= 400), "sequence"]
    batch = as_batch(drawn for (drawn,) in shuffle(sequences))
    spread = np.sqrt(batch.lengths())
    terms = kernels.background_terms(batch) / spread[:, None]
    ridge = terms.T @ terms + 1e-3 * np.eye(kernels.BACKGROUND_TERMS)
    return np.linalg.solve(ridge, terms.T @ (mfe(batch) / spread))


def weights(examples: pd.DataFrame) -> Floats:
    """Large families count for less. So do retrimmed copies of uncurated entries, as a weak hairpin
    amid stray flanks looks like any genomic window. Mammals, the hardest clade, count for more."""
    label, kind = examples["label"], examples["kind"]
    weight = label.groupby([kind, examples["group"]]).transform("size") ** -0.8
    copies = kind.map(RETRIMMED).fillna(0.5)
    weight *= np.where(examples["retrimmed"], copies, 1)
    weight *= np.where(examples["lineage"].str.contains("Mammalia", na=False), MAMMALS, 1)
    weight *= kind.map(SHARES) / weight.groupby(kind).transform("sum")
    bins = np.digitize(examples["length"], LENGTH_BINS)
    real, false = ((weight * side).groupby(bins).transform("sum") for side in (label, ~label))
    weight *= np.sqrt(real * false) / np.where(label, real, false)
    return np.asarray(weight / weight.mean())


class Trainer:
    """Folds every example once, and then fits and scores any subsets of them."""

    def __init__(self, examples: pd.DataFrame) -> None:
        self.background = fit_background(examples)
        batch = as_batch(examples["sequence"])
        self.described = Description.of(batch, self.background, thread_count(-1))
        self.counts = word_counts(self.described)

    def fit(self, examples: pd.DataFrame) -> Hairpin:
        word_odds = fit_word_odds(examples, self.counts)
        rows = self._rows(examples, word_odds)
        data = lightgbm.Dataset(rows, examples["label"], weight=weights(examples))
        arrays = tree_arrays(lightgbm.train(BOOSTING, data, ROUNDS))
        trees = TreeSum(**arrays, n_features=len(FEATURES), link="logistic")
        return Hairpin(FEATURES, self.background, word_odds, trees)

    def threshold(self, examples: pd.DataFrame) -> float:
        """Chosen on a fifth of the groups, as scored by a model of the others."""
        fitted, held_out = grouped_folds(examples["label"], examples["group"], 5)[0]
        false = examples.assign(weight=weights(examples)).iloc[held_out].query("~label")
        scores = self.scores(self.fit(examples.iloc[fitted]), false)
        weight = false["weight"].to_numpy()
        return float(np.quantile(scores, SPECIFICITY, weights=weight, method="inverted_cdf"))

    def scores(self, step: Hairpin, examples: pd.DataFrame) -> Floats:
        return step.trees.apply(self._rows(examples, step.word_odds), 1)

    def _rows(self, examples: pd.DataFrame, word_odds: NDArray[np.float32]) -> NDArray[np.float32]:
        return self.described.rows(word_odds)[examples.index]

"""From examples to a model."""

from dataclasses import dataclass, field
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mirsift._core import hairpin as kernels
from mirsift._inputs import as_batch, thread_count
from mirsift.features import shuffle
from mirsift.folding import MAX_LENGTH, mfe
from mirsift.models.hairpin import FEATURES, Description, Hairpin
from mirsift.models.steps import Floats
from mirsift.models.trees import TreeSum
from training.boosting import tree_arrays
from training.hairpin.genomic import repeat_words
from training.hairpin.profile import fit_profile
from training.hairpin.words import fit_word_odds, word_counts

MAMMALS = 4
#: Between these lengths both classes get the same weight, so that length alone says nothing.
LENGTH_BINS = (56, 60, 65, 70, 75, 82, 90, 100, 115, 130, 150, 175, 200, 250, 300, 400)
#: The most stems of a sequence that any recipe scores.
STEMS = 4
#: The parts of the groups that are left out of the profile in turn.
PARTS = 3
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


@dataclass(frozen=True)
class Recipe:
    shares: dict[str, float]
    """Each kind's share of the weight of its class. Other kinds are not trained on."""
    flanked: dict[str, float]
    """The weight of a flanked copy beside its original. Other kinds have none."""
    specificity: float
    """The share of held-out negatives, by weight, that the threshold rejects."""
    features: tuple[str, ...] = FEATURES
    stems: int = STEMS
    longest: int = 250
    rounds: int = 400
    boosting: dict[str, Any] = field(default_factory=dict)


_LATER_FEATURES = {
    *kernels.CUT_NAMES,
    *(name for name in FEATURES if name.startswith("mirror")),
    "outside_better_stems",
    "repeat_share",
    "stem_distinct_6mers",
}
#: Version 1 of the model, for comparison: one stem a sequence, and no flanks or made-up repeats.
RELEASED = Recipe(
    shares={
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
    },
    flanked={},
    specificity=0.96,
    features=tuple(name for name in FEATURES if name not in _LATER_FEATURES),
    stems=1,
    longest=MAX_LENGTH,
)
CURRENT = Recipe(
    shares={
        "MirGeneDB trimmed": 0.22,
        "MirGeneDB hairpin": 0.16,
        "plant": 0.22,
        "other miRBase": 0.45,
        "microPred miRNA": 0.05,
        "microPred pseudo hairpin": 0.33,
        "microPred ncRNA": 0.02,
        "Rfam": 0.22,
        "genomic hairpin": 0.16,
        "genomic window": 0.1,
        "shuffled precursor": 0.14,
        "perfect inverted repeat": 0.14,
        "imperfect inverted repeat": 0.02,
        "inverted Alu pair": 0.015,
        "simple sequence": 0.03,
    },
    flanked={
        "MirGeneDB trimmed": 1,
        "MirGeneDB hairpin": 0.7,
        "plant": 0.2,
        "other miRBase": 0.05,
        "genomic hairpin": 1.5,
        "perfect inverted repeat": 1,
        "imperfect inverted repeat": 1,
        "inverted Alu pair": 1,
        "simple sequence": 1,
    },
    specificity=0.96,
    boosting={"num_leaves": 96, "min_data_in_leaf": 40},
)
#: The weight of a retrimmed copy beside its original, where it is not a half.
RETRIMMED = {"MirGeneDB trimmed": 1, "MirGeneDB hairpin": 1, "other miRBase": 0.1}


def fit_background(examples: pd.DataFrame) -> Floats:
    """Weights that give the mean energy of a sequence's shuffles. They are fitted to shuffles of
    genomic sequence alone, so every fold can share them."""
    genomic = examples["training"] & examples["kind"].str.startswith("genomic")
    sequences = examples.loc[genomic & (examples["length"] <= 400), "sequence"]
    batch = as_batch(drawn for (drawn,) in shuffle(sequences.sample(25_000, random_state=0)))
    spread = np.sqrt(batch.lengths())
    terms = kernels.background_terms(batch) / spread[:, None]
    ridge = terms.T @ terms + 1e-3 * np.eye(kernels.BACKGROUND_TERMS)
    return np.linalg.solve(ridge, terms.T @ (mfe(batch) / spread))


def weighted(examples: pd.DataFrame, recipe: Recipe) -> pd.DataFrame:
    """The examples that a recipe trains on, each with a `weight`.

    Large families count for less. So do copies of uncurated entries, as a weak hairpin amid flanks
    looks like any genomic window. Mammals, the hardest clade, count for more.
    """
    forms, kind = examples["form"], examples["kind"]
    copies = np.select(
        [forms == "retrimmed", forms == "flanked"],
        [kind.map(RETRIMMED).fillna(0.5), kind.map(recipe.flanked).fillna(0)],
        1,
    )
    used = examples["training"] & kind.isin(recipe.shares) & (copies > 0)
    examples, label, kind = examples[used], examples["label"][used], kind[used]
    weight = copies[used] * label.groupby([kind, examples["group"]]).transform("size") ** -0.8
    weight *= np.where(examples["lineage"].str.contains("Mammalia", na=False), MAMMALS, 1)
    weight *= kind.map(recipe.shares) / weight.groupby(kind).transform("sum")
    bins = np.digitize(examples["length"], LENGTH_BINS)
    real, false = ((weight * side).groupby(bins).transform("sum") for side in (label, ~label))
    weight *= np.sqrt(real * false) / np.where(label, real, false)
    return examples.assign(weight=weight / weight.mean())


class Trainer:
    """Folds every example once, and then fits and scores any subsets of them."""

    def __init__(self, examples: pd.DataFrame) -> None:
        self.background, self.repeats = fit_background(examples), repeat_words()
        batch = as_batch(examples["sequence"])
        self.described = Description.of(
            batch, self.background, self.repeats, STEMS, thread_count(-1)
        )
        owners = self.described.owners
        self.ranks = np.arange(len(owners)) - owners.searchsorted(owners)
        self.words = word_counts(self.described)
        # Flanks hold other stems, some of them miRNAs. Those neither teach nor count as found.
        label, start, end = (
            examples[name].to_numpy()[owners] for name in ("label", "start", "end")
        )
        cut_5p, cut_3p = self.described.spans[:, 3:5].astype(int).T
        shared = np.minimum(end, cut_3p) - np.maximum(start, cut_5p)
        within = 2 * shared > np.minimum(end - start, cut_3p - cut_5p)
        self.own = ~label | within | (examples["form"] == "entry").to_numpy()[owners]
        self.teaches = self.own & ~label
        own = np.flatnonzero(self.own)
        self.teaches[own[np.unique(owners[own], return_index=True)[1]]] = True

    def _stems(
        self, examples: pd.DataFrame, most: int, kept: NDArray[np.bool_]
    ) -> NDArray[np.intp]:
        wanted = np.isin(self.described.owners, examples.index)
        return np.flatnonzero(wanted & kept & (self.ranks < most))

    def _part(self, stems: NDArray[np.intp]) -> Description:
        whole, words = self.described, self.words[stems]
        runs = words.indices.astype(np.uint16), words.indptr.astype(np.uintp)
        return Description(whole.values[stems], whole.spans[stems], *runs, whole.cuts[stems])

    def fit(self, examples: pd.DataFrame, recipe: Recipe) -> Hairpin:
        examples = weighted(examples, recipe)
        word_odds = fit_word_odds(examples, self.words[self.ranks == 0])
        stems = self._stems(examples, recipe.stems, self.teaches)
        taught = examples.loc[self.described.owners[stems]]
        profile, rows = (
            np.zeros(kernels.PROFILE_SHAPE),
            np.empty((len(stems), len(recipe.features)), np.float32),
        )
        # The trees learn from scores that the profile gives to groups that it has not seen.
        for part in range(PARTS):
            unseen = (taught["group"] % PARTS == part).to_numpy()
            fitted = fit_profile(self.described, stems[~unseen], taught[~unseen])
            rows[unseen] = self._part(stems[unseen]).rows(word_odds, fitted, recipe.features, 1)
            profile += fitted / PARTS
        data = lightgbm.Dataset(rows, taught["label"], weight=taught["weight"])
        arrays = tree_arrays(lightgbm.train(BOOSTING | recipe.boosting, data, recipe.rounds))
        trees = TreeSum(**arrays, n_features=len(recipe.features), link="logistic")
        reading = recipe.stems, self.repeats, recipe.longest, profile
        return Hairpin(recipe.features, self.background, word_odds, trees, *reading)

    def scores(self, step: Hairpin, examples: pd.DataFrame) -> pd.Series:
        """0 for a flanked precursor whose own stem is not among those scored."""
        stems = self._stems(examples, step.stems, self.own)
        rows = self._part(stems).rows(step.word_odds, step.profile, step.features, 1)
        owners = self.described.owners[stems]
        lengths = examples["length"][np.unique(owners)]
        scores = pd.Series(step.best(rows, owners, lengths, 1)[0], lengths.index)
        return scores.reindex(examples.index, fill_value=0)

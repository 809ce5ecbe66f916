"""How the `essential` model is fitted. Every choice here is made within the training rows."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from mirsift._core.essential import core_names, cores
from mirsift._inputs import Sequences, as_batch
from mirsift.groups import grouped_folds
from mirsift.models.essential import CONSERVATION, Conservation, Essential
from mirsift.models.steps import Floats

#: The prior standard deviations of the weights, for standardised features, to choose from.
CONSERVATION_PRIORS = (0.3, 1.0)
CORE_PRIORS = (0.03, 0.1, 0.3)
#: The share of the other hairpins that the threshold flags, out of fold.
FLAGGED = 0.07
INNER_FOLDS = 5


def features(conservation: Conservation, sequences: Sequences) -> Floats:
    batch = as_batch(sequences)
    return np.hstack([np.log1p(conservation.apply(batch, 1)), cores(batch, 1)])


@dataclass(frozen=True)
class Fit:
    """A logistic model of `features`, with its threshold."""

    centres: Floats
    weights: Floats
    limits: Floats
    intercept: float
    threshold: float = 0.5

    def margins(self, X: Floats) -> Floats:
        return (X.clip(*self.limits) - self.centres) @ self.weights + self.intercept

    def step(self, conservation: Conservation) -> Essential:
        fitted = self.centres, self.weights, self.limits, self.intercept
        return Essential(conservation, core_names(), *fitted)


def _ridge(X: Floats, y: NDArray[np.bool_], priors: Floats) -> Fit:
    centres, spread = X.mean(axis=0), X.std(axis=0)
    scale, used = priors / np.where(spread > 0, spread, 1), priors > 0
    model = LogisticRegression(solver="newton-cholesky").fit(((X - centres) * scale)[:, used], y)
    scale[used] *= model.coef_[0]
    return Fit(centres, scale, np.array([X.min(axis=0), X.max(axis=0)]), model.intercept_.item())


def fit(
    X: Floats,
    y: NDArray[np.bool_],
    groups: NDArray[np.int64],
    *,
    conservation: bool = True,
    core: bool = True,
) -> Fit:
    """Choose the two penalties and the threshold on inner grouped folds, then fit on all rows."""
    folds = grouped_folds(y, groups, INNER_FOLDS)
    sizes = len(CONSERVATION), X.shape[1] - len(CONSERVATION)
    trials = []
    for pair in product(CONSERVATION_PRIORS if conservation else [0], CORE_PRIORS if core else [0]):
        priors, margins = np.repeat(pair, sizes), np.empty(len(y))
        for train, test in folds:
            margins[test] = _ridge(X[train], y[train], priors).margins(X[test])
        trials.append((np.logaddexp(0, np.where(y, -margins, margins)).mean(), priors, margins))
    _, priors, margins = min(trials, key=lambda trial: trial[0])
    threshold = float(expit(np.quantile(margins[~y], 1 - FLAGGED)))
    return Fit(**vars(_ridge(X, y, priors)) | {"threshold": threshold})

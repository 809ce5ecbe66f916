"""How the `essential` model is fitted. Every choice here is made within the training rows."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, minimize
from scipy.special import expit

from mirsift._core.essential import core_names
from mirsift._inputs import Sequences, as_batch
from mirsift.groups import grouped_folds
from mirsift.models import essential
from mirsift.models.essential import CONSERVATION_FEATURES, Conservation, Essential
from mirsift.models.steps import Floats

#: The prior standard deviations of the weights, for standardised features, to choose from.
CONSERVATION_PRIORS = (0.3, 1.0)
CORE_PRIORS = (0.03, 0.1, 0.3)
#: The share of the other hairpins that the threshold flags, out of fold.
FLAGGED = 0.07
INNER_FOLDS = 5


def features(conservation: Conservation, sequences: Sequences) -> Floats:
    batch = as_batch(sequences)
    return essential.features(conservation.apply(batch, 1), batch, core_names(), 1)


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
    """Penalised logistic regression in which more conservation never lowers a score."""
    centres, spread = X.mean(axis=0), X.std(axis=0)
    scale = priors / np.where(spread > 0, spread, 1)
    Z = (X - centres) * scale

    def loss(values: Floats) -> tuple[float, Floats]:
        weights, margins = values[:-1], Z @ values[:-1] + values[-1]
        errors = expit(margins) - y
        gradient = np.append(errors @ Z + weights, errors.sum())
        return _log_loss(margins, y) + weights @ weights / 2, gradient

    lowest = np.where(np.arange(len(scale) + 1) < CONSERVATION_FEATURES, 0, -np.inf)
    best = minimize(loss, np.zeros(len(lowest)), jac=True, bounds=Bounds(lowest), method="L-BFGS-B")
    limits = np.array([X.min(axis=0), X.max(axis=0)])
    return Fit(centres, best.x[:-1] * scale, limits, float(best.x[-1]))


def _log_loss(margins: Floats, y: NDArray[np.bool_]) -> float:
    return float(np.logaddexp(0, np.where(y, -margins, margins)).sum())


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
    sizes = CONSERVATION_FEATURES, X.shape[1] - CONSERVATION_FEATURES
    trials = []
    for pair in product(CONSERVATION_PRIORS if conservation else [0], CORE_PRIORS if core else [0]):
        priors, margins = np.repeat(pair, sizes), np.empty(len(y))
        for train, test in folds:
            margins[test] = _ridge(X[train], y[train], priors).margins(X[test])
        trials.append((_log_loss(margins, y), priors, margins))
    _, priors, margins = min(trials, key=lambda trial: trial[0])
    threshold = float(expit(np.quantile(margins[~y], 1 - FLAGGED)))
    return Fit(**vars(_ridge(X, y, priors)) | {"threshold": threshold})

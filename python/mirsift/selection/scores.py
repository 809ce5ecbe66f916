"""Cross-validated scores of a classifier on subsets of columns."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils.parallel import delayed

from mirsift._inputs import run_jobs, thread_count
from mirsift.groups import Folds
from mirsift.ldr.classifiers import LDRClassifier, MiLDREM, fold_rates
from mirsift.metrics import rates
from mirsift.models.steps import Floats

type Subset = tuple[int, ...]

# Subsets for each thread in one call of the kernel: enough to repay its scaling of the folds, and
# little to lose if the search is killed.
_BATCH = 512


class Score(NamedTuple):
    """Means over the folds, each from 0 to 1."""

    se: float
    sp: float
    gm: float

    @classmethod
    def each(cls, fold_rates: Floats) -> list[Self]:
        """From sensitivities and specificities, of shape (classifiers, folds, 2)."""
        se, sp = np.ascontiguousarray(np.moveaxis(fold_rates, 2, 0))
        means = np.mean([se, sp, np.sqrt(se * sp)], axis=2)
        return list(map(cls._make, means.T.tolist()))


def score_subsets(
    estimator: Any,
    X: Floats,
    y: NDArray[Any],
    folds: Folds,
    subsets: Sequence[Subset],
    n_jobs: int | None,
) -> Iterator[dict[Subset, Score]]:
    """The scores of the subsets, as they become known."""
    # A subclass may fit in its own way.
    if type(estimator) in (MiLDREM, LDRClassifier):
        threads, positive = thread_count(n_jobs), y == np.unique(y)[1]
        for start in range(0, len(subsets), _BATCH * threads):
            batch, fresh = subsets[start : start + _BATCH * threads], clone(estimator)
            found = fold_rates(X, positive, folds, [(fresh, subset) for subset in batch], threads)
            yield dict(zip(batch, Score.each(found), strict=True))
    else:
        jobs = (delayed(_score)(estimator, X, y, folds, subset) for subset in subsets)
        yield from run_jobs(jobs, n_jobs)


def _score(
    estimator: Any, X: Floats, y: NDArray[Any], folds: Folds, subset: Subset
) -> dict[Subset, Score]:
    rows = X.take(subset, axis=1)
    found = [
        rates(y[test], clone(estimator).fit(rows[train], y[train]).predict(rows[test]))
        for train, test in folds
    ]
    return {subset: Score.each(np.array([found]))[0]}

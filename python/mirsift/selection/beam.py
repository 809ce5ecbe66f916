"""Beam search over subsets of features."""

from collections.abc import Callable
from contextlib import closing
from itertools import combinations
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.feature_selection import SelectorMixin
from sklearn.model_selection import StratifiedKFold, check_cv
from sklearn.utils import ClassifierTags, Tags, check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted

from mirsift._core.ldr import check_finite
from mirsift._io.files import StrPath
from mirsift.groups import Folds, grouped_folds
from mirsift.ldr import MiLDREM, _checks
from mirsift.models.steps import Floats, Select
from mirsift.selection.scores import Score, Subset, score_subsets
from mirsift.selection.store import Store, digest

# All pairs of this many are two million subsets.
MAX_COLUMNS = 2000


class BeamSelector(SelectorMixin, MetaEstimatorMixin, BaseEstimator):
    """Scores all pairs of features by cross-validated Gm, then grows the best, a feature a round.

    The scores choose among thousands of subsets, so they are optimistic. For an estimate, put
    the selector in a pipeline and cross-validate that.

    Args:
        estimator: any classifier; by default `MiLDREM()`. `MiLDREM` and `LDRClassifier` are
            cross-validated in Rust, to the same scores.
        beam_width: the number of subsets of each size that are grown.
        max_features: the largest size.
        tol: the search stops at a size whose best Gm gains no more than this, and keeps the size
            before. With `None` it goes on to `max_features` and keeps the best of all.
        cv: a number of shuffled, stratified folds, which keep `groups` together if `fit` gets
            any; or a scikit-learn splitter; or pairs of training and test rows.
        store: an SQLite file for the scores. A search of the same data, folds and estimator
            takes up those that it holds; no other does.
        random_state: seeds the folds.
        n_jobs: threads for the fast path; joblib's workers otherwise.

    Attributes:
        support_: whether each feature is selected.
        best_score_: the Gm of the selected features.
        best_by_size_: the best subset of each size, as sorted column numbers, with its `Score`.
        scores_: the `Score` of every subset that was tried.
        n_resumed_: how many of those came from the store.
        stored_: whether the store holds them all. One that fails brings only a warning.
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        beam_width: int = 10,
        max_features: int = 12,
        tol: float | None = 0.0,
        cv: Any = 10,
        store: StrPath | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.beam_width = beam_width
        self.max_features = max_features
        self.tol = tol
        self.cv = cv
        self.store = store
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags

    def fit(
        self, X: Any, y: Any, groups: Any = None, progress: Callable[[float], object] | None = None
    ) -> Self:
        """Search. `progress` is called with the share done of the longest possible search."""
        rows, positive, classes = _checks.two_classes(self, X, y)
        check_finite(rows)
        labels, width = classes.take(positive), rows.shape[1]
        if width > MAX_COLUMNS:
            raise ValueError(f"{width} features are too many to search: the limit is {MAX_COLUMNS}")
        beam_width = _checks.count(self.beam_width, "beam_width")
        largest = min(_checks.count(self.max_features, "max_features"), width)
        tol = -np.inf if self.tol is None else _checks.amount(self.tol, "tol")
        estimator = MiLDREM() if self.estimator is None else clone(self.estimator)
        folds = self._folds(rows, labels, groups)
        search = "" if self.store is None else digest(rows, labels, folds, estimator)

        subsets = list(combinations(range(width), min(2, largest)))
        most = len(subsets) + beam_width * sum(width - size for size in range(2, largest))
        self.scores_: dict[Subset, Score] = {}
        self.best_by_size_: dict[Subset, Score] = {}
        self.best_score_, self.n_resumed_ = -np.inf, 0
        with closing(Store(self.store, search)) as store:
            known = store.known
            while True:
                new = [subset for subset in subsets if subset not in known]
                self.n_resumed_ += len(subsets) - len(new)
                for scores in score_subsets(estimator, rows, labels, folds, new, self.n_jobs):
                    store.add(scores)
                    if progress:
                        progress(min(1, len(known) / most))
                self.scores_ |= {subset: known[subset] for subset in subsets}
                # The sort is stable, so ties go to the earlier columns.
                beam = sorted(subsets, key=lambda subset: -known[subset].gm)[:beam_width]
                self.best_by_size_[beam[0]] = score = known[beam[0]]
                gain = score.gm - self.best_score_
                if gain > max(tol, 0):
                    self.best_score_, chosen = score.gm, beam[0]
                if gain <= tol or len(beam[0]) == largest:
                    break
                subsets = _grow(beam, width)
            self.stored_ = store.is_open
        self.support_ = np.isin(np.arange(width), chosen)
        return self

    def _folds(self, X: Floats, y: NDArray[Any], groups: Any) -> Folds:
        check_consistent_length(y, groups)
        splitter = self.cv
        if isinstance(splitter, Integral):
            count = _checks.count(splitter, "cv", least=2)
            rarest = np.unique(y, return_counts=True)[1].min()
            if rarest < count:
                raise ValueError(f"a class has {rarest} samples, too few for {count} folds")
            if groups is not None:
                seed = check_random_state(self.random_state).randint(2**31)
                return grouped_folds(y, groups, count, seed)
            splitter = StratifiedKFold(count, shuffle=True, random_state=self.random_state)
        rows = np.arange(len(y))
        splits = check_cv(splitter, y, classifier=True).split(X, y, groups)
        folds = [(rows[train], rows[test]) for train, test in splits]
        if not folds:
            raise ValueError("cv gives no folds")
        return folds

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self, "support_")
        return self.support_

    def to_step(self) -> Select:
        """The selection as a model file stores it."""
        return Select(self.get_support(indices=True).astype(np.int64), self.n_features_in_)


def _grow(beam: list[Subset], width: int) -> list[Subset]:
    """Every subset that is one of the beam's with one more column."""
    grown = {tuple(sorted([*old, new])) for old in beam for new in range(width) if new not in old}
    return sorted(grown)

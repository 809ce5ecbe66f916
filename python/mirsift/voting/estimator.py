"""The vote as a scikit-learn estimator."""

import math
from collections.abc import Iterator
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.model_selection import StratifiedKFold, check_cv
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from mirsift._core.sequence import Batch
from mirsift._inputs import as_batch
from mirsift.groups import grouped_folds, similarity_groups
from mirsift.models import to_step
from mirsift.models.classifiers import Vote, tally
from mirsift.models.convert import threshold_of
from mirsift.models.steps import Floats
from mirsift.voting.candidates import (
    PAPER_MEMBERS,
    cross,
    default_classifiers,
    named,
    paper_encoders,
    restrict,
)
from mirsift.voting.elimination import Flags, accuracies, best_round, rounds
from mirsift.voting.forest import BinaryClassifier
from mirsift.voting.grid import Grid, Predictions, Splits, calls_and_scores


class EliminationVote(BinaryClassifier):
    """A majority vote whose members are chosen by elimination, after Ru et al. (2019).

    `fit` cross-validates each encoder with each classifier and keeps each encoder's best. If their
    number is even, it drops the member that errs most on the tied samples. It then drops two
    members a round, those whose errors correlate most with the rest's, down to three, and keeps
    the most accurate round. Errors in the two classes carry equal total weight.

    Parameters
    ----------
    estimators : list of (name, classifier), dict or list, default=None
        Any scikit-learn classifiers or pipelines. By default, `default_classifiers()`.
    encoders : list of (name, transformer), dict or list, default=None
        Transformers that learn nothing, so that each runs once. A list in place of one holds
        variants, of which the best is kept. By default `paper_encoders()`, if `X` holds sequences
        and no estimator is a pipeline of your own. Otherwise each estimator takes `X` as it is.
    members : list of str or "paper", default=None
        A fixed membership, with no rounds of elimination. "Kmer" stands for that encoder with its
        best classifier, "Kmer+svm" for one model, and "paper" for the paper's five with its k.
    cv : int, splitter or list of splits, default=10
        An integer gives stratified folds. They keep together the `groups` given to `fit` or,
        without those, similar sequences.
    random_state : int, RandomState or None, default=0
        Seeds the folds and the default classifiers.
    n_jobs : int, default=None
        Models to cross-validate at once.

    Attributes
    ----------
    members_ : list of str
        The names of the members that vote.
    estimators_ : list of estimators
        Those members with their encoders, fitted on all of `X`.
    rounds_ : list of dict
        The `members` and the balanced `accuracy` of each round. The members were chosen on the
        same predictions, so that accuracy is optimistic: cross-validate the whole estimator.
    grid_ : list of dict
        The `name`, `k` and out-of-fold balanced `accuracy` of each candidate.
    classes_ : ndarray of shape (2,)

    Notes
    -----
    The score is (votes + the members' mean score) / (members + 1). It passes one half exactly when
    the majority is positive. It ranks samples, and is not a calibrated probability.
    """

    def __init__(
        self,
        estimators: Any = None,
        *,
        encoders: Any = None,
        members: Any = None,
        cv: Any = 10,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimators = estimators
        self.encoders = encoders
        self.members = members
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Choose the members on out-of-fold predictions, then fit them on all of `X`."""
        grid = self.grid(X, y)
        return self.fit_grid(grid, grid.out_of_fold(self._folds(grid.X, grid.y, groups)))

    def grid(self, X: Any, y: Any) -> Grid:
        """The first half of `fit`: the candidates, with `X` encoded."""
        X = self._validate(X, reset=True)
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_consistent_length(X, y)
        positive = self._fit_classes(y)
        paper = isinstance(self.members, str) and self.members == "paper"
        if isinstance(self.members, str) and not paper:
            raise ValueError(f"members must be a list of names or 'paper', not {self.members!r}")
        if self.estimators is None:
            classifiers, own = default_classifiers(self._seed()), False
        else:
            classifiers = named(self.estimators)
            own = any(isinstance(model, Pipeline) for model in classifiers.values())
        encoders = None if self.encoders is None else named(self.encoders)
        if encoders is None and _holds_sequences(X) and not own:
            encoders = paper_encoders(choose_k=not paper)
        candidates = cross(classifiers, encoders)
        if self.members is not None:
            members = PAPER_MEMBERS if paper else self.members
            candidates = restrict(candidates, members)
        return Grid(candidates, X, positive, self.n_jobs)

    def fit_grid(self, grid: Grid, out_of_fold: Predictions) -> Self:
        """The second half of `fit`, for callers that also report on the predictions."""
        history = rounds(grid.seats, out_of_fold.calls, grid.y, eliminate=self.members is None)
        names = [candidate.name for candidate in grid.candidates]
        accuracy = accuracies(out_of_fold.calls, grid.y).tolist()
        self.grid_ = [
            {"name": candidate.name, "k": candidate.k, "accuracy": value}
            for candidate, value in zip(grid.candidates, accuracy, strict=True)
        ]
        self.rounds_ = [
            {"members": [names[row] for row in one.members], "accuracy": one.accuracy}
            for one in history
        ]
        chosen = best_round(history).members
        self.members_ = [names[row] for row in chosen]
        self.estimators_ = [grid.fit(row) for row in chosen]
        return self

    def to_step(self) -> Vote:
        """The vote as a model file stores it."""
        check_is_fitted(self, "estimators_")
        steps = [to_step(member) for member in self.estimators_]
        return Vote(self.members_, steps, np.array(list(map(threshold_of, self.estimators_))))

    def _scores(self, X: Any) -> Floats:
        check_is_fitted(self, "estimators_")
        X = self._validate(X, reset=False)
        said = [calls_and_scores(member, X) for member in self.estimators_]
        return tally(np.array([calls for calls, _ in said]), np.array([s for _, s in said]))

    def _validate(self, X: Any, reset: bool) -> Any:
        X = list(X) if isinstance(X, Iterator) else X
        if _holds_sequences(X):
            return as_batch(X).strings()
        # The members judge the values, as a pipeline may take more than numbers.
        array = validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False)
        return X if hasattr(X, "columns") else array

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _folds(self, X: Any, y: Flags, groups: Any) -> Splits:
        if not isinstance(self.cv, Integral):
            return list(check_cv(self.cv, y, classifier=True).split(X, y, groups))
        if groups is None and _holds_sequences(X):
            groups = similarity_groups(X)
        if groups is None:
            return list(
                StratifiedKFold(self.cv, shuffle=True, random_state=self._seed()).split(X, y)
            )
        check_consistent_length(y, groups)
        return grouped_folds(y, groups, int(self.cv), self._seed())


def _holds_sequences(X: Any) -> bool:
    """Whether `X` is one column of text or of Biopython sequences."""
    shape = getattr(X, "shape", ())
    if isinstance(X, Batch):
        return True
    if math.prod(shape[1:]) != 1 or hasattr(X, "tocsr") or not hasattr(X, "__iter__"):
        return False
    first = next(np.asarray(X).flat if len(shape) == 2 else iter(X), None)
    return isinstance(first, str | bytes) or hasattr(first, "__bytes__")

"""Out-of-fold predictions of many models on shared folds, with each encoding computed once."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.feature_selection import f_classif
from sklearn.model_selection import StratifiedKFold
from sklearn.utils import _safe_indexing
from sklearn.utils.parallel import delayed
from threadpoolctl import ThreadpoolController

from mirsift._inputs import as_batch, run_jobs
from mirsift.models.classifiers import tally
from mirsift.models.steps import Floats, dense
from mirsift.models.trees import logistic
from mirsift.voting.candidates import Candidate
from mirsift.voting.elimination import Flags

type Indices = NDArray[np.intp]
type Splits = Sequence[tuple[Indices, Indices]]
#: Called with the number of candidates that are done, and their total.
type Progress = Callable[[int, int], None]
#: Picks the members of a vote, given every candidate's out-of-fold calls and the labels.
type Choice = Callable[[Flags, Flags], list[int]]


@dataclass(frozen=True)
class Predictions:
    """Calls and scores, with a row for each candidate and a column for each sample."""

    calls: Flags
    scores: Floats

    def vote(self, members: Sequence[int]) -> Floats:
        """The scores of these candidates' vote; above one half is positive."""
        return tally(self.calls[members], self.scores[members])

    def columns(self, samples: Indices | Flags) -> Predictions:
        return Predictions(self.calls[:, samples], self.scores[:, samples])

    @staticmethod
    def joined(parts: Sequence[Predictions], samples: Sequence[Indices]) -> Predictions:
        """Predictions for disjoint `samples`, in the order of the samples' numbers."""
        whole = Predictions(*(np.hstack([vars(p)[f] for p in parts]) for f in ("calls", "scores")))
        return whole.columns(np.concatenate(samples).argsort())


def calls_and_scores(model: Any, X: Any) -> tuple[Flags, Floats]:
    """What a fitted binary classifier says: its calls, and its confidence from 0 to 1."""
    calls = np.asarray(model.predict(X)) == model.classes_[1]
    if hasattr(model, "predict_proba"):
        return calls, np.asarray(model.predict_proba(X))[:, 1]
    if hasattr(model, "decision_function"):
        return calls, logistic(np.asarray(model.decision_function(X), dtype=float))
    return calls, calls.astype(float)


def random_folds(y: NDArray[Any], n_folds: int, seed: int) -> Splits:
    """The paper's protocol: stratified folds that let relatives meet across a split."""
    return list(StratifiedKFold(n_folds, shuffle=True, random_state=seed).split(y, y))


@cache
def _thread_pools() -> ThreadpoolController:
    """Finding the libraries takes longer than most fits."""
    return ThreadpoolController()


def _fit(classifier: Any, X: Any, y: Flags) -> Any:
    return clone(classifier).fit(X, y.astype(int))


def _predict_splits(classifier: Any, X: Any, y: Flags, splits: Splits) -> list[tuple[Any, Any]]:
    # One BLAS thread, here as in a worker process, so that n_jobs cannot change a result.
    with _thread_pools().limit(limits=1):
        return [
            calls_and_scores(
                _fit(classifier, _safe_indexing(X, train), y[train]), _safe_indexing(X, test)
            )
            for train, test in splits
        ]


class Grid:
    """Candidates with their encoded inputs."""

    def __init__(self, candidates: list[Candidate], X: Any, y: Flags, n_jobs: int | None) -> None:
        self.candidates, self.X, self.y, self.n_jobs = candidates, X, y, n_jobs
        self.seats = [candidate.seat for candidate in candidates]
        encoders = {id(c.encoder): c.encoder for c in candidates if c.encoder is not None}
        batch = as_batch(X) if encoders else None
        encoded = {key: dense(encoder.transform(batch)) for key, encoder in encoders.items()}
        self.inputs = [encoded.get(id(candidate.encoder), X) for candidate in candidates]

    def predict(self, splits: Splits, progress: Progress | None = None) -> list[Predictions]:
        """For each split, what the candidates say of its test samples."""
        if any(self.y[train].all() or not self.y[train].any() for train, _ in splits):
            raise ValueError("a training fold has only one class: too few samples or families")
        jobs = (
            delayed(_predict_splits)(candidate.classifier, X, self.y, splits)
            for candidate, X in zip(self.candidates, self.inputs, strict=True)
        )
        results = []
        for result in run_jobs(jobs, self.n_jobs):
            results.append(result)
            if progress:
                progress(len(results), len(self.candidates))
        return [
            Predictions(np.array([c for c, _ in split]), np.array([s for _, s in split]))
            for split in zip(*results, strict=True)
        ]

    def out_of_fold(self, folds: Splits, progress: Progress | None = None) -> Predictions:
        """Each sample's predictions from the models that did not train on it."""
        tests = [test for _, test in folds]
        if not np.array_equal(np.sort(np.concatenate(tests)), np.arange(len(self.y))):
            raise ValueError("cv must test every sample exactly once")
        return Predictions.joined(self.predict(folds, progress), tests)

    def inner(self, folds: Splits, progress: Progress | None = None) -> list[Predictions]:
        """For each fold, the out-of-fold predictions within the other folds.

        Models that trained without folds i and j serve both, which halves the fits.
        """
        tests = [test for _, test in folds]
        fold_of = np.empty(len(self.y), dtype=int)
        for fold, test in enumerate(tests):
            fold_of[test] = fold
        pairs = list(combinations(range(len(folds)), 2))
        held = [np.isin(fold_of, pair) for pair in pairs]
        splits = [(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in held]
        parts: list[list[tuple[Predictions, Indices]]] = [[] for _ in folds]
        for pair, (_, test), found in zip(
            pairs, splits, self.predict(splits, progress), strict=True
        ):
            for fold in pair:
                others = fold_of[test] != fold
                parts[fold].append((found.columns(others), test[others]))
        return [Predictions.joined(*zip(*part, strict=True)) for part in parts]

    def fit(self, row: int) -> Any:
        """One candidate fitted on every sample, as a model of the original input."""
        candidate = self.candidates[row]
        with _thread_pools().limit(limits=1):
            return candidate.with_encoder(_fit(candidate.classifier, self.inputs[row], self.y))


def nested_vote(
    choose: Choice, outer: Predictions, inner: Sequence[Predictions], y: Flags, folds: Splits
) -> Floats:
    """Each sample's score from a vote whose members were chosen, and fitted, without its fold."""
    scores = np.empty(len(y))
    for (_, test), within in zip(folds, inner, strict=True):
        scores[test] = outer.columns(test).vote(choose(within.calls, np.delete(y, test)))
    return scores


def anova_ranking(X: Any, y: Any) -> tuple[Indices, Floats, Floats]:
    """Columns by falling ANOVA F between the classes, with each one's F and p.

    A constant column has an F of 0 and a p of 1.
    """
    X = dense(X)
    varying = np.ptp(X, axis=0) > 0
    F, p = np.zeros(X.shape[1]), np.ones(X.shape[1])
    if varying.any():
        # Shifting keeps the sums of squares exact where a column hardly varies.
        with np.errstate(divide="ignore"), warnings.catch_warnings(action="ignore"):
            F[varying], p[varying] = f_classif(X[:, varying] - X[0, varying], y)
    order = np.argsort(-F, kind="stable")
    return order, F[order], p[order]

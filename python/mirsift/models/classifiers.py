"""Common classifiers, and the majority vote, as steps of a model.

Sums run through `einsum`, not BLAS, whose rounding depends on the number of rows.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from mirsift._core.sequence import Batch
from mirsift.models.steps import Floats, Step, check, check_array, dense, merged_notes
from mirsift.models.trees import TreeSum, logistic


@dataclass(frozen=True, eq=False)
class Logistic(Step):
    """The logistic function of a weighted sum."""

    weights: Floats
    intercept: float

    def __post_init__(self) -> None:
        check_array(self.weights, (None,), "weights")

    @property
    def n_inputs(self) -> int:
        return len(self.weights)

    def apply(self, X: Floats, threads: int) -> Floats:
        return logistic(np.einsum("ij,j->i", X, self.weights) + self.intercept)


@dataclass(frozen=True, eq=False)
class SupportVectors(Step):
    """The logistic function of an SVM's margin, so that one half is the boundary."""

    vectors: Floats
    weights: Floats
    intercept: float
    kernel: Literal["rbf", "poly", "sigmoid"]
    gamma: float
    offset: float
    degree: int

    def __post_init__(self) -> None:
        check_array(self.vectors, (None, None), "vectors")
        check_array(self.weights, self.vectors.shape[:1], "weights")
        check(self.gamma >= 0 and 0 <= self.degree <= 100, "the kernel is out of range")

    @property
    def n_inputs(self) -> int:
        return int(self.vectors.shape[1])

    def apply(self, X: Floats, threads: int) -> Floats:
        blocks = np.array_split(X, 1 + (len(X) * len(self.vectors) >> 20))
        margins = [np.einsum("ij,j->i", self._kernel(block), self.weights) for block in blocks]
        return logistic(np.concatenate(margins) + self.intercept)

    def _kernel(self, X: Floats) -> Any:
        products = np.einsum("ik,jk->ij", X, self.vectors)
        if self.kernel == "rbf":
            norms = np.square(X).sum(axis=1)[:, None] + np.square(self.vectors).sum(axis=1)
            return np.exp(-self.gamma * (norms - 2 * products).clip(0))
        products = self.gamma * products + self.offset
        return products**self.degree if self.kernel == "poly" else np.tanh(products)


@dataclass(frozen=True, eq=False)
class NaiveBayes(Step):
    """Independent Gaussians, with a row of `means` and `variances` for each class."""

    means: Floats
    variances: Floats
    prior_log_odds: float

    def __post_init__(self) -> None:
        check_array(self.means, (2, None), "means")
        check_array(self.variances, self.means.shape, "variances")
        check((self.variances > 0).all(), "a variance is not positive")

    @property
    def n_inputs(self) -> int:
        return int(self.means.shape[1])

    def apply(self, X: Floats, threads: int) -> Floats:
        negative, positive = (
            (np.square(X - mean) / variance + np.log(variance)).sum(axis=1)
            for mean, variance in zip(self.means, self.variances, strict=True)
        )
        return logistic(self.prior_log_odds + (negative - positive) / 2)


def tally(calls: NDArray[np.bool_], scores: Floats) -> Floats:
    """The vote's score, from an odd number of members along the first axis.

    It is (votes + the members' mean score) / (members + 1). That passes one half exactly when the
    majority is positive, and it ranks the samples that have equally many votes.
    """
    mean = sum(scores) / len(scores)
    return np.asarray((calls.sum(axis=0) + np.clip(mean, 1e-9, 1 - 1e-9)) / (len(calls) + 1))


@dataclass(frozen=True, eq=False)
class Vote(Step):
    """A majority of `members`, each of which calls a score from its threshold up."""

    names: list[str]
    members: list[Step]
    thresholds: Floats

    def __post_init__(self) -> None:
        check(len(self.members) % 2, "a vote needs an odd number of members")
        check(len(set(self.names)) == len(self.names) == len(self.members), "each needs a name")
        check(all(name.isprintable() for name in self.names), "names must be printable")
        check_array(self.thresholds, (len(self.members),), "thresholds")
        check(len({member.n_inputs for member in self.members}) == 1, "the members' inputs differ")
        check(all(m.n_outputs is None for m in self.members), "a member is not a classifier")

    @property
    def n_inputs(self) -> int | None:
        return self.members[0].n_inputs

    @property
    def evidence(self) -> tuple[str, ...]:
        return ("votes", *(f"score_{name}" for name in self.names))

    def notes(self, batch: Batch) -> dict[int, str]:
        return merged_notes(self.members, batch)

    def apply(self, X: Any, threads: int) -> Any:
        return self.assess(X, threads, explain=False)["score"]

    def assess(self, X: Any, threads: int, explain: bool) -> dict[str, Any]:
        scores = np.array([member.apply(X, threads) for member in self.members])
        calls = scores >= self.thresholds[:, None]
        evidence = zip(self.evidence, [calls.sum(axis=0), *scores], strict=True)
        return {"score": tally(calls, scores), **dict(evidence)}


def from_sklearn(estimator: Any) -> Step | None:
    """The step for one of scikit-learn's fitted binary classifiers, if there is one."""
    from sklearn import discriminant_analysis, ensemble, linear_model, naive_bayes, svm, tree

    if np.shape(estimator.classes_) != (2,):
        raise TypeError(f"a model file cannot store {type(estimator).__name__} with more classes")
    if isinstance(estimator, svm.SVC | svm.NuSVC):
        return _from_svm(estimator)
    if isinstance(
        estimator,
        linear_model.LogisticRegression
        | linear_model.RidgeClassifier
        | svm.LinearSVC
        | discriminant_analysis.LinearDiscriminantAnalysis,
    ):
        return _from_linear(estimator)
    if isinstance(estimator, naive_bayes.GaussianNB):
        prior = np.diff(np.log(estimator.class_prior_)).item()
        return NaiveBayes(dense(estimator.theta_), dense(estimator.var_), prior)
    if isinstance(estimator, tree.DecisionTreeClassifier):
        return _from_trees([estimator.tree_])
    if isinstance(estimator, ensemble.RandomForestClassifier | ensemble.ExtraTreesClassifier):
        return _from_trees([member.tree_ for member in estimator.estimators_])
    return None


def _from_linear(estimator: Any) -> Logistic:
    return Logistic(dense(estimator.coef_).ravel(), float(np.ravel(estimator.intercept_)[0]))


def _from_svm(estimator: Any) -> Step | None:
    if hasattr(estimator, "predict_proba"):
        raise TypeError(
            f"a model file cannot store {type(estimator).__name__} with probability=True, "
            "whose probabilities can contradict its calls"
        )
    if estimator.kernel == "linear":
        return _from_linear(estimator)
    if estimator.kernel not in ("rbf", "poly", "sigmoid"):
        return None
    return SupportVectors(
        dense(estimator.support_vectors_),
        dense(estimator.dual_coef_).ravel(),
        float(estimator.intercept_[0]),
        estimator.kernel,
        # The value that "scale" and "auto" stand for has no public name.
        float(estimator._gamma),
        float(estimator.coef0),
        int(estimator.degree),
    )


def _from_trees(trees: list[Any]) -> TreeSum:
    def joined(name: str) -> Any:
        return np.concatenate([getattr(tree, name) for tree in trees])

    sizes = [tree.node_count for tree in trees]
    exact, weights = joined("threshold"), joined("value")[:, 0]
    # Rounded down, a threshold splits 32-bit values as the 64-bit one does.
    rounded = exact.astype(np.float32)
    rounded = np.where(rounded > exact, np.nextafter(rounded, np.float32(-np.inf)), rounded)
    children = joined("children_left"), joined("children_right")
    shares = weights[:, 1] / weights.sum(axis=1)
    return forest(sizes, joined("feature"), rounded, children, shares, trees[0].n_features)


def forest(
    sizes: list[int],
    feature: NDArray[np.integer],
    threshold: NDArray[np.float32],
    children: tuple[NDArray[np.integer], NDArray[np.integer]],
    shares: Floats,
    n_features: int,
) -> TreeSum:
    """The mean of trees with `sizes` nodes, whose `children` are numbered within each tree."""
    roots = (np.cumsum(sizes) - sizes).astype(np.int32)
    left, right = ((side + roots.repeat(sizes)).astype(np.int32) for side in children)
    values = shares / len(sizes)
    return TreeSum(roots, feature.astype(np.int32), threshold, left, right, values, int(n_features))

"""A random forest that is cheap to fit a thousand times."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state, check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mirsift._core.essential import grow_forest
from mirsift._inputs import thread_count
from mirsift.models.classifiers import forest
from mirsift.models.steps import Floats
from mirsift.models.trees import TreeSum


class BinaryClassifier(ClassifierMixin, BaseEstimator):
    """What the forest and the vote share: two classes, called at a score above one half."""

    def _fit_classes(self, y: Any) -> NDArray[np.bool_]:
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            count = len(self.classes_)
            raise ValueError(f"Only binary classification is supported, and y has {count} classes")
        return np.asarray(codes == 1)

    def _scores(self, X: Any) -> Floats:
        raise NotImplementedError

    def predict_proba(self, X: Any) -> Floats:
        """The scores of the two classes, of shape (n_samples, 2)."""
        check_is_fitted(self)
        scores = self._scores(X)
        return np.column_stack([1 - scores, scores])

    def predict(self, X: Any) -> Any:
        """The label of each sample."""
        positive = self.predict_proba(X)[:, 1] > 0.5
        return self.classes_.take(positive)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class RandomForest(BinaryClassifier):
    """A balanced random forest for two classes, grown in Rust.

    Each tree draws with replacement, from either class, as many samples as the smaller class has.
    It is grown in full by the Gini index, trying the square root of the number of features at each
    node. With classes of equal size that is Breiman's forest, as scikit-learn's defaults give it.

    Parameters
    ----------
    n_estimators : int, default=100
    random_state : int, RandomState or None, default=0
    n_jobs : int, default=None
    """

    def __init__(
        self, n_estimators: int = 100, *, random_state: Any = 0, n_jobs: int | None = None
    ) -> None:
        self.n_estimators = n_estimators
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Grow the trees on `X`, of shape (n_samples, n_features)."""
        check_scalar(self.n_estimators, "n_estimators", Integral, min_val=1, max_val=1_000_000)
        X, y = validate_data(self, X, y, dtype=np.float32)
        positive = self._fit_classes(y).tolist()
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        sizes, feature, threshold, left, shares = grow_forest(
            X, positive, self.n_estimators, seed, thread_count(self.n_jobs)
        )
        self.trees_ = forest(sizes, feature, threshold, (left, left + 1), shares, X.shape[1])
        return self

    def _scores(self, X: Any) -> Floats:
        X = validate_data(self, X, dtype=np.float32, reset=False)
        return self.trees_.apply(X, thread_count(self.n_jobs))

    def to_step(self) -> TreeSum:
        """The forest as a model file stores it."""
        check_is_fitted(self)
        return self.trees_

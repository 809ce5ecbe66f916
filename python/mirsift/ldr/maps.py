"""The explicit feature maps, as transformers."""

from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    OneToOneFeatureMixin,
    TransformerMixin,
)
from sklearn.utils import check_random_state

from mirsift._core.ldr import check_finite
from mirsift.ldr import _checks
from mirsift.models.ldr import FeatureMap
from mirsift.models.steps import Floats

# The paper's RBF map has this many more columns than its input.
EXTRA_COLUMNS = 15


def draw_rbf(width: int, gamma: float, n_outputs: int, random_state: Any) -> FeatureMap:
    """Random Fourier features, drawn as scikit-learn's `RBFSampler` draws them."""
    spread = np.sqrt(2 * _checks.amount(gamma, "gamma"))
    random = check_random_state(random_state)
    weights = spread * random.normal(size=(width, n_outputs))
    return FeatureMap("rbf", width, weights, random.uniform(0, 2 * np.pi, size=n_outputs))


class _Map(TransformerMixin, BaseEstimator):
    def _make(self, width: int) -> FeatureMap:
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None) -> Self:
        """Make the map for the columns of `X`, of shape (n_samples, n_features)."""
        rows = _checks.matrix(self, X, reset=True)
        check_finite(rows)
        self.step_ = self._make(rows.shape[1])
        return self

    def transform(self, X: Any) -> Floats:
        """The mapped rows."""
        return self.to_step().apply(_checks.matrix(self, X, reset=False))

    def to_step(self) -> FeatureMap:
        """The fitted map as a model file stores it."""
        step: FeatureMap = _checks.fitted(self)
        return step


class PolynomialMap(_Map):
    """The map of degree two: each column, each square, then each product of two columns.

    There is no constant column, which would make every covariance singular.
    """

    def _make(self, width: int) -> FeatureMap:
        return FeatureMap("polynomial", width)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Names such as `x0`, `x0^2` and `x0 x1`."""
        names = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        products = (f"{a} {b}" for a, b in combinations(names, 2))
        return np.array([*names, *(f"{name}^2" for name in names), *products], dtype=object)


class RBFMap(ClassNamePrefixFeaturesOutMixin, _Map):
    """Random Fourier features, whose inner products approach `exp(-gamma * |x - x'|^2)`.

    With the same arguments the values are those of scikit-learn's `RBFSampler`.

    Args:
        gamma: the kernel's parameter. It depends on the scale of the columns.
        n_components: the number of mapped columns; by default 15 more than the input has.
        random_state: seeds the weights and offsets.

    Attributes:
        random_weights_: of shape (n_features, n_components).
        random_offset_: of shape (n_components,).
    """

    def __init__(
        self, gamma: float = 1.5, n_components: int | None = None, random_state: Any = 0
    ) -> None:
        self.gamma = gamma
        self.n_components = n_components
        self.random_state = random_state

    def _make(self, width: int) -> FeatureMap:
        wanted = width + EXTRA_COLUMNS if self.n_components is None else self.n_components
        self._n_features_out = _checks.count(wanted, "n_components")
        step = draw_rbf(width, self.gamma, self._n_features_out, self.random_state)
        self.random_weights_, self.random_offset_ = step.weights, step.offsets
        return step

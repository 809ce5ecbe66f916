"""Validation of parameters and data.

On a thousand rows scikit-learn's checks take longer than a fit, so arrays that are already as the
kernels want them go straight through. The kernels refuse NaN and infinity themselves.
"""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import NotFittedError
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from mirsift.models.steps import Floats

_AS_KERNELS_WANT: dict[str, Any] = {"dtype": np.float64, "order": "C", "ensure_all_finite": False}


def count(value: object, name: str, least: int = 1) -> int:
    """A parameter that must be a whole number."""
    if not isinstance(value, Integral) or not least <= int(value) < 2**31:
        raise ValueError(f"{name} must be an integer, at least {least}, not {value!r}")
    return int(value)


def amount(value: object, name: str) -> float:
    """A parameter that must be a finite number, zero or more."""
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise ValueError(f"{name} must be a finite number, zero or more, not {value!r}")
    return float(value)


def fitted(estimator: Any) -> Any:
    """The step that `fit` left."""
    if not hasattr(estimator, "step_"):
        raise NotFittedError(f"This {type(estimator).__name__} is not fitted yet: call fit first")
    return estimator.step_


def _is_plain(estimator: Any, X: Any) -> bool:
    plain = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size > 0
    return plain and X.flags.c_contiguous and not hasattr(estimator, "feature_names_in_")


def _aligned(X: Floats) -> Floats:
    return X if X.flags.aligned else X.copy()


def matrix(estimator: Any, X: Any, *, reset: bool) -> Floats:
    """`X` as the kernels take it. With `reset`, the estimator records its columns."""
    if _is_plain(estimator, X) and (reset or X.shape[1] == estimator.n_features_in_):
        estimator.n_features_in_ = X.shape[1]
    else:
        X = validate_data(estimator, X, reset=reset, **_AS_KERNELS_WANT)
    return _aligned(X)


def two_classes(estimator: Any, X: Any, y: Any) -> tuple[Floats, NDArray[np.bool_], NDArray[Any]]:
    """`X`, whether each row is of the greater label, and both labels."""
    plain = type(y) is np.ndarray and y.dtype.kind in "biu" and _is_plain(estimator, X)
    if plain and y.shape == X.shape[:1]:
        estimator.n_features_in_ = X.shape[1]
        classes = np.array([y.min(), y.max()])
        positive = y == classes[1]
        if (positive != (y == classes[0])).all():
            return _aligned(X), positive, classes
    X, y = validate_data(estimator, X, y, **_AS_KERNELS_WANT)
    check_classification_targets(y)
    classes = np.unique(y)
    if len(classes) == 1:
        raise ValueError("y holds only one class, and two are needed")
    if len(classes) > 2:
        raise ValueError(f"Only binary classification is supported; y has {len(classes)} classes")
    return _aligned(X), y == classes[1], classes

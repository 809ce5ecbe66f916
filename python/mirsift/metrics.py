"""Measures of a two-class classifier. The greater label is the positive class."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import average_precision_score, make_scorer, roc_auc_score
from sklearn.utils import check_consistent_length, column_or_1d

from mirsift._core import ldr as kernels


def _positives(y: ArrayLike) -> NDArray[np.bool_]:
    labels = column_or_1d(y)
    classes = np.unique(labels)
    if len(classes) != 2:
        raise ValueError(f"the true labels must be of two classes, not of {len(classes)}")
    return np.asarray(labels == classes[1])


def rates(y_true: ArrayLike, y_pred: ArrayLike) -> tuple[float, float]:
    """Sensitivity and specificity."""
    check_consistent_length(y_true, y_pred)
    positive, truth, calls = _positives(y_true), column_or_1d(y_true), column_or_1d(y_pred)
    right = truth == calls
    if not set(calls[~right].tolist()) <= {truth[positive][0], truth[~positive][0]}:
        raise ValueError("the predictions hold values that are not among the true labels")
    return float(right[positive].mean()), float(right[~positive].mean())


def gm_score(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """The geometric mean of sensitivity and specificity, from 0 to 1."""
    sensitivity, specificity = rates(y_true, y_pred)
    return float(np.sqrt(sensitivity * specificity))


gm_scorer: Any = make_scorer(gm_score)
"""Gm as the `scoring` of `cross_val_score`, `GridSearchCV` and the like."""


def gm_threshold(y_true: ArrayLike, scores: ArrayLike) -> float:
    """The threshold, midway between two scores, above which positive calls give the best Gm."""
    check_consistent_length(y_true, scores)
    positive, values = _positives(y_true), np.asarray(scores, dtype=np.float64)
    return kernels.gm_threshold(values[positive], values[~positive])


def summarise(y_true: ArrayLike, scores: ArrayLike, calls: ArrayLike) -> dict[str, float]:
    """`se`, `sp`, `gm`, `accuracy`, `auc` and `ap` (average precision), each from 0 to 1."""
    positive = _positives(y_true)
    sensitivity, specificity = rates(y_true, calls)
    return {
        "se": sensitivity,
        "sp": specificity,
        "gm": float(np.sqrt(sensitivity * specificity)),
        "accuracy": float(np.average([sensitivity, specificity], weights=np.bincount(~positive))),
        "auc": float(roc_auc_score(positive, scores)),
        "ap": float(average_precision_score(positive, scores)),
    }

"""Projection and Bayes rule, with or without a map in front."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils import Tags

from mirsift._core import ldr as kernels
from mirsift.groups import Folds
from mirsift.ldr import _checks
from mirsift.ldr.maps import EXTRA_COLUMNS, draw_rbf
from mirsift.models.ldr import Discriminant, FeatureMap
from mirsift.models.steps import Floats

type Criterion = Literal["fda", "hda", "cda"]
type Rule = Literal["linear", "quadratic"]
type Mapping = Literal["none", "polynomial", "rbf"]


class LDRClassifier(
    ClassNamePrefixFeaturesOutMixin, ClassifierMixin, TransformerMixin, BaseEstimator
):
    """Projects two classes to a few dimensions, and tells them apart by a Gaussian Bayes rule.

    The greater label is the positive class. Results do not depend on the columns' units.

    Args:
        criterion: `"fda"` (Fisher), `"hda"` (Loog and Duin) or `"cda"` (Rueda and Herrera).
        rule: `"linear"` pools the classes' covariances; `"quadratic"` does not.
        n_components: the dimensions of the projection; by default one, which is all FDA has.
        ridge: added to each class's variances, as a share of the column's overall variance. It is
            raised to 1 if there are too few rows to estimate a covariance.
        threshold: the log-likelihood ratio above which a row is positive. `"gm"` takes the one
            with the best Gm on the training data; 0 stands for equal priors.

    Attributes:
        classes_: the negative and the positive label.
        components_: the projection, of shape (n_components, n_features).
        cut_: the threshold on the log-likelihood ratio.
    """

    _usual_components = 1

    def __init__(
        self,
        criterion: Criterion = "fda",
        rule: Rule = "linear",
        n_components: int | None = None,
        *,
        ridge: float = 1e-9,
        threshold: float | Literal["gm"] = "gm",
    ) -> None:
        self.criterion = criterion
        self.rule = rule
        self.n_components = n_components
        self.ridge = ridge
        self.threshold = threshold

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def feature_map(self, width: int) -> FeatureMap:
        """The map that `fit` would put in front of the projection, for `width` features."""
        return FeatureMap("none", width)

    def dimensions(self, feature_map: FeatureMap) -> int:
        """The number of components that `fit` would project the map's columns to."""
        if self.n_components is not None:
            return _checks.count(self.n_components, "n_components")
        return 1 if self.criterion == "fda" else min(self._usual_components, feature_map.n_outputs)

    def _settings(self, feature_map: FeatureMap) -> kernels.Settings:
        cut: object = self.threshold
        if cut != "gm" and not (isinstance(cut, Real) and math.isfinite(cut)):
            raise ValueError(f"threshold must be 'gm' or a finite number, not {cut!r}")
        return kernels.Settings(
            feature_map.parts,
            str(self.criterion),
            str(self.rule),
            self.dimensions(feature_map),
            _checks.amount(self.ridge, "ridge"),
            None if self.threshold == "gm" else float(self.threshold),
        )

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to `X`, of shape (n_samples, n_features), and labels `y` of two classes."""
        rows, positive, self.classes_ = _checks.two_classes(self, X, y)
        feature_map = self.feature_map(rows.shape[1])
        arrays = kernels.fit(rows, positive, self._settings(feature_map))
        self.step_ = Discriminant(feature_map, arrays)
        self.cut_ = float(arrays["threshold"][0])
        self._n_features_out = len(arrays["shift"])
        self.components_ = arrays["projection"].reshape(self._n_features_out, -1)
        if feature_map.kind == "none":
            self.components_ = self.components_ * arrays["factor"]
        return self

    def transform(self, X: Any) -> Floats:
        """The projected rows, centred midway between the classes."""
        return self.to_step().project(_checks.matrix(self, X, reset=False))

    def decision_function(self, X: Any) -> Floats:
        """The log-likelihood ratio less its threshold: above zero for the positive class."""
        return self.to_step().decide(_checks.matrix(self, X, reset=False))

    def predict_proba(self, X: Any) -> Floats:
        """Class probabilities, under the priors that put the threshold at one half."""
        scores = self.to_step().apply(_checks.matrix(self, X, reset=False))
        return np.column_stack([1 - scores, scores])

    def predict(self, X: Any) -> NDArray[Any]:
        """The label of each row."""
        calls = self.decision_function(X) > 0
        return self.classes_.take(calls)

    def to_step(self) -> Discriminant:
        """The fitted classifier as a model file stores it."""
        step: Discriminant = _checks.fitted(self)
        return step


class MiLDREM(LDRClassifier):
    """The classifier of Shakiba and Rueda (2013): scale to [0, 1], map, project, decide.

    Args:
        mapping: `"rbf"`, `"polynomial"` or `"none"`.
        gamma: the RBF kernel's parameter.
        n_mapped: the width of the RBF map; by default 15 more than the number of features.
        n_components: by default two for HDA and CDA. With one, Gm depends on the luck of the map.
        ridge: far larger by default than without a map. Mapped columns are nearly collinear, and
            HDA would fit a few outliers along the directions of least variance.
        random_state: seeds the RBF map.

    The other arguments and the attributes are those of `LDRClassifier`; `components_` acts on
    the mapped columns.
    """

    _usual_components = 2

    def __init__(
        self,
        mapping: Mapping = "rbf",
        *,
        gamma: float = 1.5,
        n_mapped: int | None = None,
        criterion: Criterion = "hda",
        rule: Rule = "quadratic",
        n_components: int | None = None,
        ridge: float = 1e-2,
        threshold: float | Literal["gm"] = "gm",
        random_state: Any = 0,
    ) -> None:
        super().__init__(criterion, rule, n_components, ridge=ridge, threshold=threshold)
        self.mapping = mapping
        self.gamma = gamma
        self.n_mapped = n_mapped
        self.random_state = random_state

    def feature_map(self, width: int) -> FeatureMap:
        if self.mapping != "rbf":
            return FeatureMap(self.mapping, width)
        wanted = width + EXTRA_COLUMNS if self.n_mapped is None else self.n_mapped
        if _checks.count(wanted, "n_mapped") > kernels.MAX_WIDTH:
            raise ValueError(f"n_mapped is {wanted}, and the limit is {kernels.MAX_WIDTH}")
        return draw_rbf(width, self.gamma, wanted, self.random_state)


def fold_rates(
    X: Floats,
    positive: NDArray[np.bool_],
    folds: Folds,
    jobs: Sequence[tuple[LDRClassifier, Sequence[int]]],
    threads: int,
) -> Floats:
    """Sensitivity and specificity of classifiers on their columns: shape (jobs, folds, 2).

    The calls are those that fitting each classifier on each fold would give.
    """
    settings: dict[tuple[int, int], kernels.Settings] = {}
    used = sorted({column for _, columns in jobs for column in columns})
    position = {column: index for index, column in enumerate(used)}
    planned = []
    for classifier, columns in jobs:
        key = id(classifier), len(columns)
        if key not in settings:
            settings[key] = classifier._settings(classifier.feature_map(len(columns)))
        planned.append(([position[column] for column in columns], settings[key]))
    rows = [(train.astype(np.uintp), test.astype(np.uintp)) for train, test in folds]
    rates = kernels.cross_validate(X.take(used, axis=1), positive, rows, planned, threads)
    return rates.reshape(len(folds), len(jobs), 2).swapaxes(0, 1)

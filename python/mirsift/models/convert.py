"""From fitted estimators to steps."""

import dataclasses
import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from mirsift._io.files import StrPath
from mirsift.models.model import Model
from mirsift.models.scanner import Cascade
from mirsift.models.steps import Chain, Scale, Select, Step, Union, dense
from mirsift.models.trees import logistic


def save_model(
    estimator: Any,
    path: StrPath,
    *,
    job: str | None = None,
    name: str | None = None,
    version: str | None = None,
    threshold: float | None = None,
    metadata: dict[str, Any] | None = None,
) -> Model:
    """Store a fitted binary classifier, pipeline or search, and return it as it will load.

    Args:
        estimator: what to store. A member that cannot be stored is a `TypeError` that names it.
        path: the file, by custom `NAME.safetensors`.
        job: `"classify"` or `"essential"`, to keep the model from the other command.
        name: by default the file's name without its suffix.
        version: by default `"1"`.
        threshold: the lowest positive score; by default the estimator's own.
        metadata: anything JSON can hold, such as the training data and cross-validated scores.
    """
    if isinstance(estimator, Model):
        model = estimator
    else:
        step, final = to_step(estimator), _final(estimator)
        model = Model(
            step,
            threshold=threshold_of(estimator),
            name=Path(path).stem,
            classes=tuple(np.asarray(getattr(final, "classes_", (0, 1))).tolist()),
            columns=list(getattr(estimator, "feature_names_in_", ())) or None,
        )
    given: dict[str, Any] = {
        "job": job,
        "name": name,
        "version": version,
        "threshold": threshold,
        "metadata": metadata,
    }
    model = dataclasses.replace(model, **{k: v for k, v in given.items() if v is not None})
    if (model.job == "scan") != isinstance(model.step, Cascade):
        raise ValueError("a scanning model, such as 'animal', has the job 'scan'; no other can")
    model.save(path)
    return model


def threshold_of(estimator: Any) -> float:
    """The lowest score that a fitted classifier calls positive."""
    # scikit-learn calls an exact tie negative.
    return float(getattr(_final(estimator), "threshold_", math.nextafter(0.5, 1)))


def _final(estimator: Any) -> Any:
    """The classifier that makes the calls."""
    if isinstance(estimator, Step) or hasattr(estimator, "to_step"):
        return estimator
    if hasattr(estimator, "best_estimator_"):
        return _final(estimator.best_estimator_)
    return _final(estimator.steps[-1][1]) if hasattr(estimator, "steps") else estimator


def to_step(estimator: Any) -> Step:
    """The step that computes what a fitted estimator does.

    mirsift's estimators say so themselves, in a method `to_step`.
    """
    if isinstance(estimator, Step):
        return estimator
    # A subclass from elsewhere may compute something else than its parent does.
    kind = type(estimator)
    package = kind.__module__.partition(".")[0]
    if "to_step" in vars(kind) or (package == "mirsift" and hasattr(kind, "to_step")):
        step: Step = estimator.to_step()
        return step
    if package == "sklearn":
        if found := _from_composite(estimator):
            return found
        from sklearn.utils.validation import check_is_fitted

        from mirsift.models.classifiers import from_sklearn

        check_is_fitted(estimator)
        if hasattr(estimator, "best_estimator_"):
            return to_step(estimator.best_estimator_)
        found = _from_transformer(estimator)
        if found or (hasattr(estimator, "classes_") and (found := from_sklearn(estimator))):
            if _agrees(estimator, found):
                return found
            raise TypeError(f"a model file cannot store {kind.__name__} with these settings")
    raise TypeError(f"a model file cannot store {kind.__name__}")


def _agrees(estimator: Any, step: Step) -> bool:
    """Whether the two give the same values for made-up rows, both small and large."""
    X = np.random.default_rng(0).normal(size=(24, estimator.n_features_in_))
    X *= np.logspace(-3, 3, len(X))[:, None]
    with warnings.catch_warnings(action="ignore"):
        if step.n_outputs is not None:
            expected = dense(estimator.transform(X))
        elif hasattr(estimator, "predict_proba"):
            expected = estimator.predict_proba(X)[:, 1]
        else:
            expected = logistic(estimator.decision_function(X))
        return np.allclose(step.apply(X, 1), expected, rtol=1e-5, atol=1e-5, equal_nan=True)


def _from_composite(estimator: Any) -> Step | None:
    from sklearn.pipeline import FeatureUnion, Pipeline

    if isinstance(estimator, Pipeline):
        members = [member for _, member in estimator.steps if member not in (None, "passthrough")]
        return Chain([to_step(member) for member in members])
    if isinstance(estimator, FeatureUnion) and not estimator.transformer_weights:
        members = [member for _, member in estimator.transformer_list if member != "drop"]
        return Union([to_step(member) for member in members])
    return None


def _from_transformer(estimator: Any) -> Step | None:
    from sklearn.feature_selection import SelectorMixin
    from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

    def scale(centre: Any, spread: Any, clip: tuple[float, float] | None = None) -> Scale:
        factor = np.ones(estimator.n_features_in_) / (1 if spread is None else spread)
        return Scale(factor, -factor * (0 if centre is None else centre), clip)

    if isinstance(estimator, StandardScaler):
        return scale(estimator.mean_ if estimator.with_mean else None, estimator.scale_)
    if isinstance(estimator, RobustScaler):
        return scale(estimator.center_, estimator.scale_)
    if isinstance(estimator, MaxAbsScaler):
        return scale(None, estimator.scale_, (-1, 1) if getattr(estimator, "clip", False) else None)
    if isinstance(estimator, MinMaxScaler):
        clip = tuple(estimator.feature_range) if estimator.clip else None
        return Scale(estimator.scale_.astype(float), estimator.min_.astype(float), clip)
    if isinstance(estimator, SelectorMixin):
        columns = estimator.get_support(indices=True).astype(np.int64)
        return Select(columns, int(estimator.n_features_in_))
    return None

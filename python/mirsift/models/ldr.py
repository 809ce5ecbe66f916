"""Fitted maps and discriminants."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from mirsift._core import ldr as kernels
from mirsift.models.steps import Floats, Step, check, check_array


@dataclass(frozen=True, eq=False)
class FeatureMap(Step):
    """An explicit map of `width` columns. Only `rbf` has weights and offsets."""

    kind: Literal["none", "polynomial", "rbf"]
    width: int
    weights: Floats = field(default_factory=lambda: np.empty(0))
    offsets: Floats = field(default_factory=lambda: np.empty(0))

    def __post_init__(self) -> None:
        if self.kind == "rbf":
            check_array(self.offsets, (None,), "offsets")
            check_array(self.weights, (self.width, len(self.offsets)), "weights")
        check(self.width > 0 and self.n_outputs > 0, "a map has no columns")

    @property
    def n_inputs(self) -> int:
        return self.width

    @property
    def n_outputs(self) -> int:
        if self.kind == "polynomial":
            return self.width * (self.width + 3) // 2
        return len(self.offsets) if self.kind == "rbf" else self.width

    @property
    def parts(self) -> tuple[str, Floats, Floats]:
        """The map as the kernels take it."""
        return self.kind, self.weights, self.offsets

    def apply(self, X: Floats, threads: int = 1) -> Floats:
        out = np.empty((len(X), self.n_outputs))
        kernels.transform(np.ascontiguousarray(X, dtype=np.float64), self.parts, out)
        return out


@dataclass(frozen=True, eq=False)
class Discriminant(Step):
    """Scale, map, project, decide.

    With z = map((x - low) * factor) and y = projection @ z + shift, the decision value is
    y @ quadratic @ y + linear @ y + constant - threshold. The arrays are flat.
    """

    map: FeatureMap
    arrays: dict[str, Floats]

    def __post_init__(self) -> None:
        n, d = self.map.width, np.size(self.arrays.get("shift", ()))
        sizes = {
            "low": n,
            "factor": n,
            "projection": d * self.map.n_outputs,
            "shift": d,
            "quadratic": d * d,
            "linear": d,
            "constant": 1,
            "threshold": 1,
        }
        check(d and self.arrays.keys() == sizes.keys(), "a discriminant has the wrong arrays")
        for name, size in sizes.items():
            check_array(self.arrays[name], (size,), name)

    @property
    def n_inputs(self) -> int:
        return self.map.width

    def project(self, X: Floats) -> Floats:
        """The rows in the reduced space."""
        return self._run(X, decide=False).reshape(len(X), len(self.arrays["shift"]))

    def decide(self, X: Floats) -> Floats:
        """The decision values: above zero for a positive call."""
        return self._run(X, decide=True)

    def apply(self, X: Floats, threads: int = 1) -> Floats:
        # The logistic function, kept from overflowing.
        scores: Floats = 1 / (1 + np.exp(-np.maximum(self.decide(X), -700)))
        return scores

    def _run(self, X: Floats, decide: bool) -> Floats:
        rows = np.ascontiguousarray(X, dtype=np.float64)
        return kernels.apply(rows, self.map.parts, self.arrays, decide)

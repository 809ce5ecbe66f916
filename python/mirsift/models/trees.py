"""An ensemble of decision trees as a step of a model."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from mirsift._core.trees import Trees
from mirsift.models.steps import Floats, Step


def logistic(margins: Floats) -> Floats:
    """1 / (1 + exp(-x)), without overflow."""
    return np.exp(-np.logaddexp(0, -margins))


@dataclass(frozen=True, eq=False)
class TreeSum(Step):
    """The sum of one leaf from each tree: a probability, or with the logistic link its log-odds.

    `roots` holds each tree's first node. A row goes to the node `left` if its value of `feature`
    is at most `threshold`. A negative feature marks a leaf.
    """

    roots: NDArray[np.int32]
    feature: NDArray[np.int32]
    threshold: NDArray[np.float32]
    left: NDArray[np.int32]
    right: NDArray[np.int32]
    value: Floats
    n_features: int
    link: Literal["identity", "logistic"] = "identity"
    trees: Trees = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "trees", Trees(*self._arrays()))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (*self._arrays(), self.link)

    def _arrays(self) -> tuple[Any, ...]:
        nodes = self.feature, self.threshold, self.left, self.right, self.value
        return self.roots, *nodes, self.n_features

    @property
    def n_inputs(self) -> int:
        return self.n_features

    def apply(self, X: Floats | NDArray[np.float32], threads: int) -> Floats:
        total = self.trees.predict(np.ascontiguousarray(X, dtype=np.float32), threads)
        # Rounding keeps a tie at one half from depending on the order of the sum.
        return logistic(total) if self.link == "logistic" else total.round(12).clip(0, 1)

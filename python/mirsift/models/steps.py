"""The parts that a model is made of.

A step is a frozen dataclass. Its fields are what a model file stores: numbers, strings, arrays,
other steps, and lists, tuples, string-keyed dicts and optionals of those. Loading checks them
against their annotations, and `__post_init__` checks the rest, for a file may hold anything.
"""

from dataclasses import dataclass, fields, is_dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mirsift._core.sequence import Batch

type Floats = NDArray[np.float64]


def check(condition: object, message: str) -> None:
    """Refuse a step whose fields do not fit together."""
    if not condition:
        raise ValueError(message)


def check_array(array: NDArray[Any], shape: tuple[int | None, ...], name: str) -> None:
    """Refuse an array that is not finite or has another shape; `None` allows any size."""
    fits = array.ndim == len(shape) and all(
        wanted in (None, size) for wanted, size in zip(shape, array.shape, strict=True)
    )
    check(fits, f"{name} has shape {array.shape}, not {shape}")
    check(np.isfinite(array).all(), f"{name} is not finite")


class Step:
    """A transformer, from sequences or a matrix to a matrix, or a classifier, to scores."""

    @property
    def n_inputs(self) -> int | None:
        """The number of columns taken; `None` for a `Batch` of sequences."""
        return None

    @property
    def n_outputs(self) -> int | None:
        """The number of columns given; `None` for a classifier."""
        return None

    @property
    def evidence(self) -> tuple[str, ...]:
        """The names of the columns that `assess` gives beside the score."""
        return ()

    def apply(self, X: Any, threads: int) -> Any:
        """A transformer's matrix, or a classifier's vector of positive-class probabilities."""
        raise NotImplementedError

    def notes(self, batch: Batch) -> dict[int, str]:
        """The reason, by index, for each sequence that `apply` must not be given."""
        return batch.notes()

    def assess(self, X: Any, threads: int, explain: bool) -> dict[str, Any]:
        """A classifier's `score`, its evidence and, if asked and able, its `reasons`."""
        return {"score": self.apply(X, threads)}


@dataclass(frozen=True, eq=False)
class Chain(Step):
    """Steps applied one after another."""

    steps: list[Step]

    def __post_init__(self) -> None:
        check(self.steps, "a chain has no steps")
        for first, second in pairwise(self.steps):
            check(
                first.n_outputs is not None and first.n_outputs == second.n_inputs,
                f"{type(second).__name__} cannot follow {type(first).__name__}",
            )

    @property
    def n_inputs(self) -> int | None:
        return self.steps[0].n_inputs

    @property
    def n_outputs(self) -> int | None:
        return self.steps[-1].n_outputs

    @property
    def evidence(self) -> tuple[str, ...]:
        return self.steps[-1].evidence

    def apply(self, X: Any, threads: int) -> Any:
        return self.steps[-1].apply(self._prepare(X, threads), threads)

    def notes(self, batch: Batch) -> dict[int, str]:
        return self.steps[0].notes(batch)

    def assess(self, X: Any, threads: int, explain: bool) -> dict[str, Any]:
        return self.steps[-1].assess(self._prepare(X, threads), threads, explain)

    def _prepare(self, X: Any, threads: int) -> Any:
        for step in self.steps[:-1]:
            X = dense(step.apply(X, threads))
        return X


@dataclass(frozen=True, eq=False)
class Union(Step):
    """Transformers of one input, with their columns side by side."""

    steps: list[Step]

    def __post_init__(self) -> None:
        check(len({step.n_inputs for step in self.steps}) == 1, "a union's inputs differ")
        check(all(step.n_outputs for step in self.steps), "a union holds a classifier")

    @property
    def n_inputs(self) -> int | None:
        return self.steps[0].n_inputs

    @property
    def n_outputs(self) -> int:
        return sum(step.n_outputs or 0 for step in self.steps)

    def apply(self, X: Any, threads: int) -> Floats:
        return np.hstack([dense(step.apply(X, threads)) for step in self.steps])

    def notes(self, batch: Batch) -> dict[int, str]:
        return merged_notes(self.steps, batch)


@dataclass(frozen=True, eq=False)
class Scale(Step):
    """`X * factor + offset`, column by column, and perhaps clipped to a range."""

    factor: Floats
    offset: Floats
    clip: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        check_array(self.factor, (None,), "factor")
        check_array(self.offset, self.factor.shape, "offset")

    @property
    def n_inputs(self) -> int:
        return len(self.factor)

    @property
    def n_outputs(self) -> int:
        return len(self.factor)

    def apply(self, X: Floats, threads: int) -> Floats:
        scaled = X * self.factor + self.offset
        return scaled if self.clip is None else scaled.clip(*self.clip)


@dataclass(frozen=True, eq=False)
class Select(Step):
    """Some of `width` columns."""

    columns: NDArray[np.int64]
    width: int

    def __post_init__(self) -> None:
        check_array(self.columns, (None,), "columns")
        check(((self.columns >= 0) & (self.columns < self.width)).all(), "no such column")

    @property
    def n_inputs(self) -> int:
        return self.width

    @property
    def n_outputs(self) -> int:
        return len(self.columns)

    def apply(self, X: Floats, threads: int) -> Floats:
        return X.take(self.columns, axis=1)


def widest(value: object) -> int:
    """The most columns that a step, or any step inside it, gives for a row."""
    if isinstance(value, Step) and is_dataclass(value):
        inside = [getattr(value, field.name) for field in fields(value) if field.init]
        return max(value.n_outputs or 1, widest(inside))
    return max(map(widest, value), default=1) if isinstance(value, list | tuple) else 1


def merged_notes(steps: list[Step], batch: Batch) -> dict[int, str]:
    """The notes of several steps that take the same sequences; the earliest step's wins."""
    return {i: note for step in reversed(steps) for i, note in step.notes(batch).items()}


def dense(matrix: Any) -> Floats:
    """A transformer's output as the next step takes it."""
    if hasattr(matrix, "toarray"):
        matrix = matrix.toarray()
    return np.ascontiguousarray(matrix, dtype=np.float64)

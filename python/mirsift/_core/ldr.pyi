from collections.abc import Sequence
from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from .sequence import Batch

__all__ = [
    "MAX_WIDTH",
    "Settings",
    "apply",
    "check_finite",
    "chernoff",
    "cross_validate",
    "fit",
    "gm_threshold",
    "project",
    "scatter",
    "similarity_groups",
    "transform",
]

type _Floats = NDArray[np.float64]
type _Map = tuple[str, _Floats, _Floats]
type _Classes = tuple[_Floats, _Floats, _Floats, float]

MAX_WIDTH: int

@final
class Settings:
    def __new__(
        cls,
        map: _Map,
        criterion: str,
        rule: str,
        components: int,
        ridge: float,
        threshold: float | None,
    ) -> Self: ...

def check_finite(x: _Floats) -> None: ...
def transform(x: _Floats, map: _Map, out: _Floats) -> None: ...
def fit(x: _Floats, y: NDArray[np.bool_], settings: Settings) -> dict[str, _Floats]: ...
def apply(x: _Floats, map: _Map, arrays: dict[str, _Floats], decide: bool) -> _Floats: ...
def cross_validate(
    x: _Floats,
    y: NDArray[np.bool_],
    folds: Sequence[tuple[NDArray[np.uintp], NDArray[np.uintp]]],
    jobs: Sequence[tuple[Sequence[int], Settings]],
    threads: int,
) -> _Floats: ...
def scatter(x: _Floats, y: NDArray[np.bool_]) -> tuple[_Floats, _Floats]: ...
def project(classes: _Classes, criterion: str, components: int) -> _Floats: ...
def chernoff(classes: _Classes, projection: _Floats) -> tuple[float, _Floats]: ...
def gm_threshold(positives: _Floats, negatives: _Floats) -> float: ...
def similarity_groups(batch: Batch) -> NDArray[np.int64]: ...

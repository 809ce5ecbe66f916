from collections.abc import Sequence
from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from mirsift._core.cascade import Scanner
from mirsift._core.chunks import Chunk
from mirsift._core.sequence import Batch

__all__ = ["MARGIN", "Found", "Index", "find_arms", "fit"]

type _Interval = tuple[int, int]

MARGIN: int

def find_arms(
    hairpins: Batch,
    listed: Sequence[tuple[Sequence[_Interval], Sequence[_Interval], bool, bool]],
    sizes: Sequence[int],
    threads: int,
) -> list[tuple[_Interval, _Interval] | None]: ...
def fit(
    hairpins: Batch,
    arms: Sequence[tuple[_Interval, _Interval]],
    kinds: Sequence[tuple[int, bool]],
    threads: int,
) -> tuple[NDArray[np.uint32], NDArray[np.int8]]: ...

@final
class Found:
    @property
    def piece(self) -> int: ...
    @property
    def profile(self) -> int: ...
    @property
    def reverse(self) -> bool: ...
    @property
    def arm_5p(self) -> _Interval: ...
    @property
    def arm_3p(self) -> _Interval: ...
    @property
    def mature_bits(self) -> float: ...
    @property
    def rest_bits(self) -> float: ...
    @property
    def likeness(self) -> float: ...
    @property
    def bias(self) -> float: ...
    @property
    def seed_mismatches(self) -> int: ...
    @property
    def pairing(self) -> float: ...
    @property
    def structure(self) -> float | None: ...
    @property
    def consensus(self) -> str: ...

@final
class Index:
    def __new__(
        cls,
        profiles: NDArray[np.uint32],
        scores: NDArray[np.int8],
        kinds: Sequence[tuple[bool, bool]],
    ) -> Self: ...
    def search(self, animal: Scanner, plant: Scanner, chunk: Chunk) -> list[Found]: ...

from collections.abc import Sequence
from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from mirsift._core.sequence import Batch

__all__ = ["WordTable", "core_names", "cores", "grow_forest"]

@final
class WordTable:
    def __new__(
        cls, words: NDArray[np.uint32], strengths: NDArray[np.uint32], length: int
    ) -> Self: ...
    def arms(self, batch: Batch, threads: int) -> NDArray[np.int64]: ...
    def ranked(self, batch: Batch, ranks: Sequence[int], threads: int) -> NDArray[np.uint32]: ...

def core_names() -> list[str]: ...
def cores(batch: Batch, threads: int) -> NDArray[np.float32]: ...
def grow_forest(
    x: NDArray[np.float32], positive: Sequence[bool], trees: int, seed: int, threads: int
) -> tuple[
    list[int], NDArray[np.int32], NDArray[np.float32], NDArray[np.int32], NDArray[np.float64]
]: ...

from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

from mirsift._core.sequence import Batch

__all__ = ["Kernel", "sparse_words"]

@final
class Kernel:
    @staticmethod
    def words(k: int, m: int, normalize: bool) -> Kernel: ...
    @staticmethod
    def subsequence(k: int, delta: float, normalize: bool) -> Kernel: ...
    @staticmethod
    def correlation(
        name: str, lag: int, weight: float, indices: Sequence[Sequence[float]], standardize: bool
    ) -> Kernel: ...
    @staticmethod
    def triplet(normalize: bool) -> Kernel: ...
    @staticmethod
    def status_words(n: int, lam: int, weight: float) -> Kernel: ...
    @staticmethod
    def distance_pairs(d: int, lam: int, weight: float, normalize: bool) -> Kernel: ...
    @property
    def columns(self) -> int: ...
    def notes(self, batch: Batch) -> list[tuple[int, str]]: ...
    def fill(
        self,
        batch: Batch,
        structures: Sequence[str] | None,
        out: NDArray[np.float64],
        threads: int,
    ) -> list[tuple[int, str]]: ...

def sparse_words(
    batch: Batch, k: int, m: int, normalize: bool, threads: int
) -> tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.int64], list[tuple[int, str]]]: ...

from collections.abc import Sequence
from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from mirsift._core.sequence import Batch
from mirsift._core.trees import Trees

__all__ = ["RUNS", "SLOTS", "SYMBOLS", "Candidates", "Finder", "Network", "Scanner"]

RUNS: list[int]
SLOTS: int
SYMBOLS: int

@final
class Finder:
    def __new__(cls, span: int, max_loop: int, tolls: Sequence[int], min_merit: int) -> Self: ...
    def candidates(self, batch: Batch) -> Candidates: ...

@final
class Candidates:
    def places(self) -> NDArray[np.int64]: ...
    def take(self, indices: NDArray[np.int64]) -> Candidates: ...
    def readings(self) -> tuple[NDArray[np.int64], NDArray[np.uint8]]: ...
    def evidence(self, chosen: NDArray[np.int64]) -> NDArray[np.float32]: ...

@final
class Network:
    def __new__(
        cls, hidden: NDArray[np.int16], output: NDArray[np.int16], scale: float, bias: float
    ) -> Self: ...
    def predict(self, symbols: NDArray[np.uint8]) -> NDArray[np.float64]: ...

@final
class Scanner:
    def __new__(
        cls,
        finder: Finder,
        networks: tuple[Network, Network],
        judge_weight: float,
        trees: Trees,
        clusters: tuple[int, float],
        outline: Sequence[int],
        curve: tuple[Sequence[float], Sequence[float]],
    ) -> Self: ...
    @property
    def context(self) -> int: ...
    def false_per_mb(self, score: float) -> float: ...
    def score_at(self, false_per_mb: float) -> float: ...

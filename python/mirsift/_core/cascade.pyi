from collections.abc import Sequence
from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from mirsift._core.sequence import Batch
from mirsift._core.trees import Trees

__all__ = [
    "DICER_RUNS",
    "DICER_TOTALS",
    "RUNGS",
    "RUNS",
    "SLOTS",
    "SYMBOLS",
    "TOTALS",
    "Candidates",
    "Finder",
    "Network",
    "Scanner",
    "Sieve",
    "spread_rows",
    "sum_rows",
]

DICER_RUNS: list[int]
DICER_TOTALS: int
RUNGS: int
RUNS: list[int]
SLOTS: int
SYMBOLS: int
TOTALS: int

def sum_rows(weights: NDArray[np.float32], symbols: NDArray[np.uint8]) -> NDArray[np.float32]: ...
def spread_rows(values: NDArray[np.float32], symbols: NDArray[np.uint8]) -> NDArray[np.float32]: ...

@final
class Sieve:
    def __new__(
        cls, steps: NDArray[np.int8], bulges: Sequence[int], bases_per_point: int, min_score: int
    ) -> Self: ...
    def peaks(self, batch: Batch, span: int) -> NDArray[np.int64]: ...

@final
class Finder:
    def __new__(
        cls,
        span: int,
        max_loop: int,
        tolls: Sequence[int],
        min_merit: int,
        sieve: Sieve | None = None,
    ) -> Self: ...
    def holding(
        self, batch: Batch, arm_5p: NDArray[np.int64], arm_3p: NDArray[np.int64]
    ) -> Candidates: ...
    def candidates(self, batch: Batch) -> Candidates: ...

@final
class Candidates:
    def places(self) -> NDArray[np.int64]: ...
    def joined(self, other: Candidates) -> Candidates: ...
    def take(self, indices: NDArray[np.int64]) -> Candidates: ...
    def readings(self) -> tuple[NDArray[np.int64], NDArray[np.uint8]]: ...
    def readings_3p(
        self, chosen: NDArray[np.int64]
    ) -> tuple[NDArray[np.int64], NDArray[np.uint8]]: ...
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
        networks: tuple[Network, Network, Sequence[Network] | None],
        settings: tuple[float, float],
        trees: Trees,
        clusters: tuple[int, float],
        outline: Sequence[int],
        curve: tuple[Sequence[float], Sequence[float]],
    ) -> Self: ...
    def judge(
        self,
        batch: Batch,
        arm_5p: NDArray[np.int64],
        arm_3p: NDArray[np.int64],
        either: bool = False,
        threads: int = 1,
    ) -> tuple[NDArray[np.float64], NDArray[np.int64]]: ...
    @property
    def context(self) -> int: ...
    def false_per_mb(self, score: float) -> float: ...
    def score_at(self, false_per_mb: float) -> float: ...

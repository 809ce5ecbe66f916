from typing import Self, final

import numpy as np
from numpy.typing import NDArray

__all__ = ["Trees"]

@final
class Trees:
    def __new__(
        cls,
        roots: NDArray[np.int32],
        feature: NDArray[np.int32],
        threshold: NDArray[np.float32],
        left: NDArray[np.int32],
        right: NDArray[np.int32],
        value: NDArray[np.float64],
        n_features: int,
    ) -> Self: ...
    @property
    def baseline(self) -> float: ...
    def predict(self, rows: NDArray[np.float32], threads: int = 1) -> NDArray[np.float64]: ...
    def contributions(self, rows: NDArray[np.float32], threads: int = 1) -> NDArray[np.float64]: ...

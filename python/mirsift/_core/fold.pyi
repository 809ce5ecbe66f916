import numpy as np
from numpy.typing import NDArray

from .sequence import Batch

__all__ = ["MAX_LENGTH", "ensemble", "fold", "mfe"]

type _Values = NDArray[np.float64]

MAX_LENGTH: int

def mfe(batch: Batch, threads: int) -> _Values: ...
def fold(batch: Batch, threads: int) -> tuple[list[str], _Values]: ...
def ensemble(
    batch: Batch, matrices: NDArray[np.float32], threads: int
) -> tuple[_Values, _Values, _Values]: ...

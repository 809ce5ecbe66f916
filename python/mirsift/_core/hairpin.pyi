import numpy as np
from numpy.typing import NDArray

from mirsift._core.sequence import Batch

__all__ = ["BACKGROUND_TERMS", "VOCABULARY", "background_terms", "describe", "mean_rows", "names"]

BACKGROUND_TERMS: int
VOCABULARY: int

def names() -> list[str]: ...
def background_terms(batch: Batch) -> NDArray[np.float64]: ...
def describe(
    batch: Batch, background: list[float], threads: int
) -> tuple[NDArray[np.float32], NDArray[np.uintp], NDArray[np.uint16], NDArray[np.uintp]]: ...
def mean_rows(
    words: NDArray[np.uint16], bounds: NDArray[np.uintp], table: NDArray[np.float32]
) -> NDArray[np.float32]: ...

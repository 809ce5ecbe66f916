import numpy as np
from numpy.typing import NDArray

from mirsift._core.essential import WordTable
from mirsift._core.sequence import Batch

__all__ = [
    "BACKGROUND_TERMS",
    "CUT_DISTANCES",
    "CUT_NAMES",
    "PROFILE_SHAPE",
    "VOCABULARY",
    "background_terms",
    "best_cuts",
    "describe",
    "mean_rows",
    "names",
    "readings",
]

BACKGROUND_TERMS: int
CUT_DISTANCES: tuple[int, int]
CUT_NAMES: list[str]
PROFILE_SHAPE: tuple[int, int]
VOCABULARY: int

def names() -> list[str]: ...
def background_terms(batch: Batch) -> NDArray[np.float64]: ...
def describe(
    batch: Batch, background: list[float], repeats: WordTable, stems: int, threads: int
) -> tuple[
    NDArray[np.float32], NDArray[np.uintp], NDArray[np.uint16], NDArray[np.uintp], NDArray[np.uint8]
]: ...
def mean_rows(
    words: NDArray[np.uint16], bounds: NDArray[np.uintp], table: NDArray[np.float32]
) -> NDArray[np.float32]: ...
def best_cuts(
    records: NDArray[np.uint8], profile: list[list[float]], threads: int
) -> NDArray[np.float32]: ...
def readings(records: NDArray[np.uint8], nth: list[int]) -> NDArray[np.uint8]: ...

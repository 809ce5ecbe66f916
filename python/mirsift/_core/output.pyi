from collections.abc import Iterable, Sequence
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from .sequence import Records

__all__ = ["write_rows"]

type _Block = NDArray[np.float64] | NDArray[np.int64] | Records | Iterable[object]

def write_rows(out: BinaryIO, blocks: Sequence[_Block], delimiter: int, threads: int) -> None: ...

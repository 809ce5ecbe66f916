from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from .sequence import Records

__all__ = ["format_rows"]

_Sparse: TypeAlias = tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.int64], int]
_Block: TypeAlias = NDArray[np.float64] | NDArray[np.bool_] | _Sparse | list[str]

def format_rows(
    records: Records,
    notes: dict[int, str],
    before_note: Sequence[_Block],
    after_note: Sequence[_Block],
    threads: int,
) -> list[bytes]: ...

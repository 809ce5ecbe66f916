from collections.abc import Sequence
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from .sequence import Records

__all__ = ["write_rows"]

type _Block = NDArray[np.float64] | NDArray[np.bool_] | list[str]

def write_rows(
    out: BinaryIO,
    records: Records,
    notes: dict[int, str],
    before_note: Sequence[_Block],
    after_note: Sequence[_Block],
    threads: int,
) -> None: ...

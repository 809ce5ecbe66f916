from collections.abc import Iterable
from typing import Self, final

import numpy as np
from numpy.typing import NDArray

__all__ = ["Batch"]

@final
class Batch:
    def __new__(cls, sequences: Iterable[str | bytes]) -> Self: ...
    def __len__(self) -> int: ...
    def lengths(self) -> NDArray[np.int64]: ...
    def strings(self) -> list[str]: ...

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from .cascade import Scanner
from .chunks import Chunk
from .sequence import Batch

__all__ = [
    "CONTEXT",
    "MARGIN",
    "MAX_PLACES",
    "MEASURES",
    "Examined",
    "Meter",
    "Placed",
    "Pool",
    "Run",
    "Search",
    "Summary",
    "inserts",
]

type _Span = tuple[int, int]

CONTEXT: int
MARGIN: int
MAX_PLACES: int
MEASURES: list[str]

@final
class Run:
    kit: str
    adapter: str
    random_bases: tuple[int, int]
    umi: int
    has_umi: bool
    collapsed: bool

@final
class Summary:
    runs: list[Run]
    reads: int
    no_adapter: int
    too_short: int
    too_long: int
    ambiguous: int
    duplicates: int
    distinct: int
    lengths: list[int]

@final
class Meter:
    @property
    def done(self) -> int: ...

@final
class Pool:
    def __new__(
        cls,
        files: Sequence[Sequence[Path]],
        adapter: str | None,
        umi_dedup: bool,
        threads: int,
        meter: Meter,
    ) -> Self: ...
    def summaries(self) -> list[Summary]: ...
    def search(self) -> Search: ...
    def gather(self, results: Iterable[bytes]) -> Placed: ...

@final
class Search:
    def __new__(cls, tags: bytes, totals: bytes) -> Self: ...
    def digest(self) -> str: ...
    def scan(self, chunk: Chunk) -> bytes: ...

@final
class Examined:
    mature: _Span
    star: _Span | None
    is_5p: bool
    log_odds: float | None
    context: str
    measures: list[int]

@final
class Placed:
    def stacks(
        self, scanner: Scanner, threads: int
    ) -> list[tuple[bytes, _Span, bool, Examined]]: ...
    def loci(
        self, scanner: Scanner, windows: Batch, loci: Sequence[_Span], threads: int
    ) -> list[Examined | None]: ...
    def piles(
        self, windows: Batch, loci: Sequence[_Span], most: int
    ) -> list[tuple[int, list[tuple[int, str, int]]]]: ...
    def count(
        self, windows: Batch, arms: Sequence[tuple[int, int, _Span]]
    ) -> tuple[
        list[tuple[int, str, int, int, int, int | None]],
        NDArray[np.uint32],
        list[tuple[int, int, int, int, int]],
    ]: ...
    def exact_places(self, sequences: Batch) -> list[list[tuple[str, int, bool]]]: ...
    def exact_copies(self) -> tuple[list[str], NDArray[np.uint8]]: ...

def inserts(path: Path, adapter: str | None) -> list[str | None]: ...

"""Writing TSV and CSV.

Numbers take the shortest text that reads back exactly, booleans are `true` and `false`, and `None`
and NaN are empty. Text that a spreadsheet would run as a formula, or strip of its quotes, gets a
leading apostrophe, which `table_reader` takes off.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import batched, chain
from typing import Any, BinaryIO

from mirsift._core.output import write_rows
from mirsift._io.files import StrPath
from mirsift._io.output import format_of

type Row = Mapping[str, object]

_BATCH_ROWS = 8192


def delimiter_for(path: StrPath | None) -> str:
    """A comma if the name says CSV, compressed or not, and otherwise a tab."""
    return "," if format_of(path, ("tsv", "csv")) == "csv" else "\t"


class TableWriter:
    """Writes a header, unless there is none, and then any number of rows."""

    def __init__(
        self, out: BinaryIO, header: Iterable[str] | None, delimiter: str = "\t", threads: int = 1
    ) -> None:
        self._out, self._delimiter, self._threads = out, delimiter, threads
        if header is not None:
            self.write_rows([list(header)])

    def write_columns(self, columns: Iterable[Any]) -> None:
        """Each is a list, a vector, a matrix of adjacent columns, or `Records` for their ids."""
        write_rows(self._out, list(map(_block, columns)), ord(self._delimiter), self._threads)

    def write_rows(self, rows: Iterable[Iterable[object]]) -> None:
        """Rows of equal length, of which only a few thousand are held at a time."""
        for batch in batched(rows, _BATCH_ROWS, strict=False):
            self.write_columns(zip(*batch, strict=True))


def write_table(
    out: BinaryIO, table: Mapping[str, Sequence[Any] | Any] | Iterable[Row], delimiter: str = "\t"
) -> None:
    """Write columns by name, or rows under the keys of the first."""
    if isinstance(table, Mapping):
        TableWriter(out, table, delimiter).write_columns(table.values())
    elif (first := next(rows := iter(table), None)) is not None:
        cells = ([row[name] for name in first] for row in chain([first], rows))
        TableWriter(out, first, delimiter).write_rows(cells)


def _block(values: Any) -> Any:
    """Arrays of numbers become matrices of 64-bit ones, and other arrays lists."""
    if not hasattr(values, "dtype"):
        return values
    import numpy as np

    values = np.asarray(values)
    if values.dtype.kind not in "fiu":
        return values.tolist()
    matrix = values[:, None] if values.ndim == 1 else values
    return np.ascontiguousarray(matrix, np.float64 if values.dtype.kind == "f" else np.int64)

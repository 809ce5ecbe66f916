"""Tables with one row for each FASTA record."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np

from mirsift._core.output import write_rows
from mirsift._core.sequence import Batch, Records
from mirsift._inputs import without
from mirsift._io.fasta import BATCH_RECORDS, batch_records


@dataclass(frozen=True)
class Table:
    """What a command computes for each record.

    Attributes:
        columns: the names between `id` and `note`.
        compute: gives the values of sequences that have no note, as a list of blocks of adjacent
            columns. A block is a vector or matrix of numbers, a vector of booleans or a list of
            strings. None straddles the note.
        notes: gives the reason, by index, for each sequence that cannot be computed.
        max_length: longer records get a note without being read into memory.
        extra_columns: the names after `note`.
        max_records: the most to compute at once, if `compute` is slow or needs much memory.
    """

    columns: Sequence[str]
    compute: Callable[[Batch], Sequence[Any]]
    notes: Callable[[Batch], dict[int, str]] = Batch.notes
    max_length: int = 1_000_000
    extra_columns: Sequence[str] = ()
    max_records: int = BATCH_RECORDS

    @property
    def batch_records(self) -> int:
        """How many records to compute at once."""
        return min(self.max_records, batch_records(len(self.columns)))

    def write(self, batches: Iterable[Records], out: BinaryIO, threads: int) -> tuple[int, int]:
        """Write the table. Returns the number of records, and of those with a note."""
        # The header waits for the first rows, so that a file of the wrong kind writes nothing.
        header = "\t".join(["id", *self.columns, "note", *self.extra_columns]).encode() + b"\n"
        count = noted = 0
        for records in batches:
            notes = self.notes(records.sequences) | records.too_long
            before, after = self._blocks(without(records.sequences, notes))
            out.write(header)
            write_rows(out, records, notes, before, after, threads)
            header, count, noted = b"", count + len(records), noted + len(notes)
        out.write(header)
        return count, noted

    def _blocks(self, batch: Batch) -> tuple[list[Any], list[Any]]:
        """The values before and after the note."""
        if not batch:
            return [np.empty((0, len(self.columns)))], [np.empty((0, len(self.extra_columns)))]
        before: list[Any] = []
        after: list[Any] = []
        filled = 0
        for values in self.compute(batch):
            block, width = _as_block(values)
            (before if filled < len(self.columns) else after).append(block)
            filled += width
        if filled != len(self.columns) + len(self.extra_columns):
            raise RuntimeError(f"{filled} columns of values do not match the table's header")
        return before, after


def _as_block(values: Any) -> tuple[Any, int]:
    """Values in a form that the writer takes, and their number of columns."""
    if isinstance(values, list) and isinstance(values[0], str):
        return values, 1
    values = np.asarray(values)
    if values.dtype.kind in "UO":
        return values.tolist(), 1
    if values.dtype == np.bool_:
        return np.ascontiguousarray(values), 1
    matrix = np.ascontiguousarray(values, dtype=np.float64).reshape(len(values), -1)
    return matrix, matrix.shape[1]

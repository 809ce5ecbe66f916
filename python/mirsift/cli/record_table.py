"""The table of a command that writes one row for each FASTA record."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from mirsift._core.sequence import Batch, Records
from mirsift._inputs import without
from mirsift._io.fasta import BATCH_RECORDS, batch_records, read_batches
from mirsift._io.files import StrPath, total_size
from mirsift._io.table_writer import TableWriter, delimiter_for
from mirsift.cli import say
from mirsift.cli.common import open_output, progress, writes_to_terminal


@dataclass(frozen=True)
class RecordTable:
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

    def run(
        self,
        inputs: Sequence[str],
        output: str | None,
        threads: int,
        *,
        summary: str | None = None,
        also_read: Iterable[StrPath] = (),
    ) -> None:
        """Stream FASTA files into the table.

        Standard error gets one line if there is a `summary` or a record has a note. `also_read`
        names other files that the output must not replace.
        """
        size = min(self.max_records, batch_records(len(self.columns)))
        with (
            open_output(output, [*inputs, *also_read]) as out,
            progress("Working", total_size(inputs), hidden=writes_to_terminal(output)) as update,
        ):
            batches = read_batches(
                inputs, max_length=self.max_length, max_records=size, on_progress=update
            )
            count, noted = self.write(batches, out, threads, delimiter_for(output))
        parts = [f"{count} record{'' if count == 1 else 's'}", summary]
        if noted:
            parts.append(f"{noted} not scored (see the note column)")
        if summary or noted or not count:
            say("; ".join(filter(None, parts)))

    def write(
        self, batches: Iterable[Records], out: BinaryIO, threads: int, delimiter: str = "\t"
    ) -> tuple[int, int]:
        """Write the table. Returns the number of records, and of those with a note."""
        header = ["id", *self.columns, "note", *self.extra_columns]
        writer, count, noted = None, 0, 0
        for records in batches:
            notes = self.notes(records.sequences) | records.too_long
            columns = self._columns(records, notes)
            # The header waits for the first rows, so that a file of the wrong kind writes nothing.
            writer = writer or TableWriter(out, header, delimiter, threads)
            writer.write_columns(columns)
            count, noted = count + len(records), noted + len(notes)
        if writer is None:
            TableWriter(out, header, delimiter)
        return count, noted

    def _columns(self, records: Records, notes: dict[int, str]) -> list[Any]:
        """The blocks of the table, empty in the rows that have a note."""
        count, widths = len(records), (len(self.columns), len(self.extra_columns))
        blocks: Sequence[Any] = [np.empty((0, width)) for width in widths]
        if batch := without(records.sequences, notes):
            blocks = self.compute(batch)
        reasons, scored = [""] * count, np.ones(count, dtype=bool)
        for index, note in notes.items():
            reasons[index], scored[index] = note, False
        columns: list[Any] = [records]
        filled = 0
        for block in blocks:
            columns.append(_spread(block, scored) if notes else block)
            filled += block.shape[1] if getattr(block, "ndim", 1) == 2 else 1
            if filled == widths[0] and reasons:
                columns.append(reasons)
                reasons = []
        if filled != sum(widths) or reasons:
            raise RuntimeError(f"{filled} columns of values do not match the table's header")
        return columns


def _spread(block: Any, rows: NDArray[np.bool_]) -> NDArray[Any]:
    """A block with its values in `rows`, and empty cells in the others."""
    numeric = isinstance(block, np.ndarray) and block.dtype.kind in "fiu"
    shape = (len(rows), *getattr(block, "shape", ())[1:])
    spread = np.full(shape, np.nan if numeric else None)
    spread[rows] = block
    return spread

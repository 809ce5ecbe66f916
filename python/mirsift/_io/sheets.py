"""Tables as spreadsheets save them: CSV or TSV, in any of their dialects."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import BinaryIO

import numpy as np

from mirsift._core.sequence import read_text
from mirsift._io.files import StrPath
from mirsift.models.steps import Floats

MAX_BYTES = 1 << 30
FAMILY_COLUMNS = ("family", "group", "cluster")

# Minus signs, and marks that only ever group digits or force a cell to be text.
_TIDY = str.maketrans("\u2212\u2013", "--", " \xa0\u202f\u2009'\u2019")
_NUMBER = re.compile(r"[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?", re.ASCII)
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}


@dataclass(frozen=True)
class Sheet:
    """The rows of a table that are not empty, with the line on which each ends."""

    name: str
    rows: list[list[str]]
    lines: list[int]

    def error(self, row: int, reason: str) -> ValueError:
        """An error that names the file and line of a row."""
        return ValueError(f"{self.name}, line {self.lines[row]}: {reason}")

    def column(self, index: int) -> list[str]:
        """A column's cells. A short row counts as ending in empty ones."""
        return [row[index] if index < len(row) else "" for row in self.rows]

    def take(self, rows: Sequence[int]) -> Sheet:
        """Some of the rows."""
        return Sheet(self.name, [self.rows[i] for i in rows], [self.lines[i] for i in rows])

    def split_header(self) -> tuple[list[str], Sheet]:
        """The column names and the rows below them, passing over any title above."""
        filled = [sum(map(bool, row)) for row in self.rows[:100]]
        usual = sorted(filled)[len(filled) // 2]
        start = next(i for i, count in enumerate(filled) if count >= usual - (usual > 2))
        header = self.rows[start]
        # Joined files repeat their header.
        body = self.take([i for i in range(start, len(self.rows)) if self.rows[i] != header])
        if not body.rows:
            raise ValueError(f"{self.name} has no rows below its header")
        if all(len(row) == len(header) + 1 for row in body.rows):
            header = ["", *header]  # R leaves out the name of its column of row names.
        for i, row in enumerate(body.rows):
            if len(row) > len(header):
                raise body.error(i, f"{len(row)} cells, but the header has {len(header)}")
        return header, body

    def numbers(self, columns: Sequence[int], names: Sequence[str]) -> Floats:
        """Columns of finite numbers, written with a decimal point or a decimal comma."""
        cells = [self.column(index) for index in columns]
        try:
            values = np.array([list(map(float, column)) for column in cells]).T
            if np.isfinite(values).all():
                return np.ascontiguousarray(values)
        except ValueError:
            pass
        readings = [[_readings(cell) for cell in column] for column in cells]
        marks = {".", ","}
        doubt = None
        for name, column, read in zip(names, cells, readings, strict=True):
            for row, ways in enumerate(read):
                if not column[row]:
                    raise self.error(row, f"column '{name}' is empty")
                if not ways:
                    raise self.error(row, f"'{column[row]}' in column '{name}' is no finite number")
                marks &= ways.keys()
                if not marks:
                    raise self.error(row, f"'{column[row]}': decimal points and commas are mixed")
                if len(set(ways.values())) > 1:
                    doubt = doubt or (row, column[row])
        if len(marks) > 1 and doubt:
            reason = "may have a decimal mark or a thousands separator; save it without the latter"
            raise self.error(doubt[0], f"'{doubt[1]}' {reason}")
        mark = marks.pop()
        return np.ascontiguousarray(np.transpose([[ways[mark] for ways in c] for c in readings]))


def is_number(cell: str) -> bool:
    """Whether a cell can be read as a finite number."""
    return bool(_readings(cell))


def _readings(cell: str) -> dict[str, float]:
    """A cell's value under each decimal mark that fits it."""
    text, ways = cell.translate(_TIDY).removesuffix("%"), {}
    unit = 100 if cell.endswith("%") else 1
    if _NUMBER.fullmatch(text):
        for mark, other in (".,", ",."):
            digits = text.replace(other, "") if _GROUPED[mark].fullmatch(text) else text
            if other not in digits and digits.count(mark) < 2:
                ways[mark] = float(digits.replace(mark, ".")) / unit
    return {mark: value for mark, value in ways.items() if np.isfinite(value)}


def _rows(text: str, delimiter: str) -> Iterator[tuple[list[str], int]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield cells, reader.line_num


def _delimiter(text: str) -> str:
    """The first of tab, semicolon and comma to split most of the opening lines."""

    def split_lines(delimiter: str) -> int:
        return Counter(len(row) > 1 for row, _ in islice(_rows(text, delimiter), 100))[True]

    text = text[:100_000]
    counts = {delimiter: split_lines(delimiter) for delimiter in "\t;,"}
    return next(mark for mark, count in counts.items() if count >= 0.7 * max(counts.values()))


def read_sheet(path: StrPath) -> Sheet:
    """Read a CSV or TSV file, perhaps compressed; `-` is standard input."""
    name = "standard input" if path == "-" else str(path)
    data = read_text(path, MAX_BYTES)
    if len(data) > MAX_BYTES:
        raise ValueError(f"{name} is over the limit of {MAX_BYTES >> 30} GB for a table")
    if b"\0" in data:
        raise ValueError(f"{name} is not text; save the sheet as CSV or TSV, in UTF-8")
    if data.lstrip().startswith(b">"):
        raise ValueError(f"{name} is FASTA, but a table (CSV or TSV) is needed here")
    text = data.decode(errors="surrogateescape")
    try:
        numbered = list(_rows(text, _delimiter(text)))
    except csv.Error as error:
        raise ValueError(f"{name} cannot be read as CSV or TSV: {error}") from error
    if not any(len(row) > 1 for row, _ in numbered):
        raise ValueError(f"{name} has no columns separated by tabs, commas or semicolons")
    return Sheet(name, [row for row, _ in numbered], [line for _, line in numbered])


def write_sheet(rows: Iterable[Mapping[str, object]], out: BinaryIO) -> None:
    """Write rows as TSV, under the keys of the first."""

    def cell(value: object) -> object:
        if isinstance(value, bool):
            return str(value).lower()
        return f"{value:.6g}" if isinstance(value, float) else value

    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    for index, row in enumerate(rows):
        if index == 0:
            writer.writerow(row)
        writer.writerow(map(cell, row.values()))
    out.write(text.getvalue().encode(errors="surrogateescape"))

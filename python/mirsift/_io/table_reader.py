"""Reading TSV and CSV, as programs and spreadsheets save them."""

import csv
import os
import re
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import TYPE_CHECKING, Self

from mirsift._io.files import StrPath
from mirsift._io.numbers import BadNumberError, read_numbers
from mirsift._io.text import numbered_lines

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

type Lines = Iterable[tuple[int, str]]
type Rows = Iterator[tuple[int, list[str]]]

MAX_CELLS = 50_000_000
#: The lines from which the delimiter and the header are told, and the most that one row may span.
_OPENING = 100
#: The apostrophe that the writer puts before text which a spreadsheet would alter.
_GUARDED = re.compile(r"""'+[-=+@"\s]|'.*\s$""")


@dataclass(frozen=True)
class Table:
    """Rows as wide as the header, with the line on which each starts."""

    name: str
    header: list[str]
    rows: list[list[str]]
    lines: list[int]

    def error(self, row: int, reason: str) -> ValueError:
        """An error that names the file and the line of a row."""
        return ValueError(f"{self.name}, line {self.lines[row]}: {reason}")

    def find(self, name: str) -> int:
        """The position of a column. Case counts only where it tells two columns apart."""
        found = [i for i, title in enumerate(self.header) if title == name]
        found = found or [i for i, title in enumerate(self.header) if title.lower() == name.lower()]
        if len(found) > 1:
            raise ValueError(f"{self.name} has {len(found)} columns named '{name}'")
        if not found:
            titles = ", ".join(self.header[:20])
            raise ValueError(f"{self.name} has no column '{name}'; its header has: {titles}")
        return found[0]

    def column(self, key: int | str) -> list[str]:
        """The cells of a column, by position or name."""
        index = self.find(key) if isinstance(key, str) else key
        return [row[index] for row in self.rows]

    def take(self, rows: Sequence[int]) -> Self:
        """Some of the rows."""
        return replace(self, rows=[self.rows[i] for i in rows], lines=[self.lines[i] for i in rows])

    def numbers(self, keys: Sequence[int | str], *, empty: bool = False) -> NDArray[np.float64]:
        """Columns of finite numbers, as a matrix. With `empty`, an empty cell or NA is NaN."""
        indices = [self.find(key) if isinstance(key, str) else key for key in keys]
        try:
            return read_numbers(self.rows, indices, empty)
        except BadNumberError as bad:
            cell, title = self.rows[bad.row][bad.column], self.header[bad.column]
            reason = f"'{cell}' in column '{title}' {bad.reason}"
            raise self.error(bad.row, reason if cell else f"column '{title}' is empty") from None


class TableReader:
    """Streams the rows below a table's header, each with its line and as wide as the header.

    A title, empty rows and repeats of the header are passed over.

    Args:
        path: a file, perhaps compressed, or `-` for standard input.
        lines: the file's `numbered_lines`, if the caller has begun to read them.
        header_has: lower-case names by which the header is known. Without them, it is the first
            row that is about as full as most.
    """

    def __init__(
        self, path: StrPath, *, lines: Lines | None = None, header_has: Collection[str] = ()
    ) -> None:
        self.name = _name(path)
        rows = _rows(path, lines)
        opening = list(islice(rows, _OPENING))
        start = self._header_row([cells for _, cells in opening], header_has)
        self._repeat, below = opening[start][1], opening[start + 1 :]
        body = [cells for _, cells in below if cells != self._repeat]
        # R leaves out the heading of its column of row names.
        unheaded = all(len(cells) == len(self._repeat) + 1 for cells in body) and (
            any(cells[-1] for cells in body) or {cells[0].isdecimal() for cells in body} == {True}
        )
        self.header = [""] * unheaded + self._repeat
        while not self.header[-1]:
            self.header.pop()
        self._rows = chain(below, rows)

    def _header_row(self, opening: list[list[str]], names: Collection[str]) -> int:
        if names:
            fits = [set(names) <= set(map(str.lower, cells)) for cells in opening]
            if not any(fits):
                raise ValueError(f"{self.name} has no header with the columns {', '.join(names)}")
            return fits.index(True)
        filled = [sum(map(bool, cells)) for cells in opening]
        usual = sorted(filled)[len(filled) // 2]
        return next(i for i, count in enumerate(filled) if count >= usual - (usual > 2))

    def __iter__(self) -> Rows:
        width = len(self.header)
        for line, cells in self._rows:
            if cells == self._repeat:
                continue
            if len(cells) != width:
                if any(cells[width:]):
                    reason = f"{len(cells)} cells, but the header has {width}"
                    raise ValueError(f"{self.name}, line {line}: {reason}")
                cells = cells[:width] + [""] * (width - len(cells))
            yield line, cells

    def read(self, max_rows: int | None = None) -> Table:
        """The next rows, or all that are left."""
        table, limit = Table(self.name, self.header, [], []), MAX_CELLS // len(self.header)
        for line, cells in islice(self, max_rows):
            table.lines.append(line)
            table.rows.append(cells)
            if len(table.rows) > limit:
                raise table.error(-1, f"over the limit of {MAX_CELLS:,} cells for a table")
        return table


def read_table(path: StrPath, header_has: Collection[str] = ()) -> Table:
    """A whole table, which must have a row."""
    table = TableReader(path, header_has=header_has).read()
    if not table.rows:
        raise ValueError(f"{table.name} has no rows below its header")
    return table


def read_unheaded(path: StrPath) -> Table:
    """Every row of a table that may have no header, under empty headings."""
    lines, rows = zip(*_rows(path, None), strict=True)
    width = max(map(len, rows))
    padded = [cells + [""] * (width - len(cells)) for cells in rows]
    return Table(_name(path), [""] * width, padded, list(lines))


def _rows(path: StrPath, lines: Lines | None) -> Rows:
    """The cells of every row that is not empty, split at the delimiter that most lines have."""
    name, lines = _name(path), iter(numbered_lines(path) if lines is None else lines)
    if not (opening := list(islice(lines, _OPENING))):
        raise ValueError(f"{name} is empty")
    if any("\0" in line for _, line in opening):
        raise ValueError(f"{name} is not text; save the sheet as CSV or TSV, in UTF-8")
    if re.match(r"\s*>.*\n[A-Za-z ]+\n", "".join(f"{line}\n" for _, line in opening[:2])):
        raise ValueError(f"{name} is FASTA, but a table (CSV or TSV) is needed here")
    widths = {
        mark: Counter(len(cells) for _, cells in _split(opening, mark) if len(cells) > 1)
        for mark in "\t;,"
    }
    if not (most := max(counts.total() for counts in widths.values())):
        raise ValueError(f"{name} has no columns separated by tabs, commas or semicolons")
    # Commas and semicolons are also found in cells, but seldom as many in every row.
    even = max(";,", key=lambda mark: max(widths[mark].values(), default=0))
    return _split(chain(opening, lines), "\t" if widths["\t"].total() >= 0.7 * most else even)


def _name(path: StrPath) -> str:
    return "standard input" if os.fspath(path) == "-" else os.fspath(path)


def _split(lines: Lines, delimiter: str) -> Rows:
    source, ahead = iter(lines), deque[tuple[int, str]]()
    while numbered := (ahead.popleft() if ahead else next(source, None)):
        number, line = numbered
        cells = _unquote([line], delimiter) if '"' in line else line.split(delimiter)
        if cells is None:
            ahead.extend(islice(source, _OPENING - len(ahead)))
            cells = _join_lines(line, ahead, delimiter) or line.split(delimiter)
        cells = list(map(_unguard if "'" in line else str.strip, cells))
        if any(cells):
            yield number, cells


def _unguard(cell: str) -> str:
    cell = cell.strip(" \t")
    return cell[1:] if _GUARDED.match(cell) else cell.strip()


def _unquote(lines: list[str], delimiter: str) -> list[str] | None:
    """The cells of one row, or `None` if its quotes are not those of CSV."""
    text = re.sub(f'" +(?={delimiter}|$)', '"', "\n".join(lines))
    try:
        return next(csv.reader([text], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return None


def _join_lines(first: str, ahead: deque[tuple[int, str]], delimiter: str) -> list[str] | None:
    """The row that starts at `first`, if a quoted cell holds a line break. Takes its other lines.

    If two of the lines could each be a row, the quote is a stray one, and part of the text.
    """
    lines = [first]
    for _, line in ahead:
        lines.append(line)
        if '"' in line and (cells := _unquote(lines, delimiter)):
            if sum(part.count(delimiter) >= len(cells) - 1 for part in lines) > 1:
                return None
            for _ in lines[1:]:
                ahead.popleft()
            return cells
        if '"' in line and not _unquote([*lines, '"'], delimiter):
            return None
    return None

"""Numbers in a table's cells, with a decimal point or a decimal comma."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

#: How spreadsheets, R and pandas write that a value is missing, in lower case.
MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "none", "null"})

# Minus signs, and marks that only ever group digits or force a cell to be text.
_TIDY = str.maketrans("\u2212\u2013", "--", " \xa0\u202f\u2009'\u2019")
_NUMBER = re.compile(r"[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?", re.ASCII)
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_AMBIGUOUS = "may have a decimal mark or a thousands separator; save it without the latter"


@dataclass
class BadNumberError(ValueError):
    """A cell that has no one value."""

    row: int
    column: int
    reason: str


def is_number(cell: str) -> bool:
    """Whether a cell can be read as a finite number."""
    return bool(_readings(cell))


def read_numbers(
    rows: Sequence[Sequence[str]], columns: Sequence[int], empty: bool
) -> NDArray[np.float64]:
    """Some columns as a matrix, all under one decimal mark. With `empty`, missing cells are NaN."""
    import numpy as np

    values = np.empty((len(rows), len(columns)))
    marks, doubtful = {".", ","}, []
    # Turned all at once, a wide table is not walked again for each column.
    turned = list(zip(*rows, strict=True))
    for at, column in enumerate(columns if rows else ()):
        cells = turned[column]
        if (plain := _plain(cells)) and marks & plain[1]:
            values[:, at], marks = plain[0], marks & plain[1]
            continue
        for row, cell in enumerate(cells):
            if empty and cell.lower() in MISSING:
                values[row, at] = math.nan
                continue
            if not (ways := _readings(cell)):
                raise BadNumberError(row, column, "is no finite number")
            if not (marks := marks & ways.keys()):
                raise BadNumberError(row, column, "shows that decimal points and commas are mixed")
            if len(set(ways.values())) > 1:
                doubtful.append((row, at, ways))
            values[row, at] = ways[min(marks)]
    if doubtful and len(marks) > 1:
        # Other columns may settle it, with a cell such as 0.5 or 1,25.
        proofs = (ways for cells in rows for ways in map(_readings, cells) if len(ways) == 1)
        if len(marks := {mark for ways in proofs for mark in ways}) != 1:
            raise BadNumberError(doubtful[0][0], columns[doubtful[0][1]], _AMBIGUOUS)
    for row, at, ways in doubtful:
        values[row, at] = ways[min(marks)]
    return values


def _plain(cells: Sequence[str]) -> tuple[list[float], set[str]] | None:
    """The values of a column of whole numbers, or of one whose mark is clearly decimal.

    They come with the decimal marks that fit them.
    """
    text = "".join(cells)
    mark, other = ",." if "," in text else ".,"
    grouped = (_GROUPED[other].fullmatch(cell) for cell in cells if mark in cell)
    if other in text or "_" in text or (mark in text and all(grouped)):
        return None
    try:
        values = list(map(float, cells if mark == "." else [c.replace(",", ".") for c in cells]))
    except ValueError:
        return None
    marks = {mark} if mark in text else {".", ","}
    return (values, marks) if all(map(math.isfinite, values)) else None


def _readings(cell: str) -> dict[str, float]:
    """A cell's value under each decimal mark that fits it."""
    text, ways = cell.translate(_TIDY).removesuffix("%"), {}
    unit = 100 if cell.endswith("%") else 1
    if _NUMBER.fullmatch(text):
        for mark, other in (".,", ",."):
            digits = text.replace(other, "") if _GROUPED[mark].fullmatch(text) else text
            if other not in digits and digits.count(mark) < 2:
                ways[mark] = float(digits.replace(mark, ".")) / unit
    return {mark: value for mark, value in ways.items() if math.isfinite(value)}

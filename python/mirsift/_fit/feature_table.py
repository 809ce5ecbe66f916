"""The user's own table of features, and what each of its columns is for."""

import re
from collections.abc import Sequence
from itertools import islice, pairwise

import numpy as np
from numpy.typing import NDArray

from mirsift._io.numbers import MISSING, is_number
from mirsift._io.table_reader import Table

#: The headings that the manual gives a meaning. Of each kind, the first that is present counts.
HEADINGS = {
    "ids": ("id", "name"),
    "classes": ("label", "class"),
    "families": ("family", "group"),
    "sequences": ("sequence",),
    "notes": ("note",),
}

_RESERVED = {heading for headings in HEADINGS.values() for heading in headings}
# What pandas and R call a column that had no heading.
_UNHEADED = re.compile(r"|unnamed: ?[\d.]+|\.\.\.\d+|level_0", re.IGNORECASE)
_NUMERIC = re.compile(r"\W*\d[\W\d]*([eE][+-]?\d+)?")
_POSITIVE = re.compile(r"\+?1([.,]0*)?|\+|t|true|y|yes|pos|positive|real", re.IGNORECASE)
_NEGATIVE = re.compile(r"(0|[-\u2212]1)([.,]0*)?|-|f|false|n|no|neg|negative|pseudo", re.IGNORECASE)
_NO_LABEL = MISSING | {"?", ".", "#ref!", "#value!", "#name?", "#div/0!"}


def find_column(table: Table, kind: str) -> int | None:
    """The column that holds one of the kinds in `HEADINGS`."""
    titles = [title.lower() for title in table.header]
    found = (titles.index(title) for title in HEADINGS[kind] if title in titles)
    if (index := next(found, None)) is not None or kind != "ids":
        return index
    # Without a heading, ids are the text that stands first, perhaps after row numbers.
    for index, title in enumerate(titles[:2]):
        cells = table.column(index)
        distinct = len(set(cells)) > len(cells) / 2
        if title not in _RESERVED and distinct and not any(map(is_number, cells)):
            return index
    return 0 if _UNHEADED.fullmatch(titles[0]) else None


def cells_of(table: Table, kind: str) -> list[str] | None:
    """The cells of that column."""
    return None if (index := find_column(table, kind)) is None else table.column(index)


def row_ids(table: Table) -> list[str]:
    """The ids, or else the rows' numbers."""
    return cells_of(table, "ids") or [str(row + 1) for row in range(len(table.rows))]


def row_notes(table: Table, features: Sequence[int]) -> dict[int, str]:
    """The note of each row that has one and lacks values, as `mirsift features` leaves it."""
    return {
        row: note
        for row, note in enumerate(cells_of(table, "notes") or [])
        if note.lower() not in MISSING
        and any(table.rows[row][i].lower() in MISSING for i in features)
    }


def read_labels(table: Table, column: int, positive: str | None) -> NDArray[np.bool_]:
    """Whether each row is `positive` or, without that, a 1, a true or the like."""
    cells, title = table.column(column), table.header[column]
    pattern = _POSITIVE if positive is None else re.compile(re.escape(positive), re.IGNORECASE)
    for row, cell in enumerate(cells):
        if cell.lower() in _NO_LABEL and not pattern.fullmatch(cell):
            found = f"is '{cell}'" if cell else "is empty"
            raise table.error(row, f"the label is missing: column '{title}' {found}")
        if positive is None and not (_POSITIVE.fullmatch(cell) or _NEGATIVE.fullmatch(cell)):
            advice = "use 1 and 0, or name the positive class with --positive-label"
            raise table.error(row, f"the label '{cell}' is not known; {advice}")
    y = np.array([pattern.fullmatch(cell) is not None for cell in cells], dtype=bool)
    if y.all() or not y.any():
        missing = "negatives" if y.any() else "positives"
        raise ValueError(f"{table.name}: column '{title}' has no {missing}")
    return y


def column_uses(table: Table, label: str | None, features: Sequence[str]) -> dict[str, list[int]]:
    """The columns for each use: those in `HEADINGS`, `features`, and why others are not used.

    Unless `features` names them, they are the columns of numbers that have no other meaning.
    """
    special = {kind: find_column(table, kind) for kind in HEADINGS}
    if label:
        special["classes"] = table.find(label)
    if special["classes"] is None:
        reason = "has no column 'label' or 'class'; name the classes' column with --label"
        raise ValueError(f"{table.name} {reason}")
    uses = {kind: [index] for kind, index in special.items() if index is not None}
    uses["features"] = list(map(table.find, features))
    if special["classes"] in uses["features"]:
        title = table.header[special["classes"]]
        raise ValueError(f"the label column '{title}' cannot be a feature too")
    taken = {index for indices in uses.values() for index in indices}
    for index in range(len(table.header)):
        if index not in taken:
            uses.setdefault("not used" if features else _use(table, index), []).append(index)
    if not uses["features"]:
        raise ValueError(f"{table.name} has no named columns of numbers")
    for index in uses["features"]:
        table.find(table.header[index])  # Refuses a repeated heading.
    return uses


def _use(table: Table, index: int) -> str:
    title, column = table.header[index], table.column(index)
    # One that is mostly digits is a feature, and any fault in it will be named.
    cells = list(islice((cell for cell in column if cell.lower() not in MISSING), 200))
    if sum(map(bool, map(_NUMERIC.fullmatch, cells))) <= len(cells) / 2:
        return "not used (text)"
    if _UNHEADED.fullmatch(title) or _counts_rows(title, column):
        return "not used (row numbers)"
    return "not used" if title.lower() in _RESERVED else "features"


def _counts_rows(title: str, cells: list[str]) -> bool:
    """Whether these are row numbers, even of a table that was since sorted, filtered or joined."""
    if not all(re.fullmatch(r"\d{1,15}([.,]0)?", cell) for cell in cells):
        return False
    numbers = [int(re.split("[.,]", cell)[0]) for cell in cells]
    count, distinct = len(numbers), len(set(numbers))
    if distinct < max(5, count / 4):
        return False
    steps = [second - first for first, second in pairwise(numbers)]
    dense = distinct == count and max(numbers) - min(numbers) < count * (4 if min(steps) > 0 else 1)
    return dense or steps.count(1) > 0.6 * count or title.lower() in ("index", "row")


def describe_uses(table: Table, uses: dict[str, list[int]]) -> str:
    """What each column was used for, in a line."""

    def titles(indices: list[int]) -> str:
        names = [table.header[i] or f"column {i + 1}" for i in indices]
        return ", ".join(names[:20]) + (f" and {len(names) - 20} more" if names[20:] else "")

    return "; ".join(f"{use}: {titles(indices)}" for use, indices in uses.items())

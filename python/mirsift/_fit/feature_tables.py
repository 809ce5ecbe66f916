"""The user's own tables of features, and what their columns mean."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mirsift._fit.labelled import FAMILY_COLUMNS
from mirsift._io.files import StrPath
from mirsift._io.numbers import is_number
from mirsift._io.table_reader import Table, read_table
from mirsift.models.steps import Floats

_ID_COLUMNS = ("id", "name", "accession", "")
_LABEL_COLUMNS = ("label", "class", "is_mirna", "target")
_NOT_FEATURES = {*_ID_COLUMNS, *_LABEL_COLUMNS, *FAMILY_COLUMNS, "index", "note", "sequence"}
_NUMERIC = re.compile(r"\W*\d[\W\d]*([eE][+-]?\d+)?")
_POSITIVE = re.compile(r"\+?1([.,]0*)?|\+|t|true|y|yes|pos|positive|real", re.IGNORECASE)
_NEGATIVE = re.compile(r"(0|[-\u2212]1)([.,]0*)?|-|f|false|n|no|neg|negative|pseudo", re.IGNORECASE)


@dataclass(frozen=True)
class FeatureTable:
    """A header and the rows below it."""

    header: list[str]
    body: Table

    @classmethod
    def read(cls, path: StrPath) -> Self:
        """Read CSV or TSV."""
        table = read_table(path)
        return cls(table.header, table)

    def _first(self, *names: str) -> int | None:
        titles = [title.lower() for title in self.header]
        return next((titles.index(name) for name in names if name in titles), None)

    def _cells(self, *names: str) -> list[str] | None:
        return None if (index := self._first(*names)) is None else self.body.column(index)

    def ids(self) -> list[str]:
        """From the column `id`, or else a first column of text, or else the row's number."""
        if cells := self._cells(*_ID_COLUMNS):
            return cells
        cells = self.body.column(0)
        if len(set(cells)) > len(cells) / 2 and not any(map(is_number, cells)):
            return cells
        return [str(row + 1) for row in range(len(cells))]

    def families(self) -> list[str] | None:
        """The column `family`, `group` or `cluster`."""
        return self._cells(*FAMILY_COLUMNS)

    def sequences(self) -> list[str] | None:
        """The column `sequence`."""
        cells = self._cells("sequence")
        if cells and "" in cells:
            raise self.body.error(cells.index(""), "the sequence is empty")
        return cells

    def lengths(self) -> Floats | None:
        """The column `length`."""
        return None if self._first("length") is None else self.numbers(["length"])[:, 0].clip(0)

    def notes(self) -> dict[int, str]:
        """The note of each row that has one and lacks values, as `mirsift features` leaves it."""
        columns = [i for i, title in enumerate(self.header) if title.lower() not in _NOT_FEATURES]
        notes = enumerate(zip(self._cells("note") or [], self.body.rows, strict=False))
        return {
            index: note
            for index, (note, row) in notes
            if note and not all(i < len(row) and row[i] for i in columns)
        }

    def without(self, rows: dict[int, str]) -> Self:
        """The table less some rows."""
        kept = [i for i in range(len(self.body.rows)) if i not in rows]
        return type(self)(self.header, self.body.take(kept))

    def without_noted_rows(self) -> Self:
        """The table less, with a warning, the rows that `notes` lists."""
        if notes := self.notes():
            warnings.warn(
                f"left out {len(notes)} rows that have a note in place of values", stacklevel=2
            )
        return self.without(notes)

    def label_column(self) -> str:
        """The name of the column that holds the classes."""
        if (index := self._first(*_LABEL_COLUMNS)) is None:
            reason = "has no column 'label' or 'class'; name the classes' column with --label"
            raise ValueError(f"{self.body.name} {reason}")
        return self.header[index]

    def labels(self, name: str, positive: str | None) -> NDArray[np.bool_]:
        """Whether each row is `positive` or, without that, a 1, a true or the like."""
        cells = self.body.column(self.body.find(name))
        for row, cell in enumerate(cells):
            if not cell:
                raise self.body.error(row, f"column '{name}' is empty")
            if positive is None and not (_POSITIVE.fullmatch(cell) or _NEGATIVE.fullmatch(cell)):
                advice = "use 1 and 0, or name the positive class with --positive-label"
                raise self.body.error(row, f"the label '{cell}' is not known; {advice}")
        pattern = _POSITIVE if positive is None else re.compile(re.escape(positive), re.IGNORECASE)
        y = np.array([pattern.fullmatch(cell) is not None for cell in cells], dtype=bool)
        if y.all() or not y.any():
            missing = "negatives" if y.any() else "positives"
            raise ValueError(f"{self.body.name}: column '{name}' has no {missing}")
        return y

    def feature_columns(self, label: str) -> list[str]:
        """The names of the columns that hold numbers and have no other meaning."""
        names: list[str] = []
        texts: list[str] = []
        for index, title in enumerate(self.header):
            if title.lower() not in _NOT_FEATURES and index != self.body.find(label):
                # One that is mostly digits is a feature, and `numbers` will name any fault in it.
                cells = list(filter(None, self.body.column(index)))[:200]
                numeric = sum(map(bool, map(_NUMERIC.fullmatch, cells))) > len(cells) / 2
                (names if numeric else texts).append(title)
        if texts:
            warnings.warn(f"not numbers, so not features: {', '.join(texts)}", stacklevel=2)
        if not names:
            raise ValueError(f"{self.body.name} has no named columns of numbers")
        return names

    def numbers(self, names: Sequence[str]) -> Floats:
        """The values of some columns."""
        return self.body.numbers(names)

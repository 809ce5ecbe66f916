"""Loci as TSV or CSV, with positions counted from 1."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from mirsift._io.numbers import MISSING
from mirsift._io.table_reader import TableReader
from mirsift.loci.locus import (
    MAX_LOCI,
    NUMERIC,
    SIDES,
    LociFile,
    Locus,
    Span,
    Strand,
    further_value,
)

#: The columns that a table of loci must have.
REQUIRED = ("seqid", "start", "end", "strand")

_CELLS: dict[str, Callable[[Locus], object]] = {
    "id": lambda locus: locus.id,
    "name": lambda locus: locus.name,
    "seqid": lambda locus: locus.seqid,
    "start": lambda locus: locus.span.first,
    "end": lambda locus: locus.span.end,
    "strand": lambda locus: str(locus.strand),
    "score": lambda locus: locus.score,
    "sequence": lambda locus: locus.sequence,
    "start_5p": lambda locus: locus.arm_5p and locus.arm_5p.first,
    "end_5p": lambda locus: locus.arm_5p and locus.arm_5p.end,
    "start_3p": lambda locus: locus.arm_3p and locus.arm_3p.first,
    "end_3p": lambda locus: locus.arm_3p and locus.arm_3p.end,
    "sequence_5p": lambda locus: locus.arm_sequence("5p"),
    "sequence_3p": lambda locus: locus.arm_sequence("3p"),
}
#: The columns that come from a locus's own fields.
OWN = tuple(_CELLS)
_NUMBERS = {"score", *NUMERIC, *(name for name in OWN if name.startswith(("start", "end")))}


def rows(loci: Iterable[Locus], columns: Sequence[str]) -> Iterator[list[object]]:
    for locus in loci:
        yield [_CELLS[key](locus) if key in _CELLS else locus.columns.get(key) for key in columns]


def read(file: LociFile, lines: Iterable[tuple[int, str]]) -> None:
    """Columns may be in any order and case. Those without a heading, as row numbers are, go."""
    table = TableReader(file.path, lines=lines, header_has=REQUIRED).read(MAX_LOCI + 1)
    ours = {*OWN, *NUMERIC, "structure", "known"}
    spelled = (re.sub(r"[ .-]", "_", title.lower()) for title in table.header)
    titles = [new if new in ours else old for old, new in zip(table.header, spelled, strict=True)]
    file.columns = list(filter(None, titles))
    if repeated := [title for title in file.columns if titles.count(title) > 1]:
        raise ValueError(f"{file.path} has more than one column named '{repeated[0]}'")
    numeric = [title for title in titles if title in _NUMBERS]
    values = table.numbers([titles.index(title) for title in numeric], empty=True).tolist()
    for line, cells, numbers in zip(table.lines, table.rows, values, strict=True):
        row: dict[str, Any] = dict(zip(titles, cells, strict=True))
        row |= {k: None if math.isnan(v) else v for k, v in zip(numeric, numbers, strict=True)}
        with file.locating(line):
            file.add(line, _locus(row))


def _locus(row: dict[str, Any]) -> Locus:
    def span(part: str) -> Span | None:
        start, end = row.get(f"start{part}"), row.get(f"end{part}")
        return None if start is None or end is None else Span.parse(start, end, origin=1, part=part)

    # R writes an empty column as NA.
    for key in ("sequence", "structure", "known"):
        if row.get(key, "").lower() in MISSING and key in row:
            row[key] = ""
    sequence = row.get("sequence", "")
    if None in (row["start"], row["end"]):
        raise ValueError("the start or the end is empty")
    if sequence and row["end"] - row["start"] == len(sequence) and _has_python_id(row):
        raise ValueError(
            "the starts count from 0, as in Python, but a table's count from 1; "
            "write hits with mirsift.write_hits, not with to_csv"
        )
    arm_5p, arm_3p = (arm if (arm := span(f"_{side}")) and arm.length else None for side in SIDES)
    return Locus(
        row.get("id", ""),
        row["seqid"],
        Span.parse(row["start"], row["end"], origin=1),
        Strand.parse(row["strand"]),
        row.get("name", ""),
        row.get("score"),
        sequence,
        arm_5p,
        arm_3p,
        {
            key: further_value(value) if isinstance(value, str) else value
            for key, value in row.items()
            if key and key not in _CELLS
        },
    )


def _has_python_id(row: dict[str, Any]) -> bool:
    """Whether the row is as `mirsift.scan` gave it, rather than one whose end was edited."""
    return "sequence_5p" not in row or f":{row['start'] + 1:.0f}-" in row.get("id", "")

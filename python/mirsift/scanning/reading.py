"""Reads back the GFF3 or TSV of a scan, whole or filtered, or as a spreadsheet saved it."""

import csv
import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import accumulate, chain, islice, product
from typing import Any, NamedTuple
from urllib.parse import unquote

from mirsift._io.files import StrPath
from mirsift._io.table_reader import Table
from mirsift._io.text import numbered_lines
from mirsift.scanning import formats
from mirsift.scanning.hits import Hit

MAX_HITS = 500_000
CUT_SHORT = "the GFF3 lacks its last line, so the scan or the file may have been cut short"

_Lines = Iterator[tuple[int, str]]
_Fields = dict[str, Any]
_ARMS = ("start_5p", "end_5p", "start_3p", "end_3p")
_NUMBERS = [name for name, kind in Hit.__annotations__.items() if kind is not str]
#: The lines in which a table's header is looked for, as it may have a title.
_OPENING = 20


class Scan(NamedTuple):
    """`cut_short` is true of a GFF3 that has a scan's first lines but not its last."""

    hits: list[Hit]
    method: str = ""
    cut_short: bool = False


def read_scan(path: StrPath) -> Scan:
    lines = ((number, line.rstrip()) for number, line in numbered_lines(path))
    opening = list(islice(lines, _OPENING))
    for (at, (_, line)), mark in product(enumerate(opening), "\t;,"):
        if {"seqid", "strand"} <= set(_cells(line[:10_000].lower(), mark)):
            return Scan(_hits(path, _table_rows(path, line, chain(opening[at:], lines), mark)))
    first = opening[0][1] if opening else ""
    if not (first.startswith("#") or "\tmirsift\t" in first):
        found = f"begins with {first[:40]!r}" if first else "is empty"
        raise ValueError(f"{path} {found}: expected the GFF3 or the TSV that `mirsift scan` writes")
    comments: list[str] = []
    hits = _hits(path, _gff3_rows(path, chain(opening, lines), comments))
    methods = [text for text in comments if text.startswith(formats.GFF3_METHOD)]
    method = methods[0].removeprefix(formats.GFF3_METHOD) if methods else ""
    return Scan(hits, method, len(methods) > comments.count(formats.GFF3_END.strip()))


def _cells(line: str, mark: str = "\t") -> list[str]:
    """A scan quotes nothing, and a name may hold a quote; R and spreadsheets add them."""
    if mark != "\t":
        return [cell.strip() for cell in next(csv.reader([line], delimiter=mark))]
    cells = [cell.strip() for cell in line.split("\t")]
    if '"' not in line:
        return cells
    return [c[1:-1].replace('""', '"') if len(c) > 1 and c[0] == c[-1] == '"' else c for c in cells]


@contextmanager
def _locating(path: StrPath, number: int) -> Iterator[None]:
    try:
        yield
    except KeyError as missing:
        raise ValueError(f"{path}, line {number}: not a hit of mirsift: no {missing}") from None
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}, line {number}: {error}") from None


def _table_rows(
    path: StrPath, header: str, lines: _Lines, mark: str
) -> Iterator[tuple[int, _Fields]]:
    names = _cells(header.lower(), mark)
    sheet = Table(str(path), names, [], [])
    for number, line in lines:
        with _locating(path, number):
            if line != header and any(cells := _cells(line, mark)):
                sheet.rows.append(cells + [""] * (len(names) - len(cells)))
                sheet.lines.append(number)
        _check_count(path, len(sheet.rows))
    numeric = [name for name in _NUMBERS if name in names]
    values = sheet.numbers(numeric)
    for number, cells, numbers in zip(sheet.lines, sheet.rows, values.tolist(), strict=True):
        fields: _Fields = {"known": ""} | dict(zip(names, cells, strict=False))
        yield number, fields | dict(zip(numeric, numbers, strict=True))


def _gff3_rows(path: StrPath, lines: _Lines, comments: list[str]) -> Iterator[tuple[int, _Fields]]:
    """Arms may come before or after their precursor, or have been filtered out."""
    precursors: list[tuple[int, _Fields]] = []
    arms: dict[str, tuple[str, str]] = {}
    for number, line in lines:
        if line.startswith("#"):
            comments.append(line.strip())
            continue
        with _locating(path, number):
            cells = _cells(line)
            if len(cells) < 9:
                raise ValueError(f"GFF3 has 9 columns between tabs, but this has {len(cells)}")
            seqid, _, kind, start, end, score, strand, _, text = cells[:9]
            pairs = (pair.partition("=") for pair in text.split(";"))
            fields = {"known": ""} | {key: unquote(value) for key, _, value in pairs}
            if kind == "miRNA":
                arms[fields["ID"]] = (start, end)
            else:
                place = {"seqid": unquote(seqid), "start": start, "end": end, "strand": strand}
                precursors.append((number, fields | place | {"id": fields["ID"], "score": score}))
        _check_count(path, len(precursors))
    for number, fields in precursors:
        absent = (fields["start"], None)
        ends = (*arms.get(f"{fields['id']}_5p", absent), *arms.get(f"{fields['id']}_3p", absent))
        yield number, fields | dict(zip(_ARMS, ends, strict=True))


def _check_count(path: StrPath, count: int) -> None:
    if count > MAX_HITS:
        raise ValueError(f"{path} has over {MAX_HITS:,} hits, the limit; filter it first")


def _hits(path: StrPath, rows: Iterator[tuple[int, _Fields]]) -> list[Hit]:
    hits = []
    for number, fields in rows:
        with _locating(path, number):
            hits.append(_hit(fields))
    return hits


def _hit(fields: _Fields) -> Hit:
    values: _Fields = {}
    for name, kind in Hit.__annotations__.items():
        if fields[name] is None:  # an absent arm: make it empty
            values[name] = values[name.replace("end", "start")]
            continue
        try:
            # A table's numbers come as floats, and a position must still be whole.
            text = str(fields[name])
            value = int(text.removesuffix(".0")) if kind is int else kind(text)
        except ValueError:
            wanted = "a whole number" if kind is int else "a number"
            raise ValueError(f"{name} is {fields[name]!r}, which is not {wanted}") from None
        values[name] = value - 1 if name in formats.STARTS else value
    hit = Hit(**values)
    if not (0 <= hit.score <= 1 and math.isfinite(hit.mfe + hit.false_per_mb + hit.masked)):
        raise ValueError("the score must be from 0 to 1, and the other numbers finite")
    if hit.strand not in ("+", "-"):
        raise ValueError(f"the strand is {hit.strand!r}, not '+' or '-'")
    if hit.start < 0 or not 0 < hit.end - hit.start == len(hit.sequence) == len(hit.structure):
        raise ValueError("the coordinates, sequence and structure differ in length")
    if not _balanced(hit.structure.replace(".", "")):
        raise ValueError("the structure is not balanced dot-bracket notation")
    return hit


@lru_cache(maxsize=1024)
def _balanced(brackets: str) -> bool:
    depths = list(accumulate((1 if symbol == "(" else -1 for symbol in brackets), initial=0))
    return not brackets.strip("()") and min(depths) == depths[-1] == 0

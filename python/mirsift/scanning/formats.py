"""Hits as GFF3, BED, TSV and FASTA."""

import heapq
import re
from collections.abc import Callable, Iterable
from itertools import count
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from mirsift.scanning.hits import Hit

PRECURSOR = "miRNA_primary_transcript"
GFF3_METHOD = "# Candidate miRNA precursors: "
GFF3_END = "# End of scan\n"
COLUMNS = (*Hit._fields, "sequence_5p", "sequence_3p")
STARTS = ("start", "start_5p", "start_3p")
GFF3_ATTRIBUTES = ("sequence", "structure", "mfe", "false_per_mb", "masked")

_SUFFIXES = {
    ".gff3": "gff3",
    ".gff": "gff3",
    ".bed": "bed",
    ".tsv": "tsv",
    ".fa": "fasta",
    ".fasta": "fasta",
}
_RESERVED = re.compile(r"[\x00-\x1f\x7f%;=&,\udc80-\udcff]")

Lines = Iterable[tuple[int, str]]


def _escape(value: str) -> str:
    return _RESERVED.sub(lambda match: quote(match[0], errors="surrogateescape"), value)


def _gff3(hit: Hit) -> Lines:
    seqid = quote(hit.seqid, safe=":^*$@!+?|", errors="surrogateescape").replace("~", "%7E")
    known = [_escape(name) for name in hit.known.split(",") if name]
    ident = _escape(hit.id)

    def line(kind: str, start: int, end: int, score: object, attributes: str) -> tuple[int, str]:
        place = f"{start + 1}\t{end}\t{score}\t{hit.strand}"
        return start, f"{seqid}\tmirsift\t{kind}\t{place}\t.\t{attributes}\n"

    attributes = [f"ID={ident}", f"Name={known[0] if known else ident}"]
    attributes += [f"{name}={getattr(hit, name)}" for name in GFF3_ATTRIBUTES]
    attributes += [f"known={','.join(known)}"] if known else []
    yield line(PRECURSOR, hit.start, hit.end, hit.score, ";".join(attributes))
    for arm, start, end, sequence in (
        (f"{ident}_5p", hit.start_5p, hit.end_5p, hit.sequence_5p),
        (f"{ident}_3p", hit.start_3p, hit.end_3p, hit.sequence_3p),
    ):
        family = f"ID={arm};Name={arm};Parent={ident};Derives_from={ident}"
        yield line("miRNA", start, end, ".", f"{family};sequence={sequence}")


def _bed(hit: Hit) -> Lines:
    score = round(1000 * hit.score)
    yield hit.start, f"{hit.seqid}\t{hit.start}\t{hit.end}\t{hit.id}\t{score}\t{hit.strand}\n"


def _tsv(hit: Hit) -> Lines:
    values = (getattr(hit, name) + 1 if name in STARTS else getattr(hit, name) for name in COLUMNS)
    yield hit.start, "\t".join(map(str, values)) + "\n"


def _fasta(hit: Hit) -> Lines:
    known = f" known={hit.known}" if hit.known else ""
    yield hit.start, f">{hit.id} score={hit.score} mfe={hit.mfe}{known}\n{hit.sequence}\n"


class Format(NamedTuple):
    """`lines` gives a hit's lines, each with the position that it sorts by."""

    lines: Callable[[Hit], Lines]
    header: str = ""
    trailer: str = ""


FORMATS = {
    "gff3": Format(_gff3, f"##gff-version 3\n{GFF3_METHOD}{{method}}\n", GFF3_END),
    "bed": Format(_bed),
    "tsv": Format(_tsv, "\t".join(COLUMNS) + "\n"),
    "fasta": Format(_fasta),
}


def format_of(output: str | None, default: str) -> str:
    """The format that a file's name suggests."""
    return _SUFFIXES.get(Path((output or "").removesuffix(".gz")).suffix, default)


class Sorter:
    """Holds back a hit's arms while an overlapping hit may yet start before them."""

    def __init__(self, format: Format) -> None:
        self._lines = format.lines
        self._held: list[tuple[int, int, str]] = []
        self._order = count()
        self._seqid = ""

    def push(self, hit: Hit) -> str:
        """The text that is now certain to come next."""
        text = "" if hit.seqid == self._seqid else self.drain()
        self._seqid = hit.seqid
        for start, line in self._lines(hit):
            heapq.heappush(self._held, (start, next(self._order), line))
        while self._held and self._held[0][0] <= hit.start:
            text += heapq.heappop(self._held)[2]
        return text

    def drain(self) -> str:
        held, self._held = self._held, []
        return "".join(line for _, _, line in sorted(held))

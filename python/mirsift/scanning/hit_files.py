"""The files of a scan: what marks them whole, and the way to write them from Python."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any, BinaryIO

from mirsift._io.files import StrPath
from mirsift._io.output import format_of, open_output
from mirsift.loci import FORMATS, Locus, read_loci, write_loci
from mirsift.loci.formats import write_lines
from mirsift.loci.locus import NUMERIC
from mirsift.loci.table import OWN
from mirsift.scanning.hits import COLUMNS, Hit

HIT_FORMATS = (*FORMATS, "html")
METHOD = "Candidate miRNA precursors: "
END = "End of scan"
SHARD = "Shard {} of {} of the scan {}"
CUT_SHORT = "the GFF3 lacks its last line, so the scan or the file may have been cut short"

_SHARD = re.compile(SHARD.format(r"(\d{1,9})", r"(\d{1,9})", r"(\w+)"))


@dataclass(frozen=True)
class HitFile:
    """`cut_short` is true of a GFF3 that has a scan's first lines but not its last."""

    loci: list[Locus]
    columns: Sequence[str] = COLUMNS
    method: str = ""
    cut_short: bool = False

    def write(self, out: BinaryIO, format: str, title: str = "") -> None:
        """GFF3 is sorted; the other formats keep the order of the loci."""
        if format == "html":
            from mirsift.report import render

            warning = f"Warning: {CUT_SHORT}." * self.cut_short
            out.write(render(self.loci, title, self.method, warning).encode(errors="replace"))
            return
        loci = self.loci
        if format == "gff3":
            order = {name: n for n, name in enumerate(dict.fromkeys(each.seqid for each in loci))}
            loci = sorted(loci, key=lambda locus: (order[locus.seqid], locus.span.start))
        comments = [METHOD + self.method] if self.method else []
        write_loci(loci, out, format, columns=self.columns, comments=comments)
        if format == "gff3" and self.method and not self.cut_short:
            write_lines([f"# {END}\n"], out)


def read_hits(path: StrPath, *, to_draw: bool = False) -> HitFile:
    """Read a scan's output, whole or filtered. `to_draw` requires what the report shows."""
    file = read_loci(path)
    _check_shards(path, file.comments)
    first: dict[str, Locus] = {}
    loci = []
    for line, locus in zip(file.lines, file.loci, strict=True):
        with file.locating(line):
            _check(locus, to_draw)
        if (seen := first.setdefault(locus.id, locus)) is locus or seen != locus:
            loci.append(locus)
    if repeats := len(file.loci) - len(loci):
        warnings.warn(f"{path} repeats {repeats:,} hits, which are taken once", stacklevel=2)
    columns = file.columns
    if "seqid" not in columns:
        named = ["name"] * any(locus.name != locus.id for locus in loci)
        columns = list(dict.fromkeys([*COLUMNS, *named, *columns]))
    methods = [text.removeprefix(METHOD) for text in file.comments if text.startswith(METHOD)]
    cut_short = len(methods) > file.comments.count(END)
    if cut_short:
        warnings.warn(CUT_SHORT, stacklevel=2)
    return HitFile(loci, columns, methods[0] if methods else "", cut_short)


def _check_shards(path: StrPath, comments: list[str]) -> None:
    seen = Counter(match.groups() for text in comments if (match := _SHARD.fullmatch(text)))
    scans = dict.fromkeys((count, scan) for _, count, scan in seen)
    for count, scan in scans:
        for index in range(1, int(count) + 1):
            if (times := seen[str(index), count, scan]) != 1:
                fault = f"is there {times} times" if times else "is missing"
                other = ", or is from a scan with other settings" * (not times and len(scans) > 1)
                raise ValueError(
                    f"{path}: shard {index} of {count} {fault}{other}; join every shard once"
                )


def _check(locus: Locus, to_draw: bool) -> None:
    structure = str(locus.columns.get("structure") or "")
    if to_draw:
        needed = {"sequence": locus.sequence, "structure": structure, "score": locus.score}
        needed |= {name: locus.columns.get(name) for name in NUMERIC}
        if lacking := [name for name, value in needed.items() if value in (None, "")]:
            raise ValueError(
                f"no '{lacking[0]}': expected the GFF3 or the TSV that `mirsift scan` writes"
            )
        if not 0 <= (locus.score or 0) <= 1:
            raise ValueError("the score must be from 0 to 1")
    if {len(locus.sequence), len(structure)} - {0, locus.span.length}:
        raise ValueError("the coordinates, sequence and structure differ in length")
    if not _balanced(structure.replace(".", "")):
        raise ValueError("the structure is not balanced dot-bracket notation")


@lru_cache(maxsize=1024)
def _balanced(brackets: str) -> bool:
    depths = list(accumulate((1 if symbol == "(" else -1 for symbol in brackets), initial=0))
    return not brackets.strip("()") and min(depths) == depths[-1] == 0


def write_hits(hits: Iterable[Hit] | Any, path: StrPath, format: str | None = None) -> None:
    """Write hits as the command does, with positions as each format counts them.

    Args:
        hits: what `scan` yields, or a pandas table of it, whose added columns are kept.
        path: the file. A name that ends in `.gz`, `.bgz` or `.zst` is compressed.
        format: `gff3`, `bed`, `tsv`, `csv`, `fasta` or `html`; by default what the name says, or
            else GFF3.
    """
    if format not in (None, *HIT_FORMATS):
        raise ValueError(f"the format must be one of {', '.join(HIT_FORMATS)}, not {format!r}")
    format = format or format_of(path, HIT_FORMATS)
    table: Any = hits
    if hasattr(table, "to_dict"):
        table = table.astype(object).where(table.notna(), None).rename(columns=str)
        columns = list(dict.fromkeys([*COLUMNS, *table.columns]))
        file = HitFile(list(map(_from_row, table.to_dict("records"))), columns)
    else:
        file = HitFile([hit.locus() for hit in hits])
    with open_output(path) as out:
        file.write(out, format, Path(path).name)


def _from_row(row: Mapping[str, Any]) -> Locus:
    if lacking := [name for name in Hit._fields if name not in row]:
        raise ValueError(f"the table of hits has no column '{lacking[0]}'")
    locus = Hit(*(row[name] for name in Hit._fields)).locus()
    if locus.span.length != len(locus.sequence):
        raise ValueError(f"{locus.id}: positions must count from 0, as mirsift.scan gives them")
    added = {key: value for key, value in row.items() if key not in OWN}
    return replace(locus, name=str(row.get("name") or ""), columns=added)

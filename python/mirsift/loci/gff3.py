"""Loci as GFF3: written as miRBase does, and read as miRBase, MirGeneDB and NCBI write it."""

import heapq
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from mirsift.loci.locus import NUMERIC, SIDES, LociFile, Locus, Span, Strand, further_value, number

PRECURSOR = "miRNA_primary_transcript"
_PRECURSORS = {PRECURSOR, "pre_miRNA", "primary_transcript"}
#: Of the attributes that start with a capital, GFF3 allows only its own.
_OWN = {"Alias", "Note", "Dbxref", "Ontology_term"}
_LINKS = ("ID", "Name", "Parent", "Derives_from", "sequence")
_IN_VALUE = re.compile(r"[\x00-\x1f\x7f%;=&\udc80-\udcff]")
#: Most tools do not decode a sequence's name, so only what would break a parser is encoded.
IN_SEQID = re.compile(r"^[#>]|[\x00-\x20\x7f]|%(?=[0-9A-Fa-f]{2})")
_SIDE = re.compile(r"[-_]([53]p)\b")
#: The most precursors that may lie between an arm and the start of its own.
_MAX_NESTED = 100

type Keep = Callable[[str, int], bool]


def lines(loci: Iterable[Locus], keep: Keep | None = None) -> Iterator[str]:
    """Sorted by start if the loci are. `keep` chooses lines by their sequence and start."""
    held: list[tuple[int, int, str]] = []
    order, seqid = count(), ""
    for locus in loci:
        # Arms wait while an overlapping locus may yet start before them.
        while held and (locus.seqid != seqid or held[0][0] <= locus.span.start):
            yield heapq.heappop(held)[2]
        seqid = locus.seqid
        for start, line in _features(locus):
            if keep is None or keep(seqid, start):
                heapq.heappush(held, (start, next(order), line))
    yield from (line for _, _, line in sorted(held))


def _features(locus: Locus) -> Iterator[tuple[int, str]]:
    seqid = _escape(locus.seqid, IN_SEQID)

    def line(kind: str, span: Span, score: float | None, pairs: list[str]) -> tuple[int, str]:
        place = f"{span.first}\t{span.end}\t{'.' if score is None else score}\t{locus.strand}"
        return span.start, f"{seqid}\tmirsift\t{kind}\t{place}\t.\t{';'.join(pairs)}\n"

    def links(feature: Locus, *parents: str) -> list[str]:
        values = zip(_LINKS, (feature.id, feature.name, *parents), strict=False)
        return [f"{key}={_escape(value).replace(',', '%2C')}" for key, value in values]

    further = {"Alias": locus.columns.get("known"), "sequence": locus.sequence, **locus.columns}
    for side in SIDES:
        further.pop(f"name_{side}", None)
    yield line(PRECURSOR, locus.span, locus.score, links(locus) + _pairs(further))
    for arm in locus.arms():
        pairs = links(arm, locus.id, locus.id) + _pairs({"sequence": arm.sequence})
        yield line("miRNA", arm.span, None, pairs)


def _pairs(values: Mapping[str, Any]) -> list[str]:
    """Commas stay, as they separate an attribute's values."""
    pairs = []
    for key, value in values.items():
        text = "" if value is None or value != value else str(value)
        if text:
            tag = _escape(key if key in _OWN else key[:1].lower() + key[1:]).replace(",", "%2C")
            pairs.append(f"{tag}={text.lower() if isinstance(value, bool) else _escape(text)}")
    return pairs


def _escape(text: str, reserved: re.Pattern[str] = _IN_VALUE) -> str:
    return reserved.sub(lambda match: quote(match[0], errors="surrogateescape"), text)


class _Feature(NamedTuple):
    """One line. `attributes` lacks `_LINKS`; `source` is the id that it derives from."""

    id: str
    seqid: str
    span: Span
    strand: Strand
    name: str
    source: str
    sequence: str
    attributes: dict[str, str]


def read(file: LociFile, rows: Iterable[tuple[int, list[str]]]) -> None:
    """Arms may come before or after their precursor, or have been filtered out."""
    arms: list[_Feature] = []
    others = set()
    for line, cells in rows:
        with file.locating(line):
            if len(cells) < 9:
                raise ValueError(f"GFF3 has 9 columns between tabs, but this has {len(cells)}")
            if cells[2] in _PRECURSORS:
                file.add(line, _precursor(_feature(cells), cells[5]))
                continue
            others.add(cells[2])
            if cells[2] == "miRNA":
                arms.append(_feature(cells))
    if others and not file.loci:
        raise ValueError(
            f"{file.path} has no {PRECURSOR} or pre_miRNA, only {', '.join(sorted(others)[:5])}"
        )
    file.loci = _with_arms(file.loci, arms)
    file.columns = list(dict.fromkeys(key for locus in file.loci for key in locus.columns))


def _feature(cells: list[str]) -> _Feature:
    seqid, _, _, first, last, _, strand, _, text = cells[:9]
    pairs = [pair.strip(" ").partition("=") for pair in text.split(";")]
    found = {key: value for key, _, value in pairs if value}
    if "%" in text or "%" in seqid:
        unescape = partial(unquote, errors="surrogateescape")
        seqid, found = unescape(seqid), {unescape(k): unescape(v) for k, v in found.items()}
    id, name, parent, source, sequence = [found.pop(key, "") for key in _LINKS]
    span = Span.parse(first, last, origin=1)
    return _Feature(
        id, seqid, span, Strand.parse(strand), name or id, source or parent, sequence, found
    )


def _precursor(feature: _Feature, score: str) -> Locus:
    id, seqid, span, strand, name, _, sequence, found = feature
    if known := found.get("known"):
        # These repeat `known`: mirsift 0.1 gave a hit the name of its first known mature.
        name = "" if name == known.split(",")[0] else name
        found = {key: value for key, value in found.items() if (key, value) != ("Alias", known)}
    columns = {k: number(v, k) if k in NUMERIC else further_value(v) for k, v in found.items()}
    value = None if score == "." else number(score, "the score")
    return Locus(id, seqid, span, strand, name, value, sequence, columns=columns)


def _with_arms(loci: list[Locus], arms: list[_Feature]) -> list[Locus]:
    """Give each arm to the precursor around it that it names, or whose name is most like its own.

    Links alone will not do: MirGeneDB has none, and miRBase's point to a precursor's first copy.
    """
    starts: dict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)
    named: dict[tuple[str, str, str], list[tuple[int, int]]] = defaultdict(list)
    for start, index in sorted((locus.span.start, index) for index, locus in enumerate(loci)):
        locus = loci[index]
        starts[locus.seqid, locus.strand].append((start, index))
        named[locus.id, locus.seqid, locus.strand].append((start, index))
    longest = max((locus.span.length for locus in loci), default=0)

    def around(middle: int, row: list[tuple[int, int]]) -> list[int]:
        stop = bisect_right(row, (middle, len(loci)))
        near = row[max(stop - _MAX_NESTED, bisect_right(row, (middle - longest, 0))) : stop]
        return [index for _, index in near if middle < loci[index].span.end]

    chosen: list[dict[str, _Feature]] = [{} for _ in loci]
    # An arm whose name gives its side goes first: some precursors have more than two.
    for arm in sorted(arms, key=lambda arm: not _SIDE.search(arm.name)):
        middle = sum(arm.span) // 2
        near = around(middle, named.get((arm.source, arm.seqid, arm.strand), []))
        fits = {
            i: _fit(arm, loci[i]) for i in near or around(middle, starts[arm.seqid, arm.strand])
        }
        best = max(fits.values(), default=0)
        for index, fit in fits.items():
            if fit == best > 0 and arm.span.length:
                chosen[index].setdefault(_side(arm, loci[index]), arm)
    return list(map(_completed, loci, chosen, strict=True))


def _completed(locus: Locus, arms: dict[str, _Feature]) -> Locus:
    arm_5p, arm_3p = [arms[side].span if side in arms else None for side in SIDES]
    names = {
        f"name_{side}": arms[side].name
        for side in SIDES
        if side in arms and arms[side].name not in ("", locus.arm_name(side))
    }
    return replace(locus, arm_5p=arm_5p, arm_3p=arm_3p, columns={**locus.columns, **names})


def _fit(arm: _Feature, locus: Locus) -> int:
    """How surely an arm belongs to a precursor around it; 0 if it belongs to another."""
    if arm.source:
        return (
            2 if arm.source == locus.id else arm.source in (locus.columns.get("Alias"), locus.name)
        )
    stem = locus.name.lower().removesuffix("_pre")
    return 1 + (_SIDE.split(arm.name.lower())[0] == stem)


def _side(arm: _Feature, locus: Locus) -> str:
    """By position; mirsift's own ids say so, wherever a long loop puts the middle."""
    if arm.id in (f"{locus.id}_5p", f"{locus.id}_3p"):
        return arm.id[-2:]
    return "5p" if (sum(arm.span) < sum(locus.span)) == (locus.strand == Strand.FORWARD) else "3p"

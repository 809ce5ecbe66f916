"""The record of a locus, whatever found it and whichever format holds it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple, Self

from mirsift._io.files import StrPath

SIDES = ("5p", "3p")
#: The further columns that hold a number wherever they occur.
NUMERIC = ("mfe", "false_per_mb", "masked")
MAX_LOCI = 500_000


class Strand(StrEnum):
    FORWARD = "+"
    REVERSE = "-"

    @classmethod
    def parse(cls, text: str) -> Self:
        """From a cell, in which an editor may have turned the minus into a dash."""
        try:
            return cls("-" if text in ("\u2212", "\u2013", "\u2014") else text)
        except ValueError:
            raise ValueError(f"the strand is {text!r}, not '+' or '-'") from None


class Span(NamedTuple):
    """Positions on the forward strand, as for a Python slice."""

    start: int
    end: int

    @classmethod
    def parse(cls, start: str | float, end: str | float, *, origin: int, part: str = "") -> Self:
        """From a file's two cells. `origin` is what it calls a sequence's first base."""
        span = cls(_whole(start, f"start{part}") - origin, _whole(end, f"end{part}"))
        if not 0 <= span.start <= span.end:
            raise ValueError(f"{span.start + origin} to {span.end} is not an interval")
        return span

    @property
    def first(self) -> int:
        """The start, counted from 1. `end` is then the last base."""
        return self.start + 1

    @property
    def length(self) -> int:
        return self.end - self.start

    def holds(self, other: Span) -> bool:
        return self.start <= other.start and other.end <= self.end

    def within(self, outer: Span, strand: str) -> slice:
        """Where this lies in the sequence of `outer`, read 5' to 3' on `strand`."""
        if strand == Strand.FORWARD:
            return slice(self.start - outer.start, self.end - outer.start)
        return slice(outer.end - self.end, outer.end - self.start)


@dataclass(frozen=True, slots=True)
class Locus:
    """A precursor and its arms.

    Attributes:
        id: unique; by default `place_id`.
        name: GFF3's `Name`, BED's name and FASTA's id; by default the id.
        sequence: RNA, 5' to 3'; empty if it is not known.
        columns: any further values, in order; `None` is empty. `name_5p` and `name_3p` name the
            arms, which are otherwise the locus's name with `_5p` and `_3p`.
    """

    id: str
    seqid: str
    span: Span
    strand: Strand
    name: str = ""
    score: float | None = None
    sequence: str = ""
    arm_5p: Span | None = None
    arm_3p: Span | None = None
    columns: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "id", self.id or place_id(self.seqid, self.span, self.strand))
        object.__setattr__(self, "name", self.name or self.id)

    def arm(self, side: str) -> Span | None:
        """The arm `5p` or `3p`."""
        return self.arm_5p if side == "5p" else self.arm_3p

    def arm_name(self, side: str) -> str:
        return str(self.columns.get(f"name_{side}") or f"{self.name}_{side}")

    def arm_sequence(self, side: str) -> str:
        """Empty unless the arm is known and lies within the sequence."""
        arm = self.arm(side)
        if arm is None or not self.span.holds(arm) or len(self.sequence) != self.span.length:
            return ""
        return self.sequence[arm.within(self.span, self.strand)]

    def arms(self) -> list[Locus]:
        """The arms that are known, each as a locus of its own."""
        return [
            Locus(
                f"{self.id}_{side}",
                self.seqid,
                arm,
                self.strand,
                self.arm_name(side),
                sequence=self.arm_sequence(side),
            )
            for side in SIDES
            if (arm := self.arm(side))
        ]


@dataclass
class LociFile:
    """What a file holds: loci with their lines, its columns in order, and its comment lines."""

    path: StrPath
    loci: list[Locus] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)

    def add(self, line: int, locus: Locus) -> None:
        if not locus.seqid or not locus.span.length:
            raise ValueError("a locus needs a sequence's name, and a length")
        if len(self.loci) == MAX_LOCI:
            raise ValueError(f"over {MAX_LOCI:,} loci, the limit; filter the file first")
        self.loci.append(locus)
        self.lines.append(line)

    @contextmanager
    def locating(self, line: int) -> Iterator[None]:
        """Adds the file and the line to a `ValueError`."""
        try:
            yield
        except ValueError as error:
            raise ValueError(f"{self.path}, line {line}: {error}") from None


def place_id(seqid: str, span: Span, strand: str) -> str:
    """`seqid:first-last:strand`, counted from 1."""
    return f"{seqid}:{span.first}-{span.end}:{strand}"


def further_value(text: str) -> str | float:
    """A further column's cell. It stays text, unless a table would then quote a negative number."""
    try:
        return float(text) if text.startswith("-") and text[-1].isdigit() else text
    except ValueError:
        return text


def number(text: str | float, what: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = float("nan")
    if not abs(value) < float("inf"):
        raise ValueError(f"{what} is {text!r}, which is not a finite number")
    return value


def _whole(text: str | float, what: str) -> int:
    if isinstance(text, str) and text.isdecimal() and len(text) < 16:
        return int(text)
    value = number(text, what)
    if not value.is_integer() or value > 2**53:
        raise ValueError(f"{what} is {text!r}, which is not a whole number")
    return int(value)

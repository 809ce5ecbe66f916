"""A precursor at its place in a genome, with the sequence around it."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple, Self

from mirsift._core.chunks import Piece
from mirsift.loci import Locus, Span, Strand
from mirsift.scanning.sources import as_rna

#: The bases beyond its arms that a gene includes, in animals and in plants.
FLANKS = (10, 30)
#: The bases that are kept on either side of a precursor.
CONTEXT = 40

# Overlaps are looked for in bins of this many bases.
_BIN = 1024
# Neighbours may share this many bases.
_TOUCHING = 10


class Stretch(NamedTuple):
    """Part of a sequence, as RNA that runs 5' to 3' on its strand."""

    seqid: str
    strand: str
    span: Span
    rna: str

    @classmethod
    def around(cls, piece: Piece, start: int, end: int, strand: str) -> Self:
        """A part of a piece, with its `CONTEXT`."""
        first = max(start - CONTEXT, 0)
        letters = piece.cut(first, end + CONTEXT)
        span = Span(piece.offset + first, piece.offset + first + len(letters))
        return cls(piece.name, str(strand), span, as_rna(letters, strand == Strand.REVERSE))

    def cut(self, span: Span) -> str:
        return self.rna[span.within(self.span, self.strand)]

    def flanks(self, span: Span) -> tuple[str, str]:
        """All that lies 5' and 3' of `span`."""
        inside = span.within(self.span, self.strand)
        return self.rna[: max(inside.start, 0)], self.rna[inside.stop :]

    def widened(self, span: Span, flank: int) -> Span:
        """With up to `flank` bases on each side, short of an end or an unknown base."""
        before, after = self.flanks(span)
        sides = [len(text[:flank].partition("N")[0]) for text in (before[::-1], after)]
        left, right = sides if self.strand == Strand.FORWARD else sides[::-1]
        return Span(span.start - left, span.end + right)


class Hairpin(NamedTuple):
    """Both arms, and which is the mature: `5p` or `3p`."""

    stretch: Stretch
    arm_5p: Span
    arm_3p: Span
    mature_arm: str

    @property
    def span(self) -> Span:
        """From the start of one arm to the end of the other."""
        return Span(min(*self.arm_5p, *self.arm_3p), max(*self.arm_5p, *self.arm_3p))

    @property
    def sequence(self) -> str:
        return self.stretch.cut(self.span)

    @property
    def mature(self) -> Span:
        return self.arm_5p if self.mature_arm == "5p" else self.arm_3p

    @property
    def place(self) -> Place:
        return Place(self.stretch.seqid, self.stretch.strand, self.span)

    def locus(self, kingdom: int) -> Locus:
        """With its flanks."""
        stretch = self.stretch
        span = stretch.widened(self.span, FLANKS[kingdom])
        return Locus(
            "",
            stretch.seqid,
            span,
            Strand(stretch.strand),
            sequence=stretch.cut(span),
            arm_5p=self.arm_5p,
            arm_3p=self.arm_3p,
        )


class Place(NamedTuple):
    seqid: str
    strand: str
    span: Span

    @classmethod
    def of(cls, locus: Locus) -> Self:
        return cls(locus.seqid, str(locus.strand), locus.span)

    @property
    def antisense(self) -> Place:
        return self._replace(strand="-" if self.strand == "+" else "+")


class Places[Item]:
    """Things by where they lie. Two are at one locus if they share over half of the shorter."""

    def __init__(self, items: Iterable[tuple[Place, Item]] = ()) -> None:
        self._bins: dict[tuple[str, str, int], list[tuple[Span, Item]]] = defaultdict(list)
        for place, item in items:
            self.add(place, item)

    def add(self, place: Place, item: Item) -> None:
        for number in _bins(place.span):
            self._bins[place.seqid, place.strand, number].append((place.span, item))

    def at(self, place: Place) -> list[Item]:
        """Those at this locus, on its strand."""
        own = place.span
        return self._select(
            place,
            lambda span: 2 * _shared(own, span) > min(own.length, span.length),
        )

    def crossing(self, place: Place) -> list[Item]:
        """Those on its strand that share more with it than neighbours do."""
        return self._select(place, lambda span: _shared(place.span, span) > _TOUCHING)

    def beside(self, place: Place, reach: int) -> list[Item]:
        """Those on its strand that lie within `reach` and hardly overlap it."""
        own = place.span
        around = place._replace(span=Span(max(own.start - reach, 0), own.end + reach))
        return self._select(around, lambda span: -reach < _shared(own, span) <= _TOUCHING)

    def _select(self, place: Place, wanted: Callable[[Span], bool]) -> list[Item]:
        bins = (self._bins.get((place.seqid, place.strand, n), ()) for n in _bins(place.span))
        return list(
            {id(item): item for held in bins for span, item in held if wanted(span)}.values()
        )


def _bins(span: Span) -> range:
    return range(span.start // _BIN, span.end // _BIN + 1)


def _shared(first: Span, second: Span) -> int:
    """The bases in both, or less than 0 by the distance between them."""
    return min(first.end, second.end) - max(first.start, second.start)

"""What a scan finds."""

from typing import NamedTuple

from mirsift.loci import Locus, Span, Strand

#: The columns of a scan's table.
COLUMNS = (
    *("id", "seqid", "start", "end", "strand", "score", "sequence", "structure", "mfe"),
    *("false_per_mb", "masked", "start_5p", "end_5p", "start_3p", "end_3p", "known"),
    *("sequence_5p", "sequence_3p"),
)
_FURTHER = ("structure", "mfe", "false_per_mb", "masked", "known")


class Hit(NamedTuple):
    """A candidate precursor. Positions are on the forward strand, as for a Python slice.

    Attributes
    ----------
    id : ``seqid:first-last:strand``, counted from 1.
    score : From 0 to 1.
    sequence, structure, mfe : The RNA, 5' to 3', and its best fold, in kcal/mol.
    false_per_mb : The false calls to expect in a megabase, at this score or above.
    masked : The fraction of the hit that is in lower case.
    start_5p, end_5p, start_3p, end_3p : The mature arms: predicted, or a known mature miRNA.
    known : The names of the known mature miRNAs that it carries, joined by commas.
    """

    id: str
    seqid: str
    start: int
    end: int
    strand: str
    score: float
    sequence: str
    structure: str
    mfe: float
    false_per_mb: float
    masked: float
    start_5p: int
    end_5p: int
    start_3p: int
    end_3p: int
    known: str

    @property
    def arms(self) -> tuple[slice, slice]:
        """Where the 5p and 3p arms lie in `sequence`."""
        return self._inside(self.start_5p, self.end_5p), self._inside(self.start_3p, self.end_3p)

    @property
    def sequence_5p(self) -> str:
        return self.sequence[self.arms[0]]

    @property
    def sequence_3p(self) -> str:
        return self.sequence[self.arms[1]]

    def locus(self) -> Locus:
        """The record that every format is written from."""
        return Locus(
            self.id,
            self.seqid,
            Span(self.start, self.end),
            Strand(self.strand),
            score=self.score,
            sequence=self.sequence,
            arm_5p=Span(self.start_5p, self.end_5p),
            arm_3p=Span(self.start_3p, self.end_3p),
            columns={name: getattr(self, name) for name in _FURTHER},
        )

    def _inside(self, start: int, end: int) -> slice:
        return Span(start, end).within(Span(self.start, self.end), self.strand)


class Findings(NamedTuple):
    """The result of one chunk. `bases` leaves out N, and `masked` of them are in lower case."""

    hits: list[Hit]
    bases: int
    masked: int

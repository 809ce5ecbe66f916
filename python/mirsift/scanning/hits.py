"""What a scan finds."""

from typing import NamedTuple


class Hit(NamedTuple):
    """A candidate precursor. Positions are on the forward strand, as for a Python slice.

    Attributes
    ----------
    id : ``seqid:first-last:strand``, counted from 1.
    score : From 0 to 1.
    sequence, structure, mfe : The RNA, 5' to 3', and its best fold, in kcal/mol.
    false_per_mb : The false calls to expect in a megabase, at this score or above.
    masked : The fraction of the hit that is in lower case.
    start_5p, end_5p, start_3p, end_3p : The predicted mature arms.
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

    def _inside(self, start: int, end: int) -> slice:
        if self.strand == "+":
            return slice(start - self.start, end - self.start)
        return slice(self.end - end, self.end - start)


class Findings(NamedTuple):
    """The result of one chunk. `bases` leaves out N, and `masked` of them are in lower case."""

    hits: list[Hit]
    bases: int
    masked: int

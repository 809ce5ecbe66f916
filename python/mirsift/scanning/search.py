"""What to look for, and the scan of one chunk."""

import hashlib
import math
import string
from dataclasses import dataclass
from typing import Self

from mirsift._core import __version__
from mirsift._core.cascade import Scanner
from mirsift._core.scan import Found, margin, scan_pieces
from mirsift._io.files import StrPath
from mirsift.models import Model, load_model
from mirsift.models.scanner import Cascade
from mirsift.models.storage import serialise
from mirsift.scanning.chunks import Chunk, Piece
from mirsift.scanning.hits import Findings, Hit
from mirsift.scanning.known import Known
from mirsift.scanning.sources import as_rna, from_fasta

SCORE_DIGITS = 6
# A hit's ends are predicted, so a known mature miRNA may stick out by a few bases.
KNOWN_SLACK = 4

_LOWER_CASE = string.ascii_lowercase.encode()


@dataclass(frozen=True)
class Search:
    """All that decides the hits of a chunk."""

    model: Model
    min_score: float
    skip_masked: bool
    known: Known

    @classmethod
    def prepare(
        cls,
        model: StrPath | Model,
        min_score: float | None,
        max_false_per_mb: float | None,
        skip_masked: bool,
        known: StrPath | None,
    ) -> Self:
        """From the arguments of `mirsift.scan`."""
        model = load_model(model, job="scan")
        if min_score is not None and max_false_per_mb is not None:
            raise ValueError("give a minimum score or a rate of false calls, not both")
        if min_score is not None and not 0 <= min_score <= 1:
            raise ValueError(f"the minimum score must be from 0 to 1, not {min_score}")
        if max_false_per_mb is not None:
            if not 0 < max_false_per_mb < math.inf:
                raise ValueError(f"the rate of false calls must be above 0, not {max_false_per_mb}")
            min_score = _round_up(_scanner(model).score_at(max_false_per_mb))
        elif min_score is None:
            min_score = _round_up(model.threshold)
        matures = Known(from_fasta([] if known is None else [known]))
        if known is not None and not matures.matures:
            raise ValueError(f"{known} holds no mature miRNAs")
        return cls(model, float(min_score), bool(skip_masked), matures)

    @property
    def margin(self) -> int:
        return margin(_scanner(self.model))

    @property
    def false_per_mb(self) -> float:
        return _scanner(self.model).false_per_mb(self.min_score)

    @property
    def method(self) -> str:
        """One line for headers and summaries."""
        return (
            f"mirsift {__version__}, model {self.model.name} version {self.model.version}, "
            f"score at least {self.min_score} "
            f"(expected false calls per Mb: {self.false_per_mb:.3g})"
        )

    def describe(self) -> dict[str, object]:
        """What a resumed scan must have in common with this one."""
        return {
            "mirsift's version": __version__,
            "the model": hashlib.sha256(serialise(self.model.step, {})).hexdigest(),
            "the threshold": self.min_score,
            "--skip-masked": self.skip_masked,
            "--known": hashlib.sha256(ascii(self.known.matures).encode()).hexdigest(),
        }

    def scan(self, chunk: Chunk) -> Findings:
        """Scan on the calling thread, without the GIL."""
        # The threshold applies to the score as printed, so a hit passes at its own score.
        lowest = max(self.min_score - 10**-SCORE_DIGITS, 0)
        pieces = [(piece.letters, piece.own, piece.wanted) for piece in chunk]
        found, bases, masked = scan_pieces(_scanner(self.model), pieces, lowest, self.skip_masked)
        hits = (self._hit(chunk[each.piece], each) for each in found)
        return Findings([hit for hit in hits if hit.score >= self.min_score], bases, masked)

    def _hit(self, piece: Piece, found: Found) -> Hit:
        first, last = found.span
        letters = piece.letters[first:last]
        around = piece.letters[max(first - KNOWN_SLACK, 0) : last + KNOWN_SLACK]
        start, end, start_5p, end_5p, start_3p, end_3p = (
            piece.offset + at for at in (first, last, *found.arm_5p, *found.arm_3p)
        )
        strand = "-" if found.reverse else "+"
        return Hit(
            id=f"{piece.name}:{start + 1}-{end}:{strand}",
            seqid=piece.name,
            start=start,
            end=end,
            strand=strand,
            score=round(found.score, SCORE_DIGITS),
            sequence=as_rna(letters, found.reverse),
            structure=found.structure,
            mfe=found.mfe,
            false_per_mb=float(f"{found.false_per_mb:.3g}"),
            masked=round(1 - len(letters.translate(None, _LOWER_CASE)) / len(letters), 3),
            start_5p=start_5p,
            end_5p=end_5p,
            start_3p=start_3p,
            end_3p=end_3p,
            known=",".join(self.known.names(as_rna(around, found.reverse))),
        )


def _round_up(score: float) -> float:
    scale: int = 10**SCORE_DIGITS
    return math.ceil(round(score * scale, 3)) / scale


def _scanner(model: Model) -> Scanner:
    if not isinstance(model.step, Cascade):
        raise ValueError(f"model '{model.name}' cannot scan")
    return model.step.scanner

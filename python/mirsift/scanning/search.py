"""What to look for, and the scan of one chunk."""

import hashlib
import heapq
import math
import string
import warnings
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Self

from mirsift._core import __version__
from mirsift._core.cascade import Scanner
from mirsift._core.chunks import Chunk, Piece
from mirsift._core.scan import Found, margin, scan_chunk
from mirsift._io.files import Paths, StrPath
from mirsift.folding import fold
from mirsift.loci.locus import Span, Strand, place_id
from mirsift.models import Model, load_model
from mirsift.models.scanner import Cascade
from mirsift.models.storage import serialise
from mirsift.scanning.hits import Findings, Hit
from mirsift.scanning.known import Known
from mirsift.scanning.sources import as_rna

SCORE_DIGITS = 6
# A hit's ends are predicted, so a known mature miRNA may stick out by a few bases.
KNOWN_SLACK = 4
# A shorter sequence may leave a precursor too little of the flanks by which it is judged.
MIN_SEQUENCE = 200

_LOWER_CASE = string.ascii_lowercase.encode()


@dataclass(frozen=True)
class HairpinSearch:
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
        known: Paths | None,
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
        return cls(model, float(min_score), bool(skip_masked), Known(known))

    @property
    def margin(self) -> int:
        return margin(_scanner(self.model)) + KNOWN_SLACK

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
            "the model": hashlib.sha256(serialise(self.model.step, {})).hexdigest(),
            "the threshold": self.min_score,
            "--skip-masked": self.skip_masked,
            "--known": hashlib.sha256(ascii(self.known.matures).encode()).hexdigest(),
        }

    def scan(self, chunk: Chunk) -> Findings:
        """Scan on the calling thread, without the GIL."""
        # The threshold applies to the score as printed, so a hit passes at its own score.
        lowest = max(self.min_score - 10**-SCORE_DIGITS, 0)
        found, bases, masked = scan_chunk(_scanner(self.model), chunk, lowest, self.skip_masked)
        hits = (self._hit(chunk[each.piece], each) for each in found)
        return Findings([hit for hit in hits if hit and hit.score >= self.min_score], bases, masked)

    def in_order(self, hits: Iterable[Hit]) -> Iterator[Hit]:
        """The hits of successive chunks, sorted again where known matures have moved their ends."""
        if not self.known.matures:
            yield from hits
            return
        for _, same_sequence in groupby(hits, attrgetter("seqid")):
            held: list[tuple[int, int, str, Hit]] = []
            for hit in same_sequence:
                heapq.heappush(held, (hit.start, hit.end, hit.strand, hit))
                while held[0][0] < hit.start - KNOWN_SLACK:
                    yield heapq.heappop(held)[3]
            yield from (each[3] for each in sorted(held))

    def _hit(self, piece: Piece, found: Found) -> Hit | None:
        """`None` if a known mature carries it out of the part that is wanted."""
        span, structure, mfe = Span(*found.span), found.structure, found.mfe
        strand = Strand.REVERSE if found.reverse else Strand.FORWARD
        names, arms = self._known_arms(piece, found)
        if not all(map(span.holds, arms)):
            span = Span(
                min(span.start, *(a for a, _ in arms)), max(span.end, *(b for _, b in arms))
            )
            if not any(Span(*wanted).holds(span) for wanted in piece.wanted):
                return None
            folded = fold([as_rna(piece.cut(*span), found.reverse)], n_jobs=1)
            structure, mfe = folded.structures[0], float(folded.energies[0])
        letters = piece.cut(*span)
        start, end, start_5p, end_5p, start_3p, end_3p = (
            piece.offset + at for at in (*span, *arms[0], *arms[1])
        )
        return Hit(
            id=place_id(piece.name, Span(start, end), strand),
            seqid=piece.name,
            start=start,
            end=end,
            strand=strand.value,
            score=round(found.score, SCORE_DIGITS),
            sequence=as_rna(letters, found.reverse),
            structure=structure,
            mfe=mfe,
            false_per_mb=float(f"{found.false_per_mb:.3g}"),
            masked=round(1 - len(letters.translate(None, _LOWER_CASE)) / len(letters), 3),
            start_5p=start_5p,
            end_5p=end_5p,
            start_3p=start_3p,
            end_3p=end_3p,
            known=",".join(dict.fromkeys(names)),
        )

    def _known_arms(self, piece: Piece, found: Found) -> tuple[list[str], list[Span]]:
        """The known matures in a hit, and its arms: on each side the first of them, if any."""
        predicted = [Span(*found.arm_5p), Span(*found.arm_3p)]
        start = max(found.span[0] - KNOWN_SLACK, 0)
        around = piece.cut(start, found.span[1] + KNOWN_SLACK)
        end, arms = start + len(around), list(predicted)
        matches = self.known.matches(as_rna(around, found.reverse))
        for _, a, b in reversed(matches):
            mature = Span(end - b, end - a) if found.reverse else Span(start + a, start + b)
            distances = [abs(sum(mature) - sum(arm)) for arm in predicted]
            arms[distances.index(min(distances))] = mature
        return [match.name for match in matches], arms


def warn_of_short_sequences(lengths: Mapping[str, int], with_hits: Container[str]) -> None:
    """Hairpins that were cut out already are a job for `classify`."""
    if count := sum(0 < n < MIN_SEQUENCE and name not in with_hits for name, n in lengths.items()):
        warnings.warn(
            f"{count:,} of {len(lengths):,} sequences are too short to scan (under {MIN_SEQUENCE} "
            "nt), as a hairpin is judged with its flanks; to test hairpins that are cut out "
            "already, use `mirsift classify`",
            stacklevel=2,
        )


def _round_up(score: float) -> float:
    scale: int = 10**SCORE_DIGITS
    return math.ceil(round(score * scale, 3)) / scale


def _scanner(model: Model) -> Scanner:
    if not isinstance(model.step, Cascade):
        raise ValueError(f"model '{model.name}' cannot scan")
    return model.step.scanner

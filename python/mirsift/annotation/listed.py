"""An existing annotation, whose loci are vetted and counted under their own names."""

import hashlib
import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from mirsift._core.chunks import Chunk
from mirsift._io.files import StrPath
from mirsift.annotation.families.weighing import Candidate
from mirsift.annotation.genes import Gene
from mirsift.annotation.hairpins import CONTEXT, Stretch
from mirsift.annotation.reads import Call
from mirsift.loci import Locus, read_loci
from mirsift.loci.intervals import check_names
from mirsift.loci.locus import SIDES

#: The longest that can be folded.
MAX_LENGTH = 5000


class Listed:
    """The loci of a file, and the search that fetches their sequence."""

    def __init__(self, path: StrPath) -> None:
        self.path, file = path, read_loci(path)
        self.loci, self._lines = file.loci, file.lines
        self._starts: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for number, locus in enumerate(self.loci):
            if locus.span.length > MAX_LENGTH:
                raise ValueError(
                    f"{self._locate(number)} has {locus.span.length:,} bases, which is no miRNA "
                    f"precursor (at most {MAX_LENGTH:,})"
                )
            self._starts[locus.seqid].append((locus.span.start, number))
        for starts in self._starts.values():
            starts.sort()
        self.margin = CONTEXT + max((locus.span.length for locus in self.loci), default=0)

    def _locate(self, number: int) -> str:
        return f"{self.path}, line {self._lines[number]}: '{self.loci[number].name}'"

    def describe(self) -> dict[str, object]:
        places = [(locus.seqid, *locus.span, str(locus.strand)) for locus in self.loci]
        return {"--loci": hashlib.sha256(ascii(places).encode()).hexdigest()}

    def scan(self, chunk: Chunk) -> list[tuple[int, Stretch]]:
        found = []
        for piece in map(chunk.__getitem__, range(len(chunk))):
            starts = self._starts.get(piece.name, [])
            first, last = (bisect_left(starts, (piece.offset + at, 0)) for at in piece.own)
            for _, number in starts[first:last]:
                locus = self.loci[number]
                start, end = (at - piece.offset for at in locus.span)
                found.append((number, Stretch.around(piece, start, end, locus.strand)))
        return found

    def fetched(
        self, stretches: Mapping[int, Stretch], lengths: Mapping[str, int]
    ) -> Iterator[tuple[Locus, Stretch]]:
        """Each locus with the genome's sequence. Those on sequences that it lacks get a warning."""
        check_names(self.path, self._starts, lengths)
        for number, locus in enumerate(self.loci):
            if locus.seqid not in lengths:
                continue
            if locus.span.end > lengths[locus.seqid]:
                raise ValueError(
                    f"{self._locate(number)} runs past the end of '{locus.seqid}', which has "
                    f"{lengths[locus.seqid]:,} bases; is it from another assembly?"
                )
            stretch = stretches[number]
            yield replace(locus, id="", sequence=stretch.cut(locus.span)), stretch


def vet(
    locus: Locus, stretch: Stretch, candidate: Candidate | None, call: Call | None, kingdom: int
) -> Gene:
    """A listed locus keeps its own ends and arms. Evidence supplies an arm that it lacks."""
    arms = {side: locus.arm(side) for side in SIDES}
    listed = [side for side in SIDES if arms[side]]
    mature_arm = listed[0] if len(listed) == 1 else str(locus.columns.get("mature_arm") or "")
    if candidate is None and call is None:
        reason = "it matches no known family, and no stack of reads lies on it"
        return Gene(locus, stretch, mature_arm * (mature_arm in listed), -math.inf, reason=reason)
    gene = Gene.weigh(candidate, call, kingdom)
    if not gene.reason:
        mature_arm = gene.mature_arm
        for side in SIDES:
            arm = gene.locus.arm(side)
            taken = [arms[other] for other in listed]
            if arm and side not in listed and locus.span.holds(arm):
                apart = all(o is None or o.end <= arm.start or arm.end <= o.start for o in taken)
                arms[side] = arm if apart else None
    locus = replace(locus, arm_5p=arms["5p"], arm_3p=arms["3p"])
    return replace(
        gene, locus=locus, stretch=stretch, mature_arm=mature_arm * bool(arms.get(mature_arm))
    )

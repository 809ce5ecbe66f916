"""What placed reads say of an annotation's loci. With no reads, they say nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

from mirsift.annotation import reads
from mirsift.annotation.hairpins import Stretch
from mirsift.loci import Locus, Span
from mirsift.models import Model


@dataclass(frozen=True)
class ReadEvidence:
    placed: reads.Placed | None
    model: Model
    is_plant: bool
    threads: int

    def calls(self) -> list[reads.Call]:
        if self.placed is None:
            return []
        return self.placed.calls(self.model, self.threads, plant=self.is_plant)

    def vet(self, loci: Sequence[tuple[Stretch, Span]]) -> list[reads.Call | None]:
        if self.placed is None:
            return [None] * len(loci)
        sites = [
            reads.Site(around.seqid, around.strand, *span, around.cut(span), *around.flanks(span))
            for around, span in loci
        ]
        return self.placed.vet(sites, self.model, self.threads, plant=self.is_plant)

    def count(self, genes: Sequence[tuple[Locus, Stretch]]) -> reads.Counted | None:
        if self.placed is None:
            return None
        return self.placed.count([_countable(*gene) for gene in genes])


def _countable(locus: Locus, around: Stretch) -> reads.Gene:
    def inside(arm: Span | None) -> tuple[int, int] | None:
        if arm is None or not locus.span.holds(arm):
            return None
        part = arm.within(locus.span, locus.strand)
        return part.start, part.stop

    arms = inside(locus.arm_5p), inside(locus.arm_3p)
    flanks = around.flanks(locus.span)
    mature, names = locus.columns["mature_arm"], (locus.arm_name("5p"), locus.arm_name("3p"))
    return reads.Gene(locus.name, locus.sequence, *flanks, *arms, mature, names)

"""From the evidence of families and of reads to genes, and to near misses with their reasons."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from mirsift.annotation.families.weighing import Candidate
from mirsift.annotation.hairpins import Hairpin, Place, Places, Stretch
from mirsift.annotation.reads import Call
from mirsift.loci import Locus, Span

#: Reads show that a hairpin is a miRNA, but not whose relative. So they count for no more than
#: these log-odds towards its family,
MAX_READ_SUPPORT = 5.0
# and only if an arm starts within this many bases of where the family has it.
_SAME_ARM = 3
# Near misses that are listed for one family.
_MISSES_PER_FAMILY = 20
# Of two genes opposite each other, the weaker must be at least this like its own family.
_ANTISENSE_LIKENESS = 0.6


@dataclass(frozen=True)
class Gene:
    """A locus and its evidence. `reason` is empty unless that falls short.

    Attributes:
        stretch: the locus with its flanks.
        mature_arm: `5p`, `3p`, or empty if nothing tells.
        candidate: the best match of a family here; `has_family` says whether it holds.
        call: what the reads show here; `has_reads` says whether that is a miRNA's pattern.
    """

    locus: Locus
    stretch: Stretch
    mature_arm: str
    log_odds: float
    candidate: Candidate | None = None
    call: Call | None = None
    has_family: bool = False
    has_reads: bool = False
    reason: str = ""

    @classmethod
    def weigh(cls, candidate: Candidate | None, call: Call | None, kingdom: int) -> Self:
        """The gene that one or both kinds of evidence at a locus make."""
        has_reads = bool(call and call.arm_3p and (call.supported or call.log_odds >= 0))
        has_family, log_odds, reasons = False, -math.inf, []
        if call is not None:
            hairpin, log_odds, reasons = _hairpin(call), call.log_odds, [call.reason]
        if candidate is not None:
            own, gain = candidate.match.hairpin, 0.0
            if call is not None and has_reads and _share_an_arm(own, hairpin):
                gain = max(call.read_log_odds, 0)
            has_family = (
                not candidate.veto and candidate.log_odds + min(gain, MAX_READ_SUPPORT) >= 0
            )
            # Reads at other cuts, too few to make a gene, leave the family's in place.
            has_reads = has_reads and (gain > 0 or log_odds >= 0)
            hairpin = hairpin if has_reads else own
            total = candidate.log_odds + gain
            log_odds = max(log_odds, total if has_family else min(total, -1))
            reasons.insert(0, candidate.reason)
        reason = "; ".join(filter(None, reasons)) if log_odds < 0 else ""
        return cls(
            hairpin.locus(kingdom),
            hairpin.stretch,
            hairpin.mature_arm,
            log_odds,
            candidate,
            call,
            has_family,
            has_reads and log_odds >= 0,
            reason,
        )

    @property
    def place(self) -> Place:
        return Place.of(self.locus)

    @property
    def family(self) -> str:
        return self.candidate.family if self.candidate and self.has_family else ""

    @property
    def evidence(self) -> str:
        return ",".join(["family"] * self.has_family + ["reads"] * self.has_reads) or "none"

    @property
    def score(self) -> float:
        return round(0.5 + 0.5 * math.tanh(self.log_odds / 2), 6)


def _hairpin(call: Call) -> Hairpin:
    flanks = len(call.flank_5p), len(call.flank_3p)
    left, right = flanks if call.strand == "+" else flanks[::-1]
    span = Span(call.start - left, call.end + right)
    stretch = Stretch(call.seqid, call.strand, span, call.flank_5p + call.sequence + call.flank_3p)
    # A stack in no hairpin has one arm, and is never more than a near miss.
    arms = Span(*call.arm_5p), Span(*call.arm_3p or call.arm_5p)
    return Hairpin(stretch, *arms, call.mature_arm)


def _share_an_arm(first: Hairpin, second: Hairpin) -> bool:
    end = first.stretch.strand == "-"
    arms = zip((first.arm_5p, first.arm_3p), (second.arm_5p, second.arm_3p), strict=True)
    return any(abs(a[end] - b[end]) <= _SAME_ARM for a, b in arms)


def call_place(call: Call) -> Place:
    return Place(call.seqid, call.strand, Span(call.start, call.end))


def decide(
    vetted: Iterable[tuple[Candidate, Call | None]], calls: Sequence[Call], kingdom: int
) -> tuple[list[Gene], list[Gene]]:
    """The genes and the near misses.

    `vetted` has each family's candidate with the reads there; `calls` are what reads propose.
    """
    proposed = Places((call_place(call), call) for call in calls)
    weighed, used = [], set()
    for candidate, own in vetted:
        here = proposed.at(candidate.match.hairpin.place)
        best = max(here, key=lambda call: call.log_odds, default=None)
        call = best if best and (best.log_odds >= 0 or own is None) else own
        used.add(id(best))
        if call is not None or candidate.is_near:
            gene = Gene.weigh(candidate, call, kingdom)
            # `own` has not seen the flanks, so it may support a family but makes no gene alone.
            weighed.append(
                gene if gene.evidence != "reads" else Gene.weigh(candidate, best, kingdom)
            )
    weighed += [Gene.weigh(None, call, kingdom) for call in calls if id(call) not in used]

    places, genes, misses, listed = Places[Gene](), [], [], Counter[str]()
    for gene in sorted(weighed, key=_rank):
        if places.at(gene.place):
            continue
        opposite = places.at(gene.place.antisense)
        if opposite and not (gene.log_odds >= 0 and _stands_alone(gene, opposite[0])):
            reason = f"the antisense shadow of the gene at {opposite[0].locus.id}"
            gene = replace(gene, reason=reason)
        if not gene.reason:
            places.add(gene.place, gene)
            genes.append(gene)
        elif gene.candidate is None or gene.call is not None:
            misses.append(gene)
        elif listed[gene.candidate.family] < _MISSES_PER_FAMILY:
            listed[gene.candidate.family] += 1
            misses.append(gene)
    return genes, misses


def _rank(gene: Gene) -> tuple[object, ...]:
    """Best first. A family that the clade should have goes before one named for its antisense."""
    is_odd = gene.family.endswith("-as") and not (gene.candidate and gene.candidate.expected)
    return gene.log_odds < 0, is_odd, -gene.log_odds, gene.stretch.rna, gene.place


def _stands_alone(gene: Gene, opposite: Gene) -> bool:
    """Whether a locus opposite a better gene has evidence that is not that gene's."""
    if gene.call is not None and gene.call.log_odds >= 0:
        mature = gene.locus.arm_sequence(gene.mature_arm)
        return mature[1:18] not in opposite.locus.sequence
    return (
        gene.candidate is not None
        and gene.family != opposite.family
        and gene.candidate.expected
        and gene.candidate.match.likeness >= _ANTISENSE_LIKENESS
    )

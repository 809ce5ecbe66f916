"""From examined stacks to loci."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mirsift._core.reads import CONTEXT, Examined
from mirsift.annotation.reads.criteria import Checks, checked, met
from mirsift.annotation.reads.scoring import Scores, Stacks, score

type Interval = tuple[int, int]

MAX_NEAR_MISSES = 2000
# Below these log-odds a stack is no near miss.
_FAR = -6.0


class Window(NamedTuple):
    """A stretch of one strand, by its place along the forward one."""

    seqid: str
    strand: str
    start: int
    end: int

    def place(self, start: int, end: int) -> Interval:
        """Where positions that count 5' to 3' within it lie along the forward strand."""
        if self.strand == "+":
            return self.start + start, self.start + end
        return self.end - end, self.end - start


@dataclass(frozen=True)
class Site:
    """A locus to vet. Its `sequence` and the flanks `before` and `after` it run 5' to 3'."""

    seqid: str
    strand: str
    start: int
    end: int
    sequence: str
    before: str = ""
    after: str = ""

    def window(self) -> Window:
        left, right = (self.before, self.after)[:: 1 if self.strand == "+" else -1]
        return Window(self.seqid, self.strand, self.start - len(left), self.end + len(right))


@dataclass(frozen=True)
class Call:
    """A precursor as reads cut it. Intervals are 0-based and half-open, on the forward strand.

    Attributes:
        start, end: from the first cut to the last.
        arm_3p: `None` if no hairpin holds the stack, which is then `arm_5p`.
        flank_5p, flank_3p: 30 nt each, with N past the end of a sequence.
        reads: all that lie on the precursor.
        supported: whether the reads, whatever the fold, are like those of a miRNA.
        criteria: the published sets of criteria that it meets; `checks` has each criterion.
        reason: why the log-odds are below 0, or the reads no support; otherwise empty.
    """

    seqid: str
    strand: str
    start: int
    end: int
    arm_5p: Interval
    arm_3p: Interval | None
    mature_arm: str
    sequence: str
    flank_5p: str
    flank_3p: str
    structure_log_odds: float
    read_log_odds: float
    reads: int
    supported: bool
    criteria: tuple[str, ...]
    reason: str
    checks: Checks = field(default_factory=dict, compare=False)

    @property
    def log_odds(self) -> float:
        return self.structure_log_odds + self.read_log_odds


type Stack = tuple[Window, Examined]


def described(stacks: Sequence[Stack], plant: bool) -> list[Call]:
    """A call for each stack."""
    scores = score(Stacks([seen for _, seen in stacks], plant))
    return [_call(stack, scores, index) for index, stack in enumerate(stacks)]


def called(stacks: Sequence[Stack], plant: bool) -> list[Call]:
    """A call for the best stack of each locus, if it passes or is among the nearest misses."""
    scores = score(Stacks([seen for _, seen in stacks], plant))
    totals = (scores.structure + scores.reads).tolist()
    kept = distinct(stacks, totals, (i for i, total in enumerate(totals) if total > _FAR))
    passed = sum(totals[index] >= 0 for index in kept)
    calls = [_call(stacks[index], scores, index) for index in kept[: passed + MAX_NEAR_MISSES]]
    order = {seqid: at for at, seqid in enumerate(dict.fromkeys(w.seqid for w, _ in stacks))}
    return sorted(calls, key=lambda call: (order[call.seqid], call.start, call.strand))


def distinct(stacks: Sequence[Stack], totals: Sequence[float], among: Iterable[int]) -> list[int]:
    """Those stacks, best first, that overlap no better one.

    The arms of a hairpin face each other, so its reads often fit the other strand as well. There
    a stack with no reads of its own is dropped too.
    """

    def rank(index: int) -> tuple[object, ...]:
        window, seen = stacks[index]
        return -totals[index], window.strand, window.place(*seen.mature), window.seqid

    taken: defaultdict[tuple[str, str], list[tuple[int, int, int]]] = defaultdict(list)
    kept = []
    for index in sorted(among, key=rank):
        window, seen = stacks[index]
        start, end = cuts(stacks[index])
        own = taken[window.seqid, window.strand]
        other = taken[window.seqid, "-" if window.strand == "+" else "+"]
        mirrored = (_shares_reads(seen, stacks[i][1]) for i in _touching(other, start, end))
        if not _touching(own, start, end) and not any(mirrored):
            own.insert(bisect_left(own, (start,)), (start, end, index))
            kept.append(index)
    return kept


def cuts(stack: Stack) -> Interval:
    window, seen = stack
    ends = seen.mature + (seen.star or ())
    return window.place(min(ends), max(ends))


def _touching(loci: list[tuple[int, int, int]], start: int, end: int) -> list[int]:
    """The indices of those of the sorted loci that share over 10 bases with an interval."""
    after = bisect_left(loci, (end,))
    near = loci[max(0, after - 4) : after]
    return [index for first, last, index in near if min(last, end) - max(first, start) > 10]


def _shares_reads(seen: Examined, better: Examined) -> bool:
    """Whether the other precursor holds this mature arm, but for one base or a few at its ends."""
    start = CONTEXT + seen.mature[0] - min(seen.mature + (seen.star or ()))
    core = seen.context[start : start + 18]
    places = (better.context[at : at + 18] for at in range(len(better.context) - 17))
    return any(sum(map(str.__ne__, core, place, strict=True)) <= 1 for place in places)


def _call(stack: Stack, scores: Scores, index: int) -> Call:
    window, seen = stack
    mature, star = window.place(*seen.mature), seen.star and window.place(*seen.star)
    arm_5p, arm_3p = (mature, star) if seen.is_5p or not star else (star, mature)
    checks = checked(seen)
    return Call(
        window.seqid,
        window.strand,
        *cuts(stack),
        arm_5p,
        arm_3p,
        "5p" if seen.is_5p else "3p",
        seen.context[CONTEXT:-CONTEXT],
        seen.context[:CONTEXT],
        seen.context[-CONTEXT:],
        float(scores.structure[index]),
        float(scores.reads[index]),
        int(scores.stacks["total"][index]),
        bool(scores.supported[index]),
        met(checks, scores.stacks.plant),
        scores.reason(index),
        checks,
    )

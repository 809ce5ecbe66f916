"""The parts of each sequence in which hits are wanted."""

import hashlib
import re
import sys
import warnings
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import itemgetter

from mirsift._io.files import StrPath
from mirsift._io.text import numbered_lines

type Interval = tuple[int, int]

EVERYTHING: Interval = (0, sys.maxsize)
_RANGE = re.compile(r"(?P<name>.+):(?P<first>\d[\d,]*)(?:-(?P<last>\d[\d,]*)?)?")
_BED_HEADER = re.compile(r"\s*(#|(track|browser)(\s+[^\s\d]|$))")


class Targets:
    """The regions asked for, less the excluded intervals.

    A name may hold colons, so a region's meaning depends on the names in the input. These come
    one at a time: each goes to `wanted`, and `check` follows the last.
    """

    def __init__(self, regions: str | Iterable[str] = (), exclude: StrPath | None = None) -> None:
        self.regions = sorted({regions} if isinstance(regions, str) else set(regions))
        self._included: dict[str, list[Interval]] = defaultdict(list)
        for text in self.regions:
            for name, interval in _readings(text):
                self._included[name].append(interval)
        self._exclude = exclude
        self._excluded = {} if exclude is None else _read_bed(exclude)

    def wanted(self, name: str) -> list[Interval]:
        """The sorted, disjoint intervals of this sequence."""
        included = [EVERYTHING]
        if self.regions:
            included = _union(self._included.get(name, ()))
            if any(start >= end or start < 0 for start, end in included):
                raise ValueError(f"a region of '{name}' must count from 1 and not run backwards")
        if not (included and self._excluded):
            return included
        other_style = name.removeprefix("chr") if name.startswith("chr") else f"chr{name}"
        if name not in self._excluded and other_style in self._excluded:
            raise ValueError(
                f"{self._exclude} has '{other_style}' where the input has '{name}'; "
                "name the sequences alike in both"
            )
        ends = self._excluded.get(name, ())
        excluded = _union(zip(ends[::2], ends[1::2], strict=True))
        return [part for interval in included for part in _subtract(interval, excluded)]

    def check(self, lengths: dict[str, int]) -> None:
        """Refuse regions that do not mean exactly one part of these sequences."""
        for text in self.regions:
            found = [(name, span) for name, span in _readings(text) if name in lengths]
            if not found:
                raise ValueError(f"region '{text}': the input has no such sequence")
            if len(found) > 1:
                name = found[1][0]
                raise ValueError(
                    f"region '{text}' is both a sequence and a part of '{name}'; "
                    f"write '{{{text}}}' or '{{{name}}}{text.removeprefix(name)}'"
                )
            name, (start, _) = found[0]
            if start >= max(lengths[name], 1):
                raise ValueError(f"region '{text}': '{name}' has only {lengths[name]:,} bases")
        if self._exclude is not None and self._excluded.keys().isdisjoint(lengths):
            message = f"{self._exclude} names none of the sequences, so nothing was excluded"
            warnings.warn(message, stacklevel=2)

    def describe(self) -> dict[str, object]:
        """What a resumed scan must have in common with this one."""
        digest = hashlib.sha256()
        for name, ends in self._excluded.items():
            digest.update(f"{name}\t{len(ends)}\n".encode() + ends.tobytes())
        return {"--region": self.regions, "--exclude": digest.hexdigest()}


def _readings(text: str) -> list[tuple[str, Interval]]:
    """A region as a whole sequence and as a range. Braces mark a name, as in samtools."""
    readings = [(text, EVERYTHING)]
    if match := _RANGE.fullmatch(text):
        first, last = (int(n.replace(",", "")) if n else sys.maxsize for n in match.group(2, 3))
        readings.append((match["name"], (first - 1, last)))
    return [(re.sub(r"^\{(.+)\}$", r"\1", name), interval) for name, interval in readings]


def _read_bed(path: StrPath) -> dict[str, array[int]]:
    """Starts and ends in turn, by sequence: a repeat annotation has millions."""
    ends: dict[str, array[int]] = defaultdict(lambda: array("q"))
    for number, line in numbered_lines(path):
        if _BED_HEADER.match(line):
            continue
        try:
            name, first, second = line.split(maxsplit=3)[:3]
            start, end = int(first), int(second)
        except ValueError:
            raise ValueError(
                f"{path}, line {number}: expected BED (name, start and end between tabs), "
                f"found {line[:60]!r}"
            ) from None
        if not 0 <= start <= end <= sys.maxsize:
            raise ValueError(f"{path}, line {number}: {start} to {end} is not an interval")
        if start < end:
            ends[name].extend((start, end))
    return dict(ends)


def _union(intervals: Iterable[Interval]) -> list[Interval]:
    joined: list[Interval] = []
    for start, end in sorted(intervals):
        if joined and start <= joined[-1][1] and start < end:
            joined[-1] = (joined[-1][0], max(joined[-1][1], end))
        else:
            joined.append((start, end))
    return joined


def _subtract(interval: Interval, holes: list[Interval]) -> Iterator[Interval]:
    start, end = interval
    for hole_start, hole_end in overlapping(holes, start, end):
        if start < hole_start:
            yield start, hole_start
        start = hole_end
    if start < end:
        yield start, end


def overlapping(intervals: list[Interval], start: int, end: int) -> list[Interval]:
    """Those of the sorted, disjoint `intervals` that touch the range from `start` to `end`."""
    first = bisect_right(intervals, start, key=itemgetter(1))
    return intervals[first : bisect_left(intervals, end, key=itemgetter(0))]

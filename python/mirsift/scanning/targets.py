"""The parts of each sequence in which hits are wanted."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from decimal import Decimal

from mirsift._core.chunks import Cutter
from mirsift._io.files import Paths, as_paths
from mirsift.loci.intervals import Annotation, near_miss

type Interval = tuple[int, int]

_NUMBER = r"\d[\d,]*(?:\.\d+)?(?:[eE]\+?\d{1,2}|[kKmMgG])?"
_RANGE = re.compile(rf"(.+):(?=.)({_NUMBER})?(?:-({_NUMBER})?)?", re.ASCII)
_POWERS = str.maketrans({"k": "e3", "m": "e6", "g": "e9", ",": ""})


class Targets:
    """The regions asked for, less the excluded intervals.

    A name may hold colons, so a region's meaning depends on the names in the input. Every
    meaning is searched, and `check` follows the last sequence.
    """

    def __init__(self, regions: str | Iterable[str] = (), exclude: Paths | None = None) -> None:
        self.regions = sorted({regions} if isinstance(regions, str) else set(regions))
        self.excluded = [Annotation(path) for path in as_paths(exclude)]

    def __bool__(self) -> bool:
        return bool(self.regions or self.excluded)

    def cutter(self, margin: int, size: int) -> Cutter:
        """Makes chunks of these parts alone."""
        included = defaultdict(list)
        for name, (start, end) in (each for text in self.regions for each in _readings(text)):
            if 0 <= start < end:
                included[name].append((start, end))
        excluded = [file.intervals for file in self.excluded]
        return Cutter(margin, size, dict(included) if self.regions else None, excluded)

    def check(self, lengths: Mapping[str, int]) -> None:
        """Refuse regions that do not mean exactly one part of these sequences, and unfit files."""
        for text in self.regions:
            readings = _readings(text)
            found = [(name, span) for name, span in readings if name in lengths]
            if not found:
                near = near_miss([name for name, _ in readings], lengths)
                hint = f"; did you mean '{near[1]}'?" if near else ""
                raise ValueError(f"region '{text}': the input has no such sequence{hint}")
            if len(found) > 1:
                name = found[1][0]
                raise ValueError(
                    f"region '{text}' is both a sequence and a part of '{name}'; "
                    f"write '{{{text}}}' or '{{{name}}}{text.removeprefix(name)}'"
                )
            name, (start, end) = found[0]
            if not 0 <= start < end:
                raise ValueError(f"region '{text}' must count from 1 and not run backwards")
            if start >= max(lengths[name], 1):
                raise ValueError(f"region '{text}': '{name}' has only {lengths[name]:,} bases")
        for file in self.excluded:
            file.check(lengths)

    def describe(self) -> dict[str, object]:
        """What a resumed scan must have in common with this one."""
        digests = sorted(file.intervals.digest() for file in self.excluded)
        return {"--region": self.regions, "--exclude": digests}


def _readings(text: str) -> list[tuple[str, Interval]]:
    """A region as a whole sequence and as a range, in samtools' syntax. Braces mark a name."""
    readings = [(text, (0, sys.maxsize))]
    if match := _RANGE.fullmatch(text):
        name, first, last = match.groups()
        readings.append((name, (_position(first or "1") - 1, _position(last or "1e19"))))
    return [(re.sub(r"^\{(.+)\}$", r"\1", name), interval) for name, interval in readings]


def _position(text: str) -> int:
    return min(int(Decimal(text.lower().translate(_POWERS))), sys.maxsize)

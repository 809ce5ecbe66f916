"""Published criteria for a real miRNA. They describe a gene, and decide nothing."""

from collections.abc import Mapping
from enum import Enum
from typing import NamedTuple

from mirsift._core.reads import MEASURES, Examined


class Criterion(Enum):
    BOTH_ARMS = "reads of both arms"
    OVERHANGS = "3\u2032 overhangs of 1 to 3 nt"
    UNIFORM = "at least 90% of the arms' reads start at their cuts"
    PRECISE = "at least 75% of the reads are mature or star"
    DEEP = "at least 10 reads in one library"
    REPLICATED = "seen in two libraries, or in four if over 22 nt"
    PAIRED = "at least 16 pairs in the duplex"
    FIVE_UNPAIRED = "at most 5 unpaired bases in the mature"
    SEVEN_UNPAIRED = "at most 7 unpaired bases in the mature"
    FEW_BULGED = "at most 3 bases in bulges"
    LENGTH = "a mature of 20 to 24 nt"
    LOOP = "a loop of at least 8 nt"
    SHORT = "a precursor of at most 300 nt"


#: Whether each criterion holds. One that cannot be judged is absent.
type Checks = Mapping[Criterion, bool]


class Published(NamedTuple):
    name: str
    source: str
    criteria: tuple[Criterion, ...]


_C = Criterion
_CUT = _C.BOTH_ARMS, _C.OVERHANGS
_MIRSCORE = "miRScore", "Vanek et al. 2025"
_ANIMAL = (
    Published("MirGeneDB", "Fromm et al. 2015", (*_CUT, _C.UNIFORM, _C.PAIRED, _C.LOOP)),
    Published(*_MIRSCORE, (*_CUT, _C.PRECISE, _C.DEEP, _C.SEVEN_UNPAIRED)),
)
_PLANT = (
    Published(
        "Axtell-Meyers",
        "Axtell and Meyers 2018",
        (*_CUT, _C.PRECISE, _C.REPLICATED, _C.FIVE_UNPAIRED, _C.FEW_BULGED, _C.LENGTH, _C.SHORT),
    ),
    Published(*_MIRSCORE, (*_CUT, _C.PRECISE, _C.DEEP, _C.FIVE_UNPAIRED)),
)


def published(plant: bool) -> tuple[Published, ...]:
    return _PLANT if plant else _ANIMAL


def met(checks: Checks, plant: bool) -> tuple[str, ...]:
    """The sets of which every criterion holds."""
    return tuple(each.name for each in published(plant) if all(map(checks.get, each.criteria)))


def checked(seen: Examined) -> Checks:
    if seen.star is None:
        return {}
    measures = dict(zip(MEASURES, seen.measures, strict=True))
    first, second = sorted([seen.mature, seen.star])
    length = seen.mature[1] - seen.mature[0]
    unpaired = length - 2 - measures["paired"]
    duplex = measures["mature"] + measures["star"]
    checks = {
        _C.BOTH_ARMS: measures["star"] > 0,
        _C.UNIFORM: duplex >= 0.9 * (measures["over_mature"] + measures["over_star"]),
        _C.PRECISE: duplex >= 0.75 * measures["total"],
        _C.DEEP: measures["best_library"] >= 10,
        _C.REPLICATED: measures["libraries"] >= (4 if length >= 23 else 2),
        _C.PAIRED: measures["paired"] >= 16,
        _C.FIVE_UNPAIRED: unpaired <= 5,
        _C.SEVEN_UNPAIRED: unpaired <= 7,
        _C.FEW_BULGED: measures["bulged"] <= 3,
        _C.LENGTH: 20 <= length <= 24,
        _C.LOOP: second[0] - first[1] >= 8,
        _C.SHORT: second[1] - first[0] <= 300,
    }
    if measures["star"]:
        # Most reads of an arm may end a base short of the cut, or past it.
        checks[_C.OVERHANGS] = max(measures["drosha_error"], measures["dicer_error"]) <= 1
    return checks

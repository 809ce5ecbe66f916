"""From precursors to a family library. The built-in one and `--reference` both come this way."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from mirsift._core import families as core
from mirsift._core.sequence import Batch
from mirsift.annotation.families.references import Arm, Entry
from mirsift.models.families import ANIMAL, PLANT, Library

# An animal entry joins a curated family that has its seed, and this few mismatches in all.
_ADOPTED_MISMATCHES = 5
# Two families are one if their commonest matures differ by no more than this,
_JOINED_MISMATCHES = 2
# over this many bases, when one starts up to `_JOINED_SHIFT` later.
_COMPARED = 20
_JOINED_SHIFT = 1
# With fewer different words of three bases, a mature is a simple repeat.
_MIN_WORDS = 9
# A plant mature must have a word of this length that is not rare, beside its family's commonest.
_WORD, _RARE = 9, 0.05


class Member(NamedTuple):
    entry: Entry
    mature: Arm
    star: Arm

    @property
    def sequence(self) -> str:
        """The mature's."""
        return self.entry.sequence[slice(*self.mature)]


type Families = dict[tuple[int, str], list[Member]]


def members(entries: Iterable[Entry], threads: int) -> list[Member]:
    """The entries that fold into a duplex and are no simple repeat, with their arms."""
    grouped: dict[tuple[int, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        grouped[entry.kingdom, entry.family].append(entry)
    listed = [entry for family in grouped.values() for entry in family]
    hairpins = Batch([entry.sequence for entry in listed])
    known = [(e.matures, e.stars, e.trimmed, e.kingdom == PLANT) for e in listed]
    arms = core.find_arms(hairpins, known, list(map(len, grouped.values())), threads)
    found = (Member(entry, *both) for entry, both in zip(listed, arms, strict=True) if both)
    return [one for one in found if one.entry.curated or not _is_simple(one.sequence)]


def build(found: Iterable[Member], lineages: Mapping[str, str], threads: int) -> Library:
    """`lineages` has every species that is known, by its prefix."""
    joined = sorted(_joined(_adopted(list(found))).items())
    families = {key: _typical(family) if key[0] == PLANT else family for key, family in joined}
    listed = [one for family in families.values() for one in family]
    profiles, scores = core.fit(
        Batch([one.entry.sequence for one in listed]),
        [(one.mature, one.star) for one in listed],
        [(len(family), kingdom == PLANT) for (kingdom, _), family in families.items()],
        threads,
    )
    species = sorted({*lineages, *(one.entry.species for one in listed)})
    number = {prefix: at for at, prefix in enumerate(species)}
    # MirGeneDB lists each way of cutting one precursor as a variant.
    loci = Counter(
        (at, number[prefix])
        for at, family in enumerate(families.values())
        for prefix, _ in {(e.species, re.sub(r"-v\d+", "", e.name)) for e, *_ in family}
    )
    return Library(
        families=[name for _, name in families],
        kingdoms=np.array([kingdom for kingdom, _ in families], np.uint8),
        profiles=profiles,
        scores=scores,
        species=species,
        lineages=[lineages.get(prefix, "") for prefix in species],
        loci=np.array([(*key, n) for key, n in sorted(loci.items())], np.uint32).reshape(-1, 3),
    )


def _typical(family: list[Member]) -> list[Member]:
    """Less the rare entries whose mature is unlike the rest, such as one on the wrong strand."""

    def words(one: Member) -> set[str]:
        return {one.sequence[at : at + _WORD] for at in range(len(one.sequence) - _WORD + 1)}

    holders = Counter(word for one in family for word in words(one))
    least = _RARE * max(holders.values())
    return [one for one in family if any(holders[word] > least for word in words(one))]


def _is_simple(mature: str) -> bool:
    return len({mature[at : at + 3] for at in range(len(mature) - 2)}) < _MIN_WORDS


def _mismatches(first: str, second: str) -> int:
    return sum(map(str.__ne__, first[:_COMPARED], second, strict=False))


def _adopted(found: list[Member]) -> Families:
    """The families, once animal entries have taken the names of curated ones with their mature."""
    curated: dict[str, dict[str, str]] = defaultdict(dict)
    for one in found:
        if one.entry.curated:
            curated[one.sequence[1:8]][one.sequence] = one.entry.family
    families: Families = defaultdict(list)
    for one in found:
        entry, mature = one.entry, one.sequence
        name = entry.family if entry.trusted else None
        if entry.kingdom == ANIMAL and not entry.curated:
            alike = curated.get(mature[1:8], {}).items()
            nearest = min(((_mismatches(mature, m), family) for m, family in alike), default=None)
            if nearest and nearest[0] <= _ADOPTED_MISMATCHES:
                name = nearest[1]
        if name is not None:
            families[entry.kingdom, name].append(one)
    return families


def _joined(families: Families) -> Families:
    """Each family that is not curated joins a larger one with all but the same mature."""
    joined: Families = {}
    # With so few mismatches, one of a mature's thirds is whole.
    thirds: dict[tuple[int, str], list[tuple[str, tuple[int, str]]]] = defaultdict(list)
    for key, family in sorted(families.items(), key=lambda item: (-len(item[1]), item[0])):
        if any(one.entry.curated for one in family):
            joined[key] = family
            continue
        matures = Counter(one.sequence for one in family)
        mature = matures.most_common(1)[0][0]
        words = [(key[0], mature[at : at + 6]) for at in range(len(mature) - 5)]
        near = (pair for word in words for pair in thirds.get(word, ()))
        if home := next((name for other, name in near if _all_but_same(mature, other)), None):
            joined[home] += family
            continue
        joined[key] = list(family)
        for other, _ in matures.most_common(4):
            for at in (1, 7, 13):
                thirds[key[0], other[at : at + 6]].append((other, key))
    return joined


def _all_but_same(first: str, second: str) -> bool:
    return any(
        _mismatches(a[shift:], b) <= _JOINED_MISMATCHES
        for a, b in ((first, second), (second, first))
        for shift in range(_JOINED_SHIFT + 1)
    )

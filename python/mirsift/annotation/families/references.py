"""Precursors and matures as MirGeneDB, miRBase and PmiREN publish and name them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from mirsift.models.families import ANIMAL, PLANT, VIRUS

#: A longer record is a precursor, and a shorter one an arm.
MAX_ARM = 35
#: The longest hairpin in miRBase has 2,354 nt.
MAX_PRECURSOR = 5000
MAX_RECORDS = 1_000_000

_MIRGENEDB = re.compile(
    r"(?P<species>[A-Z][a-z]{2,3})-(?P<family>(?:[A-Z][a-z]+-\d+|Bantam)(?:-as)?)(?:[-_].*)?"
)
_PLANT = re.compile(r"(?P<species>[A-Za-z0-9]+)-(?P<family>MIRN?\d+).*")
_MIRBASE = re.compile(r"(?P<species>[a-z0-9]+)-(?P<rest>(?i:mir|let|lin|lsy|iab|bantam).*)")
_NUMBERED = re.compile(r"(?:mir-(?=iab))?(?P<family>[a-z]{3}-\d+|bantam)", re.IGNORECASE)
# What follows the name of a precursor in the name of its arm, or of the same with flanks.
_SUFFIX = re.compile(r"_(pre|pri|[53]p\*?)$")

type Arm = tuple[int, int]


@dataclass
class Entry:
    """One precursor, with the arms that are listed for it."""

    name: str
    sequence: str
    species: str
    family: str
    kingdom: int
    #: It has a name of MirGeneDB, whose families stand as they are.
    curated: bool
    #: It may found a family. Another entry only adds to a curated family that has its mature.
    trusted: bool = True
    matures: list[Arm] = field(default_factory=list)
    stars: list[Arm] = field(default_factory=list)

    @property
    def trimmed(self) -> bool:
        """Whether it runs from one of Drosha's cuts to the other."""
        return self.curated and self.name.endswith("_pre")


def entries(records: Iterable[tuple[str, str]], lineages: Mapping[str, str]) -> list[Entry]:
    """The precursors among (name, upper-case RNA) records, with the arms among the same records."""
    precursors: dict[tuple[str, str], Entry] = {}
    arms: list[tuple[str, str]] = []
    for name, sequence in records:
        if len(sequence) > MAX_PRECURSOR:
            raise ValueError(
                f"reference '{name}' has {len(sequence):,} bases, which is no miRNA precursor "
                f"(at most {MAX_PRECURSOR:,})"
            )
        if len(precursors) + len(arms) == MAX_RECORDS:
            raise ValueError(f"a reference may have up to {MAX_RECORDS:,} sequences")
        if len(sequence) > MAX_ARM:
            precursors[name, sequence] = Entry(name, sequence, *identify(name, lineages))
        elif sequence:
            arms.append((name, sequence))
    # In order, so that the library does not depend on that of the files.
    found = [precursors[key] for key in sorted(precursors)]
    _place(sorted(arms), found)
    return found


def identify(name: str, lineages: Mapping[str, str]) -> tuple[str, str, int, bool]:
    """Species, family, kingdom, and whether the name is MirGeneDB's."""
    if match := _MIRGENEDB.fullmatch(name):
        species, family = match.groups()
        # Each species numbers its own novel families.
        return species, f"{species}-{family}" if "Novel" in family else family, ANIMAL, True
    if match := _PLANT.fullmatch(name):
        return match["species"].lower(), match["family"], PLANT, False
    if not (match := _MIRBASE.fullmatch(name) or _MIRBASE.fullmatch(name.lower())):
        return "", name, ANIMAL, False
    species, rest = match.groups()
    lineage = lineages.get(species, "Metazoa")
    if lineage.startswith("Metazoa") and (numbered := _NUMBERED.match(rest)):
        return species, numbered["family"].capitalize(), ANIMAL, False
    kingdom = {"Metazoa": ANIMAL, "Viruses": VIRUS}.get(lineage.partition(";")[0], PLANT)
    return species, re.sub("^miR-", "mir-", rest), kingdom, False


def _place(arms: list[tuple[str, str]], precursors: list[Entry]) -> None:
    """Give each arm to the precursors of its name that hold it, or else to any that do."""
    by_name: dict[str, list[Entry]] = defaultdict(list)
    for entry in precursors:
        by_name[_key(entry.name)].append(entry)
    strays: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for name, sequence in arms:
        holders = [entry for entry in by_name.get(_key(name), ()) if sequence in entry.sequence]
        for entry in holders:
            _add(entry, name, sequence)
        if not holders:
            strays[sequence[:_WORD]].append((name, sequence))
    for entry in precursors:
        if strays and not entry.matures:
            for name, sequence in _within(entry.sequence, strays):
                _add(entry, name, sequence)


_WORD = 16


def _within(hairpin: str, arms: Mapping[str, list[tuple[str, str]]]) -> Iterator[tuple[str, str]]:
    for at in range(len(hairpin) - _WORD + 1):
        yield from (arm for arm in arms.get(hairpin[at : at + _WORD], ()) if arm[1] in hairpin)


def _key(name: str) -> str:
    """What the names of a precursor and its arms share. miRBase's share species and number."""
    if _MIRGENEDB.fullmatch(name):
        return _SUFFIX.sub("", name)
    return re.match(r"[^-]*-?\D*\d*", name.lower().removesuffix("*"))[0]  # type: ignore[index]


def _add(entry: Entry, name: str, sequence: str) -> None:
    start = (entry.sequence.rfind if "3p" in name[-3:] else entry.sequence.find)(sequence)
    arms = entry.stars if name.endswith("*") else entry.matures
    if (arm := (start, start + len(sequence))) not in arms:
        arms.append(arm)

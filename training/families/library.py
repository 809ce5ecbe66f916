"""What enters the family library from MirGeneDB and miRBase."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache

import pandas as pd

from mirsift.annotation.families import building
from mirsift.annotation.families.building import Member
from mirsift.annotation.families.references import Entry, entries, identify
from mirsift.models.families import ANIMAL, PLANT, Library
from training import sources

_HAIRPINS, _NOTES = "mirbase/hairpin_22.fa.gz", "mirbase/hairpin_22_annotations.tsv.gz"
#: miRBase no longer marks stars. An arm that it added this long after the other is one, except in
#: animals, where MirGeneDB decides.
_LATER_ACCESSIONS = 100
#: Plant siRNAs from transposons have 23 or 24 nt.
_LONGEST_PLANT_MIRNA = 22
#: A plant family of fewer botanical families than this, and with more loci than this in one
#: species, has spread as a transposon does.
_FEW_LINEAGES, _MANY_LOCI = 3, 7


@cache
def lineages() -> dict[str, str]:
    """Every species' clades and name, by its prefix in either database."""
    curated = pd.read_csv(sources.data_path("mirgenedb_species.tsv"), sep="\t")
    found = {row.prefix: f"{row.lineage};{row.species}" for row in curated.itertuples()}
    clades = sources.table(_NOTES, reserved=True).groupby("species")["lineage"].first()
    names: dict[str, str] = {}
    for title, _ in sources.titled(_HAIRPINS, reserved=True):
        if match := re.fullmatch(r"(\w+)-\S+ \S+ (.+?) \S+ stem.?loop.*", title):
            names.setdefault(*match.groups())
    for prefix, lineage in clades.items():
        found[prefix] = lineage + names.get(prefix, prefix)
    return found


def _binomial(prefix: str) -> str:
    return " ".join(lineages()[prefix].rpartition(";")[2].split()[:2])


def _entries() -> list[Entry]:
    curated = entries(
        [
            *sources.records("mirgenedb_precursors.fa.gz", reserved=True),
            *sources.records("mirgenedb_arms.fa.gz", reserved=True),
        ],
        lineages(),
    )
    matures = sources.table("mirbase/mature_22.tsv.gz", reserved=True)
    number = matures["mature_acc"].str.removeprefix("MIMAT").astype(int)
    is_late = number - number.groupby(matures["hairpin"]).transform("min") > _LATER_ACCESSIONS
    is_animal = matures["hairpin"].map(lambda name: identify(name, lineages())[2] == ANIMAL)
    matures.loc[is_late & ~is_animal, "mature"] += "*"
    arms = matures[["mature", "sequence"]].drop_duplicates().itertuples(index=False, name=None)
    others = entries([*sources.records(_HAIRPINS, reserved=True), *arms], lineages())
    notes = sources.table(_NOTES, reserved=True)
    confident = set(notes["hairpin"][notes["high_conf_22.1"] == 1])
    # Where MirGeneDB has a species, what it left out of miRBase's list was left out for a reason.
    covered = {_binomial(prefix) for prefix in {entry.species for entry in curated}}
    repeated = {prefix for prefix in lineages() if _binomial(prefix) in covered}
    for entry in others:
        is_mammal = "Mammalia" in lineages()[entry.species]
        entry.trusted = entry.kingdom != ANIMAL or (entry.name in confident and not is_mammal)
    return curated + [entry for entry in others if entry.species not in repeated]


@cache
def members() -> list[Member]:
    """Every precursor that may enter, the reserved ones among them."""
    found = building.members(_entries(), threads=1)
    plants = [one for one in found if one.entry.kingdom == PLANT]
    loci = Counter((one.entry.family, one.entry.species) for one in plants)
    spread = Counter(f for f, _ in {(f, lineages()[s].rpartition(";")[0]) for f, s in loci})
    mobile = {f for (f, _), n in loci.items() if n > _MANY_LOCI and spread[f] < _FEW_LINEAGES}

    def is_transposon(one: Member) -> bool:
        is_long = len(one.sequence) > _LONGEST_PLANT_MIRNA and spread[one.entry.family] < 2
        return one.entry.kingdom == PLANT and (is_long or one.entry.family in mobile)

    return [one for one in found if not is_transposon(one)]


def kept(without: Iterable[str] = (), *, reserved: bool = False) -> list[Member]:
    """The members, less the species of the genera or clades in `without`."""
    names = set(without)
    dropped = {p for p, lineage in lineages().items() if names & set(re.split("[; ]", lineage))}
    return [
        one
        for one in members()
        if one.entry.species not in dropped
        and (reserved or not sources.is_reserved(one.entry.name))
    ]


def library(without: Iterable[str] = (), *, reserved: bool = False) -> Library:
    """The library of those."""
    return building.build(kept(without, reserved=reserved), lineages(), threads=1)

"""The stored form of a family library."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mirsift._core.families import Index
from mirsift.models.steps import Step, check, check_array

#: A family is of animals, of plants or of viruses. Algae and protists count as plants.
KINGDOMS = ("animal", "plant", "virus")
ANIMAL, PLANT, VIRUS = range(3)

# A family is widespread if this many genera have it, by kingdom.
_WIDESPREAD = (2, 4, 2)
# Each animal family that is sought by its seed alone costs time, so they are at most this many.
_VARIED = 160


@dataclass(frozen=True, eq=False)
class Library(Step):
    """Profiles of miRNA families, and the species that are known to have each.

    Attributes:
        families: their names.
        kingdoms: each family's index into `KINGDOMS`.
        profiles: a row for each: its family, whether its mature is the 3p arm, its columns, the
            lengths of its mature and its star, and the length of its longest member.
        scores: the log-odds of A, C, G and U in every column, in eighths of a bit.
        species: the databases' prefixes. MirGeneDB's are capitalised, and miRBase's are not.
        lineages: each species' clades and then its name, between semicolons; empty if unknown.
        loci: rows of a family, a species, and how many loci of it that species has.
    """

    families: list[str]
    kingdoms: NDArray[np.uint8]
    profiles: NDArray[np.uint32]
    scores: NDArray[np.int8]
    species: list[str]
    lineages: list[str]
    loci: NDArray[np.uint32]

    def __post_init__(self) -> None:
        check_array(self.kingdoms, (len(self.families),), "kingdoms")
        check_array(self.profiles, (None, 6), "profiles")
        check_array(self.scores, (int(self.profiles[:, 2].sum()), 4), "scores")
        check_array(self.loci, (None, 3), "loci")
        check(len(self.lineages) == len(self.species), "each species needs a lineage")
        check((self.kingdoms < len(KINGDOMS)).all(), "a kingdom is unknown")
        limits = len(self.families), len(self.species)
        check((self.loci[:, :2] < limits).all(), "a locus has no family or no species")

    @cached_property
    def widespread(self) -> NDArray[np.bool_]:
        """For each family, whether it is known from many genera, or from all that there are."""
        names = [
            lineage.rpartition(";")[2].partition(" ")[0] or prefix
            for prefix, lineage in zip(self.species, self.lineages, strict=True)
        ]
        genus = np.unique(names, return_inverse=True)[1][self.loci[:, 1]]
        holders = np.unique(self.loci[:, 0].astype(np.intp) * len(names) + genus) // len(names)
        genera = np.bincount(holders, minlength=len(self.families))
        return genera >= np.minimum(np.take(_WIDESPREAD, self.kingdoms), len(np.unique(genus)))

    @cached_property
    def copies(self) -> NDArray[np.uint32]:
        """For each family, the most loci that one species is known to have."""
        most = np.ones(len(self.families), np.uint32)
        np.maximum.at(most, self.loci[:, 0], self.loci[:, 2])
        return most

    @cached_property
    def agreeing(self) -> NDArray[np.intp]:
        """For each profile, those of its family that have the same seed on the same arm."""
        lengths = self.profiles[:, 2].astype(np.intp)
        seeds = self.scores[(np.cumsum(lengths) - lengths)[:, None] + np.arange(1, 8)].argmax(2)
        keys = np.column_stack([self.profiles[:, :2], seeds]) @ [1 << 15, *4 ** np.arange(8)[::-1]]
        _, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
        return np.take(counts, inverse)

    @cached_property
    def index(self) -> Index:
        """The families with the most profiles are searched for the most distant members."""
        profiles = np.bincount(self.profiles[:, 0], minlength=len(self.families))
        is_plant, varied = self.kingdoms == PLANT, self.widespread.copy()
        animals = np.flatnonzero(varied & ~is_plant)
        varied[animals[np.argsort(-profiles[animals], kind="stable")[_VARIED:]]] = False
        kinds = zip(is_plant.tolist(), varied.tolist(), strict=True)
        return Index(self.profiles, self.scores, list(kinds))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "index"}

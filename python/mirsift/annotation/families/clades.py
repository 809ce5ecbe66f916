"""Which families each clade should have, and the clade that a set of families points to."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from mirsift.models.families import VIRUS, Library

type Chances = NDArray[np.float64]

#: The chance that a genome has a family that is known only from distant clades.
DISTANT = 0.002
#: The same for a family whose species belong to no clade, such as a virus's.
UNPLACED = 0.1
# A family is expected in a clade from this chance up.
_EXPECTED = 0.65
# A species with fewer loci was not surveyed, so a family that it lacks says nothing.
_SURVEYED = 40
# Even a family of every known species may be lost.
_KEPT = 0.95
# One that only a single branch of a clade has may be older than it seems,
_OLDER = 0.1
# and one that a branch lacks may have been overlooked.
_OVERLOOKED = 0.2
# Clades within this much of the best log-likelihood cannot be told from it.
_TIED = 3.0


@dataclass(frozen=True)
class Clade:
    """The nearest clade of a genome, and each family's chance of being in that genome."""

    lineage: tuple[str, ...]
    chances: Chances
    expected: NDArray[np.bool_]

    @property
    def name(self) -> str | None:
        return self.lineage[-1] if self.lineage else None


class Clades:
    """The clades of one kingdom's species in a library."""

    def __init__(self, library: Library, kingdom: int) -> None:
        own = library.kingdoms == kingdom
        counts = np.zeros((len(library.species), len(own)), np.uint32)
        counts[library.loci[:, 1], library.loci[:, 0]] = library.loci[:, 2]
        totals = counts[:, own].sum(axis=1) * [bool(lineage) for lineage in library.lineages]
        # MirGeneDB's species are complete, and have lineages of their own.
        curated = np.array([prefix[:1].isupper() for prefix in library.species]) & (totals > 0)
        placed = curated if curated.any() else totals > 0
        surveyed = curated if curated.any() else totals >= np.clip(totals.max(), 1, _SURVEYED)
        has = (counts > 0) & own
        known = has[totals > 0].any(axis=0)
        self._base = np.where(known | ~own & (library.kingdoms != VIRUS), DISTANT, UNPLACED)
        self._holders = has[placed].sum(axis=0)
        self._lineages: list[tuple[str, ...]] = []
        self._chances: list[Chances] = []
        self._confined: dict[tuple[str, ...], NDArray[np.bool_]] = {}
        species = {
            tuple(library.lineages[at].split(";")): (has[at], bool(surveyed[at]))
            for at in np.flatnonzero(placed)
        }
        if species:
            self._grow((), species)
            self._inherit()

    def _grow(
        self,
        lineage: tuple[str, ...],
        species: dict[tuple[str, ...], tuple[NDArray[np.bool_], bool]],
    ) -> tuple[Chances | None, NDArray[np.intp]]:
        """Add a clade after its branches. Returns the share of it that has each family, if any of
        it was surveyed, and the number of its species that do."""
        if lineage in species:
            has, surveyed = species[lineage]
            share, holders, shared = has * 1.0 if surveyed else None, has.astype(np.intp), has
        else:
            names = sorted({key[len(lineage)] for key in species})
            branches = [
                self._grow(
                    (*lineage, name), {k: v for k, v in species.items() if k[len(lineage)] == name}
                )
                for name in names
            ]
            shares = [share for share, _ in branches if share is not None]
            share = np.mean(shares, axis=0) if shares else None
            holders = sum((count for _, count in branches), start=np.zeros_like(self._holders))
            shared = np.max([count for _, count in branches], axis=0) < self._holders
        if share is not None:
            self._lineages.append(lineage)
            self._confined[lineage] = (holders > 0) & (holders == self._holders)
            seen = np.maximum(share, _OVERLOOKED * (holders > 0))
            self._chances.append(seen * np.where(shared, _KEPT, _OLDER))
        return share, holders

    def _inherit(self) -> None:
        done: dict[tuple[str, ...], Chances] = {}
        for lineage, own in zip(self._lineages[::-1], self._chances[::-1], strict=True):
            above = _OVERLOOKED * done[lineage[:-1]] if lineage else self._base
            # A clade with one branch is no further from its ancestors than that branch is.
            if lineage and (own == self._chances[self._lineages.index(lineage[:-1])]).all():
                above = done[lineage[:-1]]
            done[lineage] = np.maximum(np.maximum(own, above), self._base)
        self._chances = [done[lineage] for lineage in self._lineages]

    def nearest(self, found: Collection[int]) -> Clade:
        """From the families that were found. The genome may be any part of a whole one."""
        nothing = np.zeros(len(self._base), bool)
        if not self._lineages:
            return Clade((), self._base, nothing)
        chances, present = np.array(self._chances), nothing.copy()
        present[list(found)] = True
        placed = self._holders > 0
        if not (count := (present & placed).sum()):
            return Clade((), chances.mean(axis=0), nothing)
        among = chances[:, placed]
        seen = among * np.minimum(count / among.sum(axis=1, keepdims=True), 1)
        fit = np.log(np.where(present[placed], seen, 1 - seen)).sum(axis=1)
        weights = np.exp(fit - fit.max())
        tied = [self._lineages[at] for at in np.flatnonzero(fit >= fit.max() - _TIED)]
        shared = takewhile(lambda names: len(set(names)) == 1, zip(*tied, strict=False))
        lineage = tuple(names[0] for names in shared)
        while lineage and not self._is_shown(lineage, present):
            lineage = lineage[:-1]
        expected = chances[self._lineages.index(lineage)] >= _EXPECTED
        return Clade(lineage, (weights[:, None] * chances).sum(axis=0) / weights.sum(), expected)

    def _is_shown(self, lineage: tuple[str, ...], present: NDArray[np.bool_]) -> bool:
        """A clade takes a family that is its alone, and a species most of those that are."""
        own = present[self._confined[lineage]]
        return bool(own.sum() > own.size / 2 if " " in lineage[-1] else own.any())

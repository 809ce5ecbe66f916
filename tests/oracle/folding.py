"""Folding by listing every structure. Only the energy of one structure comes from ViennaRNA."""

from functools import cache
from typing import NamedTuple

import numpy as np
import RNA

from oracle.micropred import RT, pair_table

PAIRS = {"AU", "UA", "CG", "GC", "GU", "UG"}
SMALLEST_LOOP = 3


class Enumerated(NamedTuple):
    mfe: float
    optimal: set[str]
    efe: float
    probabilities: np.ndarray


def structures(sequence):
    """Every secondary structure, once each."""

    @cache
    def between(start, end):
        if start == end:
            return [""]
        found = ["." + rest for rest in between(start + 1, end)]
        for partner in range(start + SMALLEST_LOOP + 1, end):
            if sequence[start] + sequence[partner] in PAIRS:
                found += [
                    f"({inside}){rest}"
                    for inside in between(start + 1, partner)
                    for rest in between(partner + 1, end)
                ]
        return found

    return between(0, len(sequence))


def enumerate_folds(sequence):
    """Exact for up to 35 bases, where no loop can pass the size limit of 30."""
    listed = structures(sequence)
    compound = RNA.fold_compound(sequence) if sequence else None
    energies = np.array([compound.eval_structure(s) if "(" in s else 0.0 for s in listed]).round(2)
    weights = np.exp(-energies / RT)
    probabilities = np.zeros((len(sequence), len(sequence)))
    for structure, weight in zip(listed, weights / weights.sum(), strict=True):
        for i, j in pair_table(structure).items():
            probabilities[i, j] += weight
    optimal = {listed[index] for index in np.flatnonzero(energies == energies.min())}
    return Enumerated(energies.min(), optimal, -RT * np.log(weights.sum()), np.triu(probabilities))

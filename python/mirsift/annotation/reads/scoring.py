"""The log-odds that a stack of reads is a miRNA's: a weighted sum of a few named terms."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from mirsift._core.reads import CONTEXT, MEASURES, Examined

type Values = NDArray[np.float64]

# The judge's log-odds of a stack that no hairpin holds; none count as lower.
NO_HAIRPIN = -14.0
# A mirtron is an intron: splicing cuts it, so it lacks the lower stem that the judge looks for.
# About one hairpin in 300 has such ends by chance, and one in five of the poor-looking miRNAs.
MIRTRON = 4.0
_INTRON = re.compile(rf".{{{CONTEXT}}}GU[AG].+[CU]AG.{{{CONTEXT - 1},{CONTEXT + 1}}}")
# More reads of an arm than this prove no more.
_PLENTY = 30
# The least cost of a fault that a near miss lists beside its worst.
_WORTH_TELLING = 2.0

# Each term is about 0 for an ideal miRNA and grows with what it tells of.
FAULTS = {
    "few_reads": "too few reads for a hairpin like this",
    "no_star": "few or no reads of the other arm, where a cut would leave them",
    "ragged": "the reads do not share one 5' end",
    "imprecise": "many reads lie outside the two arms, as in a degraded RNA",
    "odd_length": "the reads are not of a miRNA's usual length",
    "long": "many reads are longer than a miRNA, as piRNAs and pieces of tRNA are",
    "antisense": "reads come from both strands, as siRNAs do",
    "scattered": "reads are scattered all around, as in a piRNA or siRNA cluster or a longer RNA",
    "copies": "the reads fit many places in the genome",
    "foreign": "the reads differ from this place, and may come from another",
    "unpaired": "too little of the arm is paired",
    "no_5p_u": "the reads do not start with U, as most miRNAs do",
}


class Stacks:
    """The measures of many stacks, by name."""

    def __init__(self, seen: Sequence[Examined], plant: bool) -> None:
        self.seen, self.plant = seen, plant
        values = np.array([stack.measures for stack in seen], dtype=np.float64)
        self._columns = dict(zip(MEASURES, values.reshape(-1, len(MEASURES)).T, strict=True))

    def __getitem__(self, name: str) -> Values:
        return self._columns[name]

    def structure(self) -> Values:
        judged = [NO_HAIRPIN if s.log_odds is None else s.log_odds for s in self.seen]
        spliced = [not self.plant and bool(_INTRON.fullmatch(s.context)) for s in self.seen]
        log_odds: Values = np.maximum(judged, NO_HAIRPIN) + MIRTRON * np.array(spliced)
        return log_odds

    def terms(self) -> dict[str, Values]:
        mature, star, total, exact = self["mature"], self["star"], self["total"], self["exact"]
        usual = self["of_20_to_22" if self.plant else "of_21_to_23"]
        misfit = np.minimum(self["drosha_error"], self["dicer_error"])
        stars = star * (star + 1) / (self["over_star"] + 1) / (1 + misfit**2)
        starts = [
            s.context[CONTEXT + s.mature[0] - min(s.mature + (s.star or ()))] for s in self.seen
        ]
        return {
            "few_reads": np.log(_PLENTY / np.clip(mature, 1, _PLENTY)),
            "no_star": np.log((1 + _PLENTY) / (1 + np.minimum(stars, _PLENTY))),
            "ragged": 1 - exact / (self["over_mature"] + 0.5),
            "imprecise": np.maximum(0, 1 - (mature + star + self["apical"]) / (total + 0.5)),
            "odd_length": np.log((exact + 1) / (usual + 0.05 * exact + 0.5)),
            "long": self["long"] / (total + 0.5),
            "antisense": np.log1p(20 * self["antisense"] / (self["antisense"] + total + 0.5)),
            "scattered": np.log1p(self["flanking_ends"] / np.sqrt(mature + 1)),
            "copies": np.log(np.clip(self["copies"], 1, 100)),
            "foreign": np.maximum(self["mismatched"], self["foreign"]) / (exact + 0.5),
            "unpaired": np.clip(16 - self["paired"], 0, 8),
            "no_5p_u": np.array([base != "U" for base in starts], dtype=np.float64),
        }


@dataclass(frozen=True)
class Weights:
    """The log-odds are `bias`, plus `structure` times the judge's, less each fault's cost."""

    bias: float
    structure: float
    costs: dict[str, float]


@cache
def fitted(plant: bool) -> Weights:
    """As `training.reads` wrote them."""
    stored = json.loads(files(__package__).joinpath("weights.json").read_text())
    return Weights(**stored["plant" if plant else "animal"])


@dataclass(frozen=True)
class Scores:
    stacks: Stacks
    structure: Values
    reads: Values
    supported: NDArray[np.bool_]
    costs: dict[str, Values]

    def reason(self, index: int) -> str:
        if self.stacks.seen[index].star is None:
            return "no hairpin holds the reads"
        if self.structure[index] + self.reads[index] >= 0:
            return ""
        costs = {FAULTS[name]: values[index] for name, values in self.costs.items()}
        costs["the hairpin is unlike a miRNA's precursor"] = -self.structure[index]
        worst, *others = sorted(costs, key=costs.__getitem__, reverse=True)[:3]
        return "; ".join([worst, *(fault for fault in others if costs[fault] >= _WORTH_TELLING)])


def score(stacks: Stacks, weights: Weights | None = None) -> Scores:
    weights = weights or fitted(stacks.plant)
    costs = {name: weights.costs[name] * values for name, values in stacks.terms().items()}
    # Rounded, so that no platform's logarithm decides a tie.
    structure = np.round(weights.structure * stacks.structure(), 3)
    reads = np.round(weights.bias - sum(costs.values()), 3)
    held = np.array([stack.star is not None for stack in stacks.seen], dtype=bool)
    reads = np.where(held, reads, np.minimum(reads, -structure - 1))
    supported = held & (reads + np.maximum(structure, 0) >= 0)
    return Scores(stacks, structure, reads, supported, costs)

"""The settings of each model, and the ways of splitting the data."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from mirsift.models.scanner import StemLoops
from training import precursors
from training.genomes import GENOMES
from training.scanner.network import Schedule

Split = Literal["tune", "report", "ship"]
"""`report` leaves out the reported groups and the reported parts of the genomes. `tune` also leaves
out a third of the other groups, to score on. `ship` leaves out neither."""


@dataclass(frozen=True)
class Recipe:
    name: str
    kingdoms: tuple[str, ...]
    reported: tuple[str, ...]
    """The genomes whose loci are reported on, beside a quarter of all groups."""
    stem_loops: StemLoops
    """Without their sieve, which is fitted."""
    sieve_rate: float
    """The duplexes per Mb, over both strands, that pass the sieve."""
    gate_rate: float
    """The false candidates per Mb that pass the gate."""
    outline: tuple[int, int, int]
    clusters: tuple[int, float]
    judge: Schedule
    drosha: Schedule
    plain_cutters: int
    """How many of the networks for Drosha's cut see no negatives."""
    dicer: Schedule
    judge_weight: float
    trust: dict[str, float]
    """The weight of a precursor in each tier of annotation."""
    exactness: dict[str, float]
    """The same in placing cuts."""
    negatives: dict[str, float]
    """Each source's share of the negatives' weight, whatever its size."""
    typical: dict[str, float]
    """Each genome's share in the expected rate of false calls."""
    default_rate: float = 1.0
    """The false calls per Mb that the default threshold allows."""

    def is_reported(self, groups: pd.Series) -> pd.Series:
        genomes = [GENOMES[name] for name in self.reported]
        loci = [genome.mirbase() for genome in genomes] + [genome.mirgenedb() for genome in genomes]
        table = precursors.load()
        listed = table.loc[table["name"].isin(pd.concat(loci)["name"]), "group"]
        return groups.isin(listed) | (groups % 4 == 3)

    def is_for_tuning(self, groups: pd.Series) -> pd.Series:
        return ~self.is_reported(groups) & (groups % 4 == 2)


ANIMAL = Recipe(
    name="animal",
    kingdoms=("Metazoa", "Viruses"),
    reported=("fly", "human 20", "KSHV"),
    stem_loops=StemLoops(span=135, max_loop=8, tolls=(0, 48, 48, 0), min_merit=500),
    sieve_rate=4500,
    gate_rate=1000,
    outline=(22, 11, 14),
    # About a third of animal miRNAs have another nearby (Altuvia et al. 2005). A higher gain costs
    # the lone ones more than it gives those.
    clusters=(1000, 20.0),
    judge=Schedule(steps=1400, decay=0.5, dropout=0.2, odds=200),
    drosha=Schedule(
        steps=1400, decay=3, mutation=0.05, jitter=0.8, odds=300, placing=1, strictness=5
    ),
    plain_cutters=3,
    dicer=Schedule(decay=3, dropout=0.2, mutation=0.05, jitter=0.3, placing=1, tolerance=0),
    judge_weight=0.6,
    trust={
        "curated": 1.0,
        "confident": 0.7,
        "widespread": 0.12,
        "two arms": 0.09,
        "one arm": 0.025,
    },
    exactness={
        "curated": 1.0,
        "confident": 0.45,
        "widespread": 0.12,
        "two arms": 0.2,
        "one arm": 0.07,
    },
    negatives={
        "human X": 4.5,
        "human 20": 3,
        "human 22": 0.3,
        "fly": 1.5,
        "flanks": 2,
        "Arabidopsis": 0.5,
        "yeast": 0.2,
        "E. coli": 2.5,
        "Plasmodium": 1,
        "random": 1,
        "repeats": 0.08,
    },
    typical={"human X": 2, "human 20": 2, "human 22": 0.1, "fly": 1},
)

PLANT = Recipe(
    name="plant",
    kingdoms=("Viridiplantae",),
    reported=("Arabidopsis",),
    stem_loops=StemLoops(span=300, max_loop=8, tolls=(8, 45, 45, 8), min_merit=500),
    sieve_rate=2500,
    gate_rate=600,
    outline=(21, 15, 150),
    clusters=(0, 0.0),
    judge=Schedule(mutation=0.25, decay=2, placing=1.5),
    drosha=Schedule(steps=1200, mutation=0.2, decay=5, placing=1.5),
    plain_cutters=0,
    dicer=Schedule(steps=400, decay=5, jitter=0, placing=1, tolerance=0),
    judge_weight=0.5,
    trust={
        "confident": 1,
        "widespread": 1,
        "two arms": 0.25,
        "read-backed": 0.12,
        "one arm": 0.03,
        "siRNA-like": 0.001,
    },
    exactness={
        "confident": 1,
        "widespread": 0.7,
        "two arms": 0.5,
        "read-backed": 0.4,
        "one arm": 0.15,
        "siRNA-like": 0.02,
    },
    negatives={
        "Arabidopsis": 4,
        "rapeseed": 1.5,
        "human 20": 1.5,
        "fly": 1,
        "yeast": 0.2,
        "E. coli": 0.5,
        "Plasmodium": 1,
        "random": 1,
        "repeats": 0.015,
    },
    typical={"Arabidopsis": 2, "fly": 1, "human 20": 1},
    # Long stems abound in a genome that is rich in transposons, as those of many crops are.
    default_rate=0.5,
)

RECIPES = {recipe.name: recipe for recipe in (ANIMAL, PLANT)}

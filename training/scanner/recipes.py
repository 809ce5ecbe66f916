"""The settings of each model, and the ways of splitting the data."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from mirsift.models.scanner import StemLoops
from training import precursors
from training.genomes import GENOMES
from training.scanner.network import Schedule

Split = Literal["tune", "report", "ship"]
"""`report` leaves out the reported loci's groups and the reported parts of the genomes. `tune`
also leaves out a quarter of the other groups, to score on. `ship` leaves out neither."""


@dataclass(frozen=True)
class Recipe:
    name: str
    kingdoms: tuple[str, ...]
    reported: tuple[str, ...]
    """The genomes whose loci are reported on."""
    stem_loops: StemLoops
    outline: tuple[int, int, int]
    clusters: tuple[int, float]
    schedule: Schedule
    judge_weight: float
    trust: dict[str, float]
    """The weight of a precursor in each tier of annotation."""
    negatives: dict[str, float]
    """Each source's share of the negatives' weight, whatever its size."""
    typical: dict[str, float]
    """Each genome's share in the expected rate of false calls."""
    default_rate: float = 1.0
    """The false calls per Mb that the default threshold allows."""

    def reported_groups(self) -> np.ndarray:
        genomes = [GENOMES[name] for name in self.reported]
        loci = [genome.mirbase() for genome in genomes] + [genome.mirgenedb() for genome in genomes]
        table = precursors.load()
        return table.loc[table["name"].isin(pd.concat(loci)["name"]), "group"].unique()


ANIMAL = Recipe(
    name="animal",
    kingdoms=("Metazoa", "Viruses"),
    reported=("fly", "human 20", "KSHV"),
    stem_loops=StemLoops(span=110, max_loop=8, tolls=(0, 48, 48, 0), min_merit=650),
    outline=(22, 11, 14),
    # About a third of animal miRNAs have another nearby (Altuvia et al. 2005). A higher gain costs
    # the lone ones more than it gives those.
    clusters=(1000, 20.0),
    schedule=Schedule(),
    judge_weight=0.65,
    trust={"curated": 1.0, "confident": 0.7, "widespread": 0.3, "two arms": 0.3, "one arm": 0.08},
    negatives={
        "human X": 4.5,
        "human 20": 3,
        "human 22": 0.3,
        "fly": 0.75,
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
    stem_loops=StemLoops(span=300, max_loop=8, tolls=(8, 45, 45, 8), min_merit=350),
    outline=(21, 15, 150),
    clusters=(0, 0.0),
    schedule=Schedule(mutation=0.3, decay=3.0, placing=1.5),
    judge_weight=0.4,
    trust={"confident": 1, "widespread": 1, "two arms": 0.1, "one arm": 0.01, "siRNA-like": 0.001},
    negatives={
        "Arabidopsis": 4,
        "human 20": 1.5,
        "fly": 1,
        "yeast": 0.2,
        "E. coli": 0.5,
        "Plasmodium": 1,
        "random": 1,
        "repeats": 0.015,
    },
    typical={"Arabidopsis": 2, "fly": 1, "human 20": 1},
)

RECIPES = {recipe.name: recipe for recipe in (ANIMAL, PLANT)}

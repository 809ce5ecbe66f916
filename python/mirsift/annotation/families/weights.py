"""How much each kind of evidence for a family gene counts, in log-odds that add up."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mirsift.annotation.families.search import Match
from mirsift.models.families import Library

FITTED = Path(__file__).with_name("weights.json")

type Values = NDArray[np.float64]
#: For `animal` and `plant`, each term's curve: its knots, and the log-odds at them.
type Weights = Mapping[str, Mapping[str, Sequence[Sequence[float]]]]


@cache
def fitted() -> Weights:
    weights: Weights = json.loads(FITTED.read_text())
    return weights


def terms(matches: Sequence[Match], library: Library, chances: Values) -> dict[str, Values]:
    """The evidence of each match, by term. `chances` are those of each family in this genome."""
    names = ("mature_bits", "rest_bits", "likeness", "bias", "seed_mismatches", "pairing")
    values = {name: np.array([getattr(one, name) for one in matches], float) for name in names}
    families = np.array([one.family for one in matches], np.intp)
    structure = [-np.inf if one.structure is None else one.structure for one in matches]
    return values | {
        "structure": np.array(structure, float),
        "clade": np.log(chances[families]),
        "paralogues": np.log(library.copies[families].astype(float)),
    }


def log_odds(values: Mapping[str, Values], is_plant: NDArray[np.bool_], weights: Weights) -> Values:
    animal, plant = (
        sum(np.interp(values[name], knots, heights) for name, (knots, heights) in curves.items())
        for curves in (weights["animal"], weights["plant"])
    )
    return np.where(is_plant, plant, animal)

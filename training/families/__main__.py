"""Rebuilds the built-in family library and its weights: `python -m training.families`."""

import json

from mirsift.annotation.families.search import BUILT_IN
from mirsift.annotation.families.weights import FITTED
from mirsift.models.families import ANIMAL, KINGDOMS, PLANT
from mirsift.models.storage import serialise
from training.families import weights
from training.families.library import library

HEADER = {
    "name": "families",
    "version": 1,
    "training_data": "MirGeneDB 2.1 (Fromm et al. 2022) and miRBase 22 (Kozomara et al. 2019)",
}

BUILT_IN.write_bytes(serialise(library(reserved=True), HEADER))
trials = {kingdom: weights.trials(kingdom) for kingdom in (ANIMAL, PLANT)}
fitted = {KINGDOMS[kingdom]: weights.fit(kingdom, runs) for kingdom, runs in trials.items()}
FITTED.write_text(json.dumps(fitted).replace("]], ", "]],\n ") + "\n")
for runs in trials.values():
    weights.report(runs, fitted)

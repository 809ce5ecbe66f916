"""Fit a scanning model: `python -m training.scanner animal`."""

import argparse

from training.scanner.fit import fit
from training.scanner.recipes import RECIPES
from training.sources import ROOT

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", choices=RECIPES)
name = parser.parse_args().model
fit(RECIPES[name], "ship").save(ROOT / f"python/mirsift/models/builtin/{name}.safetensors")

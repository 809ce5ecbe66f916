"""Fit the `hairpin` model, or measure its recipe on held-out families and clades."""

import argparse

from mirsift import save_model
from training.hairpin import examples as sets
from training.hairpin.evaluate import report
from training.hairpin.recipe import Trainer
from training.sources import ROOT

VERSION = "1"
DATA = (
    "miRBase 22 less 323 reserved hairpins, MirGeneDB 2.1 and microPred's miRNAs, against "
    "microPred's pseudo hairpins and ncRNAs, Rfam 7, genomic windows and hairpins, and shuffles"
)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("job", choices=["fit", "evaluate"])
job = parser.parse_args().job
examples = sets.load()
trainer = Trainer(examples)
if job == "evaluate":
    report(examples, trainer)
else:
    training = examples[examples["training"]]
    threshold, held_out = trainer.threshold(training)
    save_model(
        trainer.fit(training),
        ROOT / "python/mirsift/models/builtin/hairpin.safetensors",
        job="classify",
        version=VERSION,
        threshold=threshold,
        metadata={"training_data": DATA, "correct_on_held_out_families": held_out},
    )

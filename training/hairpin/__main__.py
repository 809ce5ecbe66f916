"""Measure the `hairpin` recipe on held-out families and clades, and fit the model that ships."""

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

examples = sets.load()
trainer = Trainer(examples)
held_out = report(examples, trainer)
training = examples[examples["training"]]
save_model(
    trainer.fit(training),
    ROOT / "python/mirsift/models/builtin/hairpin.safetensors",
    job="classify",
    version=VERSION,
    threshold=trainer.threshold(training),
    metadata={"training_data": DATA, "percent_correct_on_held_out_families": held_out},
)

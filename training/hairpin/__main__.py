"""Measure the `hairpin` recipe on held-out families, and fit the model that ships."""

import click
import pandas as pd

from mirsift import save_model
from training.hairpin import evaluate
from training.hairpin import examples as sets
from training.hairpin.recipe import CURRENT, RELEASED, Trainer
from training.sources import ROOT

VERSION = "2"
DATA = (
    "miRBase 22 less 323 reserved hairpins, MirGeneDB 2.1 and microPred's miRNAs, with and without "
    "their flanks, against microPred's pseudo hairpins and ncRNAs, Rfam 7, genomic windows and "
    "hairpins, shuffles, inverted repeats and simple sequence"
)


def build(examples: pd.DataFrame, trainer: Trainer) -> None:
    """Prints the figures of the reporting folds, and saves a model of all five."""
    threshold = evaluate.tuned(examples, trainer, CURRENT)[0]
    step = trainer.fit(examples, CURRENT)
    path = ROOT / "python/mirsift/models/builtin/hairpin.safetensors"
    metadata = {"training_data": DATA}
    save_model(step, path, job="classify", version=VERSION, threshold=threshold, metadata=metadata)
    calls = evaluate.reported(examples, trainer, CURRENT, threshold).to_frame("model")
    threshold = evaluate.tuned(examples, trainer, RELEASED)[0]
    calls["version 1's recipe"] = evaluate.reported(examples, trainer, RELEASED, threshold)
    calls["stability alone"] = evaluate.stability_alone(examples, trainer, RELEASED)
    print(evaluate.summary(examples, calls).to_string())


@click.command(help=__doc__)
@click.option("--tune", is_flag=True, help="Only show the figures of the tuning folds.")
def main(tune: bool) -> None:
    examples = evaluate.dealt(sets.load())
    trainer = Trainer(examples)
    if tune:
        calls = evaluate.tuned(examples, trainer, CURRENT)[1].to_frame("model")
        print(evaluate.summary(examples, calls).to_string())
    else:
        build(examples, trainer)


if __name__ == "__main__":
    main()

"""`mirsift train`."""

from typing import Any

import click

from mirsift.cli import discriminant


@click.command("train")
@discriminant.options
def command(**given: Any) -> None:
    """Train a hairpin classifier on two classes of sequences, or on a table of features.

    Compares maps, criteria and rules, tunes the best, and saves it for `mirsift classify
    --model`. Standard output gets SE, SP, Gm, AUC and average precision, from folds that keep
    relatives together and with all tuning done inside them.
    """
    discriminant.run(given)

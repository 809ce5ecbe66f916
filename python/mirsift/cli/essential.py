"""`mirsift essential`."""

import click

from mirsift.cli.calls import write_calls
from mirsift.cli.common import inputs_argument, output_option, threads_option


@click.command("essential")
@inputs_argument
@click.option(
    "-m",
    "--model",
    default="essential",
    show_default=True,
    metavar="NAME_OR_FILE",
    help="The built-in model, or a file from `mirsift vote`.",
)
@output_option
@threads_option
def command(inputs: tuple[str, ...], model: str, output: str | None, threads: int) -> None:
    """Rank miRNA precursors by how likely they are to be essential.

    Writes one row for each record: id, score (0 to 1), is_essential, note and the evidence for the
    score. The built-in model learnt from the mouse families whose knock-outs have a phenotype, and
    rests mostly on conservation among vertebrates. A low score does not show that a miRNA is
    dispensable. What is no hairpin, or is of a family known only outside vertebrates, gets a note
    and no score.
    """
    write_calls("essential", model, inputs, output, threads)

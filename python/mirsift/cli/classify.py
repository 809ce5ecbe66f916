"""`mirsift classify`."""

import click

from mirsift.cli.calls import write_calls
from mirsift.cli.common import inputs_argument, output_option, threads_option


@click.command("classify")
@inputs_argument
@click.option(
    "-m",
    "--model",
    default="hairpin",
    show_default=True,
    metavar="NAME_OR_FILE",
    help="hairpin, mildr-em, or a file from `mirsift train`.",
)
@click.option("--explain", is_flag=True, help="Add a column with the main reasons for each call.")
@output_option
@threads_option
def command(
    inputs: tuple[str, ...], model: str, explain: bool, output: str | None, threads: int
) -> None:
    """Tell real miRNA precursors from pseudo hairpins.

    Writes one row for each record: id, score (0 to 1), is_mirna and note. A record that cannot be
    scored has empty values and the reason in its note. A model that was trained on a table takes
    tables with the same columns in place of FASTA.
    """
    write_calls("classify", model, inputs, output, threads, explain=explain)

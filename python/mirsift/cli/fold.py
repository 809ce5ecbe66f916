"""`mirsift fold`."""

from typing import Any

import click

from mirsift import folding
from mirsift._core.fold import MAX_LENGTH
from mirsift._core.sequence import Batch
from mirsift.cli.common import inputs_argument, output_option, threads_option
from mirsift.cli.record_table import RecordTable


@click.command("fold")
@inputs_argument
@click.option(
    "--ensemble",
    is_flag=True,
    help="Add the ensemble's free energy (efe), diversity and entropy.",
)
@output_option
@threads_option
def command(inputs: tuple[str, ...], ensemble: bool, output: str | None, threads: int) -> None:
    """Predict each sequence's secondary structure of minimum free energy.

    Writes one row for each record: id, structure (dot-bracket), mfe (kcal/mol) and note. The
    model is Turner 2004 at 37 C with dangles=2, as in RNAfold's defaults.
    """

    def compute(batch: Batch) -> list[Any]:
        folded = folding.fold(batch, n_jobs=threads)
        blocks: list[Any] = [folded.structures, folded.energies]
        if ensemble:
            found = folding.ensemble(batch, n_jobs=threads)
            # Later digits depend on the instruction set.
            blocks += [part.round(4) for part in (found.energies, found.diversity, found.entropy)]
        return blocks

    table = RecordTable(
        ["structure", "mfe", "efe"] if ensemble else ["structure", "mfe"],
        compute,
        max_length=MAX_LENGTH,
        extra_columns=["diversity", "entropy"] if ensemble else [],
    )
    table.run(inputs, output, threads)

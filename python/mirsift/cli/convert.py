"""`mirsift convert`."""

import click

from mirsift.cli.common import open_output, output_format, output_option, threads_option
from mirsift.scanning.hit_files import read_hits

_TARGETS = ("fasta", "bed", "tsv", "csv", "gff3")


@click.command("convert")
@click.argument("hits", type=click.Path(allow_dash=True, readable=False))
@click.option(
    "-f",
    "--format",
    type=click.Choice(_TARGETS, case_sensitive=False),
    help="[default: from the output's name, or fasta]",
)
@output_option
@threads_option
def command(hits: str, format: str | None, output: str | None, threads: int) -> None:
    """Write a scan's GFF3 or table, whole or filtered, as FASTA, BED, TSV, CSV or GFF3.

    Added columns are kept. The FASTA is what `classify`, `essential`, `fold` and `features` read.
    """
    with open_output(output, [hits], _TARGETS) as out:
        read_hits(hits).write(out, format or output_format(output, _TARGETS))

"""`mirsift convert`."""

import click

from mirsift.cli import say
from mirsift.cli.common import open_output, output_option, threads_option
from mirsift.scanning.formats import FORMATS, format_of
from mirsift.scanning.reading import CUT_SHORT, read_scan

_TARGETS = ("fasta", "bed", "tsv")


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
    """Write a scan's GFF3 or TSV, whole or filtered, as FASTA, BED or TSV.

    The FASTA is what `classify`, `essential`, `fold` and `features` read.
    """
    format = format or format_of(output, default="fasta")
    if format not in _TARGETS:
        raise click.UsageError(f"only `mirsift scan` writes {format.upper()}")
    with open_output(output, [hits]) as out:
        scan, target = read_scan(hits), FORMATS[format]
        lines = (line for hit in scan.hits for _, line in target.lines(hit))
        out.write("".join([target.header, *lines]).encode(errors="surrogateescape"))
    if scan.cut_short:
        say(f"warning: {CUT_SHORT}")

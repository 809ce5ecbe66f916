"""`mirsift report`."""

from pathlib import Path

import click

from mirsift.cli.common import open_output, output_option, threads_option
from mirsift.scanning.hit_files import read_hits


@click.command("report")
@click.argument("hits", type=click.Path(allow_dash=True, readable=False))
@click.option("--title", help="What to call the scan.  [default: the file's name]")
@output_option
@threads_option
def command(hits: str, title: str | None, output: str | None, threads: int) -> None:
    """Turn a scan's GFF3 or TSV into one HTML page that works offline.

    It shows the scores, the positions along each sequence, and a table of the hits, with their
    hairpins drawn, to sort and filter.
    """
    with open_output(output, [hits], ["html"]) as out:
        title = title or ("standard input" if hits == "-" else Path(hits).name)
        read_hits(hits, to_draw=True).write(out, "html", title)

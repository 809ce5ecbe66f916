"""`mirsift report`."""

from pathlib import Path

import click

from mirsift.cli import say
from mirsift.cli.common import open_output, output_option, threads_option
from mirsift.report import render
from mirsift.scanning.reading import CUT_SHORT, read_scan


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
    with open_output(output, [hits]) as out:
        scan = read_scan(hits)
        warning = f"Warning: {CUT_SHORT}." if scan.cut_short else ""
        title = title or ("standard input" if hits == "-" else Path(hits).name)
        out.write(render(scan.hits, title, scan.method, warning).encode(errors="replace"))
    if scan.cut_short:
        say(f"warning: {CUT_SHORT}")

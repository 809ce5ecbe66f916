"""`mirsift scan`."""

import re

import click

from mirsift._io.files import is_stream, total_size
from mirsift.cli import say
from mirsift.cli.common import (
    inputs_argument,
    output_format,
    output_option,
    progress,
    refuse_overwrite,
    threads_option,
    writes_to_terminal,
)
from mirsift.scanning.genome_pass import CHUNK_SIZE, GenomePass
from mirsift.scanning.hit_files import HIT_FORMATS
from mirsift.scanning.job import Job
from mirsift.scanning.search import HairpinSearch
from mirsift.scanning.targets import Targets

_FILE = click.Path(allow_dash=True, readable=False)


def _shard(_context: click.Context, _option: click.Parameter, text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not (match and 1 <= int(match[1]) <= int(match[2])):
        raise click.BadParameter(f"expected I/N with I from 1 to N, such as 1/10, not '{text}'")
    return int(match[1]), int(match[2])


@click.command("scan")
@inputs_argument
@click.option(
    "-m",
    "--model",
    default="animal",
    show_default=True,
    metavar="NAME_OR_FILE",
    help="animal, plant, or a model file.",
)
@click.option(
    "--min-score",
    type=click.FloatRange(0, 1),
    metavar="S",
    help="The lowest score to report.  [default: the model's, which suits a whole genome]",
)
@click.option(
    "--max-false-per-mb",
    type=click.FloatRange(0, min_open=True),
    metavar="RATE",
    help="Set the lowest score by the false calls to expect; try 20 for a virus or a region.",
)
@click.option(
    "-r",
    "--region",
    "regions",
    multiple=True,
    metavar="NAME[:FIRST-LAST]",
    help="Report only hits within this region, counted from 1. May be repeated.",
)
@click.option(
    "--exclude",
    type=_FILE,
    multiple=True,
    metavar="FILE",
    help="Leave out hits that touch these features (BED, GFF3, GTF or .out). May be repeated.",
)
@click.option("--skip-masked", is_flag=True, help="Leave out lower-case sequence.")
@click.option(
    "--known",
    type=_FILE,
    multiple=True,
    metavar="FASTA",
    help="Mark the hits that carry these mature miRNAs. May be repeated.",
)
@click.option(
    "-f",
    "--format",
    type=click.Choice(HIT_FORMATS, case_sensitive=False),
    help="[default: gff3, or as the output's name ends]",
)
@output_option
@threads_option
@click.option("--resume", is_flag=True, help="Carry on from a stopped scan, if there is one.")
@click.option(
    "--shard",
    default="1/1",
    metavar="I/N",
    callback=_shard,
    help="Write the I-th of N parts of the output, to be joined with cat.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on this dask.distributed cluster.")
@click.option(
    "--work-dir",
    type=click.Path(exists=True, file_okay=False),
    help="A folder that the cluster's machines share.  [default: the output's]",
)
@click.option(
    "--chunk-size",
    type=click.IntRange(min=1),
    default=CHUNK_SIZE,
    show_default=True,
    metavar="BASES",
    help="What a thread takes at a time. It never changes the output.",
)
def command(
    inputs: tuple[str, ...],
    model: str,
    min_score: float | None,
    max_false_per_mb: float | None,
    regions: tuple[str, ...],
    exclude: tuple[str, ...],
    skip_masked: bool,
    known: tuple[str, ...],
    format: str | None,
    output: str | None,
    threads: int,
    resume: bool,
    shard: tuple[int, int],
    scheduler: str | None,
    work_dir: str | None,
    chunk_size: int,
) -> None:
    """Find candidate miRNA precursors on both strands of a genome.

    Each hit has its position, sequence, structure, score, the false calls per Mb to expect at that
    score, and its predicted 5p and 3p arms. Only small-RNA reads can confirm a candidate.
    """
    read = [*inputs, model, *exclude, *known]
    refuse_overwrite(output, read)
    if read.count("-") > 1:
        raise click.UsageError("standard input can be read only once")
    if min_score is not None and max_false_per_mb is not None:
        raise click.UsageError("give --min-score or --max-false-per-mb, not both")
    if (resume or shard[1] > 1) and any(map(is_stream, inputs)):
        option = "--resume" if resume else "--shard"
        raise click.UsageError(f"{option} needs input files, not standard input or a pipe")
    if resume and is_stream(output):
        raise click.UsageError("--resume needs an output file; give -o FILE")
    named = output_format(output, HIT_FORMATS)
    if (format := format or named) == "html" and shard[1] > 1:
        raise click.UsageError("pages cannot be joined; give the joined GFF3 to `mirsift report`")
    search = HairpinSearch.prepare(model, min_score, max_false_per_mb, skip_masked, known)
    with progress("Scanning", total_size(inputs), hidden=writes_to_terminal(output)) as update:
        genome_pass = GenomePass(
            inputs,
            search,
            threads=threads,
            chunk_size=chunk_size,
            targets=Targets(regions, exclude),
            scheduler=scheduler,
            work_dir=work_dir,
            on_progress=update,
        )
        summary = Job(genome_pass, search, output, format, shard).run(resume=resume)
    say(summary)

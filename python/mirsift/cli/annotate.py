"""`mirsift annotate`."""

from pathlib import Path
from typing import Any

import click

from mirsift._wording import length
from mirsift.annotation.job import CHUNK_SIZE, Means, run
from mirsift.annotation.options import MODELS, Options
from mirsift.annotation.result import Annotation
from mirsift.cli import say
from mirsift.cli.common import progress, threads_option

_LISTED_LIBRARIES = 12
_FILE = click.Path(allow_dash=True, readable=False)


@click.command("annotate")
@click.argument("genome", metavar="GENOME...", nargs=-1, required=True, type=_FILE)
@click.option("-o", "--output", required=True, metavar="FOLDER", help="The folder to write.")
@click.option(
    "--reads",
    multiple=True,
    metavar="[NAME=]FILE",
    help="A small-RNA library as FASTQ, FASTA or BAM, or a folder of them. May be repeated.",
)
@click.option("--species", metavar="PREFIX", help="The prefix of gene names, such as Dme.")
@click.option(
    "-m",
    "--model",
    type=click.Choice(MODELS, case_sensitive=False),
    default="auto",
    show_default=True,
    help="auto tells animal from plant by the families found.",
)
@click.option(
    "--reference",
    multiple=True,
    type=_FILE,
    metavar="FASTA|none",
    help="Precursors and matures to use in place of the built-in families. May be repeated.",
)
@click.option(
    "--known",
    multiple=True,
    type=_FILE,
    metavar="FASTA",
    help="Name exact matches of these mature miRNAs. May be repeated.",
)
@click.option("--loci", type=_FILE, metavar="FILE", help="Vet and count only these loci.")
@click.option(
    "--overlap",
    multiple=True,
    type=_FILE,
    metavar="FILE",
    help="Label loci with the features of a GFF3, GTF, BED or RepeatMasker file. May be repeated.",
)
@click.option("--candidates", is_flag=True, help="Also list hairpins with no other evidence.")
@click.option(
    "--adapter",
    metavar="SEQUENCE|none",
    help="The reads' 3' adapter; none if they are trimmed.  [default: found in the reads]",
)
@click.option("--umi-dedup", is_flag=True, help="Count molecules in libraries that have a UMI.")
@threads_option
@click.option("--resume", is_flag=True, help="Carry on from a stopped run, if there is one.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this dask.distributed cluster.")
@click.option(
    "--work-dir",
    type=click.Path(exists=True, file_okay=False),
    help="A folder that the cluster's machines share.  [default: the one that holds the output]",
)
@click.option("--chunk-size", type=click.IntRange(min=1), default=CHUNK_SIZE, hidden=True)
def command(
    genome: tuple[str, ...],
    output: str,
    threads: int,
    resume: bool,
    scheduler: str | None,
    work_dir: str | None,
    chunk_size: int,
    **given: Any,
) -> None:
    """Find and name the miRNA genes of a genome.

    The evidence is a library of known families, for animals and plants, and any small-RNA reads.
    Reads also reveal new genes, and are counted. Start with report.html in the folder.
    """
    given |= {name: list(value) for name, value in given.items() if isinstance(value, tuple)}
    try:
        options = Options(**given)
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    if [*genome, *options.paths, *options.reads].count("-") > 1:
        raise click.UsageError("standard input can be read only once")
    means = Means(output, threads, resume, scheduler, work_dir, chunk_size, progress, say)
    for line in _summary(run(genome, options, means), output):
        say(line)


def _library(row: dict[str, Any]) -> str:
    adapter = "no adapter" if row["adapter"] == "none" else f"adapter {row['adapter']}"
    kit = f" ({row['kit']})" if row["kit"] else ""
    fate = "failed" if row["status"] == "failed" else f"{row['mirna'] / row['reads']:.1%} in miRNAs"
    return f"library {row['library']}: {row['reads']:,} reads, {adapter}{kit}, {fate}"


def _summary(annotation: Annotation, output: str) -> list[str]:
    summary = annotation.summary
    evidence, families = summary["evidence"], summary["completeness"]
    kinds = {
        "family,reads": "by family and reads",
        "family": "by family",
        "reads": "by reads alone",
        "none": "with no support",
    }
    parts = ", ".join(
        f"{evidence[key]:,} {words}" for key, words in kinds.items() if key in evidence
    )
    size = length(summary["genome"]["bases"])
    lines = [
        f"{annotation.headline} in {size}" + f": {parts}" * bool(parts),
        f"model: {summary['model']} ({summary['model_reason']})",
    ]
    if expected := families["expected"]:
        present = expected - families["missing"]
        lines.append(
            f"nearest clade: {summary['clade']}; {present} of its {expected} families are present "
            f"({present / expected:.0%})"
        )
    lines += map(_library, annotation.libraries[:_LISTED_LIBRARIES])
    if (more := len(annotation.libraries) - _LISTED_LIBRARIES) > 0:
        lines.append(f"{more:,} more libraries are in libraries.tsv")
    return [
        *lines,
        f"the genes are in {Path(output, 'mirnas.tsv')}; open {Path(output, 'report.html')}",
    ]

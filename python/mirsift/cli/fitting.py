"""Options and output of the commands that fit a model to the user's two classes."""

import errno
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from mirsift._extras import MissingExtraError
from mirsift._io.files import StrPath, atomic_write
from mirsift._io.output import promises_a_format
from mirsift._io.table_writer import Row, write_table
from mirsift.cli.common import refuse_overwrite

type Command = Callable[..., Any]

INPUT = click.Path(allow_dash=True, readable=False)


def class_options(*, required: bool = True) -> Callable[[Command], Command]:
    """`--positive` and `--negative`, each a tuple of paths."""

    def decorate(command: Command) -> Command:
        for name in ("negative", "positive"):
            command = click.option(
                f"--{name}",
                multiple=True,
                required=required,
                type=INPUT,
                metavar="FASTA",
                help=f"The {name} examples. Repeat it for several files.",
            )(command)
        return command

    return decorate


families_option = click.option(
    "--families",
    type=INPUT,
    metavar="TABLE",
    help="CSV or TSV of ids and families, which folds keep together.  [default: by similarity]",
)
folds_option = click.option(
    "--folds",
    type=click.IntRange(2, 100),
    default=10,
    show_default=True,
    metavar="N",
    help="Cross-validation folds.",
)
seed_option = click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    show_default=True,
    metavar="N",
    help="Seeds the folds and all else that is random.",
)
model_option = click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, readable=False),
    metavar="MODEL",
    help="The model file to write, by custom NAME.safetensors.",
)
report_option = click.option(
    "--report",
    type=click.Path(file_okay=False, readable=False),
    metavar="FOLDER",
    help="Also write tables and plots here.",
)


def check_outputs(
    output: str, report: StrPath | None, table_names: Iterable[str], inputs: Sequence[StrPath]
) -> None:
    """Refuse now the paths that would fail after the work, and make the report's folder."""
    if output == "-":
        raise click.UsageError("the model needs a file: standard output gets the scores")
    refuse_overwrite(output, inputs)
    if promises_a_format(output):
        suffix = Path(output).suffix
        raise click.UsageError(f"{suffix} cannot be written here; name the model NAME.safetensors")
    if report is not None:
        Path(report).mkdir(parents=True, exist_ok=True)
        for table in (Path(report, f"{name}.tsv") for name in table_names):
            refuse_overwrite(table, inputs)
    if not (folder := Path(output).parent).is_dir():
        raise OSError(errno.ENOENT, os.strerror(errno.ENOENT), str(folder))


def describe_classes(positive: Any, groups: Any, basis: str) -> str:
    """How many examples and groups of relatives there are."""
    counts = f"{positive.sum()} positives and {(~positive).sum()} negatives"
    return f"{counts}, in {groups.max() + 1} groups by {basis}"


def write_report(
    folder: StrPath,
    tables: Mapping[str, Iterable[Row]],
    draw: Callable[[Path], None],
) -> None:
    """Write each table as NAME.tsv, and the plots if the `plot` extra is installed."""
    for name, rows in tables.items():
        with atomic_write(Path(folder, f"{name}.tsv")) as file:
            write_table(file, rows)
    try:
        draw(Path(folder))
    except MissingExtraError as error:
        warnings.warn(f"no plots were drawn: {error}", stacklevel=1)

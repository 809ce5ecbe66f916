"""Options of the commands that fit a model to the user's two classes."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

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

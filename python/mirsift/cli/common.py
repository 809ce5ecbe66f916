"""Options, output and progress bars that commands share."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import BinaryIO

import click

from mirsift._inputs import thread_count
from mirsift._io.files import StrPath, is_stream
from mirsift._io.output import format_of
from mirsift._io.output import open_output as open_named

inputs_argument = click.argument(
    "inputs",
    metavar="FASTA...",
    nargs=-1,
    required=True,
    type=click.Path(allow_dash=True, readable=False),
)
output_option = click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True, readable=False),
    help="Write here, compressed if the name ends in .gz or .zst.  [default: standard output]",
)
threads_option = click.option(
    "-t",
    "--threads",
    type=click.IntRange(min=1),
    metavar="N",
    callback=lambda _context, _option, count: thread_count(count or -1),
    help="Threads to use.  [default: the cores available]",
)


def refuse_overwrite(output: StrPath | None, inputs: Iterable[StrPath]) -> None:
    """Stop, as misuse, if the output is one of the inputs."""
    if output is None or is_stream(output) or not Path(output).exists():
        return
    for path in inputs:
        try:
            read = os.fstat(0) if path == "-" else Path(path).stat()
        except OSError:
            continue
        if os.path.samestat(read, Path(output).stat()):
            raise click.UsageError(f"the output {output} is also an input")


def output_format(output: StrPath | None, offered: Sequence[str]) -> str:
    """The format that `-o` asks for. It is misuse to name one that the command does not write."""
    try:
        return format_of(output, offered)
    except ValueError as error:
        raise click.UsageError(str(error)) from None


def open_output(
    output: StrPath | None, inputs: Iterable[StrPath] = (), offered: Sequence[str] = ("tsv", "csv")
) -> AbstractContextManager[BinaryIO]:
    """The stream for `-o`. A file is replaced only if the block succeeds."""
    refuse_overwrite(output, inputs)
    output_format(output, offered)
    return open_named(output)


@contextmanager
def progress(
    description: str, total: float | None = None, *, hidden: bool = False
) -> Iterator[Callable[..., None]]:
    """A progress bar, if standard error is a terminal. Yields `update(done, total=None)`."""
    if hidden or not sys.stderr.isatty():
        yield lambda done, total=None: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda done, total=None: bar.update(task, completed=done, total=total)


def writes_to_terminal(output: StrPath | None) -> bool:
    """Whether data will scroll past where a progress bar would be drawn."""
    return is_stream(output) and sys.stdout.isatty()

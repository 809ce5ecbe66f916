"""The `mirsift` command. Each module here defines one subcommand, named `command`."""

import os
import signal
import sys
import threading
import warnings
from collections import Counter
from collections.abc import Sequence
from importlib import import_module

import click

from mirsift._extras import MissingExtraError

# The summaries stand here so that `mirsift --help` imports no command.
COMMANDS = {
    "annotate": "Find and name the miRNA genes of a genome.",
    "scan": "Find candidate miRNA precursors in a genome.",
    "report": "Turn a scan's hits into one HTML page.",
    "convert": "Write a scan's hits in another format.",
    "classify": "Tell real precursors from pseudo hairpins.",
    "essential": "Rank precursors by how likely they are to be essential.",
    "fold": "Predict secondary structures and their energies.",
    "features": "Compute a table of features.",
    "train": "Train a hairpin classifier on your own data.",
    "select": "Search for the features that best separate two classes.",
    "vote": "Train a vote of encoders and classifiers on your own data.",
    "bench": "Show this machine's instruction set and throughput.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None:
            _refuse_repeats(
                command, click.Context(command, ctx, name, resilient_parsing=True), rest
            )
        return name, command, rest

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


def _refuse_repeats(command: click.Command, context: click.Context, args: list[str]) -> None:
    """Click keeps an option's last value. That suits a number or a choice, but may drop a file."""
    _, _, given = command.make_parser(context).parse_args(list(args))
    for option, count in Counter(given).items():
        may_name_a_file = isinstance(option.type, click.Path | click.types.StringParamType)
        if count > 1 and may_name_a_file and not option.multiple:
            raise click.UsageError(f"{max(option.opts, key=len)} can be given only once", context)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(import_module("mirsift._core").__version__, message="mirsift %(version)s")
def mirsift() -> None:
    """Find, name and count the microRNA genes of a genome. Start with `annotate`."""


def main(args: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. `MIRSIFT_DEBUG=1` shows tracebacks."""
    # Threads are mirsift's to hand out, and a BLAS pool is slow to start.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    if args is None and threading.current_thread() is threading.main_thread():
        # A scheduler's kill or a lost terminal unwinds like Ctrl-C, which removes partial output.
        for stop in signal.Signals:
            if stop.name in ("SIGTERM", "SIGHUP") and signal.getsignal(stop) == signal.SIG_DFL:
                signal.signal(stop, lambda number, _: sys.exit(128 + number))
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("default", category=UserWarning, module="mirsift")
            warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
            with mirsift.make_context("mirsift", list(sys.argv[1:] if args is None else args)) as c:
                mirsift.invoke(c)
        sys.stdout.flush()
    except click.exceptions.Exit as error:
        return error.exit_code
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except KeyboardInterrupt, click.Abort:
        return 130
    except BrokenPipeError:
        _abandon_stdout()
        return 0
    except Exception as error:
        if os.environ.get("MIRSIFT_DEBUG"):
            raise
        say(f"error: {_describe(error)}")
        _abandon_stdout()
        return 1
    return 0


def say(message: str) -> None:
    """Write one line to standard error."""
    click.echo(f"mirsift: {message}", err=True)


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, MemoryError):
        return "out of memory; fewer --threads need less"
    if isinstance(error, ValueError | OSError | MissingExtraError):
        return str(error)
    return f"unexpected {type(error).__name__}: {error} (MIRSIFT_DEBUG=1 shows where)"


def _abandon_stdout() -> None:
    """Keep Python from failing again, at exit, on output that cannot be written."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

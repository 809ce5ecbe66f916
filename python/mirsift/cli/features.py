"""`mirsift features`."""

import re
from typing import Any

import click

from mirsift._encoding import ENCODERS, from_options
from mirsift.cli.common import inputs_argument, output_option, threads_option
from mirsift.cli.record_table import RecordTable
from mirsift.models.features import MicroPred

_SETS = ["micropred", *ENCODERS]


def _parse(text: str) -> tuple[str, dict[str, str]]:
    """Split `NAME:key=value,key=value`, in which a value may hold commas."""
    name, _, rest = text.partition(":")
    name = name.strip().lower()
    if name not in _SETS:
        raise ValueError(f"no set is called {name!r}; choose from {', '.join(_SETS)}")
    options: dict[str, str] = {}
    for pair in re.split(r",(?=\s*\w+\s*=)", rest) if rest else []:
        key, equals, value = map(str.strip, pair.partition("="))
        if not equals or key in options:
            raise ValueError(f"write each option once, as key=value, not {pair!r}")
        options[key] = value
    return name, options


def _micropred(options: dict[str, str], threads: int) -> RecordTable:
    fields: dict[str, Any] = {}
    for key, text in options.items():
        if key == "features":
            fields[key] = tuple(re.split(r"\s*[,;]\s*", text))
        elif key not in ("n_shuffles", "random_state"):
            raise ValueError(
                f"micropred has no option {key!r}; it has features, n_shuffles, random_state"
            )
        elif text.isdecimal():
            fields["seed" if key == "random_state" else key] = int(text)
        else:
            raise ValueError(f"{key} must be a whole number, not {text!r}")
    step = MicroPred(**fields)
    return RecordTable(
        step.features,
        lambda batch: [step.apply(batch, threads)],
        max_length=step.max_length,
        max_records=512 * threads,
    )


def _encoder(name: str, options: dict[str, str], threads: int) -> RecordTable:
    encoding = from_options(name, options)
    return RecordTable(
        encoding.names(),
        lambda batch: [encoding.compute(batch, threads)[0]],
        lambda batch: encoding.notes(batch) | batch.notes(),
    )


@click.command("features", epilog=f"Sets: {', '.join(_SETS)}.")
@inputs_argument
@click.option(
    "-s",
    "--set",
    "feature_set",
    required=True,
    metavar="NAME[:KEY=VALUE,...]",
    help="For example micropred, micropred:features=dG,zG,NEFE or mismatch:k=2,m=1.",
)
@output_option
@threads_option
def command(inputs: tuple[str, ...], feature_set: str, output: str | None, threads: int) -> None:
    """Compute a table of features.

    Writes one row for each record: id, the features and note.
    """
    try:
        name, options = _parse(feature_set)
        if name == "micropred":
            table = _micropred(options, threads)
        else:
            table = _encoder(name, options, threads)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--set") from error
    index_table = [options["index_table"]] if "index_table" in options else []
    table.run(inputs, output, threads, also_read=index_table)

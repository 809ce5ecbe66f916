"""Tables of physicochemical indices of dinucleotides: the built-in ones, and the user's."""

import os
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files
from typing import Any

from mirsift._io.table_reader import read_table

#: A path, a mapping from names to values, or a data frame with a row for each index.
type IndexTable = str | os.PathLike[str] | Mapping[str, Any] | Any
type Table = dict[str, list[float]]

DINUCLEOTIDES = [first + second for first in "ACGU" for second in "ACGU"]
_GEOMETRY = ("Shift", "Slide", "Rise", "Tilt", "Roll", "Twist")


@cache
def table_22() -> Table:
    """Pse-in-One 2.0's table for the covariances and the pseudo compositions."""
    text = files("mirsift").joinpath("dinucleotide_indices.tsv").read_text()
    rows = [line.split("\t") for line in text.splitlines()[1:]]
    return {name: [float(value) for value in values] for name, *values in rows}


@cache
def table_11() -> Table:
    """Its table for the three autocorrelations, a subset in another order."""
    names = [*_GEOMETRY, "Stacking_energy", "Enthalpy", "Entropy", "Free_energy1", "Hydrophilicity"]
    return {name.removesuffix("1"): table_22()[name] for name in names}


def select(builtin: Table, own: IndexTable | None, names: str | Iterable[str] | None) -> Table:
    """The indices called `names`, in the order of their table."""
    table = builtin if own is None else user_table(own)
    if names is None:
        return table if own is not None else {n: v for n, v in table.items() if n in _GEOMETRY}
    if isinstance(names, str):
        if names == "all":
            return table
        names = [names] if names in table else names.split("+")
    known = {_key(name): name for name in table}
    wanted = set()
    for name in names:
        if name not in table and _key(name) not in known:
            raise ValueError(f"no index is called {name!r}; choose from {', '.join(table)}")
        wanted.add(name if name in table else known[_key(name)])
    return {name: values for name, values in table.items() if name in wanted}


def _key(name: str) -> str:
    return str(name).replace(" (RNA)", "").strip().replace(" ", "_").casefold()


def user_table(source: IndexTable) -> Table:
    """Each index of the user's table with its 16 values, in alphabetical order."""
    if isinstance(source, str | os.PathLike):
        rows = _read(source)
    elif hasattr(source, "iterrows"):
        rows = list(source.iterrows())
    elif isinstance(source, Mapping):
        rows = list(source.items())
    else:
        raise TypeError(
            "index_table must be a path, a mapping from names to values or a data frame"
        )
    table: Table = {}
    for name, values in rows:
        if str(name) in table:
            raise ValueError(f"the index table has two indices called {name!r}")
        table[str(name)] = _values(str(name), values)
    return table


def _word(name: object) -> str:
    return str(name).strip().upper().replace("T", "U")


def _values(name: str, values: Any) -> list[float]:
    if hasattr(values, "items"):
        by_word = {_word(word): value for word, value in values.items()}
        if missing := [word for word in DINUCLEOTIDES if word not in by_word]:
            raise ValueError(f"index {name!r} has no value for {', '.join(missing)}")
        values = [by_word[word] for word in DINUCLEOTIDES]
    try:
        numbers = [float(value) for value in values]
    except (TypeError, ValueError) as error:
        raise ValueError(f"index {name!r} must hold numbers: {error}") from None
    if len(numbers) != len(DINUCLEOTIDES):
        raise ValueError(f"index {name!r} has {len(numbers)} values, not one for each of AA to UU")
    return numbers


def _read(path: str | os.PathLike[str]) -> list[tuple[str, Any]]:
    """A sheet with a row for each index: its name, and values under the dinucleotides."""
    body = read_table(path)
    header = body.header
    columns = [column for column, name in enumerate(header) if _word(name) in DINUCLEOTIDES]
    words = [header[column] for column in columns]
    others = [body.column(column) for column in range(len(header)) if column not in columns]
    # Row numbers are names only if there are no others.
    named = sorted(filter(any, others), key=lambda cells: all(map(str.isdecimal, cells)))
    if sorted(map(_word, words)) != DINUCLEOTIDES or not named:
        raise ValueError(f"{body.name} needs a column of names, and one for each of AA to UU")
    rows = zip(named[0], body.numbers(columns), strict=True)
    return [(name, dict(zip(words, values, strict=True))) for name, values in rows]

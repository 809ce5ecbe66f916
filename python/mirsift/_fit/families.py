"""The user's families, and the groups of relatives that folds keep together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mirsift._io.files import StrPath
from mirsift._io.numbers import MISSING
from mirsift._io.table_reader import read_unheaded
from mirsift.groups import join_labels, similarity_groups

#: The least share of either class that a table of families must name. Pseudo hairpins have no
#: family, and nor do many real ones.
LEAST_SHARE = 1 / 3

_NO_FAMILY = MISSING | {"-", ".", "unknown"}


class Grouping(NamedTuple):
    """A group number for each example, and in words how they were grouped."""

    groups: NDArray[np.int64]
    basis: str


def read_families(path: StrPath, ids: Sequence[str], positive: NDArray[np.bool_]) -> list[str]:
    """The family of each id, from a table of ids and families; `""` where it gives none.

    Ids are in the column that holds the most of them. Families are in the column headed `family`,
    `group` or `cluster`, or else in the only other one.
    """
    table, wanted = read_unheaded(path), set(ids)
    columns = [table.column(i) for i in range(len(table.header))]
    # People paste whole FASTA headers.
    keys = [[c if c in wanted else c.lstrip(">").partition(" ")[0] for c in cs] for cs in columns]
    key = max(range(len(keys)), key=lambda i: len(wanted.intersection(keys[i])))
    listed = set(keys[key])
    found = np.array([name in listed for name in ids])
    if max(found[positive].mean(), found[~positive].mean()) < LEAST_SHARE:
        raise ValueError(
            f"{table.name} has only {found.sum()} of the {len(ids)} ids, and lacks for example "
            f"'{ids[int(found.argmin())]}'; ids must match exactly, capitals too"
        )
    rows = [row for row, name in enumerate(keys[key]) if name in wanted]
    above = [[cell.lower() for cell in row] for row in table.rows[: rows[0]]]
    titles = "family", "group", "cluster"
    named = [row.index(title) for row in reversed(above) for title in titles if title in row]
    others = [i for i, cells in enumerate(columns) if i != key and any(cells[r] for r in rows)]
    if not named and len(others) != 1:
        raise ValueError(f"{table.name} needs two columns, id and family, or one headed 'family'")
    cells = columns[(named or others)[0]]
    families: dict[str, str] = {}
    for row in rows:
        name, family = keys[key][row], cells[row]
        if family and families.setdefault(name, family).casefold() != family.casefold():
            raise table.error(row, f"{name} is in both '{families[name]}' and '{family}'")
    return [families.get(name, "") for name in ids]


def group(
    ids: Sequence[str], families: Sequence[str] | None, sequences: Sequence[str] | None
) -> Grouping:
    """Groups by family. Examples without one join similar sequences or, failing those, equal ids.

    Identical sequences always share a group.
    """
    names = map(str.casefold, families or [""] * len(ids))
    labels = [None if name in _NO_FAMILY else name for name in names]
    if sequences is None:
        groups, basis = join_labels(labels, ids), "id"
    else:
        similar = similarity_groups(sequences).tolist()
        loose = {number for number, label in zip(similar, labels, strict=True) if label is None}
        links = [number if number in loose else None for number in similar]
        groups, basis = join_labels(labels, sequences, links), "sequence similarity"
    if known := len(ids) - labels.count(None):
        rest = f" ({known} of {len(ids)} have one; the rest by {basis})"
        basis = "family" + (rest if known < len(ids) else "")
    return Grouping(groups, basis)

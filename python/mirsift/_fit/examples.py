"""Labelled rows of features, from FASTA files or from the user's own table."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from mirsift._fit import feature_table
from mirsift._fit.families import group, read_families
from mirsift._fit.labelled import Labelled, read_labelled, refuse_shared
from mirsift._inputs import as_batch
from mirsift._io.files import StrPath
from mirsift._io.table_reader import read_table
from mirsift.features import HairpinFeatures
from mirsift.models.steps import Floats

_CHUNK = 512


@dataclass(frozen=True)
class Examples:
    """Training data.

    Attributes:
        groups: rows of one group always share a fold.
        lengths: of the sequences, if they are known.
        extractor: what computed the features; `None` for the user's own.
        source: the files' names, how rows were grouped and how a table's columns were used.
    """

    ids: list[str]
    X: Floats
    y: NDArray[np.bool_]
    names: list[str]
    groups: NDArray[np.int64]
    lengths: NDArray[np.int64] | Floats | None
    extractor: HairpinFeatures | None
    source: dict[str, str]


def _names(paths: Sequence[StrPath]) -> str:
    return ", ".join(Path(path).name for path in paths)


def from_fasta(
    positive: Sequence[StrPath],
    negative: Sequence[StrPath],
    extractor: HairpinFeatures,
    families: StrPath | None = None,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Examples:
    """Read two classes of sequences and compute their features."""
    extractor = clone(extractor).fit([])
    labelled = read_labelled(positive, negative, extractor.to_step().notes)
    (groups, basis), count, blocks = labelled.grouping(families), len(labelled.ids), []
    # Sequences of like length fold fastest together.
    order = np.argsort(labelled.lengths, kind="stable")
    for start in range(0, count, _CHUNK):
        progress(start, count)
        blocks.append(extractor.transform([labelled.sequences[i] for i in order[start:][:_CHUNK]]))
    source = {
        "positive": _names(positive),
        "negative": _names(negative),
        "grouped_by": basis,
    }
    names, X = extractor.get_feature_names_out().tolist(), np.vstack(blocks)[np.argsort(order)]
    y = labelled.y == 1
    return Examples(labelled.ids, X, y, names, groups, labelled.lengths, extractor, source)


def from_table(
    path: StrPath,
    features: Sequence[str] = (),
    families: StrPath | None = None,
    label: str | None = None,
    positive_label: str | None = None,
) -> Examples:
    """Read a table with a column of labels. By default all its numeric columns are features."""
    table = read_table(path)
    uses = feature_table.column_uses(table, label, features)
    if notes := feature_table.row_notes(table, uses["features"]):
        message = f"left out {len(notes)} rows that have a note in place of values"
        warnings.warn(message, stacklevel=2)
        table = table.take([row for row in range(len(table.rows)) if row not in notes])
    y = feature_table.read_labels(table, uses["classes"][0], positive_label)
    ids, X = feature_table.row_ids(table), table.numbers(uses["features"])
    names = [table.header[index] for index in uses["features"]]
    for name, column in zip(names, X.T, strict=True):
        if column[y].min() > column[~y].max() or column[y].max() < column[~y].min():
            message = f"column '{name}' alone separates the classes: is it a label?"
            warnings.warn(message, stacklevel=2)

    lengths: NDArray[np.int64] | Floats | None = None
    if sequences := feature_table.cells_of(table, "sequences"):
        if "" in sequences:
            raise table.error(sequences.index(""), "the sequence is empty")
        labelled = Labelled(ids, as_batch(sequences).strings(), y.astype(np.int64))
        refuse_shared(labelled)
        sequences, lengths = labelled.sequences, labelled.lengths
    elif "length" in map(str.lower, table.header):
        lengths = table.numbers(["length"])[:, 0].clip(0)
    listed = feature_table.cells_of(table, "families")
    if families:
        listed = read_families(families, ids, y)
        if replaced := uses.pop("families", None):
            uses.setdefault("not used", []).extend(replaced)
    groups, basis = group(ids, listed, sequences)
    if basis == "id":
        message = (
            "the table has no 'family' or 'sequence' column, so relatives may fall in "
            "different folds and flatter the scores; add one, or give --families"
        )
        warnings.warn(message, stacklevel=2)
    columns = feature_table.describe_uses(table, uses)
    source = {"table": _names([path]), "grouped_by": basis, "columns": columns}
    return Examples(ids, X, y, names, groups, lengths, None, source)

"""Labelled rows of features, from FASTA files or from the user's own table."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from mirsift._fit.feature_tables import FeatureTable
from mirsift._fit.labelled import (
    Labelled,
    family_groups,
    read_families,
    read_labelled,
    refuse_shared,
)
from mirsift._inputs import as_batch
from mirsift._io.files import StrPath
from mirsift.features import HairpinFeatures
from mirsift.groups import join_labels
from mirsift.models.steps import Floats

_CHUNK = 512


@dataclass(frozen=True)
class Examples:
    """Training data.

    Attributes:
        groups: rows of one group always share a fold.
        lengths: of the sequences, if they are known.
        extractor: what computed the features; `None` for the user's own.
        source: the files' names and how rows were grouped, for the model's metadata.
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
    groups, count, blocks = labelled.groups(families), len(labelled.ids), []
    # Sequences of like length fold fastest together.
    order = np.argsort(labelled.lengths, kind="stable")
    for start in range(0, count, _CHUNK):
        progress(start, count)
        blocks.append(extractor.transform([labelled.sequences[i] for i in order[start:][:_CHUNK]]))
    source = {
        "positive": _names(positive),
        "negative": _names(negative),
        "grouped_by": "family" if families else "sequence similarity",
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
    table = FeatureTable.read(path).without_noted_rows()
    label = label or table.label_column()
    y, ids = table.labels(label, positive_label), table.ids()
    names = list(features) or table.feature_columns(label)
    if table.body.find(label) in map(table.body.find, names):
        raise ValueError(f"the label column '{label}' cannot be a feature too")
    X = table.numbers(names)
    for name, column in zip(names, X.T, strict=True):
        if column[y].min() > column[~y].max() or column[y].max() < column[~y].min():
            message = f"column '{name}' alone separates the classes: is it a label or a row number?"
            warnings.warn(message, stacklevel=2)

    listed = read_families(families, ids) if families else table.families()
    lengths: NDArray[np.int64] | Floats | None = None
    if (texts := table.sequences()) is not None:
        labelled = Labelled(ids, as_batch(texts).strings(), y.astype(np.int64))
        refuse_shared(labelled)
        groups = family_groups(listed or [""] * len(ids), labelled.sequences)
        lengths, grouped_by = labelled.lengths, "family" if listed else "sequence similarity"
    else:
        groups = family_groups(listed, None) if listed else join_labels(ids)
        lengths, grouped_by = table.lengths(), "family" if listed else "id"
        if not listed:
            message = (
                "the table has no 'family' or 'sequence' column, so relatives may fall in "
                "different folds and flatter the scores; add one, or give --families"
            )
            warnings.warn(message, stacklevel=2)
    source = {"table": _names([path]), "grouped_by": grouped_by}
    return Examples(ids, X, y, names, groups, lengths, None, source)

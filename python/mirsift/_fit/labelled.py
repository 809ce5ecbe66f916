"""Two classes of sequences to train on, and the checks that keep their scores honest."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mirsift._core.sequence import Batch
from mirsift._inputs import as_batch
from mirsift._io.fasta import read_fasta
from mirsift._io.files import StrPath
from mirsift._io.table_reader import read_unheaded
from mirsift.groups import Folds, join_labels, similarity_groups
from mirsift.ldr import LDRClassifier
from mirsift.metrics import summarise

# Length alone reaches about 0.7 on microPred's set, and over 0.9 where classes were cut apart.
LENGTH_AUC_LIMIT = 0.8

FAMILY_COLUMNS = ("family", "group", "cluster")
_NO_FAMILY = {"", "-", ".", "na", "n/a", "#n/a", "nan", "none", "null", "unknown"}


@dataclass(frozen=True)
class Labelled:
    """Sequences with their ids and labels: 1 for a positive, 0 for a negative."""

    ids: list[str]
    sequences: list[str]
    y: NDArray[np.int64]

    @property
    def lengths(self) -> NDArray[np.int64]:
        """The length of each sequence."""
        return np.array([len(sequence) for sequence in self.sequences], dtype=np.int64)

    def groups(self, family_table: StrPath | None = None) -> NDArray[np.int64]:
        """Group numbers, by the families in a table or else by similarity."""
        families = read_families(family_table, self.ids) if family_table else [""] * len(self.ids)
        return family_groups(families, self.sequences)


def read_labelled(
    positive: StrPath | Iterable[StrPath],
    negative: StrPath | Iterable[StrPath],
    notes: Callable[[Batch], dict[int, str]] = Batch.notes,
) -> Labelled:
    """Read both classes from FASTA. A sequence that is in both is an error.

    Sequences for which `notes` gives a reason are left out, with a warning.
    """
    rows: list[tuple[str, str, int]] = []
    for label, name, paths in ((1, "positive", positive), (0, "negative", negative)):
        ids, sequences = read_fasta(paths)
        unusable = notes(as_batch(sequences))
        if unusable:
            first = min(unusable)
            warnings.warn(
                f"left out {len(unusable)} of the {name} sequences, such as {ids[first]}: "
                f"{unusable[first]}",
                stacklevel=2,
            )
        if len(unusable) == len(ids):
            raise ValueError(f"there are no usable {name} sequences")
        rows += [(ids[i], sequences[i], label) for i in range(len(ids)) if i not in unusable]
    names, bases, labels = zip(*rows, strict=True)
    labelled = Labelled(list(names), list(bases), np.array(labels, dtype=np.int64))
    refuse_shared(labelled)
    return labelled


def refuse_shared(labelled: Labelled) -> None:
    """Stop if a sequence is both a positive and a negative."""
    rows = list(zip(labelled.ids, labelled.sequences, labelled.y.tolist(), strict=True))
    positives = {sequence: name for name, sequence, label in rows if label}
    both = [(positives[s], name) for name, s, label in rows if not label and s in positives]
    if both:
        count = "1 sequence is" if len(both) == 1 else f"{len(both)} sequences are"
        raise ValueError(
            f"{count} in both classes (positive {both[0][0]} is negative {both[0][1]}); "
            "remove each from one of them"
        )


def _family_column(header: Sequence[str]) -> int | None:
    """The first column whose name says that it holds families."""
    names = [name.lower() for name in header]
    return next((names.index(name) for name in FAMILY_COLUMNS if name in names), None)


def read_families(path: StrPath, ids: Sequence[str]) -> list[str]:
    """The family of each id, from a table of ids and families; `""` where it gives none.

    Ids are in the column that holds the most of them. Families are in the column headed
    `family`, `group` or `cluster`, or else in the only other one.
    """
    sheet, wanted = read_unheaded(path), set(ids)
    columns = [sheet.column(i) for i in range(len(sheet.header))]
    # People paste whole FASTA headers.
    keys = [[c if c in wanted else c.lstrip(">").partition(" ")[0] for c in cs] for cs in columns]
    key = max(range(len(keys)), key=lambda i: len(wanted.intersection(keys[i])))
    rows = [row for row, name in enumerate(keys[key]) if name in wanted]
    if not rows:
        raise ValueError(f"{sheet.name} has none of the sequences' ids, such as {ids[0]}")
    named = [i for row in sheet.rows[: rows[0]] if (i := _family_column(row)) is not None]
    others = [i for i, cells in enumerate(columns) if i != key and any(cells[r] for r in rows)]
    if not named and len(others) != 1:
        raise ValueError(f"{sheet.name} needs two columns, id and family, or one headed 'family'")
    cells = columns[named[-1] if named else others[0]]
    families: dict[str, str] = {}
    for row in rows:
        name, family = keys[key][row], cells[row]
        if family and families.setdefault(name, family).casefold() != family.casefold():
            raise sheet.error(row, f"{name} is in both '{families[name]}' and '{family}'")
    return [families.get(name, "") for name in ids]


def family_groups(families: Sequence[str], sequences: Sequence[str] | None) -> NDArray[np.int64]:
    """Groups by family. A sequence without one joins those that it is similar to.

    Identical sequences always share a group.
    """
    labels = [None if (name := f.casefold()) in _NO_FAMILY else name for f in families]
    if sequences is None:
        return join_labels(labels)
    similar = similarity_groups(sequences).tolist()
    loose = {group for group, label in zip(similar, labels, strict=True) if label is None}
    return join_labels(labels, sequences, [group if group in loose else None for group in similar])


def length_baseline(lengths: ArrayLike, y: ArrayLike, folds: Folds) -> dict[str, float]:
    """The cross-validated scores of a classifier that sees only length, as `summarise` gives.

    It is a quadratic rule on the logarithm, so a class that is both longer and shorter counts.
    """
    X, labels = np.log1p(np.asarray(lengths, dtype=np.float64))[:, None], np.asarray(y)
    scores = np.zeros(len(X))
    for train, test in folds:
        classifier = LDRClassifier(rule="quadratic", ridge=1e-3).fit(X[train], labels[train])
        scores[test] = classifier.decision_function(X[test])
    return summarise(labels, scores, np.unique(labels).take(scores > 0))


def length_warning(baseline: dict[str, float]) -> str | None:
    """What to tell the user if length alone separates the classes."""
    if baseline["auc"] < LENGTH_AUC_LIMIT:
        return None
    return (
        f"length alone separates the classes (AUC {baseline['auc']:.2f}), so a model may learn "
        "how the sequences were cut; use negatives of the same lengths as the positives"
    )

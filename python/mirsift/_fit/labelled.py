"""Two classes of sequences to train on, and the checks that keep their scores honest."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mirsift._core.sequence import Batch
from mirsift._fit.families import Grouping, group, read_families
from mirsift._inputs import as_batch
from mirsift._io.fasta import read_fasta
from mirsift._io.files import StrPath
from mirsift.groups import Folds
from mirsift.ldr import LDRClassifier
from mirsift.metrics import summarise

# Length alone reaches about 0.7 on microPred's set, and over 0.9 where classes were cut apart.
LENGTH_AUC_LIMIT = 0.8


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

    def grouping(self, family_table: StrPath | None = None) -> Grouping:
        """Groups by the families in a table, and otherwise by similarity."""
        families = read_families(family_table, self.ids, self.y == 1) if family_table else None
        return group(self.ids, families, self.sequences)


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

"""Groups of related sequences, and folds that keep each group together."""

from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from mirsift._core import ldr as kernels
from mirsift._inputs import Sequences, as_batch

type Folds = list[tuple[NDArray[np.intp], NDArray[np.intp]]]
"""The training rows and the test rows of each fold."""


def join_labels(*columns: Iterable[Hashable]) -> NDArray[np.int64]:
    """Group numbers for rows that are linked by an equal label in any column.

    `None`, `""` and NaN are no label. Groups are numbered in order of their first rows.
    """
    links = []
    for column in columns:
        first: dict[Hashable, int] = {}
        links.append(
            [
                row if label is None or label == "" else first.setdefault(label, row)
                for row, label in enumerate(x if x == x else None for x in column)
            ]
        )
    size = len(links[0])
    if any(len(column) != size for column in links):
        raise ValueError("each column of labels needs one label for each sequence")
    edges = np.tile(np.arange(size), len(links)), np.array(links, dtype=np.intp).ravel()
    graph = coo_array((np.ones(len(edges[0])), edges), shape=(size, size))
    return np.asarray(connected_components(graph, directed=False)[1], dtype=np.int64)


def similarity_groups(sequences: Sequences, *labels: Iterable[Hashable]) -> NDArray[np.int64]:
    """Group numbers: the connected components of sequence similarity and of any `labels`.

    Two sequences are linked if they share a 20-mer that is not of low complexity, or if the
    shorter aligns within the longer at 80% identity. Only pairs that share three 10-mers are
    aligned. Each of `labels` has one label, such as a family, for each sequence.
    """
    return join_labels(kernels.similarity_groups(as_batch(sequences)).tolist(), *labels)


def grouped_folds(y: ArrayLike, groups: ArrayLike, n_folds: int = 10, seed: int = 0) -> Folds:
    """Folds that split no group, each with nearly its share of both classes.

    Groups are dealt largest first, each to the fold that most lacks its classes.
    """
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) != 2 or n_folds < 2:
        raise ValueError("cross-validation needs two classes and at least two folds")
    members = np.unique(groups, return_inverse=True)[1]
    counts = np.bincount(2 * members + labels, minlength=2 * members.max() + 2).reshape(-1, 2)
    shares = counts / counts.sum(axis=0)
    order = np.random.default_rng(seed).permutation(len(counts))
    order = order[np.argsort(-shares[order].max(axis=1), kind="stable")]
    negatives, positives = [0.0] * n_folds, [0.0] * n_folds
    fold_of = np.empty(len(counts), dtype=np.intp)
    for group, (negative, positive) in zip(order.tolist(), shares[order].tolist(), strict=True):
        loads = [negative * n + positive * p for n, p in zip(negatives, positives, strict=True)]
        fold_of[group] = fold = loads.index(min(loads))
        negatives[fold] += negative
        positives[fold] += positive
    if not min(negatives + positives):
        negative, positive = (counts > 0).sum(axis=0)
        raise ValueError(
            f"too few unrelated examples for {n_folds} folds: the positives fall into {positive} "
            f"groups and the negatives into {negative}; give more, or use fewer folds"
        )
    folds = fold_of[members]
    return [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in range(n_folds)]

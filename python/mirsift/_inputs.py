"""Arguments that every function shares: sequences and thread counts."""

import os
from collections.abc import Iterable
from typing import TypeAlias

from mirsift._core.sequence import Batch

Sequences: TypeAlias = Iterable[str | bytes] | Batch


def as_batch(sequences: Sequences) -> Batch:
    """Normalise sequences for the kernels."""
    if isinstance(sequences, Batch):
        return sequences
    if isinstance(sequences, str | bytes):
        raise TypeError("expected many sequences; wrap a single one in a list: [sequence]")
    return Batch(sequences)


def thread_count(n_jobs: int | None) -> int:
    """The number of threads that `n_jobs` stands for."""
    if n_jobs is None:
        return 1
    return n_jobs if n_jobs > 0 else max(1, len(os.sched_getaffinity(0)) + 1 + n_jobs)

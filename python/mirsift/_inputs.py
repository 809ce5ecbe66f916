"""Arguments that every function shares: sequences and thread counts."""

import os
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

from mirsift._core.sequence import Batch, available_cores

type Sequences = Iterable[str | bytes] | Batch

MAX_THREADS = 1024


def as_batch(sequences: Sequences) -> Batch:
    """Normalise sequences for the kernels, as the FASTA reader does."""
    given: Any = sequences
    if isinstance(given, Batch):
        return given
    # Biopython's Seq has __bytes__; its SeqRecord has that too.
    if isinstance(given, str | bytes | bytearray) or hasattr(given, "__bytes__"):
        raise TypeError("expected many sequences; wrap a single one in a list: [sequence]")
    if isinstance(given, os.PathLike):
        raise TypeError("expected sequences, not a path; read it with mirsift.read_fasta")
    if isinstance(given, Mapping):
        raise TypeError("expected sequences, not a mapping; pass its .values()")
    # Iterating over a data frame would give its column names.
    if getattr(given, "ndim", 1) == 2:
        if given.shape[1] != 1:
            raise ValueError(f"expected one column of sequences, not {given.shape[1]} columns")
        import numpy as np

        given = np.asarray(given)[:, 0]
    return Batch(given.tolist() if hasattr(given, "tolist") else given)


def without(batch: Batch, notes: Mapping[int, str]) -> Batch:
    """The sequences that have no note."""
    return batch.take([i for i in range(len(batch)) if i not in notes]) if notes else batch


def thread_count(n_jobs: int | None) -> int:
    """The number of threads that `n_jobs` stands for, as in joblib."""
    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or an integer other than 0, not {n_jobs!r}")
    count = int(n_jobs) if n_jobs > 0 else available_cores() + 1 + int(n_jobs)
    return min(max(count, 1), MAX_THREADS)


def run_jobs(jobs: Iterable[Any], n_jobs: int | None) -> Iterable[Any]:
    """The results of joblib's jobs, in order: as they come, if its backend can do that."""
    from joblib.parallel import get_active_backend
    from sklearn.utils.parallel import Parallel

    lazy = get_active_backend()[0].supports_return_generator
    results: Iterable[Any] = Parallel(n_jobs, return_as="generator" if lazy else "list")(jobs)
    return results

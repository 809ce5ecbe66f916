"""RNA folding under the Turner 2004 model, with ``dangles=2``, at 37 °C."""

from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from mirsift._core import fold as _kernel
from mirsift._inputs import Sequences, as_batch, thread_count

MAX_LENGTH = _kernel.MAX_LENGTH


@dataclass(frozen=True, eq=False)
class Folds:
    """One structure of minimum free energy for each sequence."""

    structures: list[str]
    """In dot-bracket notation."""
    energies: NDArray[np.float64]
    """In kcal/mol."""


@dataclass(frozen=True, eq=False)
class Ensembles:
    """The Boltzmann ensemble of each sequence. Below, p is a pair's probability."""

    energies: NDArray[np.float64]
    """Ensemble free energies in kcal/mol."""
    diversity: NDArray[np.float64]
    """The mean base-pair distance between two structures: twice the sum of p (1 - p)."""
    entropy: NDArray[np.float64]
    """The sum of -p log2(p), in bits."""
    probabilities: list[NDArray[np.float32]] | None
    """If requested, a square matrix for each sequence, with p at ``[i, j]`` for ``i < j``.
    They are views of one block of memory, so copy any that is to outlive the rest."""


def mfe(sequences: Sequences, n_jobs: int | None = -1) -> NDArray[np.float64]:
    """Minimum free energies in kcal/mol."""
    return _kernel.mfe(as_batch(sequences), thread_count(n_jobs))


def fold(sequences: Sequences, n_jobs: int | None = -1) -> Folds:
    """Structures of minimum free energy, with their energies."""
    return Folds(*_kernel.fold(as_batch(sequences), thread_count(n_jobs)))


def ensemble(
    sequences: Sequences, n_jobs: int | None = -1, *, probabilities: bool = False
) -> Ensembles:
    """The partition function, and with ``probabilities`` the matrices of pair probabilities."""
    batch = as_batch(sequences)
    lengths = batch.lengths().tolist() if probabilities else []
    # The kernel refuses a longer sequence, and says which.
    starts = [0, *accumulate(min(length, MAX_LENGTH) ** 2 for length in lengths)]
    # One large block is much quicker to get from the system than many small ones.
    block = np.zeros(starts[-1], np.float32)
    values = _kernel.ensemble(batch, block, thread_count(n_jobs))
    matrices = [
        block[at : at + n * n].reshape(n, n) for at, n in zip(starts, lengths, strict=False)
    ]
    return Ensembles(*values, matrices if probabilities else None)

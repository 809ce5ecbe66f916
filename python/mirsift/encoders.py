"""Fourteen encoders of RNA sequences, as scikit-learn transformers.

They learn nothing, so `transform` works without `fit`. A word with an ambiguous base is left out
of every count and mean. A sequence with nothing to count is a `ValueError` that gives its index.

Parameters that several encoders share:

n_jobs : int, default=None
    Threads, with joblib's meaning.
indices : list of str or "all", default=None
    The dinucleotide indices to use. By default, Shift, Slide, Rise, Tilt, Roll and Twist, or all
    those of `index_table`. Columns follow the table's order.
index_table : path, mapping or data frame, default=None
    Your own indices, each a name with a value for every dinucleotide from AA to UU.
standardize : bool, default=True
    Scale each index to mean 0 and standard deviation 1 over the 16 dinucleotides.
"""

from collections.abc import Iterable, Mapping
from itertools import chain, islice
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from mirsift import _encoding
from mirsift._core.encoders import sparse_words
from mirsift._core.sequence import Batch
from mirsift._inputs import Sequences, as_batch, thread_count
from mirsift.models.encoders import Encode

__all__ = [
    *("Encoder", "Kmer", "Mismatch", "Subsequence"),
    *("DAC", "DCC", "DACC", "MAC", "GAC", "NMBAC", "PCPseDNC", "SCPseDNC"),
    *("Triplet", "PseSSC", "PseDPC"),
]


class Encoder(_encoding.Encoding, TransformerMixin, BaseEstimator):
    """The base class of the encoders."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters. `X` is not read."""
        self.kernel()
        return self

    def transform(self, X: Sequences) -> Any:
        """Encode sequences as an array of shape (n_sequences, n_features)."""
        return self._dense(as_batch(X))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The names of the columns."""
        return np.array(self.names(), dtype=object)

    def to_step(self) -> Encode:
        """The encoder as a model file stores it."""
        name = next(name for name, cls in _encoding.ENCODERS.items() if isinstance(self, cls))
        return Encode(name, self.recipe())

    def _dense(self, batch: Batch, structures: list[str] | None = None) -> NDArray[np.float64]:
        values, notes = self.compute(batch, thread_count(self.n_jobs), structures)
        self._refuse(notes)
        return values

    def _refuse(self, notes: Mapping[int, str]) -> None:
        for row, note in notes.items():
            others = f" (nor {len(notes) - 1} more)" if len(notes) > 1 else ""
            raise ValueError(f"{type(self).__name__} cannot encode sequence {row}{others}: {note}")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags


class _WordEncoder(_encoding.Counter, Encoder):
    def _mismatches(self) -> int:
        return 0

    def transform(self, X: Sequences) -> Any:
        """Encode sequences as an array or CSR matrix of shape (n_sequences, 4 ** k)."""
        batch = as_batch(X)
        if not self.sparse_output:
            return self._dense(batch)
        shape = len(batch), self.kernel().columns
        values, columns, lengths, notes = sparse_words(
            batch, self.k, self._mismatches(), self.normalize, thread_count(self.n_jobs)
        )
        self._refuse(dict(notes))
        return csr_matrix((values, columns, np.cumsum(np.append(0, lengths))), shape=shape)


class _StructureEncoder(Encoder):
    def transform(self, X: Any, structures: Iterable[str] | None = None) -> Any:
        """Encode sequences as an array of shape (n_sequences, n_features).

        The sequences are folded, unless their dot-bracket structures are given: as `structures`,
        or with `X` as (sequence, structure) pairs, a form that cross-validation can split.
        """
        if structures is None:
            X, structures = _unzip(X)
        if isinstance(structures, str):
            raise TypeError("expected many structures; wrap a single one in a list: [structure]")
        return self._dense(as_batch(X), None if structures is None else list(structures))

    def fit_transform(self, X: Any, y: Any = None, structures: Iterable[str] | None = None) -> Any:
        """The same as `transform`."""
        return self.transform(X, structures)


def _unzip(X: Any) -> tuple[Any, Any]:
    """The sequences of `X`, and their structures if it holds pairs."""
    if getattr(X, "ndim", 1) == 2 and X.shape[1] == 2:
        return tuple(np.asarray(X, dtype=object).T)
    if isinstance(X, str | bytes | Batch | Mapping) or (hasattr(X, "ndim") and X.ndim != 1):
        return X, None
    rest = iter(X)
    first = list(islice(rest, 1))
    items = chain(first, rest) if rest is X else X
    if not (first and isinstance(first[0], tuple | list) and len(first[0]) == 2):
        return items, None
    sequences, structures = zip(*items, strict=True)
    return sequences, structures


class Kmer(_encoding.Kmer, _WordEncoder):
    """Frequencies of the words of `k` bases.

    Parameters
    ----------
    k : int, default=2
        At most 12, or 31 with sparse output.
    normalize : bool, default=True
        Divide each row by its sum. False gives counts.
    sparse_output : bool, default=False
        Return a SciPy CSR matrix.
    """


class Mismatch(_encoding.Mismatch, _WordEncoder):
    """Counts of the words of `k` bases, with up to `m` mismatches.

    Parameters
    ----------
    k : int, default=3
        At most 12, or 31 with sparse output.
    m : int, default=1
        From 0 to k - 1.
    normalize : bool, default=False
        Divide each row by its sum. Raw counts grow with length.
    sparse_output : bool, default=False
        Return a SciPy CSR matrix.
    """

    def _mismatches(self) -> int:
        return self.m


class Subsequence(_encoding.Subsequence, Encoder):
    """Weighted counts of the words of `k` bases, with gaps.

    Parameters
    ----------
    k : int, default=3
        At most 10.
    delta : float, default=1.0
        From 0 to 1. A match with gaps weighs `delta` to the power of its span, any other 1.
    normalize : bool, default=False
        Divide each row by its sum. Raw counts grow with length.
    sparse_output : bool, default=False
        Return a SciPy CSR matrix. With gaps most words occur, so this saves little.
    """

    def transform(self, X: Sequences) -> Any:
        """Encode sequences as an array or CSR matrix of shape (n_sequences, 4 ** k)."""
        values = self._dense(as_batch(X))
        return csr_matrix(values) if self.sparse_output else values


class DAC(_encoding.DAC, Encoder):
    """Auto-covariance of each dinucleotide index, at lags 1 to `lag` (default 2)."""


class DCC(_encoding.DCC, Encoder):
    """Cross-covariance of each ordered pair of indices, at lags 1 to `lag` (default 2)."""


class DACC(_encoding.DACC, Encoder):
    """The columns of `DAC`, then those of `DCC`."""


class MAC(_encoding.MAC, Encoder):
    """Moran autocorrelation of each index at the one lag `lag` (default 1); 0 if constant."""


class GAC(_encoding.GAC, Encoder):
    """Geary autocorrelation of each index at the one lag `lag` (default 1); 0 if constant."""


class NMBAC(_encoding.NMBAC, Encoder):
    """Normalised Moreau-Broto autocorrelation of each index at the one lag `lag` (default 1)."""


class PCPseDNC(_encoding.PCPseDNC, Encoder):
    """Pseudo dinucleotide composition with parallel correlation.

    Parameters
    ----------
    lam : int, default=2
        The number of lags; each adds one column to the 16 frequencies.
    w : float, default=0.1
        The weight of those columns.
    """


class SCPseDNC(_encoding.SCPseDNC, Encoder):
    """Pseudo dinucleotide composition with series correlation.

    Parameters
    ----------
    lam : int, default=2
        The number of lags; each adds a column for every index to the 16 frequencies.
    w : float, default=0.1
        The weight of those columns.
    """


class Triplet(_encoding.Triplet, _StructureEncoder):
    """Frequencies of each base with the pairing of itself and its two neighbours.

    Parameters
    ----------
    normalize : bool, default=True
        Divide each row by its sum. False gives counts.
    """


class PseSSC(_encoding.PseSSC, _StructureEncoder):
    """Pseudo structure status composition. A status is a base with its partner, if any.

    Parameters
    ----------
    n : int, default=2
        Runs of so many statuses are counted; at most 7.
    lam : int, default=2
        The number of lags; each adds one column to the 10 ** n frequencies.
    w : float, default=0.1
        The weight of those columns.
    """


class PseDPC(_encoding.PseDPC, _StructureEncoder):
    """Pseudo distance structure status pair composition, by default as Ru et al. (2019) set it.

    Parameters
    ----------
    d : int, default=5
        Pairs of statuses are counted at each distance up to this.
    lam : int, default=5
        The number of lags; each adds one column to the 10 + 100 * d counts.
    w : float, default=0.1
        The weight of those columns.
    normalize : bool, default=False
        Turn the counts at each distance into frequencies. Raw counts grow with length.
    """

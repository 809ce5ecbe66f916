"""The 48 microPred features, and the dinucleotide shuffle behind their z-scores."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_random_state

from mirsift._core import features as kernels
from mirsift._inputs import Sequences, as_batch, thread_count
from mirsift.models.features import DEFAULT_SHUFFLES, MICROPRED, MicroPred, check_shuffles
from mirsift.models.steps import Floats

__all__ = ["MICROPRED", "MICROPRED_21", "MILDR_EM", "HairpinFeatures", "shuffle"]

#: The 21 features that microPred selected, in its order.
MICROPRED_21 = (
    *("%G+C", "MFEI1", "MFEI2", "dG", "dQ", "dF", "zD", "NEFE", "Diff", "dS", "dS/L"),
    *("Avg_BP_Stem", "|A-U|/L", "|G-C|/L", "|G-U|/L"),
    *("%(A-U)/n_stems", "%(G-C)/n_stems", "%(G-U)/n_stems", "MFEI3", "MFEI4", "Diversity"),
)
#: The three features of miLDR-EM.
MILDR_EM = ("dG", "zG", "NEFE")

type RandomState = int | np.random.RandomState | None


def _plain(number: Any) -> Any:
    """NumPy's integers, which parameter grids produce, as Python's."""
    return int(number) if isinstance(number, Integral) else number


def _seed(random_state: RandomState) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(1 << 31))


def shuffle(
    sequences: Sequences, n_shuffles: int = 1, random_state: RandomState = 0
) -> list[list[str]]:
    """Shuffles of each sequence, uniform among those with its dinucleotide counts and end bases.

    They are the shuffles that `HairpinFeatures` folds for the same `random_state`. Ambiguous bases
    count as a fifth letter, N.
    """
    count, seed = _plain(n_shuffles), _seed(random_state)
    check_shuffles(count, seed, fewest=1)
    return kernels.shuffles(as_batch(sequences), count, seed)


class HairpinFeatures(TransformerMixin, BaseEstimator):
    """Composition, structure and thermodynamics of hairpins, as microPred defines them.

    Nothing is learned, so `transform` works without `fit`. A sequence's row depends on neither
    its batch nor the number of threads.

    Args:
        features: the names of the columns, in the order wanted; by default the 48 of `MICROPRED`.
            Only what they need is computed.
        n_shuffles: shuffles of each sequence for the z-scores, whose standard error is about
            `sqrt((1 + z**2 / 2) / n_shuffles)`.
        random_state: seeds the shuffles, together with each sequence's own bases. For `None` or
            a `RandomState`, `fit` draws a seed.
        n_jobs: threads, as in joblib.

    Attributes:
        seed_: the seed in use since `fit`.
    """

    def __init__(
        self,
        features: Iterable[str] | None = None,
        n_shuffles: int = DEFAULT_SHUFFLES,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.features = features
        self.n_shuffles = n_shuffles
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Sequences, y: object = None) -> Self:
        """Check the parameters and settle the seed. `X` is not read, so it may be an iterator."""
        if isinstance(X, str | bytes):
            as_batch(X)
        self.seed_ = self._step(_seed(self.random_state)).seed
        return self

    def transform(self, X: Sequences) -> Floats:
        """The features of each sequence, of shape (n_sequences, n_features)."""
        return self.to_step().apply(as_batch(X), thread_count(self.n_jobs))

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """The names of the columns."""
        return np.array(self._step(0).features, dtype=object)

    def to_step(self) -> MicroPred:
        """This transformer as a model file stores it."""
        drawn = hasattr(self, "seed_") and not isinstance(self.random_state, Integral)
        return self._step(self.seed_ if drawn else _seed(self.random_state))

    def _step(self, seed: int) -> MicroPred:
        names = MICROPRED if self.features is None else self.features
        names = [names] if isinstance(names, str) else names
        return MicroPred(tuple(map(str, names)), _plain(self.n_shuffles), seed)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.requires_fit = False
        return tags

"""The microPred features as a step of a model."""

from dataclasses import dataclass
from typing import Literal

from mirsift._core import features as kernels
from mirsift._core.fold import MAX_LENGTH
from mirsift._core.sequence import Batch
from mirsift.models.steps import Floats, Step, check

#: The 48 names, in microPred's order.
MICROPRED = tuple(kernels.names()[:48])

DEFAULT_SHUFFLES = 100
MAX_SHUFFLES = 1_000_000
#: Shorter than any known precursor, and longer than a mature miRNA.
MIN_LENGTH = 30
#: The longest sequence that each z-score takes. Its shuffles then fold within a minute.
Z_SCORE_LENGTHS = {"zG": 2500, "zP": 2500, "zdF": 2500, "zQ": 1200, "zD": 1200, "zF": 1200}


def hairpin_notes(batch: Batch, max_length: int = MAX_LENGTH) -> dict[int, str]:
    """The reason, by index, for each sequence that cannot be judged as a hairpin."""
    return batch.notes(min_length=MIN_LENGTH, max_length=max_length, max_ambiguous=0.5)


def check_shuffles(n_shuffles: int, seed: int, fewest: int) -> None:
    """Refuse a number of shuffles or a seed that is out of range."""
    check(
        isinstance(n_shuffles, int) and fewest <= n_shuffles <= MAX_SHUFFLES,
        f"n_shuffles must be an integer from {fewest} to {MAX_SHUFFLES:,}, not {n_shuffles!r}",
    )
    check(
        isinstance(seed, int) and 0 <= seed < 1 << 63,
        f"random_state must be an integer from 0 to 2**63 - 1, not {seed!r}",
    )


@dataclass(frozen=True, eq=False)
class MicroPred(Step):
    """Named features of each sequence. Fitted models are tied to `energy_model`."""

    features: tuple[str, ...] = MICROPRED
    n_shuffles: int = DEFAULT_SHUFFLES
    seed: int = 0
    energy_model: Literal["Turner 2004, dangles=2"] = "Turner 2004, dangles=2"

    def __post_init__(self) -> None:
        known = kernels.names()
        check(self.features, "no features were named")
        for name in self.features:
            check(name in known, f"unknown feature {name!r}; choose from {', '.join(known)}")
            check(self.features.count(name) == 1, f"feature {name!r} is named twice")
        check_shuffles(self.n_shuffles, self.seed, fewest=2)

    @property
    def n_outputs(self) -> int:
        return len(self.features)

    @property
    def max_length(self) -> int:
        """The longest sequence that these features take."""
        return min(Z_SCORE_LENGTHS.get(name, MAX_LENGTH) for name in self.features)

    def apply(self, X: Batch, threads: int) -> Floats:
        if len(X) and (lengths := X.lengths()).max() > self.max_length:
            raise ValueError(
                f"sequence {lengths.argmax()} has {lengths.max():,} nt, and these features take "
                f"up to {self.max_length:,}"
            )
        return kernels.table(X, list(self.features), self.n_shuffles, self.seed, threads)

    def notes(self, batch: Batch) -> dict[int, str]:
        return hairpin_notes(batch, self.max_length)

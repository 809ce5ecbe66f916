"""The built-in essentiality model: a logistic score on conservation, sequence and structure."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mirsift._core import essential as kernels
from mirsift._core.sequence import Batch
from mirsift.models.steps import Floats, Step, check, check_array
from mirsift.models.trees import logistic

MIN_LENGTH = 40
#: Animal precursors are far shorter, and a longer sequence holds conserved words by chance.
MAX_LENGTH = 500

#: Species whose miRBase entries have the word, by clade.
CLADES = ("mammals", "other_tetrapods", "fishes", "invertebrates")
#: Then MirGeneDB's species, and the miRBase species with its seed and their loci per species.
COUNTS = (*CLADES, "mirgenedb_species", "seed_species", "seed_loci")
CONSERVATION = (*COUNTS, "other_arm_species", "other_arm_mirgenedb_species")

_SEQUENCE = re.compile(r".*(_([acgu]|gc)|longest_run|mers|periodicity|neighbours|ugu)|cpg|upa")


@dataclass(frozen=True, eq=False)
class Conservation(Step):
    """How widely each word at positions 2 to 13 of an animal miRNA is found.

    Attributes:
        words: 12 bases each, at two bits a base, ascending.
        counts: a row of `COUNTS` for each word.
        names: a line of ASCII for each word: the usual name of its miRNA.
    """

    words: NDArray[np.uint32]
    counts: NDArray[np.uint8]
    names: NDArray[np.uint8]
    table: kernels.WordTable = field(init=False)

    def __post_init__(self) -> None:
        check_array(self.words, (None,), "words")
        check_array(self.counts, (len(self.words), len(COUNTS)), "counts")
        check(len(self._names) == len(self.words) + 1, "each word needs a name")
        strengths = self.counts[:, : len(CLADES) + 1].sum(axis=1, dtype=np.uint32)
        object.__setattr__(self, "table", kernels.WordTable(self.words, strengths))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.words, self.counts, self.names)

    # Entry -1, for a hairpin without a word, is an added last one of zeros and an empty name.
    @cached_property
    def _counts(self) -> Floats:
        return np.vstack([self.counts, np.zeros(len(COUNTS))])

    @cached_property
    def _names(self) -> list[str]:
        return [*self.names.tobytes().decode("ascii").splitlines(), ""]

    @property
    def n_outputs(self) -> int:
        return len(CONSERVATION)

    def apply(self, X: Batch, threads: int) -> Floats:
        return self.find(X, threads)[0]

    def find(self, X: Batch, threads: int) -> tuple[Floats, list[str], NDArray[np.int64]]:
        """The `CONSERVATION` counts, and the name and start of each hairpin's strongest word."""
        best, start, other = self.table.arms(X, threads).T
        other_arm, clades = self._counts[other], len(CLADES)
        columns = [self._counts[best], other_arm[:, :clades].sum(axis=1), other_arm[:, clades]]
        return np.column_stack(columns), [self._names[entry] for entry in best.tolist()], start


@dataclass(frozen=True, eq=False)
class Essential(Step):
    """Log-odds that are the sum of `intercept` and of a part from each kind of evidence.

    Attributes:
        core: the names of the features of the precursor above its Drosha cut.
        centres: the training means of log(1 + the `CONSERVATION` counts), then of `core`.
        weights: the log-odds for each unit above that mean.
        limits: the least and the greatest values in training, to which features are clipped.
    """

    conservation: Conservation
    core: list[str]
    centres: Floats
    weights: Floats
    limits: Floats
    intercept: float

    def __post_init__(self) -> None:
        check(set(self.core) <= set(kernels.core_names()), "it needs features of another release")
        check_array(self.weights, (len(CONSERVATION) + len(self.core),), "weights")
        check_array(self.centres, self.weights.shape, "centres")
        check_array(self.limits, (2, len(self.weights)), "limits")

    @property
    def evidence(self) -> tuple[str, ...]:
        parts = ("from_conservation", "from_sequence", "from_structure")
        return (*parts, "mirna", "seed_start", "species", *CLADES, *CONSERVATION[len(CLADES) :])

    def notes(self, batch: Batch) -> dict[int, str]:
        return batch.notes(min_length=MIN_LENGTH, max_length=MAX_LENGTH, max_ambiguous=0.1)

    def apply(self, X: Batch, threads: int) -> Any:
        return self.assess(X, threads, explain=False)["score"]

    def assess(self, X: Batch, threads: int, explain: bool) -> dict[str, Any]:
        counts, names, starts = self.conservation.find(X, threads)
        columns = list(map(kernels.core_names().index, self.core))
        features = np.hstack([np.log1p(counts), kernels.cores(X, threads)[:, columns]])
        terms = (features.clip(*self.limits) - self.centres) * self.weights
        kinds = np.array([0] * len(CONSERVATION) + [2 - is_sequence(name) for name in self.core])
        parts = [terms.compress(kinds == kind, axis=1).sum(axis=1) for kind in range(3)]
        seeds = np.where(starts < 0, np.nan, starts + 1)
        species = counts[:, : len(CLADES)].sum(axis=1)
        shown = [*(part.round(3) for part in parts), names, seeds, species, *counts.T]
        score = logistic(self.intercept + np.sum(parts, axis=0))
        return {"score": score, **dict(zip(self.evidence, shown, strict=True))}


def is_sequence(name: str) -> bool:
    """Whether a feature of the core is about its bases, not about its pairs."""
    return bool(_SEQUENCE.fullmatch(name))

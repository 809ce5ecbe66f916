"""The built-in essentiality model: a logistic score on conservation, sequence and structure."""

import re
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mirsift._core import essential as kernels
from mirsift._core.hairpin import BACKGROUND_TERMS
from mirsift._core.hairpin import names as stem_features
from mirsift._core.sequence import Batch
from mirsift.models.hairpin import Description, highest
from mirsift.models.steps import Floats, Step, check, check_array
from mirsift.models.trees import logistic

#: The bases in a conserved word.
WORD = 12
#: The bases in a word that names a family. Such a word hardly ever turns up by chance.
FAMILY_WORD = 16
#: A word is conserved if this many species have it.
CONSERVED = 8
#: A sequence is a known precursor if it has this many of their words: more than two arms have.
KNOWN_WORDS = 30
#: The stems of a sequence that are looked at for a hairpin.
STEMS = 4
MIN_LENGTH = 40
#: Animal precursors are far shorter, and a longer sequence holds conserved words by chance.
MAX_LENGTH = 500

#: The species in which a word is positions 2 to 13 of a mature miRNA, by clade.
CLADES = ("mammals", "other_tetrapods", "fishes", "invertebrates")
#: Then the species with the word's seed, and their number of such loci each.
COUNTS = (*CLADES, "seed_species", "seed_loci")
#: A precursor has about 50 words. These are ranks among them, from the most conserved.
RANKS = (1, 10, 20, 30, 40)
CONSERVATION = (*COUNTS, "other_arm_species", *(f"vertebrates_word_{rank}" for rank in RANKS))
#: Each count is two features: itself, and its logarithm.
CONSERVATION_FEATURES = 2 * len(CONSERVATION)

_SEQUENCE = re.compile(r".*(_([acgu]|gc)|longest_run|mers|periodicity|neighbours|ugu)|cpg|upa")


@dataclass(frozen=True, eq=False)
class Conservation(Step):
    """How widely the 12-mers of a hairpin are found among known animal miRNAs.

    Attributes:
        words: positions 2 to 13 of mature miRNAs, at two bits a base, ascending.
        counts: a row of `COUNTS` for each.
        names: a line of ASCII for each: the usual name of its miRNA.
        precursor_words: words from anywhere between the Drosha cuts of vertebrate precursors.
        precursor_species: the number of species that have each of those.
    """

    words: NDArray[np.uint32]
    counts: NDArray[np.uint8]
    names: NDArray[np.uint8]
    precursor_words: NDArray[np.uint32]
    precursor_species: NDArray[np.uint8]
    tables: tuple[kernels.WordTable, ...] = field(init=False)

    def __post_init__(self) -> None:
        check_array(self.words, (None,), "words")
        check_array(self.counts, (len(self.words), len(COUNTS)), "counts")
        check_array(self.precursor_words, (None,), "precursor_words")
        check_array(self.precursor_species, self.precursor_words.shape, "precursor_species")
        check(len(self._names) == len(self.words) + 1, "each word needs a name")
        tables = (
            kernels.WordTable(
                self.words, self.counts[:, : len(CLADES)].sum(1, dtype=np.uint32), WORD
            ),
            kernels.WordTable(self.precursor_words, self.precursor_species.astype(np.uint32), WORD),
        )
        object.__setattr__(self, "tables", tables)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, f.name) for f in fields(self) if f.init)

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
        matures, precursors = self.tables
        best, start, other = matures.arms(X, threads).T
        ranked = precursors.ranked(X, [rank - 1 for rank in RANKS], threads).reshape(-1, len(RANKS))
        columns = [self._counts[best], self._counts[other, : len(CLADES)].sum(axis=1), ranked]
        return np.column_stack(columns), [self._names[entry] for entry in best.tolist()], start

    def is_known(self, X: Batch) -> NDArray[np.bool_]:
        """Which sequences hold most of a precursor that several vertebrates have."""
        return self.tables[1].ranked(X, [KNOWN_WORDS - 1], 1) > 0

    def seeds(self, X: Batch) -> NDArray[np.int64]:
        """Where each hairpin's strongest word starts if it is conserved, or else -1."""
        best, start, _ = self.tables[0].arms(X, 1).T
        conserved = self._counts[best, : len(CLADES)].sum(axis=1) >= CONSERVED
        return np.asarray(np.where(conserved, start, -1), np.int64)


@dataclass(frozen=True, eq=False)
class Outsiders(Step):
    """The miRNA families that no vertebrate is known to have.

    Attributes:
        words: 16-mers of their mature miRNAs, at two bits a base, ascending.
        families: for each word, its family's line in `names`.
        names: a line of ASCII for each family.
    """

    words: NDArray[np.uint32]
    families: NDArray[np.uint16]
    names: NDArray[np.uint8]

    def __post_init__(self) -> None:
        check_array(self.words, (None,), "words")
        check_array(self.families, self.words.shape, "families")
        check((self.families < len(self._names)).all(), "each family needs a name")

    @cached_property
    def _names(self) -> list[str]:
        return self.names.tobytes().decode("ascii").splitlines()

    def notes(self, batch: Batch) -> dict[int, str]:
        table = kernels.WordTable(self.words, np.ones_like(self.words), FAMILY_WORD)
        entries = table.arms(batch, 1)[:, 0]
        found = np.flatnonzero(entries >= 0)
        return {
            index: f"its family, {self._names[family]}, is known only outside vertebrates"
            for index, family in zip(found.tolist(), self.families[entries[found]], strict=True)
        }


@dataclass(frozen=True, eq=False)
class Shape(Step):
    """Whether a sequence folds into a hairpin at all, by a weighted sum over each of its stems.

    Attributes:
        features: those of the hairpin classifier that are summed.
        background: the weights that estimate the folding energy of a sequence's shuffles.
        least: the lowest sum of a hairpin.
        least_conserved: the same for a hairpin that holds a conserved miRNA.
    """

    features: tuple[str, ...]
    weights: Floats
    background: Floats
    least: float
    least_conserved: float

    def __post_init__(self) -> None:
        check(set(self.features) <= set(stem_features()), "it needs features of another release")
        check_array(self.weights, (len(self.features),), "weights")
        check_array(self.background, (BACKGROUND_TERMS,), "background")

    def best_stems(self, batch: Batch, seeds: NDArray[np.int64]) -> tuple[Floats, Floats]:
        """The features and the sum of each sequence's best stem. Where `seeds` gives a position,
        only stems that reach its word count, and without one the sum is minus infinity."""
        found = Description.of(batch, self.background, np.empty(0, np.uint32), STEMS, 1)
        rows = found.values[:, list(map(stem_features().index, self.features))].astype(float)
        seed, (start, end) = seeds[found.owners], found.spans[:, 1:3].astype(int).T
        around = (seed < 0) | ((start < seed + WORD) & (seed + WORD // 2 <= end))
        sums = np.where(around, rows @ self.weights, -np.inf)
        best = highest(sums, found.owners)
        return rows[best], sums[best]

    def lacking(self, batch: Batch, seeds: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Which sequences have no hairpin, or none around their conserved seed."""
        least = np.where(seeds < 0, self.least, self.least_conserved)
        return self.best_stems(batch, seeds)[1] < least


@dataclass(frozen=True, eq=False)
class Essential(Step):
    """Log-odds that are the sum of `intercept` and of a part from each kind of evidence.

    Attributes:
        core: the names of the features of the precursor above its Drosha cut.
        centres: the training means of the `features`.
        weights: the log-odds for each unit above that mean.
        limits: the least and the greatest values in training, to which features are clipped.
        outsiders: families that get no score.
        shape: what a sequence must fold into to get one.
    """

    conservation: Conservation
    core: list[str]
    centres: Floats
    weights: Floats
    limits: Floats
    intercept: float
    outsiders: Outsiders | None = None
    shape: Shape | None = None

    def __post_init__(self) -> None:
        check(set(self.core) <= set(kernels.core_names()), "it needs features of another release")
        check_array(self.weights, (CONSERVATION_FEATURES + len(self.core),), "weights")
        check_array(self.centres, self.weights.shape, "centres")
        check_array(self.limits, (2, len(self.weights)), "limits")

    @property
    def evidence(self) -> tuple[str, ...]:
        parts = ("from_conservation", "from_sequence", "from_structure")
        return (*parts, "mirna", "seed_start", "species", *CONSERVATION)

    def notes(self, batch: Batch) -> dict[int, str]:
        notes = batch.notes(min_length=MIN_LENGTH, max_length=MAX_LENGTH, max_ambiguous=0.1)
        # A known precursor gets a score, whatever its predicted fold and the words of its flanks.
        known = self.conservation.is_known(batch)
        if self.outsiders:
            notes = {k: v for k, v in self.outsiders.notes(batch).items() if not known[k]} | notes
        if self.shape:
            rest = np.setdiff1d(np.flatnonzero(~known), list(notes))
            part = batch.take(rest.tolist())
            lacking = rest[self.shape.lacking(part, self.conservation.seeds(part))]
            notes |= dict.fromkeys(lacking.tolist(), "it does not fold into a precursor's hairpin")
        return notes

    def apply(self, X: Batch, threads: int) -> Any:
        return self.assess(X, threads, explain=False)["score"]

    def assess(self, X: Batch, threads: int, explain: bool) -> dict[str, Any]:
        counts, names, starts = self.conservation.find(X, threads)
        terms = (
            features(counts, X, self.core, threads).clip(*self.limits) - self.centres
        ) * self.weights
        kinds = np.array(
            [0] * CONSERVATION_FEATURES + [2 - _is_sequence(name) for name in self.core]
        )
        parts = [terms.compress(kinds == kind, axis=1).sum(axis=1) for kind in range(3)]
        seeds = np.where(starts < 0, np.nan, starts + 1)
        species = counts[:, : len(CLADES)].sum(axis=1)
        shown = [*(part.round(3) for part in parts), names, seeds, species, *counts.T]
        score = logistic(self.intercept + np.sum(parts, axis=0))
        return {"score": score, **dict(zip(self.evidence, shown, strict=True))}


def features(counts: Floats, X: Batch, core: list[str], threads: int) -> Floats:
    """The `CONSERVATION` counts, their logarithms, and the features named in `core`."""
    columns = list(map(kernels.core_names().index, core))
    return np.hstack([counts, np.log1p(counts), kernels.cores(X, threads)[:, columns]])


def _is_sequence(name: str) -> bool:
    """Whether a feature of the core is about its bases, not about its pairs."""
    return bool(_SEQUENCE.fullmatch(name))

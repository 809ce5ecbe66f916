"""The `hairpin` classifier: boosted trees over the shape, stability and words of each stem."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mirsift._core import hairpin as kernels
from mirsift._core.essential import WordTable
from mirsift._core.fold import MAX_LENGTH
from mirsift._core.sequence import Batch
from mirsift.models.features import hairpin_notes
from mirsift.models.steps import Floats, Step, check, check_array
from mirsift.models.trees import TreeSum

#: The classes of sequence whose words are compared with those of animal precursors.
RIVALS = ("plant", "pseudo", "ncrna", "genome")
#: Reading frames of both strands.
FRAMES = 6
FEATURES = (
    *kernels.names(),
    "coding",
    *(f"{words}_like_{rival}" for words in ("bases", "folds") for rival in RIVALS),
    *kernels.CUT_NAMES,
)

#: What `--explain` calls the features. A feature belongs to the first pattern that it matches.
TOPICS = {
    "stability": r".*_energy_(excess|per_base)",
    "sequence outside the stem": r"outside_.*",
    "sequence complexity": r".*(distinct_.mers|periodicity|longest_run|repeated_neighbours)",
    "likeness to a repeat": r"(mirror|repeat)_.*",
    "processing motifs": r"loop_ugu|basal_ug|cnnc|cut_(score|below|arm|distance).*",
    "likeness to coding sequence": r"coding|bases_like_pseudo",
    "base composition": r"(word|unpaired|arm_.p|apex)_[acgu]{1,2}|cpg|upa|.*_like_.*",
    "terminal loop": r"loop_size|cut_to_loop|apex_.*|upper_.*",
    "lower stem": r"(lower|flank)_.*|stem_below_cut",
    "duplex pairing": r"(duplex|seed|arm)_.*|stem_best_(12|18|24)",
    "stem length and regularity": r".*",
}
REASONS = 3
#: Sequences that each thread describes at a time.
PART = 8192
#: The bases in a word of a repeat.
REPEAT_WORD = 12


@dataclass(frozen=True, eq=False)
class Description:
    """The good stems of folded sequences, as the classifier reads them. Each sequence has at
    least one, and its stems are adjacent rows, best first."""

    values: NDArray[np.float32]
    spans: NDArray[np.uintp]
    """The sequence's index, the start and end of the stem and of its precursor, and the start of
    its terminal loop."""
    words: NDArray[np.uint16]
    bounds: NDArray[np.uintp]
    """Stem `k` has `words[bounds[k] : bounds[k + 1]]`."""
    cuts: NDArray[np.uint8]
    """What a profile reads around each place where Drosha could cut."""

    @classmethod
    def of(
        cls, batch: Batch, background: Floats, repeats: NDArray[np.uint32], stems: int, threads: int
    ) -> Self:
        table = WordTable(repeats, np.ones_like(repeats), REPEAT_WORD)
        return cls(*kernels.describe(batch, background.tolist(), table, stems, threads))

    @property
    def owners(self) -> NDArray[np.intp]:
        """The index of each stem's sequence."""
        return self.spans[:, 0].astype(np.intp)

    def rows(
        self, word_odds: NDArray[np.float32], profile: Floats, features: Iterable[str], threads: int
    ) -> NDArray[np.float32]:
        """The values of `features`, which are among `FEATURES`."""
        odds = kernels.mean_rows(self.words, self.bounds, word_odds)
        cuts = kernels.best_cuts(self.cuts, profile.tolist(), threads)
        rows = np.column_stack([self.values, odds[:, :FRAMES].max(axis=1), odds[:, FRAMES:], cuts])
        return rows.take(list(map(FEATURES.index, features)), axis=1)


def highest(scores: Floats, owners: NDArray[np.intp]) -> NDArray[np.intp]:
    """The row of each sequence's highest-scoring stem. `owners` must ascend."""
    return np.lexsort((-scores, owners))[np.flatnonzero(np.diff(owners, prepend=-1))]


@dataclass(frozen=True, eq=False)
class Hairpin(Step):
    """Scores sequences as miRNA precursors, each by its best-scoring stem.

    Attributes:
        features: the names of the trees' inputs.
        background: the weights that estimate the folding energy of a sequence's shuffles.
        word_odds: each word's log odds under each reading frame, and then under each rival.
        trees: gives a stem's score.
        stems: the most stems of a sequence that are scored.
        repeats: words that genomes hold many times over, at two bits a base, ascending.
        longest: the length up to which the trees allow for the stems that arise by chance. The
            odds of a longer sequence fall in proportion to its length.
        profile: the log odds that each base, by its role and its place, adds to a Drosha cut.
    """

    features: tuple[str, ...]
    background: Floats
    word_odds: NDArray[np.float32]
    trees: TreeSum
    stems: int = 1
    repeats: NDArray[np.uint32] = field(default_factory=lambda: np.empty(0, np.uint32))
    longest: int = MAX_LENGTH
    profile: Floats = field(default_factory=lambda: np.zeros(kernels.PROFILE_SHAPE))

    def __post_init__(self) -> None:
        check(set(self.features) <= set(FEATURES), "it takes the features of another release")
        check(self.trees.n_inputs == len(self.features), "the trees take other features")
        check(self.stems > 0 and self.longest > 0, "stems and longest must be positive")
        check_array(self.background, (kernels.BACKGROUND_TERMS,), "background")
        check_array(self.word_odds, (kernels.VOCABULARY, FRAMES + 2 * len(RIVALS)), "word_odds")
        check_array(self.profile, kernels.PROFILE_SHAPE, "profile")
        check_array(self.repeats, (None,), "repeats")

    def notes(self, batch: Batch) -> dict[int, str]:
        return hairpin_notes(batch)

    def apply(self, X: Batch, threads: int) -> Any:
        return self.assess(X, threads, explain=False)["score"]

    def assess(self, X: Batch, threads: int, explain: bool) -> dict[str, Any]:
        scores, reasons, lengths = np.empty(len(X)), [], X.lengths()
        # Sequences of like length fill the folding lanes best.
        order = np.argsort(lengths, kind="stable")
        for start in range(0, len(X), PART * threads):
            part = order[start : start + PART * threads]
            batch = X.take(part.tolist())
            described = Description.of(batch, self.background, self.repeats, self.stems, threads)
            rows = described.rows(self.word_odds, self.profile, self.features, threads)
            scores[part], best = self.best(rows, described.owners, lengths[part], threads)
            if explain:
                reasons += self._reasons(self.trees.trees.contributions(rows[best], threads))
        if explain:
            return {"score": scores, "reasons": [reasons[k] for k in np.argsort(order).tolist()]}
        return {"score": scores}

    def best(
        self, rows: NDArray[np.float32], owners: NDArray[np.intp], lengths: ArrayLike, threads: int
    ) -> tuple[Floats, NDArray[np.intp]]:
        """Each sequence's score, and the row of the stem that gave it."""
        scores = self.trees.apply(rows, threads)
        best = highest(scores, owners)
        excess = np.maximum(np.divide(lengths, self.longest) - 1, 0)
        return scores[best] / (1 + excess * (1 - scores[best])), best

    @cached_property
    def _topics(self) -> NDArray[np.str_]:
        def topic(feature: str) -> str:
            return next(name for name, rule in TOPICS.items() if re.fullmatch(rule, feature))

        return np.array(list(map(topic, self.features)))

    def _reasons(self, shares: Floats) -> list[str]:
        """The topics that move each row's log odds the most, largest first."""
        names = list(TOPICS)
        sums = np.column_stack([shares[:, self._topics == name].sum(axis=1) for name in names])
        leading = np.argsort(-np.abs(sums), axis=1, kind="stable")[:, :REASONS]
        return [
            "; ".join(f"{names[topic]} {row[topic]:+.1f}" for topic in topics)
            for row, topics in zip(sums.tolist(), leading.tolist(), strict=True)
        ]

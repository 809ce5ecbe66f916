"""The `hairpin` classifier: boosted trees over the shape, stability and words of the best stem."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mirsift._core import hairpin as kernels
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
)

#: What `--explain` calls the features. A feature belongs to the first pattern that it matches.
TOPICS = {
    "stability": r".*_energy_(excess|per_base)",
    "sequence outside the stem": r"outside_.*",
    "sequence complexity": r".*(distinct_.mers|periodicity|longest_run|repeated_neighbours)",
    "processing motifs": r"loop_ugu|basal_ug|cnnc",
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


class Description(NamedTuple):
    """Folded sequences, as the classifier reads them."""

    values: NDArray[np.float32]
    spans: NDArray[np.uintp]
    """The start and end of the best stem, and of the precursor that it would release."""
    words: NDArray[np.uint16]
    bounds: NDArray[np.uintp]
    """Sequence `k` has `words[bounds[k] : bounds[k + 1]]`."""

    @classmethod
    def of(cls, batch: Batch, background: Floats, threads: int) -> Self:
        return cls(*kernels.describe(batch, background.tolist(), threads))

    def rows(self, word_odds: NDArray[np.float32]) -> NDArray[np.float32]:
        """The values of `FEATURES`."""
        odds = kernels.mean_rows(self.words, self.bounds, word_odds)
        return np.column_stack([self.values, odds[:, :FRAMES].max(axis=1), odds[:, FRAMES:]])


@dataclass(frozen=True, eq=False)
class Hairpin(Step):
    """Scores sequences as miRNA precursors.

    Attributes:
        features: the names of the trees' inputs.
        background: the weights that estimate the folding energy of a sequence's shuffles.
        word_odds: each word's log odds under each reading frame, and then under each rival.
        trees: gives the score.
    """

    features: tuple[str, ...]
    background: Floats
    word_odds: NDArray[np.float32]
    trees: TreeSum

    def __post_init__(self) -> None:
        check(self.features == FEATURES, "it takes the features of another release")
        check(self.trees.n_inputs == len(FEATURES), "the trees take other features")
        check_array(self.background, (kernels.BACKGROUND_TERMS,), "background")
        check_array(self.word_odds, (kernels.VOCABULARY, FRAMES + 2 * len(RIVALS)), "word_odds")

    def notes(self, batch: Batch) -> dict[int, str]:
        return hairpin_notes(batch)

    def apply(self, X: Batch, threads: int) -> Any:
        return self.assess(X, threads, explain=False)["score"]

    def assess(self, X: Batch, threads: int, explain: bool) -> dict[str, Any]:
        scores, reasons = np.empty(len(X)), []
        # Sequences of like length fill the folding lanes best.
        order = np.argsort(X.lengths(), kind="stable")
        for start in range(0, len(X), PART * threads):
            part = order[start : start + PART * threads]
            described = Description.of(X.take(part.tolist()), self.background, threads)
            rows = described.rows(self.word_odds)
            scores[part] = self.trees.apply(rows, threads)
            if explain:
                reasons += self._reasons(self.trees.trees.contributions(rows, threads))
        if explain:
            return {"score": scores, "reasons": [reasons[k] for k in np.argsort(order).tolist()]}
        return {"score": scores}

    @cached_property
    def _topics(self) -> NDArray[np.str_]:
        def topic(feature: str) -> str:
            return next(name for name, rule in TOPICS.items() if re.fullmatch(rule, feature))

        return np.array(list(map(topic, FEATURES)))

    def _reasons(self, shares: Floats) -> list[str]:
        """The topics that move each row's log odds the most, largest first."""
        names = list(TOPICS)
        sums = np.column_stack([shares[:, self._topics == name].sum(axis=1) for name in names])
        leading = np.argsort(-np.abs(sums), axis=1, kind="stable")[:, :REASONS]
        return [
            "; ".join(f"{names[topic]} {row[topic]:+.1f}" for topic in topics)
            for row, topics in zip(sums.tolist(), leading.tolist(), strict=True)
        ]

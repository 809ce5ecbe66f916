"""`mirsift vote` on one labelled set: the grid, the vote, and what each is worth."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mirsift._core.sequence import Batch
from mirsift._fit.labelled import Labelled, length_baseline
from mirsift._io.files import StrPath
from mirsift._io.table_writer import Row
from mirsift.groups import grouped_folds
from mirsift.metrics import summarise
from mirsift.models import save_model
from mirsift.models.steps import Floats, merged_notes
from mirsift.voting.candidates import paper_encoders
from mirsift.voting.elimination import Round, best_of_each, best_round, elect, rounds
from mirsift.voting.estimator import EliminationVote
from mirsift.voting.grid import (
    Grid,
    Predictions,
    Progress,
    anova_ranking,
    nested_vote,
    random_folds,
)

TABLES = ("scores", "grid", "rounds", "anova", "predictions")


def unusable(batch: Batch) -> dict[int, str]:
    """The reason, by index, for each sequence that one of the paper's encoders cannot take."""
    variants = reversed(paper_encoders().values())
    return merged_notes([encoder.to_step() for each in variants for encoder in each], batch)


@dataclass(frozen=True)
class Ballot:
    """The grid and the vote on one set of folds."""

    grid: Grid
    predictions: Predictions
    eliminate: bool

    @property
    def best(self) -> list[int]:
        """Each encoder's best candidate."""
        return best_of_each(self.grid.seats, self.predictions.calls, self.grid.y)

    @property
    def rounds(self) -> list[Round]:
        return rounds(self.grid.seats, self.predictions.calls, self.grid.y, self.eliminate)

    def measures(self, row: int) -> dict[str, float]:
        """The out-of-fold measures of one candidate."""
        return summarise(self.grid.y, self.predictions.scores[row], self.predictions.calls[row])

    def vote_measures(self, members: list[int]) -> dict[str, float]:
        """The same for the vote of some candidates."""
        return _measures(self.grid.y, self.predictions.vote(members))


def _measures(y: NDArray[Any], scores: Floats) -> dict[str, float]:
    return summarise(y, scores, scores > 0.5)


@dataclass(frozen=True)
class Study:
    """What `mirsift vote` reports.

    Attributes:
        vote: fitted on everything, with its members chosen on the grouped folds.
        ballots: `random`, on the paper's folds, and `grouped`, on folds that keep families whole.
        nested: each sample's score from a vote chosen and fitted without its family.
        scores: the measures of `paper_style_optimistic`, `nested` and `length_only`.
    """

    labelled: Labelled
    vote: EliminationVote
    ballots: dict[str, Ballot]
    nested: Floats
    scores: dict[str, dict[str, float]]

    def tables(self) -> dict[str, list[Row]]:
        """The tables, by name."""
        rows = self.summary(), self._grid(), self._rounds(), self._anova(), self._predictions()
        return dict(zip(TABLES, map(list, rows), strict=True))

    def save(self, path: StrPath) -> None:
        """Write the vote's model file, with its scores and the size of its training data."""
        positives = int(self.labelled.y.sum())
        training = {"positives": positives, "negatives": len(self.labelled.y) - positives}
        metadata = {"training": training, "cross_validation": self.scores}
        save_model(self.vote, path, job="essential", metadata=metadata)

    def summary(self) -> list[Row]:
        """The three estimates, each with what it means."""
        notes = {
            "paper_style_optimistic": "random folds, and members chosen on the scored predictions",
            "nested": "what to expect on new families: grouped folds, members chosen within each",
            "length_only": "the baseline: sequence length alone, on the grouped folds",
        }
        return [{"model": name, **self.scores[name], "note": notes[name]} for name in notes]

    def _grid(self) -> Iterator[Row]:
        for folds, ballot in self.ballots.items():
            best = ballot.best
            for row, candidate in enumerate(ballot.grid.candidates):
                yield {
                    "folds": folds,
                    "encoder": type(candidate.encoder).__name__,
                    "k": candidate.k or "",
                    "columns": ballot.grid.inputs[row].shape[1],
                    "classifier": candidate.classifier_name,
                    **ballot.measures(row),
                    "best_of_encoder": row in best,
                }

    def _rounds(self) -> Iterator[Row]:
        for folds, ballot in self.ballots.items():
            history = ballot.rounds
            for one in history:
                names = [ballot.grid.candidates[row].name for row in one.members]
                yield {
                    "folds": folds,
                    "size": len(names),
                    **ballot.vote_measures(one.members),
                    "kept": one is best_round(history),
                    "members": ",".join(names),
                }

    def _anova(self) -> Iterator[Row]:
        ballot = self.ballots["grouped"]
        for row in ballot.best:
            encoder = ballot.grid.candidates[row].encoder
            names, ranking = encoder.names(), anova_ranking(ballot.grid.inputs[row], ballot.grid.y)
            for rank, (column, F, p) in enumerate(zip(*ranking, strict=True), 1):
                name = type(encoder).__name__
                yield {"encoder": name, "rank": rank, "feature": names[column], "F": F, "p": p}

    def _predictions(self) -> Iterator[Row]:
        ballot = self.ballots["grouped"]
        calls = {
            ballot.grid.candidates[row].name: ballot.predictions.calls[row] for row in ballot.best
        }
        for sample, name in enumerate(self.labelled.ids):
            yield {
                "id": name,
                "positive": bool(ballot.grid.y[sample]),
                "length": len(self.labelled.sequences[sample]),
                "nested_score": self.nested[sample],
                **{model: bool(called[sample]) for model, called in calls.items()},
            }


def study(
    vote: EliminationVote,
    labelled: Labelled,
    groups: NDArray[np.int64],
    progress: Progress = lambda done, total: None,
) -> Study:
    """Fit `vote`, whose `cv` and `random_state` are integers, and measure it."""
    n_folds, seed, eliminate = vote.cv, vote.random_state, vote.members is None
    grouped = grouped_folds(labelled.y, groups, n_folds, seed)
    grid = vote.grid(labelled.sequences, labelled.y)
    size, pairs = len(grid.candidates), n_folds * (n_folds - 1) // 2

    def stage(before: int, fits: int) -> Progress:
        return lambda done, _: progress(before * size + fits * done, (2 * n_folds + pairs) * size)

    random = grid.out_of_fold(random_folds(labelled.y, n_folds, seed), stage(0, n_folds))
    outer = grid.out_of_fold(grouped, stage(n_folds, n_folds))
    inner = grid.inner(grouped, stage(2 * n_folds, pairs))
    nested = nested_vote(
        partial(elect, grid.seats, eliminate=eliminate), outer, inner, grid.y, grouped
    )
    paper = Ballot(grid, random, eliminate)
    scores = {
        "paper_style_optimistic": paper.vote_measures(best_round(paper.rounds).members),
        "nested": _measures(grid.y, nested),
        "length_only": length_baseline(labelled.lengths, labelled.y, list(grouped)),
    }
    ballots = {"random": paper, "grouped": Ballot(grid, outer, eliminate)}
    return Study(labelled, vote.fit_grid(grid, outer), ballots, nested, scores)

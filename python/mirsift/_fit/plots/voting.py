"""The voting paper's three plots."""

from pathlib import Path

import numpy as np

from mirsift._fit.plots import MUTED, NEGATIVE, POSITIVE, figure, heat_map
from mirsift._fit.vote import Ballot, Study
from mirsift._io.files import StrPath
from mirsift.voting.elimination import accuracies, best_round
from mirsift.voting.grid import anova_ranking

_CLASSES = ((True, "positive", POSITIVE), (False, "negative", NEGATIVE))


def accuracy_grid(ballot: Ballot, path: StrPath) -> None:
    """Each encoder with each classifier. A counter is shown at its best k."""
    candidates = ballot.grid.candidates
    accuracy = 100 * accuracies(ballot.predictions.calls, ballot.grid.y)
    classifiers = list(dict.fromkeys(candidate.classifier_name for candidate in candidates))
    best = [candidates[row] for row in ballot.best]
    cells = {
        (c.seat, c.k, c.classifier_name): value
        for c, value in zip(candidates, accuracy, strict=True)
    }
    values = [[cells.get((c.seat, c.k, name), np.nan) for name in classifiers] for c in best]
    labels = [type(c.encoder).__name__ + (f", k = {c.k}" if c.k else "") for c in best]
    with figure(path, (7, 1.5 + 0.35 * len(best))) as axes:
        heat_map(axes, values, labels, classifiers, "Balanced accuracy, %")
        axes.set_title("Out-of-fold accuracy, with families kept whole")


def top_features(ballot: Ballot, path: StrPath, encoders: int = 3, features: int = 4) -> None:
    """The classes' distributions in the leading features, by ANOVA, of the best encoders."""
    grid = ballot.grid
    accuracy = accuracies(ballot.predictions.calls, grid.y)
    shown = sorted(ballot.best, key=lambda row: -accuracy[row])[:encoders]
    with figure(path, (2.7 * features, 2.2 * len(shown)), len(shown), features) as panels:
        for row, line in zip(shown, panels.reshape(len(shown), features), strict=True):
            X, encoder = grid.inputs[row], grid.candidates[row].encoder
            for axes, column, F, _ in zip(line, *anova_ranking(X, grid.y), strict=False):
                edges = np.histogram_bin_edges(X[:, column], 20)
                for positive, label, colour in _CLASSES:
                    values = X[grid.y == positive, column]
                    shares = np.full(len(values), 1 / len(values))
                    axes.hist(values, edges, weights=shares, color=colour, alpha=0.6, label=label)
                axes.set_xlabel(f"{encoder.names()[column]} (F = {F:.0f})")
            line[0].set_ylabel(f"{type(encoder).__name__}\nshare of class")
        axes.figure.legend(*axes.get_legend_handles_labels(), loc="outside upper right", ncols=2)


def errors_by_sample(ballot: Ballot, path: StrPath) -> None:
    """A mark wherever an encoder's best model, or the vote, is wrong."""
    grid, predictions = ballot.grid, ballot.predictions
    members = best_round(ballot.rounds).members
    lines = {
        grid.candidates[row].name + (" *" if row in members else ""): predictions.calls[row]
        for row in ballot.best
    } | {"vote of *": predictions.vote(members) > 0.5}
    with figure(path, (10, 1.5 + 0.3 * len(lines))) as axes:
        errors = np.array(list(lines.values())) != grid.y
        for positive, label, colour in _CLASSES:
            line, sample = np.nonzero(errors & (grid.y == positive))
            axes.scatter(sample + 1, line, marker="|", color=colour, label=f"{label} miscalled")
        counts = errors.sum(axis=1)
        labels = [f"{name} ({count})" for name, count in zip(lines, counts, strict=True)]
        axes.set_yticks(range(len(lines)), labels)
        axes.axhline(len(lines) - 1.5, color=MUTED, linewidth=0.5)
        axes.set(xlabel="Sample, in input order", xlim=(0, len(grid.y) + 1))
        axes.set_ylim(len(lines) - 0.5, -0.5)
        axes.figure.legend(loc="outside upper right", ncols=2)


def draw_all(study: Study, folder: Path) -> None:
    """Draw the three plots, from the folds that keep families whole."""
    ballot = study.ballots["grouped"]
    accuracy_grid(ballot, folder / "grid.png")
    top_features(ballot, folder / "features.png")
    errors_by_sample(ballot, folder / "errors.png")

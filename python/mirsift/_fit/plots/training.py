"""The plots of `mirsift train` and `mirsift select`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import precision_recall_curve, roc_curve

from mirsift._fit.nested import Result
from mirsift._fit.plots import ACCENT, MUTED, NEGATIVE, POSITIVE, figure, heat_map
from mirsift._fit.tuning import Trial
from mirsift.models.steps import Floats
from mirsift.selection.scores import Score, Subset


def draw_all(result: Result, folder: Path) -> None:
    """Write each plot that the result has the data for."""
    examples, tuned = result.examples, result.tuned
    if tuned.selector is not None:
        subset_sizes(tuned.selector.best_by_size_, folder / "subsets.png")
    if trials := [trial for trial in tuned.trials if trial.stage == "grid"]:
        grid(trials, folder / "grid.png")
    curves(examples.y, result.decisions, result.scores["nested"], folder / "curves.png")
    points = tuned.classifier.transform(examples.X.take(tuned.columns, axis=1))
    projection(points, examples.y, folder / "projection.png")


def subset_sizes(best: dict[Subset, Score], path: Path) -> None:
    """SE, SP and Gm of the best subset of each size."""
    sizes, (se, sp, gm) = [len(subset) for subset in best], 100 * np.array([*best.values()]).T
    with figure(path) as axes:
        axes.plot(sizes, gm, "o-", color=ACCENT, linewidth=2.5, label="Gm")
        axes.plot(sizes, se, ".--", color=POSITIVE, label="SE")
        axes.plot(sizes, sp, ".:", color=NEGATIVE, label="SP")
        axes.set(xticks=sizes, xlabel="Features", ylabel="Score in the search (%)")
        axes.set_title("The best subset of each size")
        axes.legend()


def grid(trials: Sequence[Trial], path: Path) -> None:
    """Gm over gamma and the width of the RBF map."""
    scores = {(t.classifier.n_mapped or 0, t.classifier.gamma): t.score.gm for t in trials}
    widths, gammas = sorted({n for n, _ in scores}, reverse=True), sorted({g for _, g in scores})
    values = [[100 * scores[width, gamma] for gamma in gammas] for width in widths]
    first = trials[0].classifier
    with figure(path) as axes:
        heat_map(axes, values, widths, [f"{gamma:g}" for gamma in gammas], "Gm (%)")
        axes.set(xlabel="gamma", ylabel="Mapped columns")
        axes.set_title(f"RBF map, {first.criterion.upper()}, {first.rule} rule")


def curves(y: NDArray[np.bool_], decisions: Floats, scores: dict[str, float], path: Path) -> None:
    """ROC and precision-recall curves, with the calls' own point on each."""
    false_rate, true_rate, _ = roc_curve(y, decisions)
    precision, recall, _ = precision_recall_curve(y, decisions)
    with figure(path, (9, 4.2), ncols=2) as (left, right):
        left.plot(false_rate, true_rate, color=NEGATIVE)
        left.plot([0, 1], [0, 1], ":", color=MUTED, label="Chance")
        left.plot(1 - scores["sp"], scores["se"], "o", color=POSITIVE, label="At the threshold")
        left.set(xlabel="1 - specificity", ylabel="Sensitivity")
        left.set_title(f"ROC, held out: AUC {scores['auc']:.3f}")
        left.legend(loc="lower right")
        right.step(recall, precision, where="post", color=NEGATIVE)
        right.axhline(y.mean(), linestyle=":", color=MUTED)
        if (calls := decisions > 0).any():
            right.plot(scores["se"], y[calls].mean(), "o", color=POSITIVE)
        right.set(xlabel="Recall", ylabel="Precision", ylim=(-0.05, 1.05))
        right.set_title(f"Precision and recall, held out: AP {scores['ap']:.3f}")


def projection(points: Floats, y: NDArray[np.bool_], path: Path) -> None:
    """The classes in the reduced space: histograms in one dimension, else the first two."""
    classes = [("Negative", points[~y], NEGATIVE), ("Positive", points[y], POSITIVE)]
    # A few far outliers would squeeze all the rest into a line.
    ends = np.vstack([np.percentile(rows, [0.5, 99.5], axis=0) for _, rows, _ in classes])
    margin = 0.1 * np.ptp(ends, axis=0) + 1e-6
    limits = np.column_stack([ends.min(axis=0) - margin, ends.max(axis=0) + margin])
    with figure(path) as axes:
        for name, rows, colour in classes:
            style = {"color": colour, "label": name, "alpha": 0.55}
            if points.shape[1] == 1:
                shares = np.full(len(rows), 100 / len(rows))
                axes.hist(rows[:, 0], bins=60, range=tuple(limits[0]), weights=shares, **style)
                axes.set(ylabel="Share of the class (%)")
            else:
                axes.scatter(rows[:, 0], rows[:, 1], s=6, linewidths=0, **style)
                axes.set(xlim=limits[0], ylim=limits[1], ylabel="Component 2")
        axes.set(xlabel="Component 1", title="The training data, projected")
        axes.legend(markerscale=2.5)

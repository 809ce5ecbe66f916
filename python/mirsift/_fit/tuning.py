"""Choosing features and a classifier by cross-validation within the training data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from mirsift.groups import Folds, grouped_folds
from mirsift.ldr.classifiers import Criterion, Mapping, MiLDREM, Rule, fold_rates
from mirsift.models.steps import Floats
from mirsift.selection import BeamSelector, Score

# The polynomial map of a wider table takes the columns that differ most between the classes:
# of 48 it would make 1,224.
POLYNOMIAL_INPUTS = 12


@dataclass(frozen=True)
class Recipe:
    """What to choose among. The first of each kind is what the feature search uses.

    Attributes:
        mapped: widths of the RBF map; by default five, as the paper spaces them.
        components: dimensions of the projection, for HDA and CDA; by default 2, 1 and 3.
        selector: the feature search, if any. It is given its estimator and folds.
    """

    mappings: Sequence[Mapping] = ("rbf", "polynomial", "none")
    criteria: Sequence[Criterion] = ("hda", "fda", "cda")
    rules: Sequence[Rule] = ("quadratic", "linear")
    gammas: Sequence[float] = (0.25, 0.5, 1, 2, 4, 8)
    mapped: Sequence[int] = ()
    components: Sequence[int] = ()
    selector: BeamSelector | None = None
    folds: int = 10
    seed: int = 0

    def widths(self, n_features: int) -> Sequence[int]:
        """The widths of the RBF map to try: from 10 for three features, from 15 for seven."""
        first = 5 * (n_features // 5 + 2)
        return self.mapped or range(first, first + 25, 5)

    def classifier(self, mapping: Mapping, criterion: Criterion, rule: Rule) -> MiLDREM:
        """A classifier before tuning: the paper's defaults, but where only one value is allowed."""
        classifier = MiLDREM(mapping, criterion=criterion, rule=rule, random_state=self.seed)
        if len(self.gammas) == 1:
            classifier.gamma = self.gammas[0]
        if len(self.mapped) == 1:
            classifier.n_mapped = self.mapped[0]
        if criterion != "fda" and self.components:
            classifier.n_components = self.components[0]
        return classifier


@dataclass(frozen=True)
class Trial:
    """A classifier on some columns, and its score. Stages: `maps`, `grid`, `components`."""

    stage: str
    classifier: MiLDREM
    columns: list[int]
    score: Score


@dataclass(frozen=True)
class Tuned:
    """The best trial's classifier, fitted to all the rows, and how it was found."""

    classifier: MiLDREM
    columns: list[int]
    trials: list[Trial]
    selector: BeamSelector | None


def tune(
    X: Floats,
    y: NDArray[np.bool_],
    groups: NDArray[np.int64],
    recipe: Recipe,
    threads: int,
    progress: Callable[[float], object],
) -> Tuned:
    """Search for features if the recipe says so, compare classifiers on them, and fit the best."""
    available = min(len(np.unique(groups[rows])) for rows in (y, ~y))
    folds = grouped_folds(y, groups, max(2, min(recipe.folds, available)), recipe.seed)
    columns, selector = list(range(X.shape[1])), None
    if recipe.selector is not None:
        estimator = recipe.classifier(recipe.mappings[0], recipe.criteria[0], recipe.rules[0])
        selector = clone(recipe.selector).set_params(estimator=estimator, cv=folds, n_jobs=threads)
        columns = selector.fit(X, y, progress=progress).get_support(indices=True).tolist()
    trials = compare(X, y, folds, columns, recipe, threads)
    best = best_trial(trials)
    fitted = clone(best.classifier).fit(X.take(best.columns, axis=1), y)
    return Tuned(fitted, best.columns, trials, selector)


def best_trial(trials: Sequence[Trial]) -> Trial:
    """The one with the highest Gm. Of equals, one without a map, and then the first."""
    return max(trials, key=lambda trial: (trial.score.gm, trial.classifier.mapping == "none"))


def compare(
    X: Floats, y: NDArray[np.bool_], folds: Folds, columns: list[int], recipe: Recipe, threads: int
) -> list[Trial]:
    """Score every map, criterion and rule; then the best RBF one over the grid of gamma and width;
    then the best HDA or CDA one in other dimensions."""

    def run(stage: str, jobs: list[tuple[MiLDREM, list[int]]]) -> list[Trial]:
        scores = Score.each(fold_rates(X, y, folds, jobs, threads)) if jobs else []
        return [Trial(stage, *job, score) for job, score in zip(jobs, scores, strict=True)]

    def vary(trial: Trial, **params: Any) -> tuple[MiLDREM, list[int]]:
        return clone(trial.classifier).set_params(**params), trial.columns

    few = _strongest(X, y, columns)
    kinds = product(recipe.mappings, recipe.criteria, recipe.rules)
    jobs = [(recipe.classifier(*k), few if k[0] == "polynomial" else columns) for k in kinds]
    trials = run("maps", jobs)
    if rbf := [trial for trial in trials if trial.classifier.mapping == "rbf"]:
        best, grid = best_trial(rbf), product(recipe.widths(len(columns)), recipe.gammas)
        trials += run("grid", [vary(best, n_mapped=n, gamma=gamma) for n, gamma in grid])
    if spread := [trial for trial in trials if trial.classifier.criterion != "fda"]:
        best = best_trial(spread)
        mapped = best.classifier.feature_map(len(best.columns))
        tried = best.classifier.dimensions(mapped)
        more = [d for d in recipe.components or (1, 2, 3) if tried != d <= mapped.n_outputs]
        trials += run("components", [vary(best, n_components=d) for d in more])
    return trials


def _strongest(X: Floats, y: NDArray[np.bool_], columns: list[int]) -> list[int]:
    rows = X.take(columns, axis=1)
    gap, spread = np.abs(rows[y].mean(axis=0) - rows[~y].mean(axis=0)), rows.std(axis=0)
    effect = np.divide(gap, spread, out=np.zeros_like(gap), where=spread > 0)
    return sorted(columns[i] for i in np.argsort(-effect, kind="stable")[:POLYNOMIAL_INPUTS])

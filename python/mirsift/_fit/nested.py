"""Nested cross-validation of a recipe, and the model and tables that come of it."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from mirsift._fit.examples import Examples
from mirsift._fit.labelled import length_baseline, length_warning
from mirsift._fit.tuning import Recipe, Tuned, tune
from mirsift._io.files import StrPath
from mirsift._io.table_writer import Row
from mirsift.groups import grouped_folds
from mirsift.ldr import MiLDREM
from mirsift.metrics import summarise
from mirsift.models import Model, save_model
from mirsift.models.steps import Chain, Floats, Step

type Rows = Iterator[Row]

_MEASURES = ("se", "sp", "gm", "auc", "ap")


@dataclass(frozen=True)
class Result:
    """A model tuned on all the examples, and an estimate of how it does on others.

    Attributes:
        decisions: each example's decision value, from a model tuned and fitted without its fold.
        fold_of: the fold, from 1, in which each example was tested.
        scores: `summarise` of those decisions (`nested`) and of the baseline (`length only`).
    """

    examples: Examples
    tuned: Tuned
    decisions: Floats
    fold_of: NDArray[np.int64]
    scores: dict[str, dict[str, float]]

    @property
    def features(self) -> list[str]:
        """The names of the model's features."""
        return [self.examples.names[column] for column in self.tuned.columns]

    def describe(self) -> str:
        """The model in a line."""
        settings = _settings(self.tuned.classifier, len(self.features))
        chosen = ", ".join(f"{name} {value}" for name, value in settings.items() if value != "")
        return f"{chosen}; features: {', '.join(self.features)}"

    def save(self, path: StrPath, job: str = "classify", **details: Any) -> Model:
        """Write the model file. `details` go to `save_model`."""
        examples, classifier = self.examples, self.tuned.classifier
        step: Step = classifier.to_step()
        if examples.extractor is not None:
            extractor = clone(examples.extractor).set_params(features=self.features).fit([])
            step = Chain([extractor.to_step(), step])
        counts = {"positives": int(examples.y.sum()), "negatives": int((~examples.y).sum())}
        metadata = {
            "training_data": examples.source | counts,
            "features": self.features,
            "classifier": classifier.get_params(),
            "cross_validation": {"folds": int(self.fold_of.max()), **self.scores},
        }
        return save_model(step, path, job=job, metadata=metadata, **details)

    def score_rows(self) -> Rows:
        """The cross-validated scores."""
        for name, scores in self.scores.items():
            yield {"model": name} | {measure: scores[measure] for measure in _MEASURES}

    def tables(self) -> dict[str, Rows]:
        """The report's tables, by name."""
        tables = {
            "scores": self.score_rows(),
            "predictions": self._prediction_rows(),
            "classifiers": self._trial_rows(),
        }
        if self.tuned.selector is not None:
            tables["subsets"] = (
                {"size": len(subset), **score._asdict()}
                | {"features": ",".join(self.examples.names[column] for column in subset)}
                for subset, score in self.tuned.selector.best_by_size_.items()
            )
        return tables

    def _prediction_rows(self) -> Rows:
        examples = self.examples
        columns = (examples.y, examples.groups, self.fold_of, self.decisions, self.decisions > 0)
        for row in zip(examples.ids, *(column.tolist() for column in columns), strict=True):
            yield dict(zip(("id", "label", "group", "fold", "decision", "call"), row, strict=True))

    def _trial_rows(self) -> Rows:
        for trial in self.tuned.trials:
            size = len(trial.columns)
            settings = _settings(trial.classifier, size)
            yield {"stage": trial.stage, **settings, "features": size, **trial.score._asdict()}


def _settings(classifier: MiLDREM, n_features: int) -> dict[str, Any]:
    rbf, mapped = classifier.mapping == "rbf", classifier.feature_map(n_features)
    return {
        "map": classifier.mapping,
        "criterion": classifier.criterion,
        "rule": classifier.rule,
        "gamma": classifier.gamma if rbf else "",
        "mapped": mapped.n_outputs if rbf else "",
        "components": classifier.dimensions(mapped),
    }


def train(
    examples: Examples,
    recipe: Recipe,
    threads: int = 1,
    progress: Callable[[float], object] = lambda share: None,
) -> Result:
    """Run the whole recipe inside each fold to score it, and then on all the examples."""
    X, y, groups = examples.X, examples.y, examples.groups
    folds = grouped_folds(y, groups, recipe.folds, recipe.seed)
    baselines = {}
    if examples.lengths is not None:
        baselines["length only"] = length_baseline(examples.lengths, y, folds)
        if message := length_warning(baselines["length only"]):
            warnings.warn(message, stacklevel=2)

    def tune_on(rows: NDArray[np.intp], done: int) -> Tuned:
        def report(share: float) -> None:
            progress((done + share) / (len(folds) + 1))

        nonlocal recipe
        report(0)
        tuned = tune(X[rows], y[rows], groups[rows], recipe, threads, report)
        if tuned.selector is not None and not tuned.selector.stored_:
            # A store that failed once is not waited for again.
            recipe = replace(recipe, selector=clone(recipe.selector).set_params(store=None))
        return tuned

    decisions, fold_of = np.zeros(len(y)), np.zeros(len(y), dtype=np.int64)
    for done, (training, test) in enumerate(folds):
        tuned = tune_on(training, done)
        decisions[test] = tuned.classifier.decision_function(X[test].take(tuned.columns, axis=1))
        fold_of[test] = done + 1
    scores = {"nested": summarise(y, decisions, decisions > 0), **baselines}
    return Result(examples, tune_on(np.arange(len(y)), len(folds)), decisions, fold_of, scores)

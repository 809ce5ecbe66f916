"""Logistic regression of true against unannotated stacks, in which no fault may count as a gain."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit

from mirsift.annotation.reads.calls import Stack, cuts, distinct
from mirsift.annotation.reads.scoring import FAULTS, Stacks, Weights, score
from training.reads.trials import Trial
from training.scanner.scoring import recovered, unannotated

MODELS = "animal", "plant"
# The precision of the prior that holds each weight near 0, and a plant's near an animal's.
RIDGE, LIKENESS = 0.05, 3.0
# They pick the stack that stands for each locus.
_ROUGH = Weights(8.0, 1.0, dict.fromkeys(FAULTS, 1.0))


def loci(stacks: Sequence[Stack], scores: Sequence[float]) -> pd.DataFrame:
    """The best stack of each locus, best first, by its index."""
    kept = distinct(stacks, scores, range(len(scores)))
    rows = [(*stacks[i][0][:2], *cuts(stacks[i]), scores[i], i) for i in kept]
    return pd.DataFrame(rows, kept, ["seqid", "strand", "start", "end", "score", "stack"])


@dataclass(frozen=True)
class Examples:
    """The terms of a trial's loci, and what each is worth: less than 0 if it is false."""

    trial: Trial
    terms: np.ndarray
    worth: np.ndarray

    @classmethod
    def of(cls, trial: Trial) -> Examples:
        found, reference = trial.stacks(), trial.reference()
        stacks = Stacks([seen for _, seen in found], trial.sample.model == "plant")
        scores = score(stacks, _ROUGH)
        calls = loci(found, (scores.structure + scores.reads).tolist())
        near = reference.truth[reference.truth["seqid"].isin(calls["seqid"])]
        true = recovered(calls, near)["stack"].dropna().astype(int)
        false = unannotated(calls, reference.annotated).index if reference.scale else []
        terms = stacks.terms()
        columns = [np.ones(len(found)), stacks.structure(), *(-terms[name] for name in FAULTS)]
        worth = [1.0] * len(true) + [-reference.scale] * len(false)
        return cls(trial, np.column_stack(columns)[[*true, *false]], np.array(worth))


def fit(examples: Sequence[Examples]) -> dict[str, Weights]:
    """Weights for animals and for plants. With no plant among the examples they are alike."""
    terms = [
        np.hstack([each.terms * (each.trial.sample.model == model) for model in MODELS])
        for each in examples
    ]
    values = _solve(np.concatenate(terms), np.concatenate([each.worth for each in examples]))
    return dict(zip(MODELS, map(_weights, values.reshape(2, -1)), strict=True))


def _solve(terms: np.ndarray, worth: np.ndarray) -> np.ndarray:
    signed, size = terms * np.sign(worth)[:, None], terms.shape[1] // 2
    prior = RIDGE * np.diag(([0.0] + [1.0] * (size - 1)) * 2)
    prior += LIKENESS * np.kron([[1, -1], [-1, 1]], np.eye(size))

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        margins, pull = signed @ values, prior @ values
        total = np.abs(worth) @ np.logaddexp(0, -margins) + values @ pull / 2
        return total, pull - (np.abs(worth) * expit(-margins)) @ signed

    # The judge was trained on most of these loci, so it looks surer here than it is on new ones.
    bounds = ([(None, None), (0, 1)] + [(0, None)] * (size - 2)) * 2
    return minimize(loss, np.zeros(2 * size), jac=True, bounds=bounds, method="L-BFGS-B").x


def _weights(values: Sequence[float]) -> Weights:
    bias, structure, *costs = (round(float(value), 2) for value in values)
    return Weights(bias, structure, dict(zip(FAULTS, costs, strict=True)))

"""Fits the stages one after another, and calibrates the whole."""

from dataclasses import replace

import lightgbm
import numpy as np

from mirsift.models import Model
from mirsift.models.scanner import Cascade, ReadingNetwork
from mirsift.models.trees import TreeSum
from training.boosting import tree_arrays
from training.scanner import datasets, scoring
from training.scanner.network import Schedule, averaged, fit_network
from training.scanner.pools import Pool
from training.scanner.recipes import Recipe, Split

VERSION = "1"
SCHEDULE = Schedule()
JUDGES = 2
GATE_RATE = 400
"""The false candidates per Mb, over both strands, that pass the gate."""
JUDGE_WEIGHT = 0.65
TREES = {
    "objective": "binary",
    "num_iterations": 700,
    "learning_rate": 0.08,
    "num_leaves": 10,
    "min_data_in_leaf": 60,
    "feature_fraction": 0.3,
    "lambda_l2": 20,
    "max_bin": 63,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbose": -1,
}
_TAIL_CALLS = 15
"""The calibration curve is extrapolated beyond the score that this many held-out calls reach."""


def fit_gate(network: ReadingNetwork, false: Pool) -> ReadingNetwork:
    """The network, shifted so that `GATE_RATE` of the negatives pass."""
    per_mb = false.table["weight"].where(false.table["per_mb"] > 0, 0).to_numpy()
    cutoff = scoring.threshold_at(false.assess(network.kernel())[1], per_mb, GATE_RATE)
    return replace(network, bias=network.bias - cutoff)


def evidence(pool: Pool, judge: ReadingNetwork) -> np.ndarray:
    return pool.candidates.evidence(pool.assess(judge.kernel())[0] - pool.firsts)


def fit_trees(true: Pool, false: Pool, gate: ReadingNetwork, judge: ReadingNetwork) -> TreeSum:
    """Trees for the candidates that pass the gate, already weighted for their part of the score."""
    pools = [pool.take(pool.assess(gate.kernel())[1] > 0) for pool in (true, false)]
    rows = np.vstack([evidence(pool, judge) for pool in pools])
    labels = np.repeat([1, 0], [len(pool.table) for pool in pools])
    weights = [pool.table["weight"] / pool.table["weight"].sum() for pool in pools]
    weight = np.concatenate([weights[0], 3 * weights[1]]) * len(rows) / 4
    arrays = tree_arrays(lightgbm.train(TREES, lightgbm.Dataset(rows, labels, weight=weight)))
    arrays["value"] *= 1 - JUDGE_WEIGHT
    return TreeSum(**arrays, n_features=rows.shape[1])


def fit_stages(recipe: Recipe, split: Split) -> Cascade:
    """A cascade whose calibration curve is a placeholder."""
    true = datasets.positive_pool(recipe, datasets.known(recipe, split))
    false = datasets.negative_pool(recipe, split, true, SCHEDULE.odds)
    networks = [fit_network(true, false, SCHEDULE, seed) for seed in range(JUDGES)]
    gate, judge = fit_gate(networks[0], false), averaged(networks)
    trees = fit_trees(true, false, gate, judge)
    curve = np.array([0.0, 1.0]), np.array([2.0, 1.0])
    return Cascade(recipe.stem_loops, gate, judge, JUDGE_WEIGHT, trees, recipe.outline, *curve)


def held_out_calls(model: Model, recipe: Recipe, split: Split) -> tuple[np.ndarray, np.ndarray]:
    """The log-odds of the calls on blocks that no stage was fitted on, and their worth per Mb."""
    scores, per_mb = [], []
    for source, share in recipe.typical.items():
        pieces = [
            piece
            for part in datasets.parts(source, split)
            for number, piece in enumerate(datasets.blocks(source, part))
            if datasets.is_held_out(number)
        ]
        found = scoring.scan(model, pieces)["score"].to_numpy().clip(1e-6, 1 - 1e-6)
        worth = share / sum(recipe.typical.values()) / sum(piece.megabases for piece in pieces)
        scores.append(np.log(found / (1 - found)))
        per_mb.append(np.full(len(found), worth))
    return np.concatenate(scores), np.concatenate(per_mb)


def calibrate(
    cascade: Cascade, log_odds: np.ndarray, per_mb: np.ndarray, default_rate: float
) -> Cascade:
    """The cascade with its curve, and shifted so that a score of 0.5 stands for `default_rate`."""
    order = np.argsort(-log_odds)
    ranks = np.geomspace(len(order), _TAIL_CALLS, 12).astype(int) - 1
    knots, rates = log_odds[order][ranks], np.cumsum(per_mb[order])[ranks]
    slope = np.polyfit(knots[-6:], np.log(rates[-6:]), 1)[0]
    knots, rates = np.append(knots, knots[-1] + 20), np.append(rates, rates[-1] * np.exp(20 * slope))
    shift = -np.interp(-np.log(default_rate), -np.log(rates), knots)
    value = cascade.trees.value.copy()
    value[: cascade.trees.roots[1]] += shift
    trees = replace(cascade.trees, value=value)
    return replace(cascade, trees=trees, log_odds=knots + shift, false_per_mb=rates)


def fit(recipe: Recipe, split: Split) -> Model:
    cascade = fit_stages(recipe, split)
    calls = held_out_calls(Model(cascade, job="scan"), recipe, split)
    known = datasets.known(recipe, split)
    metadata = {
        "split": split,
        "positives": f"{len(known)} precursors in {known['group'].nunique()} family groups, from "
        "miRBase 22 less 323 reserved hairpins"
        + (" and MirGeneDB 2.1" if (known["source"] == "mirgenedb").any() else ""),
        "negatives": list(recipe.negatives),
    }
    cascade = calibrate(cascade, *calls, recipe.default_rate)
    return Model(cascade, 0.5, recipe.name, VERSION, "scan", metadata=metadata)

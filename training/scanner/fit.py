"""Fits the stages one after another, and calibrates the whole."""

from dataclasses import replace

import lightgbm
import numpy as np
from scipy.special import logit

from mirsift.models import Model
from mirsift.models.scanner import Cascade, ReadingNetwork
from mirsift.models.trees import TreeSum
from training.boosting import tree_arrays
from training.scanner import datasets, scoring
from training.scanner.network import averaged, fit_network
from training.scanner.pools import Pool
from training.scanner.recipes import Recipe, Split

VERSION = "1"
JUDGES = 6
GATE_RATE = 400
"""The false candidates per Mb, over both strands, that pass the gate."""
TREES = {
    "objective": "binary",
    "num_iterations": 400,
    "learning_rate": 0.08,
    "num_leaves": 31,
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
    """Trees for the candidates that pass the gate."""
    pools = [pool.take(pool.assess(gate.kernel())[1] > 0) for pool in (true, false)]
    rows = np.vstack([evidence(pool, judge) for pool in pools])
    labels = np.repeat([1, 0], [len(pool.table) for pool in pools])
    weights = [pool.table["weight"] / pool.table["weight"].sum() for pool in pools]
    weight = np.concatenate([weights[0], 3 * weights[1]]) * len(rows) / 4
    arrays = tree_arrays(lightgbm.train(TREES, lightgbm.Dataset(rows, labels, weight=weight)))
    return TreeSum(**arrays, n_features=rows.shape[1])


def fit_stages(recipe: Recipe, split: Split) -> Cascade:
    """A cascade without clusters, whose calibration curve is a placeholder."""
    true = datasets.positive_pool(recipe, datasets.known(recipe, split))
    false = datasets.negative_pool(recipe, split, true)
    networks = [fit_network(true, false, recipe.schedule, seed) for seed in range(JUDGES)]
    gate, judge = fit_gate(networks[0], false), averaged(networks)
    trees = fit_trees(true, false, gate, judge)
    trees = replace(trees, value=(1 - recipe.judge_weight) * trees.value)
    curve = np.array([0.0, 1.0]), np.array([2.0, 1.0])
    stages = recipe.stem_loops, gate, judge, recipe.judge_weight, trees
    return Cascade(*stages, (0, 0.0), recipe.outline, *curve)


def held_out_calls(cascade: Cascade, recipe: Recipe, split: Split) -> tuple[np.ndarray, np.ndarray]:
    """The log-odds of the calls on blocks that no stage was fitted on, and their worth per Mb."""
    model, scores, per_mb = Model(cascade, job="scan"), [], []
    for source, share in recipe.typical.items():
        pieces = [
            piece
            for part in datasets.parts(source, split)
            for number, piece in enumerate(datasets.blocks(source, part))
            if datasets.is_held_out(number)
        ]
        found = scoring.scan(model, pieces)["score"].to_numpy().clip(1e-6, 1 - 1e-6)
        worth = share / sum(recipe.typical.values()) / sum(piece.megabases for piece in pieces)
        scores.append(logit(found))
        per_mb.append(np.full(len(found), worth))
    return np.concatenate(scores), np.concatenate(per_mb)


def calibrate(cascade: Cascade, log_odds: np.ndarray, per_mb: np.ndarray) -> Cascade:
    """The cascade with the curve of these false calls."""
    order = np.argsort(-log_odds)
    ranks = np.geomspace(len(order), _TAIL_CALLS, 12).astype(int) - 1
    knots, rates = log_odds[order][ranks], np.cumsum(per_mb[order])[ranks]
    slope = np.polyfit(knots[-6:], np.log(rates[-6:]), 1)[0]
    knots, rates = (
        np.append(knots, knots[-1] + 20),
        np.append(rates, rates[-1] * np.exp(20 * slope)),
    )
    return replace(cascade, log_odds=knots, false_per_mb=rates)


def centred(cascade: Cascade) -> Cascade:
    """A calibrated cascade, shifted so that a score of 0.5 stands for one false call per Mb."""
    shift = -logit(cascade.scanner.score_at(1))
    value = cascade.trees.value.copy()
    value[: cascade.trees.roots[1]] += shift
    trees = replace(cascade.trees, value=value)
    return replace(cascade, trees=trees, log_odds=cascade.log_odds + shift)


def fit(recipe: Recipe, split: Split) -> Model:
    def calibrated(cascade: Cascade) -> Cascade:
        return calibrate(cascade, *held_out_calls(cascade, recipe, split))

    # Neighbours vouch by their own scores, so those are put on their scale first.
    alone = centred(calibrated(fit_stages(recipe, split)))
    cascade = calibrated(replace(alone, clusters=recipe.clusters))
    known = datasets.known(recipe, split)
    metadata = {
        "split": split,
        "positives": f"{len(known)} precursors in {known['group'].nunique()} family groups, from "
        "miRBase 22 less 323 reserved hairpins"
        + (" and MirGeneDB 2.1" if (known["source"] == "mirgenedb").any() else ""),
        "negatives": list(recipe.negatives),
    }
    threshold = round(cascade.scanner.score_at(recipe.default_rate), 2)
    return Model(cascade, threshold, recipe.name, VERSION, "scan", metadata=metadata)

"""Fits the stages one after another, and calibrates the whole."""

from dataclasses import dataclass, replace

import lightgbm
import numpy as np
import pandas as pd
from scipy.special import logit

from mirsift.models import Model
from mirsift.models.scanner import Cascade, ReadingNetwork, StemLoops
from mirsift.models.trees import TreeSum
from training.boosting import tree_arrays
from training.scanner import copies, datasets, pools, scoring, terms
from training.scanner.network import Negatives, averaged, fit_network
from training.scanner.pools import Pool
from training.scanner.recipes import Recipe, Split

VERSION = "2"
JUDGES, CUTTERS = 8, 5
"""The networks that are averaged."""
GATE_MARGIN = 1.5
TREES = {
    "objective": "binary",
    "num_iterations": 500,
    "learning_rate": 0.11,
    "num_leaves": 12,
    "min_data_in_leaf": 60,
    "feature_fraction": 0.15,
    "lambda_l2": 100,
    "max_bin": 63,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbose": -1,
}
_TREE_ODDS = 10
"""The total weight of the trees' negatives over that of their positives."""
_TREE_COPIES = 0.3
"""The weight that the trees give to copies of negatives, as a share of the originals'."""
_KIN = 0.4
"""In placing cuts, a precursor's weight is divided by this power of its family's size."""
_TAIL_CALLS = 15
"""The calibration curve is extrapolated beyond the score that this many held-out calls reach."""


@dataclass(frozen=True)
class Examples:
    """What the stages of a recipe are fitted on."""

    stem_loops: StemLoops
    true: Pool
    false: Pool
    sampled: Negatives
    """The readings of `false` that are worth a network's time."""

    @classmethod
    def of(cls, recipe: Recipe, split: Split) -> Examples:
        stem_loops, guide = datasets.first_stage(recipe)
        known = datasets.planted(recipe, datasets.known(recipe, split))
        true = pools.with_missed(stem_loops, known)
        false = datasets.negative_pool(recipe, split, stem_loops, true)
        choices = true.choices(true.table["weight"])
        sampled, schedule = false.negatives(guide.kernel()), replace(recipe.judge, steps=700)
        scout = fit_network(terms.PRECURSOR, choices, sampled, schedule, 0)
        true = copies.with_positives(stem_loops, true)
        false = copies.with_negatives(stem_loops, false, scout.kernel())
        return cls(stem_loops, true, false, false.negatives(guide.kernel()))


def fit_judge(recipe: Recipe, examples: Examples) -> ReadingNetwork:
    true = examples.true.choices(examples.true.table["weight"])
    given = terms.PRECURSOR, true, examples.sampled, recipe.judge
    return averaged([fit_network(*given, seed) for seed in range(JUDGES)])


def fit_gate(recipe: Recipe, examples: Examples) -> ReadingNetwork:
    """A small network, shifted so that the recipe's rate of the negatives pass."""
    true, false = examples.true, examples.false
    schedule = replace(recipe.judge, odds=10, steps=600)
    choices = true.choices(true.table["weight"])
    network = fit_network(terms.GATE, choices, examples.sampled, schedule, JUDGES)
    per_mb = false.table["weight"].where(false.table["per_mb"] > 0, 0).to_numpy()
    cutoff = scoring.threshold_at(false.assess(network.kernel())[1], per_mb, recipe.gate_rate)
    return replace(network, bias=network.bias - cutoff)


def exactness(recipe: Recipe, true: Pool) -> pd.Series:
    """Each precursor's weight in placing cuts, where relatives still teach something new."""
    table = true.table
    size = table.groupby("group")["tier"].transform("size")
    return table["tier"].map(recipe.exactness) * datasets.genuineness(table) / size**_KIN


def fit_drosha(recipe: Recipe, true: Pool, false: Negatives) -> ReadingNetwork:
    """Negatives help to find the duplex, by showing what one is not, but blur its exact ends."""
    given = terms.PRECURSOR, true.choices(exactness(recipe, true))
    seen = [None] * recipe.plain_cutters + [false] * (CUTTERS - recipe.plain_cutters)
    return averaged([fit_network(*given, one, recipe.drosha, n) for n, one in enumerate(seen)])


def fit_dicer(recipe: Recipe, true: Pool, drosha: ReadingNetwork) -> ReadingNetwork:
    """From the cuts that `drosha` places, so that it learns to make up for their errors."""
    choices = true.choices_3p(true.assess(drosha.kernel())[0], exactness(recipe, true))
    given = terms.ARM_3P, choices, None, recipe.dicer
    return averaged([fit_network(*given, seed) for seed in range(CUTTERS)])


def evidence(pool: Pool, judge: ReadingNetwork) -> np.ndarray:
    return pool.candidates.evidence(pool.assess(judge.kernel())[0] - pool.firsts)


def fit_trees(examples: Examples, judge: ReadingNetwork) -> TreeSum:
    """The negatives count as often as they were mined, which favours the hard ones."""
    true, false = examples.true, examples.false
    rows = np.vstack([evidence(pool, judge) for pool in (true, false)])
    labels = np.repeat([1, 0], [len(true.table), len(false.table)])
    mined, copy = false.table["weight"] / false.table["count"].fillna(10), false.table["copy"]
    mined = mined.mask(copy, _TREE_COPIES * mined[~copy].sum() / copy.sum())
    weights = [weight / weight.sum() for weight in (true.table["weight"], mined)]
    weight = np.concatenate([weights[0], _TREE_ODDS * weights[1]]) * len(rows) / (1 + _TREE_ODDS)
    arrays = tree_arrays(lightgbm.train(TREES, lightgbm.Dataset(rows, labels, weight=weight)))
    return TreeSum(**arrays, n_features=rows.shape[1])


def fit_stages(recipe: Recipe, split: Split) -> Cascade:
    """A cascade without clusters, whose calibration curve is a placeholder."""
    examples = Examples.of(recipe, split)
    gate, judge = fit_gate(recipe, examples), fit_judge(recipe, examples)
    trees = fit_trees(examples, judge)
    trees = replace(trees, value=(1 - recipe.judge_weight) * trees.value)
    originals = examples.true.take(~examples.true.table["copy"])
    drosha = fit_drosha(recipe, originals, examples.sampled)
    cutters = drosha, fit_dicer(recipe, originals, drosha)
    curve = np.array([0.0, 1.0]), np.array([2.0, 1.0])
    stages = examples.stem_loops, gate, judge, recipe.judge_weight, trees
    return Cascade(*stages, (0, 0.0), recipe.outline, *curve, cutters, GATE_MARGIN)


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
    cascade = calibrated(replace(alone, clusters=recipe.clusters)) if recipe.clusters[0] else alone
    known = datasets.known(recipe, split)
    metadata = {
        "split": split,
        "positives": f"{len(known)} precursors in {known['group'].nunique()} family groups, from "
        f"miRBase 22 and {'MirGeneDB 2.1' if 'Metazoa' in recipe.kingdoms else 'PmiREN'}, "
        "less a reserved test split",
        "negatives": list(recipe.negatives),
    }
    threshold = round(cascade.scanner.score_at(recipe.default_rate), 2)
    return Model(cascade, threshold, recipe.name, VERSION, "scan", metadata=metadata)

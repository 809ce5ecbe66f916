"""Score a recipe without touching the reported data: `python -m training.scanner.tune animal`.

Prints the recall of planted precursors from held-out groups, weighted by family, for each stage.
"""

import argparse

import numpy as np
import pandas as pd

from mirsift.models.scanner import Cascade
from training.scanner import datasets, pools, positives, scoring
from training.scanner.fit import evidence, fit_stages
from training.scanner.recipes import RECIPES, Recipe

RATES = (1, 3, 10, 30)


def stage_scores(cascade: Cascade, pool: pools.Pool) -> pd.DataFrame:
    judge = pool.assess(cascade.judge.kernel())[2]
    trees = cascade.trees.trees.predict(evidence(pool, cascade.judge))
    scores = {"judge": judge, "trees": trees, "both": cascade.judge_weight * judge + trees}
    passed = pd.Series(pool.assess(cascade.gate.kernel())[1] > 0)
    return pd.DataFrame(scores).where(passed, -np.inf, axis=0)


def recalls(recipe: Recipe) -> pd.DataFrame:
    cascade = fit_stages(recipe, "tune")
    known = datasets.known(recipe, "report")
    planted = positives.planted(known[datasets.is_held_out(known["group"])], 0, motifs=False)
    planted = planted[planted["tier"].isin(positives.SURE) & planted["own_lower_stem"]]
    true = pools.positive_pool(recipe.stem_loops, planted)
    windows = datasets.negative_windows(recipe, "tune", held_out=True)
    false = pools.negative_pool(recipe.stem_loops, windows[windows["source"].isin(recipe.typical)])
    shares = false.table["source"].map(recipe.typical) / sum(recipe.typical.values())
    per_mb = (false.table["per_mb"] * shares).to_numpy()
    found, noise = stage_scores(cascade, true), stage_scores(cascade, false)
    print(f"{len(planted)} precursors in {planted['group'].nunique()} groups")

    def recall(stage: str, rate: float) -> float:
        least = scoring.threshold_at(noise[stage].to_numpy(), per_mb, rate)
        return true.table["weight"][found[stage] > least].sum() / planted["weight"].sum()

    columns = {f"{rate} per Mb": [recall(stage, rate) for stage in found] for rate in RATES}
    return pd.DataFrame(columns, index=found.columns)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", choices=RECIPES)
    print(recalls(RECIPES[parser.parse_args().recipe]).round(3))

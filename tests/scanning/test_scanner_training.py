import lightgbm
import numpy as np
import pandas as pd
import pytest
from training.boosting import tree_arrays
from training.genomes import GENOMES
from training.scanner import negatives, pools, scoring
from training.scanner.fit import calibrate, centred
from training.scanner.network import Schedule, averaged, fit_network
from training.scanner.recipes import ANIMAL

import mirsift
from mirsift._core.trees import Trees


def table(*rows):
    columns = ["start", "end", "strand", "score"][: len(rows[0])]
    return pd.DataFrame(rows, columns=columns).assign(seqid="x")


@pytest.mark.parametrize(
    ("hit", "recovers", "unannotated"),
    [
        ((90, 170, "+"), True, False),
        ((90, 170, "-"), False, False),
        ((130, 170, "+"), True, False),
        ((131, 170, "+"), False, False),
        ((100, 230, "+"), False, False),
        ((160, 230, "+"), False, True),
    ],
)
def test_the_scoring_rule(hit, recovers, unannotated):
    hits, loci = table((*hit, 0.9)), table((100, 160, "+"))
    assert scoring.recovered(hits, loci)["score"].notna().tolist() == [recovers]
    assert len(scoring.unannotated(hits, loci)) == unannotated


def test_a_threshold_allows_no_more_than_its_rate():
    scores, per_mb = np.arange(10.0), np.full(10, 0.5)
    assert (scores > scoring.threshold_at(scores, per_mb, 1.7)).sum() == 3
    assert scoring.threshold_at(scores, per_mb, 5) == -np.inf


def test_calibration_recovers_a_known_tail():
    log_odds = np.random.default_rng(0).exponential(size=20_000)
    cascade = centred(calibrate(mirsift.load_model("animal").step, log_odds, np.full(20_000, 0.01)))
    assert cascade.scanner.false_per_mb(0.5) == pytest.approx(1)
    for odds in (0.1, 10, 100):
        assert cascade.scanner.false_per_mb(odds / (1 + odds)) == pytest.approx(1 / odds, rel=0.35)


def test_exported_trees_predict_as_lightgbm_does():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(500, 4)).astype(np.float32)
    data = lightgbm.Dataset(rows, rows[:, 0] * rows[:, 1] > 0)
    booster = lightgbm.train({"objective": "binary", "verbose": -1, "num_threads": 1}, data, 20)
    actual = Trees(**tree_arrays(booster), n_features=4).predict(rows)
    np.testing.assert_allclose(actual, booster.predict(rows, raw_score=True), atol=1e-12)


def test_a_network_learns_where_precursors_are_cut():
    rng = np.random.default_rng(0)
    arms = ["".join(rng.choice(list("ACGU"), 30)) for _ in range(300)]
    arms = [arm[:8] + "UUU" + arm[11:] for arm in arms]
    hairpins = [arm + "GAAACAAA" + pools.reverse_complement_rna(arm) for arm in arms]
    planted = pd.DataFrame({"sequence": hairpins, "start": 8, "end": -1, "weight": 1.0})
    true, unseen = (pools.positive_pool(ANIMAL.stem_loops, t) for t in (planted[50:], planted[:50]))
    windows = pools.mine(ANIMAL.stem_loops, negatives.generated_blocks("random", 1), None, 1.0)
    false = pools.negative_pool(ANIMAL.stem_loops, windows.assign(weight=1.0))
    assert len(false.table) == len(windows)
    network = fit_network(true, false, Schedule(steps=100), 0)
    best, _, log_odds = unseen.assess(network.kernel())
    assert (unseen.errors()[best] == 0).mean() > 0.9
    assert np.median(log_odds) > false.assess(network.kernel())[2].max()
    twice = unseen.assess(averaged([network, network]).kernel())[2]
    np.testing.assert_allclose(twice, log_odds, atol=0.01)


def test_training_and_reported_parts_tile_a_genome(data):
    genome = GENOMES["KSHV"]
    (early,), (late,) = genome.part(0, 0.25), genome.part(0.25, 1)
    assert early.sequence + late.sequence == genome.sequences["KSHV"]
    assert late.offset == len(early.sequence)
    masked = "".join(piece.sequence for piece in negatives.genome_blocks("KSHV", 0, 1))
    assert len(genome.mirbase()) > 0
    assert all(set(masked[at.start : at.end]) == {"N"} for at in genome.mirbase().itertuples())

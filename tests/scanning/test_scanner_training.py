import lightgbm
import numpy as np
import pandas as pd
import pytest
from training.boosting import tree_arrays
from training.genomes import GENOMES
from training.scanner import copies, negatives, pools, scoring, terms
from training.scanner.fit import calibrate, centred
from training.scanner.network import Schedule, averaged, fit_network
from training.scanner.recipes import ANIMAL
from training.scanner.sieve import fit_sieve

import mirsift
from mirsift._core.sequence import Batch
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
    choices = true.choices(true.table["weight"])
    network = fit_network(terms.PRECURSOR, choices, false.negatives(), Schedule(steps=150), 0)
    best, _, log_odds = unseen.assess(network.kernel())
    assert (unseen.errors()[best] == 0).mean() > 0.9
    assert np.median(log_odds) > false.assess(network.kernel())[2].max()
    twice = unseen.assess(averaged([network, network]).kernel())[2]
    np.testing.assert_allclose(twice, log_odds, atol=0.01)


def test_terms_are_collected_by_the_transpose_of_their_expansion():
    rng, layout = np.random.default_rng(0), terms.PRECURSOR
    values = rng.standard_normal((layout.size, 32), np.float32)
    weights = rng.standard_normal(layout.expand(values).shape, np.float32)
    forward, back = (
        np.vdot(layout.expand(values), weights),
        np.vdot(values, layout.collect(weights)),
    )
    assert forward == pytest.approx(back, abs=0.05)


def test_a_fitted_sieve_keeps_hairpins_at_its_rate():
    rng = np.random.default_rng(0)

    def noise(length):
        return "".join(rng.choice(list("ACGU"), length))

    arms = [noise(20) for _ in range(20)]
    hairpins = [
        noise(25) + a + noise(14) + pools.reverse_complement_rna(a) + noise(27) for a in arms
    ]
    planted = pd.DataFrame({"sequence": hairpins, "start": 25, "end": 81, "weight": 1.0})
    sample = [noise(20_000)]
    sieve = fit_sieve(planted, sample, 100, 2000).kernel()
    assert len(set(sieve.peaks(Batch(hairpins), 100)[:, 0])) == 20
    assert 0 < len(sieve.peaks(Batch(sample), 100)) <= 20


def test_training_and_reported_parts_tile_a_genome(data):
    genome = GENOMES["KSHV"]
    (early,), (late,) = genome.part(0, 0.25), genome.part(0.25, 1)
    assert early.sequence + late.sequence == genome.sequences["KSHV"]
    assert late.offset == len(early.sequence)
    masked = "".join(piece.sequence for piece in negatives.genome_blocks("KSHV", 0, 1))
    assert len(genome.mirbase()) > 0
    assert all(set(masked[at.start : at.end]) == {"N"} for at in genome.mirbase().itertuples())


def test_copies_are_slightly_changed_and_keep_their_cuts(monkeypatch):
    monkeypatch.setattr(copies, "_COUNT", 200)
    arm = "".join(np.random.default_rng(0).choice(list("ACGU"), 33))
    text = arm + "GAAACAAA" + pools.reverse_complement_rna(arm)
    planted = pd.DataFrame({"sequence": [text], "start": 8, "end": -1, "weight": 1.0})
    pool = copies.with_positives(ANIMAL.stem_loops, pools.positive_pool(ANIMAL.stem_loops, planted))
    original, *others = pool.table.itertuples()
    assert (original.sequence, original.copy) == (text, False)
    assert len(others) > 150
    changes = [sum(map(str.__ne__, row.sequence, text, strict=True)) for row in others if row.copy]
    assert 1.5 < np.mean(changes) < 3.5
    assert np.minimum.reduceat(pool.errors(), pool.firsts).max() <= pools.MAX_ERROR


@pytest.mark.parametrize("name", ["animal", "plant"])
def test_genomes_without_mirnas_give_few_calls(data, name):
    model = mirsift.load_model(name)
    for genome in ("E. coli", "yeast"):
        pieces = GENOMES[genome].part(0, 1)
        calls = len(scoring.scan(model, pieces, model.threshold))
        assert calls <= 2 * sum(piece.megabases for piece in pieces)

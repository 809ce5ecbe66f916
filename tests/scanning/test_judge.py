from dataclasses import replace

import numpy as np
import pytest
from Bio.Seq import reverse_complement_rna
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logit

import mirsift
from genomes import CLUSTER_FILE
from mirsift._core.sequence import Batch

(CLUSTER,) = mirsift.read_fasta(CLUSTER_FILE).sequences
MODELS = {name: mirsift.load_model(name) for name in ("animal", "plant")}
ARM = "UGAGCUAGUCGGUUGUAUCGAC"
STAR = "CGAUACAGCCUACUAGCUUAGG"
"""Pairs with `ARM` but for a mismatch and the overhangs."""


def judge(sequence, five=-1, three=-1, either=False, model="animal"):
    scanner = MODELS[model].step.scanner
    log_odds, places = scanner.judge(Batch([sequence]), np.array([five]), np.array([three]), either)
    return log_odds[0], places[0].tolist()


def noise(length, letters="ACGU", seed=0):
    return "".join(np.random.default_rng(seed).choice(list(letters), length))


@pytest.fixture(scope="module")
def hits():
    """The cluster's hits on the strand of its genes, scored as if each were alone."""
    model = MODELS["animal"]
    alone = replace(model, step=replace(model.step, clusters=(0, 0.0)))
    found = mirsift.scan([("x", reverse_complement_rna(CLUSTER))], alone, min_score=0.02)
    found = [hit for hit in found if hit.strand == "+"]
    assert len(found) >= 6
    return found


def test_a_hit_is_judged_as_the_scan_scored_it_from_either_arm(hits):
    text, gaps = reverse_complement_rna(CLUSTER), []
    for hit in hits:
        log_odds, places = judge(text, hit.start_5p, either=True)
        assert places == [0, hit.start_5p, hit.end_5p, hit.start_3p, hit.end_3p, hit.start, hit.end]
        assert judge(text, hit.start_5p, hit.start_3p) == (log_odds, places)
        other, (arm, five, _, three, *_) = judge(text, hit.start_3p, either=True)
        assert (arm, three) == (1, hit.start_3p)
        assert abs(five - hit.start_5p) <= 3
        gaps += [log_odds - logit(hit.score), other - logit(hit.score)]
    assert np.abs(gaps).mean() < 1


def test_a_wrong_cut_scores_lower_and_a_random_place_far_lower(hits):
    text = reverse_complement_rna(CLUSTER)
    right = np.array([judge(text, hit.start_5p)[0] for hit in hits])
    assert (right > [judge(text, hit.start_5p - 7)[0] + 1 for hit in hits]).all()
    random = np.array([judge(noise(700, seed=seed), 340, either=True)[0] for seed in range(100)])
    assert np.isfinite(random).mean() > 0.9
    assert np.quantile(random.clip(min=-99), 0.95) < right.min() - 3


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    "loop",
    [
        noise(15, "AC"),
        noise(240, "AC"),
        "AAGCGCGGCUUCGGCCGCGCAAAAGGCCUGCGAAAGCAGGCCAAACCGGGAGUGAGACUCCCGGAA",
    ],
    ids=["short", "long", "branched"],
)
def test_an_arm_finds_its_partner_beyond_any_loop(model, loop):
    text = noise(40, "AC") + ARM + loop + STAR + noise(40, "AC")
    five, three = 40, text.index(STAR)
    for given_arms in ((five, -1), (-1, three), (five, three)):
        log_odds, places = judge(text, *given_arms, model=model)
        assert np.isfinite(log_odds)
        np.testing.assert_allclose(places[1:5], [five, five + 22, three, three + 22], atol=3)


def test_a_bare_precursor_has_a_verdict_and_an_arm_with_no_partner_none():
    text = ARM + "AACAACAACAACA" + STAR
    log_odds, places = judge(text, 0)
    assert np.isfinite(log_odds)
    assert (places[1], places[4], *places[5:]) == (0, len(text), 0, len(text))
    assert judge(noise(300, "AC"), 100, either=True) == (-np.inf, [-1] * 7)
    with pytest.raises(ValueError, match="each sequence needs one"):
        judge(text)


@given(
    st.integers(0, 2**32),
    st.sampled_from(["ACGU", "GC", "GU", "AAAU", "ACGUN"]),
    st.sampled_from(list(MODELS)),
)
@settings(max_examples=20)
def test_any_proposal_gives_a_sound_verdict_or_none(seed, letters, model):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(1, 420, 60)
    batch = Batch([noise(length, letters, seed + length) for length in lengths])
    five = rng.integers(lengths + 3)
    three = np.where(rng.random(60) < 0.5, -1, five + rng.integers(330, size=60))
    scanner = MODELS[model].step.scanner
    log_odds, places = scanner.judge(batch, five, three, True)
    found = places[:, 0] >= 0
    assert (np.isfinite(log_odds) == found).all()
    arm, *ends = places[found].T
    in_order = np.array([0 * arm, ends[4], *ends[:4], ends[5], lengths[found]])
    assert (np.diff(in_order, axis=0).T >= [0, 0, 18, 0, 1, 0, 0]).all()
    assert (np.where(arm, ends[2], ends[0]) == five[found]).all()
    assert (scanner.judge(batch, five, three, True, threads=2)[0] == log_odds).all()

import pickle
from dataclasses import replace

import numpy as np
import pytest
from Bio.Seq import reverse_complement_rna
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.special import logit

import mirsift
from genomes import CLUSTER_FILE
from mirsift._core.cascade import (
    RUNGS,
    RUNS,
    SLOTS,
    SYMBOLS,
    Finder,
    Network,
    Sieve,
    spread_rows,
    sum_rows,
)
from mirsift._core.sequence import Batch
from oracle import cascade as oracle

seeds = st.integers(0, 2**32)
MODELS = ["animal", "plant"]


def random_rna(rng, length, gc=0.5):
    return "".join(rng.choice(list("ACGU"), length, p=np.array([1 - gc, gc, gc, 1 - gc]) / 2))


def imperfect_hairpin(rng):
    arm = random_rna(rng, 32)
    other = list(reverse_complement_rna(arm))
    for at in rng.integers(4, 28, 4):
        other[at] = random_rna(rng, rng.integers(3))
    return "GCG" + arm + "GAAACAAA" + "".join(other) + "CGC"


@given(seeds, st.sampled_from([32, 96]), st.integers(0, 9))
@settings(max_examples=20)
def test_the_network_agrees_with_the_oracle(seed, width, count):
    rng = np.random.default_rng(seed)
    hidden = rng.integers(-200, 200, (SLOTS, SYMBOLS, width), np.int16)
    output = rng.integers(-32768, 32767, width, np.int16)
    symbols = rng.integers(SYMBOLS, size=(count, SLOTS), dtype=np.uint8)
    expected = oracle.network(hidden, output, 1e-7, -3, symbols)
    actual = Network(hidden, output, 1e-7, -3).predict(symbols)
    np.testing.assert_allclose(actual, expected, atol=16e-7 * width)


def test_a_network_with_fewer_slots_reads_the_first():
    rng = np.random.default_rng(0)
    hidden = rng.integers(-200, 200, (50, SYMBOLS, 64), np.int16)
    output = rng.integers(-32768, 32767, 64, np.int16)
    symbols = rng.integers(SYMBOLS, size=(5, SLOTS), dtype=np.uint8)
    expected = oracle.network(hidden, output, 1e-7, 0, symbols[:, :50])
    np.testing.assert_allclose(
        Network(hidden, output, 1e-7, 0).predict(symbols), expected, atol=1e-4
    )


def test_the_sums_for_fitting_are_products_with_one_hot_rows():
    rng = np.random.default_rng(0)
    symbols = rng.integers(SYMBOLS, size=(20, 7), dtype=np.uint8)
    one_hot = np.eye(SYMBOLS)[symbols].reshape(20, -1)
    weights, values = (rng.standard_normal((n, 32), np.float32) for n in (7 * SYMBOLS, 20))
    np.testing.assert_allclose(sum_rows(weights, symbols), one_hot @ weights, atol=1e-5)
    np.testing.assert_allclose(spread_rows(values, symbols), one_hot.T @ values, atol=1e-5)
    with pytest.raises(ValueError, match="no such reading"):
        sum_rows(weights, symbols + SYMBOLS)


@given(seeds, st.sampled_from([64, 72, 73, 135, 300]), st.sampled_from([1, 4]))
@settings(max_examples=12)
def test_the_sieve_agrees_with_the_oracle(seed, span, scale):
    rng = np.random.default_rng(seed)
    text = random_rna(rng, rng.integers(60)) + imperfect_hairpin(rng) + "N" + random_rna(rng, 90)
    steps = mirsift.load_model("animal").step.stem_loops.sieve.steps
    steps = (scale * steps + rng.integers(-1, 2, (16, 16))).astype(np.int8)
    settings = steps, (5 * scale, 8 * scale), int(rng.integers(5, 20)), 8
    expected = oracle.duplex_peaks(text, *settings, span)
    assert expected
    assert Sieve(*settings).peaks(Batch([text]), span)[:, 1:].tolist() == expected


@pytest.mark.parametrize("name", MODELS)
def test_the_sieve_leads_to_the_stem_loops_of_the_whole_band(name):
    rng, stem_loops = np.random.default_rng(0), mirsift.load_model(name).step.stem_loops
    batch = Batch(
        ["N" * n + imperfect_hairpin(rng) + "N" * (9 - n) for n in range(10) for _ in range(4)]
    )

    def best(settings):
        places = settings.kernel().candidates(batch).places()
        return {row[0]: row for row in places[places[:, 3].argsort()].tolist()}

    sifted, whole = best(stem_loops), best(replace(stem_loops, sieve=None))
    assert len(sifted) >= 36
    assert sifted.items() <= whole.items()


def test_the_network_saturates_instead_of_wrapping():
    most = np.full((SLOTS, SYMBOLS, 32), 32767, np.int16)
    output = Network(most, most[0, 0], 1e-9, 0).predict(np.zeros((1, SLOTS), np.uint8))
    assert output[0] == pytest.approx(32 * 32767**2 * 1e-9)


@given(seeds)
@settings(max_examples=40)
def test_a_candidate_is_the_folded_hairpin_read_from_each_cut(seed):
    hairpin = imperfect_hairpin(np.random.default_rng(seed))
    padded = "N" * 40 + hairpin + "N" * 40
    structure = mirsift.fold([padded]).structures[0]
    assume("(" not in structure[structure.index(")") :])
    first, last = structure.index("("), structure.rindex(")") + 1
    assume((first, last) == (40, 40 + len(hairpin)))
    candidates = Finder(120, 30, [1, 2, 3, 4], 0).candidates(Batch([padded]))
    best = candidates.places()[:, 3].argmax()
    toll = sum("_ACGU".index(base) for base in hairpin)
    merit = round(-100 * mirsift.mfe([hairpin])[0]) - toll
    assert candidates.places()[best].tolist() == [0, first, last, merit]

    expected = oracle.symbols(padded, structure)
    rungs = oracle.rungs(padded, structure)
    places, symbols = candidates.take(np.array([best])).readings()
    assert len(places) > 10
    for (_, start, _, end), reading in zip(places, symbols, strict=True):
        five, three, _, _ = np.split(reading, np.cumsum(RUNS))
        assert five.tolist() == expected[start - 21 :][: len(five)].tolist()
        assert three.tolist() == expected[: end + 23][-len(three) :].tolist()
        for at, symbol in enumerate(reading[-RUNGS:], start - 14):
            assert symbol == rungs.get(at, symbol)
        if structure[start] == "(":
            assert structure[end - 3] == ")"
            assert structure[:start].count("(") == structure[end - 2 :].count(")")


@pytest.mark.parametrize("name", MODELS)
def test_candidates_depend_only_on_nearby_bases(name):
    step = mirsift.load_model(name).step
    finder, context = step.stem_loops.kernel(), step.scanner.context
    text = random_rna(np.random.default_rng(0), 40_000)

    def inner(offset):
        found = finder.candidates(Batch([text[offset:]]))
        places = found.places() + np.array([0, offset, offset, 0])
        kept = np.flatnonzero(places[:, 1] >= 1500 + context)
        return places[kept].tolist(), found.take(kept).readings()[1].tobytes()

    assert len(inner(0)[0]) > 10
    assert inner(0) == inner(1) == inner(777) == inner(1500)


@given(st.lists(st.sampled_from(["A", "GC", "AU", "N", "G" * 20, "C" * 20, "hairpin"])), seeds)
@settings(max_examples=40)
def test_odd_sequences_give_sound_calls(parts, seed):
    rng = np.random.default_rng(seed)
    text = "".join(imperfect_hairpin(rng) if part == "hairpin" else part for part in parts)
    text = text[rng.integers(20) : len(text) - rng.integers(20)] or "A"
    for name in MODELS:
        for hit in mirsift.scan([("x", text)], name, min_score=0, n_jobs=1):
            first, second = sorted([(hit.start_5p, hit.end_5p), (hit.start_3p, hit.end_3p)])
            assert 0 <= hit.start <= first[0] < first[1] <= second[0] < second[1] <= hit.end
            assert hit.end <= len(text)
            assert 0 <= hit.score <= 1


@pytest.mark.parametrize("name", MODELS)
def test_rates_and_scores_convert_both_ways(name):
    model = mirsift.load_model(name)
    scanner = pickle.loads(pickle.dumps(model)).step.scanner
    assert scanner.false_per_mb(model.threshold) <= 2
    for rate in (0.01, 1, 10, 50):
        assert scanner.false_per_mb(scanner.score_at(rate)) == pytest.approx(rate)
    rates = [scanner.false_per_mb(score) for score in np.linspace(0, 1, 50)]
    assert rates == sorted(rates, reverse=True)
    assert np.isfinite(rates).all()
    assert (scanner.score_at(1e9), scanner.score_at(1e-300)) == (0, 1)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("gc", [0.15, 0.5, 0.75])
def test_random_sequence_of_any_composition_gives_few_calls(name, gc):
    text = random_rna(np.random.default_rng(1), 200_000, gc)
    assert len(list(mirsift.scan([("x", text)], name))) <= 1


def test_neighbours_raise_scores_and_never_lower_them():
    model = mirsift.load_model("animal")
    alone = replace(model, step=replace(model.step, clusters=(0, 0.0)))
    together, apart = (
        {hit.id: hit.score for hit in mirsift.scan(CLUSTER_FILE, each, min_score=0.01)}
        for each in (model, alone)
    )
    gains = np.array([together[name] - score for name, score in apart.items() if name in together])
    assert gains.min() >= 0
    assert (gains > 0.05).sum() >= 5


def with_sieve(step, **changes):
    sieve = replace(step.stem_loops.sieve, **changes)
    return {"stem_loops": replace(step.stem_loops, sieve=sieve)}


def test_a_hit_is_never_hidden_by_the_other_strand():
    model = mirsift.load_model("animal")
    hits = list(mirsift.scan(CLUSTER_FILE, model, min_score=0))
    shadows = [
        (hit, other)
        for hit in hits
        for other in hits
        if hit.strand != other.strand and abs(hit.start - other.start) < 15
    ]
    assert max(logit(hit.score) - logit(other.score) for hit, other in shadows) > 3
    for least in (0.01, 0.3):
        passing = [hit for hit in hits if hit.score >= least]
        assert list(mirsift.scan(CLUSTER_FILE, model, min_score=least)) == passing


@pytest.mark.parametrize(
    "change",
    [
        lambda step: {"stem_loops": replace(step.stem_loops, span=10**6)},
        lambda step: {"stem_loops": replace(step.stem_loops, span=-1)},
        lambda step: {"stem_loops": replace(step.stem_loops, tolls=(0, 0, 0, 10**6))},
        lambda step: with_sieve(step, min_score=0),
        lambda step: with_sieve(step, bases_per_point=0),
        lambda step: with_sieve(step, steps=np.zeros((4, 4), np.int8)),
        lambda step: {"gate_margin": -1.0},
        lambda step: {"gate": replace(step.gate, hidden=step.gate.hidden[1:])},
        lambda step: {"judge": replace(step.judge, output=step.judge.output[1:])},
        lambda step: {"judge": replace(step.judge, bias=float("nan"))},
        lambda step: {"trees": replace(step.trees, n_features=10_000)},
        lambda step: {"outline": (22, 500, 500)},
        lambda step: {"outline": (100, 11, 14)},
        lambda step: {"clusters": (10**6, 20.0)},
        lambda step: {"clusters": (1000, -1.0)},
        lambda step: {"clusters": (1000, float("nan"))},
        lambda step: {"false_per_mb": step.false_per_mb[::-1]},
        lambda step: {"false_per_mb": -step.false_per_mb},
    ],
)
def test_unsound_models_are_refused(change):
    step = mirsift.load_model("animal").step
    with pytest.raises(ValueError, match="invalid"):
        replace(step, **change(step))


def test_a_scanning_model_does_not_classify():
    with pytest.raises(ValueError, match=r"mirsift\.scan"):
        mirsift.load_model("animal").predict(["ACGU" * 20])

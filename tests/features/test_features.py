import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import mirsift
import strategies
from mirsift._core import features as kernels
from mirsift.features import MICROPRED, MICROPRED_21, MILDR_EM, HairpinFeatures, shuffle
from oracle import micropred as oracle
from references import golden, vienna_distance, vienna_enthalpy
from strategies import random_sequences, reverse_complement

MIR_21 = "UGUCGGGUAGCUUAUCAGACUGAUGUUGACUGUUGAAUCUCAUGGCAACACCAGUCGAUGGGCUGUCUGACA"
EVERY = [*MICROPRED, "zdF"]
ENSEMBLE_TOLERANCE = {"dQ": 1e-3, "dD": 1e-3, "Diversity": 0.01, "NEFE": 2e-4, "Diff": 2e-4}


def row(sequence, features=EVERY, **options):
    values = HairpinFeatures(features, **options).transform([sequence])[0]
    return dict(zip(features, values, strict=True))


@given(st.text("ACGUN", max_size=120), st.integers(0, 1 << 62))
def test_shuffles_keep_dinucleotides_and_ends(sequence, seed):
    def words(text):
        return text[:1], text[-1:], Counter(text[k : k + 2] for k in range(len(text) - 1))

    shuffles = shuffle([sequence], 9, seed)[0]
    assert [words(shuffled) for shuffled in shuffles] == [words(sequence)] * 9


@pytest.mark.parametrize(
    "sequence", ["ACGUAGCUAACG", "AACAGAUANACA", "GGGCGCCAGGUGCC", "ACACACGUGUGCAU", "UUAUUUCUU"]
)
def test_shuffles_are_uniform_and_independent(sequence):
    possible = oracle.all_shuffles(sequence)
    drawn = shuffle([sequence], 40_000)[0]
    counts = Counter(drawn)
    assert set(counts) == possible
    assert chisquare(list(counts.values())).pvalue > 1e-3
    for lag in (1, 4):
        repeats = sum(map(str.__eq__, drawn, drawn[lag:], strict=False))
        expected = len(drawn) / len(possible)
        assert abs(repeats - expected) < 4 * expected**0.5


def test_shuffles_follow_the_seed_and_the_bases_alone():
    alone = shuffle([MIR_21], 7, random_state=3)[0]
    assert shuffle(["ACGU", MIR_21.lower().replace("u", "t")], 20, 3)[1][:7] == alone
    assert not set(shuffle([MIR_21], 7, random_state=4)[0]) & set(alone)


def test_topology_matches_rnaspectral():
    for case in golden("topology"):
        expected = (0, 0) if case["dF"] == "NA" else (int(case["n_stems"]), float(case["dF"]))
        assert kernels.topology(case["structure"]) == pytest.approx(expected, abs=1e-6)
        assert oracle.topology(case["structure"]) == pytest.approx(expected, abs=1e-6)


@given(strategies.structures())
def test_topology_matches_the_oracle(structure):
    assert kernels.topology(structure) == pytest.approx(oracle.topology(structure), abs=1e-10)


def test_features_match_the_golden_values():
    same_structure = 0
    for case in golden("features_vienna2"):
        sequence, structure = case["sequence"], case["structure"]
        names = [name for name in MICROPRED if name in case]
        expected = {name: float(case[name]) for name in names}
        assert len(names) == 43
        energies = float(case["MFE"]), float(case["EFE"])
        spread = expected["dQ"] * len(sequence), expected["Diversity"]
        enthalpy = vienna_enthalpy(sequence, structure)
        from_oracle = oracle.columns(sequence, structure, *energies, *spread, enthalpy)
        assert from_oracle == pytest.approx(expected, rel=1e-4)

        if mirsift.fold([sequence]).structures == [structure]:
            same_structure += 1
        else:
            names = [*MICROPRED[:18], "dG", "Freq", *ENSEMBLE_TOLERANCE]
        for name, value in row(sequence, names).items():
            relative = 0.02 if name == "Freq" else 1e-4
            tolerance = ENSEMBLE_TOLERANCE.get(name, 0)
            assert value == pytest.approx(expected[name], rel=relative, abs=tolerance), name
    assert same_structure >= 6


def test_the_oracles_z_scores_match_the_golden_values():
    cases = golden("zscore_example")
    numbers = ([float(case[name]) for case in cases] for name in ("MFE", "Q", "D"))
    scores = oracle.z_scores([case["structure"] for case in cases], *numbers, vienna_distance)
    expected = {"zG": -6.9928, "zP": 5.1704, "zQ": -1.4164, "zD": -1.3117, "zF": 1.2398}
    assert {name: scores[name] for name in expected} == pytest.approx(expected, abs=1e-3)


def expected_row(sequence, n_shuffles, seed):
    members = [sequence, *shuffle([sequence], n_shuffles, seed)[0]]
    folds, ensembles = mirsift.fold(members), mirsift.ensemble(members)
    series = folds.energies, ensembles.energies, ensembles.entropy, ensembles.diversity / 2
    structure = folds.structures[0]
    own = [values[0] for values in series]
    columns = oracle.columns(sequence, structure, *own, vienna_enthalpy(sequence, structure))
    return columns | oracle.z_scores(folds.structures, series[0], *series[2:], vienna_distance)


@settings(max_examples=40)
@given(strategies.sequences(90).filter(bool), st.integers(2, 9), st.integers(0, 99))
def test_features_match_the_oracle(sequence, n_shuffles, seed):
    found = row(sequence, n_shuffles=n_shuffles, random_state=seed)
    # `ensemble` scales its single-precision weights otherwise, so the two round differently.
    assert found == pytest.approx(expected_row(sequence, n_shuffles, seed), rel=1e-4, abs=1e-6)


def test_shuffles_that_fill_several_blocks():
    sequence = MIR_21[16:52]
    assert row(sequence, n_shuffles=1100) == pytest.approx(expected_row(sequence, 1100, 0))


def test_each_feature_alone_equals_its_column():
    together = row(MIR_21, n_shuffles=5)
    assert {name: row(MIR_21, [name], n_shuffles=5)[name] for name in EVERY} == together


@pytest.mark.parametrize(
    ("sequence", "nonzero"),
    [
        ("", {"Freq": 1}),
        ("G", {"%G+C": 100, "Freq": 1}),
        ("A" * 60, {"%AA": 100, "Freq": 1}),
        ("N" * 60, {"Freq": 1}),
    ],
)
def test_degenerate_sequences(sequence, nonzero):
    assert row(sequence) == pytest.approx(dict.fromkeys(EVERY, 0) | nonzero, abs=1e-5)


def test_a_sequence_that_is_its_only_shuffle_has_z_scores_of_zero():
    found = row("AU" * 30)
    assert found["dG"] < 0
    assert [found[name] for name in ("MFEI1", "zG", "zP", "zQ", "zD", "zF")] == [0] * 6


@pytest.mark.parametrize("features", [EVERY, MILDR_EM, ["dF", "%GC"]])
def test_rows_depend_on_neither_batch_order_nor_threads(features):
    sequences = random_sequences([*range(40, 90), 0, 3, 200])
    model = HairpinFeatures(features, n_shuffles=11)
    table = model.transform(sequences)
    np.testing.assert_array_equal(np.vstack([model.transform([s]) for s in sequences]), table)
    np.testing.assert_array_equal(
        model.set_params(n_jobs=3).transform(sequences[::-1])[::-1], table
    )


def test_many_sequences_keep_their_order():
    sequences = random_sequences(np.arange(9000) % 23)
    table = HairpinFeatures(["dG"]).transform(sequences)
    lengths = np.maximum([len(sequence) for sequence in sequences], 1)
    np.testing.assert_allclose(table[:, 0], mirsift.mfe(sequences) / lengths)


def test_estimator_contract():
    model = HairpinFeatures(MICROPRED_21, n_shuffles=np.int64(4), random_state=None)
    table = model.fit_transform(iter([MIR_21, MIR_21[5:]]))
    assert table.shape == (2, 21)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).transform([MIR_21]), table[:1])
    assert clone(model).get_params() == model.get_params()
    assert HairpinFeatures().transform([]).shape == (0, 48)
    frame = model.set_output(transform="pandas").transform(pd.Series([MIR_21], index=["mir-21"]))
    assert (list(frame.columns), list(frame.index)) == (list(MICROPRED_21), ["mir-21"])


def test_in_a_search_and_a_model_file(tmp_path):
    stems = [arm + "GAAA" + reverse_complement(arm) for arm in random_sequences([25] * 12)]
    sequences, labels = stems + random_sequences([54] * 12), [1] * 12 + [0] * 12
    pipeline = make_pipeline(HairpinFeatures(MILDR_EM), LogisticRegression())
    search = GridSearchCV(pipeline, {"hairpinfeatures__n_shuffles": [5, 9]}, cv=2)
    assert search.fit(sequences, labels).best_score_ == 1
    mirsift.save_model(search, tmp_path / "model.safetensors")
    stored = mirsift.load_model(tmp_path / "model.safetensors")
    np.testing.assert_allclose(
        stored.predict_proba(sequences), search.predict_proba(sequences), atol=1e-12
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": ["dg"]}, "unknown feature 'dg'"),
        ({"features": ["dG", "dG"]}, "named twice"),
        ({"features": []}, "no features"),
        ({"n_shuffles": 1}, "n_shuffles"),
        ({"n_shuffles": 2.5}, "n_shuffles"),
        ({"n_shuffles": 10**12}, "n_shuffles"),
        ({"random_state": -1}, "random_state"),
    ],
)
def test_bad_parameters(options, message):
    with pytest.raises(ValueError, match=message):
        HairpinFeatures(**options).fit([MIR_21])


def test_bad_input():
    with pytest.raises(TypeError, match="wrap"):
        HairpinFeatures().transform(MIR_21)
    with pytest.raises(ValueError, match="sequence 1"):
        HairpinFeatures().transform([MIR_21, "A" * 5001])


def test_z_scores_refuse_a_long_sequence_at_once(cli, fasta):
    long = random_sequences([1201])
    (found,) = cli("features", fasta(long), "--set", "micropred").rows
    assert found["note"].startswith("too long")
    with pytest.raises(ValueError, match="sequence 1 has 1,201 nt"):
        HairpinFeatures().transform([MIR_21, *long])
    assert HairpinFeatures(["dG"]).transform(long)[0, 0] < 0

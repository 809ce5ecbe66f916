"""The encoders as scikit-learn transformers: their contract, inputs and limits."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

from mirsift import encoders as e
from mirsift._encoding import ENCODERS, from_options
from mirsift._indices import DINUCLEOTIDES, table_22
from mirsift._inputs import as_batch

RNG = np.random.default_rng(1)
BATCH = ["".join(RNG.choice(list("ACGU"), size)) for size in RNG.integers(12, 60, 1500)]
HAIRPIN = ("GGGGAAAACCCU", "((((....))))")


@pytest.fixture(params=[cls.__name__ for cls in ENCODERS.values()])
def encoder(request):
    return getattr(e, request.param)()


def test_contract(encoder):
    values = encoder.fit_transform(iter(BATCH[:5]))
    assert clone(encoder).get_params() == encoder.get_params()
    assert_array_equal(pickle.loads(pickle.dumps(encoder)).transform(BATCH[:5]), values)
    assert encoder.transform([]).shape == (0, values.shape[1])
    frame = encoder.set_output(transform="pandas").fit_transform(pd.Series(BATCH[:5]))
    assert frame.columns.is_unique
    assert_array_equal(frame, values)
    with pytest.raises(TypeError, match="wrap"):
        encoder.transform(BATCH[0])


def test_rows_depend_on_neither_batch_nor_threads_nor_spelling(encoder):
    values = encoder.transform(BATCH)
    respelled = [sequence.lower().replace("u", "t").encode() for sequence in BATCH[::-1]]
    assert_array_equal(encoder.set_params(n_jobs=2).transform(respelled)[::-1], values)
    assert_array_equal(encoder.transform(BATCH[-1:]), values[-1:])


def test_the_command_lines_entry_gives_the_same_values_and_notes(encoder):
    encoding = from_options(type(encoder).__name__.lower(), {})
    batch = as_batch(["", BATCH[0], "N" * 30])
    values, notes = encoding.compute(batch, 1)
    assert encoding.notes(batch) == notes
    assert_array_equal(values[1], encoder.transform(BATCH[:1])[0])
    assert np.isnan(values[[0, 2]]).all()
    assert notes == {0: "empty", 2: "too ambiguous: nothing left to count"}
    assert encoding.names() == list(encoder.get_feature_names_out())


def test_grid_search_tunes_an_encoder():
    y = [sequence.count("GC") > len(sequence) / 16 for sequence in BATCH[:200]]
    pipeline = make_pipeline(e.Kmer(), LogisticRegression(alpha=1e-3))
    search = GridSearchCV(pipeline, {"kmer__k": [1, 2]}, cv=3).fit(BATCH[:200], y)
    assert search.best_params_ == {"kmer__k": 2}


def test_given_structures_pass_through_cross_validation():
    pairs = [HAIRPIN, (HAIRPIN[0], "." * 12)] * 6
    pipeline = make_pipeline(e.Triplet(), LogisticRegression())
    assert cross_val_score(pipeline, pairs, [1, 0] * 6, cv=3).min() == 1


@pytest.mark.parametrize(
    ("structures", "message"),
    [
        (["((((....)))"], "never closed"),
        (["(((....)))"], "12 nt, but its structure has 10"),
        (["(....)......"], "pairs G at 1 with A at 6"),
        (["[[[[....]]]]"], "structure 0: position 1"),
        ([], "1 sequences came with 0 structures"),
    ],
)
def test_bad_structures(structures, message):
    with pytest.raises(ValueError, match=message):
        e.PseSSC().transform([HAIRPIN[0]], structures)


@pytest.mark.parametrize(
    ("encoder", "message"),
    [
        (e.Kmer(0), "k must be from 1"),
        (e.Kmer(2.5), "k must be a whole number"),
        (e.Kmer(10**30), "too large"),
        (e.Kmer(20), "sparse_output=True"),
        (e.Kmer(12), "1,500 rows of 16,777,216 columns"),
        (e.Mismatch(2, 2), "m must be from 0 to 1"),
        (e.Mismatch(30, 20, sparse_output=True), "neighbours"),
        (e.Mismatch(20, 4, sparse_output=True), "sparse result could need"),
        (e.Subsequence(delta=float("nan")), "delta must be from 0 to 1"),
        (e.DAC(lag=40), "sequence .*too short: needs 42 nt"),
        (e.DAC(indices=["Twirl"]), "no index is called 'Twirl'"),
        (e.DCC(indices=["Twist"]), "number of indices must be from 2"),
        (e.MAC(index_table={"flat": [1] * 16}), "cannot be standardised"),
        (e.MAC(index_table={"short": [1, 2]}), "has 2 values"),
        (e.MAC(index_table={"gap": [np.nan, *range(15)]}), "finite"),
        (e.PCPseDNC(w=-1), "w must be from 0"),
        (e.PseSSC(n=12), "n must be from 1 to 7"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(encoder, message):
    with pytest.raises((ValueError, TypeError), match=message):
        encoder.fit_transform(BATCH)


def test_a_sequence_too_long_to_fold_keeps_its_row():
    values, notes = from_options("triplet", {}).compute(as_batch(["A" * 5001, HAIRPIN[0]]), 1)
    assert notes == {0: "too long: the limit is 5000 nt"}
    assert values[1].sum() == pytest.approx(1)


def test_sparse_words_of_31_bases():
    matrix = e.Kmer(31, normalize=False, sparse_output=True).transform(["U" * 32 + "N" + "A" * 31])
    assert matrix.shape == (1, 4**31)
    assert (list(matrix.indices), list(matrix.data)) == ([0, 4**31 - 1], [1, 2])


def test_every_form_of_index_table_gives_the_same_values(tmp_path):
    table = {name: table_22()[name] for name in ("Tilt", "Roll")}
    expected = e.DACC(indices=["roll", "Tilt (RNA)"]).transform(BATCH[:3])
    dna = [word.replace("U", "T") for word in DINUCLEOTIDES]
    frame = pd.DataFrame(table, index=dna).T.iloc[:, ::-1].rename_axis("index")
    frame.reset_index().iloc[:, ::-1].to_csv(tmp_path / "plain.tsv", sep="\t")
    frame.to_csv(tmp_path / "excel.csv", sep=";", decimal=",", encoding="utf-8-sig")
    for source in (table, frame, tmp_path / "plain.tsv", str(tmp_path / "excel.csv")):
        assert_allclose(e.DACC(index_table=source).transform(BATCH[:3]), expected)


def test_options_are_read_from_text():
    recipe = from_options("subsequence", {"k": "2", "delta": "0.9", "normalize": "true"}).recipe()
    assert recipe == {"k": 2, "delta": 0.9, "normalize": True}
    assert from_options("mac", {"indices": "Roll+Tilt"}).names() == ["Tilt.lag1", "Roll.lag1"]
    for options, message in [({"q": "1"}, "no option 'q'"), ({"k": "two"}, "whole number")]:
        with pytest.raises(ValueError, match=message):
            from_options("kmer", options)

"""The discriminant classifiers, as estimators."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from training import sources

import mirsift
from mirsift.ldr import LDRClassifier, MiLDREM, PolynomialMap, RBFMap, gm_score, gm_scorer
from oracle import ldr as oracle

METHODS = [(c, r) for c in ("fda", "hda", "cda") for r in ("linear", "quadratic")]


def sample(seed=0, rows=400, width=4):
    random = np.random.default_rng(seed)
    y = np.arange(rows) % 4 == 0
    x = random.normal(size=(rows, width))
    x[y] = x[y] * random.uniform(0.5, 1.5, width) + 1.5
    return x, y


@parametrize_with_checks(
    [LDRClassifier(), LDRClassifier("cda", "quadratic"), MiLDREM(), PolynomialMap(), RBFMap()]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@given(st.integers(0, 1000), st.sampled_from(METHODS), st.integers(1, 3))
@settings(max_examples=40)
def test_decisions_are_the_oracles(seed, method, d):
    (x, y), new = sample(seed), sample(seed + 1, 50)[0]
    d = 1 if method[0] == "fda" else d
    found = LDRClassifier(*method, d, ridge=1e-3).fit(x, y).decision_function(new)
    expected = oracle.fit(x, y, *method, d, ridge=1e-3)(new)
    assert_allclose(found, expected, atol=5e-3 if method[0] == "cda" else 1e-8)


def test_fda_with_equal_priors_is_scikit_learns_lda():
    x, y = sample()
    lda = LinearDiscriminantAnalysis(solver="lsqr").fit(x, y)
    found = LDRClassifier(threshold=0).fit(x, y).decision_function(x)
    assert_allclose(found, lda.decision_function(x) - np.log(1 / 3), atol=1e-6)


@pytest.mark.parametrize(("mapping", "step"), [("rbf", RBFMap()), ("polynomial", PolynomialMap())])
def test_mildrem_is_the_pipeline_of_its_parts(mapping, step):
    x, y = sample()
    parts = make_pipeline(
        MinMaxScaler(), step, LDRClassifier("hda", "quadratic", 2, ridge=0.01)
    ).fit(x, y)
    found = MiLDREM(mapping).fit(x, y).decision_function(x)
    assert_allclose(found, parts.decision_function(x), rtol=1e-6, atol=1e-6)


def test_transform_is_the_projection_in_the_columns_own_units():
    x, y = sample()
    fitted = LDRClassifier("hda", n_components=2).fit(x * [1, 10, 100, 1000], y)
    middle = (x[y].mean(axis=0) + x[~y].mean(axis=0)) / 2
    expected = (x - middle) * [1, 10, 100, 1000] @ fitted.components_.T
    assert_allclose(fitted.transform(x * [1, 10, 100, 1000]), expected, atol=1e-9)


@pytest.mark.parametrize("estimator", [LDRClassifier("hda", "quadratic"), MiLDREM()])
def test_units_order_layout_and_batch_change_nothing(estimator):
    x, y = sample()
    expected = estimator.fit(x, y).decision_function(x)
    assert estimator.decision_function(x[5:6])[0] == expected[5]
    assert np.array_equal(estimator.decision_function(np.asfortranarray(x)[::-1]), expected[::-1])
    moved = x * [1e-150, 1, 1e150, 3] + [0, 1e6, 0, -7]
    found = estimator.fit(moved[::-1], y[::-1]).decision_function(moved)
    assert_allclose(found, expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("method", METHODS)
def test_constant_and_collinear_columns_change_nothing(method):
    x, y = sample()
    padded = np.column_stack([np.full(len(x), 0.1), x, x[:, 0], x[:, 1] - 2 * x[:, 2]])
    expected = LDRClassifier(*method).fit(x, y).decision_function(x)
    found = LDRClassifier(*method).fit(padded, y).decision_function(padded)
    assert_allclose(found, expected, atol=5e-3)


@pytest.mark.parametrize("method", METHODS)
def test_fewer_rows_than_columns_still_generalise(method):
    x, y = sample(rows=1000, width=30)
    assert gm_score(y, LDRClassifier(*method).fit(x[:24], y[:24]).predict(x)) > 0.9


@pytest.mark.parametrize("method", METHODS)
def test_degenerate_tables(method):
    y = np.array([0, 0, 0, 1, 1])
    assert LDRClassifier(*method).fit(np.ones((5, 2)), y).predict_proba([[1, 9]])[0, 1] == 0.5
    for rows in (slice(None), slice(2, 4)):
        fitted = LDRClassifier(*method).fit(y[rows, None], y[rows])
        assert fitted.predict(y[:, None]).tolist() == y.tolist()


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (LDRClassifier("pca"), "criterion must be"),
        (LDRClassifier(rule="cubic"), "rule must be"),
        (LDRClassifier("fda", n_components=2), "FDA gives one component"),
        (LDRClassifier("hda", n_components=5), "from 1 to 4"),
        (LDRClassifier(n_components=0), "n_components must be"),
        (LDRClassifier(ridge=-1), "ridge must be"),
        (LDRClassifier(threshold="best"), "threshold must be"),
        (MiLDREM("sigmoid"), "mapping must be"),
        (MiLDREM(gamma=np.nan), "gamma must be"),
        (MiLDREM(n_mapped=10**9), "the limit is 2048"),
    ],
)
def test_bad_parameters_are_named(estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(*sample())


def test_bad_data_is_located():
    x, y = sample()
    with pytest.raises(ValueError, match="too far from the training data"):
        MiLDREM("polynomial").fit(x, y).predict(x * 1e200)
    with pytest.raises(ValueError, match="too many to fit"):
        MiLDREM("polynomial").fit(*sample(width=70))
    x[7, 2] = np.nan
    with pytest.raises(ValueError, match="NaN, at row 7, column 2"):
        MiLDREM().fit(x, y)


def test_names_of_columns():
    frame = pd.DataFrame(sample(width=2)[0], columns=["a", "b"])
    mapped = PolynomialMap().set_output(transform="pandas").fit_transform(frame)
    assert list(mapped) == ["a", "b", "a^2", "b^2", "a b"]
    assert_allclose(mapped["a b"], frame.a * frame.b)


def test_a_tuned_pipeline_survives_its_model_file(tmp_path):
    x, y = sample()
    labels = np.where(y, "real", "pseudo")
    pipeline = make_pipeline(PolynomialMap(), MiLDREM())
    search = GridSearchCV(pipeline, {"mildrem__gamma": [0.1, 1]}, scoring=gm_scorer).fit(x, labels)
    assert search.best_score_ > 0.8
    mirsift.save_model(search, tmp_path / "model.safetensors")
    loaded = mirsift.load_model(tmp_path / "model.safetensors")
    assert np.array_equal(loaded.predict_proba(x), search.predict_proba(x))
    assert np.array_equal(loaded.predict(x), search.predict(x))


def test_defaults_reach_the_papers_gm_on_its_table(data):
    table = sources.table("micropred/dG_zG_NEFE_9939.tsv.gz", "id")
    x, y = table[["dG", "zG", "NEFE"]].to_numpy(), (table.label == 1).to_numpy()
    scores = []
    for seed in range(10):
        folds = StratifiedKFold(10, shuffle=True, random_state=seed)
        scores += [cross_val_score(MiLDREM(random_state=seed), x, y, cv=folds, scoring=gm_scorer)]
    assert np.mean(scores) >= 0.91

"""Stored classifiers against scikit-learn, and the Rust forest against scikit-learn's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC, NuSVC
from sklearn.tree import DecisionTreeClassifier

import mirsift
from mirsift.encoders import MAC
from mirsift.voting import EliminationVote, RandomForest, default_classifiers
from mirsift.voting.grid import calls_and_scores

X, Y = make_classification(700, 9, n_informative=5, flip_y=0.1, random_state=0)
TRAIN, TEST = slice(200), slice(200, None)


@pytest.mark.parametrize(
    "classifier",
    [
        *default_classifiers().values(),
        *(SVC(kernel=kernel, coef0=0.5) for kernel in ("linear", "poly", "sigmoid")),
        *(NuSVC(), LinearSVC(), LinearDiscriminantAnalysis(), GaussianNB(priors=[0.8, 0.2])),
        RandomForestClassifier(10, random_state=0),
        ExtraTreesClassifier(10, min_samples_leaf=3, class_weight="balanced", random_state=0),
    ],
    ids=lambda classifier: type(classifier).__name__,
)
def test_a_stored_classifier_says_what_the_fitted_one_does(classifier, tmp_path):
    calls, scores = calls_and_scores(classifier.fit(X[TRAIN], Y[TRAIN]), X[TEST])
    mirsift.save_model(classifier, tmp_path / "model")
    model = mirsift.load_model(tmp_path / "model")
    stored = model.predict_proba(X[TEST])
    assert_allclose(stored[:, 1], scores, atol=1e-9)
    assert_array_equal(model.predict(X[TEST]), calls)
    assert_array_equal(model.predict_proba(X[TEST][7:10]), stored[7:10])


def test_a_member_that_cannot_be_stored_is_named(tmp_path):
    vote = EliminationVote([KNeighborsClassifier()], cv=2).fit(X, Y)
    with pytest.raises(TypeError, match="KNeighborsClassifier"):
        mirsift.save_model(vote, tmp_path / "model")


def test_a_stored_encoder_carries_its_index_table(tmp_path):
    table = tmp_path / "indices.csv"
    words = [a + b for a in "ACGU" for b in "ACGU"]
    rows = [["index", *words], ["z", *map(str, range(16))], ["a", *"0110" * 4]]
    table.write_text("\n".join(map(",".join, rows)))
    sequences = ["ACGUUGCAAC", "GGGGCCCAUA", "AUAUAGCGCU", "CCAAGGUUCA"]
    pipeline = make_pipeline(MAC(index_table=table), LogisticRegression())
    expected = pipeline.fit(sequences, [0, 1, 0, 1]).predict_proba(sequences)
    mirsift.save_model(pipeline, tmp_path / "model")
    table.unlink()
    assert_allclose(mirsift.load_model(tmp_path / "model").predict_proba(sequences), expected)


def test_the_forest_converges_to_scikit_learns():
    ours = RandomForest(300).fit(X[TRAIN], Y[TRAIN]).predict_proba(X[TEST])
    theirs = RandomForestClassifier(300, random_state=0).fit(X[TRAIN], Y[TRAIN])
    # Two of scikit-learn's forests of this size differ by 0.027.
    assert np.abs(ours - theirs.predict_proba(X[TEST])).mean() < 0.035


def test_the_forest_splits_between_neighbouring_floats_and_not_between_zeros():
    low = np.float32(-1.5)
    values = np.repeat([low, np.nextafter(low, np.float32(0))], 20)[:, None]
    y = np.repeat([0, 1], 20)
    assert RandomForest(5).fit(values, y).score(values, y) == 1
    zeros = np.repeat([-0.0, 0.0], 20)[:, None]
    assert_array_equal(RandomForest(5).fit(zeros, y).predict_proba(zeros), 0.5)


def test_the_forest_finds_a_rare_class_and_does_not_depend_on_threads():
    rows = np.flatnonzero((Y[:400] == 0) | (np.arange(400) < 40))
    one, two = (RandomForest(n_jobs=n_jobs).fit(X[rows], Y[rows]) for n_jobs in (1, 2))
    assert_array_equal(one.predict_proba(X), two.predict_proba(X))
    plain = DecisionTreeClassifier(random_state=0).fit(X[rows], Y[rows])
    unseen = X[400:][Y[400:] == 1]
    assert one.predict(unseen).mean() > plain.predict(unseen).mean() + 0.2

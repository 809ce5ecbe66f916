"""The rules of the vote, its nesting, and `EliminationVote` as an estimator."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import f_oneway
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import PredefinedSplit, ShuffleSplit, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks
from training import sources

import mirsift
from mirsift.encoders import DAC, Kmer, Mismatch
from mirsift.voting import PAPER_MEMBERS, EliminationVote, RandomForest, anova_ranking
from mirsift.voting.elimination import best_of_each, elect, rounds
from mirsift.voting.grid import nested_vote, random_folds

X, Y = make_classification(90, 6, n_informative=4, flip_y=0.15, random_state=0)
CLASSIFIERS = [
    ("bayes", GaussianNB()),
    ("stump", DecisionTreeClassifier(max_depth=1, random_state=0)),
    ("tree", DecisionTreeClassifier(random_state=0)),
    ("ridge", RidgeClassifier()),
    ("near", KNeighborsClassifier(1)),
    ("forest", RandomForest(5)),
]


def two_classes(count=24):
    """Sequences that are rich in G and C, and others."""
    rng = np.random.default_rng(0)
    shares = [[0.15, 0.35, 0.35, 0.15]] * count + [[0.3, 0.2, 0.2, 0.3]] * count
    return ["".join(rng.choice(list("ACGU"), 50, p=p)) for p in shares], [1] * count + [0] * count


def run(*errors, seats=None, **options):
    """The rounds for members whose errors are the crosses, on classes of one size."""
    wrong = np.array([[mark == "x" for mark in line] for line in errors])
    y = np.arange(wrong.shape[1]) % 2 == 0
    return rounds(seats or list(map(str, range(len(errors)))), wrong ^ y, y, **options)


def test_an_even_number_loses_the_worst_on_tied_samples_not_the_worst_overall():
    [only] = run("xxx.......", "x..xxxx...", ".x........", "..x.......")
    assert only.members == [1, 2, 3]


def test_a_round_drops_the_two_that_share_their_errors_though_they_err_least():
    errors = "xx..........", "..xxx.......", "xx..........", ".....xxx....", "........xxx."
    assert [one.members for one in run(*errors)] == [[0, 1, 2, 3, 4], [1, 3, 4]]
    assert len(run(*errors, eliminate=False)) == 1


def test_each_seat_goes_to_its_best_candidate():
    [only] = run("xx..", "x...", "...x", "..x.", "xxx.", seats=list("aabcc"))
    assert (only.members, only.accuracy) == ([1, 2, 3], 1)


def test_calling_everything_negative_does_not_win_where_positives_are_rare():
    y = np.arange(20) < 2
    assert best_of_each("aa", np.array([y & False, np.arange(20) < 6]), y) == [1]


@given(st.integers(1, 12), st.integers(0, 1000))
def test_rounds_shrink_by_two_and_the_best_is_kept(size, seed):
    y = np.arange(30) < 11
    calls = y ^ (np.random.default_rng(seed).random((size, 30)) < 0.25)
    seats, odd = list(map(str, range(size))), size - (size + 1) % 2
    history = rounds(seats, calls, y)
    assert [len(one.members) for one in history] == list(range(odd, min(odd, 3) - 1, -2))
    right = (calls[elect(seats, calls, y)].mean(axis=0) > 0.5) == y
    best = max(one.accuracy for one in history)
    assert (right[y].mean() + right[~y].mean()) / 2 == pytest.approx(best)


def test_the_nested_shortcut_equals_fitting_the_vote_in_each_fold():
    fold_of = np.arange(len(Y)) % 4
    folds = list(PredefinedSplit(fold_of).split())
    grid = EliminationVote(CLASSIFIERS).grid(X, Y)
    choose, outer = partial(elect, grid.seats), grid.out_of_fold(folds)
    scores = nested_vote(choose, outer, grid.inner(folds), grid.y, folds)
    for train, test in folds:
        vote = EliminationVote(CLASSIFIERS, cv=PredefinedSplit(fold_of[train]))
        assert_allclose(scores[test], vote.fit(X[train], Y[train]).predict_proba(X[test])[:, 1])


def test_the_call_is_the_members_majority():
    labels = np.array(["no", "yes"])[Y]
    vote = EliminationVote(CLASSIFIERS, cv=3).fit(X, labels)
    majority = np.mean([member.predict(X + 0.5) for member in vote.estimators_], axis=0) > 0.5
    assert_array_equal(vote.predict(X + 0.5) == "yes", majority)


def test_members_are_chosen_out_of_fold_and_groups_stay_whole():
    twice, groups = np.tile(np.arange(len(Y)), 2), np.tile(np.arange(len(Y)), 2)
    noise = np.random.default_rng(0).permutation(Y)[twice]
    vote = EliminationVote([KNeighborsClassifier(1)], cv=5)
    assert vote.fit(X[twice], noise).grid_[0]["accuracy"] > 0.8
    assert vote.fit(X[twice], noise, groups=groups).grid_[0]["accuracy"] < 0.65


def test_k_is_chosen_and_each_encoder_runs_once(monkeypatch):
    sequences = [unit * (20 + n) for unit in ("ACGU", "AGCU") for n in range(6)]
    runs, transform = [], Kmer.transform
    monkeypatch.setattr(Kmer, "transform", lambda *a: runs.append(a[0].k) or transform(*a))
    vote = EliminationVote(
        CLASSIFIERS[1:3], encoders={"Kmer": [Kmer(1), Kmer(2)]}, cv=PredefinedSplit([0, 1] * 6)
    )
    assert vote.fit(sequences, [0] * 6 + [1] * 6).estimators_[0][0].k == 2
    assert runs == [1, 2]


def test_the_papers_five_survive_a_model_file(tmp_path):
    sequences, y = two_classes()
    vote = EliminationVote(members="paper", cv=3).fit(iter(sequences), y)
    assert all(map(str.startswith, vote.members_, PAPER_MEMBERS, strict=False))
    assert [member[0].k for member in vote.estimators_ if hasattr(member[0], "k")] == [2, 2, 4]
    mirsift.save_model(vote, tmp_path / "vote.safetensors")
    model, queries = mirsift.load_model(tmp_path / "vote.safetensors"), two_classes(40)[0]
    assert_allclose(model.predict_proba(queries), vote.predict_proba(queries), atol=1e-9)
    assert_array_equal(model.predict(queries), vote.predict(queries))


def test_pipelines_vote_on_sequences_under_cross_validation():
    members = [make_pipeline(e, PCA(3), GaussianNB()) for e in (Kmer(), Mismatch(2), DAC())]
    assert cross_val_score(EliminationVote(members, cv=2), *two_classes(), cv=2).mean() > 0.8


def test_results_do_not_depend_on_n_jobs():
    one, two = (EliminationVote(cv=3, n_jobs=n_jobs).fit(X, Y) for n_jobs in (1, 2))
    assert one.grid_ == two.grid_
    assert_array_equal(one.predict_proba(X), two.predict_proba(X))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"members": ["nobody"]}, "no member is called 'nobody'"),
        ({"members": "forest"}, "a list of names"),
        ({"encoders": [PCA(2)]}, "learns from its data"),
        ({"cv": ShuffleSplit(2, random_state=0)}, "every sample exactly once"),
        ({"cv": PredefinedSplit(Y)}, "only one class"),
        ({"estimators": []}, "at least one classifier"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        EliminationVote(**options).fit(X, Y)


@parametrize_with_checks([RandomForest(10), EliminationVote([LogisticRegression()], cv=2)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_anova_ranks_columns_as_scipy_does():
    order, F, p = anova_ranking(np.column_stack([np.ones(len(X)), X]), Y)
    expected = f_oneway(X[Y == 0], X[Y == 1])
    assert (order[-1], F[-1], p[-1]) == (0, 0, 1)
    assert_array_equal(order[:-1] - 1, np.argsort(-expected.statistic))
    assert_allclose(p[:-1], expected.pvalue[order[:-1] - 1])


def test_mismatch_with_a_forest_reproduces_the_papers_accuracy(data):
    classes = "ru2019_essential_85.fa", "ru2019_nonessential_88.fa"
    features = Mismatch(2, 1).transform(sources.fasta(*(f"essential/{c}" for c in classes))[1])
    y = np.repeat([1, 0], [85, 88])
    scores = [
        cross_val_score(RandomForest(random_state=seed), features, y, cv=random_folds(y, 10, seed))
        for seed in range(10)
    ]
    assert np.mean(scores) == pytest.approx(0.93, abs=0.02)

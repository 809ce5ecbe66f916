"""Similarity groups, grouped folds and metrics."""

import subprocess
import sys
import tomllib

import numpy as np
import pytest
import scipy
from hypothesis import given
from hypothesis import strategies as st
from packaging.requirements import Requirement

from mirsift.groups import grouped_folds, join_labels, similarity_groups
from mirsift.metrics import gm_score, summarise
from strategies import random_sequences


def mutate(sequence, positions):
    bases = list(sequence)
    for i in positions:
        bases[i] = "N"
    return "".join(bases)


@pytest.mark.parametrize("length", [60, 64, 65, 128, 130, 400])
def test_the_limit_is_80_percent_identity(length):
    (whole,) = random_sequences([length + 20])
    # Every 18th base is changed, which leaves seeds but no 20-mer, and then a run at the end.
    spread = list(range(17, length, 18))
    order = spread + [i for i in reversed(range(length)) if i not in spread]
    for edits, same in ((length // 5, True), (length // 5 + 1, False)):
        groups = similarity_groups([whole, mutate(whole[10:-10], order[:edits])])
        assert (groups[0] == groups[1]) == same


def test_gaps_and_a_shared_mature_link_but_repeats_do_not():
    a, b, c, d = random_sequences([80] * 4)
    gapped = "".join(a[i : i + 16] for i in range(0, 80, 17))
    sequences = [a, gapped, b + a[5:27], c + "CA" * 20, d + "CA" * 20, "", "ACG", "ACG"]
    assert similarity_groups(sequences).tolist() == [0, 0, 0, 1, 2, 3, 4, 4]


def test_families_are_found_in_any_order():
    random = np.random.default_rng(1)
    founders = random_sequences([90] * 200)
    sequences = [mutate(s, random.choice(90, 6)) for s in founders for _ in range(3)] + founders
    families = np.r_[np.repeat(np.arange(200), 3), np.arange(200)]
    order = random.permutation(len(sequences))
    found = similarity_groups([sequences[i] for i in order])
    assert found.tolist() == join_labels(families[order]).tolist()


def test_labels_chain_and_missing_ones_do_not():
    first, second = ["a", "a", None, None, "", np.nan, np.nan], [1, 2, 2, 3, 4, 5, 6]
    assert join_labels(first, second).tolist() == [0, 0, 0, 1, 2, 3, 4]
    assert len(similarity_groups([])) == 0


@given(st.integers(0, 1000), st.integers(2, 10))
def test_folds_split_no_group_and_balance_the_classes(seed, count):
    random = np.random.default_rng(seed)
    groups = random.integers(0, 300, 1000)
    y = groups % 5 == 0
    folds = grouped_folds(y, groups, count, seed)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(1000))
    for train, test in folds:
        assert len(train) + len(test) == 1000
        assert not set(groups[train]) & set(groups[test])
        assert abs(y[test].sum() - y.sum() / count) < 5


def test_too_few_groups_are_refused():
    with pytest.raises(ValueError, match="positives fall into 1 groups"):
        grouped_folds([1, 1, 1, 0, 0, 0], [0, 0, 0, 1, 2, 3], 3)


def test_metrics_by_hand():
    y, scores = [1, 1, 0, 0, 0, 0], np.array([0.9, 0.4, 0.6, 0.3, 0.2, 0.1])
    expected = {"se": 1 / 2, "sp": 3 / 4, "gm": (3 / 8) ** 0.5, "accuracy": 4 / 6}
    found = summarise(y, scores, scores > 0.5)
    assert found == pytest.approx(expected | {"auc": 7 / 8, "ap": 5 / 6})
    with pytest.raises(ValueError, match="not among the true labels"):
        gm_score(y, scores)
    with pytest.raises(ValueError, match="two classes"):
        gm_score([1, 1], [1, 1])


BACKEND = """
import joblib, mirsift, numpy as np
from sklearn.naive_bayes import GaussianNB

print(mirsift.groups.join_labels("aba"))
X, y = np.random.default_rng(0).normal(size=(40, 3)), np.arange(40) % 2
with joblib.parallel_config(backend="multiprocessing"):
    print(mirsift.voting.EliminationVote([GaussianNB()], cv=2, n_jobs=2).fit(X, y).members_)
    print(len(mirsift.selection.BeamSelector(GaussianNB(), max_features=2, cv=2).fit(X, y).scores_))
"""


def test_modules_are_attributes_and_any_joblib_backend_works():
    printed = subprocess.check_output([sys.executable, "-c", BACKEND], text=True)
    assert printed.splitlines() == ["[0 1 0]", "['gaussiannb']", "3"]


def test_no_scipy_that_gives_wrong_groups_is_allowed(request):
    """Under SciPy 1.11.1, every row fell into the group -9999."""
    text = (request.config.rootpath / "pyproject.toml").read_text()
    needed = map(Requirement, tomllib.loads(text)["project"]["dependencies"])
    (allowed,) = (each.specifier for each in needed if each.name == "scipy")
    assert "1.11.1" not in allowed and scipy.__version__ in allowed

"""The beam search and its store."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pytest
from joblib import parallel_config
from sklearn.model_selection import GroupKFold, ShuffleSplit, StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import mirsift
from mirsift.ldr import LDRClassifier, MiLDREM, gm_scorer
from mirsift.ldr.classifiers import fold_rates
from mirsift.metrics import rates
from mirsift.selection import BeamSelector

STORED = Path(__file__).parents[1] / "stored" / "0.1.0" / "search.sqlite"


def sample(rows=360, width=7):
    """Column 1 tells only together with column 4; column 5 tells a little by itself."""
    random = np.random.default_rng(0)
    x, y = random.normal(size=(rows, width)), np.arange(rows) % 3 == 0
    x[:, 1] = x[:, 4] + 0.1 * x[:, 1] + 0.15 * y
    x[:, 5] += 1.5 * y
    return x, y


@parametrize_with_checks([BeamSelector(LDRClassifier(), max_features=3, beam_width=2, cv=2)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "estimator",
    [
        MiLDREM(),
        MiLDREM("polynomial", criterion="cda", n_components=2),
        LDRClassifier(threshold=0.3),
        GaussianNB(),
    ],
)
def test_scores_are_those_of_cross_val_score(estimator):
    x, y = sample(width=6)
    labels, folds = np.where(y, "b", "a"), StratifiedKFold(3, shuffle=True, random_state=1)
    found = BeamSelector(estimator, beam_width=1, max_features=4, tol=None, cv=folds).fit(x, labels)
    assert len(found.scores_) == 15 + 4 + 3
    for subset, score in found.scores_.items():
        expected = cross_val_score(estimator, x[:, subset], labels, cv=folds, scoring=gm_scorer)
        assert score.gm == pytest.approx(expected.mean(), abs=1e-14)


def test_each_round_grows_the_best_of_the_last():
    found = BeamSelector(beam_width=3, max_features=5, tol=None).fit(*sample())
    tried = set(combinations(range(7), 2))
    for size in range(2, 6):
        assert {subset for subset in found.scores_ if len(subset) == size} == tried
        beam = sorted(tried, key=lambda subset: (-found.scores_[subset].gm, subset))[:3]
        assert beam[0] in found.best_by_size_
        tried = {s for s in combinations(range(7), size + 1) if any(set(b) < set(s) for b in beam)}
    assert found.best_score_ == max(score.gm for score in found.scores_.values())


def test_it_finds_features_that_only_work_together_and_stops():
    found = BeamSelector(LDRClassifier(), tol=0.01).fit(*sample(6000))
    assert found.get_feature_names_out().tolist() == ["x1", "x4", "x5"]
    assert [len(subset) for subset in found.best_by_size_] == [2, 3, 4]


@pytest.mark.parametrize("estimator", [MiLDREM(), GaussianNB()])
def test_threads_change_nothing(estimator):
    with parallel_config("threading"):
        one, two = (BeamSelector(estimator, max_features=2, cv=3, n_jobs=n) for n in (1, 2))
        assert one.fit(*sample()).scores_ == two.fit(*sample()).scores_


@pytest.mark.parametrize("cv", [5, GroupKFold(5)])
def test_groups_stay_together(cv):
    class Memory(GaussianNB):
        def fit(self, x, y):
            self.seen_ = set(x[:, 0])
            return super().fit(x, y)

        def predict(self, x):
            assert not self.seen_ & set(x[:, 0])
            return super().predict(x)

    x, y = sample()
    groups = np.arange(len(y)) // 6
    found = BeamSelector(Memory(), cv=cv).fit(np.c_[groups, x[:, 5]], y, groups)
    assert found.best_score_ > 0.6


KILLED = """
import os, sys, numpy as np
from mirsift.ldr.classifiers import fold_rates
from mirsift.metrics import rates
from mirsift.selection import BeamSelector
data = np.load(sys.argv[1])
search = BeamSelector(max_features=4, tol=None, store=sys.argv[2])
search.fit(data["x"], data["y"], progress=lambda share: os._exit(9))
"""


def test_a_killed_search_resumes(tmp_path):
    (x, y), store = sample(), tmp_path / "search.sqlite"
    np.savez(tmp_path / "data.npz", x=x, y=y)
    assert subprocess.call([sys.executable, "-c", KILLED, tmp_path / "data.npz", store]) == 9
    resumed = BeamSelector(max_features=4, tol=None, store=store).fit(x, y)
    assert resumed.n_resumed_ == 21
    assert resumed.scores_ == BeamSelector(max_features=4, tol=None).fit(x, y).scores_
    assert resumed.fit(x, y).n_resumed_ == len(resumed.scores_)


def test_a_store_never_serves_another_search(tmp_path):
    x, y = sample()
    nudged, flipped = x.copy(), y.copy()
    nudged[9, 3], flipped[0] = 0, False

    def resumed(x=x, y=y, groups=None, **options):
        search = BeamSelector(max_features=2, store=tmp_path / "search.sqlite", **options)
        return search.fit(x, y, groups).n_resumed_

    assert resumed() == 0
    assert resumed(x=nudged) == resumed(x=x[:, ::-1]) == resumed(y=flipped) == 0
    assert resumed(cv=5) == resumed(random_state=1) == resumed(groups=np.arange(360) // 2) == 0
    assert resumed(estimator=MiLDREM(gamma=1)) == resumed(estimator=MiLDREM(random_state=1)) == 0
    assert resumed(n_jobs=2) == 21


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("PRAGMA application_id = 0", "another kind"),
        ("PRAGMA user_version = 2", "has format 2"),
        (None, "not a database"),
    ],
)
def test_other_files_are_refused_and_left_alone(tmp_path, change, message):
    path = tmp_path / "file"
    if change:
        shutil.copy(STORED, path)
        with closing(sqlite3.connect(path)) as connection:
            connection.execute(change)
    else:
        path.write_text(">a\nACGU\n" * 100)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=message):
        BeamSelector(store=path).fit(*sample())
    assert path.read_bytes() == before


def test_a_search_outlives_its_store(tmp_path, monkeypatch):
    (x, y), path = sample(), tmp_path / "search.sqlite"
    search = BeamSelector(max_features=3, tol=None, store=path)
    expected = BeamSelector(max_features=3, tol=None).fit(x, y).scores_
    with pytest.warns(UserWarning, match="going on without"):
        assert search.fit(x, y, progress=lambda _: path.unlink(missing_ok=True)).scores_ == expected
    monkeypatch.setattr("mirsift.selection.store._LOCK_SECONDS", 0)
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.warns(UserWarning, match="locked"):
            assert search.fit(x, y).scores_ == expected
    assert not search.stored_


@pytest.mark.parametrize("mapping", ["rbf", "polynomial", "none"])
@pytest.mark.parametrize("splitter", [StratifiedKFold(7), ShuffleSplit(3, random_state=0)])
def test_shared_work_gives_each_folds_own_calls(mapping, splitter):
    """Column 0 has its extremes in every fold, and column 2 is constant but for one row."""
    x, y = sample()
    x[:, 0], x[:, 2] = np.round(x[:, 0]).clip(-1, 1), np.arange(len(x)) == 9
    folds, kinds = list(splitter.split(x, y)), product(("hda", "fda"), ("linear", "quadratic"))
    models = [MiLDREM(mapping, criterion=criterion, rule=rule) for criterion, rule in kinds]
    jobs = [(model, columns) for columns in ([0, 5], [0, 1, 2, 4]) for model in models]
    for (model, columns), found in zip(jobs, fold_rates(x, y, folds, jobs, 2), strict=True):
        rows = x[:, columns]
        expected = [rates(y[b], model.fit(rows[a], y[a]).predict(rows[b])) for a, b in folds]
        assert found.tolist() == list(map(list, expected))


def test_a_pipeline_with_the_search_is_stored(tmp_path):
    x, y = sample()
    pipeline = make_pipeline(BeamSelector(max_features=3), MiLDREM()).fit(x, y)
    stored = mirsift.save_model(pipeline, tmp_path / "model.safetensors")
    assert np.array_equal(stored.predict_proba(x), pipeline.predict_proba(x))

"""Saving and loading models."""

import copy
import json
import pickle
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors
import safetensors.numpy
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.svm import SVC

from mirsift import load_model, save_model, scan
from mirsift._throughput import genome, hairpins
from mirsift.encoders import Kmer
from mirsift.features import HairpinFeatures
from mirsift.ldr import MiLDREM, gm_scorer
from mirsift.models import builtin_models, storage

STORED = Path(__file__).parents[1] / "stored" / "0.1.0" / "pipeline.safetensors"
X = np.random.default_rng(0).normal(2, [1, 5, 0.1, 1], (80, 4))
Y = np.where(X[:, 0] + X[:, 1] / 5 > 2.4, "real", "pseudo")
SEQUENCES = [*hairpins(20), *(genome(2000)[start : start + 80] for start in range(0, 1600, 80))]
LABELS = [1] * 20 + [0] * 20


@pytest.fixture
def path(tmp_path):
    return tmp_path / "mine.safetensors"


@pytest.mark.parametrize(
    "first",
    [
        "passthrough",
        StandardScaler(),
        StandardScaler(with_mean=False),
        StandardScaler(with_std=False),
        MinMaxScaler((-1, 2), clip=True),
        MaxAbsScaler(),
        RobustScaler(),
        RobustScaler(with_centering=False),
        SelectKBest(k=2),
        make_union(StandardScaler(), make_pipeline(MinMaxScaler(), SelectKBest(k=1))),
    ],
    ids=lambda first: " ".join(repr(first).split())[:40],
)
def test_a_stored_pipeline_predicts_as_the_original(first, path):
    pipeline = make_pipeline(first, LogisticRegression()).fit(X[:40], Y[:40])
    save_model(pipeline, path)
    model = load_model(path)
    np.testing.assert_allclose(model.predict_proba(X), pipeline.predict_proba(X), atol=1e-12)
    assert model.predict(X).tolist() == pipeline.predict(X).tolist()


def test_a_search_on_sequences_is_stored_and_classifies(path, cli, fasta):
    pipeline = make_pipeline(make_union(Kmer(), HairpinFeatures(["dG"])), LogisticRegression())
    search = GridSearchCV(pipeline, {"featureunion__kmer__k": [1, 2]}, cv=2)
    save_model(search.fit(SEQUENCES, LABELS), path, version="7", metadata={"Gm": np.float32(0.5)})
    model = pickle.loads(pickle.dumps(load_model(path)))
    assert (model.name, model.version, model.metadata) == ("mine", "7", {"Gm": 0.5})
    rows = cli("classify", fasta([s.decode() for s in SEQUENCES]), "--model", path).rows
    expected = search.predict_proba(SEQUENCES)[:, 1]
    assert [float(row["score"]) for row in rows] == pytest.approx(expected, abs=1e-12)
    assert cli("classify", fasta(["ACGU"]), "--model", path, "-o", path).code == 2


def test_a_file_of_format_1_still_opens():
    model = load_model(STORED)
    scores = model.predict_proba(model.metadata["sequences"])[:, 1]
    assert scores == pytest.approx(model.metadata["scores"], abs=1e-6)


def test_equal_models_give_equal_files(path):
    load_model(STORED).save(path)
    assert path.read_bytes() == STORED.read_bytes()


class Custom(LogisticRegression):
    pass


class Flipped(MiLDREM):
    def predict_proba(self, X):
        return 1 - super().predict_proba(X)


@pytest.mark.parametrize(
    ("estimator", "name"),
    [
        (make_pipeline(PCA(), LogisticRegression()), "PCA"),
        (KNeighborsClassifier(), "KNeighborsClassifier"),
        (Custom(), "Custom"),
        (Flipped(), "Flipped"),
    ],
)
def test_a_member_that_cannot_be_stored_is_named(estimator, name, path):
    with pytest.raises(TypeError, match=f"cannot store {name}"):
        save_model(estimator.fit(X, Y), path)
    assert not path.exists()


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_a_setting_that_would_change_the_scores_is_refused(path):
    with pytest.raises(TypeError, match="cannot store SVC"):
        save_model(SVC(probability=np.True_).fit(X, Y), path)
    pipeline = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, Y)
    with pytest.raises(TypeError, match="StandardScaler with these settings"):
        save_model(pipeline.set_params(standardscaler__with_std=False), path)


def test_only_a_scanner_is_saved_for_scanning(path):
    with pytest.raises(ValueError, match="job 'scan'"):
        save_model(
            make_pipeline(Kmer(), LogisticRegression()).fit(SEQUENCES, LABELS), path, job="scan"
        )
    with pytest.raises(ValueError, match="job 'scan'"):
        save_model(load_model("animal"), path, job="classify")
    assert not path.exists()


def test_scorers_take_a_loaded_model(path):
    fitted = LogisticRegression().fit(X, Y)
    save_model(fitted, path)
    for scorer in (gm_scorer, get_scorer("roc_auc"), get_scorer("accuracy")):
        assert scorer(load_model(path), X, Y) == scorer(fitted, X, Y)


def test_only_a_fitted_binary_classifier_is_stored(path):
    with pytest.raises(NotFittedError):
        save_model(LogisticRegression(), path)
    with pytest.raises(ValueError, match="must end in a classifier"):
        save_model(StandardScaler().fit(X), path)
    with pytest.raises(TypeError, match="more classes"):
        save_model(LogisticRegression().fit(X, np.arange(80) % 3), path)


def test_a_model_of_numbers_checks_its_input(path):
    model = save_model(LogisticRegression().fit(X, Y), path)
    awkward = np.asfortranarray(X, dtype=np.float32)[::2]
    np.testing.assert_allclose(model.predict_proba(awkward), model.predict_proba(X[::2]), atol=1e-5)
    assert model.predict_proba(X[:0]).shape == (0, 2)
    for bad in (X[:, :3], X[0], X * np.nan, ["ACGU"]):
        with pytest.raises(ValueError, match="finite numbers with 4 columns"):
            model.predict(bad)
    with pytest.raises(ValueError, match="table of 4 features, not sequences"):
        load_model(path, job="classify")


def test_a_table_must_have_the_columns_of_training(path):
    frame = pd.DataFrame(X, columns=list("abcd"))
    model = save_model(LogisticRegression().fit(frame, Y), path)
    assert model.predict(frame).tolist() == load_model(path).predict(X).tolist()
    with pytest.raises(ValueError, match="in this order: a, b, c, d"):
        load_model(path).predict(frame[list("bacd")])


def test_a_sequence_that_cannot_be_scored_gets_no_call():
    model, sequences = load_model(STORED), ["", SEQUENCES[0]]
    assert np.isnan(model.predict_proba(sequences)).tolist() == [[True, True], [False, False]]
    assert list(model.notes(sequences)) == [0]
    with pytest.raises(ValueError, match="sequence 0 cannot be scored: empty"):
        model.predict(sequences)


def opened(path):
    with safetensors.safe_open(path, "numpy") as file:
        document = json.loads(file.metadata()["mirsift"])
    del document["checksum"]
    return document, safetensors.numpy.load_file(path)


def forge(path, document, arrays):
    """Writes a file with a correct checksum, whatever it holds."""
    header = json.dumps(document | {"checksum": storage._checksum(document, arrays)})
    path.write_bytes(safetensors.numpy.save(arrays, {"mirsift": header}))


def too_wide():
    """A small file that would ask for gigabytes for each sequence."""
    words = {"kind": "encoders.Encode", "fields": {"name": "kmer", "parameters": {"k": 8}}}
    steps = [
        {"kind": "steps.Union", "fields": {"steps": [words] * 4096}},
        {"kind": "steps.Select", "fields": {"columns": {"array": "first"}, "width": 1 << 28}},
        {"kind": "classifiers.Logistic", "fields": {"weights": {"array": "one"}, "intercept": 0}},
    ]
    return {"kind": "steps.Chain", "fields": {"steps": steps}}


def nested(depth):
    step = None
    for _ in range(depth):
        step = {"kind": "steps.Chain", "fields": {"steps": [step]}}
    return step


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "has model format 2.*install a newer mirsift"),
        ({"step": {"kind": "os.system", "fields": {}}}, "no step 'os.system'"),
        ({"step": {"kind": "steps.dataclass", "fields": {}}}, "no step 'steps.dataclass'"),
        ({"step": {"kind": "steps.Step", "fields": {}}}, "is not a step"),
        ({"step": nested(100)}, "nested too deeply"),
        ({"step": too_wide()}, "more than 1,048,576 columns"),
        ({"threshold": float("nan")}, "threshold"),
        ({"name": "a\n##gff-version 2"}, "must be text"),
    ],
)
def test_a_newer_or_hostile_file_is_refused(change, message, path):
    document, arrays = opened(STORED)
    forge(path, document | change, arrays | {"first": np.zeros(1, np.int64), "one": np.ones(1)})
    with pytest.raises(ValueError, match=message):
        load_model(path)


@pytest.mark.parametrize(
    "content",
    [b"", pickle.dumps(X), b"\xff" * 8 + b"{}", safetensors.numpy.save({"weights": X})],
    ids=["empty", "pickle", "huge header", "foreign"],
)
def test_a_file_of_another_kind_is_refused(content, path):
    path.write_bytes(content)
    with pytest.raises(ValueError, match=r"mine\.safetensors is damaged or not a mirsift model"):
        load_model(path)


def test_any_damage_is_noticed(path):
    rng, original = random.Random(0), STORED.read_bytes()
    for _ in range(300):
        content = bytearray(original)
        content[rng.randrange(len(content))] ^= 1 << rng.randrange(8)
        path.write_bytes(content[: rng.choice([None, rng.randrange(len(content))])])
        with pytest.raises(ValueError, match=r"damaged|newer"):
            load_model(path)


def places(node):
    """Every container and key in a JSON document, with two items of a long list."""
    keys = (
        node if isinstance(node, dict) else range(min(len(node), 2)) if type(node) is list else ()
    )
    for key in keys:
        yield node, key
        yield from places(node[key])


def mutate(rng, document, arrays):
    if rng.random() < 0.5:
        node, key = rng.choice(list(places(document["step"])))
        odd = [None, -1, 0, 1, 70, 2**40, 2**70, 1e300, float("nan"), "", "x", [], {}, True]
        node[key] = rng.choice([*odd, copy.deepcopy(node)])
        return
    name = rng.choice(sorted(arrays))
    array = arrays[name].copy()
    if array.size and rng.random() < 0.6:
        extreme = np.array([-1, 0, 1e9, -1e300, np.nan, np.inf])
        array.flat[rng.randrange(min(array.size, 5))] = rng.choice(extreme.astype(array.dtype))
    else:
        forms = [array.ravel()[1:], array.ravel()[:0], array[None], array.T, array.astype("i1")]
        array = rng.choice(forms).copy(order="C")
    arrays[name] = array


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", [STORED.stem, *builtin_models()])
def test_fuzzed_models_are_refused_or_give_probabilities(name, path, pytestconfig):
    source = STORED if name == STORED.stem else path.with_stem("source")
    if name != STORED.stem:
        load_model(name).save(source)
    (original, stored), refused = opened(source), 0
    rounds = pytestconfig.getoption("--fuzz-rounds")
    for seed in range(rounds):
        document, arrays = copy.deepcopy(original), dict(stored)
        mutate(random.Random(seed), document, arrays)
        forge(path, document, arrays)
        try:
            model = load_model(path)
            if model.job == "scan":
                hits = scan([("chr", b"".join(SEQUENCES[:9]))], model=path, min_score=0.01)
                scores = np.array([hit.score for hit in hits])
            else:
                scores = model.predict_proba(SEQUENCES[:2])
                scores = np.delete(scores, list(model.notes(SEQUENCES[:2])), axis=0)
        except ValueError:
            refused += 1
        else:
            assert ((scores >= 0) & (scores <= 1)).all(), seed
    assert 0 < refused < rounds


def test_a_lack_of_memory_is_not_taken_for_damage(monkeypatch):
    def refuse(*_):
        raise MemoryError

    monkeypatch.setattr("safetensors.safe_open", refuse)
    with pytest.raises(MemoryError):
        load_model(STORED)

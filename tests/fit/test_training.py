"""`mirsift train` and `mirsift select`, and the built-in mildr-em."""

import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import StratifiedKFold, cross_val_score
from training import sources

import mirsift
from mirsift.features import MILDR_EM, HairpinFeatures
from mirsift.ldr import MiLDREM, gm_scorer
from strategies import random_sequences, reverse_complement

QUICK = ("--folds", 3, "--shuffles", 10)
FEW = ("--features", "dG,zG,dP,%G+C", *QUICK)


def hairpins(stems, seed=0):
    halves = random_sequences(np.add(stems, 12), seed=seed)
    return [half + reverse_complement(half[:-12]) for half in halves]


@pytest.fixture
def classes():
    stems = np.arange(45) % 8 + 18
    both = ("p", hairpins(stems)), ("n", random_sequences(2 * stems + 12, seed=1))
    return [{f"{kind}{i}": bases for i, bases in enumerate(rows)} for kind, rows in both]


@pytest.fixture
def run(cli, fasta, tmp_path):
    def run(command, positives, negatives, *options):
        files = "--positive", fasta(positives), "--negative", fasta(negatives)
        output = () if "-o" in options else ("-o", tmp_path / "model")
        return cli(command, *files, *output, *options)

    return run


def table(path):
    return pd.read_csv(path, sep="\t")


def test_train_reports_and_its_model_classifies(run, cli, fasta, classes, tmp_path):
    done = run("train", *classes, *QUICK, "--report", tmp_path / "report")
    assert done.code == 0
    assert "warning" not in done.err
    nested, length = done.rows
    assert list(nested) == ["model", "se", "sp", "gm", "auc", "ap"]
    assert float(nested["gm"]) > 0.9 > 0.7 > float(length["gm"])
    tried = table(tmp_path / "report/classifiers.tsv")
    assert len(tried[tried.stage == "maps"].groupby(["map", "criterion", "rule"])) == 18
    assert len(tried[tried.stage == "grid"].groupby(["gamma", "mapped"])) == 30
    for name in ("grid", "curves", "projection"):
        assert (tmp_path / f"report/{name}.png").read_bytes().startswith(b"\x89PNG")
    new = fasta([*hairpins([22], seed=2), *random_sequences([56], seed=3), "ACG"])
    calls = cli("classify", new, "--model", tmp_path / "model").rows
    assert [row["is_mirna"] for row in calls] == ["true", "false", ""]


def test_select_keeps_a_store_and_ignores_threads(run, classes, tmp_path):
    options, sequences = (*FEW, "--all-sizes", "--map", "rbf"), list(classes[0].values())
    first = run("select", *classes, *options, "--report", tmp_path, "--threads", 2)
    scores = mirsift.load_model(tmp_path / "model").predict_proba(sequences)
    assert (scores[:, 1] > 0.5).mean() > 0.9
    assert table(tmp_path / "subsets.tsv")["size"].tolist() == [2, 3, 4]
    assert (tmp_path / "subsets.png").exists()
    (tmp_path / "model.search.sqlite").unlink()
    assert run("select", *classes, *options, "--threads", 1).out == first.out
    assert np.array_equal(mirsift.load_model(tmp_path / "model").predict_proba(sequences), scores)


def test_relatives_share_a_fold(run, classes, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    positives, negatives = classes
    positives |= {f"{name}b": bases + "A" for name, bases in positives.items()}
    (tmp_path / "families.csv").write_text("".join(f"n{i};f{i // 5}\n" for i in range(45)))
    options = "--families", tmp_path / "families.csv", "--report", tmp_path
    assert "pip install" in run("train", positives, negatives, *FEW, *options).err
    folds = table(tmp_path / "predictions.tsv").set_index("id").fold
    assert all(folds[f"p{i}"] == folds[f"p{i}b"] for i in range(45))
    assert all(folds[f"n{i}"] == folds[f"n{i // 5 * 5}"] for i in range(45))
    assert folds.nunique() == 3


def test_length_and_unusable_sequences_are_warned_of(run, classes):
    done = run("train", classes[0], random_sequences([90] * 30 + [0], seed=2), *FEW)
    assert "length alone separates the classes (AUC 1.00)" in done.err
    assert "left out 1 of the negative sequences" in done.err


def test_a_sequence_in_both_classes_is_refused(run, classes, tmp_path):
    positives, negatives = classes
    done = run("train", positives, negatives | {"copy": positives["p3"].lower().replace("u", "t")})
    assert done.code == 1
    assert "positive p3 is negative copy" in done.err
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        (("--table", "x.csv"), 2, "give either"),
        (("--map", "rbf,sigmoid"), 2, "'sigmoid' is not one of"),
        (("--features", "dG,mass"), 1, "unknown feature 'mass'"),
        (("--features", "dG", "--folds", 50), 1, "too few unrelated examples"),
        (("-o", "model.TSV"), 2, ".TSV cannot be written here"),
        (("-o", "model.safetensors.gz"), 2, ".gz cannot be written here"),
        (("-o", "no/such/folder/model"), 1, "No such file"),
    ],
)
def test_misuse(run, classes, options, code, message):
    done = run("train", *classes, *options)
    assert (done.code, done.out) == (code, "")
    assert message in done.err


def test_the_search_is_nested_so_noise_scores_as_chance(cli, tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 30))).add_prefix("f")
    frame.assign(label=np.arange(90) % 2).to_csv(tmp_path / "noise.csv")
    options = "--folds", 3, "--max-features", 5, "--map", "none", "-o", tmp_path / "model"
    done = cli("select", "--table", tmp_path / "noise.csv", *options, "--report", tmp_path)
    assert "no 'family' or 'sequence' column" in done.err
    assert table(tmp_path / "subsets.tsv").gm.max() > 0.67
    assert float(done.rows[0]["gm"]) < 0.6


def test_a_model_from_a_table_classifies_tables(cli, fasta, classes, tmp_path):
    sequences = classes[0] | classes[1] | {"empty": ""}
    features = fasta(sequences), "--set", "micropred:n_shuffles=10", "-o", tmp_path / "all.tsv"
    assert cli("features", *features).code == 0
    frame = table(tmp_path / "all.tsv")[["id", "zG", "dP", "note"]]
    frame = frame.assign(kind=frame.id.str[0], sequence=list(sequences.values()))
    frame.to_csv(tmp_path / "own.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig")
    labels = "--label", "kind", "--positive-label", "p"
    done = cli("train", "--table", tmp_path / "own.csv", *labels, *QUICK, "-o", tmp_path / "model")
    assert [row["model"] for row in done.rows] == ["nested", "length only"]
    calls = cli("classify", tmp_path / "all.tsv", "--model", tmp_path / "model").rows
    assert [row["is_mirna"] for row in calls] == ["true"] * 45 + ["false"] * 45 + [""]
    assert "is FASTA" in cli("classify", features[0], "--model", tmp_path / "model").err


def test_mildr_em_accepts_the_mir_309_cluster_and_rejects_the_unfoldable(cli, fasta, request):
    real = cli("classify", request.config.rootpath / "examples/hairpins.fa", "--model", "mildr-em")
    assert [row["is_mirna"] for row in real.rows if "mir" in row["id"]].count("true") >= 7
    flat = cli("classify", fasta(["A" * 80, "CA" * 40, "AU" * 40]), "--model", "mildr-em")
    assert [row["is_mirna"] for row in flat.rows] == ["false"] * 3


def test_defaults_reach_a_gm_of_88_from_sequence(data):
    sequences = sources.fasta(*sources.MICROPRED_FILES).sequences
    x, y = HairpinFeatures(MILDR_EM, n_jobs=-1).transform(sequences), np.arange(9929) < 681
    scores = []
    for seed in range(10):
        folds = StratifiedKFold(10, shuffle=True, random_state=seed)
        scores += [cross_val_score(MiLDREM(random_state=seed), x, y, cv=folds, scoring=gm_scorer)]
    assert np.mean(scores) >= 0.88

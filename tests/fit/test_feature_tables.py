"""What the columns of a user's table are taken for, and tables of families."""

import numpy as np
import pandas as pd
import pytest

import mirsift
from mirsift._fit.families import group, read_families

ROWS = 48
RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "id": [f"h{row}" for row in range(ROWS)],
        "label": np.arange(ROWS) // (ROWS // 2),
        "noise": RANDOM.normal(size=ROWS),
    }
)


@pytest.fixture
def write(tmp_path):
    def write(text):
        (tmp_path / "families.csv").write_bytes(text.encode())
        return tmp_path / "families.csv"

    return write


@pytest.fixture
def train(cli, tmp_path):
    """Trains on a frame, and returns the outcome and the model's features."""

    def train(frame, *options):
        frame.to_csv(tmp_path / "own.csv", index=False)
        model, quick = tmp_path / "model", ("--folds", 2, "--map", "none")
        done = cli("train", "--table", tmp_path / "own.csv", *quick, "-o", model, *options)
        return done, None if done.code else mirsift.load_model(model).metadata["features"]

    return train


@pytest.mark.parametrize(
    ("title", "numbers"),
    [
        ("Unnamed: 0", RANDOM.choice(10_000, ROWS, replace=False)),
        ("X", np.arange(ROWS) + 1),
        ("No.", RANDOM.permutation(ROWS)),
        ("...1", np.arange(ROWS) * 7),
        ("kept", np.sort(RANDOM.choice(100, ROWS, replace=False))),
        ("joined", np.arange(ROWS) % 30),
    ],
)
def test_row_numbers_are_no_feature(train, title, numbers):
    done, features = train(FRAME.assign(**{title: numbers}))
    assert features == ["noise"]
    assert f"not used (row numbers): {title}" in done.err


def test_only_documented_headings_are_special_and_each_use_is_said(train):
    counts = {title: RANDOM.integers(0, 20, ROWS) for title in ("cluster", "target", "accession")}
    done, features = train(FRAME.assign(**counts, species="fly", group=np.arange(ROWS) // 2))
    assert features == ["noise", "cluster", "target", "accession"]
    uses = "ids: id; classes: label; families: group; features: noise, cluster, target, accession"
    assert f"{uses}; not used (text): species" in done.err


@pytest.mark.parametrize("missing", ["NA", "#N/A", "nan", "?", ""])
def test_a_missing_label_is_no_negative(train, missing):
    labels = np.where(FRAME.label, "real", "decoy").astype(object)
    labels[5] = missing
    done, _ = train(FRAME.assign(label=labels), "--positive-label", "real")
    assert done.code == 1
    assert "line 7: the label is missing" in done.err


def test_families_must_match_and_are_counted(train, write):
    def families(count):
        return write("".join(f"{'hH'[row >= count]}{row},f{row // 2}\n" for row in range(ROWS)))

    assert "only 3 of the 48 ids" in train(FRAME, "--families", families(3))[0].err
    done, _ = train(FRAME, "--families", families(40))
    assert "28 groups by family (40 of 48 have one; the rest by id)" in done.err


def test_tables_keep_every_digit_and_guard_ids(train, cli, tmp_path):
    frame = FRAME.assign(id=["=1+1", 'a"b', "-3", *FRAME.id[3:]])
    train(frame, "--report", tmp_path)
    rows = cli("classify", tmp_path / "own.csv", "--model", tmp_path / "model").rows
    scores = mirsift.load_model(tmp_path / "model").predict_proba(frame[["noise"]])[:, 1]
    assert [float(row["score"]) for row in rows] == scores.tolist()
    assert [row["id"] for row in rows[:3]] == ["'=1+1", 'a"b', "'-3"]
    assert "\n'=1+1\t" in (tmp_path / "predictions.tsv").read_text()


@pytest.mark.parametrize("command", [["classify"], ["essential"], ["fold"], ["features", "-skmer"]])
def test_no_id_becomes_a_formula(cli, fasta, tmp_path, command):
    records = fasta({"@SUM(A1)": "GGGGAAAACCCC", "+2,b": ""})
    assert [row["id"] for row in cli(*command, records).rows] == ["'@SUM(A1)", "'+2,b"]
    cli(*command, records, "-o", tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").id.tolist() == ["'@SUM(A1)", "'+2,b"]


@pytest.mark.parametrize(
    "content",
    [
        "a\tlet-7\nb\tmir-1\n",
        "family;id\r\nlet-7;a\r\nmir-1;b\r\n;c\r\nmir-9;other\r\n",
        'Families\n\nspecies,name,Family\nhsa,">a first",let-7\nmmu,b,mir-1\nmmu,b,mir-1\n',
    ],
)
def test_family_tables(write, content):
    assert read_families(write(content), ["b", "c", "a"], np.array([True, False, True])) == [
        "mir-1",
        "",
        "let-7",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,let-7\n", "only 0 of the 2 ids"),
        ("a,let-7\na,mir-1\n", "line 2: a is in both"),
        ("a,hsa,let-7\n", "headed 'family'"),
    ],
)
def test_unusable_family_tables(write, content, message):
    with pytest.raises(ValueError, match=message):
        read_families(write(content), ["a", "b"], np.array([True, False]))


def test_sequences_without_a_family_join_those_like_them():
    mature, other = "UGAGGUAGUAGGUUGUAUAGUU", "UGGAAUGUAAAGAAGUAUGUAU"
    sequences = [mature, "ACG", mature + "A", other, other + "C", "GGG", "CCC"]
    groups = group("abcdefg", ["let-7", "LET-7", "", "x", "y", "NA", "NA"], sequences).groups
    assert groups.tolist() == [0, 0, 0, 1, 2, 3, 4]

"""The built-in essentiality model, `mirsift essential` and `mirsift vote`."""

import csv
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logit
from training import sources
from training.essential import mouse

import mirsift
from mirsift._core.essential import WordTable
from mirsift._inputs import as_batch
from mirsift.models.essential import features

#: hsa-let-7a-1 of miRBase 22. Drosha cuts out [5:77].
LET_7 = "UGGGAUGAGGUAGUAGGUUGUAUAGUUUUAGGGUCACACCCACCACUGGGAGAUAACUAUACAAUCUACUGUCUUUCCUA"
#: A made-up hairpin that holds no word of a known miRNA.
NOVEL = "GGCUACGAUUCGUACCGAUAGUCGCAUGCGUUAAUCAAACGCAUGCGACAAUCGGUACUAAUCGUAGCC"
#: cel-lin-4, dme-bantam and ath-MIR156a.
OUTSIDERS = {
    "lin-4": "AUGCUUCCGGCCUGUUCCCUGAGACCUCAAGUGUGAGUGUACUAUUGAUGCUUCACACCUGGGCUCUCCGGGUACCAGGACGG",
    "bantam": "AUUUGACUACGAAACCGGUUUUCGAUUUGGUUUGACUGUUUUUCAUACAAGUGAGAUCAUUUUGAAAGCUGAUUUUGUCAA",
    "MIR156": "GAAACUGACAGAAGAGAGUGAGCACACAAAGGCAAUUUGCAUAUCAUUGCACUUGCUUCUCUUGCGUGCUCACUGCUCUUUC",
}
RNG = np.random.default_rng(0)


def random_rna(length, shares=None):
    return "".join(RNG.choice(list("ACGU"), length, p=shares))


@pytest.fixture(scope="module")
def model():
    return mirsift.load_model("essential")


@given(st.text("AAAACN", max_size=120), st.integers(0, 100))
def test_word_search_equals_a_dictionary(sequence, seed):
    rng = np.random.default_rng(seed)
    windows = [sequence[i : i + 12] for i in range(len(sequence) - 11)]
    words = sorted({word for word in windows if "N" not in word and rng.random() < 0.6})
    strength = dict(zip(words, rng.integers(1, 6, len(words)).tolist(), strict=True))
    numbers = [int(word.replace("A", "0").replace("C", "1"), 4) for word in words]
    table = WordTable(np.array(numbers, np.uint32), np.array([*strength.values()], np.uint32), 12)

    def strongest(starts):
        start = max(starts, key=lambda i: strength[windows[i]], default=-1)
        return words.index(windows[start]) if start >= 0 else -1, start

    found = [i for i, word in enumerate(windows) if word in strength]
    best, start = strongest(found)
    other, _ = strongest(i for i in found if abs(i - start) >= 20)
    assert table.arms(as_batch([sequence]), 1).tolist() == [[best, start, other]]
    ranked = sorted(strength.values(), reverse=True) + [0] * 10
    assert table.ranked(as_batch([sequence]), [0, 9], 1).tolist() == [ranked[0], ranked[9]]


def test_the_evidence_adds_up_to_the_score(cli, fasta, model):
    rows = cli("essential", fasta([LET_7, NOVEL])).rows
    assert [row["is_essential"] for row in rows] == ["true", "false"]
    assert (rows[0]["mirna"][:5], rows[0]["seed_start"]) == ("let-7", "7")
    assert (rows[1]["mirna"], rows[1]["seed_start"], rows[1]["species"]) == ("", "", "0")
    for row in rows:
        parts = sum(float(value) for name, value in row.items() if name.startswith("from_"))
        assert logit(float(row["score"])) == pytest.approx(model.step.intercept + parts, abs=2e-3)


def test_the_score_follows_neither_trimming_nor_length(model):
    flanked = [random_rna(size) + LET_7 + random_rna(size) for size in (10, 30, 100)]
    scores = model.predict_proba([LET_7, LET_7[5:77], *flanked])[:, 1]
    assert np.ptp(logit(scores)) < 0.7
    for length in (50, 85, 120, 300):
        scores = model.predict_proba([random_rna(length) for _ in range(200)])[:, 1]
        assert (scores >= model.threshold).mean() <= 0.02


def test_a_family_that_no_vertebrate_has_gets_no_call(cli, fasta):
    *rows, let_7 = cli("essential", fasta(OUTSIDERS | {"let-7": LET_7})).rows
    for row in rows:
        assert (row["score"], row["is_essential"]) == ("", "")
        assert row["note"] == f"its family, {row['id']}, is known only outside vertebrates"
    assert (let_7["is_essential"], let_7["note"]) == ("true", "")


def test_what_is_no_hairpin_gets_no_call(cli, fasta, model):
    mature = LET_7[5:27]
    beside = mature + "A" * 20 + NOVEL
    rows = cli("essential", fasta(["AAC" * 8 + mature + "CAAA" * 9, "CU" * 40, beside])).rows
    assert [(row["is_essential"], "hairpin" in row["note"]) for row in rows] == [("", True)] * 3
    planted = [random_rna(8) + mature + random_rna(50) for _ in range(200)]
    assert len(model.notes(planted)) >= 150


def test_every_member_of_an_essential_family_gets_a_call(data, model):
    members = mouse.hairpins().query("role != 'other'")
    assert (len(members), model.notes(members["sequence"])) == (138, {})
    flanked = [random_rna(150) + hairpin + random_rna(150) for hairpin in members["sequence"]]
    assert len(model.notes(flanked)) <= 10


def test_scores_depend_on_neither_batch_nor_threads(model):
    sequences = [LET_7, *(random_rna(length) for length in RNG.integers(40, 130, 600))]
    scores = model.predict_proba(sequences, n_jobs=1)
    assert_array_equal(model.predict_proba(sequences[::-1], n_jobs=2)[::-1], scores)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba([LET_7]), scores[:1])


def test_records_that_cannot_be_scored_keep_their_rows(cli, fasta):
    done = cli("essential", fasta(["", LET_7[5:27], LET_7, "N" * 20 + LET_7, LET_7 * 7]))
    assert [bool(row["note"]) for row in done.rows] == [True, True, False, True, True]
    assert [bool(row["score"]) for row in done.rows] == [False, False, True, False, False]
    assert "4 not scored" in done.err


def test_the_model_is_small_and_runs_without_scikit_learn(fasta):
    assert (
        Path(mirsift.__file__)
        .with_name("models")
        .joinpath("builtin/essential.safetensors")
        .stat()
        .st_size
        < 2_000_000
    )
    script = (
        "import sys, mirsift.cli as c; sys.exit(c.main(sys.argv[1:]) or 'sklearn' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, "essential", fasta([LET_7])], check=True)


def test_the_shipped_weights_still_fit_the_features(data, model):
    """A change to folding or to the core's features calls for training again."""
    ids, sequences = sources.fasta("mirbase/hairpin_22.fa.gz")
    mouse = as_batch(s for id, s in zip(ids, sequences, strict=True) if id.startswith("mmu-"))
    step = model.step
    means = features(step.conservation.apply(mouse, 1), mouse, step.core, 1).mean(axis=0)
    assert_allclose(means, step.centres, atol=1e-6)


@pytest.fixture
def classes(fasta):
    """Options for two classes that differ in their bases and in their lengths."""
    positive = [random_rna(size, [0.1, 0.4, 0.4, 0.1]) for size in range(50, 65)]
    negative = [random_rna(size) for size in range(80, 95)]
    return "--positive", fasta([*positive, "A"]), "--negative", fasta(negative)


def test_vote_saves_a_model_tables_and_plots(cli, classes, tmp_path):
    path, report = tmp_path / "own.safetensors", tmp_path / "own-report"
    members = "Kmer+tree,Triplet+bayes,MAC+svm,PseSSC+forest"
    done = cli("vote", *classes, "-o", path, "--folds", 3, "--members", members, "-t", 1)
    assert [row["model"] for row in done.rows] == [
        "paper_style_optimistic",
        "nested",
        "length_only",
    ]
    assert float(done.rows[1]["accuracy"]) > 0.75
    assert "length alone separates" in done.err
    assert "left out 1 of the positive" in done.err
    with (report / "grid.tsv").open() as file:
        grid = list(csv.DictReader(file, delimiter="\t"))
    assert [row["k"] for row in grid if row["folds"] == "grouped"] == ["2", "3", "4", "", "", ""]
    for name in ("grid", "features", "errors"):
        assert (report / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    rows = cli("essential", classes[1], "--model", path).rows
    assert [row["is_essential"] for row in rows] == ["true"] * 15 + [""]
    assert {row["votes"] for row in rows[:-1]} <= {"2", "3"}


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        (["--members", "Kmer+oracle"], 1, "no member is called 'Kmer+oracle'"),
        (["--folds", 2], 2, "at least 3"),
        (["--folds", 20], 1, "too few unrelated examples"),
    ],
)
def test_vote_refuses_and_writes_no_model(cli, classes, tmp_path, options, code, message):
    done = cli("vote", *classes, "-o", tmp_path / "model", *options)
    assert (done.code, (tmp_path / "model").exists()) == (code, False)
    assert message in done.err

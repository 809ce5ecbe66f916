"""Results stay as they were, and what a release wrote still opens. See stored/README.md."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import mirsift
import pins
from mirsift.models import builtin_models
from references import golden

OLD = Path(__file__).parent / "stored" / "0.1.0"
GENOME, HAIRPINS = pins.EXAMPLES / "mir-309-cluster.fa", pins.EXAMPLES / "hairpins.fa"
# Pair probabilities are in single precision, and their last digits follow the instruction set.
CLOSE = {"rel": 1e-4, "abs": 1e-6}


def table(path):
    return pd.read_csv(path, sep="\t", index_col=0)


def features(path):
    """The attributes of each line of a GFF3, by its other columns."""
    rows = (line.split("\t") for line in path.read_text().splitlines() if line[0] != "#")
    return {tuple(cells[:8]): set(cells[8].split(";")) for cells in rows}


@pytest.mark.parametrize("name", builtin_models())
def test_a_builtin_model_scores_as_its_version_did(name):
    key, scores = pins.current(name)
    stored = json.loads(pins.PINS.read_text())
    assert key in stored, "a new version needs its scores stored: run python tests/pins.py"
    assert scores == pytest.approx(stored[key], **CLOSE)


@pytest.mark.parametrize(
    ("command", "name", "source"),
    [
        ("classify", "hairpin", HAIRPINS),
        ("classify", "mildr-em", HAIRPINS),
        ("classify", "select", OLD / "examples.tsv"),
        ("essential", "essential", HAIRPINS),
        ("essential", "vote", HAIRPINS),
    ],
)
def test_an_old_model_gives_its_scores_and_evidence(cli, tmp_path, command, name, source):
    out = tmp_path / "scores.tsv"
    assert cli(command, source, "--model", OLD / f"{name}.safetensors", "-o", out).code == 0
    expected = table(OLD / f"{name}.tsv")
    pd.testing.assert_frame_equal(table(out)[expected.columns], expected, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "hits", "options"),
    [("animal", "hits.tsv", ()), ("plant", "hits-plant.tsv", ("--min-score", 0.001))],
)
def test_an_old_scanner_finds_its_hits(cli, tmp_path, name, hits, options):
    """It may find more, since 0.1.0 hid the weaker of two hits on opposite strands."""
    out, expected = tmp_path / "hits.tsv", table(OLD / hits)
    assert (
        cli("scan", GENOME, "--model", OLD / f"{name}.safetensors", *options, "-o", out).code == 0
    )
    assert len(expected) > 1
    found = table(out).loc[expected.index, expected.columns]
    pd.testing.assert_frame_equal(found, expected, rtol=1e-4, check_dtype=False)


def test_a_scan_writes_the_gff3_that_it_did(cli, tmp_path):
    cli("scan", GENOME, "--model", OLD / "animal.safetensors", "-o", tmp_path / "hits.gff3")
    found, expected = features(tmp_path / "hits.gff3"), features(OLD / "hits.gff3")
    assert {columns: found.get(columns) for columns in expected} == expected


@pytest.mark.parametrize("source", ["gff3", "tsv"])
@pytest.mark.parametrize("target", ["tsv", "bed", "fasta"])
def test_old_hits_open_whole_and_are_written_alike(cli, tmp_path, source, target):
    out, expected = tmp_path / f"hits.{target}", OLD / f"hits.{target}"
    assert cli("convert", OLD / f"hits.{source}", "-o", out).code == 0
    if target == "tsv":
        pd.testing.assert_frame_equal(table(out), table(expected), check_dtype=False)
    else:
        assert out.read_text() == expected.read_text()


def test_select_agrees_with_an_old_run_and_its_store(cli, tmp_path):
    def scores(store):
        with closing(sqlite3.connect(store)) as connection:
            return set(connection.execute("SELECT subset, se, sp, gm FROM scores"))

    old = shutil.copy(OLD / "search.sqlite", tmp_path)
    options = "--table", OLD / "examples.tsv", "--folds", 2, "--all-sizes"
    expected = table(OLD / "select-estimates.tsv").loc["nested"].to_dict()
    for store in (tmp_path / "new.sqlite", old):
        (row,) = cli("select", *options, "-o", tmp_path / "model", "--store", store).rows
        assert {name: float(row[name]) for name in expected} == pytest.approx(expected, abs=1e-6)
        assert scores(store) == scores(OLD / "search.sqlite")


def test_folding_matches_stored_values_of_viennarna():
    cases = pd.DataFrame(golden("features_vienna2"))
    assert mirsift.mfe(cases.sequence) == pytest.approx(cases.MFE.astype(float), abs=1e-9)
    found = mirsift.ensemble(cases.sequence)
    assert found.energies == pytest.approx(cases.EFE.astype(float), abs=0.01)
    assert found.diversity / 2 == pytest.approx(cases.Diversity.astype(float), abs=0.01)

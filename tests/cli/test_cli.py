"""What all commands share, and `fold`, `classify`, `features` and `bench`."""

import gzip
import inspect
import os
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import mirsift
import pins
from mirsift._extras import require
from mirsift.cli import COMMANDS

EXAMPLE = Path(__file__).parents[2] / "examples" / "hairpins.fa"
IDS, HAIRPINS = mirsift.read_fasta(EXAMPLE)
MIRSIFT = [sys.executable, "-m", "mirsift"]
TABLES = [
    ["fold"],
    ["fold", "--ensemble"],
    ["classify"],
    ["classify", "--explain"],
    ["classify", "--model", "mildr-em"],
    ["essential"],
    ["features", "--set", "micropred:n_shuffles=10"],
    ["features", "--set", "dacc"],
    ["features", "--set", "triplet"],
]
each_table = pytest.mark.parametrize("command", TABLES, ids=" ".join)


def column(outcome, name):
    return [float(row[name]) for row in outcome.rows]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(cli, name):
    assert name in cli("--help").out
    outcome = cli(name, "--help")
    assert (outcome.code, outcome.out.split()[:3]) == (0, ["Usage:", "mirsift", name])


def test_version(cli):
    assert cli("--version").out == f"mirsift {mirsift.__version__}\n"


def test_every_public_name_exists():
    assert callable(mirsift.scan)
    assert all(getattr(mirsift, name) for name in dir(mirsift))


def test_every_public_annotation_can_be_evaluated():
    """`inspect.signature` evaluates them, so none may name what only a checker imports."""
    found = [getattr(mirsift, name) for name in mirsift.__all__]
    for kind in (inspect.ismodule, inspect.isclass):
        members = (inspect.getmembers(each) for each in found if kind(each))
        found += [value for pairs in list(members) for name, value in pairs if name[0] != "_"]
    ours = [each for each in found if str(getattr(each, "__module__", "")).startswith("mirsift.")]
    functions = {each.__qualname__: each for each in ours if inspect.isfunction(each)}
    assert {"scan", "grouped_folds", "BeamSelector.fit"} <= functions.keys()
    for each in [*functions.values(), *filter(inspect.isclass, ours)]:
        inspect.get_annotations(each)


def test_table_commands_import_nothing_slow():
    script = (
        "import sys; from mirsift.cli import main\n"
        "main(['--help']); assert 'numpy' not in sys.modules\n"
        f"assert not any(main([*command, {str(EXAMPLE)!r}]) for command in {TABLES})\n"
        "slow = {'sklearn', 'scipy', 'joblib', 'pandas', 'rich', 'matplotlib'} & set(sys.modules)\n"
        "assert not slow, slow"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_fold_agrees_with_python(cli):
    outcome, folded = cli("fold", "--ensemble", EXAMPLE), mirsift.fold(HAIRPINS)
    assert outcome.out.startswith("id\tstructure\tmfe\tefe\tnote")
    assert [(row["id"], row["structure"]) for row in outcome.rows] == list(
        zip(IDS, folded.structures, strict=True)
    )
    assert column(outcome, "mfe") == folded.energies.tolist()
    assert column(outcome, "efe") == pytest.approx(mirsift.ensemble(HAIRPINS).energies, abs=1e-4)
    assert outcome.err == ""


@pytest.mark.parametrize(("options", "name"), [([], "hairpin"), (["-m", "mildr-em"], "mildr-em")])
def test_classify_agrees_with_python(cli, options, name):
    outcome, model = cli("classify", EXAMPLE, *options), mirsift.load_model(name)
    assert outcome.out.startswith("id\tscore\tis_mirna\tnote\n")
    assert column(outcome, "score") == model.predict_proba(HAIRPINS)[:, 1].tolist()
    calls = [row["is_mirna"] == "true" for row in outcome.rows]
    assert calls == (model.predict(HAIRPINS) == model.classes_[1]).tolist()
    assert any(calls)
    assert f"model {name}, version {model.version}" in outcome.err


@pytest.mark.parametrize(
    ("feature_set", "transformer"),
    [
        ("mismatch:k=2,m=1", lambda: mirsift.encoders.Mismatch(k=2, m=1)),
        ("Subsequence: k=2, delta=0.9", lambda: mirsift.encoders.Subsequence(k=2, delta=0.9)),
        ("micropred", lambda: mirsift.features.HairpinFeatures()),
        (
            "micropred:features=dG,zG,n_shuffles=9,random_state=4",
            lambda: mirsift.features.HairpinFeatures(["dG", "zG"], n_shuffles=9, random_state=4),
        ),
    ],
)
def test_features_agree_with_python(cli, feature_set, transformer):
    outcome, fitted = cli("features", EXAMPLE, "--set", feature_set), transformer().fit(HAIRPINS)
    names = list(fitted.get_feature_names_out())
    assert list(outcome.rows[0]) == ["id", *names, "note"]
    table = np.column_stack([column(outcome, name) for name in names])
    np.testing.assert_array_equal(table, fitted.transform(HAIRPINS))


@each_table
def test_a_record_that_cannot_be_scored_keeps_its_row(cli, fasta, command):
    first, last = pins.HUMAN.values()
    path = fasta({"a": first, "empty": "", "long": "A" * 1_000_001, "b": last})
    outcome = cli(*command, path)
    a, empty, long, b = outcome.rows
    assert [a, b] == cli(*command, fasta({"a": first, "b": last})).rows
    assert [value for value in empty.values() if value] == ["empty", "empty sequence"]
    assert long["note"].startswith("too long: 1000001 nt")
    assert (outcome.code, outcome.err.count("\n")) == (0, 1)
    assert "2 not scored" in outcome.err


@each_table
def test_odd_sequences_get_values_or_a_note(cli, fasta, command):
    odd = ["A", "GC", "ACGUA", "N" * 80, "A" * 80, "GC" * 40, "AN" * 40, "ACGU" + "N" * 70]
    outcome = cli(*command, fasta(odd))
    assert (outcome.code, len(outcome.rows)) == (0, len(odd))
    for row in outcome.rows:
        note, _ = row.pop("note"), row.pop("id")
        assert not any(row.values()) if note else next(iter(row.values()))


@each_table
def test_rows_depend_on_neither_threads_nor_order(cli, fasta, command):
    records = {f"{i}": HAIRPINS[i % len(HAIRPINS)][i // len(HAIRPINS) :] for i in range(40)}
    forward = cli(*command, fasta(records), "--threads", 1).rows
    backward = cli(*command, fasta(dict(reversed(records.items()))), "--threads", 3).rows
    assert forward == backward[::-1]
    assert forward[7:8] == cli(*command, fasta({"7": records["7"]})).rows


def test_no_records_give_a_header(cli, fasta):
    outcome = cli("fold", fasta([]))
    assert (outcome.code, outcome.out) == (0, "id\tstructure\tmfe\tnote\n")
    assert "0 records" in outcome.err


def test_several_inputs_and_standard_input(cli):
    packed = gzip.compress(b">\xe9 Latin-1\nGGGGAAAACCCC\n")
    done = subprocess.run([*MIRSIFT, "fold", EXAMPLE, "-"], input=packed, capture_output=True)
    assert done.stdout.startswith(cli("fold", EXAMPLE).out.encode() + b"\xe9\t((((....))))\t")


@pytest.mark.parametrize(
    ("args", "code", "message"),
    [
        (["nonsense"], 2, "No such command"),
        (["fold"], 2, "Missing argument"),
        (["fold", EXAMPLE, "--threads", 0], 2, "--threads"),
        (["features", EXAMPLE, "--set", "kmers"], 2, "choose from micropred, kmer"),
        (["features", EXAMPLE, "--set", "kmer:3"], 2, "key=value"),
        (["features", EXAMPLE, "--set", "kmer:k=40"], 2, "--set"),
        (["features", EXAMPLE, "--set", "micropred:k=1"], 2, "no option 'k'"),
        (["features", EXAMPLE, "--set", "micropred:n_shuffles=x"], 2, "whole number"),
        (["fold", EXAMPLE, "absent.fa"], 1, "absent.fa: No such file"),
        (["fold", EXAMPLE.parent], 1, "examples: Is a directory"),
        (["fold", __file__], 1, "test_cli.py, line 1: this is not FASTA"),
        (["fold", EXAMPLE, "-o", "absent/out.tsv"], 1, "absent/out.tsv: No such file"),
        (["classify", EXAMPLE, "-m", "harpin"], 1, "nor a built-in model (animal, "),
        (["classify", EXAMPLE, "-m", EXAMPLE], 1, "not a mirsift model"),
        (["classify", EXAMPLE, "-m", "animal"], 1, "is for `mirsift scan`"),
        (["essential", EXAMPLE, "-m", "hairpin"], 1, "is for `mirsift classify`"),
    ],
)
def test_errors_name_their_cause(cli, args, code, message):
    outcome = cli(*args)
    assert (outcome.code, outcome.out) == (code, "")
    assert message in outcome.err


def test_a_missing_extra_names_its_install_command():
    with pytest.raises(ImportError, match='pip install "matplotlib"'):
        require("no_such_module", "plot")


def test_a_failed_run_leaves_the_output_alone(cli, fasta, tmp_path):
    bad, output = fasta(["ACGU", "MEEP"]), tmp_path / "out.tsv"
    output.write_text("earlier")
    assert cli("fold", EXAMPLE, bad, "-o", output).code == 1
    assert output.read_text() == "earlier"
    assert set(tmp_path.iterdir()) == {bad, output}


def test_the_output_may_not_be_an_input(cli, fasta, tmp_path):
    path, link = fasta(["ACGU"]), tmp_path / "link"
    link.symlink_to(path)
    assert cli("fold", path, "-o", link).code == 2
    with path.open() as stdin:
        assert subprocess.run([*MIRSIFT, "fold", "-", "-o", path], stdin=stdin).returncode == 2
    assert path.read_text() == ">s0\nACGU\n"


def test_output_follows_links_and_keeps_permissions(cli, tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    cli("fold", EXAMPLE, "-o", link)
    assert link.is_symlink()
    assert target.read_text() == cli("fold", EXAMPLE).out
    assert stat.S_IMODE(target.stat().st_mode) == 0o600


def test_output_named_gz_is_compressed(cli, tmp_path):
    cli("fold", EXAMPLE, "-o", tmp_path / "out.tsv.gz")
    assert (
        gzip.decompress((tmp_path / "out.tsv.gz").read_bytes()).decode() == cli("fold", EXAMPLE).out
    )


def test_output_to_a_named_pipe(cli, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with subprocess.Popen(["cat", pipe], stdout=subprocess.PIPE, text=True) as reader:
        assert cli("fold", EXAMPLE, "-o", pipe).code == 0
        assert reader.stdout.read() == cli("fold", EXAMPLE).out
    assert pipe.is_fifo()


def test_dev_stdout_appends_where_the_shell_does(cli, tmp_path):
    (log := tmp_path / "log").write_text("earlier\n")
    with log.open("a") as stdout:
        subprocess.run([*MIRSIFT, "fold", EXAMPLE, "-o", "/dev/stdout"], stdout=stdout, check=True)
    assert log.read_text() == "earlier\n" + cli("fold", EXAMPLE).out


def test_a_terminal_gets_a_progress_bar(cli):
    terminal, stderr = os.openpty()
    env = os.environ | {"TERM": "xterm"}
    done = subprocess.run(
        [*MIRSIFT, "fold", EXAMPLE], stdout=subprocess.PIPE, stderr=stderr, env=env
    )
    os.write(stderr, b"\n")
    assert b"Working" in os.read(terminal, 4096)
    assert done.stdout.decode() == cli("fold", EXAMPLE).out
    os.close(terminal), os.close(stderr)


def test_bench_reports_every_job(cli):
    rows = cli("bench", "--seconds", 0, "--threads", 1).rows
    assert {"mfe", "classify", "scan animal"} < {row["job"] for row in rows}
    assert {row["instruction_set"] for row in rows} == {mirsift.instruction_set()}
    assert all(float(row["throughput"]) > 0 for row in rows)


@pytest.mark.parametrize("model", ["hairpin", "mildr-em"])
def test_a_mostly_unknown_sequence_gets_a_note_and_no_score(cli, fasta, model):
    path = fasta(["N" * 90, "N" * 41 + "ACGU" * 10, "N" * 40 + "ACGU" * 10])
    rows = cli("classify", path, "--model", model).rows
    assert [row["note"].startswith("too ambiguous") for row in rows] == [True, True, False]
    assert [row["score"] == "" for row in rows] == [True, True, False]

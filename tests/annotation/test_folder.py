"""The folder: the same bytes however it was made, and whole or absent whatever stops the work."""

import gzip
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import mirsift
from genomes import CLUSTER, CLUSTER_FILE, EXAMPLES, genome, noise
from processes import MIRSIFT, chunks_done, started, wait_for

READS = EXAMPLES / "simulated-reads.fq.gz"
STORED = Path(__file__).parent.parent / "stored" / "0.2.0" / "annotation"

with_and_without_reads = pytest.mark.parametrize(
    "reads", [[], ["--reads", READS]], ids=["families", "reads"]
)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """In small chunks, it takes long enough to be caught in the middle."""
    path = tmp_path_factory.mktemp("large") / "genome.fa.gz"
    text = "".join(f">c{n}\n{noise(20_000, n) * 50}{CLUSTER}\n" for n in range(4))
    path.write_bytes(gzip.compress(text.encode(), 1))
    return path


@pytest.fixture
def expected(cli, tmp_path_factory):
    def run(*args):
        folder = tmp_path_factory.mktemp("expected")
        assert cli("annotate", *args, "-o", folder).code == 0
        return contents(folder)

    return run


@with_and_without_reads
@pytest.mark.parametrize(("threads", "size"), [(1, 97), (3, 1000), (2, 6500)])
def test_threads_and_chunks_change_nothing(expected, fasta, reads, threads, size):
    args = fasta(genome()), *reads
    assert expected(*args, "--threads", threads, "--chunk-size", size) == expected(*args)


def test_instruction_sets_change_no_gene(fasta, tmp_path):
    path, genes = fasta(genome()), set()
    for name in mirsift._core.instruction_sets():
        command = [*MIRSIFT, "annotate", path, "-o", tmp_path / name]
        subprocess.run(command, env=os.environ | {"MIRSIFT_SIMD": name}, check=True)
        genes.add((tmp_path / name / "mirnas.tsv").read_text())
    assert len(genes) == 1


@pytest.mark.parametrize(
    ("stop", "code", "reads"),
    [
        (signal.SIGKILL, -9, []),
        (signal.SIGKILL, -9, ["--reads", READS]),
        (signal.SIGINT, 130, ["--reads", READS]),
        (signal.SIGTERM, 143, []),
        (signal.SIGHUP, 129, []),
    ],
)
def test_a_stopped_run_resumes_to_the_same_bytes(cli, expected, large, tmp_path, stop, code, reads):
    folder = tmp_path / "out"
    args = ["annotate", large, *reads, "--chunk-size", 1500, "-o", folder]
    with started(*MIRSIFT, *args, "--threads", 2, stderr=subprocess.PIPE) as process:
        wait_for(lambda: chunks_done(folder) > 3)
        process.send_signal(signal.SIGSTOP)
        second = cli(*args)
        assert second.code == 1 and "another" in second.err
        process.send_signal(stop)
        process.send_signal(signal.SIGCONT)
        assert (process.wait(30), process.stderr.read()) == (code, b"")
    assert not folder.exists()
    assert "resumed after" in cli(*args, "--resume").err
    assert contents(folder) == expected(large, *reads) and names(tmp_path) == ["out"]


# Dies just before or after the n-th call of a function.
KILLER = """
import os, pathlib, shutil, sys
from mirsift.annotation import job
from mirsift.cli import main
owner, name, left = eval(sys.argv[1]), sys.argv[2], int(sys.argv[3])
real = getattr(owner, name)
def call(*args, **options):
    global left
    left -= 1
    return real(*args, **options) if left else os._exit(137)
setattr(owner, name, call)
main(sys.argv[4:])
"""


@pytest.mark.parametrize(
    "stage",
    [
        ("job", "weigh", "1"),
        ("os", "fsync", "3"),
        ("pathlib.Path", "rename", "1"),
        ("pathlib.Path", "rename", "2"),
        ("shutil", "rmtree", "2"),
    ],
    ids=" ".join,
)
def test_a_kill_at_any_stage_loses_nothing(cli, expected, tmp_path, stage):
    folder, new = tmp_path / "out", [CLUSTER_FILE, "--reads", READS, "--species", "New"]
    cli("annotate", CLUSTER_FILE, "-o", folder)
    old = contents(folder)
    command = [sys.executable, "-c", KILLER, *stage, "annotate", *new, "-o", folder]
    assert subprocess.run(command, check=False).returncode == 137
    assert contents(folder if folder.exists() else tmp_path / ".out.old") in (old, expected(*new))
    assert cli("annotate", *new, "-o", folder, "--resume").code == 0
    assert contents(folder) == expected(*new) and names(tmp_path) == ["out"]


@pytest.mark.parametrize("room", [500, 12_000])
def test_a_full_disk_leaves_the_old_folder(cli, expected, tmp_path, room):
    folder = tmp_path / "out"
    cli("annotate", CLUSTER_FILE, "-o", folder)
    old, args = contents(folder), ["annotate", CLUSTER_FILE, "--species", "New", "-o", folder]

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    done = subprocess.run([*MIRSIFT, *args], preexec_fn=limit, capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.endswith("File too large\n")
    assert contents(folder) == old
    assert cli(*args, "--resume").code == 0 and contents(folder) == expected(*args[1:-2])


@with_and_without_reads
def test_a_cluster_that_loses_a_worker_writes_the_same_bytes(
    cluster, expected, large, tmp_path, reads
):
    (address, _, worker), folder = cluster, tmp_path / "results" / "out"
    victim, _ = worker(), worker()
    args = "annotate", large, *reads, "--chunk-size", 3000, "-o", folder, "--scheduler", address
    with started(*MIRSIFT, *args) as process:
        wait_for(lambda: chunks_done(folder) > 3)
        victim.kill()
        assert process.wait(120) == 0
    assert contents(folder) == expected(large, *reads) and names(folder.parent) == ["out"]


@pytest.mark.parametrize("name", ["notes.txt", "mirnas.tsv"])
def test_a_users_files_are_never_replaced(cli, tmp_path, name):
    args = "annotate", CLUSTER_FILE, "-o", tmp_path / "out"
    assert cli(*args, "--candidates").code == 0 and cli(*args).code == 0
    (tmp_path / "out" / name).write_text("my work")
    before, outcome = contents(tmp_path / "out"), cli(*args)
    assert outcome.code == 1 and name in outcome.err and contents(tmp_path / "out") == before


def test_outputs_that_cannot_be_replaced(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("file").write_text("text")
    for output, message in ((".", "new folder"), ("file", "must be a folder"), ("-", "a name")):
        assert message in cli("annotate", CLUSTER_FILE, "-o", output).err
    assert names(tmp_path) == ["file"]


def test_a_stored_folder_opens(cli, tmp_path):
    assert json.loads((STORED / "summary.json").read_text())["format"] == 1
    stored = (STORED / "precursors.fa").read_text().splitlines()
    for name in ("mirnas.tsv", "mirnas.gff3"):
        genes = mirsift.annotate(CLUSTER_FILE, READS, loci=STORED / name).loci
        assert [gene["name"] for gene in genes] == [line[1:].split()[0] for line in stored[::2]]
        assert [gene["sequence"] for gene in genes] == stored[1::2]
    shutil.copytree(STORED, tmp_path / "out")
    assert cli("annotate", CLUSTER_FILE, "-o", tmp_path / "out").code == 0

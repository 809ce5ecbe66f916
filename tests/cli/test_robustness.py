"""Signals, full disks, caps on memory, threads and forks."""

import gzip
import multiprocessing
import os
import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mirsift
from mirsift._throughput import genome, hairpins

MIRSIFT = [sys.executable, "-m", "mirsift"]
HAIRPINS = hairpins(64)
RECORDS = b"".join(b">h\n%s\n" % hairpin for hairpin in HAIRPINS) * 300
PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and devices")


def capped(limit, size, *args, **options):
    def cap():
        resource.setrlimit(limit, (size, size))

    return subprocess.run([*MIRSIFT, *args], preexec_fn=cap, capture_output=True, **options)


def start(*args):
    return subprocess.Popen([*MIRSIFT, *args], **PIPES)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("kill", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
def test_a_kill_in_the_middle_of_a_write_leaves_the_old_output(tmp_path, kill, code):
    (output := tmp_path / "out.tsv").write_text("earlier")
    with start("features", "-", "--set", "kmer", "-o", output) as process:
        process.stdin.write(RECORDS)
        process.stdin.flush()
        wait_until(lambda: any(part.stat().st_size for part in tmp_path.glob(".*.part")))
        process.send_signal(kill)
        assert (process.wait(30), process.stderr.read()) == (code, b"")
    assert output.read_text() == "earlier"
    assert kill == signal.SIGKILL or list(tmp_path.iterdir()) == [output]


def test_ctrl_c_stops_a_long_computation(fasta, tmp_path):
    path = fasta([genome(5000).decode()] * 400)
    with start("fold", "--ensemble", path, "-o", tmp_path / "out") as process:
        wait_until(lambda: any(tmp_path.glob(".*.part")))
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        try:
            assert (process.wait(20), process.stderr.read()) == (130, b"")
        finally:
            process.kill()


def test_a_closed_pipe_ends_quietly(tmp_path):
    (path := tmp_path / "in.fa").write_bytes(RECORDS)
    with start("features", path, "--set", "kmer") as process:
        assert process.stdout.readline().startswith(b"id\t")
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (0, b"")


@linux_only
def test_a_full_disk_on_standard_output(fasta):
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run([*MIRSIFT, "fold", fasta(["A"])], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, b"mirsift: error: No space left on device\n")


def test_a_short_write_to_unbuffered_output_is_noticed(fasta, tmp_path):
    with (tmp_path / "out").open("wb") as out:
        done = subprocess.run(
            [*MIRSIFT, "fold", fasta(["GC" * 40] * 100)],
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
            env=os.environ | {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"},
            stdout=out,
            stderr=subprocess.PIPE,
        )
    assert (done.returncode, done.stderr) == (1, b"mirsift: error: File too large\n")


def test_a_disk_that_fills_up_leaves_the_old_output(tmp_path):
    (output := tmp_path / "out.tsv").write_text("earlier")
    args = ["features", "-", "--set", "kmer", "-o", output]
    done = capped(resource.RLIMIT_FSIZE, 200_000, *args, input=RECORDS)
    assert (done.returncode, done.stderr.decode()) == (
        1,
        f"mirsift: error: {output}: File too large\n",
    )
    assert (output.read_text(), list(tmp_path.iterdir())) == ("earlier", [output])


@linux_only
@pytest.mark.parametrize("start", [b">chr\n", b">chr "], ids=["sequence", "description"])
def test_a_line_larger_than_memory(tmp_path, start):
    (path := tmp_path / "in.fa.gz").write_bytes(
        gzip.compress(start) + gzip.compress(b"ACGT" * 250_000) * 600 + gzip.compress(b"\n>b\nGC")
    )
    done = capped(resource.RLIMIT_DATA, 200 << 20, "fold", path, "--threads", "1")
    _, first, second = done.stdout.decode().splitlines()
    assert first.endswith(
        ("too long: 600000000 nt; to search a genome, use `mirsift scan`", "empty sequence")
    )
    assert second == "b\t..\t0\t"


@linux_only
def test_more_records_than_memory_could_hold(tmp_path):
    (path := tmp_path / "in.fa.gz").write_bytes(gzip.compress(RECORDS) * 100)
    args = ["features", path, "--set", "kmer:k=2,normalize=false", "-t", "1", "-o", os.devnull]
    done = capped(resource.RLIMIT_DATA, 150 << 20, *args)
    assert (done.returncode, done.stderr) == (0, b"")


def everything(sequences):
    """One number or more from each kernel."""
    dna = [("chr", genome(20_000) + b"".join(sequences))]
    values = np.concatenate(
        [
            mirsift.fold(sequences, n_jobs=2).energies,
            mirsift.ensemble(sequences, n_jobs=2).energies,
            *(
                mirsift.load_model(name).predict_proba(sequences, n_jobs=2)[:, 1]
                for name in ("hairpin", "mildr-em", "essential")
            ),
            [hit.score for hit in mirsift.scan(dna, min_score=0.01, n_jobs=2)],
        ]
    )
    return np.nan_to_num(values, nan=-1).tolist()


def test_calls_from_several_python_threads():
    parts = [HAIRPINS[start::4] for start in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(everything, parts * 2)) == list(map(everything, parts)) * 2


@linux_only
def test_use_after_fork():
    expected = everything(HAIRPINS[:16])
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(everything, [HAIRPINS[:16]]).get(60) == expected


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*"()..[é\0", "(...)"]), max_size=8).map("".join), st.booleans())
def test_fuzzed_dot_brackets_are_read_or_refused(structure, too_long):
    sequence = "".join({"(": "G", ")": "C"}.get(mark, "A") for mark in f"...{structure}")

    def encode():
        given = f"...{structure}" + "." * too_long
        return mirsift.encoders.Triplet().transform([sequence], structures=[given])

    depths = np.cumsum([{"G": 1, "C": -1, "A": 0}[base] for base in sequence])
    if not too_long and set(structure) <= set("(.)") and depths.min() == 0 == depths[-1]:
        assert encode().shape == (1, 32)
    else:
        with pytest.raises(ValueError, match="structure"):
            encode()

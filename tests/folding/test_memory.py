"""Folding when the system refuses memory."""

import subprocess
import sys

import pytest

from strategies import random_sequences

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's memory limits")

#: Leaves 60 MB for what follows. The tables of 5,000 nt need more.
CAP = """
import os, resource, sys, mirsift, mirsift.cli, mirsift.cli.fold
mirsift.ensemble(["GGGGAAAACCCC"])
used = int(open("/proc/self/statm").read().split()[0]) * os.sysconf("SC_PAGE_SIZE")
resource.setrlimit(resource.RLIMIT_AS, (used + 60_000_000,) * 2)
"""


def capped(code, *args):
    command = [sys.executable, "-c", CAP + code, *args]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_command_says_so_and_leaves_nothing(fasta, tmp_path):
    path = fasta(random_sequences([5000]))
    options = "fold", "--ensemble", path, "-o", tmp_path / "folds.tsv"
    done = capped("sys.exit(mirsift.cli.main(sys.argv[1:]))", *options)
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [path])
    assert "out of memory" in done.stderr.lower()


def test_each_function_raises_and_still_works_afterwards():
    code = """
long, short = ["GCAU" * 1250] * 2, ["GGGGAAAACCCC"]
for function, sequences, options in [
    (mirsift.mfe, long, {}),
    (mirsift.fold, long, {"n_jobs": 2}),
    (mirsift.ensemble, ["GCAU" * 500], {}),
    (mirsift.ensemble, ["GCAU" * 25] * 5000, {"probabilities": True}),
    (mirsift.load_model("hairpin").predict, long, {}),
]:
    try:
        function(sequences, **options)
    except MemoryError:
        print(mirsift.mfe(short)[0])
"""
    assert capped(code).stdout.split() == ["-5.4"] * 5

import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from mirsift.cli import main
from processes import started, wait_for

settings.register_profile("mirsift", derandomize=True, deadline=None, database=None)
settings.load_profile("mirsift")

# Started in the background, a test run may ignore these, and so would the commands that it starts.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP"):
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


def pytest_addoption(parser):
    parser.addoption("--fuzz-rounds", type=int, default=60, help="mutations of each model file")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets."""
    if not os.environ.get("MIRSIFT_DATA"):
        pytest.skip("MIRSIFT_DATA does not name the folder of public data sets")
    return Path(os.environ["MIRSIFT_DATA"])


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def rows(self):
        """Standard output as a table: one dict a row."""
        header, *rows = (line.split("\t") for line in self.out.split("\n")[:-1])
        return [dict(zip(header, row, strict=True)) for row in rows]


@pytest.fixture
def cli(capfdbinary):
    """Runs `mirsift ARGS` in this process."""

    def run(*args):
        capfdbinary.readouterr()
        code = main([str(arg) for arg in args])
        texts = (text.decode(errors="surrogateescape") for text in capfdbinary.readouterr())
        return Outcome(code, *texts)

    return run


@pytest.fixture
def fasta(tmp_path):
    """Writes a list of sequences, or a dict of them by id, to a new FASTA file."""

    def write(sequences):
        if not isinstance(sequences, dict):
            sequences = {f"s{index}": sequence for index, sequence in enumerate(sequences)}
        path = tmp_path / f"input{len(list(tmp_path.glob('input*.fa')))}.fa"
        path.write_bytes("".join(f">{id}\n{bases}\n" for id, bases in sequences.items()).encode())
        return path

    return write


@pytest.fixture
def cluster(tmp_path):
    """A scheduler on this machine alone, and a way to start its workers."""
    pytest.importorskip("distributed")
    file, local = tmp_path / "scheduler.json", ["--host", "127.0.0.1", "--no-dashboard"]
    local += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", file]
    (blind := tmp_path / "blind").mkdir()
    (blind / "mirsift.py").write_text("raise ModuleNotFoundError('No module named mirsift')")
    without = os.environ | {"PYTHONPATH": str(blind)}
    with ExitStack() as stack:

        def start(program, *args, env=None):
            command = sys.executable, "-m", f"distributed.cli.dask_{program}", *local, *args
            return stack.enter_context(started(*command, env=env, stderr=subprocess.PIPE))

        def worker(has_mirsift=True):
            options = "--nthreads", 1, "--no-nanny", "--local-directory", tmp_path
            process = start("worker", *options, env=None if has_mirsift else without)
            assert any(b"Registered to" in line for line in process.stderr)
            return process

        scheduler = start("scheduler", "--port", 0, env=without)
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        yield json.loads(file.read_text())["address"], scheduler, worker

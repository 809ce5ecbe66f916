import os
import signal
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from mirsift.cli import main

settings.register_profile("mirsift", derandomize=True, deadline=None, database=None)
settings.load_profile("mirsift")

# Started in the background, a test run ignores SIGINT, and so would the commands that it starts.
signal.signal(signal.SIGINT, signal.default_int_handler)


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

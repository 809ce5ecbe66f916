"""The kernels' tests again, on each of the processor's other instruction sets."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from mirsift._core import instruction_set, instruction_sets

HERE = Path(__file__).parent


def python(name, *args):
    environment = os.environ | {"MIRSIFT_SIMD": name}
    return subprocess.run([sys.executable, *args], env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("name", [name for name in instruction_sets() if name != instruction_set()])
def test_folding_and_tree_distance(name):
    files = HERE / "folding/test_folding.py", HERE / "features/test_tree_distance.py"
    done = python(name, "-m", "pytest", "-qx", "-p", "no:cacheprovider", *files)
    assert done.returncode == 0, done.stdout


def test_ties_break_alike_on_every_instruction_set():
    code = """
import random, mirsift
random.seed(0)
sequences = ["".join(random.choices("ACGU", k=40 + n % 90)) for n in range(400)]
print(mirsift.instruction_set(), mirsift.fold(sequences).structures)
"""
    outputs = [python(name, "-c", code).stdout.split(maxsplit=1) for name in instruction_sets()]
    assert [name for name, _ in outputs] == instruction_sets()
    assert len({structures for _, structures in outputs}) == 1


def test_an_unknown_instruction_set_is_refused():
    done = python("mmx", "-c", "import mirsift; mirsift.mfe(['GGGAAACCC'])")
    assert "MIRSIFT_SIMD is 'mmx'" in done.stderr

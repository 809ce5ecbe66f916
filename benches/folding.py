"""Folding"""

import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from random import Random

from training import sources

import mirsift
from harness import Row, seconds, vienna
from mirsift._core import instruction_sets

PEER_MFE = """
for s in sequences:
    model = RNA.md()
    model.backtrack = 0
    RNA.fold_compound(s, model).mfe()
"""
PEER_FOLD = "for s in sequences: RNA.fold(s)"
PEER_ENSEMBLE = "for s in sequences: RNA.fold_compound(s).pf()"
#: The peer is timed on every so-manieth hairpin in order of length.
PEER_STEP = 50


def hairpins() -> list[str]:
    """microPred's sequences, of 47 to 150 nt, in random order."""
    sequences = sources.fasta(*sorted(sources.MICROPRED_FILES)).sequences
    Random(0).shuffle(sequences)
    return sequences


def sample(sequences: list[str], step: int) -> list[str]:
    """Every `step`-th sequence by length, which keeps the mix of lengths."""
    return sorted(sequences, key=len)[step // 2 :: step]


def peer_time(code: str, sequences: list[str], step: int) -> tuple[str, float]:
    """ViennaRNA's time for all the sequences, from that for a sample."""
    timed = sample(sequences, step)
    name, elapsed = vienna(code, timed)
    return name, elapsed * len(sequences) / len(timed)


def batch_times() -> list[float]:
    """For energies, structures and ensembles."""
    sequences = hairpins()
    return [
        seconds(lambda: mirsift.mfe(sequences, n_jobs=1)),
        seconds(lambda: mirsift.fold(sequences, n_jobs=1)),
        seconds(lambda: mirsift.ensemble(sequences, n_jobs=1, probabilities=True)),
    ]


def _batch_times_on(instruction_set: str) -> list[float]:
    """The instruction set is chosen once in a process, so each needs its own."""
    environment = os.environ | {"MIRSIFT_SIMD": instruction_set}
    printed = subprocess.check_output([sys.executable, Path(__file__)], env=environment)
    return list(map(float, printed.split()))


def _single(sequence: str, floor: float, aim: float) -> Row:
    ours = seconds(lambda: mirsift.fold([sequence], n_jobs=1))
    size = f"{len(sequence):,} nt"
    return Row(
        "One sequence, with structure", size, ours, *vienna(PEER_FOLD, [sequence]), floor, aim
    )


def rows() -> Iterator[Row]:
    sequences = hairpins()
    size = f"{len(sequences):,} hairpins"
    works = "MFE, energies", "MFE with structures", "Ensemble with pair probabilities"
    peers = [peer_time(code, sequences, PEER_STEP) for code in (PEER_MFE, PEER_FOLD, PEER_ENSEMBLE)]
    targets = {"avx512": [(100, 300), (50, 150), (25, 80)], "avx2": [(40, 120), (), ()]}
    for name in instruction_sets():
        times = zip(works, _batch_times_on(name), peers, targets.get(name, [()] * 3), strict=True)
        for work, ours, peer, target in times:
            yield Row(f"{work} ({name})", size, ours, *peer, *target)

    yield _single(next(sequence for sequence in sequences if len(sequence) == 85), 2, 10)
    yield _single("".join(Random(0).choices("ACGU", k=1000)), 1, 5)

    many = sequences * 10
    one, two = (seconds(partial(mirsift.mfe, many, n_jobs), budget=2) for n_jobs in (1, 2))
    yield Row("MFE, two threads", f"{len(many):,} hairpins", two, "one thread", one, floor=1.8)


if __name__ == "__main__":
    print(*batch_times())

"""Folding"""

from collections.abc import Callable, Iterator
from functools import partial
from random import Random

import numpy as np
from training import sources

import mirsift
from harness import RELEASE, Row, current, released, seconds, vienna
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
PEER_STEP = 100

#: Each job's code in mirsift, either release, and in ViennaRNA.
JOBS = {
    "MFE, energies": ("mirsift.mfe(sequences, 1)", PEER_MFE),
    "MFE with structures": ("mirsift.fold(sequences, 1)", PEER_FOLD),
    "Ensemble with pair probabilities": (
        "mirsift.ensemble(sequences, 1, probabilities=True)",
        PEER_ENSEMBLE,
    ),
}
_TIMER = """
import sys, mirsift
from mirsift._throughput import best_seconds
sequences = sys.stdin.read().split()
print(*(best_seconds(lambda: eval(code)) for code in sys.argv[1:]))
"""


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


def _times(sequences: list[str], instruction_set: str, run: Callable[..., str]) -> list[float]:
    """For each of `JOBS`. The instruction set is chosen once in a process, so each has its own."""
    codes, env = [code for code, _ in JOBS.values()], {"MIRSIFT_SIMD": instruction_set}
    printed = run(_TIMER, *codes, env=env, stdin="\n".join(sequences))
    return list(map(float, printed.split()))


def _single(sequence: str) -> Row:
    ours = seconds(lambda: mirsift.fold([sequence], n_jobs=1))
    size = f"{len(sequence):,} nt"
    return Row("One sequence, with structure", size, ours, *vienna(PEER_FOLD, [sequence]))


def rows() -> Iterator[Row]:
    sequences = hairpins()
    size = f"{len(sequences):,} hairpins"
    peers = [peer_time(code, sequences, PEER_STEP) for _, code in JOBS.values()]
    for name in instruction_sets():
        runs = [current, released] if name == mirsift.instruction_set() else [current]
        # In turns, as the speed of a shared machine drifts.
        turns = [[_times(sequences, name, run) for run in runs] for _ in range(3)]
        times, *earlier = np.min(turns, axis=0)
        for work, ours, peer in zip(JOBS, times, peers, strict=True):
            yield Row(f"{work} ({name})", size, ours, *peer)
        for before in earlier:
            for work, ours, theirs in zip(JOBS, times, before, strict=True):
                yield Row(f"{work} ({name})", size, ours, RELEASE, theirs)

    yield _single(next(sequence for sequence in sequences if len(sequence) == 85))
    yield _single("".join(Random(0).choices("ACGU", k=1000)))

    many = sequences * 5
    one, two = (seconds(partial(mirsift.mfe, many, n_jobs), budget=1.5) for n_jobs in (1, 2))
    yield Row("MFE, two threads", f"{len(many):,} hairpins", two, "one thread", one)

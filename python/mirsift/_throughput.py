"""How fast the main jobs run here, on made-up sequences."""

import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import mirsift

HAIRPINS_PER_THREAD = 1024
MEGABASES_PER_THREAD = {"animal": 1.0, "plant": 0.5}
ANNOTATED_MEGABASES_PER_THREAD = 16

_LETTERS = np.frombuffer(b"ACGT", dtype=np.uint8)


def hairpins(count: int) -> list[bytes]:
    """Stem-loops of 85 nt: 35 pairs, about a fifth of them broken, around a loop of 15."""
    rng = np.random.default_rng(0)
    bases = rng.integers(0, 4, (count, 85))
    paired = rng.random((count, 35)) < 0.75
    bases[:, 50:] = np.where(paired, 3 - bases[:, 34::-1], bases[:, 50:])
    return [row.tobytes() for row in _LETTERS[bases]]


def genome(length: int) -> bytes:
    """Random DNA."""
    return _LETTERS[np.random.default_rng(0).integers(0, 4, length, dtype=np.uint8)].tobytes()


def best_seconds(job: Callable[[], object], budget: float = 0.5) -> float:
    """The best time of as many runs as fit in `budget` seconds, and at least one."""
    best, end = float("inf"), time.perf_counter() + budget
    while True:
        start = time.perf_counter()
        job()
        now = time.perf_counter()
        best = min(best, now - start)
        if now >= end:
            return best


def measure(threads: int, budget: float) -> Iterator[tuple[str, float, str]]:
    """The name, throughput and unit of each job."""
    sequences = hairpins(HAIRPINS_PER_THREAD * threads)
    jobs: dict[str, Callable[..., object]] = {
        "mfe": mirsift.mfe,
        "fold": mirsift.fold,
        "ensemble": mirsift.ensemble,
        "classify": mirsift.load_model("hairpin").predict_proba,
    }
    for name, job in jobs.items():
        seconds = best_seconds(partial(job, sequences, n_jobs=threads), budget)
        yield name, len(sequences) / seconds, "hairpins/s"
    for model, megabases in MEGABASES_PER_THREAD.items():
        dna = genome(int(megabases * threads * 1e6))
        seconds = best_seconds(partial(_scan, dna, model, threads), budget)
        yield f"scan {model}", len(dna) / 1e6 / seconds, "Mb/s"
    dna = genome(ANNOTATED_MEGABASES_PER_THREAD * threads * 10**6)
    seconds = best_seconds(partial(mirsift.annotate, {"random": dna}, n_jobs=threads), budget)
    yield "annotate", len(dna) / 1e6 / seconds, "Mb/s"


def _scan(dna: bytes, model: str, threads: int) -> None:
    list(mirsift.scan([("random", dna)], model=model, n_jobs=threads))

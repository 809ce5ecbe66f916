"""Encoders.

A peer is timed on a sample of the same hairpins, and its time is scaled up. iFeatureOmegaCLI
1.0.2 answers a call for DCC or DACC with DAC alone, so it does less work in those two rows.
"""

import contextlib
import io
import json
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import iFeatureOmegaCLI
from training import sources

from harness import Measure, Row, command, seconds, vienna
from mirsift import encoders as e

SIZES = (100, 1_000_000)
#: The encoder, the peer's name for it, the peer's parameters, and the size of its sample.
CASES = [
    (e.Kmer(2), "Kmer type 1", {"kmer": 2}, 100),
    (e.Kmer(4), "Kmer type 1", {"kmer": 4}, 100),
    (e.Mismatch(2, 1), "Mismatch", {"kmer": 2, "mismatch": 1}, 20),
    (e.Mismatch(3, 1), "Mismatch", {"kmer": 3, "mismatch": 1}, 20),
    (e.Subsequence(2, 0.9), "Subsequence", {"kmer": 2, "delta": 0.9}, 20),
    (e.Subsequence(3, 0.9), "Subsequence", {"kmer": 3, "delta": 0.9}, 4),
    *((cls(lag=2), cls.__name__, {"nlag": 2}, 100) for cls in (e.DAC, e.DCC, e.DACC)),
    (e.MAC(), "Moran", {"nlag": 1}, 100),
    (e.GAC(), "Geary", {"nlag": 1}, 100),
    (e.NMBAC(), "NMBroto", {"nlag": 1}, 100),
    (e.PCPseDNC(), "PCPseDNC", {"lambdaValue": 2, "weight": 0.1}, 100),
    (e.SCPseDNC(), "SCPseDNC", {"lambdaValue": 2, "weight": 0.1}, 100),
]


def write(path: Path, sequences: list[str]) -> Path:
    path.write_text("".join(f">s{index}\n{bases}\n" for index, bases in enumerate(sequences)))
    return path


def peer_seconds(
    name: str, parameters: dict[str, object], sample: list[str], folder: Path
) -> float:
    """For one sequence, without reading the file."""
    (folder / "parameters.json").write_text(json.dumps({name: parameters}))
    peer = iFeatureOmegaCLI.iRNA(str(write(folder / "sample.fa", sample)))
    with contextlib.redirect_stdout(io.StringIO()):
        peer.import_parameters(str(folder / "parameters.json"))
    elapsed = seconds(partial(peer.get_descriptor, name), budget=0.2)
    if len(peer.encodings) != len(sample):
        raise RuntimeError(f"the peer failed at {name}: {peer.error_msg}")
    return elapsed / len(sample)


def timed(encoder: e.Encoder, many: list[str], peer: str, each: float) -> Iterator[Row]:
    name = type(encoder).__name__ + (f", k = {encoder.k}" if hasattr(encoder, "k") else "")
    for size in SIZES:
        job = partial(encoder.transform, many[:size])
        elapsed = seconds(job, budget=0.1)
        if elapsed < 10:
            # A virtual machine is slow to hand out memory that it has not used before.
            elapsed = min(elapsed, seconds(job, budget=0))
        yield Row(name, f"{size:,} hairpins", elapsed, peer, each * size)


def rows() -> Iterator[Row | Measure]:
    sample = sources.fasta("micropred/premirna_691.fa").sequences[::6][:100]
    many = list(islice(cycle(sample), max(SIZES)))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for encoder, descriptor, parameters, count in CASES:
            each = peer_seconds(descriptor, parameters, sample[:count], folder)
            yield from timed(encoder, many, "iFeatureOmegaCLI 1.0.2", each)
        peer, folding = vienna("for s in sequences: RNA.fold(s)", sample)
        for encoder in (e.Triplet(), e.PseSSC(), e.PseDPC()):
            yield from timed(encoder, many, f"{peer}, folding alone", folding / len(sample))
        size = 200_000
        path = write(folder / "many.fa", many[:size])
        for options in ("kmer:k=2", "mismatch:k=3,m=1", "dacc", "psedpc"):
            elapsed = command("features", path, "--set", options, "--threads", 1)[0]
            work = f"`mirsift features --set {options}`"
            yield Measure(work, f"{size:,} hairpins", size / elapsed, "hairpins/s")

"""Small-RNA reads at scale

It takes about five minutes and 5 GB of disk. The 100 million reads are simulated, with their
adapter: four in five are drawn from a real human library, and the rest are cut from the genome at
random, so that nearly each of those is another distinct sequence.
"""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from harness import Measure, Row, command, data
from reads import ADAPTER, against_index

LIBRARIES, DEPTH, CYCLES = 20, 5_000_000, 40
GENOME = "hsa_GRCh37_chr20", "hsa_GRCh37_chrX_first40Mb"


def as_rows(texts: Sequence[str]) -> np.ndarray:
    return np.array(texts, dtype=f"S{CYCLES}").view(np.uint8).reshape(-1, CYCLES)


def simulate(folder: Path) -> None:
    from training.reads.trials import chromosomes, library

    rng, tail = np.random.default_rng(0), ADAPTER * 2
    real = library("human/mLu_3.collapsed.fa.gz")
    common = np.repeat(np.arange(len(real)), list(real.values()))
    sequenced = as_rows([read + tail for read in real])
    genome = "".join(chromosomes("human 20", "human X").sequences.values()).replace("N", "")
    pieces = np.lib.stride_tricks.sliding_window_view(np.frombuffer(genome.encode(), np.uint8), 40)
    for number in range(LIBRARIES):
        reads = sequenced[rng.choice(common, DEPTH)]
        for first, length in enumerate(range(20, 30)):
            rare = reads[first::50]
            rare[:] = as_rows([tail])[0, np.arange(CYCLES) - length]
            rare[:, :length] = pieces[rng.integers(len(pieces), size=len(rare)), :length]
        records = np.empty((DEPTH, CYCLES + 3), np.uint8)
        records[:, :2], records[:, 2:-1], records[:, -1] = list(b">\n"), reads, ord("\n")
        records.tofile(folder / f"{number}.fa")


def rows() -> Iterator[Row | Measure]:
    genome = [data() / f"genomes/{name}.fa.gz" for name in GENOME]
    yield from against_index("103 Mb of human, 4.6 million reads", genome, data() / "reads/human")
    size = "103 Mb, 100 million reads in 20 libraries"
    with tempfile.TemporaryDirectory() as folder:
        simulate(Path(folder))
        options = "--reference", "none", "--threads", 1, "-o", Path(folder, "out")
        elapsed, peak = command("annotate", *genome, "--reads", folder, *options)
    yield Row("`annotate --reads`", size, elapsed)
    yield Measure("`annotate --reads`, peak memory", size, peak, "MB")

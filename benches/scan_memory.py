"""Peak memory of a scan

The whole command on all cores, every base scanned: random sequence, with the mir-309 cluster in
each megabase of the long record.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from harness import Measure, command

CLUSTER = Path(__file__).parent.parent / "examples" / "mir-309-cluster.fa"


def rows() -> Iterator[Measure]:
    rng = np.random.default_rng(0)
    cluster = b"".join(CLUSTER.read_bytes().splitlines()[1:])

    def noise(length: int) -> bytes:
        return np.frombuffer(b"ACGT", np.uint8)[rng.integers(4, size=length)].tobytes()

    genomes = {
        "one record of 600 Mb, on one line": (
            b">long\n" * (part == 0) + noise(10**6 - len(cluster)) + cluster for part in range(600)
        ),
        "200,000 contigs of 200 nt": (
            b">contig%d\n%s\n" % (number, noise(200)) for number in range(200_000)
        ),
    }
    for size, parts in genomes.items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "genome.fa"
            with path.open("wb") as file:
                file.writelines(parts)
            _, peak = command("scan", path, "-o", f"{path}.gff3")
        yield Measure("`mirsift scan`", size, peak, "MB")

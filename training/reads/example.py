"""Writes the simulated library in `examples/`: `python -m training.reads.example`.

The arms are MirGeneDB's. Depths, loose ends, tails, errors and the background are made up.
"""

import gzip
import random
from collections.abc import Iterator

from training.sources import ROOT, records

READS = 4000
CYCLES = 50
CONSTRUCT = "TGGAATTCTCGGGTGCCAAGGAACTCCAGTCACATCACGATCTCGTATGCC"


def inserts(genome: str, rng: random.Random) -> Iterator[str]:
    strands = [genome, genome.translate(str.maketrans("ACGT", "TGCA"))[::-1]]
    cluster = strands[1]
    arms = {
        bases.replace("U", "T"): rng.lognormvariate(0, 0.6) / (12 if name.endswith("*") else 1)
        for name, bases in records("mirgenedb_arms.fa.gz")
        if name.startswith("Dme-") and bases.replace("U", "T") in cluster
    }
    places = [
        (at, arm) for arm in arms for at in range(len(cluster)) if cluster.startswith(arm, at)
    ]
    depths = [arms[arm] / cluster.count(arm) for _, arm in places]
    for at, arm in rng.choices(places, depths, k=READS):
        if (draw := rng.random()) < 0.03:
            yield ""
        elif draw < 0.08:
            start = rng.randrange(len(genome) - 35)
            yield rng.choice(strands)[start : start + rng.randint(15, 35)]
        else:
            start = at + rng.choices([-1, 0, 1], [1, 96, 3])[0]
            end = at + len(arm) + rng.choices([-2, -1, 0, 1], [5, 15, 72, 8])[0]
            yield cluster[start:end] + rng.choices(["", "A", "T"], [92, 4, 4])[0]


def main() -> None:
    rng = random.Random(309)
    lines = (ROOT / "examples/mir-309-cluster.fa").read_text().upper().splitlines()
    text = []
    for number, insert in enumerate(inserts("".join(lines[1:]), rng), 1):
        bases = (insert + CONSTRUCT)[:CYCLES]
        read = "".join(rng.choice("ACGT") if rng.random() < 0.002 else base for base in bases)
        text.append(f"@simulated.{number}\n{read}\n+\n{'I' * CYCLES}\n")
    packed = gzip.compress("".join(text).encode(), mtime=0)
    (ROOT / "examples/simulated-reads.fq.gz").write_bytes(packed)


if __name__ == "__main__":
    main()

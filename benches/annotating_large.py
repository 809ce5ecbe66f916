"""Annotating large genomes

The 3 Gb are human chr20 and a part of chrX, thirty times over. The contigs are cut from the same.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from training.genomes import GENOMES

from harness import Measure, Row, command

CONTIG = 500


def rows() -> Iterator[Row | Measure]:
    parts = (text for name in ("human 20", "human X") for text in GENOMES[name].sequences.values())
    human = "".join(parts).replace("N", "").replace("U", "T")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "genome.fa")

        def annotate(threads: int) -> tuple[float, float]:
            return command("annotate", path, "-o", Path(folder, "out"), "--threads", threads)

        def write(sequences: Iterator[str]) -> None:
            with path.open("w") as file:
                file.writelines(f">s{number}\n{text}\n" for number, text in enumerate(sequences))

        write(human for _ in range(30))
        taken, peak = annotate(2)
        size = f"{30 * len(human) / 1e9:.1f} Gb"
        yield Row("`mirsift annotate`, two threads", size, taken)
        yield Measure("Peak memory", size, peak, "MB")

        write(human for _ in range(6))
        size = f"{6 * len(human) / 1e6:.0f} Mb"
        yield Row("Two threads", size, annotate(2)[0], "one thread", annotate(1)[0])

        starts = range(0, len(human) - CONTIG, (len(human) - CONTIG) // 200_000)[:200_000]
        write(human[at : at + CONTIG] for at in starts)
        taken, peak = annotate(2)
        size = f"{len(starts):,} contigs of {CONTIG} nt"
        yield Row("`mirsift annotate`, two threads", size, taken)
        yield Measure("Peak memory", size, peak, "MB")

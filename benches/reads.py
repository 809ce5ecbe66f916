"""Small-RNA reads

The raw reads are three real TruSeq libraries, joined and repeated four times. cutadapt is told the
adapter, only trims, and writes nothing.
"""

import gzip
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import Row, command, data, program, seconds
from mirsift.annotation.reads import Reads

ADAPTER = "TGGAATTCTCGGGTGCCAAGG"
RAW = "human/truseq_raw", "kits/mouse_truseq", "kits/tomato_truseq"


def against_index(size: str, genome: list[Path], reads: Path) -> Iterator[Row]:
    """The whole command, beside the first step of every aligner-based tool."""
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, "genome.fa")
        plain.write_bytes(b"".join(gzip.decompress(path.read_bytes()) for path in genome))
        peer, _ = program("bowtie-build", "-q", plain, Path(folder, "index"))
        job = "annotate", plain, "--reads", reads, "--threads", 1, "-o", Path(folder, "out")
        for work, options in ("", ["--reference", "none"]), (", with families", []):
            ours, _ = command(*job, *options)
            yield Row(f"`annotate --reads`{work}", size, ours, "`bowtie-build` alone", peer)


def rows() -> Iterator[Row]:
    packed = b"".join((data() / f"reads/{name}.fq.gz").read_bytes() for name in RAW) * 4
    with tempfile.TemporaryDirectory() as folder:
        for name, content in ("raw.fq.gz", packed), ("raw.fq", gzip.decompress(packed)):
            (path := Path(folder, name)).write_bytes(content)
            peer, _ = program("cutadapt", "--quiet", "-a", ADAPTER, path)
            work = f"Read, trim and collapse `{''.join(path.suffixes)}`"
            ours = seconds(lambda path=path: Reads.load(path))
            yield Row(work, "1.2 million reads", ours, "cutadapt", peer)
    yield from against_index(
        "21 Mb of fly, 0.9 million reads",
        [data() / "genomes/dme_dm3_chr2R.fa.gz"],
        data() / "reads/fly/pooled15.collapsed.fa.gz",
    )

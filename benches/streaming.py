"""Start-up, reading, writing and memory."""

import gzip
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from Bio.SeqIO.FastaIO import SimpleFastaParser

import mirsift
from harness import Measure, Row, command, seconds
from mirsift._io.fasta import read_batches
from mirsift._throughput import genome, hairpins
from mirsift.cli.record_table import RecordTable

TABLE_COMMANDS = [
    ["fold"],
    ["fold", "--ensemble"],
    ["classify"],
    ["essential"],
    ["features", "--set", "mismatch:k=3,m=1"],
    ["features", "--set", "dacc"],
]


def write_hairpins(path: Path, count: int) -> Path:
    with path.open("wb") as file:
        file.writelines(b">hairpin-%d\n%s\n" % record for record in enumerate(hairpins(count)))
    return path


def wrapped(bases: bytes) -> bytes:
    return b"".join(bases[start : start + 60] + b"\n" for start in range(0, len(bases), 60))


def start_up(folder: Path) -> Iterator[Measure]:
    one = write_hairpins(folder / "one.fa", 1)
    for size, args in [("", ["--help"]), *(("1 hairpin", [*a, one]) for a in TABLE_COMMANDS)]:
        best = min(command(*args)[0] for _ in range(3))
        work = " ".join(arg for arg in args if arg != one)
        yield Measure(f"`mirsift {work}`", size, best * 1e3, "ms")


def reading(folder: Path) -> Iterator[Row]:
    plain, packed = folder / "genome.fa", folder / "genome.fa.gz"
    plain.write_bytes(b">chr\n" + wrapped(genome(30_000_000)))
    packed.write_bytes(gzip.compress(plain.read_bytes(), compresslevel=1))
    files = {
        "30 Mb": (plain, open),
        "30 Mb, gzip": (packed, gzip.open),
        "200,000 hairpins": (write_hairpins(folder / "many.fa", 200_000), open),
    }
    for size, (path, opener) in files.items():

        def peer(path: Path = path, opener=opener) -> None:
            with opener(path, "rt") as text:
                sum(1 for _ in SimpleFastaParser(text))

        ours = seconds(lambda path=path: sum(map(len, read_batches(path))))
        yield Row("Read and check FASTA", size, ours, "Biopython, unchecked", seconds(peer))


def writing(folder: Path) -> Iterator[Row]:
    path, rng = write_hairpins(folder / "rows.fa", 10_000), np.random.default_rng(0)
    batches, ids = list(read_batches(path)), mirsift.read_fasta(path).ids
    shape = (len(ids), 64)
    for kind, values in (("counts", rng.poisson(13, shape)), ("fractions", rng.random(shape))):
        table = RecordTable(["x"] * 64, lambda _, values=values: [values])
        frame = pd.DataFrame(values, index=ids)
        with Path(os.devnull).open("wb") as out:
            ours = seconds(lambda table=table: table.write(batches, out, 1))
            theirs = seconds(lambda frame=frame: frame.to_csv(out, sep="\t"))
        yield Row(f"Write a table of {kind}", "10,000 rows of 64", ours, "pandas", theirs)


def whole_commands(folder: Path) -> Iterator[Row | Measure]:
    few = write_hairpins(folder / "few.fa", 35_000)
    many = write_hairpins(folder / "many.fa", 350_000)
    for args in TABLE_COMMANDS:
        name = f"`mirsift {' '.join(args)}`"
        elapsed, peak = command(*args, few, "--threads", 1)
        yield Row(name, "35,000 hairpins", elapsed)
        if elapsed < 1.5:
            elapsed, grown = command(*args, many, "--threads", 1)
            yield Row(name, "350,000 hairpins", elapsed)
            size = "350,000 hairpins"
            yield Measure(f"{name}, peak memory", size, grown, "MB")
            yield Measure(f"{name}, peak memory", "35,000 hairpins", peak, "MB")


def rows() -> Iterator[Row | Measure]:
    with tempfile.TemporaryDirectory() as name:
        for part in (start_up, reading, writing, whole_commands):
            yield from part(Path(name))

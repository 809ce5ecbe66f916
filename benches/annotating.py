"""Annotating by family

The peer is Infernal's `cmsearch` as MirMachine runs it, once for each family that the species has.
It is timed with a few of those models on a part of the same sequence, and scaled up.
"""

import gzip
import os
import random
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from training.families.genomes import loci
from training.genomes import GENOMES

import mirsift
from harness import Measure, Row, command, data, program, seconds

EXAMPLE = Path(__file__).parent.parent / "examples" / "mir-309-cluster.fa"
SAMPLED_MODELS, SAMPLED_BASES = 10, 2_000_000
#: A genome, its species, and MirMachine's set of models for it.
ANIMALS = (("human 20", "Hsa", "deutero"), ("fly", "Dme", "proto"))


def cmsearch(sequence: str, prefix: str, clade: str, folder: Path) -> tuple[str, float]:
    if not (os.environ.get("MIRSIFT_MIRMACHINE") and shutil.which("cmsearch")):
        sys.exit("install Infernal, and set MIRSIFT_MIRMACHINE to a folder that holds MirMachine")
    models = Path(os.environ["MIRSIFT_MIRMACHINE"], "mirmachine", "meta", "cms", clade)
    paths = (models / f"{family}.PRE.CM" for family in sorted({one.family for one in loci(prefix)}))
    found, bases = [path for path in paths if path.exists()], sequence.replace("N", "")
    middle = len(bases) // 2
    (sample := folder / "sample.fa").write_text(f">s\n{bases[middle : middle + SAMPLED_BASES]}\n")
    chosen = random.Random(0).sample(found, SAMPLED_MODELS)
    # Its filters tighten with the size of the search, so it is told the whole size.
    options = "--incE", 0.2, "--cpu", 0, "-Z", 2 * len(bases) / 1e6
    (nothing := folder / "nothing.fa").write_text(">s\nACGT\n")
    taken = sum(
        sign * program("cmsearch", *options, model, path)[0]
        for model in chosen
        for sign, path in ((1, sample), (-1, nothing))
    )
    scale = len(found) / SAMPLED_MODELS * len(bases) / SAMPLED_BASES
    return f"cmsearch, {len(found)} models", taken * scale


def rows() -> Iterator[Row | Measure]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def annotate(*genomes: Path, threads: int = 1) -> float:
            args = "annotate", *genomes, "-o", folder / "out", "--threads", threads
            return min(command(*args)[0] for _ in range(2))

        def unpacked(name: str) -> tuple[Path, Path]:
            packed = data() / "genomes" / f"{GENOMES[name].stem}.fa.gz"
            (plain := folder / f"{name}.fa").write_bytes(gzip.decompress(packed.read_bytes()))
            return plain, packed

        for name, prefix, clade in ANIMALS:
            plain, packed = unpacked(name)
            (sequence,) = GENOMES[name].sequences.values()
            size = f"{name}, {len(sequence) / 1e6:.0f} Mb"
            peer = cmsearch(sequence, prefix, clade, folder)
            yield Row("`mirsift annotate`", size, annotate(plain), *peer)
            yield Row("`mirsift annotate`, from gzip", size, annotate(packed), *peer)
        in_python = seconds(lambda: mirsift.annotate(plain, threads=1))
        yield Row("`mirsift.annotate`", size, in_python, *peer)
        yield Row("`mirsift annotate`", "Arabidopsis, 20 Mb", annotate(unpacked("Arabidopsis")[0]))
        yield Row("`mirsift annotate`, start to finish", "8 kb", annotate(EXAMPLE))

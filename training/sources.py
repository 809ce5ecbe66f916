"""Where the public data sets are, and a cache for what is derived from them."""

import gzip
import os
from collections.abc import Iterator
from pathlib import Path

from Bio.SeqIO.FastaIO import SimpleFastaParser
from joblib import Memory

ROOT = Path(__file__).parent.parent
cached = Memory(os.environ.get("MIRSIFT_CACHE", ROOT / "build" / "cache"), verbose=0).cache


def data_path(name: str) -> Path:
    if not os.environ.get("MIRSIFT_DATA"):
        raise SystemExit("Set MIRSIFT_DATA to the folder of public data sets.")
    return Path(os.environ["MIRSIFT_DATA"]) / name


def records(name: str) -> Iterator[tuple[str, str]]:
    """The ids and upper-case RNA sequences of a gzipped FASTA file among the data sets."""
    with gzip.open(data_path(name), "rt") as lines:
        for title, sequence in SimpleFastaParser(lines):
            yield title.split()[0], sequence.upper().replace("T", "U")

"""The one way to the public data sets, and a cache for what is derived from them.

The names in `reserved.txt` are a test split. These loaders drop them, so that nothing is trained,
tuned or scored on them. Only the family library asks for `reserved=True`.
"""

import gzip
import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from Bio.SeqIO.FastaIO import SimpleFastaParser
from joblib import Memory

from mirsift._io.fasta import Fasta, read_fasta
from mirsift._io.files import atomic_write

ROOT = Path(__file__).parent.parent
CACHE = Path(os.environ.get("MIRSIFT_CACHE", ROOT / "build" / "cache"))
cached = Memory(CACHE, verbose=0).cache

#: microPred's precursors, pseudo hairpins and other ncRNAs.
MICROPRED_FILES = tuple(
    f"micropred/{name}.fa" for name in ("premirna_691", "pseudo_hairpins_8494", "other_ncrna_754")
)


def data_path(name: str) -> Path:
    if not os.environ.get("MIRSIFT_DATA"):
        raise SystemExit("Set MIRSIFT_DATA to the folder of public data sets.")
    return Path(os.environ["MIRSIFT_DATA"]) / name


@cache
def _reserved(listed: Path) -> frozenset[str]:
    # microPred has one of them under its name in miRBase 12.
    return frozenset([*listed.read_text().split(), "hsa-mir-500"])


def is_reserved(name: str) -> bool:
    """Whether this is a reserved precursor, or a MirGeneDB arm of one."""
    return re.sub(r"_[53]p\*?$", "_pre", name) in _reserved(data_path("reserved.txt"))


def titled(name: str, *, reserved: bool = False) -> Iterator[tuple[str, str]]:
    """The whole headers and upper-case RNA sequences of a FASTA file among the data sets."""
    with (gzip.open if name.endswith(".gz") else open)(data_path(name), "rt") as lines:
        for title, sequence in SimpleFastaParser(lines):
            if reserved or not is_reserved(title.split()[0]):
                yield title, sequence.upper().replace("T", "U")


def records(name: str, *, reserved: bool = False) -> Iterator[tuple[str, str]]:
    """As `titled`, with ids for headers."""
    return ((title.split()[0], bases) for title, bases in titled(name, reserved=reserved))


def fasta(*names: str) -> Fasta:
    """Some files as `mirsift.read_fasta` gives them."""
    ids, sequences = read_fasta(map(data_path, names))
    kept = [row for row, name in enumerate(ids) if not is_reserved(name)]
    return Fasta([ids[row] for row in kept], [sequences[row] for row in kept])


def fasta_path(name: str) -> Path:
    """A plain copy of a FASTA file, less the reserved records, for whatever needs a path."""
    path = CACHE / "unreserved" / name.removesuffix(".gz")
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as out:
        out.writelines(f">{title}\n{bases}\n".encode() for title, bases in titled(name))
    return path


def table(name: str, key: str = "hairpin", *, reserved: bool = False, **how: Any) -> pd.DataFrame:
    """A tab-separated data set, whose column `key` names the hairpins."""
    rows = pd.read_csv(data_path(name), sep="\t", **how)
    return rows if reserved else rows[~rows[key].map(is_reserved)].reset_index(drop=True)

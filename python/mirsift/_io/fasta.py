"""Reading FASTA files: plain, gzip, BGZF or zstd, with `-` for standard input."""

import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from mirsift._core.sequence import FastaReader, Records
from mirsift._io.files import Paths, as_paths

BATCH_RECORDS = 16_384
BATCH_BYTES = 1 << 21
BATCH_CELLS = 1 << 21


class Fasta(NamedTuple):
    """The records of a file, in order."""

    ids: list[str]
    sequences: list[str]


def batch_records(width: int) -> int:
    """How many records to work on at once, if each needs `width` numbers."""
    return max(1, min(BATCH_RECORDS, BATCH_CELLS // width))


def read_batches(
    paths: Paths,
    *,
    max_length: int = sys.maxsize,
    max_records: int = BATCH_RECORDS,
    on_progress: Callable[[int], object] | None = None,
) -> Iterator[Records]:
    """Stream records in batches of bounded size.

    A record over `max_length` is never held in memory: it is left empty and listed in the batch's
    `too_long`. Once a batch has been used, `on_progress` gets the number of bytes read so far.
    """
    paths = as_paths(paths)
    # A mistyped last name must not wait for the work on the others.
    for path in paths:
        if os.fspath(path) != "-":
            Path(path).stat()
    done = 0
    for path in paths:
        reader = FastaReader(path)
        while records := reader.read(max_records, BATCH_BYTES, max_length):
            yield records
            if on_progress:
                on_progress(done + reader.position())
        done += reader.position()


def read_fasta(paths: Paths) -> Fasta:
    """Read one file or several into memory.

    An id is the first word of its header; bytes that are not UTF-8 become surrogate escapes.
    Sequences are upper-case RNA, with N for every ambiguity code.
    """
    fasta = Fasta([], [])
    for records in read_batches(paths):
        fasta.ids.extend(name.decode(errors="surrogateescape") for name in records.ids)
        fasta.sequences.extend(records.sequences.strings())
    return fasta

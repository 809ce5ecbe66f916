"""Scanning genomes for miRNA precursors."""

import os
from collections.abc import Generator, Iterable, Mapping
from contextlib import closing
from numbers import Integral
from typing import TYPE_CHECKING

from mirsift._inputs import thread_count
from mirsift._io.files import StrPath
from mirsift.scanning.chunks import CHUNK_SIZE, cut
from mirsift.scanning.hits import Hit
from mirsift.scanning.search import Search
from mirsift.scanning.sources import from_fasta, from_pairs
from mirsift.scanning.targets import Targets
from mirsift.scanning.workers import on_threads

if TYPE_CHECKING:
    from mirsift.models import Model

__all__ = ["Hit", "scan"]


def scan(
    source: StrPath | Iterable[tuple[str, str | bytes]] | Mapping[str, str | bytes],
    model: StrPath | Model = "animal",
    *,
    min_score: float | None = None,
    max_false_per_mb: float | None = None,
    regions: str | Iterable[str] = (),
    exclude: StrPath | None = None,
    known: StrPath | None = None,
    skip_masked: bool = False,
    n_jobs: int | None = -1,
    chunk_size: int = CHUNK_SIZE,
) -> Generator[Hit]:
    """Find candidate precursors on both strands, reading no further ahead than the threads need.

    Hits come in the order of the sequences, and by start within each.

    Args:
        source: a FASTA file, or (name, sequence) pairs, a mapping of them or Biopython records.
        model: `"animal"`, `"plant"`, a model file or a loaded model.
        min_score: the lowest score to report; by default the model's, which suits a whole genome.
        max_false_per_mb: sets the lowest score by the false calls to expect in a megabase.
        regions: report hits within these only: `"chr1"` or `"chr1:1000-9000"`, counted from 1.
        exclude: a BED file; hits that touch its intervals are left out.
        known: a FASTA file of mature miRNAs, to name the hits that carry one.
        skip_masked: leave out lower-case sequence.
        n_jobs: threads, as in joblib.
        chunk_size: the bases that a thread takes at a time. It never changes the hits.
    """
    if not isinstance(chunk_size, Integral) or chunk_size < 1:
        raise ValueError(f"chunk_size must be a positive integer, not {chunk_size!r}")
    if isinstance(source, bytes) or (isinstance(source, str) and _looks_like_bases(source)):
        raise TypeError('expected a path or pairs; wrap a sequence: scan([("name", sequence)])')
    search = Search.prepare(model, min_score, max_false_per_mb, skip_masked, known)
    records = from_fasta([source]) if isinstance(source, str | os.PathLike) else from_pairs(source)
    chunks = cut(records, Targets(regions, exclude), search.margin, int(chunk_size))
    results = on_threads(search.scan, chunks, thread_count(n_jobs))

    def hits() -> Generator[Hit]:
        with closing(results):
            for findings in results:
                yield from findings.hits

    return hits()


def _looks_like_bases(text: str) -> bool:
    return len(text) >= 20 and not text[:1000].upper().strip("ACGTUN\n")

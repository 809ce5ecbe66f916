"""One pass of any search over a genome: chunks, threads or a cluster, and the journal."""

import json
import warnings
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from itertools import islice
from numbers import Integral
from pathlib import Path
from typing import Protocol

from mirsift._core import __version__
from mirsift._core.chunks import Chunk
from mirsift._io.files import StrPath
from mirsift.scanning import cluster
from mirsift.scanning.journal import KEY_BYTES, Journal
from mirsift.scanning.sources import Genome, Progress, Source
from mirsift.scanning.targets import Targets
from mirsift.scanning.workers import on_threads

CHUNK_SIZE = 1 << 17
# Larger chunks gain nothing, and a thread finishes its chunk before it heeds Ctrl-C.
MAX_CHUNK_SIZE = 1 << 20
# A survey keeps the chunks if they are this few letters, so that a region costs one reading.
_KEPT_LETTERS = 1 << 25


class Search[Result](Protocol):
    """What to look for. For a cluster it must be picklable."""

    @property
    def margin(self) -> int:
        """The letters that a piece needs on either side of its own range."""

    def describe(self) -> dict[str, object]:
        """All that decides the results, as JSON's values under the names that a user knows."""

    def scan(self, chunk: Chunk) -> Result:
        """Search without the GIL. A result is made of built-in values and named tuples."""


@dataclass(frozen=True)
class Saved[Result]:
    """The result of each chunk, in order, read from the journal each time round."""

    journal: Journal
    keys: list[bytes]

    def __iter__(self) -> Iterator[Result]:
        return (self.journal[key] for key in self.keys)


class GenomePass[Result]:
    """Call `stream` or `run`, once.

    Attributes:
        part: the numbers of the chunks to search; by default all.
        lengths: afterwards, the length of each sequence, in order.
        excluded: afterwards, the bases that the targets exclude.
        chunks, resumed: after `run`, the chunks in all, and those that the journal had.
    """

    def __init__(
        self,
        source: Source,
        search: Search[Result],
        *,
        threads: int = 1,
        chunk_size: int = CHUNK_SIZE,
        targets: Targets | None = None,
        scheduler: str | None = None,
        work_dir: StrPath | None = None,
        on_progress: Progress | None = None,
    ) -> None:
        size: object = chunk_size
        if not isinstance(size, Integral) or chunk_size < 1:
            raise ValueError(f"chunk_size must be a positive integer, not {chunk_size!r}")
        self.genome, self.search, self.targets = Genome(source), search, targets or Targets()
        self.chunk_size = min(int(chunk_size), MAX_CHUNK_SIZE)
        self._threads, self._scheduler, self._work_dir = threads, scheduler, work_dir
        self._on_progress = on_progress or (lambda _: None)
        self._kept: list[Chunk] | None = None
        self._checked = False
        self.part: range | None = None
        self.lengths: dict[str, int] = {}
        self.excluded = self.chunks = self.resumed = 0

    @cached_property
    def survey(self) -> list[tuple[str, int]]:
        """Where each chunk starts. This reads and checks the whole input, without searching it."""
        starts, kept, letters = [], [], 0
        for chunk in self._read(lambda _: None):
            starts.append((chunk[0].name, chunk[0].offset + chunk[0].own[0]))
            if (letters := letters + chunk.cost) <= _KEPT_LETTERS:
                kept.append(chunk)
        self._kept = kept if letters <= _KEPT_LETTERS else None
        return starts

    def describe(self) -> dict[str, object]:
        """All that decides the results, but for the input and the part."""
        settings = {"mirsift's version": __version__, "--chunk-size": self.chunk_size}
        return {**settings, **self.search.describe(), **self.targets.describe()}

    def stream(self) -> Generator[Result]:
        """The result of each chunk, in order, reading no further ahead than the workers need."""
        return self._search(self._chunks(), Path(self._work_dir or "."), None)

    def run(self, journal: Journal, settings: dict[str, object] | None = None) -> Saved[Result]:
        """Search the chunks that the journal lacks. `settings` must also match to resume."""
        settings = {"the input": self.genome.fingerprint(), **self.describe(), **(settings or {})}
        work_dir = Path(self._work_dir or journal.path.parent).resolve()
        journal.begin(settings, work_dir)
        for run in journal.runs:
            cluster.remove_leftovers(Path(run["work"]), journal.path)
        keys: list[bytes] = []
        missing: list[bytes] = []

        def unsaved() -> Iterator[Chunk]:
            key = json.dumps(settings, sort_keys=True).encode()
            for chunk in self._chunks():
                key = blake2b(key + chunk.digest().encode(), digest_size=KEY_BYTES).digest()
                keys.append(key)
                if key not in journal:
                    missing.append(key)
                    yield chunk

        with closing(self._search(unsaved(), work_dir, journal.path)) as results:
            for index, result in enumerate(results):
                journal[missing[index]] = result
        journal.complete = True
        self.chunks, self.resumed = len(keys), len(keys) - len(missing)
        return Saved(journal, keys)

    def _search(
        self, chunks: Iterator[Chunk], work_dir: Path, owner: Path | None
    ) -> Generator[Result]:
        if self._scheduler is None:
            return on_threads(self.search.scan, chunks, self._threads)
        return cluster.on_cluster(self.search.scan, chunks, self._scheduler, work_dir, owner)

    def _chunks(self) -> Iterator[Chunk]:
        # A mistyped name should not be found out after hours of work.
        if self.targets and self.genome.rereadable:
            _ = self.survey
        chunks: Iterable[Chunk] = self._kept or self._read(self._on_progress)
        part = self.part
        yield from chunks if part is None else islice(chunks, part.start, part.stop)

    def _read(self, on_progress: Progress) -> Iterator[Chunk]:
        cutter = self.targets.cutter(self.search.margin, self.chunk_size)
        yield from self.genome.chunks(cutter, on_progress)
        if not self._checked:
            self._checked, self.lengths, self.excluded = True, cutter.lengths(), cutter.excluded
            self.targets.check(self.lengths)
            if not any(self.lengths.values()):
                warnings.warn("the input holds no sequence", stacklevel=2)

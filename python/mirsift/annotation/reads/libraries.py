"""Libraries of reads, trimmed and collapsed, and their share of the pass over a genome."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Event, Thread
from typing import Self

from mirsift._core import reads as core
from mirsift._core.chunks import Chunk
from mirsift.annotation.reads.placed import Placed
from mirsift.annotation.reads.specs import Specs, libraries

type Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Search:
    """Finds the places of reads. One value serves one pass, as it learns the repeats on its way."""

    kernel: core.Search
    margin: int = core.MARGIN

    def describe(self) -> dict[str, object]:
        return {"--reads": self.kernel.digest()}

    def scan(self, chunk: Chunk) -> bytes:
        return self.kernel.scan(chunk)


@dataclass(frozen=True)
class Reads:
    """All libraries of a run.

    Attributes:
        files: the files of each library, by its name.
        umi_dedup: whether molecules are counted, in the libraries that have a UMI.
    """

    files: dict[str, list[str]]
    umi_dedup: bool
    pool: core.Pool

    @classmethod
    def load(
        cls,
        specs: Specs,
        adapter: str | None = None,
        umi_dedup: bool = False,
        threads: int = 1,
        on_progress: Progress | None = None,
    ) -> Self:
        """Read, trim and collapse. `on_progress` is told the bytes read, and the bytes in all."""
        files = libraries(specs)
        paths = [path for paths in files.values() for path in paths]
        size = sum(path.stat().st_size for path in paths if str(path) != "-")
        meter = core.Meter()
        with _watching(meter, size, on_progress):
            pool = core.Pool(list(files.values()), adapter, umi_dedup, threads, meter)
        names = {name: [path.name for path in paths] for name, paths in files.items()}
        return cls(names, umi_dedup, pool)

    @property
    def names(self) -> list[str]:
        return list(self.files)

    @property
    def search(self) -> Search:
        """A new search each time."""
        return Search(self.pool.search())

    def gather(self, results: Iterable[bytes]) -> Placed:
        """From the result of each chunk of one pass, in order."""
        summaries = dict(zip(self.files, self.pool.summaries(), strict=True))
        return Placed(self.pool.gather(results), summaries, self.files, self.umi_dedup)


@contextmanager
def _watching(meter: core.Meter, size: int, on_progress: Progress | None) -> Iterator[None]:
    """Reports from a thread of its own, as the work must stay on the one that gets signals."""
    if on_progress is None:
        yield
        return
    finished = Event()

    def watch() -> None:
        while not finished.wait(0.2):
            on_progress(meter.done, size)

    watcher = Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()
    on_progress(meter.done, size)

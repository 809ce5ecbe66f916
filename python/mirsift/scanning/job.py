"""A scan from FASTA files to formatted output."""

import hashlib
import select
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from mirsift._io.files import is_stream
from mirsift.scanning.chunks import Chunk, cut
from mirsift.scanning.formats import FORMATS, Sorter
from mirsift.scanning.hits import Findings
from mirsift.scanning.journal import Journal
from mirsift.scanning.search import Search
from mirsift.scanning.sources import from_fasta
from mirsift.scanning.targets import Targets
from mirsift.scanning.workers import on_threads

Progress = Callable[[int], object]


@dataclass(frozen=True)
class Job:
    """`shard` is (i, n): the i-th of n consecutive parts of the output, counted from 1."""

    inputs: Sequence[str]
    output: str | None
    format: str
    search: Search
    targets: Targets
    chunk_size: int
    threads: int
    shard: tuple[int, int] = (1, 1)
    scheduler: str | None = None
    work_dir: str | None = None

    @property
    def rereadable(self) -> bool:
        return not any(map(is_stream, self.inputs))

    @property
    def resumable(self) -> bool:
        return self.rereadable and not is_stream(self.output)

    def run(
        self,
        open_output: Callable[[], AbstractContextManager[BinaryIO]],
        on_progress: Progress,
        *,
        resume: bool = False,
    ) -> str:
        """Scan, write the output, and return a summary."""
        if not self.resumable:
            with open_output() as out, closing(self._scan(0, on_progress)) as results:
                return self._write(results, out)
        # Nothing that looks like the output exists until the last chunk is in the journal.
        with Journal(Path(f"{self.output}.resume"), self._describe(), resume=resume) as journal:
            resumed = journal.finished
            with closing(self._scan(resumed, on_progress)) as results:
                for findings in results:
                    journal.append(findings)
            with open_output() as out:
                summary = self._write(journal.replay(), out)
        return summary + (f"; resumed after {resumed} of {journal.finished} chunks" * (resumed > 0))

    def _describe(self) -> dict[str, object]:
        digests = []
        for path in self.inputs:
            with Path(path).open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").hexdigest())
        return {
            "the input": digests,
            "--format": self.format,
            "--shard": list(self.shard),
            "--chunk-size": self.chunk_size,
            **self.search.describe(),
            **self.targets.describe(),
        }

    def _chunks(self, on_progress: Progress = lambda _: None) -> Iterator[Chunk]:
        records = from_fasta(self.inputs, on_progress)
        return cut(records, self.targets, self.search.margin, self.chunk_size)

    def _scan(self, finished: int, on_progress: Progress) -> Generator[Findings]:
        first, last = 0, None
        index, count = self.shard
        if count > 1:
            total = sum(1 for _ in self._chunks())
            first, last = total * (index - 1) // count, total * index // count
        chunks = islice(self._chunks(on_progress), first + finished, last)
        if self.scheduler is None:
            return on_threads(self.search.scan, chunks, self.threads)
        from mirsift.scanning.cluster import on_cluster

        beside_output = Path() if is_stream(self.output) else Path(str(self.output)).parent
        return on_cluster(self.search, chunks, self.scheduler, Path(self.work_dir or beside_output))

    def _write(self, results: Iterable[Findings], out: BinaryIO) -> str:
        form, (index, count) = FORMATS[self.format], self.shard
        sorter = Sorter(form)
        # The header waits for the first chunk, so that a file of the wrong kind writes nothing.
        header = form.header.format(method=self.search.method) if index == 1 else ""
        hits = bases = masked = 0
        for findings in results:
            _send(header + "".join(map(sorter.push, findings.hits)), out)
            header = ""
            hits += len(findings.hits)
            bases += findings.bases
            masked += findings.masked
        _send(header + sorter.drain() + (form.trailer if index == count else ""), out)
        size = f"{bases / 1e6:,.1f} Mb" if bases >= 1e6 else f"{bases / 1e3:.1f} kb"
        fate = " and skipped" if self.search.skip_masked else ""
        return (
            f"{hits:,} candidate{'' if hits == 1 else 's'} in {size} "
            f"({masked / max(bases, 1):.1%} soft-masked{fate}); {self.search.method}"
        )


def _send(text: str, out: BinaryIO) -> None:
    """Write now. Hits can be minutes apart, so look for a closed pipe even without one."""
    if text:
        out.write(text.encode(errors="surrogateescape"))
        if not out.seekable():
            out.flush()
    elif hasattr(select, "poll") and not out.seekable():
        poll = select.poll()
        poll.register(out, select.POLLERR)
        if any(events & (select.POLLERR | select.POLLHUP) for _, events in poll.poll(0)):
            raise BrokenPipeError

"""The scan as a command: from FASTA files to formatted output, whole or in shards."""

import json
import select
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from mirsift._io.files import is_stream
from mirsift._io.output import open_output
from mirsift._wording import counted, length
from mirsift.loci import Locus, write_loci
from mirsift.loci.formats import write_lines
from mirsift.scanning.genome_pass import GenomePass
from mirsift.scanning.hit_files import END, METHOD, SHARD, HitFile
from mirsift.scanning.hits import COLUMNS, Findings, Hit
from mirsift.scanning.journal import Journal
from mirsift.scanning.search import HairpinSearch, warn_of_short_sequences


class Shard:
    """The `index`-th of `count` consecutive parts of the output, counted from 1.

    It has the lines that start in its own chunks, so that the parts join into a sorted file. A
    hit's lines can lie on both sides of a join, so the chunks next to its own are searched too.
    """

    def __init__(self, genome_pass: GenomePass[Findings], index: int, count: int) -> None:
        starts = genome_pass.survey
        first, last = len(starts) * (index - 1) // count, len(starts) * index // count
        reach = -(-genome_pass.search.margin // genome_pass.chunk_size) * (first < last)
        genome_pass.part = range(max(first - reach, 0), last + reach)
        #: Its own chunks, among those that are searched.
        self.own = range(first - genome_pass.part.start, last - genome_pass.part.start)
        self._order = {name: number for number, name in enumerate(genome_pass.lengths)}
        places = [(0, 0), *((self._order[name], at) for name, at in starts[1:])]
        places.insert(len(starts), (len(self._order), 0))
        self._first, self._last = places[first], places[last]
        scan = zlib.crc32(json.dumps([genome_pass.describe(), genome_pass.lengths]).encode())
        self.comment = SHARD.format(index, count, f"{scan:08x}")

    def holds(self, seqid: str, start: int) -> bool:
        return self._first <= (self._order[seqid], start) < self._last


class Job:
    """`shard` is (i, n), as for `Shard`."""

    def __init__(
        self,
        genome_pass: GenomePass[Findings],
        search: HairpinSearch,
        output: str | None,
        format: str,
        shard: tuple[int, int],
    ) -> None:
        self._pass, self._search, self._output, self._format = genome_pass, search, output, format
        self._index, self._count = shard
        self._totals = Counter[str]()
        self._with_hits: set[str] = set()

    def run(self, *, resume: bool) -> str:
        """Scan, write the output, and return a summary."""
        if is_stream(self._output):
            shard = self._shard()
            with open_output(self._output) as out, closing(self._pass.stream()) as results:
                self._write(results, out, shard)
        else:
            # Nothing that looks like the output exists until the last chunk is in the journal.
            with Journal(f"{self._output}.resume", resume=resume) as journal:
                shard = self._shard()
                settings = {"--format": self._format, "--shard": [self._index, self._count]}
                saved = self._pass.run(journal, dict(settings))
                with open_output(self._output) as out:
                    self._write(saved, out, shard)
        lengths = self._pass.lengths
        own = {name: n for name, n in lengths.items() if shard is None or shard.holds(name, 0)}
        warn_of_short_sequences(own, self._with_hits)
        return self._summary()

    def _shard(self) -> Shard | None:
        return Shard(self._pass, self._index, self._count) if self._count > 1 else None

    def _write(self, results: Iterable[Findings], out: BinaryIO, shard: Shard | None) -> None:
        # The header waits for the first chunk, so that a file of the wrong kind writes nothing.
        rest = iter(results)
        results = chain(list(islice(rest, 1)), rest)

        def hits() -> Iterator[Hit]:
            for number, findings in enumerate(results):
                if shard is None or number in shard.own:
                    self._totals.update(bases=findings.bases, masked=findings.masked)
                yield from findings.hits
                _send(out)

        def loci() -> Iterator[Locus]:
            for hit in self._search.in_order(hits()):
                self._totals["hits"] += shard is None or shard.holds(hit.seqid, hit.start)
                self._with_hits.add(hit.seqid)
                yield hit.locus()

        method, is_first = self._search.method, self._index == 1
        if self._format == "html":
            title = ", ".join(Path(path).name for path in self._pass.genome.paths)
            return HitFile(list(loci()), method=method).write(out, "html", title)
        write_loci(
            loci(),
            out,
            self._format,
            columns=COLUMNS,
            comments=[METHOD + method] * is_first + ([shard.comment] if shard else []),
            header=is_first,
            keep=shard.holds if shard else None,
        )
        if self._format == "gff3" and self._index == self._count:
            write_lines([f"# {END}\n"], out)

    def _summary(self) -> str:
        hits, bases, masked = (self._totals[key] for key in ("hits", "bases", "masked"))
        fate = " and skipped" if self._search.skip_masked else ""
        parts = [
            f"{counted(hits, 'candidate')} in {length(bases)} "
            f"({masked / max(bases, 1):.1%} soft-masked{fate})",
            self._pass.targets.excluded and f"{self._pass.excluded:,} bases excluded",
            self._search.method,
            self._pass.resumed
            and f"resumed after {self._pass.resumed} of {self._pass.chunks} chunks",
        ]
        return "; ".join(str(part) for part in parts if part)


def _send(out: BinaryIO) -> None:
    """Give a pipe what there is. Hits can be minutes apart, so look for a closed one even so."""
    if out.seekable():
        return
    out.flush()
    if hasattr(select, "poll"):
        poll = select.poll()
        poll.register(out, select.POLLERR)
        if any(events & (select.POLLERR | select.POLLHUP) for _, events in poll.poll(0)):
            raise BrokenPipeError

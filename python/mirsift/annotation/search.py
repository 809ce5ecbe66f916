"""Every kind of evidence, sought in one pass over the genome."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from mirsift._core.chunks import Chunk
from mirsift.scanning.genome_pass import Search

type Findings = dict[str, Any]


@dataclass(frozen=True)
class Evidence:
    """Several searches as one. A chunk's findings hold the result of each under its name."""

    searches: Mapping[str, Search[Any]]

    @property
    def margin(self) -> int:
        return max((search.margin for search in self.searches.values()), default=0)

    def describe(self) -> dict[str, object]:
        return {k: v for search in self.searches.values() for k, v in search.describe().items()}

    def scan(self, chunk: Chunk) -> Findings:
        return {name: search.scan(chunk) for name, search in self.searches.items()}


def results(findings: Iterable[Findings], name: str) -> Iterator[Any]:
    """One search's result for each chunk."""
    return (each[name] for each in findings)

"""Reads that have been placed on a genome, and the three things to ask of them."""

from collections.abc import Sequence
from dataclasses import dataclass

from mirsift._core import reads as core
from mirsift._core.cascade import Scanner
from mirsift._core.sequence import Batch
from mirsift.annotation.reads.calls import Call, Site, Window, called, described
from mirsift.annotation.reads.counts import Counted, Gene, counted
from mirsift.models.model import Model
from mirsift.models.scanner import Cascade


@dataclass(frozen=True)
class Placed:
    kernel: core.Placed
    summaries: dict[str, core.Summary]
    files: dict[str, list[str]]
    umi_dedup: bool

    def stacks(self, model: Model, threads: int = 1) -> list[tuple[Window, core.Examined]]:
        """Every stack that its reads alone do not rule out, before any is scored."""
        return [
            (Window(name.decode(errors="surrogateescape"), "+-"[reverse], *extent), examined)
            for name, extent, reverse, examined in self.kernel.stacks(_judge(model), threads)
        ]

    def calls(self, model: Model, threads: int = 1, *, plant: bool = False) -> list[Call]:
        """The loci that stacks propose, and the nearest misses, in the genome's order."""
        return called(self.stacks(model, threads), plant)

    def vet(
        self, sites: Sequence[Site], model: Model, threads: int = 1, *, plant: bool = False
    ) -> list[Call | None]:
        """What the highest stack of each site shows; `None` where there is none."""
        windows = Batch([site.before + site.sequence + site.after for site in sites])
        loci = [(len(site.before), len(site.before) + len(site.sequence)) for site in sites]
        found = self.kernel.loci(_judge(model), windows, loci, threads)
        stacks = [(site.window(), seen) for site, seen in zip(sites, found, strict=True) if seen]
        calls = iter(described(stacks, plant))
        return [next(calls) if seen else None for seen in found]

    def count(self, genes: Sequence[Gene]) -> Counted:
        """The tables of counts for the final genes."""
        return counted(self.kernel, genes, self.summaries, self.files, self.umi_dedup)


def _judge(model: Model) -> Scanner:
    if not isinstance(model.step, Cascade):
        raise ValueError("reads are judged by a scanning model")
    return model.step.scanner

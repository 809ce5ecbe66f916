"""From decided genes to the tables and the summary of an annotation."""

import os
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mirsift._core import __version__
from mirsift._io.files import StrPath
from mirsift.annotation import candidates, naming
from mirsift.annotation.families.weighing import Weighed
from mirsift.annotation.genes import Gene
from mirsift.annotation.naming import with_column
from mirsift.annotation.options import Options
from mirsift.annotation.read_evidence import ReadEvidence
from mirsift.annotation.reads import Counted
from mirsift.annotation.result import Annotation, Table
from mirsift.loci import Locus, intervals
from mirsift.loci.names import unique
from mirsift.models.families import KINGDOMS, Library
from mirsift.scanning.hits import Hit
from mirsift.scanning.known import Known


@dataclass(frozen=True)
class Tables:
    options: Options
    known: Known
    overlap: Sequence[intervals.Annotation]
    lengths: Mapping[str, int]
    threads: int

    def annotation(
        self,
        genome: Sequence[StrPath],
        genes: Iterable[Gene],
        misses: Iterable[Gene],
        weighed: Weighed,
        library: Library | None,
        reads: ReadEvidence,
    ) -> Annotation:
        options, genes = self.options, naming.in_order(genes, self.lengths)
        if options.loci is None:
            names = naming.new_names(genes, options.species)
        else:
            names = unique(gene.locus.name for gene in genes)
        loci = naming.describe(genes, names, self.threads)
        counted = reads.count([(a, b.stretch) for a, b in zip(loci, genes, strict=True)])
        further: dict[str, Iterable[Any]] = {}
        if counted:
            further["reads"] = counted.reads
            further["criteria"] = (
                ",".join(g.call.criteria) if g.call and g.has_reads else "" for g in genes
            )
        if options.known:
            further["known"] = (naming.known_names(gene, self.known) for gene in genes)
        if options.loci is not None:
            further["reason"] = (gene.reason for gene in genes)
        for name, values in further.items():
            loci = with_column(loci, name, values)
        rejected = [
            replace(
                miss.locus,
                score=miss.score if miss.log_odds < 0 else None,
                columns={
                    "family": miss.candidate and miss.candidate.family,
                    "reason": miss.reason,
                    "reads": miss.call and miss.call.reads,
                },
            )
            for miss in naming.in_order(misses, self.lengths)
        ]
        loci, rejected = self._labelled(loci), self._labelled(rejected)
        families = _families(genes, weighed, library)
        # An edited table's own columns come last.
        columns = [*naming.COLUMNS, *further, *(key for locus in loci for key in locus.columns)]
        summary = {
            "mirsift": __version__,
            "genome": {
                "files": [os.fspath(path) for path in genome],
                "sequences": len(self.lengths),
                "bases": sum(self.lengths.values()),
            },
            "options": options.recorded(),
            "model": KINGDOMS[weighed.kingdom],
            "model_reason": weighed.why,
            "model_version": reads.model.version,
            "clade": weighed.clade.name,
            "lineage": list(weighed.clade.lineage),
            "completeness": _completeness(families),
            "genes": len(genes),
            "evidence": dict(sorted(Counter(gene.evidence for gene in genes).items())),
            "families": len({gene.family for gene in genes} - {""}),
            "rejected": len(rejected),
        }
        annotation = Annotation(
            self._table(loci, columns),
            families,
            self._table(rejected, naming.REJECTED),
            summary,
            genes=loci,
            misses=rejected,
            consensus=[_consensus(gene) for gene in genes],
            calls=[gene.call for gene in genes],
        )
        return self._with_counts(annotation, genes, counted) if counted else annotation

    def candidates(self, hits: Iterable[Hit], genes: Sequence[Locus]) -> Table:
        return self._table(self._labelled(candidates.candidates(hits, genes)), candidates.COLUMNS)

    def _labelled(self, loci: list[Locus]) -> list[Locus]:
        if not self.overlap:
            return loci
        return with_column(loci, "overlaps", (naming.overlaps(each, self.overlap) for each in loci))

    def _table(self, loci: Sequence[Locus], columns: Iterable[str]) -> Table:
        return Table.of_loci(
            loci, list(dict.fromkeys([*columns, *["overlaps"] * bool(self.overlap)]))
        )

    def _with_counts(
        self, annotation: Annotation, genes: list[Gene], counted: Counted
    ) -> Annotation:
        for message in counted.warnings:
            warnings.warn(message, stacklevel=2)
        counts = list(counted.counts.items())
        if self.options.known:
            names: dict[str, dict[str, None]] = {}
            for gene in genes:
                for side, found in naming.known_arms(gene, self.known).items():
                    names.setdefault(gene.locus.arm_sequence(side), {}).update(dict.fromkeys(found))
            rows = counted.counts["sequence"]
            counts.insert(3, ("known", [",".join(names.get(row, ())) for row in rows]))
        libraries = Table.of_columns(counted.libraries)
        return replace(
            annotation,
            summary=annotation.summary | {"libraries": libraries, "warnings": counted.warnings},
            counts=Table.of_columns(dict(counts)),
            isomirs=Table.of_columns(counted.isomirs),
            libraries=libraries,
            stacks=counted.stacks,
            read_lengths=counted.lengths,
        )


def _families(genes: Sequence[Gene], weighed: Weighed, library: Library | None) -> Table:
    found = Counter(gene.family for gene in genes if gene.family)
    expected = {library.families[at] for at in np.flatnonzero(weighed.clade.expected) if library}
    rows = (
        (
            name,
            found[name],
            name in expected,
            ("missing", "single", "multiplied")[min(found[name], 2)],
        )
        for name in sorted(expected | found.keys(), key=naming.by_number)
    )
    return Table(("family", "loci", "expected", "status"), rows)


def _completeness(families: Table) -> dict[str, int]:
    """Of the families that are expected."""
    counts = Counter(row["status"] for row in families if row["expected"])
    statuses = {status: counts[status] for status in ("single", "multiplied", "missing")}
    return {"expected": counts.total(), **statuses}


def _consensus(gene: Gene) -> str:
    """The base of its family's profile at each base of a gene, or `-`; empty with no family."""
    if gene.candidate is None or not gene.has_family:
        return ""
    match, locus = gene.candidate.match, gene.locus
    first = match.hairpin.span.within(locus.span, locus.strand).start
    shown: str = "-" * first + match.consensus[max(-first, 0) :]
    return shown.ljust(locus.span.length, "-")[: locus.span.length]

"""An annotation: its tables, and the files that it is written as."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, BinaryIO, Self

from mirsift._io.files import StrPath
from mirsift._io.table_writer import TableWriter
from mirsift._wording import counted
from mirsift.annotation.folder import CANDIDATES, Folder, Writer, claimed
from mirsift.annotation.reads import Call
from mirsift.loci import Locus, table, write_loci


class Table(list[dict[str, Any]]):
    """A list of rows, each a dict, as in the file. `pandas.DataFrame(table)` takes it."""

    def __init__(self, columns: Iterable[str] = (), rows: Iterable[Iterable[Any]] = ()) -> None:
        self.columns = list(columns)
        super().__init__(dict(zip(self.columns, row, strict=True)) for row in rows)

    @classmethod
    def of_columns(cls, columns: Mapping[str, Sequence[Any]]) -> Self:
        return cls(columns, zip(*columns.values(), strict=True))

    @classmethod
    def of_loci(cls, loci: Iterable[Locus], columns: Sequence[str]) -> Self:
        return cls(columns, table.rows(loci, columns))

    def write(self, out: BinaryIO) -> None:
        rows = [[row[name] for name in self.columns] for row in self]
        TableWriter(out, self.columns).write_rows(rows)


@dataclass(frozen=True, repr=False)
class Annotation:
    """What `mirsift.annotate` found. Each table is as its file, so positions count from 1.

    Attributes:
        loci: the genes, as in `mirnas.tsv`.
        families, rejected: as in the files of those names.
        counts, isomirs, libraries: likewise; empty without reads.
        candidates: likewise; empty unless they were asked for.
        summary: versions, options and totals, as in `summary.json`.
    """

    loci: Table
    families: Table
    rejected: Table
    summary: dict[str, Any]
    counts: Table = field(default_factory=Table)
    isomirs: Table = field(default_factory=Table)
    libraries: Table = field(default_factory=Table)
    candidates: Table = field(default_factory=Table)
    #: The genes and the near misses as records. For the report, each gene's consensus, call and
    #: stack of reads, and each library's reads by length.
    genes: Sequence[Locus] = ()
    misses: Sequence[Locus] = ()
    consensus: Sequence[str] = ()
    calls: Sequence[Call | None] = ()
    stacks: Sequence[Sequence[tuple[int, str, int]]] = ()
    read_lengths: Mapping[str, Sequence[int]] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Annotation of {len(self.loci):,} genes>"

    @property
    def is_vetted(self) -> bool:
        """Whether its loci were given, rather than found."""
        return self.summary["options"]["loci"] is not None

    @property
    def headline(self) -> str:
        """Such as `8 miRNA genes`."""
        noun = ("vetted locus", "vetted loci") if self.is_vetted else ("miRNA gene", "miRNA genes")
        return counted(len(self.loci), *noun)

    def write(self, folder: StrPath) -> None:
        """Write the files of `mirsift annotate`. An earlier result there is replaced."""
        with claimed(folder) as target:
            self.write_into(target)

    def write_into(self, folder: Folder) -> None:
        from mirsift.report.annotation import write_report
        from mirsift.report.multiqc import write_multiqc

        arms = [arm for gene in self.genes for arm in gene.arms() if arm.sequence]
        comments = [f"miRNA genes: mirsift {self.summary['mirsift']}"]
        tables = {
            "mirnas.tsv": self.loci,
            "families.tsv": self.families,
            "rejected.tsv": self.rejected,
            "counts.tsv": self.counts,
            "isomirs.tsv": self.isomirs,
            "libraries.tsv": self.libraries,
            CANDIDATES: self.candidates,
        }
        files: dict[str, Writer] = {
            **{name: each.write for name, each in tables.items() if each.columns},
            "mirnas.gff3": partial(write_loci, self.genes, format="gff3", comments=comments),
            "precursors.fa": partial(write_loci, self.genes, format="fasta"),
            "mature.fa": partial(write_loci, arms, format="fasta"),
            "report.html": partial(write_report, self),
            "mirsift_mqc.json": partial(write_multiqc, self),
        }
        folder.write(files, self.summary)

"""The tables of counts: by sequence, by isomiR and by library."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mirsift._core import reads as core
from mirsift._core.sequence import Batch
from mirsift.annotation.reads.calls import Interval
from mirsift.annotation.reads.fates import described
from mirsift.loci.names import unique

type Columns = dict[str, list[Any]]

# The distinct reads that are kept to draw each of a gene's two stacks.
STACKED = 15


@dataclass(frozen=True)
class Gene:
    """A gene to count. Its arms count from the start of `sequence`; all runs 5' to 3'."""

    name: str
    sequence: str
    before: str
    after: str
    arm_5p: Interval | None
    arm_3p: Interval | None
    mature_arm: str
    arm_names: tuple[str, str]


@dataclass(frozen=True)
class Counted:
    """
    Attributes:
        counts, isomirs, libraries: the columns of each table, in order.
        reads: for each gene, all reads on it. Paralogues share theirs.
        stacks: for each gene, its most abundant reads: offset in its sequence, bases and count.
        lengths: for each library, its reads by the length of their insert, from 0.
    """

    counts: Columns
    isomirs: Columns
    libraries: Columns
    reads: list[int]
    stacks: list[list[tuple[int, str, int]]]
    lengths: dict[str, list[int]]
    warnings: list[str]


def counted(
    placed: core.Placed,
    genes: Sequence[Gene],
    summaries: dict[str, core.Summary],
    files: dict[str, list[str]],
    umi_dedup: bool,
) -> Counted:
    windows = Batch([gene.before + gene.sequence + gene.after for gene in genes])
    table, arms = _rows(genes)
    variants, by_variant, fates = placed.count(windows, arms)
    rows = np.array([variant[0] for variant in variants], dtype=np.intp)
    by_row = np.zeros((len(table["name"]), len(summaries)), dtype=np.int64)
    np.add.at(by_row, rows, by_variant)

    order = np.lexsort((-by_variant.sum(axis=1, dtype=np.int64), rows))
    ranked = [variants[index] for index in order]
    isomirs: Columns = {
        "name": [table["name"][row] for row, *_ in ranked],
        "sequence": [read for _, read, *_ in ranked],
        "shift_5p": [shift for _, _, shift, *_ in ranked],
        "shift_3p": [shift for *_, shift, _, _ in ranked],
        "tail": [read[len(read) - tail :] for _, read, *_, tail, _ in ranked],
        "mismatch": [None if at is None else at + 1 for *_, at in ranked],
    }
    loci = [(len(gene.before), len(gene.before) + len(gene.sequence)) for gene in genes]
    piles = placed.piles(windows, loci, STACKED)
    libraries, warnings = described(summaries, fates, files, umi_dedup)
    return Counted(
        counts=table | dict(zip(summaries, by_row.T.tolist(), strict=True)),
        isomirs=isomirs | dict(zip(summaries, by_variant[order].T.tolist(), strict=True)),
        libraries=libraries,
        reads=[total for total, _ in piles],
        stacks=[
            sorted((at - start, read, count) for at, read, count in reads)
            for (start, _), (_, reads) in zip(loci, piles, strict=True)
        ],
        lengths={name: summary.lengths for name, summary in summaries.items()},
        warnings=warnings,
    )


def _rows(genes: Sequence[Gene]) -> tuple[Columns, list[tuple[int, int, Interval]]]:
    """A row for each distinct sequence of an arm; and each arm's row, gene and place."""
    rows: dict[str, int] = {}
    owners: list[list[tuple[str, str]]] = []
    arms = []
    for index, gene in enumerate(genes):
        for name, arm in zip(gene.arm_names, (gene.arm_5p, gene.arm_3p), strict=True):
            if arm is None or arm[0] >= arm[1]:
                continue
            sequence = gene.sequence[slice(*arm)].upper().replace("T", "U")
            if (row := rows.setdefault(sequence, len(rows))) == len(owners):
                owners.append([])
            owners[row].append((gene.name, name))
            arms.append((row, index, (len(gene.before) + arm[0], len(gene.before) + arm[1])))
    names = unique(name for (_, name), *_ in owners)
    loci = [",".join(dict.fromkeys(gene for gene, _ in shared)) for shared in owners]
    return {"name": names, "sequence": list(rows), "loci": loci}, arms

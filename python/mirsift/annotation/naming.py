"""Genes as loci: their names, clusters and copies, and the other columns of their tables."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from mirsift.annotation.genes import Gene
from mirsift.folding import fold
from mirsift.loci import Locus, Span
from mirsift.loci.intervals import Annotation
from mirsift.loci.locus import SIDES
from mirsift.loci.names import unique
from mirsift.scanning.known import Known

#: Genes on one strand that lie this near are a cluster, as in miRBase.
CLUSTER_GAP = 10_000
# A known mature may start or end this far outside the arm that it names.
_KNOWN_SLACK = 4

_PLACE = ("seqid", "start", "end", "strand")
_ARMS = ("start_5p", "end_5p", "start_3p", "end_3p", "sequence_5p", "sequence_3p")
#: The columns that every table of genes has, and those that an option adds.
COLUMNS = (
    *("id", "name", *_PLACE, "score", "evidence", "family", "sequence", "structure", "mfe"),
    *(*_ARMS, "mature_arm", "seed", "cluster", "copies", "log_odds"),
)
OPTIONAL = ("reads", "criteria", "known", "overlaps", "reason")
REJECTED = ("id", *_PLACE, "score", "family", "reason", "sequence")


def check_prefix(species: str | None) -> None:
    if species is not None and not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,39}", species, re.ASCII):
        raise ValueError(
            f"the species must be a short prefix for names, such as Dme, not {species!r}: "
            "use letters and digits"
        )


def in_order(genes: Iterable[Gene], lengths: Mapping[str, int]) -> list[Gene]:
    """By sequence, as in the genome, and then by position."""
    genes = list(genes)
    used = {gene.locus.seqid for gene in genes}
    order = {name: number for number, name in enumerate(lengths) if name in used}
    return sorted(genes, key=lambda g: (order[g.locus.seqid], g.locus.span, g.locus.strand))


def new_names(genes: Sequence[Gene], species: str | None) -> list[str]:
    """The prefix, the family or `novel`, and a number that counts along the genome."""
    prefix, numbers, names = f"{species.rstrip('-')}-" if species else "", Counter[str](), []
    for gene in genes:
        stem = re.sub(r"[^\w.-]", "_", gene.family.removeprefix(prefix)) or "novel"
        numbers[stem] += 1
        names.append(f"{prefix}{stem}_{numbers[stem]}")
    return names


def describe(genes: Sequence[Gene], names: Sequence[str], threads: int) -> list[Locus]:
    """The genes, which are in order, with the further ones of `COLUMNS`."""
    loci = [gene.locus for gene in genes]
    folded, clusters = fold([locus.sequence for locus in loci], n_jobs=threads), _clusters(loci)
    precursors = [_precursor(gene) for gene in genes]
    copies, ids = Counter(precursors), unique(locus.id for locus in loci)
    described = []
    for at, gene in enumerate(genes):
        mature = gene.locus.arm_sequence(gene.mature_arm) if gene.mature_arm else ""
        columns = {
            "evidence": gene.evidence,
            "family": gene.family,
            "structure": folded.structures[at],
            "mfe": float(folded.energies[at]),
            "mature_arm": gene.mature_arm,
            "seed": mature[1:8],
            "cluster": clusters.get(at, ""),
            "copies": copies[precursors[at]],
            "log_odds": round(gene.log_odds, 1) if gene.candidate or gene.call else None,
        }
        own = {k: v for k, v in gene.locus.columns.items() if k not in (*COLUMNS, *OPTIONAL)}
        described.append(
            replace(gene.locus, id=ids[at], name=names[at], score=gene.score, columns=own | columns)
        )
    return described


def with_column(loci: Iterable[Locus], name: str, values: Iterable[Any]) -> list[Locus]:
    pairs = zip(loci, values, strict=True)
    return [replace(locus, columns={**locus.columns, name: value}) for locus, value in pairs]


def known_arms(gene: Gene, known: Known) -> dict[str, list[str]]:
    """The known matures that match at each arm."""
    stretch = gene.stretch
    return {
        side: known.names(stretch.cut(stretch.widened(arm, _KNOWN_SLACK)))
        for side in SIDES
        if (arm := gene.locus.arm(side)) and stretch.span.holds(arm)
    }


def known_names(gene: Gene, known: Known) -> str:
    """The known matures anywhere in a gene, those at its mature arm first."""
    whole = gene.stretch.cut(gene.stretch.widened(gene.locus.span, _KNOWN_SLACK))
    first = known_arms(gene, known).get(gene.mature_arm, [])
    return ",".join(dict.fromkeys([*first, *known.names(whole)]))


def overlaps(locus: Locus, annotations: Iterable[Annotation]) -> str:
    labels = (
        str(f) or "feature" for each in annotations for f in each.touching(locus.seqid, locus.span)
    )
    return ",".join(dict.fromkeys(labels))


def _precursor(gene: Gene) -> str:
    """Its sequence from cut to cut, or all of it if an arm is missing."""
    locus = gene.locus
    if not (locus.arm_5p and locus.arm_3p):
        return locus.sequence
    ends = (*locus.arm_5p, *locus.arm_3p)
    return gene.stretch.cut(Span(min(ends), max(ends)))


def _clusters(loci: Sequence[Locus]) -> dict[int, str]:
    """The cluster of each locus that is in one, by its index."""
    runs: list[list[int]] = []
    for _, same in groupby(enumerate(loci), lambda pair: pair[1].seqid):
        last: dict[str, list[int]] = {}
        for at, locus in same:
            run = last.get(locus.strand)
            if run is None or locus.span.start - loci[run[-1]].span.end > CLUSTER_GAP:
                runs.append(run := [])
                last[locus.strand] = run
            run.append(at)
    several = (run for run in runs if len(run) > 1)
    return {at: f"cluster_{number}" for number, run in enumerate(several, 1) for at in run}


def by_number(name: str) -> list[tuple[str, int]]:
    """A key that sorts `Mir-9` before `Mir-10`."""
    return [(text, int(digits or 0)) for text, digits in re.findall(r"(\D*)(\d{0,18})", name)]

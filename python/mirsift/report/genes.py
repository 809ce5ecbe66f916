"""The genes and the near misses of an annotation, as records for its page."""

import math
from collections.abc import Mapping, Sequence
from string.templatelib import Template
from typing import TYPE_CHECKING, Any, NamedTuple

from mirsift.annotation import naming
from mirsift.folding import fold
from mirsift.loci.locus import SIDES, Locus
from mirsift.report.markup import counted
from mirsift.report.page import hairpin

if TYPE_CHECKING:
    from mirsift.annotation.result import Annotation


class Evidence(NamedTuple):
    label: str
    meaning: str


EVIDENCE = {
    "family,reads": Evidence("family and reads", "Of a known family, and cut like a miRNA."),
    "family": Evidence("family", "Of a known family, but no reads show that it is processed."),
    "reads": Evidence("reads", "Cut like a miRNA, but of no known family. It may be new."),
    "none": Evidence("no support", "Neither a family nor the reads support it."),
}
#: A gene with a lower score is pointed out.
SURE = 0.9
#: The sets of genes that can be picked out.
TAGS = {
    "criteria": "meeting published criteria",
    "unsure": f"with a score below {SURE}",
    "copies": "with identical copies",
    "cluster": "in a cluster",
    "known": "with a known mature",
    "unknown": "with no known mature",
    "overlaps": "overlapping a feature",
}
# For each published set of criteria: the models that it applies to, and what it asks for.
_CRITERIA = {
    "MirGeneDB": (
        ("animal",),
        "Reads of both arms, with uniform 5\u2032 ends; 3\u2032 overhangs of about 2 nt; "
        "16 pairs in the duplex; a loop of 8 nt or more. Fromm et al. 2015.",
    ),
    "Axtell-Meyers": (
        ("plant",),
        "Reads of both arms, which are 75% of the hairpin's; 3\u2032 overhangs of about 2 nt; at "
        "most 5 mismatches; a mature of 20 to 24 nt, seen in two libraries, or in four if it is "
        "over 22 nt; at most 300 nt in all. Axtell and Meyers 2018.",
    ),
    "miRScore": (
        ("animal", "plant"),
        "Reads of both arms, which are 75% of the hairpin's, with 10 in one library; 3\u2032 "
        "overhangs of about 2 nt; at most 7 mismatches in animals or 5 in plants. "
        "Vanek et al. 2025.",
    ),
}
_FACTS = {
    "mature": "Mature",
    "star": "Star",
    "seed": "Seed",
    "likeness": "Like its family",
    "precursor": "Precursor",
    "copies": "Identical copies",
    "known": "Known as",
    "overlaps": "Overlaps",
}
# Where a longer precursor has no arm and no read, the drawing of its stack leaves out bases.
_WIDEST_STACK = 110
_BESIDE_GAP = 8
_SHORTEST_GAP = 16

type Stack = Sequence[tuple[int, str, int]]


def facts(annotation: Annotation) -> dict[str, str]:
    """The label of each field that a gene's view lists. The user's own columns come last."""
    return _FACTS | _own_columns(annotation)


def records(annotation: Annotation) -> list[dict[str, Any]]:
    libraries, own = [row["library"] for row in annotation.libraries], _own_columns(annotation)
    counts = {row["sequence"]: row for row in annotation.counts}
    stacks = annotation.stacks or [()] * len(annotation.genes)
    found = []
    for gene, consensus, stack in zip(annotation.genes, annotation.consensus, stacks, strict=True):
        columns, record = gene.columns, hairpin(gene)
        rows = [counts.get(gene.arm_sequence(side)) for side in SIDES]
        odds, evidence = columns["log_odds"], EVIDENCE[columns["evidence"]]
        record |= {
            "name": gene.name,
            "odds": odds if odds is not None and math.isfinite(odds) else None,
            "evidence": columns["evidence"],
            "support": evidence.label,
            "verdict": _sentence(columns.get("reason")) or evidence.meaning,
            "family": columns["family"],
            "cluster": columns["cluster"],
            "reads": columns.get("reads"),
            "criteria": _listed(columns.get("criteria")),
            "tags": _tags(gene),
            "mature_arm": columns["mature_arm"],
            "consensus": consensus,
            "stack": stack,
            "stacked": _stacked(stack, columns.get("reads", 0)),
            "gap": _gap(gene, stack),
            "counts": [[row[name] for name in libraries] if row else None for row in rows],
            "shared": _shared(gene, rows),
            **_facts(gene, consensus),
            **{key: _text(columns.get(column)) for key, column in own.items()},
        }
        found.append(record)
    return found


def near_misses(annotation: Annotation) -> list[dict[str, Any]]:
    rows = annotation.rejected
    structures = fold([row["sequence"] for row in rows], n_jobs=1).structures
    return [
        {
            "id": row["id"],
            "seqid": row["seqid"],
            "start": row["start"] - 1,
            "score": row["score"],
            "sequence": row["sequence"],
            "structure": structure,
            "arms": [],
            "family": row["family"] or "",
            "source": "family" if row["family"] else "reads",
            "reason": _sentence(row["reason"]),
            "overlaps": _listed(row.get("overlaps")),
        }
        for row, structure in zip(rows, structures, strict=True)
    ]


def criteria(annotation: Annotation) -> list[Template]:
    """A line for each set that applies. The page marks those that a gene meets."""
    return [
        t'<li data-set="{name}"><b>{name}</b> <i></i><small>{meaning}</small>'
        for name, (models, meaning) in _CRITERIA.items()
        if annotation.summary["model"] in models
    ]


def _own_columns(annotation: Annotation) -> dict[str, str]:
    ours = {*naming.COLUMNS, *naming.OPTIONAL, "name_5p", "name_3p"}
    names = [name for name in annotation.loci.columns if name not in ours]
    return {f"own{number}": name for number, name in enumerate(names)}


def _tags(gene: Locus) -> list[str]:
    columns = gene.columns
    holds = {
        "unsure": columns["evidence"] != "none" and (gene.score or 0) < SURE,
        "copies": columns["copies"] > 1,
        "unknown": columns.get("known") == "",
    }
    return [tag for tag in TAGS if holds.get(tag, columns.get(tag))]


def _facts(gene: Locus, consensus: str) -> dict[str, str]:
    columns = gene.columns
    mature = columns["mature_arm"]
    arms = {side: f"{bases} ({side})" for side in SIDES if (bases := gene.arm_sequence(side))}
    pairs = [a == b for a, b in zip(consensus, gene.sequence, strict=False) if a != "-"]
    likeness = f"{sum(pairs)} of {len(pairs)} aligned bases are as in the consensus"
    return {
        "mature": arms.pop(mature, "") if mature else " or ".join(arms.values()),
        "star": "".join(arms.values()) if mature else "",
        "seed": columns["seed"],
        "likeness": likeness if pairs else "",
        "precursor": f"{len(gene.sequence):,} nt, folding at {columns['mfe']:.1f} kcal/mol",
        "copies": f"{columns['copies']:,}, with this one" if columns["copies"] > 1 else "",
        "known": _listed(columns.get("known")),
        "overlaps": _listed(columns.get("overlaps")),
    }


def _stacked(stack: Stack, reads: int) -> str:
    """What the drawing holds of a gene's reads."""
    shown = sum(count for *_, count in stack)
    if not stack:
        return "No reads lie on it."
    if shown >= reads:
        return f"{counted(reads, 'read')}, from all libraries."
    return (
        f"The {len(stack)} commonest sequences: {shown:,} of {reads:,} reads, from all libraries."
    )


def _gap(gene: Locus, stack: Stack) -> tuple[int, int] | None:
    """The bases that the drawing of a stack leaves out, if any."""
    if len(gene.sequence) <= _WIDEST_STACK:
        return None
    arms = (arm.span.within(gene.span, gene.strand) for arm in gene.arms())
    used = [(arm.start, arm.stop) for arm in arms] + [(at, at + len(read)) for at, read, _ in stack]
    reached, free = 0, []
    for start, end in [*sorted(used), (len(gene.sequence), len(gene.sequence))]:
        free.append((reached + _BESIDE_GAP, start - _BESIDE_GAP))
        reached = max(reached, end)
    start, end = max(free, key=lambda gap: gap[1] - gap[0])
    return (start, end) if end - start >= _SHORTEST_GAP else None


def _shared(gene: Locus, rows: Sequence[Mapping[str, Any] | None]) -> str:
    """Names the row of `counts.tsv` of each arm that other genes have too."""
    return " ".join(
        f"Other genes have the same {side} arm, and all share the row {row['name']} of counts.tsv."
        for side, row in zip(SIDES, rows, strict=True)
        if row and row["loci"] != gene.name
    )


def _sentence(reason: str | None) -> str:
    """A reason that starts with a name, such as `miR-K12-2`, keeps its case."""
    if not reason:
        return ""
    return (reason[0].upper() if reason.split()[0].isalpha() else reason[0]) + f"{reason[1:]}."


def _listed(cell: str | None) -> str:
    return (cell or "").replace(",", ", ")


def _text(cell: object) -> str:
    return "" if cell is None else str(cell)

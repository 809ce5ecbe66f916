"""The genes and the near misses of an annotation, as records for its page."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from string.templatelib import Template
from typing import TYPE_CHECKING, Any, NamedTuple

from mirsift._wording import counted
from mirsift.annotation import naming
from mirsift.annotation.reads import Call
from mirsift.annotation.reads.criteria import Criterion, published
from mirsift.folding import fold
from mirsift.loci.locus import SIDES, Locus
from mirsift.report.page import hairpin

if TYPE_CHECKING:
    from mirsift.annotation.result import Annotation


class Evidence(NamedTuple):
    label: str
    meaning: str


EVIDENCE = {
    "family,reads": Evidence(
        "family and reads", "Of a known family, and reads show that it is processed."
    ),
    "family": Evidence("family", "Of a known family, but no reads show that it is processed."),
    "reads": Evidence("reads", "Of no known family, but reads show that it is processed."),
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
_SIGNS = {True: "y", False: "n", None: "?"}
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
    for gene, consensus, call, stack in zip(
        annotation.genes, annotation.consensus, annotation.calls, stacks, strict=True
    ):
        columns, record = gene.columns, hairpin(gene, gene.columns["structure"])
        rows = [counts.get(gene.arm_sequence(side)) for side in SIDES]
        odds = columns["log_odds"]
        record |= {
            "name": gene.name,
            "odds": odds if odds is not None and math.isfinite(odds) else None,
            "evidence": columns["evidence"],
            "support": EVIDENCE[columns["evidence"]].label,
            "verdict": _verdict(gene, call),
            "family": columns["family"],
            "cluster": columns["cluster"],
            "reads": columns.get("reads"),
            "criteria": _listed(columns.get("criteria")),
            "checks": _checks(call if "reads" in columns["evidence"] else None),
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
    # A stack that no hairpin holds has the same place for both arms.
    misses = [
        replace(miss, arm_5p=None, arm_3p=None) if miss.arm_5p == miss.arm_3p else miss
        for miss in annotation.misses
    ]
    structures = fold([miss.sequence for miss in misses], n_jobs=1).structures
    return [
        hairpin(miss, structure)
        | {
            "family": miss.columns["family"] or "",
            "source": "family" if miss.columns["family"] else "reads",
            "reads": miss.columns["reads"],
            "reason": _sentence(miss.columns["reason"]),
            "overlaps": _listed(miss.columns.get("overlaps")),
        }
        for miss, structure in zip(misses, structures, strict=True)
    ]


def checklists(annotation: Annotation) -> list[Template]:
    """A list for each published set. The page marks it from a gene's `criteria` and `checks`."""
    items = {each: t'<li data-check="{at}">{each.value}' for at, each in enumerate(Criterion)}
    return [
        t'<div><b>{name}</b> <i data-set="{name}"></i><small>{source}</small>'
        t"<ul>{map(items.get, criteria)}</ul></div>"
        for name, source, criteria in published(annotation.summary["model"] == "plant")
    ]


def _checks(call: Call | None) -> str:
    """A sign for each `Criterion`."""
    return "".join(_SIGNS[call.checks.get(each) if call else None] for each in Criterion)


def _verdict(gene: Locus, call: Call | None) -> str:
    columns = gene.columns
    if columns["evidence"] == "family" and call and call.reason:
        return f"Of a known family, but its reads add no support: {call.reason}."
    return _sentence(columns.get("reason")) or EVIDENCE[columns["evidence"]].meaning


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
        f"The commonest sequences of each side: {shown:,} of {reads:,} reads, from all libraries."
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
    """A name such as `miR-K12-2` keeps its case, and no full stop follows a strand."""
    if not reason:
        return ""
    first = reason[0].upper() if reason.split()[0].isalpha() else reason[0]
    return first + reason[1:] + "." * (not reason.endswith((":+", ":-")))


def _listed(cell: str | None) -> str:
    return (cell or "").replace(",", ", ")


def _text(cell: object) -> str:
    return "" if cell is None else str(cell)

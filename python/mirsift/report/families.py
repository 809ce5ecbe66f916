"""The families of an annotation: how complete they are, and each by name."""

from collections import Counter
from collections.abc import Mapping
from string.templatelib import Template
from typing import TYPE_CHECKING, Any

from mirsift._wording import counted
from mirsift.report.parts import Share, bar, link, swatch

if TYPE_CHECKING:
    from mirsift.annotation.result import Annotation

_STATUSES = {"single": "with one gene", "multiplied": "with several genes", "missing": "missing"}
# With a smaller share of its clade's families, a genome is said to look incomplete.
_COMPLETE = 0.8


def completeness(annotation: Annotation) -> Template:
    summary = annotation.summary
    counts, clade = summary["completeness"], summary["clade"]
    expected = counts["expected"]
    if not expected:
        return t"<p>No clade was recognised, so there is no list of families to expect.</p>"
    present = expected - counts["missing"]
    shares = [Share(key, label, counts[key]) for key, label in _STATUSES.items()]
    rows = [
        t"<li><b>{amount:,}</b><span>{swatch(key)}{label}</span>" for key, label, amount in shares
    ]
    caution = (
        t'<p class="warning">Many are missing, as is usual with part of a genome, a fragmented '
        t"assembly, or a lineage that has lost families.</p>"
    )
    others = counted(summary["families"] - present, "further family", "further families")
    return (
        t'<p class="figure"><b>{present / expected:.0%}</b> {present:,} of the {expected:,} '
        t"families expected in {clade}</p>{bar(shares)}"
        t'<ul class="tally">{rows}</ul>{caution if present < _COMPLETE * expected else None}'
        t'<p class="links"><a href="#families">Each family by name</a>'
        t"{t'<span>{others} found</span>' if summary['families'] > present else None}</p>"
    )


def groups(annotation: Annotation) -> list[Template]:
    """A section for those expected and found, for those missing, and for the others."""
    rows, clade = annotation.families, annotation.summary["clade"]
    misses = Counter(row["family"] for row in annotation.rejected)
    has_clade = any(row["expected"] for row in rows)
    parts = [
        (
            f"Expected in {clade}, and found",
            "Click a family to list its genes.",
            [row for row in rows if row["expected"] and row["loci"]],
        ),
        (
            f"Expected in {clade}, but missing",
            "A family with a near miss may have decayed, or be broken in the assembly.",
            [row for row in rows if not row["loci"]],
        ),
        (
            f"Found, though not expected throughout {clade}" if has_clade else "Found",
            "Click a family to list its genes.",
            [row for row in rows if not row["expected"]],
        ),
    ]
    return [
        t'<section><h2>{title} ({len(members):,})</h2><p>{note}</p><div class="chips">'
        t"{[_chip(row, misses[row['family']]) for row in members]}</div></section>"
        for title, note, members in parts
        if members
    ] or [t"<section><p>No family was found, and none is expected.</p></section>"]


def _chip(row: Mapping[str, Any], misses: int) -> Template:
    name = row["family"]
    if row["loci"]:
        genes = t" <small>{row['loci']:,} genes</small>" if row["loci"] > 1 else None
        return t'<a href="{link("genes", family=name)}">{name}{genes}</a>'
    if misses:
        near = counted(misses, "near miss", "near misses")
        return (
            t'<a class="near" href="{link("misses", family=name)}">{name} <small>{near}</small></a>'
        )
    return t"<span>{name}</span>"

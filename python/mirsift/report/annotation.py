"""The page that shows an annotation."""

from collections import Counter
from collections.abc import Iterable, Mapping
from string.templatelib import Template
from typing import TYPE_CHECKING, BinaryIO

from mirsift.annotation.naming import by_number
from mirsift.report import families, genes, libraries, overview
from mirsift.report.markup import filled, static
from mirsift.report.page import page

if TYPE_CHECKING:
    from mirsift.annotation.result import Annotation


def write_report(annotation: Annotation, out: BinaryIO) -> None:
    """The same annotation gives the same bytes, with or without its candidates."""
    summary, title = annotation.summary, overview.genome_name(annotation)
    facts, records = genes.facts(annotation), genes.records(annotation)
    misses = genes.near_misses(annotation)
    tags = Counter(tag for record in records for tag in record["tags"])
    body = filled(
        "annotation.html",
        pager=static("pager.html"),
        heading=f"{annotation.headline} in {title}",
        method=overview.method(annotation),
        # The style sheet hides what such an annotation cannot have.
        kind="no-reads " * (not annotation.libraries) + "vetted" * annotation.is_vetted,
        gene_count=f"{len(records):,}",
        family_count=f"{summary['families']:,}",
        miss_count=f"{len(misses):,}",
        failures=libraries.failures(annotation),
        evidence=overview.evidence(annotation, tags),
        completeness=families.completeness(annotation),
        libraries=libraries.table(annotation),
        run=overview.run(annotation),
        families=families.groups(annotation),
        evidences=_options(
            {k: v.label for k, v in genes.EVIDENCE.items() if k in summary["evidence"]}
        ),
        tags=_options({key: label for key, label in genes.TAGS.items() if tags[key]}),
        gene_families=_families(annotation.loci),
        miss_families=_families(annotation.rejected),
        facts=(t'<div><dt>{label}<dd data-show="{key}"></div>' for key, label in facts.items()),
        checklists=genes.checklists(annotation),
        counts=libraries.count_rows(annotation),
    )
    lists = {"genes": records, "misses": misses}
    text = page(title, body, lists, ["annotation.css"], ["annotation.js"])
    out.write(text.encode(errors="replace"))


def _options(labels: Mapping[str, str]) -> list[Template]:
    return [t'<option value="{value}">{label}</option>' for value, label in labels.items()]


def _families(rows: Iterable[Mapping[str, str]]) -> list[Template]:
    names = {row["family"]: row["family"] for row in rows if row["family"]}
    return _options({name: name for name in sorted(names, key=by_number)})

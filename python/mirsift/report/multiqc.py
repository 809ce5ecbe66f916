"""An annotation's figures as a table of MultiQC's custom content."""

import json
import re
from typing import TYPE_CHECKING, Any, BinaryIO

from mirsift.report.libraries import commonest_length
from mirsift.report.overview import genome_name

if TYPE_CHECKING:
    from mirsift.annotation.result import Annotation

_WHOLE = {"format": "{:,.0f}", "min": 0}
_PERCENT = {"suffix": "%", "min": 0, "max": 100}
_STATUS = {"cond_formatting_rules": {"pass": [{"s_eq": "ok"}], "fail": [{"s_eq": "failed"}]}}
# Each column's title, description and format.
_COLUMNS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "status": ("Status", "A library fails if few reads hold an insert of 18 to 30 nt", _STATUS),
    "reads": ("Reads", "All reads", _WHOLE),
    "adapter": ("Adapter", "The adapter that was trimmed", {}),
    "length": ("Length", "The commonest length of an insert", _WHOLE | {"suffix": " nt"}),
    "too_short": ("Too short", "Reads that are too short, such as adapter dimers", _PERCENT),
    "placed": ("Placed", "Usable reads that have a place in the genome", _PERCENT),
    "mirna": ("In miRNAs", "Reads that are counted for a miRNA", _PERCENT),
    "detected": ("miRNAs", "Mature and star sequences with a read", _WHOLE),
    "genes": ("Genes", "miRNA genes", _WHOLE),
    "families": ("Families", "Families with a gene", _WHOLE),
    "complete": ("Complete", "Families of the nearest clade that are present", _PERCENT),
}


def write_multiqc(annotation: Annotation, out: BinaryIO) -> None:
    """A row for each library; with no reads, one for the genome."""
    kind = "libraries" if annotation.libraries else "genomes"
    rows = _libraries(annotation) or _genome(annotation)
    headers = {
        key: {"title": title, "description": description, **shown}
        for key, (title, description, shown) in _COLUMNS.items()
        if any(key in row for row in rows.values())
    }
    content = {
        "id": f"mirsift_{kind}",
        "parent_id": "mirsift",
        "parent_name": "mirsift",
        "parent_description": "Finds, names and counts miRNA genes.",
        "section_name": kind.capitalize(),
        "plot_type": "table",
        "pconfig": {"id": f"mirsift_{kind}_table", "title": f"mirsift: {kind}"},
        "headers": headers,
        "data": {_sample(name): row for name, row in rows.items()},
    }
    out.write(f"{json.dumps(content, indent=2)}\n".encode())


def _sample(name: str) -> str:
    """MultiQC puts names in its page as they are, so signs of markup are percent-encoded."""
    return re.sub(r"""[<>"'&]""", lambda sign: f"%{ord(sign[0]):X}", name)


def _libraries(annotation: Annotation) -> dict[str, dict[str, object]]:
    return {
        (name := row["library"]): {
            "status": row["status"],
            "reads": row["reads"],
            "adapter": row["adapter"],
            "length": commonest_length(annotation.read_lengths[name]),
            "too_short": _percent(row["too_short"], row["reads"]),
            "placed": _percent(row["placed_share"], 1),
            "mirna": _percent(row["mirna"], row["reads"]),
            "detected": sum(counts[name] > 0 for counts in annotation.counts),
        }
        for row in annotation.libraries
    }


def _genome(annotation: Annotation) -> dict[str, dict[str, object]]:
    summary = annotation.summary
    row = {"genes": summary["genes"], "families": summary["families"]}
    if expected := summary["completeness"]["expected"]:
        row["complete"] = _percent(expected - summary["completeness"]["missing"], expected)
    return {genome_name(annotation): row}


def _percent(part: float, whole: float) -> float:
    return round(100 * part / max(whole, 1), 2)

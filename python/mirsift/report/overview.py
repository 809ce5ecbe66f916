"""What an annotation found, and how it was made."""

from collections.abc import Mapping
from pathlib import PurePath
from string.templatelib import Template
from typing import TYPE_CHECKING

from mirsift._wording import counted, length
from mirsift.report.genes import EVIDENCE, TAGS
from mirsift.report.parts import Share, bar, link, swatch

if TYPE_CHECKING:
    from mirsift.annotation.result import Annotation

_NAMED_FILES = 2
_FILE_OPTIONS = ("reference", "known", "loci", "overlap")
_POINTED_OUT = ("criteria", "known", "unsure", "copies")


def genome_name(annotation: Annotation) -> str:
    """By its files, without their folders."""
    files = annotation.summary["genome"]["files"]
    names = ["standard input" if path == "-" else PurePath(path).name for path in files]
    if len(names) > _NAMED_FILES:
        return f"{names[0]} and {len(names) - 1:,} more files"
    return " and ".join(names) or "the sequences"


def method(annotation: Annotation) -> str:
    summary = annotation.summary
    bases, libraries = summary["genome"]["bases"], len(annotation.libraries)
    parts = [
        f"{length(bases)} in {counted(summary['genome']['sequences'], 'sequence')}",
        counted(libraries, "library", "libraries") + " of reads" if libraries else "no reads",
        f"{summary['model']} model",
        f"mirsift {summary['mirsift']}",
    ]
    return " \u00b7 ".join(parts)


def evidence(annotation: Annotation, tags: Mapping[str, int]) -> Template:
    """The genes by their evidence, and those that deserve a look. `tags` counts `TAGS`."""
    counts = annotation.summary["evidence"]
    shares = {
        key: Share(f"by-{key.replace(',', '-')}", kind.label, counts[key])
        for key, kind in EVIDENCE.items()
        if key in counts
    }
    rows = [
        t'<li><b>{share.amount:,}</b><a href="{link("genes", evidence=key)}">'
        t"{swatch(share.key)}{share.label}</a><small>{EVIDENCE[key].meaning}</small>"
        for key, share in shares.items()
    ]
    links = [
        t'<a href="{link("genes", tags=tag)}">{tags[tag]:,} {TAGS[tag]}</a>'
        for tag in _POINTED_OUT
        if tags[tag]
    ]
    if annotation.rejected:
        misses = counted(len(annotation.rejected), "near miss", "near misses")
        links.append(t'<a href="{link("misses")}">{misses}</a>')
    found = t'{bar(shares.values())}<ul class="tally">{rows}</ul>'
    nothing = t"<p>No gene was found.</p>"
    advice = t"<p>With no reads, only genes of known families can be found.</p>"
    return (
        t"{found if shares else nothing}{None if annotation.libraries else advice}"
        t'<p class="links">{links}</p>'
    )


def run(annotation: Annotation) -> list[Template]:
    """The terms of a list. Folders are left out, as the page is for sharing."""
    summary = annotation.summary
    options = []
    for name, value in summary["options"].items():
        flag = f"--{name.replace('_', '-')}"
        if value is True:
            options.append(flag)
        elif value and name != "reads" and (name, value) != ("model", "auto"):
            values = value if isinstance(value, list) else [value]
            options += [
                f"{flag} {PurePath(v).name if name in _FILE_OPTIONS else v}" for v in values
            ]
    terms = {
        "Model": f"{summary['model']}, version {summary['model_version']} "
        f"({summary['model_reason']})",
        "Nearest clade": " \u203a ".join(summary["lineage"]),
        "Options": " ".join(options),
        "Genes": "mirnas.tsv, mirnas.gff3, precursors.fa and mature.fa, beside this page",
        "Counts": "counts.tsv and isomirs.tsv" if annotation.libraries else "",
    }
    return [t"<div><dt>{term}<dd>{text}</div>" for term, text in terms.items() if text]

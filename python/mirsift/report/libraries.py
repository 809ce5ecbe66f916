"""The libraries of an annotation: their adapters, their lengths and the fate of their reads."""

from collections.abc import Mapping, Sequence
from string.templatelib import Template
from typing import TYPE_CHECKING, Any

from mirsift._wording import counted
from mirsift.report.parts import Share, bar, swatch

if TYPE_CHECKING:
    from mirsift.annotation.result import Annotation

#: The columns of `libraries.tsv` that add up to `reads`.
FATES = {
    "mirna": "in miRNAs",
    "other": "elsewhere in the genome",
    "repeats": "in repeats",
    "unplaced": "not in the genome",
    "duplicates": "duplicates",
    "too_short": "too short",
    "too_long": "too long",
    "no_adapter": "no adapter",
    "ambiguous": "unknown bases",
}
_MIRNA_LENGTHS = range(20, 25)
_NAMED_FAILURES = 5
# The chart of lengths: the step from one bar to the next, and the tallest bar.
_STEP, _HEIGHT = 5, 34

type Row = Mapping[str, Any]


def failures(annotation: Annotation) -> Template | None:
    names = [row["library"] for row in annotation.libraries if _has_failed(row)]
    if not names:
        return None
    more = f" and {len(names) - _NAMED_FAILURES:,} more" * (len(names) > _NAMED_FAILURES)
    total = counted(len(annotation.libraries), "library", "libraries")
    return (
        t'<p class="alert"><b>{len(names):,} of {total} failed:</b> '
        t"{', '.join(names[:_NAMED_FAILURES])}{more}. Leave the counts of a failed library out "
        t"of any comparison.</p>"
    )


def table(annotation: Annotation) -> Template:
    """Failed libraries come first."""
    rows = sorted(annotation.libraries, key=lambda row: not _has_failed(row))
    legend = [
        t"<span>{swatch(key)}{label}</span>"
        for key, label in FATES.items()
        if any(row[key] for row in rows)
    ]
    bodies = [_library(row, annotation.read_lengths[row["library"]]) for row in rows]
    return (
        t'<p class="links">{legend}</p><div class="scroll"><table><thead><tr><th>Library'
        t'<th>Adapter<th class="number">Reads<th>Lengths, nt<th>Fate'
        t'<th class="number">In miRNAs</thead>{bodies}</table></div>'
    )


def count_rows(annotation: Annotation) -> list[Template]:
    """A row for each library, which the page fills with a gene's counts."""
    return [
        t'<tr data-mirna="{row["mirna"]}"><th>{row["library"]} {_flag(row)}'
        t'<td class="number"><td class="number"><td class="number">'
        t'<td><div class="bar"><i class="arm0"></i><i class="arm1"></i></div>'
        for row in annotation.libraries
    ]


def commonest_length(lengths: Sequence[int]) -> int | None:
    return lengths.index(max(lengths)) if any(lengths) else None


def _has_failed(row: Row) -> bool:
    return bool(row["status"] == "failed")


def _flag(row: Row) -> Template | None:
    return t'<b class="badge failed">failed</b>' if _has_failed(row) else None


def _library(row: Row, lengths: Sequence[int]) -> Template:
    random = row["random_5p"], row["random_3p"]
    traits = [
        row["kit"],
        "collapsed" * row["collapsed"],
        "{} + {} random bases".format(*random) * any(random),
        f"UMI of {row['umi']} nt" * bool(row["umi"]),
    ]
    fates = bar(Share(key, label, row[key]) for key, label in FATES.items())
    note = t'<tr><td colspan="6" class="note">{row["note"][:1].upper()}{row["note"][1:]}.'
    return (
        t'<tbody class="{row["status"]}"><tr><th title="{row["files"]}">{row["library"]} '
        t"{_flag(row)}<td><code>{row['adapter'].replace(',', ' ')}</code>"
        t"<small>{', '.join(filter(None, traits))}</small>"
        t'<td class="number" data-unit="reads">{row["reads"]:,}'
        t"<td>{_lengths(row['library'], lengths)}<td>{fates}"
        t'<td class="number" data-unit="in miRNAs">{row["mirna"] / max(row["reads"], 1):.1%}'
        t"{note if row['note'] else None}</tbody>"
    )


def _lengths(name: str, lengths: Sequence[int]) -> Template | None:
    """A histogram, in which the usual lengths of miRNAs stand out."""
    peak = commonest_length(lengths)
    if peak is None:
        return None
    base, left = _HEIGHT + 12, 2 * _STEP
    paths = {"usual": "", "unusual": ""}
    for length, count in enumerate(lengths):
        if count:
            paths["usual" if length in _MIRNA_LENGTHS else "unusual"] += (
                f"M{left + _STEP * length} {base}v-{_HEIGHT * count / lengths[peak]:.1f}"
            )
    labels = [(peak, 9), *((length, base + 11) for length in range(0, len(lengths), 10))]
    texts = [t'<text x="{left + _STEP * at}" y="{y}">{at}</text>' for at, y in labels]
    width = 2 * left + _STEP * (len(lengths) - 1)
    return (
        t'<figure class="lengths"><svg viewBox="0 0 {width} {base + 13}" width="{width}" '
        t'role="img" aria-label="Reads by length; most have {peak} nt">'
        t'<path class="axis" d="M{left - _STEP} {base}H{width - _STEP}"/>'
        t"""{[t'<path class="{key}" d="{path}"/>' for key, path in paths.items()]}{texts}</svg>"""
        t'<button data-save="lengths" value="{name}" title="Save as SVG">SVG</button></figure>'
    )

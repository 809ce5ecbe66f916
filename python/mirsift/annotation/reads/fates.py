"""What was found in each library, and what became of its reads."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from mirsift._core.reads import Summary

# A library has failed if a smaller share of its reads hold an insert of 18 to 30 nt.
FAILED = 0.15
FEW_PLACED = 0.3


def described(
    summaries: dict[str, Summary],
    fates: Sequence[tuple[int, int, int, int, int]],
    files: dict[str, list[str]],
    umi_dedup: bool,
) -> tuple[dict[str, list[Any]], list[str]]:
    """The columns of the table of libraries, and its warnings."""
    rows, warnings = [], []
    for (name, summary), fate in zip(summaries.items(), fates, strict=True):
        unplaced, repeats, elsewhere, mirna, distinct_placed = fate
        placed = repeats + elsewhere + mirna
        placed_share = placed / max(1, placed + unplaced)
        failure = _failure(summary)
        notes = [failure] if failure else list(_notes(summary, placed_share, umi_dedup))
        warnings += [f"library {name}: {note}" for note in notes]
        runs = summary.runs
        rows.append(
            {
                "library": name,
                "status": "failed" if failure else "ok",
                "files": ",".join(files[name]),
                "kit": _each(run.kit for run in runs if run.kit),
                "adapter": _each(run.adapter or "none" for run in runs),
                "random_5p": max(run.random_bases[0] for run in runs),
                "random_3p": max(run.random_bases[1] for run in runs),
                "umi": max(run.umi * run.has_umi for run in runs),
                "collapsed": any(run.collapsed for run in runs),
                "reads": summary.reads,
                "no_adapter": summary.no_adapter,
                "too_short": summary.too_short,
                "too_long": summary.too_long,
                "ambiguous": summary.ambiguous,
                "duplicates": summary.duplicates,
                "unplaced": unplaced,
                "repeats": repeats,
                "other": elsewhere,
                "mirna": mirna,
                "distinct": summary.distinct,
                "placed_share": round(placed_share, 4),
                "distinct_placed_share": round(distinct_placed / max(1, summary.distinct), 4),
                "note": "; ".join(notes),
            }
        )
    return {column: [row[column] for row in rows] for column in rows[0]}, warnings


def _each(values: Iterable[str]) -> str:
    return ",".join(dict.fromkeys(values))


def _failure(summary: Summary) -> str:
    if not summary.reads:
        return "failed, as it holds no reads"
    if (small := sum(summary.lengths[18:31]) / summary.reads) >= FAILED:
        return ""
    if 2 * summary.too_short > summary.reads:
        cause = "most are shorter, as adapter dimers are"
    elif any(run.adapter for run in summary.runs):
        cause = "most are longer, or lack the adapter"
    else:
        cause = "no adapter was found; if there is one, give it with --adapter"
    return f"failed, as only {small:.1%} of its reads hold an insert of 18 to 30 nt ({cause})"


def _notes(summary: Summary, placed_share: float, umi_dedup: bool) -> Iterator[str]:
    if placed_share < FEW_PLACED:
        yield (
            f"only {placed_share:.1%} of its usable reads have a place, "
            "as is usual with part of a genome or with another species"
        )
    if umi_dedup and not all(run.has_umi for run in summary.runs):
        short = any(run.umi and not run.has_umi for run in summary.runs)
        cause = "its reads end before their UMI does" if short else "it has no UMI"
        yield f"{cause}, so reads are counted and not molecules"

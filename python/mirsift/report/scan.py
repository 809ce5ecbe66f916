"""The page for the hits of a scan."""

from collections.abc import Sequence

from mirsift._wording import counted
from mirsift.loci.locus import Locus
from mirsift.report.charts import position_tracks, score_histogram
from mirsift.report.markup import filled, static
from mirsift.report.page import Record, hairpin, page


def render(hits: Sequence[Locus], title: str, method: str = "", warning: str = "") -> str:
    """The page for `hits`. `method` says how they were found."""
    known = sum(bool(hit.columns.get("known")) for hit in hits)
    body = filled(
        "scan.html",
        pager=static("pager.html"),
        heading=f"{counted(len(hits), 'candidate miRNA precursor')} in {title}",
        method=method,
        known=t'<b class="known">{known:,} with a known mature miRNA.</b>' if known else "",
        warning=warning,
        scores=score_histogram(hits),
        positions=position_tracks(hits),
    )
    return page(title, body, {"hits": map(_record, hits)}, ["scan.css"])


def _record(hit: Locus) -> Record:
    known = str(hit.columns.get("known") or "")
    return hairpin(hit, hit.columns["structure"]) | {
        "length": len(hit.sequence),
        "mfe": hit.columns["mfe"],
        "false_per_mb": hit.columns["false_per_mb"],
        "masked": round(100 * hit.columns["masked"], 2),
        "known": known,
        "first_known": "\n".join(known.split(",")[:3]),
        "kind": "known" if known else "new",
    }

"""One self-contained HTML page for the hits of a scan."""

import base64
import hashlib
import json
from collections.abc import Sequence
from html import escape
from importlib import resources
from string import Template

from mirsift.loci.locus import NUMERIC, SIDES, Locus
from mirsift.report.charts import position_tracks, score_histogram

__all__ = ["render"]


def render(hits: Sequence[Locus], title: str, method: str = "", warning: str = "") -> str:
    """The page for `hits`. `method` says how they were found."""
    template, style, script = (
        resources.files(__name__).joinpath(f"page.{kind}").read_text(encoding="utf-8")
        for kind in ("html", "css", "js")
    )
    known = sum(bool(hit.columns.get("known")) for hit in hits)
    noun = "precursor" if len(hits) == 1 else "precursors"
    return Template(template).substitute(
        title=escape(title),
        heading=escape(f"{len(hits):,} candidate miRNA {noun} in {title}"),
        method=escape(method),
        known=f'<b class="known">{known:,} with a known mature miRNA.</b>' if known else "",
        warning=escape(warning),
        scores=score_histogram(hits),
        positions=position_tracks(hits),
        hits=_table(hits),
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _table(hits: Sequence[Locus]) -> str:
    """JSON that cannot close its script element."""
    rows = [_row(order, hit) for order, hit in enumerate(hits)]
    table = {"fields": list(rows[0] if rows else ()), "rows": [[*row.values()] for row in rows]}
    return json.dumps(table, separators=(",", ":")).replace("<", "\\u003c")


def _row(order: int, hit: Locus) -> dict[str, object]:
    arms = [hit.arm(side) if hit.arm_sequence(side) else None for side in SIDES]
    inside = [arm.within(hit.span, hit.strand) if arm else slice(0, 0) for arm in arms]
    return {
        "order": order,
        "length": len(hit.sequence),
        "arms": [(arm.start, arm.stop) for arm in inside],
        "id": hit.id,
        "seqid": hit.seqid,
        "start": hit.span.start,
        "score": hit.score,
        **{name: hit.columns[name] for name in NUMERIC},
        "known": str(hit.columns.get("known") or ""),
        "sequence": hit.sequence,
        "structure": hit.columns["structure"],
    }

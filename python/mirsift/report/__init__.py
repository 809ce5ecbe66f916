"""One self-contained HTML page for the hits of a scan."""

import base64
import hashlib
import json
from collections.abc import Sequence
from html import escape
from importlib import resources
from string import Template

from mirsift.report.charts import position_tracks, score_histogram
from mirsift.scanning.hits import Hit

__all__ = ["render"]

_FIELDS = (
    *("id", "seqid", "start", "score", "false_per_mb", "mfe", "masked", "known"),
    *("sequence", "structure"),
)


def render(hits: Sequence[Hit], title: str, method: str = "", warning: str = "") -> str:
    """The page for `hits`. `method` says how they were found."""
    template, style, script = (
        resources.files(__name__).joinpath(f"page.{kind}").read_text(encoding="utf-8")
        for kind in ("html", "css", "js")
    )
    known = sum(bool(hit.known) for hit in hits)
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


def _table(hits: Sequence[Hit]) -> str:
    """JSON that cannot close its script element."""
    rows = [
        [order, len(hit.sequence), [(arm.start, arm.stop) for arm in hit.arms]]
        + [getattr(hit, field) for field in _FIELDS]
        for order, hit in enumerate(hits)
    ]
    table = {"fields": ["order", "length", "arms", *_FIELDS], "rows": rows}
    return json.dumps(table, separators=(",", ":")).replace("<", "\\u003c")

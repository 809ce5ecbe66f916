"""What both pages share: their frame, and the lists that `static/page.js` shows."""

import base64
import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence

from mirsift.loci.locus import SIDES, Locus
from mirsift.report.markup import Html, filled, static

#: An entry of a list. It has `seqid`, `start` (from 0), `sequence`, `structure` and `arms`.
type Record = Mapping[str, object]


def page(
    title: str,
    body: Html,
    lists: Mapping[str, Iterable[Record]],
    styles: Sequence[str] = (),
    scripts: Sequence[str] = (),
) -> Html:
    """A page that fetches nothing, and runs no script but its own.

    Each of the `lists` fills the element of the body whose `data-list` names it.
    """
    script = static("page.js", *scripts)
    packed = {name: _packed(records) for name, records in lists.items()}
    data = json.dumps(packed, separators=(",", ":"), ensure_ascii=False)
    return filled(
        "page.html",
        title=title,
        body=body,
        # With no "<", the data cannot close its element.
        lists=Html(data.replace("<", "\\u003c")),
        style=static("page.css", *styles),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def hairpin(locus: Locus, structure: str) -> dict[str, object]:
    """What every record of a folded locus has. An arm that is not known is empty."""
    arms = [locus.arm(side) if locus.arm_sequence(side) else None for side in SIDES]
    inside = [arm.within(locus.span, locus.strand) if arm else slice(0, 0) for arm in arms]
    return {
        "id": locus.id,
        "seqid": locus.seqid,
        "start": locus.span.start,
        "score": locus.score,
        "sequence": locus.sequence,
        "structure": structure,
        "arms": [(arm.start, arm.stop) for arm in inside],
    }


def _packed(records: Iterable[Record]) -> dict[str, object]:
    """With the names of the fields given once."""
    rows = list(records)
    return {"fields": list(rows[0] if rows else ()), "rows": [[*row.values()] for row in rows]}

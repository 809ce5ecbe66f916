"""The page that shows an annotation."""

from html import escape
from typing import TYPE_CHECKING, BinaryIO

if TYPE_CHECKING:
    from mirsift.annotation.result import Annotation

_SHOWN = ("name", "id", "evidence", "family", "sequence_5p", "sequence_3p")


def write_report(annotation: Annotation, out: BinaryIO) -> None:
    rows = [_SHOWN, *([row[name] for name in _SHOWN] for row in annotation.loci)]
    cells = ("".join(f"<td>{escape(str(cell))}" for cell in row) for row in rows)
    page = '<!doctype html><meta charset="utf-8"><title>miRNA genes</title><table><tr>'
    out.write(f"{page}{'<tr>'.join(cells)}</table>\n".encode(errors="replace"))

"""Self-contained HTML pages: one for the hits of a scan, and one for an annotation."""

from mirsift.report.scan import render

__all__ = ["render"]

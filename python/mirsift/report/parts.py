"""Small pieces of an annotation's page."""

from collections.abc import Iterable
from string.templatelib import Template
from typing import NamedTuple
from urllib.parse import urlencode


class Share(NamedTuple):
    """A part of a whole. Its `key` is the class that gives it a colour."""

    key: str
    label: str
    amount: int


def link(view: str, **filters: str) -> str:
    """The address of a view, with its filters set."""
    return f"#{view}?{urlencode(filters, errors='replace')}"


def bar(shares: Iterable[Share]) -> Template:
    shares = [share for share in shares if share.amount]
    total = sum(share.amount for share in shares)
    parts = [
        t'<i class="{key}" style="flex:{amount / total:.4f}" '
        t'title="{label}: {amount:,} ({amount / total:.1%})"></i>'
        for key, label, amount in shares
    ]
    return t'<div class="bar">{parts}</div>'


def swatch(key: str) -> Template:
    return t'<i class="swatch {key}"></i>'

"""HTML in which every value is text, unless it is marked as HTML."""

import string
from collections.abc import Iterable
from html import escape
from importlib import resources
from string.templatelib import Template


class Html(str):
    """Markup that is safe to put in a page."""

    __slots__ = ()


def html(template: Template) -> Html:
    """Fill a t-string. `None` is nothing, and the items of an iterable are joined."""
    parts = (
        part if isinstance(part, str) else _markup(part.value, part.format_spec)
        for part in template
    )
    return Html("".join(parts))


def filled(name: str, /, **values: object) -> Html:
    """A file of `static/`, with a value for each `$name` as in `html`."""
    parts = {key: _markup(value) for key, value in values.items()}
    return Html(string.Template(static(name)).substitute(parts))


def static(*names: str) -> Html:
    """Files of `static/`, joined."""
    folder = resources.files(__package__) / "static"
    return Html("".join((folder / name).read_text(encoding="utf-8") for name in names))


def _markup(value: object, spec: str = "") -> str:
    match value:
        case None:
            return ""
        case Html():
            return value
        case Template():
            return html(value)
        case Iterable() if not isinstance(value, str):
            return "".join(map(_markup, value))
    return escape(format(value, spec))

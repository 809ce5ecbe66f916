"""Amounts in words, for summaries and reports."""


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def length(bases: int) -> str:
    return f"{bases / 1e6:,.1f} Mb" if bases >= 1e6 else f"{bases / 1e3:.1f} kb"

"""The report's two charts, as inline SVG that stretches with the page."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from html import escape

from mirsift.scanning.hits import Hit, format_bases

SCORE_BINS = 40
POSITION_BINS = 200
MAX_TRACKS = 100


def score_histogram(hits: Sequence[Hit]) -> str:
    """From a round number below the lowest score up to 1."""
    spread = 1 - min((hit.score for hit in hits), default=0)
    ranges = (0.001, 0.002, 0.004, 0.01, 0.02, 0.04, 0.1, 0.2, 0.4, 0.6, 0.8, 1)
    width = next(width for width in ranges if width >= spread)
    low, height = 1 - width, 140
    counts = Counter(_bin((hit.score - low) / width, SCORE_BINS) for hit in hits)
    peak = max(counts.values(), default=1)
    shapes = []
    for count in sorted({0, peak // 2, peak}):
        y = 6 + height * (1 - count / peak)
        shapes.append(f'<line x2="100%" y1="{y:.1f}" y2="{y:.1f}"/>')
        shapes.append(f'<text x="-6" y="{y + 4:.1f}" text-anchor="end">{count:,}</text>')
    for index, count in sorted(counts.items()):
        start, end = (low + width * i / SCORE_BINS for i in (index, index + 1))
        label = f"{start:.6g} to {end:.6g}: {count:,}"
        shapes.append(_bar(index, SCORE_BINS, max(1, height * count / peak), 6 + height, label))
    for quarter in range(5):
        place = f'x="{25 * quarter}%" y="{height + 22}" text-anchor="middle"'
        shapes.append(f"<text {place}>{low + width * quarter / 4:.6g}</text>")
    return _svg(shapes, height + 26, "Histogram of scores")


def position_tracks(hits: Sequence[Hit]) -> str:
    """A track for each of the sequences with most hits, from its start to its last hit."""
    by_name: dict[str, list[Hit]] = defaultdict(list)
    for hit in hits:
        by_name[hit.seqid].append(hit)
    busiest = set(sorted(by_name, key=lambda name: -len(by_name[name]))[:MAX_TRACKS])
    height = max(18, 130 // max(1, len(busiest)))
    tracks = "".join(_track(n, found, height) for n, found in by_name.items() if n in busiest)
    note = "Each track runs from the start of its sequence to the last candidate."
    if len(by_name) > MAX_TRACKS:
        note += f" These are the {MAX_TRACKS} of {len(by_name):,} sequences with the most."
    return f'<div class="tracks">{tracks}</div><p>{note}</p>'


def _track(name: str, hits: list[Hit], height: int) -> str:
    length = max(hit.end for hit in hits)
    counts = Counter(_bin(hit.start / length, POSITION_BINS) for hit in hits)
    peak = max(counts.values())
    shapes = [f'<line x2="100%" y1="{height}" y2="{height}"/>']
    for index, count in sorted(counts.items()):
        start, end = (math.ceil(length * i / POSITION_BINS) for i in (index, index + 1))
        label = f"{start + 1:,}-{end:,}: {count:,}"
        shapes.append(_bar(index, POSITION_BINS, max(2, height * count / peak), height, label))
    return (
        f'<b title="{escape(name)}">{escape(name)}</b>{_svg(shapes, height, "Positions")}'
        f"<span>{len(hits):,} in {format_bases(length)}</span>"
    )


def _bin(fraction: float, bins: int) -> int:
    return max(0, min(int(fraction * bins), bins - 1))


def _bar(index: int, bins: int, height: float, base: int, label: str) -> str:
    return (
        f'<rect x="{100 * index / bins:g}%" width="{88 / bins:g}%" y="{base - height:.1f}" '
        f'height="{height:.1f}"><title>{label}</title></rect>'
    )


def _svg(shapes: list[str], height: int, label: str) -> str:
    return f'<svg height="{height}" role="img" aria-label="{label}">{"".join(shapes)}</svg>'

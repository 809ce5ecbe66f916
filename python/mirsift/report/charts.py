"""The two charts of a scan's page, as inline SVG that stretches with the page."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from mirsift.loci import Locus
from mirsift.report.markup import Html, html

SCORE_BINS = 40
POSITION_BINS = 150
MAX_TRACKS = 100
HEIGHT = 140


def score_histogram(hits: Sequence[Locus]) -> Html:
    """From a round number below the lowest score up to 1."""
    spread = 1 - min((hit.score or 0 for hit in hits), default=0)
    widths = (0.001, 0.002, 0.004, 0.01, 0.02, 0.04, 0.1, 0.2, 0.4, 0.6, 0.8, 1)
    low = 1 - next(width for width in widths if width >= spread)
    return _histogram(hits, lambda hit: hit.score or 0, (low, 1), "{:.6g}", SCORE_BINS, HEIGHT)


def position_tracks(hits: Sequence[Locus]) -> Html:
    """A track for each of the sequences with most hits, from its first hit to its last."""
    by_name: dict[str, list[Locus]] = defaultdict(list)
    for hit in hits:
        by_name[hit.seqid].append(hit)
    busiest = set(sorted(by_name, key=lambda name: -len(by_name[name]))[:MAX_TRACKS])
    height = max(20, HEIGHT // max(1, len(busiest)) - 20)
    tracks = (_track(n, found, height) for n, found in by_name.items() if n in busiest)
    note = t"<p>These are the {MAX_TRACKS} of {len(by_name):,} sequences with the most hits.</p>"
    return html(t'<div class="tracks">{tracks}</div>{note if len(by_name) > MAX_TRACKS else ""}')


def _track(name: str, hits: list[Locus], height: int) -> Html:
    span = min(hit.span.first for hit in hits), max(hit.span.end for hit in hits)
    chart = _histogram(hits, lambda hit: hit.span.first, span, "{:,.0f}", POSITION_BINS, height)
    return html(t'<b title="{name}">{name}</b>{chart}')


def _histogram(
    hits: Sequence[Locus],
    value: Callable[[Locus], float],
    span: tuple[float, float],
    label: str,
    bins: int,
    height: int,
) -> Html:
    """Counts of hits, with the known ones picked out."""
    low, high = span

    def bin_of(hit: Locus) -> int:
        return max(0, min(int(bins * (value(hit) - low) / (high - low or 1)), bins - 1))

    def at(fraction: float) -> str:
        return label.format(low + (high - low) * fraction)

    counts = Counter(map(bin_of, hits))
    known = Counter(bin_of(hit) for hit in hits if hit.columns.get("known"))
    peak, base = max(counts.values(), default=1), 6 + height

    def bar(index: int, count: int) -> str:
        size = max(2, height * count / peak)
        across = f'x="{100 * index / bins:g}%" width="{88 / bins:g}%"'
        return f'{across} y="{base - size:.1f}" height="{size:.1f}"'

    shapes = []
    for count, y in ((0, base), (peak, 6)):
        shapes.append(f'<line x2="100%" y1="{y}" y2="{y}"/>')
        shapes.append(f'<text x="-6" y="{y + 4}" text-anchor="end">{count:,}</text>')
    for index, count in sorted(counts.items()):
        title = f"{at(index / bins)} to {at((index + 1) / bins)}: {count:,}"
        shapes.append(f"<rect {bar(index, count)}><title>{title}</title></rect>")
    shapes += [f'<rect class="known" {bar(*each)}/>' for each in known.items()]
    for fraction, anchor in ((0, "start"), (0.5, "middle"), (1, "end")):
        place = f'x="{fraction:.0%}" y="{base + 14}" text-anchor="{anchor}"'
        shapes.append(f"<text {place}>{at(fraction)}</text>")
    drawn = Html("".join(shapes))
    return html(t'<svg height="{base + 18}" role="img" aria-label="Histogram">{drawn}</svg>')

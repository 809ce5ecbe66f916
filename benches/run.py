"""Run the benchmarks on one thread, and write their table and plot into docs/performance.md.

Areas that are not named keep their last results.
"""

import argparse
import dataclasses
import datetime
import importlib
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from harness import RELEASE, Measure, Row

HERE = Path(__file__).parent
RESULTS = HERE / "results.json"
PAGE = HERE.parent / "docs" / "performance.md"
PLOT = PAGE.parent / "images" / "performance.png"
GENERATED = re.compile(r"(?<=<!-- results -->\n).*(?=<!-- end of results -->)", re.DOTALL)

FIRST = ("annotat", "read", "fold", "scan")

Results = dict[str, dict[str, Any]]


def areas() -> list[str]:
    files = sorted(HERE.glob("*.py"), key=lambda path: (not path.stem.startswith(FIRST), path))
    return [path.stem for path in files if re.search(r"^def rows\(", path.read_text(), re.M)]


def machine() -> str:
    import mirsift

    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return (
        f"{named[1] if named else platform.machine()}, {os.cpu_count()} cores, "
        f"{mirsift.instruction_set()}, {platform.system()}, Python {platform.python_version()}, "
        f"mirsift {mirsift.__version__}, {datetime.date.today()}"
    )


def measure(area: str) -> dict[str, Any]:
    """Run one area in this process."""
    module = importlib.import_module(area)
    title = (module.__doc__ or area).splitlines()[0].rstrip(".")
    rows = []
    for row in module.rows():
        print(" | ".join(cells(row)), flush=True)
        rows.append(dataclasses.asdict(row))
    return {"title": title, "machine": machine(), "rows": rows}


def measure_apart(area: str) -> dict[str, Any] | None:
    """Run one area in a fresh process, where BLAS has one thread and picks its own kernels."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    env |= dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "result.json"
        subprocess.run([sys.executable, __file__, area, "--into", path], env=env, check=False)
        return json.loads(path.read_text()) if path.exists() else None


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def duration(seconds: float) -> str:
    units = (("s", 1), ("ms", 1e-3), ("\N{MICRO SIGN}s", 1e-6), ("ns", 1e-9))
    unit, scale = next((pair for pair in units if seconds >= pair[1]), units[-1])
    return f"{figure(seconds / scale)} {unit}"


def times(ratio: float | None) -> str:
    return "" if ratio is None else f"{figure(ratio)}\N{MULTIPLICATION SIGN}"


def cells(row: Row | Measure) -> list[str]:
    """Work, size, mirsift, peer and ratio."""
    if isinstance(row, Measure):
        return [row.work, row.size, f"{figure(row.value)} {row.unit}", "", ""]
    peer = f"{row.peer}: {duration(row.peer_seconds)}" if row.peer_seconds else ""
    return [row.work, row.size, duration(row.seconds), peer, times(row.ratio)]


def rows_of(result: dict[str, Any]) -> list[Row | Measure]:
    return [Measure(**row) if "unit" in row else Row(**row) for row in result["rows"]]


def markdown(results: Results) -> str:
    machines = {result["machine"] for result in results.values()}
    lines = [f"Measured on: {min(machines)}.", ""] if len(machines) == 1 else []
    lines += [f"![Speed against each peer]({PLOT.relative_to(PAGE.parent).as_posix()})", ""]
    for area, result in results.items():
        where = f" Measured on: {result['machine']}." if len(machines) > 1 else ""
        lines += [f"### {result['title']}", "", f"`make bench AREAS={area}`{where}", ""]
        lines += ["| Work | Size | mirsift | Peer | Ratio |"]
        lines += ["|---|---|--:|---|--:|"]
        lines += [f"| {' | '.join(cells(row))} |" for row in rows_of(result)]
        lines += [""]
    return "\n".join(lines)


def plot(results: Results) -> None:
    """Draw the first ratios of each area against other programs."""
    from matplotlib.figure import Figure

    def has_peer(row: Row | Measure) -> bool:
        return isinstance(row, Row) and row.peer not in (None, RELEASE, "one thread")

    timed = [row for each in results.values() for row in [*filter(has_peer, rows_of(each))][:3]]
    canvas = Figure(figsize=(10, 1 + 0.24 * len(timed)), layout="constrained")
    axes = canvas.subplots()
    places, ratios = range(len(timed)), [row.ratio for row in timed]
    axes.barh(places, [ratio - 1 for ratio in ratios], left=1, color="#7fb2d9")
    labels = [f"{row.work.replace('`', '')} / {row.peer.replace('`', '')}" for row in timed]
    axes.set_yticks(places, labels, fontsize=8)
    axes.secondary_yaxis("right").set_yticks(places, list(map(times, ratios)), fontsize=8)
    axes.set(xscale="log", xlabel="Times faster than the peer", ylim=(len(timed), -1))
    PLOT.parent.mkdir(exist_ok=True)
    canvas.savefig(PLOT, dpi=110)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=f"any of {', '.join(areas())}")
    parser.add_argument("--no-save", action="store_true", help="only print the results")
    parser.add_argument("--redraw", action="store_true", help="rewrite the page; run nothing")
    parser.add_argument("--into", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.areas) - set(areas()):
        parser.error(f"no such area: {', '.join(unknown)}")
    if options.into:
        options.into.write_text(json.dumps(measure(options.areas[0]), default=float))
        return 0
    results: Results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    failed = []
    for area in [] if options.redraw else options.areas or areas():
        print(f"== {area}", flush=True)
        if result := measure_apart(area):
            results[area] = result
        else:
            failed.append(area)
    results = {area: results[area] for area in areas() if area in results}
    if results and not options.no_save:
        RESULTS.write_text(json.dumps(results, indent=1) + "\n")
        page = GENERATED.sub(lambda _: markdown(results), PAGE.read_text(encoding="utf-8"))
        PAGE.write_text(page, encoding="utf-8")
        plot(results)
    if failed:
        print(f"failed: {', '.join(failed)}", file=sys.stderr)
    return len(failed)


if __name__ == "__main__":
    sys.exit(main())

"""What the benchmarks share. Each `benches/AREA.py` defines `rows() -> Iterator[Row]`."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mirsift._throughput import best_seconds as seconds

__all__ = ["Measure", "Row", "command", "data", "seconds", "vienna"]


@dataclass(frozen=True)
class Row:
    """One job, timed beside its peer. Both times are for the same amount of work."""

    work: str
    size: str
    seconds: float
    peer: str | None = None
    peer_seconds: float | None = None
    floor: float | None = None
    aim: float | None = None

    @property
    def ratio(self) -> float | None:
        return self.peer_seconds and self.peer_seconds / self.seconds


@dataclass(frozen=True)
class Measure:
    """A figure other than a ratio of times, such as peak memory."""

    work: str
    size: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None


def data() -> Path:
    """The folder of public data sets."""
    if not os.environ.get("MIRSIFT_DATA"):
        sys.exit("set MIRSIFT_DATA to the folder of public data sets")
    return Path(os.environ["MIRSIFT_DATA"])


# A child's peak starts from its parent's size, so a small launcher stands between the two.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def command(*args: object, env: dict[str, str] | None = None) -> tuple[float, float]:
    """Run `mirsift ARGS` once, dropping its output. Returns seconds and peak megabytes."""
    mirsift = [sys.executable, "-m", "mirsift", *map(str, args)]
    elapsed, peak = _python("-S", "-c", _LAUNCHER, *mirsift, env=env).split()
    return float(elapsed), int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6


_VIENNA = """
import json, sys, time, RNA
code, sequences = json.load(sys.stdin)
code, names = compile(code, "peer", "exec"), {"RNA": RNA, "sequences": sequences}
times = []
while sum(times) < 0.5:
    start = time.perf_counter()
    exec(code, names)
    times.append(time.perf_counter() - start)
print(json.dumps([min(times), RNA.__version__]))
"""


def vienna(code: str, sequences: Sequence[str]) -> tuple[str, float]:
    """Time `code`, which sees `RNA` and `sequences`, and return the faster release and its time.

    The releases are the installed one and that in the folder `MIRSIFT_VIENNA`, if it is set.
    """
    job = json.dumps([code, list(sequences)])
    older = os.environ.get("MIRSIFT_VIENNA")
    envs = [{}, {"PYTHONPATH": older}] if older else [{}]
    best, version = min(json.loads(_python("-c", _VIENNA, env=env, stdin=job)) for env in envs)
    return f"ViennaRNA {version}", best


def _python(*args: str, env: dict[str, str] | None, stdin: str = "") -> str:
    done = subprocess.run(
        [sys.executable, *args],
        input=stdin,
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout

"""What the benchmarks share. Each `benches/AREA.py` defines `rows() -> Iterator[Row]`."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mirsift._throughput import best_seconds as seconds

__all__ = [
    "RELEASE",
    "Measure",
    "Row",
    "command",
    "current",
    "data",
    "program",
    "released",
    "seconds",
    "vienna",
]

#: The earlier release that is timed as a peer. `MIRSIFT_RELEASED` is the Python that has it.
RELEASE = "mirsift 0.1.0"

# For `training`, which loads the data sets.
sys.path.append(str(Path(__file__).parent.parent))


@dataclass(frozen=True)
class Row:
    """One job, timed beside its peer. Both times are for the same amount of work."""

    work: str
    size: str
    seconds: float
    peer: str | None = None
    peer_seconds: float | None = None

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


def program(*args: object, env: dict[str, str] | None = None) -> tuple[float, float]:
    """Run a program once, dropping its output. Returns seconds and peak megabytes."""
    elapsed, peak = _run(sys.executable, "-S", "-c", _LAUNCHER, *args, env=env).split()
    return float(elapsed), int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6


def command(
    *args: object, env: dict[str, str] | None = None, released: bool = False
) -> tuple[float, float]:
    """As `program`, for `mirsift ARGS`: this one, or the earlier release."""
    python = _released_python() if released else sys.executable
    return program(python, "-m", "mirsift", *args, env=env)


def current(code: str, *args: object, env: dict[str, str] | None = None, stdin: str = "") -> str:
    """What Python code prints in a process of its own."""
    return _run(sys.executable, "-c", code, *args, env=env, stdin=stdin)


def released(code: str, *args: object, env: dict[str, str] | None = None, stdin: str = "") -> str:
    """What Python code prints under the earlier release."""
    return _run(_released_python(), "-c", code, *args, env=env, stdin=stdin)


def _released_python() -> str:
    if not os.environ.get("MIRSIFT_RELEASED"):
        sys.exit(f"set MIRSIFT_RELEASED to a Python that has {RELEASE}, or use `make bench`")
    return os.environ["MIRSIFT_RELEASED"]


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

    The releases are the installed one and that of the virtual environment `MIRSIFT_VIENNA`.
    """
    job = json.dumps([code, list(sequences)])
    older = os.environ.get("MIRSIFT_VIENNA")
    pythons = [sys.executable, Path(older, "bin", "python")] if older else [sys.executable]
    best, version = min(json.loads(_run(each, "-c", _VIENNA, stdin=job)) for each in pythons)
    return f"ViennaRNA {version}", best


def _run(*args: object, env: dict[str, str] | None = None, stdin: str = "") -> str:
    done = subprocess.run(
        list(map(str, args)),
        input=stdin,
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout

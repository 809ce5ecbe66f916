"""Commands that run beside a test."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

MIRSIFT = [sys.executable, "-m", "mirsift"]


@contextmanager
def started(*args, **options):
    with subprocess.Popen([str(arg) for arg in args], **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def chunks_done(output):
    journal = Path(f"{output}.resume")
    return (
        len(re.findall(rb"\n(?!0{32})[0-9a-f]{32} ", journal.read_bytes()))
        if journal.exists()
        else 0
    )

"""Runs chunks on `dask.distributed`.

The input, whatever its compression or wrapping, is converted once, as the pass goes, into
regions in a folder that the workers share. Each worker reads its own, so only paths and results
pass through the scheduler, and the folder holds no more than the regions in hand.
"""

import logging
import operator
import pickle
import pkgutil
import shutil
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from hashlib import blake2b
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mirsift._core import __version__
from mirsift._core.chunks import Chunk
from mirsift._extras import require
from mirsift.scanning.workers import ahead

CHUNKS_PER_TASK = 8
TASKS_PER_THREAD = 4
# Waiting tasks are what makes an adaptive cluster grow.
SPARE_TASKS = 16
PATIENCE_SECONDS = 2

#: A worker's threads share one copy of the search, which can be large.
_LOADING = threading.Lock()
#: These log a traceback for a failure that is also raised.
_LOGS = ("distributed", "distributed.client")


def on_cluster[Result](
    scan: Callable[[Chunk], Result],
    chunks: Iterator[Chunk],
    address: str,
    work_dir: Path,
    owner: Path | None,
) -> Generator[Result]:
    """The result of each chunk, in order. The scheduler repeats the work of a lost worker.

    `owner` is the journal, if any, by which `remove_leftovers` finds the folder after a kill.
    """
    with (
        _connected(address) as client,
        TemporaryDirectory(prefix=_prefix(owner), dir=work_dir.resolve()) as name,
    ):
        folder = Path(name)
        (folder / "search").write_bytes(pickle.dumps(scan))
        # A task that named mirsift's own function would bring down whatever cannot import it.
        entry = require("dask.task_spec", "dask").Task(
            None, pkgutil.resolve_name, f"{__name__}:scan_region"
        )

        def tasks() -> Iterator[tuple[Path, Any]]:
            for index, region in enumerate(batched(chunks, CHUNKS_PER_TASK, strict=False)):
                path = folder / f"{index}.region"
                path.write_bytes(pickle.dumps(region))
                arguments = entry, str(path), __version__
                yield path, client.submit(operator.call, *arguments, priority=-index)

        @lru_cache(maxsize=1)
        def limit(_second: int) -> int:
            return SPARE_TASKS + TASKS_PER_THREAD * int(sum(client.nthreads().values()))

        for path, task in ahead(tasks(), lambda: limit(int(time.monotonic()))):
            yield from pickle.loads(_result(task, client, address))
            task.release()
            path.unlink()


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    """A client whose workers have this mirsift. The cluster's failures become one `OSError`."""
    distributed = require("distributed", "dask")
    levels = {log: log.level for log in map(logging.getLogger, _LOGS)}
    for log in levels:
        log.setLevel(logging.CRITICAL + 1)
    client = None
    try:
        client = distributed.Client(address, set_as_default=False)
        versions = client.run(pkgutil.resolve_name, "mirsift:__version__", on_error="return")
        for worker, version in versions.items():
            if version != __version__:
                found = f"mirsift {version}" if isinstance(version, str) else "no mirsift"
                raise OSError(f"the worker {worker} has {found}; install {__version__} there")
        yield client
    except Exception as error:
        lost = distributed.CancelledError, distributed.comm.CommClosedError
        if client is None or client.status != "running" or isinstance(error, lost):
            raise OSError(f"the scheduler at {address} does not answer") from error
        if isinstance(error, distributed.KilledWorker | ImportError):
            raise OSError(f"a worker of the cluster at {address} failed: {error}") from error
        raise
    finally:
        if client is not None:
            with suppress(OSError):
                client.close()
        for log, level in levels.items():
            log.setLevel(level)


def _result(task: Any, client: Any, address: str) -> bytes:
    told = False
    while True:
        try:
            return bytes(task.result(timeout=PATIENCE_SECONDS))
        except TimeoutError:
            if not told and (told := not client.nthreads()):
                message = f"the cluster at {address} has no worker; waiting for one to join"
                warnings.warn(message, stacklevel=2)


def _prefix(owner: Path | None) -> str:
    mark = blake2b(bytes(owner.resolve()), digest_size=8).hexdigest() if owner else "work"
    return f".mirsift-{mark}-"


def remove_leftovers(work_dir: Path, owner: Path) -> None:
    """Remove the folders of killed runs. The caller holds the journal, so none is in use."""
    for folder in work_dir.glob(f"{_prefix(owner)}*"):
        shutil.rmtree(folder, ignore_errors=True)


@lru_cache(maxsize=1)
def _shared(folder: Path) -> Any:
    return pickle.loads((folder / "search").read_bytes())


def scan_region(name: str, version: str) -> bytes:
    """A worker's task. Its results are pickled, so that nothing on their way needs mirsift."""
    if version != __version__:
        raise OSError(f"a worker has mirsift {__version__}; install {version} there")
    path = Path(name)
    if not path.exists():
        raise OSError(
            f"a worker cannot see {path.parent}; give --work-dir a folder that all machines share"
        )
    with _LOADING:
        scan = _shared(path.parent)
    return pickle.dumps(list(map(scan, pickle.loads(path.read_bytes()))))

"""Runs chunks on `dask.distributed`.

The input, whatever its compression or wrapping, is converted once, as the scan goes, into
regions in a folder that the workers share. Each worker reads its own, so only paths and hits
pass through the scheduler, and the folder holds no more than the regions in hand.
"""

import pickle
import time
from collections.abc import Generator, Iterator
from dataclasses import fields
from functools import lru_cache
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mirsift._core import __version__
from mirsift._extras import require
from mirsift.models import load_model
from mirsift.scanning.chunks import Chunk
from mirsift.scanning.hits import Findings
from mirsift.scanning.search import Search
from mirsift.scanning.workers import ahead

CHUNKS_PER_TASK = 8
TASKS_PER_THREAD = 4
# Waiting tasks are what makes an adaptive cluster grow.
SPARE_TASKS = 16


def on_cluster(
    search: Search, chunks: Iterator[Chunk], address: str, work_dir: Path
) -> Generator[Findings]:
    """The findings of each chunk, in order. The scheduler repeats the work of a lost worker."""
    distributed = require("distributed", "dask")
    with (
        TemporaryDirectory(prefix=".mirsift-", dir=work_dir.resolve()) as name,
        distributed.Client(address, set_as_default=False) as client,
    ):
        folder = Path(name)
        _share(search, folder)

        def tasks() -> Iterator[tuple[Path, Any]]:
            for index, region in enumerate(iter(lambda: list(islice(chunks, CHUNKS_PER_TASK)), [])):
                path = folder / f"{index}.region"
                path.write_bytes(pickle.dumps(region))
                yield path, client.submit(scan_region, str(path), __version__, priority=-index)

        @lru_cache(maxsize=1)
        def limit(_second: int) -> int:
            return SPARE_TASKS + TASKS_PER_THREAD * int(sum(client.nthreads().values()))

        try:
            for path, task in ahead(tasks(), lambda: limit(int(time.monotonic()))):
                yield from task.result()
                task.release()
                path.unlink()
        except (distributed.KilledWorker, distributed.CancelledError) as error:
            raise OSError(f"the cluster at {address} failed: {error}") from error


def _share(search: Search, folder: Path) -> None:
    search.model.save(folder / "model")
    options = {f.name: getattr(search, f.name) for f in fields(search) if f.name != "model"}
    (folder / "options").write_bytes(pickle.dumps(options))


@lru_cache(maxsize=4)
def _shared(folder: Path) -> Search:
    return Search(load_model(folder / "model"), **pickle.loads((folder / "options").read_bytes()))


def scan_region(name: str, version: str) -> list[Findings]:
    """A worker's task."""
    if version != __version__:
        raise OSError(
            f"a worker has mirsift {__version__}, but the scan was started with {version}"
        )
    path = Path(name)
    if not path.exists():
        raise OSError(
            f"a worker cannot see {path.parent}; give --work-dir a folder that all machines share"
        )
    return [_shared(path.parent).scan(chunk) for chunk in pickle.loads(path.read_bytes())]

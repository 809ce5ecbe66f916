"""Runs chunks on this machine's threads, and gives their results in order."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def ahead[Item](started: Iterable[Item], limit: Callable[[], int]) -> Generator[Item]:
    """The same items, taken up to `limit()` early so that work on them overlaps."""
    pending: deque[Item] = deque()
    for item in started:
        pending.append(item)
        while len(pending) >= limit():
            yield pending.popleft()
    while pending:
        yield pending.popleft()


def on_threads[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Generator[Result]:
    """`work` must release the GIL. The caller's thread reads ahead while the others work."""
    if threads == 1:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(threads, thread_name_prefix="mirsift")
    try:
        for future in ahead((pool.submit(work, item) for item in items), lambda: 4 * threads):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)

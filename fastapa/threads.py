"""Python threads over kernels that release the GIL.

Unlike Numba's `prange`, they keep exceptions, survive a fork, and may be used from several threads at once.
"""

import functools
import numbers
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

MOST_THREADS = 256


def thread_count(threads: int | None) -> int:
    """Check a user's `threads=`. None means every core that this process may use."""
    if threads is None:
        return min(os.process_cpu_count() or 1, MOST_THREADS)
    if not isinstance(threads, numbers.Integral) or not 1 <= threads <= MOST_THREADS:
        raise ValueError(f"threads must be a whole number from 1 to {MOST_THREADS}, or None for all; got {threads!r}")
    return int(threads)


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process id: a forked child inherits its parent's pool, but not the threads."""
    return ThreadPoolExecutor(MOST_THREADS, thread_name_prefix="fastapa")


def spread[Item, Result](function: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """Return `[function(item) for item in items]`, worked on by this thread and up to `threads - 1` others.

    No other thread is still working when this returns or raises.
    """
    if threads == 1 or len(items) < 2:
        return [function(item) for item in items]
    results: list[Any] = [None] * len(items)
    waiting = iter(range(len(items)))

    def work() -> None:
        try:
            for index in waiting:
                results[index] = function(items[index])
        finally:
            list(waiting)  # After a failure, leave nothing for the others to start.

    helpers = [_pool(os.getpid()).submit(work) for _ in range(min(threads, len(items)) - 1)]
    try:
        work()
    finally:
        failures = [helper.exception() for helper in helpers if not helper.cancel()]
    for failure in filter(None, failures):
        raise failure
    return results

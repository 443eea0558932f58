"""Each row of `bench/speed` on pytest-benchmark: fastapa, and straight after it the fastest of its peers."""

import contextlib
import re
import threading
import time
import tracemalloc
from collections.abc import Callable

import psutil
import pytest

from bench.comparison import all_comparisons

_SECONDS, _LEAST_ROUNDS, _MOST_ROUNDS = 1.5, 2, 300  # For each side of a row.


def pytest_generate_tests(metafunc):
    option = metafunc.config.getoption
    rows = {f"{area}: {row.name}": (area, row) for area, row in all_comparisons() if row.cores == option("cores")}
    chosen = {name: row for name, row in rows.items() if re.search(option("rows"), name)}
    metafunc.parametrize("row", chosen.values(), ids=list(chosen), indirect=True, scope="module")


@pytest.fixture(scope="module")
def row(request):
    (area, comparison), data = request.param, request.config.getoption("data")
    if comparison.needs_data and data is None:
        pytest.skip("needs --data")
    return area, comparison, comparison.prepare(data)


def _seconds(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def _peak_bytes(run: Callable[[], object]) -> int:
    """The most that a run holds: the resident memory of the processes that it starts, or else what it allocates."""
    peak, done, me = 0, threading.Event(), psutil.Process()
    others = set(me.children(recursive=True))

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.01):
            with contextlib.suppress(psutil.Error):  # A child has just ended.
                peak = max(peak, sum(child.memory_info().rss for child in set(me.children(recursive=True)) - others))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        run()
    finally:
        done.set()
        watcher.join()
    if not peak:
        tracemalloc.start()
        run()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return peak


@pytest.mark.parametrize("side", ["fastapa", "peer"])
def test_speed(benchmark, row, side):
    area, comparison, contenders = row
    ours, *peers = contenders
    if side == "peer" and not peers:
        pytest.skip("has no peer")
    trials = {}
    for name in [ours] if side == "fastapa" else peers:
        first = _seconds(contenders[name])  # Compiles, and fills caches.
        trials[name] = min(_seconds(contenders[name]) for _ in range(1 if first > 1 else 3)) if first < 20 else first
    name = min(trials, key=trials.get)
    benchmark.group = comparison.name
    benchmark.extra_info = {"area": area, "side": side, "name": name, "trials": trials}
    benchmark.extra_info["peak"] = _peak_bytes(contenders[name]) if side == "fastapa" else None
    rounds = min(max(round(_SECONDS / trials[name]), _LEAST_ROUNDS if trials[name] < 5 else 1), _MOST_ROUNDS)
    benchmark.pedantic(contenders[name], rounds=rounds)

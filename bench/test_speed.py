"""Each row of `bench/speed` on pytest-benchmark: fastapa, and straight after it the fastest of its peers."""

import contextlib
import re
import threading
import time
import tracemalloc
from collections.abc import Callable

import psutil
import pytest

from bench.comparison import Contenders, all_comparisons

_SECONDS, _MOST_ROUNDS = 0.3, 300  # For each side of a row, on pytest-benchmark.
_TURNS, _SECONDS_FOR_TURNS, _SECONDS_IN_A_TURN, _LONG = 8, 6, 0.08, 20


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
    contenders = comparison.prepare(data)
    return area, comparison, contenders, _best_times(contenders)


def _seconds(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def _best_times(contenders: Contenders) -> dict[str, float]:
    """The contenders take turns, so that a machine's slow spell falls on all of them."""
    best = {name: _seconds(run) for name, run in contenders.items()}  # Compiles, and fills caches.
    start = time.perf_counter()
    for _ in range(_TURNS if min(best.values()) < _LONG else 0):
        for name, run in contenders.items():
            repeats = min(max(round(_SECONDS_IN_A_TURN / best[name]), 1), _MOST_ROUNDS)
            best[name] = min(best[name], *(_seconds(run) for _ in range(repeats)))
        if time.perf_counter() - start > _SECONDS_FOR_TURNS:
            break
    return best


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
    area, comparison, contenders, best = row
    ours, *peers = contenders
    if side == "peer" and not peers:
        pytest.skip("has no peer")
    trials = {name: best[name] for name in ([ours] if side == "fastapa" else peers)}
    name = min(trials, key=trials.get)
    benchmark.group = comparison.name
    benchmark.extra_info = {"area": area, "side": side, "name": name, "trials": trials}
    benchmark.extra_info["peak"] = _peak_bytes(contenders[name]) if side == "fastapa" else None
    benchmark.pedantic(contenders[name], rounds=min(max(round(_SECONDS / trials[name]), 1), _MOST_ROUNDS))

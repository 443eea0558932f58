"""The compiled loop over steps: pilot, allocate, top up."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np

from fastapa.filtering.layout import (
    JOB,
    LEAST_COUNT,
    TARGET,
    Fault,
    block_bytes,
    call_stage,
    draft_bytes,
    noises_of,
    parameters_of,
)
from fastapa.kernels import atomic
from fastapa.kernels.jit import inline, lean, lean_kernel
from fastapa.kernels.memory import address_of, copy, view
from fastapa.kernels.shares import round_shares
from fastapa.plugin.calling import MATRIX, VECTOR, call_rule
from fastapa.plugin.contracts import Targets

FACTS = 9
"""Rows of the ledger: the seven vectors of `Targets`, the shares and the counts. The rule's memory follows."""
# The counters through which threads share a stage, each on a cache line of its own.
CLAIMED, OFFERED, FINISHED, CLOSED, _STAGE, _FIRST_TASK, _FIRST_ROW, _BITE = 0, 8, 16, 24, 9, 10, 11, 12
COUNTERS = 32
_EVEN_TO = 1e-4  # Steps this close count as even: dates as seconds have only so many digits.
_TARGET, _WHOLE = numba.from_dtype(TARGET), numba.int64[::1]
_ROWS = numba.types.Tuple((_WHOLE, _WHOLE, MATRIX, VECTOR, MATRIX, MATRIX))
_ENGINE = numba.from_dtype(JOB)[::1], _TARGET[::1], MATRIX, _TARGET[::1], VECTOR, _WHOLE
_SIGNATURE = *_ENGINE, _ROWS, numba.boolean, numba.types.UniTuple(numba.int64, 2), numba.int64, numba.int64


class Rows(NamedTuple):
    """The input to the loop, one row for each target in each step. An array of one row stands for all rows."""

    starts: np.ndarray  #: (steps + 1,) the first row of each step; empty if every step has every target
    slots: np.ndarray  #: each row's place in the table of targets; empty likewise
    observations: np.ndarray
    timing: np.ndarray  #: times if `absolute`, else each `dt`
    controls: np.ndarray
    results: np.ndarray


@inline
def _row(array: np.ndarray, row: int, length: int) -> np.ndarray:
    return view(address_of(array) + (row * array.strides[0] if len(array) > 1 else 0), (length,), np.float64)


@inline
def _width(target: Any, observations: np.ndarray) -> int:
    return target.observed if target.observed else min(observations.shape[1], target.size)


@lean
def _begin(target: Any, job: Any, rows: Rows, row: int, absolute: bool) -> None:
    """Check a target's row, and set its time."""
    observations, timing = rows.observations, _row(rows.timing, row, 1)[0]
    control, width, seen = _row(rows.controls, row, rows.controls.shape[1]), _width(target, observations), 0
    for k in range(control.size if target.inputs >= 0 else 0):  # Zeros pad the controls of targets that take fewer.
        if control.size < target.inputs or (k >= target.inputs and control[k]):
            target.fault = Fault.CONTROL
    for k in range(observations.shape[1]):
        value = observations[row, k]
        seen += value == value
        if abs(value) == np.inf:
            target.fault = Fault.INFINITE
        if k >= width and value == value:
            target.fault = Fault.WIDTH
    if width > observations.shape[1]:
        target.fault = Fault.WIDTH
    target.seen, target.pilot_count, target.widen = seen, 0, 0.0

    if target.fresh:
        dt, target.time = 0.0 if absolute else timing, job.clock + timing if job.clock == job.clock else 0.0
    else:
        dt = timing - target.time if absolute else timing
        target.time += dt
    if absolute:
        target.time = timing
    if not (0 <= dt < np.inf and abs(target.time) < np.inf):
        target.fault = Fault.BACKWARDS
    elif target.even_steps and not target.fresh:
        unknown = target.dt == 0 and dt > 0
        if not unknown and not abs(dt - target.dt) < _EVEN_TO * dt:
            target.fault = Fault.UNEVEN
    target.dt = dt


@lean
def _make_room(job: Any, targets: np.ndarray, need: int, everyone: bool) -> bool:
    """Make sure of `need` bytes at `job.top`. False if Python must first provide a larger space."""
    if job.top + need <= job.end and not (everyone and job.spare):
        return True
    # When everyone takes part, all blocks are replaced. So nothing is copied, and the two spaces stay in cache.
    kept = 0
    for slot in range(0 if everyone else targets.size):
        kept += block_bytes(targets[slot].size, targets[slot].count)
    if not job.spare or 3 * kept // 2 + need > job.space:
        return False
    job.top, job.end, job.spare = job.spare, job.spare + job.space, job.end - job.space
    if not everyone:
        job.top = pack(targets, job.top)
    return True


@lean_kernel
def survey(targets: np.ndarray) -> tuple[int, int, int, float]:
    """The most components and noises of any target, the bytes of all their blocks, and their summed priority."""
    size = noises = held = 0
    priorities = 0.0
    for slot in range(targets.size):
        target = targets[slot]
        size, noises = max(size, target.size), max(noises, target.noises, target.prior_noises)
        held, priorities = held + block_bytes(target.size, target.count), priorities + target.priority
    return size, noises, held, priorities


@lean_kernel
def pack(targets: np.ndarray, top: int) -> int:
    """Move the states and weights of all targets to `top` and on, and return where they end."""
    for slot in range(targets.size):
        target = targets[slot]
        copy(target.block, top, (8 * target.size + 4) * target.count)
        target.block, top = top, top + block_bytes(target.size, target.count)
    return top


@lean
def _serve(job: Any, drafts: np.ndarray, counters: np.ndarray, rows: Rows, thread: int) -> bool:
    """Do a few targets' part of the stage on offer. False if none was left to claim."""
    task, offered = atomic.load(counters, CLAIMED), atomic.load(counters, OFFERED)
    # Bites shrink as the stage runs out, so that the threads finish together.
    bite = max((offered - task) // max(counters[_BITE], 1), 1)
    if task >= offered or not atomic.replace(counters, CLAIMED, task, task + bite):
        return False
    scratch = job.scratch + thread * job.scratch_bytes
    for index in range(task - counters[_FIRST_TASK], task - counters[_FIRST_TASK] + bite):
        target, row = drafts[index], counters[_FIRST_ROW] + index
        observation = _row(rows.observations, row, _width(target, rows.observations))
        sight = observation, _row(rows.controls, row, rows.controls.shape[1])
        call_stage(counters[_STAGE], 0, (target, job, scratch, sight, _row(rows.results, row, rows.results.shape[1])))
    atomic.add(counters, FINISHED, bite)
    return True


@lean_kernel
def ask_rule(rule: np.ndarray, ledger: np.ndarray, n: int, memory: int, budget: int, least: int) -> int:
    """Have a rule share `budget` among the `n` targets in `ledger[FACTS + memory, n]`, and fill in their counts.

    Returns the index of a share that is not valid, else -1.
    """
    at = address_of(ledger)
    row = lambda index: view(at + 8 * index * n, (n,), np.float64)  # noqa: E731
    kept = view(at + 8 * FACTS * n, (n, memory), np.float64)
    priority, shares = row(4), row(7)
    for i in range(n):
        shares[i] = np.nan
    known = Targets(row(0), row(1), row(2), row(3), priority, row(5), row(6), kept)
    call_rule(rule[0], rule[1], (known, parameters_of(rule), shares))
    for i in range(n):
        shares[i] *= priority[i]
    return round_shares(shares, budget, least, row(8))


@inline
def _grain(budget: int, n: int) -> int:
    """Where there is a pilot and plenty to share, counts come in whole vectors, which leave no slow remainder."""
    return 16 if budget >= 128 * n else 8 if budget >= 40 * n else 1


@lean
def _plan_pilots(job: Any, drafts: np.ndarray, n: int, ledger: np.ndarray, budget: int) -> int:
    """Give each target its pilot, and return how much of the budget they take."""
    shares, counts = view(address_of(ledger), (n,), np.float64), view(address_of(ledger) + 8 * n, (n,), np.float64)
    for i in range(n):
        shares[i] = drafts[i].priority
    each = int(job.pilot * budget / n)
    spent = n * max(each - each % _grain(each * n, n), LEAST_COUNT)
    round_shares(shares, spent, np.int64(LEAST_COUNT), counts)
    block = job.pilots
    for i in range(n):
        target = drafts[i]
        target.pilot_block, target.pilot_count = block, counts[i]
        block += draft_bytes(target.size, noises_of(target), target.pilot_count)
    return spent


@lean
def _allocate(job: Any, drafts: np.ndarray, n: int, ledger: np.ndarray, memory: int, budget: int) -> None:
    """Share what the pilots left of the budget, and give each target a block of its count."""
    facts = view(address_of(ledger), (FACTS, n), np.float64)
    for i in range(n):
        target = drafts[i]
        usual = job.budget * target.priority / job.priorities
        facts[0, i], facts[1, i], facts[2, i] = target.variance, usual if target.fresh else target.ess, target.surprise
        facts[3, i], facts[4, i] = usual if target.fresh else target.count, target.priority
        facts[5, i], facts[6, i] = target.measure, 0.0
    rule = view(address_of(job.rule), (4,), np.int64)
    grain, least = (_grain(budget, n), 0) if job.pilot else (1, LEAST_COUNT)
    bad = ask_rule(rule, view(address_of(ledger), (0,), np.float64), n, memory, budget // grain, least)
    if bad >= 0:
        drafts[bad].fault = Fault.SHARE
        return
    most = 0
    for i in range(n):
        most = i if facts[8, i] > facts[8, most] else most
    for i in range(n):
        target, extra = drafts[i], int(facts[8, i]) * grain + (budget % grain if i == most else 0)
        target.widen = min(facts[6, i], 1.0) if facts[6, i] > 0 else 0.0
        target.next_block, target.next_count = job.top, target.pilot_count + extra
        job.top += block_bytes(target.size, target.next_count)


@inline
def _first_fault(job: Any, drafts: np.ndarray, n: int) -> int:
    for i in range(n):
        if drafts[i].fault:
            job.culprit = i
            return drafts[i].fault
    return 0


@lean_kernel
def advance(
    jobs: np.ndarray,
    targets: np.ndarray,
    memory: np.ndarray,
    drafts: np.ndarray,
    ledger: np.ndarray,
    counters: np.ndarray,
    given: tuple[np.ndarray, ...],
    absolute: bool,
    steps: tuple[int, int],
    thread: int,
    threads: int,
) -> Any:
    """Take the steps `range(*steps)` of `Rows(*given)`, and return a `Fault`. A step is taken whole or not at all.

    Thread 0 leads. Any others that call in help with each stage until `counters[CLOSED]` is set. The leader
    waits only for work that was claimed, so a helper that never gets a core holds nothing up.
    """
    job, rows = jobs[0], Rows(given[0], given[1], given[2], given[3], given[4], given[5])
    if thread:
        while not atomic.load(counters, CLOSED):
            if not _serve(job, drafts, counters, rows, thread):
                atomic.give_way()
        return 0
    counters[_BITE] = 2 * threads - 1
    if threads == 1:  # Otherwise they were cleared before any thread came in.
        counters[CLAIMED] = counters[OFFERED] = counters[FINISHED] = counters[CLOSED] = 0
    for step in range(steps[0], steps[1]):
        job.step, sparse = step, rows.starts.size > 0
        first = rows.starts[step] if sparse else step * targets.size
        n = rows.starts[step + 1] - first if sparse else targets.size
        priorities, widest = 0.0, 0
        for i in range(n):
            target = targets[rows.slots[first + i] if sparse else i]
            priorities, widest = priorities + target.priority, max(widest, target.size)
        budget = job.budget if n == targets.size else int(job.budget * priorities / job.priorities)
        budget = min(max(budget, LEAST_COUNT * n), job.budget)
        if not _make_room(job, targets, block_bytes(widest, budget) + 128 * n, n == targets.size):
            return np.int64(Fault.NO_ROOM.value)

        kept = view(address_of(ledger) + 8 * FACTS * n, (n, memory.shape[1]), np.float64)
        for i in range(n):
            slot = rows.slots[first + i] if sparse else i
            drafts[i] = targets[slot]
            _begin(drafts[i], job, rows, first + i, absolute)
            for k in range(memory.shape[1]):
                kept[i, k] = memory[slot, k]

        for stage in range(0 if job.pilot else 1, 2):
            if not _first_fault(job, drafts, n):
                if stage:
                    _allocate(job, drafts, n, ledger, memory.shape[1], budget)
                else:
                    budget -= _plan_pilots(job, drafts, n, ledger, budget)
            if _first_fault(job, drafts, n):
                break
            counters[_STAGE] = job.run_top_up if stage else job.run_pilot
            counters[_FIRST_TASK], counters[_FIRST_ROW] = counters[OFFERED], first
            atomic.add(counters, OFFERED, n)
            while atomic.load(counters, FINISHED) < counters[OFFERED]:
                if atomic.load(counters, CLOSED):
                    return np.int64(Fault.ABANDONED.value)
                if not _serve(job, drafts, counters, rows, thread):
                    atomic.give_way()
        if _first_fault(job, drafts, n):
            return drafts[job.culprit].fault

        for i in range(n):
            slot = rows.slots[first + i] if sparse else i
            targets[slot] = drafts[i]
            job.clock = job.clock if job.clock > drafts[i].time else drafts[i].time
            for k in range(memory.shape[1]):
                memory[slot, k] = kept[i, k]
    return 0


@functools.cache
def entry() -> Callable[..., int]:
    """`advance` without Numba's choice among types, which costs as much as a small step. It checks no layout."""
    return advance.compile(_SIGNATURE)

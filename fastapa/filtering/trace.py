"""Estimates that need the particles of past steps: smoothing by ancestry, covariances and quantiles."""

from collections import deque

import numpy as np

from fastapa.filtering.engine import Engine, aligned, block_bytes
from fastapa.filtering.inputs import Schedule
from fastapa.filtering.layout import BLOCK, COUNT, MOMENTS, parents_in, states_in, weights_in
from fastapa.kernels.jit import kernel, lean
from fastapa.kernels.weights import moments

LAG = 32
"""How many steps ahead `smooth=True` looks at most."""
MOST_BYTES = 8 * 2**30
_CHUNK_BYTES = 16 * 2**20
_SCATTER = 2**31 - 1  # A prime, whose remainders place the pivots where no order of particles would favour the worst.


@lean
def _pass_back(table: np.ndarray, row: int, earlier: int, size: int, weights: np.ndarray, out: np.ndarray) -> float:
    """Give each particle of the row `earlier` the weights of its children in `row`. Returns their ESS."""
    count, before = int(table[row, COUNT]), int(table[earlier, COUNT])
    parents = parents_in(int(table[row, BLOCK]), size, count)
    for i in range(before):
        out[i] = 0.0
    for i in range(count):
        out[parents[i]] += weights[i]
    total = squares = 0.0
    for i in range(before):
        total += out[i]
        squares += out[i] * out[i]
    return total * total / squares


@kernel
def quantiles_of(values: np.ndarray, weights: np.ndarray, levels: np.ndarray, out: np.ndarray) -> None:
    """For each level, the least of `values` at which the running sum of `weights` reaches that part of its total."""
    kept, shares = np.empty(values.size), np.empty(values.size)
    for j in range(levels.size):
        count, total = 0, 0.0
        for i in range(values.size):
            kept[count], shares[count] = values[i], weights[i]
            count, total = count + (weights[i] > 0), total + weights[i]
        wanted = levels[j] * total
        while count:  # Quickselect, which is quicker than a sort, to run and to compile.
            out[j] = pivot = kept[_SCATTER % count]
            below = equal = 0.0
            for i in range(count):
                below += shares[i] * (kept[i] < pivot)
                equal += shares[i] * (kept[i] == pivot)
            lower = below > 0 and wanted <= below
            if not lower and wanted <= below + equal:
                break
            side, before, count, wanted = -1.0 if lower else 1.0, count, 0, wanted if lower else wanted - below - equal
            for i in range(before):
                stays = side * kept[i] > side * pivot
                kept[count], shares[count] = kept[i], shares[i]
                count += stays


@kernel
def covariance_of(states: np.ndarray, weights: np.ndarray, mean: np.ndarray, out: np.ndarray) -> None:
    """The covariance of `states[size, n]` about `mean`, under `weights[n]` of any scale."""
    total = weights.sum()
    for a in range(len(states)):
        for b in range(a + 1):
            product = 0.0
            for i in range(weights.size):
                product += weights[i] * (states[a, i] - mean[a]) * (states[b, i] - mean[b])
            out[a, b] = out[b, a] = product / total


@kernel
def _look_back(
    table: np.ndarray,
    previous: np.ndarray,
    ends: np.ndarray,
    sizes: np.ndarray,
    rows: tuple[int, int],
    lag: int,
    covariances: np.ndarray | None,
    levels: np.ndarray,
    quantiles: np.ndarray | None,
) -> None:
    """Estimate the rows in `range(*rows)` again, each from the descendants of its particles at a later row.

    A walk back from that anchor ends after `lag` rows, or once so few ancestors are left that their ESS is
    below the cube root of the count. The next walk starts from half as far ahead. So the work is two passes at any lag.
    """
    widest, path = (table.shape[1] - MOMENTS) // 2, np.empty(lag + 1, np.int64)
    most = 0
    for row in range(rows[0], ends.max() + 1):
        most = max(most, int(table[row, COUNT]))
    weights, spare = np.empty(most), np.empty(most)
    for chain in range(ends.size):
        size, row, due = sizes[chain], ends[chain], ends[chain]
        while due >= rows[0]:
            count, depth = int(table[row, COUNT]), 0
            own = weights_in(int(table[row, BLOCK]), size, count)
            for i in range(count):
                weights[i] = own[i]
            while True:
                path[depth], count = row, int(table[row, COUNT])
                if row == due:
                    due = previous[row]
                    if row < rows[1]:
                        states, mine = states_in(int(table[row, BLOCK]), size, count), weights[:count]
                        for k in range(size if lag else 0):
                            estimate = moments(states[k], mine, mine.sum())
                            table[row, MOMENTS + k], table[row, MOMENTS + widest + k] = estimate
                        if covariances is not None:
                            covariance_of(states, mine, table[row, MOMENTS:], covariances[row])
                        if quantiles is not None:
                            for k in range(size):
                                quantiles_of(states[k], mine, levels, quantiles[row, k])
                earlier = previous[row]
                if earlier < rows[0] or depth == lag:
                    break
                ess = _pass_back(table, row, earlier, size, weights, spare)
                if earlier == due and ess**3 < table[earlier, COUNT]:
                    break
                row, depth, weights, spare = earlier, depth + 1, spare, weights
            row = path[depth - (depth - 1) // 2] if depth else due


def run_traced(
    engine: Engine,
    plan: Schedule,
    absolute: bool,
    table: np.ndarray,
    lag: int,
    covariance: bool,
    levels: np.ndarray | None,
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Run in chunks whose particles stay in memory until `lag` more steps are known.

    Smooths `table` in place, and returns covariances (rows, state, state) and quantiles (rows, state, levels).
    """
    n, widest, lag = len(engine.ids), engine.widest, min(lag, plan.steps)
    starts = plan.starts if plan.starts.size else np.arange(plan.steps + 1) * n
    slots = plan.slots if plan.starts.size else np.tile(np.arange(n), plan.steps)
    order, previous = slots.argsort(kind="stable"), np.full(len(slots), -1)
    previous[order[1:]] = np.where(slots[order[1:]] == slots[order[:-1]], order[:-1], -1)
    covariances = np.full((len(table), widest, widest), np.nan) if covariance else None
    quantiles = None if levels is None else np.full((len(table), widest, len(levels)), np.nan)

    step_bytes = block_bytes(widest, int(engine.job["budget"])) + 128 * n
    if min(2 * lag, plan.steps) * step_bytes > MOST_BYTES:
        raise ValueError(
            f"smoothing over {lag} steps at this budget needs more than {MOST_BYTES >> 30} GiB; "
            f"give a shorter lag, such as smooth={max(MOST_BYTES // step_bytes // 2, 1)}, or a smaller budget"
        )
    chunk = max(lag, _CHUNK_BYTES // step_bytes, 1)
    held: deque[np.ndarray] = deque(maxlen=2)
    done = 0
    for start in range(0, plan.steps, chunk):
        stop = min(start + chunk, plan.steps)
        while len(held) > bool(lag):
            held.popleft()
        held.append(aligned((stop - start) * step_bytes))
        engine.keep_steps_in(held[-1])
        engine.advance((*plan[:5], table), absolute, start, stop)
        engine.prepare()
        final = stop if stop == plan.steps else stop - lag
        first, last = starts[done], starts[stop]
        chains, back = np.unique(slots[first:last][::-1], return_index=True)
        ends, sizes = last - 1 - back, engine.targets["size"][chains]
        wanted = np.empty(0) if levels is None else levels
        _look_back(table, previous, ends, sizes, (first, starts[final]), lag, covariances, wanted, quantiles)
        done = final
    return covariances, quantiles

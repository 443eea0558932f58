"""Telling a wrong reading from a real change of course, by what follows it."""

import numpy as np

from fastapa.kernels.jit import kernel
from fastapa.kernels.kalman import NOTHING, VAGUE, Axis, predicted, updated

KEEP, DROP, RESTART = range(3)
_PATHS = 9  # One for each pair of last verdicts.
_SLOWER = 0.01  # Where any one of three readings could be the wrong one, this much favours the slower track.


@kernel
def judge(values: np.ndarray, gaps: np.ndarray, axis: Axis, drop: float, restart: float, verdicts: np.ndarray) -> None:
    """Write to int8 `verdicts[n]` whether to keep each reading, to drop it, or to restart its track from it.

    A kept reading costs its squared error of prediction, in variances; the other verdicts cost `drop` and
    `restart`. Viterbi's search finds a path of nearly the least cost. Arrays are as in `kalman`, with no NaN.
    """
    costs, beliefs = np.full((2, _PATHS), np.inf), np.full((2, _PATHS, 5), np.inf)
    parents = np.zeros((len(values), _PATHS), np.int8)
    costs[0, 0] = 0
    for i in range(len(values)):
        old, new = i & 1, 1 - (i & 1)
        for path in range(_PATHS):
            costs[new, path] = np.inf
        for parent in range(_PATHS):
            at = old, parent
            belief = beliefs[*at, 0], beliefs[*at, 1], beliefs[*at, 2], beliefs[*at, 3], beliefs[*at, 4]
            belief = predicted(belief, gaps[i], axis)
            square = 0.0 if belief[2] == np.inf else (values[i] - belief[0]) ** 2
            keep = square / (belief[2] + axis.sensor) if belief[2] < VAGUE else _SLOWER * np.log1p(square)
            for verdict in range(3):
                path = parent % 3 * 3 + verdict
                cost = costs[at] + (keep if verdict == KEEP else drop if verdict == DROP else restart)
                if cost < costs[new, path]:
                    costs[new, path], parents[i, path] = cost, parent
                    after = belief if verdict == DROP else updated(NOTHING if verdict else belief, values[i], axis)
                    for part in range(5):
                        beliefs[new, path, part] = after[part]
    path, last = 0, len(values) & 1
    for other in range(_PATHS):
        path = other if costs[last, other] < costs[last, path] else path
    for i in range(len(values) - 1, -1, -1):
        verdicts[i], path = path % 3, parents[i, path]

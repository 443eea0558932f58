"""Choosing and copying parents inside a filter's step."""

import numpy as np
from numba import uint32 as u32

from fastapa.kernels.jit import lean
from fastapa.kernels.scans import LANES, mark_blocks, running_max


@lean
def comb(weights: np.ndarray, total: float, offset: float, count: int, parents: np.ndarray) -> None:
    """Systematic resampling with no branch: mark where each parent's children start, then carry the marks on.

    `weights[n]` sum to `total`, and `offset` is uniform on (0, 1). Uint32 `parents` has room for `count + 1`.
    """
    for i in range(count):
        parents[i] = 0
    scale, blocks = count / total, (weights.size - 1) // LANES
    edge = mark_blocks(weights, blocks, scale, offset, count, parents)
    for i in range(blocks * LANES, weights.size - 1):
        edge += weights[u32(i)] * scale
        parents[u32(min(np.int64(edge), count))] = i + 1
    running_max(parents, count)


@lean
def gather(source: np.ndarray, parents: np.ndarray, out: np.ndarray) -> None:
    """`out[size, count] = source[:, parents[:count]]`."""
    size, count = out.shape
    for k in range(size // 2):  # Two rows at a time halve the reads of `parents`.
        for i in range(count):
            parent = parents[i]
            out[2 * k, i], out[2 * k + 1, i] = source[2 * k, parent], source[2 * k + 1, parent]
    if size % 2:
        for i in range(count):
            out[size - 1, i] = source[size - 1, parents[i]]


@lean
def evenly(before: int, turn: int, count: int, parents: np.ndarray) -> None:
    """Choose `count` of `before` parents at even intervals, whatever their weights. `turn` is below `before`."""
    for i in range(count):
        parents[i] = min(np.int32(((i + 1.0) * before - turn - 0.5) / count), before - 1)


@lean
def among_the_rest(before: int, turn: int, taken: int, offset: float, count: int, parents: np.ndarray) -> None:
    """Choose `count` parents evenly from those left by `evenly(before, turn, taken)`. `offset` is uniform on (0, 1)."""
    rest = before - taken
    for i in range(count):
        parents[i] = min(np.int32((np.floor((i + offset) * (rest / count)) * before + turn + 0.5) / rest), before - 1)

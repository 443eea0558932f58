"""Gaussian pyramids and blurs. Past its edge a plane repeats its last value."""

import functools
import math
from typing import Any

import numpy as np
from numba import float32 as f32
from numba import uint64 as u64

from fastapa.kernels.jit import inline, kernel
from fastapa.kernels.vectors import WIDTH, evens, load, moved_left, moved_right, odds, prefetch, splat, store, until

_SIGMAS_KEPT = 2.5


@inline
def clamped(plane: np.ndarray, y: int) -> np.ndarray:
    """Row `y` of a plane, or the nearest row that it has."""
    return plane[u64(min(max(y, 0), len(plane) - 1))]


@inline
def row_start(planes: np.ndarray, band: int, y: int) -> int:
    """The flat index of row `y` of one of `planes[n, h, w]`, or of the nearest row that it has."""
    return (band * planes.shape[1] + min(max(y, 0), planes.shape[1] - 1)) * planes.shape[2]


@inline
def repeat_ends(lines: np.ndarray, start: int, margin: int, width: int) -> None:
    """Fill the margins of the line at `lines[start]`, which has `width` values between them."""
    first, last = lines[u64(start + margin)], lines[u64(start + margin + width - 1)]
    for x in range(margin):
        lines[u64(start + x)], lines[u64(start + margin + width + x)] = first, last


@inline
def _binomial(count: int) -> tuple[float, float, float, float, float, float]:
    """Six taps for an even number of samples and five for an odd one. Either way the centre stays in place."""
    if count % 2:
        return f32(1 / 16), f32(4 / 16), f32(6 / 16), f32(4 / 16), f32(1 / 16), f32(0)
    return f32(1 / 32), f32(5 / 32), f32(10 / 32), f32(10 / 32), f32(5 / 32), f32(1 / 32)


@inline
def _down(planes: np.ndarray, rows: tuple[int, ...], k: tuple[float, ...], x: int, beyond: Any) -> Any:
    count = planes.shape[2] - x
    prefetch(planes, rows[4] + x + 4 * planes.shape[2])
    prefetch(planes, rows[5] + x + 4 * planes.shape[2])
    upper = k[0] * load(planes, rows[0] + x, count) + k[1] * load(planes, rows[1] + x, count)
    middle = k[2] * load(planes, rows[2] + x, count) + k[3] * load(planes, rows[3] + x, count)
    lower = k[4] * load(planes, rows[4] + x, count) + k[5] * load(planes, rows[5] + x, count)
    return until(count, upper + middle + lower, beyond)


@kernel
def halve(planes: np.ndarray, out: np.ndarray) -> None:
    """The next level of a pyramid: `planes[n, h, w]` blurred and sampled into `out[n, (h + 1) // 2, (w + 1) // 2]`."""
    height, width = planes.shape[1:]
    values, down, k, columns = planes.reshape(-1), _binomial(height), _binomial(width), out.shape[2]
    for band in range(len(planes)):
        for y in range(0, height, 2):
            rows = row_start(planes, band, y - 2), row_start(planes, band, y - 1), row_start(planes, band, y)
            six = (
                *rows,
                row_start(planes, band, y + 1),
                row_start(planes, band, y + 2),
                row_start(planes, band, y + 3),
            )
            first = last = f32(0)
            for tap in range(6):
                first += down[tap] * values[u64(six[tap])]
                last += down[tap] * values[u64(six[tap] + width - 1)]
            at, beyond = row_start(out, band, y // 2), splat(last)
            a, b = _down(planes, six, down, 0, beyond), _down(planes, six, down, WIDTH, beyond)
            even, odd, before = evens(a, b), odds(a, b), splat(first * (k[0] + k[1]))
            for x in range(0, columns, WIDTH):
                a = b = beyond
                if x + WIDTH < columns:
                    a = _down(planes, six, down, 2 * (x + WIDTH), beyond)
                    b = _down(planes, six, down, 2 * (x + WIDTH) + WIDTH, beyond)
                # Each pair of columns adds to its own sample, and to the one on either side.
                onward, next_even, next_odd = k[0] * even + k[1] * odd, evens(a, b), odds(a, b)
                back = moved_left(k[4] * even + k[5] * odd, k[4] * next_even + k[5] * next_odd)
                store(out, at + x, columns - x, moved_right(before, onward) + k[2] * even + k[3] * odd + back)
                even, odd, before = next_even, next_odd, onward


@functools.lru_cache(maxsize=64)
def gaussian(sigma: float) -> np.ndarray:
    """The middle tap of a Gaussian that sums to 1, and then the taps on one side."""
    weights = np.exp(-0.5 * (np.arange(math.ceil(_SIGMAS_KEPT * sigma) + 1) / sigma) ** 2)
    return (weights / (2 * weights.sum() - 1)).astype(np.float32)


@kernel
def blur(planes: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """Filter `planes[n, h, w]` along both axes into `out`, with symmetric weights as `gaussian` gives them."""
    height, width = planes.shape[1:]
    reach = len(weights) - 1
    line, starts = np.zeros(width + 2 * reach + 2 * WIDTH, f32), np.empty((reach + 1, 2), np.int64)
    for band in range(len(planes)):
        for y in range(height):
            for tap in range(reach + 1):
                starts[tap, 0], starts[tap, 1] = row_start(planes, band, y - tap), row_start(planes, band, y + tap)
            at = starts[0, 0]
            for x in range(0, width, WIDTH):
                count = width - x
                total = weights[0] * load(planes, at + x, count)
                for tap in range(1, reach + 1):
                    above, below = starts[u64(tap), 0] + x, starts[u64(tap), 1] + x
                    total = total + weights[u64(tap)] * (load(planes, above, count) + load(planes, below, count))
                store(line, reach + x, WIDTH, total)
            repeat_ends(line, 0, reach, width)
            for x in range(reach, reach + width, WIDTH):
                total = weights[0] * load(line, x, WIDTH)
                for tap in range(1, reach + 1):
                    total = total + weights[u64(tap)] * (load(line, x - tap, WIDTH) + load(line, x + tap, WIDTH))
                store(out, at + x - reach, reach + width - x, total)

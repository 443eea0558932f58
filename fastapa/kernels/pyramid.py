"""Gaussian pyramids and blurs. Past its edge a plane repeats its last value."""

import functools
import math

import numpy as np
from numba import float32 as f32
from numba import uint64 as u64

from fastapa.kernels.jit import inline, kernel

_SIGMAS_KEPT = 2.5


@inline
def clamped(plane: np.ndarray, y: int) -> np.ndarray:
    """Row `y` of a plane, or the nearest row that it has."""
    return plane[u64(min(max(y, 0), len(plane) - 1))]


@inline
def repeat_ends(line: np.ndarray, margin: int, width: int) -> None:
    """Fill the margins on both sides of the `width` values that start at `line[margin]`."""
    for x in range(margin):
        line[x], line[u64(margin + width + x)] = line[u64(margin)], line[u64(margin + width - 1)]


@inline
def _binomial(count: int) -> tuple[float, float, float, float, float, float]:
    """Six taps for an even number of samples and five for an odd one. Either way the centre stays in place."""
    if count % 2:
        return f32(1 / 16), f32(4 / 16), f32(6 / 16), f32(4 / 16), f32(1 / 16), f32(0)
    return f32(1 / 32), f32(5 / 32), f32(10 / 32), f32(10 / 32), f32(5 / 32), f32(1 / 32)


@kernel
def halve(planes: np.ndarray, out: np.ndarray) -> None:
    """The next level of a pyramid: `planes[n, h, w]` blurred and sampled into `out[n, (h + 1) // 2, (w + 1) // 2]`."""
    height, width = planes.shape[1:]
    down, across = _binomial(height), _binomial(width)
    pairs = out.shape[2] + 2
    line, evens, odds = np.empty(width + 6, f32), np.empty(pairs, f32), np.empty(pairs, f32)
    for band in range(len(planes)):
        plane = planes[band]
        for y in range(out.shape[1]):
            a, b, c = clamped(plane, 2 * y - 2), clamped(plane, 2 * y - 1), clamped(plane, 2 * y)
            d, e, f = clamped(plane, 2 * y + 1), clamped(plane, 2 * y + 2), clamped(plane, 2 * y + 3)
            for x in range(width):
                near = down[1] * b[x] + down[2] * c[x] + down[3] * d[x] + down[4] * e[x]
                line[u64(x + 3)] = down[0] * a[x] + near + down[5] * f[x]
            repeat_ends(line, 3, width)
            for x in range(pairs):
                evens[x], odds[x] = line[u64(2 * x + 1)], line[u64(2 * x + 2)]
            row = out[band, y]
            for x in range(len(row)):
                one, two = u64(x + 1), u64(x + 2)
                near = across[1] * odds[x] + across[2] * evens[one] + across[3] * odds[one] + across[4] * evens[two]
                row[x] = across[0] * evens[x] + near + across[5] * odds[two]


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
    line = np.empty(width + 2 * reach, f32)
    middle = line[reach:]
    for band in range(len(planes)):
        plane = planes[band]
        for y in range(height):
            row, weight = out[band, y], weights[0]
            for x in range(width):
                middle[x] = weight * plane[y, x]
            for tap in range(1, reach + 1):
                above, below, weight = clamped(plane, y - tap), clamped(plane, y + tap), weights[tap]
                for x in range(width):
                    middle[x] += weight * (above[x] + below[x])
            repeat_ends(line, reach, width)
            weight = weights[0]
            for x in range(width):
                row[x] = weight * middle[x]
            for tap in range(1, reach + 1):
                left, right, weight = u64(reach - tap), u64(reach + tap), weights[tap]
                for x in range(width):
                    row[x] += weight * (line[left + u64(x)] + line[right + u64(x)])

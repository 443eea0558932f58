"""A signature: the colours in each of four stripes of a box, which tell one person or animal from another.

It is float32 (SIZE,), a histogram for each stripe from the top down. Each stripe sums to a quarter, or to 0.
"""

import numpy as np
from numba import float32 as f32
from numba import int32 as i32
from numba import uint64 as u64

from fastapa.kernels.jit import inline, lean

STRIPES, _SHADES, _HUES = 4, 8, 5
TONES = _SHADES * _HUES * _HUES
SIZE = STRIPES * TONES
_DARK = 0.12  # Added to the sum of two colours, so that noise in the dark has no hue.
_HUE_STEP = 0.06  # Of the difference between two colours, over their sum.


@inline
def _hue(one: float, other: float) -> int:
    steps = (one - other) / (one + other + f32(_DARK)) * f32(1 / _HUE_STEP) + f32(_HUES / 2)
    return i32(min(max(steps, f32(0)), f32(_HUES - 1)))


@lean
def bin_tones(image: np.ndarray, tones: np.ndarray) -> None:
    """Write the bin of each pixel of `image[3, side, side]` to uint16 `tones[side, side]`. Dark shades are finer."""
    for y in range(len(tones)):
        for x in range(len(tones)):
            red, green, blue = image[0, y, x], image[1, y, x], image[2, y, x]
            shade = i32(np.sqrt((red + green + blue) * f32(1 / 3)) * f32(_SHADES - 1e-3))
            tones[y, x] = (shade * _HUES + _hue(red, green)) * _HUES + _hue(blue, green)


@lean
def sign(tones: np.ndarray, weights: np.ndarray, box: tuple[float, float, float, float], out: np.ndarray) -> None:
    """Write the signature of a box, given as its centre and half its sides. Columns count less toward its edges."""
    x, y, half_x, half_y = box
    for i in range(SIZE):
        out[i] = 0
    left, right = max(int(x - half_x + 0.5), 0), min(int(x + half_x + 0.5), len(tones))
    for stripe in range(STRIPES):
        top, total = y + half_y * (2 * stripe / STRIPES - 1) + 0.5, f32(1e-9)
        for row in range(max(int(top), 0), min(int(top + 2 * half_y / STRIPES), len(tones))):
            for column in range(left, right):
                across = f32(column + 0.5 - x) / f32(half_x)
                weight = weights[u64(row), u64(column)] * max(f32(1) - across * across, f32(0))
                out[u64(stripe * TONES + tones[u64(row), u64(column)])] += weight
                total += weight
        for i in range(TONES):
            out[u64(stripe * TONES + i)] *= f32(1 / STRIPES) / total


@inline
def likeness(one: np.ndarray, other: np.ndarray) -> float:
    """Bhattacharyya's coefficient of two signatures, from 0 to 1."""
    total = f32(0)
    for i in range(SIZE):
        total += np.sqrt(one[i] * other[i])
    return total

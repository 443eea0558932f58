"""The shift between two small grey pictures, by matching them whole."""

import numpy as np
from numba import float32 as f32
from numba import uint64 as u64

from fastapa.kernels.jit import inline, lean

_WORST = 0.12  # No pixel counts for more than this difference, so that things which move do not sway the match.


@lean
def mismatch(before: np.ndarray, after: np.ndarray, weights: np.ndarray, shift: tuple[int, int], margin: int) -> float:
    """The weighted sum of differences, were the picture to have moved by `shift`, which is within `margin`."""
    total = f32(0)
    for y in range(len(before) - 2 * margin):
        row, moved = u64(y + margin), u64(y + margin + shift[1])
        for x in range(len(before) - 2 * margin):
            difference = abs(before[row, u64(x + margin)] - after[moved, u64(x + margin + shift[0])])
            total += weights[row, u64(x + margin)] * (difference if difference < f32(_WORST) else f32(_WORST))
    return total


@lean
def best_shift(
    before: np.ndarray, after: np.ndarray, weights: np.ndarray, about: tuple[int, int], reach: int, margin: int
) -> tuple[int, int]:
    """The whole shift within `reach` of `about` that matches best."""
    best, least = about, mismatch(before, after, weights, about, margin)
    for y in range(about[1] - reach, about[1] + reach + 1):
        for x in range(about[0] - reach, about[0] + reach + 1):
            cost = mismatch(before, after, weights, (x, y), margin)
            if cost < least:
                best, least = (x, y), cost
    return best


@inline
def vertex(before: float, middle: float, after: float) -> float:
    """Where the parabola through three evenly spaced values turns, from -0.5 to 0.5 about the middle one."""
    bend = before - 2 * middle + after
    return min(max((before - after) / (2 * bend), -0.5), 0.5) if bend != 0 else 0.0

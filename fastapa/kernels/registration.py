"""The shift between two small grey pictures, by matching them whole."""

import numpy as np
from numba import float32 as f32

from fastapa.kernels.jit import inline, lean
from fastapa.kernels.memory import address_of, view

_WORST = 0.12  # No pixel counts for more than this difference, so that things which move do not sway the match.


@lean
def mismatch(before: np.ndarray, after: np.ndarray, weights: np.ndarray, shift: tuple[int, int], margin: int) -> float:
    """The weighted sum of differences, were the picture to have moved by `shift`, which is within `margin`.

    Weights must be 0 within `margin` of the left and right edges, so that the rows can be read as one.
    """
    side, total = len(before), f32(0)
    first, count = 4 * margin * (side + 1), side * side - 2 * margin * (side + 1)
    old, share = view(address_of(before) + first, (count,), f32), view(address_of(weights) + first, (count,), f32)
    new = view(address_of(after) + first + 4 * (shift[1] * side + shift[0]), (count,), f32)
    for i in range(count):
        difference = abs(old[i] - new[i])
        total += share[i] * (difference if difference < f32(_WORST) else f32(_WORST))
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

"""A portrait: the usual colour at each place in a target's box, and how surely that place is the target's.

`portrait` is float32 (4, side, side): red, green, blue and weight, with the box in the middle. `shift` is where the
target lies in a picture of the same side, in whole samples from its middle; `reach` is half the box's sides.
"""

import numpy as np
from numba import float32 as f32
from numba import uint64 as u64

from fastapa.kernels.jit import inline, lean

_WEIGHT = 3


@inline
def _span(side: int, reach: int, shift: int) -> tuple[int, int]:
    return max(side // 2 - reach, -shift, 0), min(side // 2 + reach, side - shift, side)


@lean
def likeness(
    image: np.ndarray, portrait: np.ndarray, shift: tuple[int, int], reach: tuple[int, int], tolerance: float
) -> float:
    """The weighted share of the portrait whose colours `image[3, side, side]` matches, to about `tolerance`."""
    (left, right), (top, bottom) = _span(image.shape[2], reach[0], shift[0]), _span(image.shape[1], reach[1], shift[1])
    matched, total, square = f32(0), f32(1e-6), f32(tolerance * tolerance)
    for y in range(top, bottom):
        for x in range(left, right):
            distance = f32(0)
            for colour in range(3):
                distance += (
                    image[colour, u64(y + shift[1]), u64(x + shift[0])] - portrait[colour, u64(y), u64(x)]
                ) ** 2
            weight = portrait[_WEIGHT, u64(y), u64(x)] ** 2
            matched, total = matched + weight * square / (square + distance), total + weight
    return matched / total


@lean
def paint(
    image: np.ndarray,
    gains: np.ndarray,
    shift: tuple[int, int],
    reach: tuple[int, int],
    rate: float,
    portrait: np.ndarray,
) -> None:
    """Move the portrait toward an image and its pixels' `gains[side, side]`, at `rate`."""
    (left, right), (top, bottom) = _span(image.shape[2], reach[0], shift[0]), _span(image.shape[1], reach[1], shift[1])
    for layer in range(4):
        for y in range(top, bottom):
            source = gains[u64(y + shift[1])] if layer == _WEIGHT else image[layer, u64(y + shift[1])]
            for x in range(left, right):
                portrait[layer, u64(y), u64(x)] += f32(rate) * (
                    source[u64(x + shift[0])] - portrait[layer, u64(y), u64(x)]
                )

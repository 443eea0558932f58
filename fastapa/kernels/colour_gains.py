"""Colour gains: for each bin of colour, how much more of the target than of its surroundings has it."""

import numpy as np
from numba import float32 as f32
from numba import int32 as i32

from fastapa.kernels.jit import inline, lean

LEVELS = 16
BINS = LEVELS**3
TARGET, SURROUND = range(2)
_RARE = 1e-4  # A colour that has never been seen has no gain.


@inline
def _level(value: float) -> int:
    return i32(value * f32(LEVELS - 1e-3))


@lean
def bin_colours(image: np.ndarray, bins: np.ndarray) -> None:
    """Write the bin of each pixel of `image[3, side, side]` to uint16 `bins[side, side]`."""
    for y in range(len(bins)):
        for x in range(len(bins)):
            bins[y, x] = (_level(image[0, y, x]) * LEVELS + _level(image[1, y, x])) * LEVELS + _level(image[2, y, x])


@lean
def look_up(bins: np.ndarray, histograms: np.ndarray, out: np.ndarray) -> None:
    """Write each pixel's gain, from 0 to 1, given float32 `histograms[2, BINS]`."""
    for y in range(len(bins)):
        for x in range(len(bins)):
            target = histograms[TARGET, bins[y, x]]
            out[y, x] = target / (target + histograms[SURROUND, bins[y, x]] + f32(_RARE))


@lean
def count_colours(bins: np.ndarray, weights: np.ndarray, rate: float, histogram: np.ndarray) -> None:
    """Move one histogram toward that of the weighted pixels, at `rate`."""
    total = f32(0)
    for y in range(len(bins)):
        for x in range(len(bins)):
            total += weights[y, x]
    if total <= 0:
        return
    for i in range(BINS):
        # Old counts are dropped before they become denormal, which would be slow.
        histogram[i] = histogram[i] * f32(1 - rate) if histogram[i] > f32(_RARE**2) else f32(0)
    for y in range(len(bins)):
        for x in range(len(bins)):
            if weights[y, x] > 0:
                histogram[bins[y, x]] += weights[y, x] * f32(rate / total)

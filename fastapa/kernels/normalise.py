"""Normalisations, in place, that promote a map with one strong peak over a map with many.

Each takes `maps[n, h, w]` that are not negative, and a `floor`: contrast well below it is not stretched.
"""

import numpy as np
from numba import float32 as f32
from numba import int32 as i32
from numba import uint32 as u32
from numba import uint64 as u64

from fastapa.kernels.center_surround import flat
from fastapa.kernels.jit import inline, kernel
from fastapa.kernels.pyramid import blur, gaussian, halve
from fastapa.kernels.resize import enlarge
from fastapa.kernels.scalar import from_bits, to_bits

ROUNDING = 1e-5
"""A map whose values differ by less than this is flat."""
_LEAST_PEAK = 0.1  # Of the range. Lower local maxima are not counted.
_MOST_OTHERS = 0.9  # At 1, one disc with four equal peaks on it would vanish.
_TIE = 1e-3  # Of the range. Neighbours this close share a maximum, so that rounding cannot change the count.
_EXCITATION, _INHIBITION = (0.02, 0.5**2), (0.25, 1.5**2)  # Each is a sigma, as a share of the width, and a gain.
_CONSTANT_INHIBITION, _ROUNDS = 0.02, 4
_RELATIVE_NOISE = 0.003  # Of the maps' mean variance.
_RARE = 100  # The squared distance of what covers a hundredth of the image.
_WIDEST_BLUR = 3.0  # Cells. A wider one is done on a coarser level.


@inline
def _extremes(values: np.ndarray) -> tuple[float, float]:
    """Floats that are not negative are ordered as their bits are, and only the integers' extremes vectorise."""
    low, high = i32(0x7F800000), i32(0)
    for i in range(len(values)):
        bits = i32(to_bits(abs(values[i])))
        low, high = min(low, bits), max(high, bits)
    return from_bits(u32(low)), from_bits(u32(high))


@inline
def _dot(one: np.ndarray, other: np.ndarray) -> float:
    total = 0.0
    for i in range(len(one)):
        total += one[i] * other[i]
    return total


@inline
def _above(value: float, neighbour: float, sharpness: float) -> float:
    share = f32(0.5) + (value - neighbour) * sharpness
    share = share if share > f32(0) else f32(0)
    return share if share < f32(1) else f32(1)


@kernel
def by_peaks(maps: np.ndarray, floor: float) -> None:
    """Stretch each map to 0–1, and multiply it by (1 − m̄)², where m̄ is the mean of its other local maxima."""
    height, width = maps.shape[1:]
    stride = width + 1
    # With a border that every cell is above, the rows join up into one long loop.
    padded = np.full((height + 2) * stride, f32(-1))
    above, left, middle, right, below = (
        padded,
        padded[stride - 1 :],
        padded[stride:],
        padded[stride + 1 :],
        padded[2 * stride :],
    )
    for band in range(len(maps)):
        values = flat(maps)[band]
        low, high = _extremes(values)
        count = total = scale = f32(0)
        if high - low > ROUNDING:
            stretch, sharpness = f32(1) / (high - low), f32(0.5 / _TIE)
            for y in range(height):
                for x in range(width):
                    middle[u64(y * stride + x)] = (maps[band, y, x] - low) * stretch
            for i in range(height * stride):
                value = middle[i]
                share = _above(value, above[i], sharpness) * _above(value, below[i], sharpness)
                share *= _above(value, left[i], sharpness) * _above(value, right[i], sharpness)
                share = share if value > f32(_LEAST_PEAK) else f32(0)
                count += share
                total += share * value
            others = min(max(total - f32(1), f32(0)) / max(count - f32(1), f32(1)), f32(_MOST_OTHERS))
            scale = (f32(1) - others) * (f32(1) - others) / max(high - low, f32(floor))
        for i in range(len(values)):
            values[i] = (values[i] - low) * scale


@kernel
def by_mean(maps: np.ndarray, floor: float) -> None:
    """Divide each map by its mean. Each then has the same total to spend, so the rarer a feature, the higher it is."""
    values = flat(maps)
    for band in range(len(values)):
        total = f32(0)
        for i in range(values.shape[1]):
            total += values[band, i]
        scale = f32(1) / (total / f32(values.shape[1]) + f32(floor))
        for i in range(values.shape[1]):
            values[band, i] *= scale


@kernel
def by_whitening(maps: np.ndarray, floor: float) -> None:
    """Take from each map all that the maps before it predict, and square the rest, in units of its variance.

    Those squares sum to d², a place's squared Mahalanobis distance, and are then scaled to sum to d⁴ / 100. A mixture
    of features that no other place has stands far out, however weak each of them is.
    """
    values = flat(maps)
    count, size = values.shape
    noise_power = floor * floor * size
    for band in range(count):
        total = 0.0
        for i in range(size):
            total += values[band, i]
        for i in range(size):
            values[band, i] -= f32(total / size)
        noise_power += _RELATIVE_NOISE * _dot(values[band], values[band]) / count
    # A map's own noise is one more entry, which no other map shares at first.
    noise, squares, distances = np.zeros((count, count)), np.empty(count), np.zeros(size, f32)
    for band in range(count):
        noise[band, band] = np.sqrt(noise_power)
        for other in range(band):
            share = (_dot(values[band], values[other]) + _dot(noise[band], noise[other])) / squares[other]
            for i in range(size):
                values[band, i] -= f32(share) * values[other, i]
            for i in range(count):
                noise[band, i] -= share * noise[other, i]
        squares[band] = _dot(values[band], values[band]) + _dot(noise[band], noise[band])
    for band in range(count):
        for i in range(size):
            values[band, i] *= values[band, i] * f32(size / squares[band])
            distances[i] += values[band, i]
    for band in range(count):
        for i in range(size):
            values[band, i] *= distances[i] * f32(1 / _RARE)


def by_competition(maps: np.ndarray, floor: float) -> None:
    """Scale each map to a peak of 1, and then let each place excite itself and inhibit its surroundings, in rounds."""
    peaks = maps.max(axis=(1, 2), keepdims=True)
    maps *= (peaks > ROUNDING) / np.maximum(peaks, max(floor, ROUNDING))
    excited, inhibited = np.empty_like(maps), np.empty_like(maps)
    for _ in range(_ROUNDS):
        pyramid = [maps]
        _wide_blur(pyramid, _EXCITATION[0] * maps.shape[2], excited)
        _wide_blur(pyramid, _INHIBITION[0] * maps.shape[2], inhibited)
        _compete(maps, excited, inhibited)


@kernel
def _compete(maps: np.ndarray, excited: np.ndarray, inhibited: np.ndarray) -> None:
    values, near, far = flat(maps), flat(excited), flat(inhibited)
    for band in range(len(values)):
        constant = f32(_CONSTANT_INHIBITION) * _extremes(values[band])[1]
        for i in range(values.shape[1]):
            value = values[band, i] + f32(_EXCITATION[1]) * near[band, i] - f32(_INHIBITION[1]) * far[band, i]
            values[band, i] = value - constant if value > constant else f32(0)


def _wide_blur(pyramid: list[np.ndarray], sigma: float, out: np.ndarray) -> None:
    """Blur `pyramid[0]` on the level where that takes few taps. Levels are added to the list as they are needed."""
    level = 0
    while sigma / 2**level > _WIDEST_BLUR:
        level += 1
        if level == len(pyramid):
            count, height, width = pyramid[-1].shape
            pyramid.append(np.empty((count, (height + 1) // 2, (width + 1) // 2), np.float32))
            halve(pyramid[-2], pyramid[-1])
    # Halving and enlarging blur too, with a variance of about half a coarse cell.
    weights = gaussian((sigma**2 / 4**level - 0.5 * (level > 0)) ** 0.5)
    # The filter is cut off at the border and scaled up again. The last plane gives the scale.
    count, height, width = pyramid[level].shape
    padded, blurred = np.zeros((2, count + 1, height + 2, width + 2), np.float32)
    padded[:-1, 1:-1, 1:-1], padded[-1, 1:-1, 1:-1] = pyramid[level], 1
    blur(padded, weights, blurred)
    coarse = np.divide(blurred[:-1, 1:-1, 1:-1], blurred[-1, 1:-1, 1:-1], out=None if level else out)
    if level:
        enlarge(coarse, 0.5**level, 0.5**level, 0, out.shape[1], out)

"""Locally normalised histograms of gradient orientation: the channel that tells one shape from another."""

import math

import numpy as np
from numba import float32 as f32
from numba import uint64 as u64

from fastapa.kernels.jit import inline
from fastapa.kernels.lanes import LANES, load, splat, store
from fastapa.kernels.vectors import larger
from fastapa.plugin import Channel, kernel

CELL = 4
_DIRECTIONS = 2 * LANES
_ANGLES = np.arange(LANES) * np.pi / LANES
_AXES = np.array([np.cos(_ANGLES), np.sin(_ANGLES)], np.float32)


@inline
def _steepest(image: np.ndarray, y: int, threshold: float, slopes: np.ndarray) -> None:
    """Write one row's gradients, each from its steepest colour, to `slopes[:, 2:]`: across, down and a threshold."""
    height, width = image.shape[1:]
    up, row, down = u64(max(y - 1, 0)), u64(y), u64(min(y + 1, height - 1))
    for x in range(min(width, slopes.shape[1] - 1) - 2):
        across = along = power = f32(0)
        for colour in range(3):
            u = image[colour, row, x + 2] - image[colour, row, x]
            v = image[colour, down, x + 1] - image[colour, up, x + 1]
            steeper = u * u + v * v > power
            across, along = (u if steeper else across), (v if steeper else along)
            power = u * u + v * v if steeper else power
        slopes[0, x + 3], slopes[1, x + 3], slopes[2, x + 3] = across, along, threshold * np.sqrt(power)


@kernel
def orientations(image: np.ndarray, previous: np.ndarray, parameters: np.ndarray, planes: np.ndarray) -> None:
    """Sixteen directions and eight orientations. Each pixel is shared between the four cells about it."""
    rows, columns = planes.shape[1:]
    threshold, floor, ceiling = f32(math.cos(parameters[0])), f32(parameters[1]), f32(parameters[2])
    slopes = np.zeros((3, CELL * (columns + 1)), f32)
    counts = np.zeros((rows + 2, columns + 2, _DIRECTIONS), f32)
    cos, sin, zero = load(_AXES, 0), load(_AXES, LANES), splat(0)
    stride = (columns + 2) * _DIRECTIONS
    for y in range(rows * CELL):
        _steepest(image, y, threshold, slopes)
        lower = splat(((y + 2) % CELL + 0.5) / CELL)
        upper, at = splat(1) - lower, (y + 2) // CELL * stride
        rising = falling = zero
        for column in range(columns + 1):
            next_rising = next_falling = zero
            for i in range(CELL):
                x, right = u64(column * CELL + i), splat((i + 0.5) / CELL)
                along, least = cos * splat(slopes[0, x]) + sin * splat(slopes[1, x]), splat(slopes[2, x])
                up, down = larger(along - least, zero), larger(zero - along - least, zero)
                rising, falling = rising + up * (splat(1) - right), falling + down * (splat(1) - right)
                next_rising, next_falling = next_rising + up * right, next_falling + down * right
            store(counts, at, load(counts, at) + upper * rising)
            store(counts, at + LANES, load(counts, at + LANES) + upper * falling)
            store(counts, at + stride, load(counts, at + stride) + lower * rising)
            store(counts, at + stride + LANES, load(counts, at + stride + LANES) + lower * falling)
            rising, falling, at = next_rising, next_falling, at + _DIRECTIONS
    _normalise(counts, f32(1) / (CELL * CELL * (f32(1) - threshold)), floor, ceiling, planes)


@inline
def _normalise(counts: np.ndarray, unit: float, floor: float, ceiling: float, planes: np.ndarray) -> None:
    """Divide each cell by the contrast about it, and clip, so that a faint edge counts almost as a strong one does."""
    rows, columns = planes.shape[1:]
    energy = np.zeros((rows + 2, columns + 2), f32)
    for y in range(rows):
        for x in range(columns):
            total = f32(0)
            for band in range(LANES):
                both = counts[y + 1, x + 1, band] + counts[y + 1, x + 1, band + LANES]
                total += both * both
            energy[y + 1, x + 1] = total
    for y in range(rows):
        for x in range(columns):
            near = f32(0)
            for i in range(3):
                near += f32(1 + i % 2) * (energy[y + i, x] + f32(2) * energy[y + i, x + 1] + energy[y + i, x + 2])
            scale = unit / np.sqrt(near * unit * unit / f32(4) + floor * floor)
            for band in range(LANES):
                up, down = scale * counts[y + 1, x + 1, band], scale * counts[y + 1, x + 1, band + LANES]
                planes[band, y, x], planes[band + LANES, y, x] = min(up, ceiling), min(down, ceiling)
                planes[band + _DIRECTIONS, y, x] = min(up + down, ceiling)


def gradients(tuning: float = 0.5, floor: float = 0.01, ceiling: float = 0.2) -> Channel:
    """How much of the local contrast lies along each of 16 directions and 8 orientations, in cells of 4 × 4 pixels.

    A band answers to gradients within `tuning` radians of its own. Contrast well below `floor` is taken as
    noise, and no band exceeds `ceiling`.
    """
    directions = [f"direction {180 * i / LANES:g}°" for i in range(_DIRECTIONS)]
    axes = [f"gradient {180 * i / LANES:g}°" for i in range(LANES)]
    return Channel(
        orientations, parameters=[tuning, floor, ceiling], bands=(*directions, *axes), cell=CELL, per_level=True
    )

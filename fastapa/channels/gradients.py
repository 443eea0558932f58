"""Locally normalised histograms of gradient orientation: the channel that tells one shape from another."""

import math

import numpy as np
from numba import float32 as f32
from numba import uint64 as u64

from fastapa.kernels.jit import inline
from fastapa.kernels.vectors import (
    WIDTH,
    aligned,
    larger,
    load,
    loader,
    root,
    smaller,
    splat,
    splatter,
    store,
    transpose,
)
from fastapa.plugin import Channel, kernel

CELL = 4
_DIRECTIONS, _AXES = 16, 8
_load_cell, _splat_cell = loader(_DIRECTIONS), splatter(_DIRECTIONS)  # A cell's counts are one vector.
_ANGLES = np.arange(_DIRECTIONS) * np.pi / _AXES
_COMPASS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)], np.float32)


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
    """Count sixteen directions, with each pixel shared between the four cells about it."""
    rows, columns = planes.shape[1:]
    threshold, floor, ceiling = f32(math.cos(parameters[0])), f32(parameters[1]), f32(parameters[2])
    slopes = np.zeros((3, CELL * (columns + 1)), f32)
    cells = -(-(rows + 2) * (columns + 2) // WIDTH) * WIDTH  # With a border, and filled up to whole vectors.
    counts = aligned(cells * _DIRECTIONS)
    for i in range(len(counts)):
        counts[i] = 0
    cos, sin, zero = (
        _load_cell(_COMPASS, 0, _DIRECTIONS),
        _load_cell(_COMPASS, _DIRECTIONS, _DIRECTIONS),
        _splat_cell(0),
    )
    stride = (columns + 2) * _DIRECTIONS
    for y in range(rows * CELL):
        _steepest(image, y, threshold, slopes)
        lower, at, carried = ((y + 2) % CELL + 0.5) / CELL, (y + 2) // CELL * stride, zero
        for column in range(columns + 1):
            here, carried = carried, zero
            for i in range(CELL):
                x, right = u64(column * CELL + i), (i + 0.5) / CELL
                votes = larger(cos * slopes[0, x] + (sin * slopes[1, x] - slopes[2, x]), zero)
                here, carried = here + votes * (1 - right), carried + votes * right
            store(counts, at, _DIRECTIONS, _load_cell(counts, at, _DIRECTIONS) + (1 - lower) * here)
            store(counts, at + stride, _DIRECTIONS, _load_cell(counts, at + stride, _DIRECTIONS) + lower * here)
            at += _DIRECTIONS
    _normalise(counts, f32(1) / (CELL * CELL * (f32(1) - threshold)), floor, ceiling, f32(parameters[3]), planes)


@inline
def _normalise(
    counts: np.ndarray, unit: float, floor: float, ceiling: float, polarity: float, planes: np.ndarray
) -> None:
    """Divide each cell by the contrast about it, and clip, so that a faint edge counts almost as a strong one does."""
    rows, columns = planes.shape[1:]
    cells, stride, most = len(counts) // _DIRECTIONS, columns + 2, splat(ceiling)
    bands, energy = aligned(len(counts)), np.zeros(cells, f32)
    for at in range(0, cells, WIDTH):
        for band in range(0, _DIRECTIONS, WIDTH):
            transpose(counts, at * _DIRECTIONS + band, _DIRECTIONS, bands, band * cells + at, cells)
    for y in range(rows):
        for x in range(0, columns, WIDTH):
            at, left, total = (y + 1) * stride + x + 1, columns - x, splat(0)
            for band in range(_AXES):
                both = load(bands, band * cells + at, left) + load(bands, (band + _AXES) * cells + at, left)
                total = total + both * both
            store(energy, at, left, total)
    for y in range(rows):
        for x in range(0, columns, WIDTH):
            left, near = columns - x, splat(0)
            for i in range(3):
                at = (y + i) * stride + x
                line = load(energy, at, left) + 2 * load(energy, at + 1, left) + load(energy, at + 2, left)
                near = near + (1 + i % 2) * line
            scale, at = unit / root(near * (unit * unit / 4) + floor * floor), (y + 1) * stride + x + 1
            across = along = splat(0)
            for band in range(_AXES):
                up = scale * load(bands, band * cells + at, left)
                down = scale * load(bands, (band + _AXES) * cells + at, left)
                store(planes, (band * rows + y) * columns + x, left, smaller(up + down, most))
                lead = smaller(up, most) - smaller(down, most)
                across, along = across + lead * _COMPASS[0, band], along + lead * _COMPASS[1, band]
            store(planes, (_AXES * rows + y) * columns + x, left, polarity * across)
            store(planes, ((_AXES + 1) * rows + y) * columns + x, left, polarity * along)


def gradients(tuning: float = 0.5, floor: float = 0.02, ceiling: float = 0.3, polarity: float = 0.4) -> Channel:
    """How much of the local contrast lies along each of 8 orientations, in cells of 4 × 4 pixels.

    A band answers to gradients within `tuning` radians of its own. Contrast well below `floor` is taken as noise,
    and no orientation exceeds `ceiling`. Two more bands, with the weight `polarity`, say which side is the brighter.
    """
    bands = (*(f"gradient {180 * i / _AXES:g}°" for i in range(_AXES)), "brighter to the right", "brighter below")
    return Channel(orientations, parameters=[tuning, floor, ceiling, polarity], bands=bands, cell=CELL, per_level=True)

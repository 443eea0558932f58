"""Channels of lines, corners and edges. Angles run anticlockwise from flat, as the picture is seen."""

from typing import Any

import numpy as np
from numba import float32 as f32

from fastapa.channels.colour import grey_of
from fastapa.kernels.gabor import gabor_bank, gabor_energy
from fastapa.kernels.jit import inline
from fastapa.kernels.pyramid import blur, gaussian, row_start
from fastapa.kernels.vectors import WIDTH, larger, load, root, splat, store
from fastapa.plugin import Channel, kernel

_SIGMA = 1.5
_TINY = 1e-6
_ROOT_HALF = 0.5**0.5
_SIDES = ("right", "above right", "above", "above left", "left", "below left", "below", "below right")


@kernel
def _lines(image: np.ndarray, previous: np.ndarray, parameters: np.ndarray, planes: np.ndarray) -> None:
    gabor_energy(grey_of(image), parameters, planes)


@kernel
def _corners(image: np.ndarray, previous: np.ndarray, parameters: np.ndarray, planes: np.ndarray) -> None:
    lines = np.empty((4, image.shape[1], image.shape[2]), f32)
    gabor_energy(grey_of(image), parameters, lines)
    for y in range(image.shape[1]):
        for x in range(image.shape[2]):
            planes[0, y, x] = np.sqrt(lines[0, y, x] * lines[2, y, x]) + np.sqrt(lines[1, y, x] * lines[3, y, x])


@inline
def _slopes(padded: np.ndarray, y: int, x: int) -> tuple[Any, Any]:
    """Rightward and upward, in a plane whose rows have one more value at each end."""
    at = row_start(padded, 0, y) + x
    above, below = row_start(padded, 0, y - 1) + x + 1, row_start(padded, 0, y + 1) + x + 1
    return load(padded, at + 2, WIDTH) - load(padded, at, WIDTH), load(padded, above, WIDTH) - load(
        padded, below, WIDTH
    )


@inline
def _store_sides(planes: np.ndarray, at: int, count: int, along: Any, scale: Any) -> None:
    """Store the fourth power of a slope in its band, or in the opposite one."""
    rising, falling = larger(along, splat(0)), larger(0 - along, splat(0))
    rising, falling = rising * rising + _TINY, falling * falling + _TINY
    store(planes, at, count, rising * rising * scale)
    store(planes, at + planes.size // 2, count, falling * falling * scale)


@kernel
def _edges(image: np.ndarray, previous: np.ndarray, parameters: np.ndarray, planes: np.ndarray) -> None:
    height, width = image.shape[1:]
    size, weights = height * width, np.empty(len(parameters) - 1, f32)
    for tap in range(len(weights)):
        weights[tap] = parameters[tap + 1]
    lightness = np.empty((1, height, width + 2 + WIDTH), f32)
    for y in range(height):
        for x in range(0, width + WIDTH, WIDTH):
            at, count = y * width + x, width - x
            total = load(image, at, count) + load(image, size + at, count) + load(image, 2 * size + at, count)
            store(lightness, row_start(lightness, 0, y) + x + 1, count + WIDTH + 1, root(total * (1 / 3)))
        lightness[0, y, 0], lightness[0, y, width + 1] = lightness[0, y, 1], lightness[0, y, width]
    # The first two planes hold the steepness and its local mean, until each value is used and overwritten.
    for y in range(height):
        for x in range(0, width, WIDTH):
            across, up = _slopes(lightness, y, x)
            store(planes, y * width + x, width - x, root(across * across + up * up) + _TINY)
    blur(planes[:1], weights, planes[1:2])
    for y in range(height):
        for x in range(0, width, WIDTH):
            at, count = y * width + x, width - x
            steepness = larger(load(planes, at, count), splat(_TINY))
            scale, unit = steepness / (load(planes, size + at, count) + parameters[0]), 1 / steepness
            across, up = _slopes(lightness, y, x)
            across, up = across * unit, up * unit
            _store_sides(planes, at, count, across, scale)
            _store_sides(planes, at + size, count, (up + across) * _ROOT_HALF, scale)
            _store_sides(planes, at + 2 * size, count, up, scale)
            _store_sides(planes, at + 3 * size, count, (up - across) * _ROOT_HALF, scale)


def orientation(count: int = 4, wavelength: float = 4.0) -> Channel:
    """Gabor energy of intensity at an even number of orientations. The wavelength is in pixels of each level."""
    if count < 2 or count % 2:
        raise ValueError(f"the number of orientations must be even; got {count}")
    names = tuple(f"{180 * band / count:g}°" for band in range(count))
    return Channel(_lines, parameters=gabor_bank(count, wavelength, _SIGMA), bands=names, per_level=True)


def orientation_bands(wavelength: float = 4.0) -> Channel:
    """Eight orientations."""
    return orientation(8, wavelength)


def corners(wavelength: float = 4.0) -> Channel:
    """Gabor energy at right angles at once: corners, spots and fine detail, more than straight edges."""
    return Channel(_corners, parameters=gabor_bank(4, wavelength, _SIGMA), bands=("corners",), per_level=True)


def edges(floor: float = 0.01, reach: float = 2.5) -> Channel:
    """Edges, by which side is brighter, against the mean steepness within about `reach` pixels plus `floor`."""
    return Channel(_edges, parameters=[floor, *gaussian(reach)], bands=_SIDES, per_level=True)

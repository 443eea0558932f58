"""Channels of lines, corners and edges. Angles run anticlockwise from flat, as the picture is seen."""

import numpy as np
from numba import float32 as f32
from numba import uint64 as u64

from fastapa.channels.colour import grey_of
from fastapa.kernels.center_surround import flat
from fastapa.kernels.gabor import gabor_bank, gabor_energy
from fastapa.kernels.pyramid import blur, clamped, gaussian, repeat_ends
from fastapa.plugin import Channel, kernel

_SIGMA = 1.5
_TINY = 1e-6
_SIDES = ("right", "above right", "above", "above left", "left", "below left", "below", "below right")


@kernel
def _lines(image: np.ndarray, previous: np.ndarray, parameters: np.ndarray, planes: np.ndarray) -> None:
    gabor_energy(grey_of(image)[0], parameters, planes)


@kernel
def _corners(image: np.ndarray, previous: np.ndarray, parameters: np.ndarray, planes: np.ndarray) -> None:
    lines = np.empty((4, image.shape[1], image.shape[2]), f32)
    gabor_energy(grey_of(image)[0], parameters, lines)
    for y in range(image.shape[1]):
        for x in range(image.shape[2]):
            planes[0, y, x] = np.sqrt(lines[0, y, x] * lines[2, y, x]) + np.sqrt(lines[1, y, x] * lines[3, y, x])


@kernel
def _edges(image: np.ndarray, previous: np.ndarray, parameters: np.ndarray, planes: np.ndarray) -> None:
    height, width = image.shape[1:]
    lightness = grey_of(image)
    values = flat(lightness)
    for i in range(height * width):
        values[0, i] = np.sqrt(values[0, i])
    slopes, line = np.empty((4, height, width), f32), np.empty(width + 2, f32)
    for y in range(height):
        above, row, below = clamped(lightness[0], y - 1), lightness[0, y], clamped(lightness[0], y + 1)
        for x in range(width):
            line[u64(x + 1)] = row[x]
        repeat_ends(line, 1, width)
        rightward, upward, steepness = slopes[0, y], slopes[1, y], slopes[2, y]
        for x in range(width):
            across, up = line[u64(x + 2)] - line[x], above[x] - below[x]
            steepness[x] = np.sqrt(across * across + up * up) + f32(_TINY)
            rightward[x], upward[x] = across / steepness[x], up / steepness[x]
    weights = np.empty(len(parameters) - 1, f32)
    for tap in range(len(weights)):
        weights[tap] = parameters[tap + 1]
    blur(slopes[2:3], weights, slopes[3:4])
    values, out, floor = flat(slopes), flat(planes), f32(parameters[0])
    for i in range(height * width):
        values[2, i] /= values[3, i] + floor
    for axis in range(4):
        cos, sin = f32(np.cos(axis * np.pi / 4)), f32(np.sin(axis * np.pi / 4))
        for i in range(height * width):
            along = cos * values[0, i] + sin * values[1, i]
            squared = along * along + f32(_TINY)
            strength = squared * squared * values[2, i]
            out[axis, i], out[axis + 4, i] = (strength if along > 0 else f32(0)), (f32(0) if along > 0 else strength)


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
    """Gabor energy at right angles at once: corners, spots and fine detail, but no straight edge."""
    return Channel(_corners, parameters=gabor_bank(4, wavelength, _SIGMA), bands=("corners",), per_level=True)


def edges(floor: float = 0.01, reach: float = 2.5) -> Channel:
    """Edges, by which side is brighter, against the mean steepness within about `reach` pixels plus `floor`."""
    return Channel(_edges, parameters=[floor, *gaussian(reach)], bands=_SIDES, per_level=True)

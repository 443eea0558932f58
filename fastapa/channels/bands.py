"""Narrow bands of hue, saturation and intensity. Each is a Gaussian, whose sigma is half the bands' spacing."""

import numpy as np
from numba import float32 as f32

from fastapa.channels.colour import grey_of
from fastapa.kernels.center_surround import flat
from fastapa.kernels.jit import inline
from fastapa.kernels.scalar import exp
from fastapa.plugin import Channel, kernel

_TINY = 1e-12
_FARTHEST = 3.0  # Spacings. Beyond, a band's response is held at 1e-8, so that its products are never denormal.
_HUES = ("red", "yellow", "green", "cyan", "blue", "magenta")


@inline
def _tuned(distance: float) -> float:
    squared = distance * distance
    return exp(f32(-2) * (squared if squared < f32(_FARTHEST**2) else f32(_FARTHEST**2)))


@inline
def _extremes(r: float, g: float, b: float) -> tuple[float, float]:
    low, high = (r if r < g else g), (r if r > g else g)
    return (low if low < b else b), (high if high > b else b)


@inline
def _fill(values: np.ndarray, planes: np.ndarray) -> None:
    """Share `values`, from 0 to 1, among evenly spaced bands."""
    out, count = flat(planes), f32(len(planes))
    for band in range(len(out)):
        centre = f32(band + 0.5)
        for i in range(out.shape[1]):
            out[band, i] = _tuned(values[i] * count - centre)


@kernel
def _hues(image: np.ndarray, previous: np.ndarray, parameters: np.ndarray, planes: np.ndarray) -> None:
    colours, out, count, grey = flat(image), flat(planes), f32(len(planes)), f32(parameters[0])
    turns, strengths = np.empty(out.shape[1], f32), np.empty(out.shape[1], f32)
    for i in range(len(turns)):
        r, g, b = colours[0, i], colours[1, i], colours[2, i]
        low, high = _extremes(r, g, b)
        chroma = high - low
        sixths = g - b if high == r else (b - r + f32(2) * chroma if high == g else r - g + f32(4) * chroma)
        turns[i] = sixths / (f32(6) * chroma + f32(_TINY))
        strengths[i] = chroma / grey if chroma < grey else f32(1)
    for band in range(len(out)):
        centre = f32(band) / count
        for i in range(len(turns)):
            away = turns[i] - centre
            out[band, i] = strengths[i] * _tuned((away - np.rint(away)) * count)


@kernel
def _saturations(image: np.ndarray, previous: np.ndarray, parameters: np.ndarray, planes: np.ndarray) -> None:
    colours, dark = flat(image), f32(parameters[0])
    values = np.empty(colours.shape[1], f32)
    for i in range(len(values)):
        low, high = _extremes(colours[0, i], colours[1, i], colours[2, i])
        values[i] = (high - low) / (high if high > dark else dark)
    _fill(values, planes)


@kernel
def _intensities(image: np.ndarray, previous: np.ndarray, parameters: np.ndarray, planes: np.ndarray) -> None:
    _fill(grey_of(image).ravel(), planes)


def _percentages(count: int) -> tuple[str, ...]:
    return tuple(f"{100 * (band + 0.5) / count:.0f}%" for band in range(count))


def hue_bands(count: int = 6, grey: float = 0.1) -> Channel:
    """Hues, from red on. They fade out below a chroma of `grey`, where hue means nothing."""
    names = _HUES if count == len(_HUES) else tuple(f"{360 * band / count:g}°" for band in range(count))
    return Channel(_hues, parameters=[grey], bands=names)


def saturation_bands(count: int = 6, dark: float = 0.05) -> Channel:
    """Saturations, from grey to pure. Colours darker than `dark` count as less saturated."""
    return Channel(_saturations, parameters=[dark], bands=_percentages(count))


def intensity_bands(count: int = 6) -> Channel:
    """Intensities, from black to white."""
    return Channel(_intensities, bands=_percentages(count))

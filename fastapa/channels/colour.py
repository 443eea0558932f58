"""Broadly tuned channels of brightness and colour."""

import numpy as np
from numba import float32 as f32
from numba import int32 as i32
from numba import uint32 as u32

from fastapa.kernels.center_surround import flat
from fastapa.kernels.jit import inline
from fastapa.kernels.scalar import from_bits, log, to_bits
from fastapa.plugin import Channel, kernel


@inline
def positive(x: float) -> float:
    return x if x > f32(0) else f32(0)


@inline
def grey_of(image: np.ndarray) -> np.ndarray:
    """The intensity of `image[3, h, w]`, as `[1, h, w]`."""
    grey = np.empty((1, image.shape[1], image.shape[2]), f32)
    colours, out = flat(image), flat(grey)
    for i in range(out.shape[1]):
        out[0, i] = (colours[0, i] + colours[1, i] + colours[2, i]) * f32(1 / 3)
    return grey


@kernel
def mix(image: np.ndarray, previous: np.ndarray, parameters: np.ndarray, planes: np.ndarray) -> None:
    """The sum of red, green and blue, weighted by the three parameters."""
    of_red, of_green, of_blue = f32(parameters[0]), f32(parameters[1]), f32(parameters[2])
    colours, out = flat(image), flat(planes)
    for i in range(out.shape[1]):
        out[0, i] = of_red * colours[0, i] + of_green * colours[1, i] + of_blue * colours[2, i]


@inline
def _broadly_tuned(r: float, g: float, b: float) -> tuple[float, float, float, float]:
    red, green = positive(r - (g + b) * f32(0.5)), positive(g - (r + b) * f32(0.5))
    return red, green, positive(b - (r + g) * f32(0.5)), positive((r if r < g else g) - b)


@kernel
def _primaries(image: np.ndarray, previous: np.ndarray, parameters: np.ndarray, planes: np.ndarray) -> None:
    colours, out = flat(image), flat(planes)
    for i in range(out.shape[1]):
        r, g, b = colours[0, i], colours[1, i], colours[2, i]
        out[0, i] = (r + g + b) * f32(1 / 3)
        out[1, i], out[2, i], out[3, i], out[4, i] = _broadly_tuned(r, g, b)


@kernel
def _opponents(image: np.ndarray, previous: np.ndarray, parameters: np.ndarray, planes: np.ndarray) -> None:
    colours, out = flat(image), flat(planes)
    brightest = i32(0)
    for i in range(out.shape[1]):
        brightest = max(brightest, i32(to_bits(colours[0, i] + colours[1, i] + colours[2, i])))
    dark = from_bits(u32(brightest)) * f32(parameters[0])
    for i in range(out.shape[1]):
        r, g, b = colours[0, i], colours[1, i], colours[2, i]
        scale = f32(3) / (r + g + b) if r + g + b > dark else f32(0)
        red, green, blue, yellow = _broadly_tuned(r, g, b)
        out[0, i], out[1, i] = (red - green) * scale, (blue - yellow) * scale


@kernel
def _logarithms(image: np.ndarray, previous: np.ndarray, parameters: np.ndarray, planes: np.ndarray) -> None:
    colours, out, dark = flat(image), flat(planes), f32(parameters[0])
    for i in range(out.shape[1]):
        r, g, b = log(colours[0, i] + dark), log(colours[1, i] + dark), log(colours[2, i] + dark)
        out[0, i], out[1, i], out[2, i] = (r + g + b) * f32(1 / 3), r - g, b - (r + g) * f32(0.5)


def intensity() -> Channel:
    """The mean of red, green and blue, from 0 to 1."""
    return Channel(mix, parameters=[1 / 3, 1 / 3, 1 / 3], bands=("intensity",))


def red_green() -> Channel:
    """Red minus green, from -1 to 1."""
    return Channel(mix, parameters=[1, -1, 0], bands=("red-green",))


def blue_yellow() -> Channel:
    """Blue minus the mean of red and green, from -1 to 1."""
    return Channel(mix, parameters=[-0.5, -0.5, 1], bands=("blue-yellow",))


def primaries() -> Channel:
    """Intensity, and how far each of four colours exceeds the others."""
    return Channel(_primaries, bands=("intensity", "red", "green", "blue", "yellow"))


def opponency(dark: float = 0.1) -> Channel:
    """R − G and B − Y of the 1998 model: colours over intensity, and 0 below `dark` times the greatest intensity."""
    return Channel(_opponents, parameters=[dark], bands=("red-green", "blue-yellow"))


def log_colour(dark: float = 0.04) -> Channel:
    """Intensity and opponent colours from logarithms, whose contrasts are the same in sun and in shade."""
    return Channel(_logarithms, parameters=[dark], bands=("light", "red-green", "blue-yellow"))

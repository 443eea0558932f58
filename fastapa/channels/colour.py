"""Channels of brightness and colour, which look at each pixel alone."""

import numpy as np
from numba import float32 as f32

from fastapa.plugin import Channel, kernel


@kernel
def mix(image: np.ndarray, previous: np.ndarray, parameters: np.ndarray, planes: np.ndarray) -> None:
    """The sum of red, green and blue, weighted by the three parameters."""
    of_red, of_green, of_blue = f32(parameters[0]), f32(parameters[1]), f32(parameters[2])
    for y in range(planes.shape[1]):
        for x in range(planes.shape[2]):
            planes[0, y, x] = of_red * image[0, y, x] + of_green * image[1, y, x] + of_blue * image[2, y, x]


def intensity() -> Channel:
    """The mean of red, green and blue, from 0 to 1."""
    return Channel(mix, parameters=[1 / 3, 1 / 3, 1 / 3], bands=("intensity",))


def red_green() -> Channel:
    """Red minus green, from -1 to 1."""
    return Channel(mix, parameters=[1, -1, 0], bands=("red-green",))


def blue_yellow() -> Channel:
    """Blue minus the mean of red and green, from -1 to 1."""
    return Channel(mix, parameters=[-0.5, -0.5, 1], bands=("blue-yellow",))

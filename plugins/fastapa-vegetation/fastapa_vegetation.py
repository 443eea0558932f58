"""The excess-green index, (2G - R - B) / (R + G + B), which tells plants from soil in sun and in shade alike."""

from collections.abc import Callable

import numpy as np

from fastapa.plugin import Channel, hook, kernel


@kernel
def excess_green(image: np.ndarray, previous: np.ndarray, parameters: np.ndarray, planes: np.ndarray) -> None:
    dark = np.float32(3 * parameters[0])
    for y in range(planes.shape[1]):
        for x in range(planes.shape[2]):
            red, green, blue = image[0, y, x], image[1, y, x], image[2, y, x]
            planes[0, y, x] = max(green + green - red - blue, np.float32(0)) / max(red + green + blue, dark)


def vegetation(dark: float = 0.05) -> Channel:
    """From 0 for grey or brown to 2 for pure green. It fades below the brightness `dark`, where hue is mostly noise."""
    if not 1e-6 <= dark <= 1:
        raise ValueError(f"dark must be from 1e-6 to 1; got {dark!r}")
    return Channel(excess_green, parameters=dark, bands=("excess-green",))


@hook
def fastapa_feature_channels() -> dict[str, Callable[..., Channel]]:
    return {"vegetation": vegetation}

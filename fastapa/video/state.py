"""What the tracker keeps, laid out for compiled code."""

import math
from typing import Any

import numpy as np

from fastapa.kernels.colour_gains import BINS
from fastapa.kernels.fourier import AREA, FINE, SIDE
from fastapa.kernels.jit import inline
from fastapa.kernels.window import Window

PIXELS = 4 * SIDE
"""The side of a look, in samples."""
MOST_PEAKS = 12
PEAK_X, PEAK_Y, PEAK_ANGLE, PEAK_SCORE, PEAK_COLOUR, PEAK_MOVING, PEAK_MERIT = range(7)
"""The columns of a target's peaks."""
FILTER, PLANES, SPECTRA, TEMPLATE, CENTRED, LAYERS = 0, 4, 5, 6, 7, 8
"""The layers of `models[targets, LAYERS, bands, 576]`. The filter takes four."""

_NUMBERS = """x y width height angle spin half_x half_y first_width first_height velocity_x velocity_y spread agility
    last_x last_y aim_x aim_y aim_angle usual usual_moving trust quality cover
    confidence unseen age moving usual_colour error usual_error"""
TARGET = np.dtype(
    [
        *((name, np.float64) for name in _NUMBERS.split()),
        *((name, np.int64) for name in ("id", "looks", "allowed", "wanted", "peak_count", "choice")),
        *((name, np.bool_) for name in ("aimed", "visible", "present")),
        ("peaks", np.float64, (MOST_PEAKS, 7)),
        ("visits", np.float64, (MOST_PEAKS, 2)),
    ],
    align=True,
)
SIGHT = np.dtype(
    [
        ("colours", np.float32, (2, BINS)),
        ("support", np.float32, (AREA,)),
        ("noise", np.float32, (AREA,)),
        ("clear", np.float32, (AREA,)),
        ("moving", np.float32, (FINE, FINE)),
        ("bins", np.uint16, (FINE, FINE)),
    ]
)


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size, line = math.prod(shape) * np.dtype(dtype).itemsize, 64
    memory = np.zeros(size + line, np.uint8)
    start = -memory.ctypes.data % line
    return memory[start : start + size].view(dtype).reshape(shape)


@inline
def window_of(target: Any, x: float, y: float, angle: float) -> Window:
    """The window of a look at this place. The box always covers the same cells of it."""
    return Window(x, y, target.width * SIDE / (2 * target.half_x), target.height * SIDE / (2 * target.half_y), angle)


@inline
def cells_from_aim(target: Any, x: float, y: float) -> tuple[float, float]:
    """Where a point of the frame lies in the target's last look, in cells from its centre."""
    cos, sin, u, v = math.cos(target.aim_angle), math.sin(target.aim_angle), x - target.aim_x, y - target.aim_y
    return (cos * u + sin * v) * 2 * target.half_x / target.width, (
        cos * v - sin * u
    ) * 2 * target.half_y / target.height


@inline
def size_of(target: Any) -> float:
    """The side of a square as large as the box: the unit of the tracker's distances."""
    return math.sqrt(target.width * target.height)


@inline
def shared(centre: float, side: float, other_centre: float, other_side: float) -> float:
    """The length that two intervals share."""
    return max(min(side, other_side, (side + other_side) / 2 - abs(centre - other_centre)), 0.0)


@inline
def clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)

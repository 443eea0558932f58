"""Cutting a scaled and turned window out of a frame, at a cost that does not depend on its size there."""

import math
from typing import NamedTuple

import numpy as np
from numba import float32 as f32
from numba import int32 as i32
from numba import uint32 as u32
from numba import uint64 as u64

from fastapa.kernels.jit import inline, lean
from fastapa.kernels.memory import address_of, view
from fastapa.kernels.vectors import prefetch

_LINE = 64  # Bytes.
_AHEAD = 4  # Rows whose pixels are being fetched. Without that, each row of samples would wait for the memory.


class Window(NamedTuple):
    """A rectangle in a frame, in pixels, turned about its centre by an angle in radians."""

    x: float
    y: float
    width: float
    height: float
    angle: float


@inline
def place(window: Window, across: float, down: float) -> tuple[float, float]:
    """The point of the frame that lies these shares of a window's width and height from its centre."""
    cos, sin, u, v = math.cos(window.angle), math.sin(window.angle), across * window.width, down * window.height
    return window.x + cos * u - sin * v, window.y + sin * u + cos * v


@inline
def lattice(window: Window, side: int) -> tuple[float, float, float, float, float, float]:
    """The centre (x, y) of the first of side × side samples, the step along a row, and the step down a column."""
    cos, sin, u, v = math.cos(window.angle), math.sin(window.angle), window.width / side, window.height / side
    back = (side - 1) / 2
    x, y = window.x - back * (cos * u - sin * v), window.y - back * (sin * u + cos * v)
    return f32(x), f32(y), f32(cos * u), f32(sin * u), f32(-sin * v), f32(cos * v)


@inline
def byte_of(word: int, shift: int) -> int:
    return i32(u32(word >> u32(shift)) & u32(255))


@inline
def _blend(taps: np.ndarray, i: int, shift: int, across: float, down: float) -> float:
    a, b = f32(byte_of(taps[0, i], shift)), f32(byte_of(taps[1, i], shift + 8))
    c, d = f32(byte_of(taps[2, i], shift)), f32(byte_of(taps[3, i], shift + 8))
    top, bottom = a + across * (b - a), c + across * (d - c)
    return (top + down * (bottom - top)) * f32(1 / 255)


@lean
def sample(frame: np.ndarray, window: Window, spare: np.ndarray, image: np.ndarray) -> None:
    """Fill float32 `image[3, side, side]` from a uint8 RGB frame of at least 2 × 2, whose edges repeat outward.

    Each value blends four pixels. They are neighbours when the window is enlarged, and spread over the
    value's footprint when it is reduced, which holds aliasing down. `spare` holds 16 × side.
    """
    height, width, side = frame.shape[0], frame.shape[1], image.shape[1]
    x0, y0, xu, yu, xv, yv = lattice(window, side)
    gap_x = min(max(int(math.hypot(xu, xv) / 2 + 0.5), 1), width - 1)
    gap_y = min(max(int(math.hypot(yu, yv) / 2 + 0.5), 1), height - 1)
    taps, after = view(address_of(spare), (4, side), u32), address_of(spare) + 16 * side
    starts, parts = view(after, (_AHEAD, side), u32), view(after + 4 * _AHEAD * side, (2, _AHEAD, side), f32)
    # The right-hand pixel is read from one byte early, so that no read passes the end of the frame.
    base, right, below = address_of(frame), 3 * gap_x - 1, 3 * width * gap_y
    in_a_line = max(int(_LINE / (3 * abs(xu) + _LINE * abs(yu) + 1)), 1)  # Samples that share a cache line.
    for row in range(side + _AHEAD):
        slot = u64(row % _AHEAD)
        if row >= _AHEAD:
            for i in range(side):
                at = base + starts[slot, i]
                taps[0, i], taps[1, i] = view(at, (1,), u32)[0], view(at + right, (1,), u32)[0]
                taps[2, i], taps[3, i] = view(at + below, (1,), u32)[0], view(at + below + right, (1,), u32)[0]
            for colour in range(3):
                for i in range(side):
                    value = _blend(taps, i, 8 * colour, parts[0, slot, i], parts[1, slot, i])
                    image[colour, u64(row - _AHEAD), i] = value
        if row < side:
            for i in range(side):
                x = min(max(x0 + f32(row) * xv + f32(i32(i)) * xu - f32(0.5), f32(0)), f32(width - 1))
                y = min(max(y0 + f32(row) * yv + f32(i32(i)) * yu - f32(0.5), f32(0)), f32(height - 1))
                left = min(i32(max(x - f32((gap_x - 1) / 2), f32(0))), i32(width - 1 - gap_x))
                top = min(i32(max(y - f32((gap_y - 1) / 2), f32(0))), i32(height - 1 - gap_y))
                parts[0, slot, i], parts[1, slot, i] = (x - f32(left)) / f32(gap_x), (y - f32(top)) / f32(gap_y)
                starts[slot, i] = u32(u32(u32(top) * u32(3 * width)) + u32(u32(left) * u32(3)))
            for i in range(0, side + in_a_line - 1, in_a_line):
                at = starts[slot, u64(min(i, side - 1))]
                prefetch(frame, at), prefetch(frame, at + below)


@lean
def halve(image: np.ndarray, out: np.ndarray) -> None:
    """Average `image[planes, 2 n, 2 n]` over squares of four, into `out[planes, n, n]`."""
    for plane in range(out.shape[0]):
        for y in range(out.shape[1]):
            for x in range(out.shape[2]):
                upper = image[plane, 2 * y, 2 * x] + image[plane, 2 * y, 2 * x + 1]
                out[plane, y, x] = f32(0.25) * (
                    upper + image[plane, 2 * y + 1, 2 * x] + image[plane, 2 * y + 1, 2 * x + 1]
                )


@lean
def box_means(values: np.ndarray, reach: tuple[int, int], spare: np.ndarray, out: np.ndarray) -> None:
    """Set `out[y, x]` to the mean of square `values` in the box that reaches (across, down) from that corner.

    What lies outside counts as 0. `out` may be `values`. `spare` holds 3 × side × (side + 1).
    """
    side = len(values)
    across, down = min(max(reach[0], 1), side // 2), min(max(reach[1], 1), side // 2)
    sums = view(address_of(spare), (side + 1, side), f32)
    line = view(address_of(spare) + sums.nbytes, (2 * side + 1,), f32)
    for x in range(side):
        sums[0, x] = 0
    for y in range(side):
        for x in range(side):
            sums[y + 1, x] = sums[y, x] + values[y, x]
    scale = f32(0.25 / (across * down))
    for x in range(across + 1):
        line[x] = 0
    for y in range(side):
        low, high, total = u64(max(y - down, 0)), u64(min(y + down, side)), f32(0)
        for x in range(side):
            total += sums[high, x] - sums[low, x]
            line[u64(x + across + 1)] = total
        for x in range(across):
            line[u64(side + across + 1 + x)] = total
        for x in range(side):
            out[y, x] = (line[u64(x + 2 * across)] - line[x]) * scale

"""Channels of change since the previous frame. On a still image they are zero."""

import numpy as np
from numba import float32 as f32
from numba import uint64 as u64

from fastapa.channels.colour import grey_of, positive
from fastapa.kernels.center_surround import flat
from fastapa.kernels.pyramid import clamped, repeat_ends
from fastapa.plugin import Channel, kernel


@kernel
def _flicker(image: np.ndarray, previous: np.ndarray, parameters: np.ndarray, planes: np.ndarray) -> None:
    now, before, out = flat(image), flat(previous), flat(planes)
    for i in range(out.shape[1]):
        changes = abs(now[0, i] - before[0, i]) + abs(now[1, i] - before[1, i]) + abs(now[2, i] - before[2, i])
        out[0, i] = changes * f32(1 / 3)


@kernel
def _motion(image: np.ndarray, previous: np.ndarray, parameters: np.ndarray, planes: np.ndarray) -> None:
    now, before = grey_of(image)[0], grey_of(previous)[0]
    height, width = now.shape
    line, rightward, upward = np.empty(width + 2, f32), np.empty(width, f32), np.empty(width, f32)
    for y in range(height):
        for x in range(width):
            line[u64(x + 1)] = now[y, x] + before[y, x]
        repeat_ends(line, 0, 1, width)
        a, b, c, d = clamped(now, y - 1), clamped(before, y - 1), clamped(now, y + 1), clamped(before, y + 1)
        for x in range(width):
            fall = (before[y, x] - now[y, x]) * f32(0.25)
            rightward[x], upward[x] = fall * (line[u64(x + 2)] - line[x]), fall * (a[x] + b[x] - c[x] - d[x])
        for band in range(4):
            flow, sign, out = (upward if band % 2 else rightward), f32(1 if band < 2 else -1), planes[band, y]
            for x in range(width):
                out[x] = np.sqrt(positive(sign * flow[x]))


def flicker() -> Channel:
    """How much each pixel has changed."""
    return Channel(_flicker, bands=("flicker",))


def motion() -> Channel:
    """Motion in four directions: change in time, correlated with the slope in space. Each level sees its own speed."""
    return Channel(_motion, bands=("right", "up", "left", "down"), per_level=True)

"""Describing a window by its channels, with what cannot be the target left out."""

import math
from typing import Any

import numpy as np
from numba import float32 as f32
from numba import int32 as i32
from numba import int64 as i64

from fastapa.kernels.fourier import AREA, FINE, SIDE
from fastapa.kernels.jit import inline, lean
from fastapa.kernels.memory import address_of, view
from fastapa.kernels.window import Window, halve, lattice, sample
from fastapa.plugin.calling import call_channel
from fastapa.video.state import PIXELS, Picture, clip

_LEVELS = 4  # Rows of `work` for each of two frames: the window at three sizes, and one at any other.
HALVED = _LEVELS + 1
"""The row of `work` in which `cut_out` leaves the window at FINE × FINE."""
_SURELY_AHEAD = 0.2  # The difference in depth at which one target is taken to be in front of another.
_SURELY_LOWER = 0.1  # The difference in footing, in heights, that counts in full.
_SOFTNESS = 2.5  # How steeply the mask of a target in front rises from its edge.


@lean
def mark_clear(
    shape: tuple[int, int], window: Window, places: np.ndarray, index: int, settings: Any, clear: np.ndarray
) -> None:
    """Write how much each half cell can show of the target: nothing outside the frame, and less behind another."""
    x0, y0, xu, yu, xv, yv = lattice(window, i64(FINE))
    height, width, per_x, per_y = f32(shape[0]), f32(shape[1]), f32(SIDE / window.width), f32(SIDE / window.height)
    for v in range(FINE):
        for u in range(FINE):
            x, y = x0 + f32(i32(u)) * xu + f32(v) * xv, y0 + f32(i32(u)) * yu + f32(v) * yv
            inside = min(min(x, width - x) * per_x, min(y, height - y) * per_y) + f32(0.5)
            clear[v, u] = min(max(inside, f32(0)), f32(1))
    own, reach = places[index], math.hypot(window.width, window.height) / 2
    for other in places:
        if (
            other.width == 0
            or max(abs(other.x - window.x) - other.width, abs(other.y - window.y) - other.height) > reach
        ):
            continue
        lower = (other.y - own.y + (other.height - own.height) / 2) / own.height
        ahead = other.depth - own.depth + settings.footing * clip(lower / _SURELY_LOWER, -1.0, 1.0)
        if ahead <= 0:
            continue
        strength = f32(settings.mask * min(ahead / _SURELY_AHEAD, 1.0))
        left, top, per_x, per_y = x0 - f32(other.x), y0 - f32(other.y), f32(2 / other.width), f32(2 / other.height)
        for v in range(FINE):
            for u in range(FINE):
                x, y = (left + f32(i32(u)) * xu + f32(v) * xv) * per_x, (top + f32(i32(u)) * yu + f32(v) * yv) * per_y
                inside = f32(_SOFTNESS) * (f32(1) - x * x - y * y * y * y)
                clear[v, u] *= f32(1) - strength * min(max(inside, f32(0)), f32(1))


@lean
def _balance(planes: np.ndarray, weights: np.ndarray, share: float, floor: float) -> bool:
    """Weigh one channel's `planes[bands, AREA]`, remove their means, and give them their `share` of the energy.

    Returns whether they were finite.
    """
    energy, weight = f32(0), f32(1e-6)
    for i in range(AREA):
        weight += weights[i]
    for band in range(len(planes)):
        total = f32(0)
        for i in range(AREA):
            total += planes[band, i] * weights[i]
        mean = total / weight
        for i in range(AREA):
            planes[band, i] = (planes[band, i] - mean) * weights[i]
            energy += planes[band, i] * planes[band, i]
    scale = f32(share / math.sqrt(energy / weight + floor * floor))
    for band in range(len(planes)):
        for i in range(AREA):
            planes[band, i] *= scale
    return math.isfinite(energy)


@inline
def _image(work: np.ndarray, moment: int, level: int, side: int) -> np.ndarray:
    return view(address_of(work) + (_LEVELS * (moment + 1) + level) * work.strides[0], (3, side, side), f32)


@inline
def _moments(picture: Picture) -> int:
    return 1 if address_of(picture.previous) == address_of(picture.frame) else 2


@lean
def cut_out(picture: Picture, window: Window, work: np.ndarray) -> None:
    """Leave the window in `work` at three sizes, from this frame and from any before it."""
    for moment in range(_moments(picture)):
        frame = picture.previous if moment else picture.frame
        sample(frame, window, work[0], _image(work, moment, i64(0), i64(PIXELS)))
        for level in range(2):
            halve(_image(work, moment, level, PIXELS >> level), _image(work, moment, level + 1, FINE >> level))


@lean
def describe(
    picture: Picture,
    window: Window,
    channels: np.ndarray,
    weights: np.ndarray,
    settings: Any,
    work: np.ndarray,
    planes: np.ndarray,
) -> int:
    """Fill `planes[bands, AREA]` from the channels, after `cut_out`. Returns one that was not finite, else -1."""
    at, moments = address_of(planes), _moments(picture)
    for number, channel in enumerate(channels):
        side = channel.cell * SIDE
        level = 0 if side == PIXELS else 1 if side == FINE else 2 if side == SIDE else _LEVELS - 1
        for moment in range(moments if level == _LEVELS - 1 else 0):
            sample(picture.previous if moment else picture.frame, window, work[0], _image(work, moment, level, side))
        now, before = _image(work, i64(0), level, side), _image(work, moments - 1, level, side)
        parameters, out = (
            view(channel.parameters, (channel.count,), np.float64),
            view(at, (channel.bands, SIDE, SIDE), f32),
        )
        call_channel(channel.address, channel.ticket, (now, before, parameters, out))
        share = 1.0 if channel.cell > 1 else settings.plain_weight
        if not _balance(view(at, (channel.bands, AREA), f32), weights, share, settings.contrast_floor):
            return number
        at += channel.bands * planes.strides[0]
    return -1

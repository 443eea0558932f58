"""A look: cut a window out of the frame, describe it, and list the places in it that resemble the target."""

import math
from typing import Any

import numpy as np
from numba import float32 as f32

from fastapa.kernels.background import UNKNOWN, foreground
from fastapa.kernels.colour_gains import bin_colours, look_up
from fastapa.kernels.correlation import GAINS, respond
from fastapa.kernels.fourier import AREA, FINE, SIDE, forward
from fastapa.kernels.jit import inline, kernel, lean
from fastapa.kernels.memory import address_of, view
from fastapa.kernels.registration import vertex
from fastapa.kernels.window import Window, box_means, halve, lattice, place, sample
from fastapa.plugin.calling import call_channel
from fastapa.video.state import (
    FILTER,
    MOST_PEAKS,
    PEAK_ANGLE,
    PEAK_COLOUR,
    PEAK_MOVING,
    PEAK_SCORE,
    PEAK_X,
    PEAK_Y,
    PIXELS,
    PLANES,
    SPECTRA,
    clip,
    window_of,
)

CHANNEL = np.dtype([(name, np.int64) for name in ("address", "ticket", "parameters", "count", "bands", "cell")])
"""A channel, as compiled code calls it: its handle's key, where its parameters are, and the shape of its planes."""
_PEAKS_IN_A_LOOK = 3
_EDGE = 5  # Half cells at a window's edge, where too little of a target would show for a peak to count.
_UNSURE = 0.7  # How much a point of unknown background counts as moving.


@inline
def spare_square(work: np.ndarray, row: int, side: int) -> np.ndarray:
    return view(address_of(work) + row * work.strides[0], (side, side), f32)


@inline
def spare_image(work: np.ndarray, row: int, side: int) -> np.ndarray:
    return view(address_of(work) + row * work.strides[0], (3, side, side), f32)


@lean
def _mark_clear(
    frame: np.ndarray, window: Window, targets: np.ndarray, index: int, settings: Any, clear: np.ndarray
) -> None:
    """Write how much each cell can show of the target: nothing outside the frame, and less behind another target."""
    x0, y0, xu, yu, xv, yv = lattice(window, SIDE)
    height, width = f32(frame.shape[0]), f32(frame.shape[1])
    per_x, per_y = f32(SIDE / window.width), f32(SIDE / window.height)
    for v in range(SIDE):
        for u in range(SIDE):
            x, y = x0 + f32(u) * xu + f32(v) * xv, y0 + f32(u) * yu + f32(v) * yv
            inside = min(min(x, width - x) * per_x, min(y, height - y) * per_y) + f32(0.5)
            clear[v * SIDE + u] = min(max(inside, f32(0)), f32(1))


@lean
def _balance(planes: np.ndarray, clear: np.ndarray, share: float, floor: float) -> float:
    """Remove each plane's mean, and give the planes of one channel their `share` of the energy."""
    energy = weight = f32(0)
    for i in range(AREA):
        weight += clear[i]
    for band in range(len(planes)):
        total = f32(0)
        for i in range(AREA):
            total += planes[band, i] * clear[i]
        mean = total / (weight + f32(1e-6))
        for i in range(AREA):
            planes[band, i] = (planes[band, i] - mean) * clear[i]
            energy += planes[band, i] * planes[band, i]
    scale = f32(share / math.sqrt(energy / (weight + 1e-6) + floor * floor))
    for band in range(len(planes)):
        for i in range(AREA):
            planes[band, i] *= scale
    return scale


@lean
def weigh_by_motion(moving: np.ndarray, trust: float, gains: np.ndarray) -> None:
    """Lower the gain of pixels that match the background."""
    for y in range(len(gains)):
        for x in range(len(gains)):
            moving[y, x] = f32(_UNSURE) if moving[y, x] == f32(UNKNOWN) else moving[y, x]
            gains[y, x] *= f32(1) - f32(trust) * (f32(1) - moving[y, x])


@lean
def _list_peaks(scores: np.ndarray, colour: np.ndarray, moving: np.ndarray, window: Window, target: Any) -> None:
    """Add the highest local maxima to the target's peaks. Of two at one place, or when full, the lower gives way."""
    peaks, ceiling = target.peaks, f32(np.inf)
    for _ in range(_PEAKS_IN_A_LOOK):
        best, row, column = f32(-np.inf), 0, 0
        for y in range(_EDGE, FINE - _EDGE + 1):
            for x in range(_EDGE, FINE - _EDGE + 1):
                value = scores[y, x]
                if best < value < ceiling:
                    around = max(scores[y, x - 1], scores[y, x + 1], scores[y - 1, x], scores[y + 1, x])
                    corners = max(
                        scores[y - 1, x - 1], scores[y - 1, x + 1], scores[y + 1, x - 1], scores[y + 1, x + 1]
                    )
                    if value > max(around, corners):
                        best, row, column = value, y, x
        if row == 0:
            return
        ceiling = best
        across = column + vertex(scores[row, column - 1], best, scores[row, column + 1])
        down = row + vertex(scores[row - 1, column], best, scores[row + 1, column])
        at_x, at_y = place(window, across / FINE - 0.5, down / FINE - 0.5)
        slot = weakest = target.peak_count
        for other in range(target.peak_count):
            if (
                abs(peaks[other, PEAK_X] - at_x) * SIDE < window.width
                and abs(peaks[other, PEAK_Y] - at_y) * SIDE < window.height
            ):
                slot = other
            if other == 0 or peaks[other, PEAK_SCORE] < peaks[weakest, PEAK_SCORE]:
                weakest = other
        slot = weakest if slot == MOST_PEAKS else slot
        if slot == target.peak_count or best > peaks[slot, PEAK_SCORE]:
            target.peak_count = max(target.peak_count, slot + 1)
            peaks[slot, PEAK_X], peaks[slot, PEAK_Y], peaks[slot, PEAK_ANGLE] = at_x, at_y, window.angle
            peaks[slot, PEAK_SCORE], peaks[slot, PEAK_COLOUR] = best, colour[row, column]
            peaks[slot, PEAK_MOVING] = moving[row, column]


@kernel
def look(
    frame: np.ndarray,
    background: np.ndarray,
    stride: int,
    targets: np.ndarray,
    sights: np.ndarray,
    models: np.ndarray,
    chosen: np.ndarray,
    channels: np.ndarray,
    taper: np.ndarray,
    settings: Any,
    work: np.ndarray,
) -> None:
    """Take one look for each of the `chosen` targets that is aimed. A `stride` of 0 means no background."""
    spare = work[0]
    full, half, quarter = spare_image(work, 1, PIXELS), spare_image(work, 2, FINE), spare_image(work, 3, SIDE)
    scores, colour, moving = spare_square(work, 4, FINE), spare_square(work, 5, FINE), spare_square(work, 6, FINE)
    for index in chosen:
        target, sight = targets[index], sights[index]
        if not target.aimed:
            continue
        window = window_of(target, target.aim_x, target.aim_y, target.aim_angle)
        target.visits[target.looks, 0], target.visits[target.looks, 1] = window.x, window.y
        target.aimed, target.looks = False, target.looks + 1
        sample(frame, window, spare, full)
        halve(full, half)
        halve(half, quarter)
        _mark_clear(frame, window, targets, index, settings, sight.clear)
        planes, spectra, first = models[index, PLANES], models[index, SPECTRA], 0
        for channel in channels:
            image = full if channel.cell == 4 else half if channel.cell == 2 else quarter
            start = address_of(planes) + first * planes.strides[0]
            parameters = view(channel.parameters, (channel.count,), np.float64)
            out = view(start, (channel.bands, SIDE, SIDE), f32)
            call_channel(channel.address, channel.ticket, (image, image, parameters, out))
            share = 1.0 if channel.cell > 1 else settings.plain_weight
            _balance(view(start, (channel.bands, AREA), f32), sight.clear, share, settings.plain_floor)
            first += channel.bands
        for band in range(len(planes)):
            for i in range(AREA):
                spectra[band, i] = planes[band, i] * taper[i]
            forward(spectra[band], spare, spectra[band])
        respond(models[index, FILTER + GAINS], spectra, spare, scores)

        bin_colours(half, sight.bins)
        look_up(sight.bins, sight.colours, colour)
        reach = round(2 * target.half_x), round(2 * target.half_y)
        if stride:
            foreground(frame, background, stride, window, sight.moving)
            for y in range(FINE):
                for x in range(FINE):
                    moving[y, x] = sight.moving[y, x]
            weigh_by_motion(moving, clip(target.trust * settings.motion_trust, 0, 1), colour)
            box_means(moving, reach, spare, moving)
        box_means(colour, reach, spare, colour)
        mix = f32(settings.colour_mix)
        for y in range(FINE):
            for x in range(FINE):
                scores[y, x] += mix * (colour[y, x] - scores[y, x])
        _list_peaks(scores, colour, moving, window, target)

"""Turning a look's features into a few places that resemble the target."""

from typing import Any

import numpy as np
from numba import float32 as f32
from numba import int64 as i64
from numba import uint32 as u32

from fastapa.kernels.fourier import FINE, SIDE
from fastapa.kernels.jit import inline, lean
from fastapa.kernels.memory import address_of, view
from fastapa.kernels.registration import vertex
from fastapa.kernels.scalar import from_bits, to_bits
from fastapa.kernels.signature import SIZE, likeness, sign
from fastapa.kernels.window import Window, place
from fastapa.video.state import LASTING, MOST_PEAKS

_PEAKS_IN_A_LOOK = 3
_EDGE = 5  # Half cells at a window's edge, where too little of a target would show for a peak to count.


@inline
def _slot(target: Any, peaks: np.ndarray, x: float, y: float, window: Window) -> int:
    """The peak within a cell of this place, or else a free slot, or else the weakest peak."""
    weakest = i64(0)
    for i in range(target.peak_count):
        if abs(peaks[i].x - x) * SIDE < window.width and abs(peaks[i].y - y) * SIDE < window.height:
            return i
        if peaks[i].score < peaks[weakest].score:
            weakest = i
    return target.peak_count if target.peak_count < MOST_PEAKS else weakest


@lean
def list_peaks(maps: np.ndarray, window: Window, target: Any, peaks: np.ndarray, sight: Any, spare: np.ndarray) -> None:
    """Add the highest local maxima of a look to the target's peaks.

    `maps[4, FINE, FINE]` holds the score, the box's mean colour gain, its moving share, and room to work.
    """
    signature = view(address_of(spare), (SIZE,), f32)
    for y in range(_EDGE, FINE - _EDGE + 1):
        for x in range(_EDGE, FINE - _EDGE + 1):
            around = max(maps[0, y, x - 1], maps[0, y, x + 1], maps[0, y - 1, x], maps[0, y + 1, x])
            above = max(maps[0, y - 1, x - 1], maps[0, y - 1, x + 1])
            below = max(maps[0, y + 1, x - 1], maps[0, y + 1, x + 1])
            maps[3, y, x] = maps[0, y, x] if maps[0, y, x] > max(around, above, below, f32(0)) else f32(0)
    for _ in range(_PEAKS_IN_A_LOOK):
        best, row = f32(0), 0
        for y in range(_EDGE, FINE - _EDGE + 1):
            highest = u32(0)  # Floats that are not negative are in the order of their bits, and integers vectorise.
            for x in range(_EDGE, FINE - _EDGE + 1):
                highest = max(highest, to_bits(maps[3, y, x]))
            if from_bits(highest) > best:
                best, row = from_bits(highest), y
        if best == 0:
            return
        column = i64(_EDGE)
        while maps[3, row, column] != best:
            column += 1
        maps[3, row, column] = 0
        across = column + vertex(maps[0, row, column - 1], best, maps[0, row, column + 1])
        down = row + vertex(maps[0, row - 1, column], best, maps[0, row + 1, column])
        at_x, at_y = place(window, across / FINE - 0.5, down / FINE - 0.5)
        slot = _slot(target, peaks, at_x, at_y, window)
        peak = peaks[slot]
        if slot == target.peak_count or best > peak.score:
            target.peak_count = max(target.peak_count, slot + 1)
            peak.x, peak.y, peak.angle = at_x, at_y, window.angle
            peak.score, peak.colour, peak.moving = best, maps[1, row, column], maps[2, row, column]
            sign(sight.tones, sight.own, (across, down, 2 * target.half_x, 2 * target.half_y), signature)
            peak.likeness = likeness(signature, sight.signatures[LASTING])

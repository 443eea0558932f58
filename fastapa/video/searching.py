"""Where to look next for a target in trouble: top-down search with its own colour gains."""

from typing import Any

import numpy as np
from numba import float32 as f32

from fastapa.kernels.background import foreground
from fastapa.kernels.colour_gains import bin_colours, look_up
from fastapa.kernels.jit import kernel
from fastapa.kernels.memory import address_of, view
from fastapa.kernels.scalar import exp
from fastapa.kernels.window import Window, box_means, place, sample
from fastapa.video.deciding import rate_peaks
from fastapa.video.looking import spare_image, spare_square, weigh_by_motion
from fastapa.video.state import PEAK_MERIT, clip, window_of

_SCAN = 48


@kernel
def aim(
    frame: np.ndarray,
    background: np.ndarray,
    stride: int,
    targets: np.ndarray,
    sights: np.ndarray,
    chosen: np.ndarray,
    chance: np.ndarray,
    settings: Any,
    work: np.ndarray,
) -> int:
    """Aim another look for each of the `chosen` targets that needs one and may have it. Returns their number."""
    image, salience, moving = spare_image(work, 1, _SCAN), spare_square(work, 2, _SCAN), spare_square(work, 3, _SCAN)
    bins = view(address_of(work[4]), (_SCAN, _SCAN), np.uint16)
    height, width, count = frame.shape[0], frame.shape[1], 0
    for index in chosen:
        target = targets[index]
        best = rate_peaks(target, stride, settings)
        if target.looks >= target.allowed - 1 or (best >= 0 and target.peaks[best, PEAK_MERIT] >= settings.easy):
            continue
        near = window_of(target, target.x, target.y, 0.0)
        luck = (chance[index] + 0.618034 * target.looks) % 1
        zoom = 2 + settings.widening * target.unseen * luck
        span_x, span_y = min(zoom * near.width, width), min(zoom * near.height, height)
        centre_x, centre_y = (
            clip(target.x, span_x / 2, width - span_x / 2),
            clip(target.y, span_y / 2, height - span_y / 2),
        )
        area = Window(centre_x, centre_y, span_x, span_y, 0.0)
        sample(frame, area, work[0], image)
        bin_colours(image, bins)
        look_up(bins, sights[index].colours, salience)
        if stride:
            foreground(frame, background, stride, area, moving)
            weigh_by_motion(moving, target.trust, salience)
        reach = round(target.width / span_x * _SCAN / 2), round(target.height / span_y * _SCAN / 2)
        box_means(salience, reach, work[0], salience)
        # A look sees well within about a quarter of its window; inhibition of return keeps the next one away.
        step_x, step_y = f32(4 * span_x / _SCAN / near.width), f32(4 * span_y / _SCAN / near.height)
        for visit in range(-1, target.looks):
            x, y = (target.x, target.y) if visit < 0 else (target.visits[visit, 0], target.visits[visit, 1])
            column, row = f32(((x - centre_x) / span_x + 0.5) * _SCAN), f32(((y - centre_y) / span_y + 0.5) * _SCAN)
            for v in range(_SCAN):
                for u in range(_SCAN):
                    distance = ((f32(u) - column) * step_x) ** 2 + ((f32(v) - row) * step_y) ** 2
                    if visit < 0:
                        salience[v, u] = (salience[v, u] + f32(0.05)) / (f32(1) + distance / f32(2 * zoom * zoom))
                    else:
                        salience[v, u] *= f32(1) - exp(-distance * distance)
        top, row, column = f32(-1), 0, 0
        for v in range(_SCAN):
            for u in range(_SCAN):
                if salience[v, u] > top:
                    top, row, column = salience[v, u], v, u
        target.aim_x, target.aim_y = place(area, column / _SCAN - 0.5, row / _SCAN - 0.5)
        target.aim_angle, target.aimed = target.angle, True
        count += 1
    return count

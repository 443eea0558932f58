"""Where to look next for a target in trouble: top-down search with its own colour gains."""

import math
from typing import Any

import numpy as np
from numba import float32 as f32

from fastapa.kernels.background import foreground, weigh_by_motion
from fastapa.kernels.colour_gains import bin_colours, look_up
from fastapa.kernels.fourier import FINE
from fastapa.kernels.jit import inline, lean
from fastapa.kernels.memory import address_of, view
from fastapa.kernels.scalar import exp
from fastapa.kernels.window import Window, box_means, place, sample
from fastapa.video.rating import fading, tumble
from fastapa.video.state import Picture, clip, window_of

_NEAR, _WIDEST = 2.0, 7.0  # The side of a scanned area, in windows. In a wider one the target would be too small.
_FOCUS = 4  # A look sees well within this part of its window, and inhibits a return there.
_BLIND = 0.05  # The salience of a place with no gain.
_STEPS = (0.819173, 0.671044, 0.549700)  # Stepping by these fills a cube evenly (Roberts' sequence).


@inline
def _area(target: Any, near: Window, width: int, height: int, settings: Any) -> Window:
    """The area to scan: mostly near the predicted place, and at times as far off as the target could have got."""
    turn = target.luck + target.looks
    far, across, down = turn * _STEPS[0] % 1, turn * _STEPS[1] % 1, turn * _STEPS[2] % 1
    zoom = _NEAR + settings.widening * target.unseen * (far if target.present else 1 + 4 * far)
    whole_x, whole_y = min(zoom * near.width, width), min(zoom * near.height, height)
    span_x, span_y = min(whole_x, _WIDEST * near.width), min(whole_y, _WIDEST * near.height)
    free_x, free_y = (whole_x - span_x) / 2, (whole_y - span_y) / 2
    x = clip(target.x, whole_x / 2, width - whole_x / 2) + clip((across - 0.5) * whole_x, -free_x, free_x)
    y = clip(target.y, whole_y / 2, height - whole_y / 2) + clip((down - 0.5) * whole_y, -free_y, free_y)
    return Window(x, y, span_x, span_y, 0.0)


@lean
def search(picture: Picture, target: Any, sight: Any, places: np.ndarray, settings: Any, work: np.ndarray) -> bool:
    """Aim at the most salient place that no look has been to and no target holds. Return whether it is worth one."""
    frame, near = picture.frame, window_of(target, target.x, target.y, 0.0)
    area = _area(target, near, frame.shape[1], frame.shape[0], settings)
    start, row = address_of(work), work.strides[0]
    spare, image = view(start, (row // 4,), f32), view(start + row, (3, FINE, FINE), f32)
    salience, moving = view(start + 2 * row, (FINE, FINE), f32), view(start + 3 * row, (FINE, FINE), f32)
    bins = view(start + 4 * row, (FINE, FINE), np.uint16)
    sample(frame, area, spare, image)
    bin_colours(image, bins)
    look_up(bins, sight.colours, salience)
    if picture.stride:
        foreground(frame, picture.background, picture.stride, area, spare, moving)
        weigh_by_motion(moving, fading(target, target.trust, settings), salience)
    per_x, per_y = FINE / area.width, FINE / area.height
    left, top = area.x - area.width / 2, area.y - area.height / 2
    for other in places:
        if other.width > 0 and (other.x != target.x or other.y != target.y):
            x, y, half_x, half_y = other.x - left, other.y - top, other.width / 2, other.height / 2
            for v in range(max(round((y - half_y) * per_y), 0), min(round((y + half_y) * per_y), FINE)):
                for u in range(max(round((x - half_x) * per_x), 0), min(round((x + half_x) * per_x), FINE)):
                    salience[v, u] = 0
    box_means(salience, (round(target.width * per_x / 2), round(target.height * per_y / 2)), spare, moving)
    step_x, step_y = f32(_FOCUS / per_x / near.width), f32(_FOCUS / per_y / near.height)
    x, y = f32((target.x - left) * per_x), f32((target.y - top) * per_y)
    weight, falling = f32(settings.search), f32(0.5 / (_NEAR + settings.widening * target.unseen) ** 2)
    for v in range(FINE):
        for u in range(FINE):
            distance = ((f32(u) - x) * step_x) ** 2 + ((f32(v) - y) * step_y) ** 2
            salience[v, u] = (weight * moving[v, u] + f32(_BLIND)) / (f32(1) + distance * falling)
    for visit in range(target.looks):
        x, y = f32((target.visits[visit, 0] - left) * per_x), f32((target.visits[visit, 1] - top) * per_y)
        for v in range(FINE):
            for u in range(FINE):
                distance = ((f32(u) - x) * step_x) ** 2 + ((f32(v) - y) * step_y) ** 2
                salience[v, u] *= f32(1) - exp(-distance * distance)
    best, best_u, best_v = f32(-1), 0, 0
    for v in range(FINE):
        for u in range(FINE):
            if salience[v, u] > best:
                best, best_u, best_v = salience[v, u], u, v
    target.aim_x, target.aim_y = place(area, best_u / FINE - 0.5, best_v / FINE - 0.5)
    target.aim_angle = target.angle
    if target.looks % 2:
        target.aim_angle += tumble(target, settings) * (2 * (target.luck * target.looks % 1) - 1)

    return target.present or moving[best_v, best_u] >= settings.promise * target.usual_colour


@inline
def try_turn(target: Any, peak: Any, settings: Any) -> bool:
    """Aim a turned look at the peak, if the target is one that turns: first with its spin, and then against it."""
    if not target.visible or target.looks > 2 or target.cover > 0 or target.liveliness < settings.turn_gate:
        return False
    step = math.copysign(settings.turn_step, target.spin)
    target.aim_x, target.aim_y, target.aim_angle = peak.x, peak.y, target.angle + (step if target.looks == 1 else -step)
    return True

"""After a target is placed: fit its box, and learn how it looks now."""

import math
from typing import Any

import numpy as np
from numba import float32 as f32

from fastapa.kernels.alignment import ACROSS, ASPECT, DOWN, SCALE, TURN, align, compare, recentre
from fastapa.kernels.colour_gains import SURROUND, TARGET, count_colours
from fastapa.kernels.correlation import Lesson, learn
from fastapa.kernels.fourier import AREA, FINE, SIDE
from fastapa.kernels.jit import kernel, lean
from fastapa.kernels.memory import address_of, view
from fastapa.kernels.window import place
from fastapa.video.state import CENTRED, PLANES, SPECTRA, TEMPLATE, cells_from_aim, clip, window_of

_FIRST_STEPS = 8  # Steps of ADMM on a target's first window.
_MIDDLE = (SIDE - 1) / 2


@lean
def _fit_box(
    target: Any,
    sight: Any,
    model: np.ndarray,
    offset: tuple[float, float],
    worth: float,
    settings: Any,
    work: np.ndarray,
) -> None:
    reach_x, reach_y = target.half_x * settings.align_reach + 0.5, target.half_y * settings.align_reach + 0.5
    sums, weights = view(address_of(work[0]), (6, AREA), f32), work[1]
    system = view(address_of(work[2]), (8, 5), np.float64)
    rate = worth * max(settings.template_rate, 1 / (target.age + settings.youth)) if target.age else 1.0
    recentre(model[PLANES], offset, reach_y, model[CENTRED])
    compare(model[CENTRED], model[TEMPLATE], reach_y, rate, sums)
    if target.age == 0:
        return
    total = error = noise = 1e-9
    for i in range(AREA):
        x, y = i % SIDE - _MIDDLE, i // SIDE - _MIDDLE
        weights[i] = clip(reach_x - abs(x), 0, 1) * clip(reach_y - abs(y), 0, 1)
        total, error, noise = total + weights[i], error + weights[i] * sums[5, i], noise + weights[i] * sight.noise[i]
    floor = f32(settings.align_noise * (noise + settings.align_robust * error) / total)
    for i in range(AREA):
        weights[i] /= floor + sight.noise[i] + f32(settings.align_robust) * sums[5, i]
        sight.noise[i] += f32(rate) * (sums[5, i] - sight.noise[i])
    target.error = error / total
    align(sums, weights, target.height * target.half_x / (target.width * target.half_y), settings.align_damping, system)
    change = system[-1]
    window = window_of(target, target.x, target.y, target.angle)
    shift = worth * settings.shift_gain / SIDE
    target.x, target.y = place(window, shift * clip(change[ACROSS], -1, 1), shift * clip(change[DOWN], -1, 1))
    scale = worth * settings.scale_gain * clip(change[SCALE], -0.15, 0.15)
    aspect = worth * settings.aspect_gain * clip(change[ASPECT], -0.15, 0.15)
    target.width, target.height = target.width * math.exp(scale + aspect), target.height * math.exp(scale - aspect)
    turn = worth * settings.turn_gain * clip(change[TURN], -0.3, 0.3)
    target.angle += turn - settings.upright * math.sin(target.angle) * max(math.cos(target.angle), 0) ** 8


@lean
def _learn_colours(
    target: Any, sight: Any, offset: tuple[float, float], worth: float, stride: int, settings: Any, work: np.ndarray
) -> None:
    inner, outer = view(address_of(work[0]), (FINE, FINE), f32), view(address_of(work[1]), (FINE, FINE), f32)
    centre_x, centre_y = f32(FINE / 2 - 0.5 + 2 * offset[0]), f32(FINE / 2 - 0.5 + 2 * offset[1])
    per_x, per_y = f32(0.5 / target.half_x), f32(0.5 / target.half_y)
    trust = f32(clip(target.trust * settings.motion_trust, 0, 1) if stride else 0)
    moving_in = known_in = moving_out = known_out = f32(0)
    for y in range(FINE):
        for x in range(FINE):
            u, v = abs(f32(x) - centre_x) * per_x, abs(f32(y) - centre_y) * per_y
            clear, moving = sight.clear[(y >> 1) * SIDE + (x >> 1)], sight.moving[y, x]
            inside = f32(max(u, v) < f32(1))
            known = f32(moving >= 0)
            inner[y, x] = clear * max(f32(1) - u * u - v * v, f32(0)) * (f32(1) - trust * known * (f32(1) - moving))
            outer[y, x] = clear * (f32(1) - inside)
            moving_in, known_in = moving_in + inside * known * moving, known_in + inside * known
            moving_out, known_out = moving_out + outer[y, x] * known * moving, known_out + outer[y, x] * known
    rate = worth * max(settings.colour_rate, 1 / (target.age + settings.youth)) if target.age else 1.0
    count_colours(sight.bins, inner, rate, sight.colours[TARGET])
    count_colours(sight.bins, outer, rate, sight.colours[SURROUND])
    if stride and known_in > 0 and known_out > 0:
        step = 0.1 * worth * known_in * per_x * per_y / 4
        target.trust += step * (clip(3 * (moving_in / known_in - moving_out / known_out), 0, 1) - target.trust)
        target.usual_moving += step * (moving_in / known_in - target.usual_moving)


@kernel
def adapt(
    frame: np.ndarray,
    stride: int,
    targets: np.ndarray,
    sights: np.ndarray,
    models: np.ndarray,
    chosen: np.ndarray,
    settings: Any,
    work: np.ndarray,
) -> None:
    """Fit and learn each of the `chosen` targets that is visible, from its last look."""
    for index in chosen:
        target, sight, model = targets[index], sights[index], models[index]
        offset = cells_from_aim(target, target.x, target.y)
        if not target.visible or max(abs(offset[0]), abs(offset[1])) > SIDE / 4:
            continue
        worth = (
            min(target.quality / settings.easy, 1) ** settings.learn_power * (1 - target.cover) ** settings.cover_power
        )
        _fit_box(target, sight, model, offset, worth, settings, work)
        _learn_colours(target, sight, offset, worth, stride, settings, work)
        rate = worth * max(settings.rate, 1 / (target.age + settings.youth)) if target.age else 1.0
        sharpness = settings.sharpness * 2 * math.sqrt(target.half_x * target.half_y)
        lesson = Lesson(offset[0], offset[1], rate, sharpness, settings.caution, settings.stiffness)
        for _ in range(1 if target.age else _FIRST_STEPS):
            learn(model[SPECTRA], lesson, sight.support, work[0], model)
        target.age += worth
        target.width = clip(target.width, min(4, target.first_width), max(2 * frame.shape[1], target.first_width))
        target.height = clip(target.height, min(4, target.first_height), max(2 * frame.shape[0], target.first_height))

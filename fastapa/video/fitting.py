"""Fitting a placed target's box: its size, shape and angle from a template, and its sides from its outline."""

import math
from typing import Any

import numpy as np
from numba import float32 as f32
from numba import int32 as i32

from fastapa.kernels.alignment import ACROSS, ASPECT, DOWN, SCALE, TURN, align, compare, recentre
from fastapa.kernels.fourier import AREA, FINE, SIDE
from fastapa.kernels.jit import inline, lean
from fastapa.kernels.memory import address_of, view
from fastapa.kernels.window import place
from fastapa.video.state import PLANES, TEMPLATE, clip, pace, window_of

_MIDDLE = (SIDE - 1) / 2
_MOST_GROWTH, _MOST_TURN = 0.15, 0.3  # In one frame. Alignment cannot measure more.
_LIVELINESS_RATE = 0.1
_UPRIGHT_POWER = 8  # The pull toward upright fades as this power of the angle's cosine.
_CORE, _OUTSIDE = 0.5, 1.35  # In half sides from the centre.
_LEAST_OUTSIDE = 0.07  # Of the core. With less of the surroundings in view there is no outline.
_MOST_MARGIN = 0.5
_DRAWN_FOR = 6  # Frames over which the outline's place in the user's box is measured.


@lean
def follow_template(
    target: Any, sight: Any, model: np.ndarray, offset: tuple, worth: float, settings: Any, work: np.ndarray
) -> None:
    """Change the box so that the last look, in which the target lies at `offset`, would match the template."""
    reach_x, reach_y = target.half_x * settings.align_reach + 0.5, target.half_y * settings.align_reach + 0.5
    start, row = address_of(work), work.strides[0]
    sums, weights = view(start, (6, AREA), f32), view(start + row, (AREA,), f32)
    system, centred = view(start + 2 * row, (8, 5), np.float64), view(start + 3 * row, (model.shape[1], AREA), f32)
    rate = worth * pace(target, settings.template_rate, settings)
    recentre(model[PLANES], offset, reach_y, centred)
    compare(centred, model[TEMPLATE], reach_y, rate, sums)
    if target.age == 0:
        return
    total = noise = f32(1e-9)
    robust = f32(settings.align_robust)
    for y in range(SIDE):
        for x in range(SIDE):
            across, down = f32(reach_x) - abs(f32(x - _MIDDLE)), f32(reach_y) - abs(f32(y - _MIDDLE))
            i = y * SIDE + x
            weights[i] = min(max(across, f32(0)), f32(1)) * min(max(down, f32(0)), f32(1))
            total, noise = total + weights[i], noise + weights[i] * (sight.noise[i] + robust * sums[5, i])
    floor = f32(settings.align_noise * noise / total)
    for i in range(AREA):
        weights[i] /= floor + sight.noise[i] + robust * sums[5, i]
        sight.noise[i] += f32(rate) * (sums[5, i] - sight.noise[i])
    align(sums, weights, target.height * target.half_x / (target.width * target.half_y), settings.align_damping, system)
    change, shift = system[7], worth * settings.shift_gain / SIDE
    window = window_of(target, target.x, target.y, target.angle)
    target.x, target.y = place(window, shift * clip(change[ACROSS], -1.0, 1.0), shift * clip(change[DOWN], -1.0, 1.0))
    scale = worth * settings.scale_gain * clip(change[SCALE], -_MOST_GROWTH, _MOST_GROWTH)
    aspect = worth * settings.aspect_gain * clip(change[ASPECT], -_MOST_GROWTH, _MOST_GROWTH)
    stretch = math.log(target.width * target.first_height / (target.height * target.first_width))
    aspect -= stretch / 2 * min(settings.aspect_pull + settings.aspect_wall * stretch * stretch, 0.5)
    target.width, target.height = target.width * math.exp(scale + aspect), target.height * math.exp(scale - aspect)
    turn = worth * settings.turn_gain * clip(change[TURN], -_MOST_TURN, _MOST_TURN)
    target.spin += settings.spin_gain * turn
    target.liveliness += _LIVELINESS_RATE * (abs(target.spin) - target.liveliness)
    pull = settings.upright * math.sin(target.angle) * max(math.cos(target.angle), 0.0) ** _UPRIGHT_POWER
    target.angle += turn - pull


@inline
def _outline(profile: np.ndarray, centre: float, half: float, way: int, settings: Any) -> tuple[float, float]:
    """How far from `centre` a `profile[2, FINE]` of gain and weight falls away, in half sides, and how clearly."""
    core = outside = 0.0
    in_core = in_outside = 1e-6
    for i in range(FINE):
        at = (i - centre) * way / half
        if abs(at) < _CORE:
            core, in_core = core + profile[0, i], in_core + profile[1, i]
        elif _OUTSIDE < at < settings.outline_far:
            outside, in_outside = outside + profile[0, i], in_outside + profile[1, i]
    core, outside = core / in_core, outside / in_outside
    if in_outside < _LEAST_OUTSIDE * in_core or core <= outside:
        return 1.0, 0.0
    first = math.ceil(centre) if way > 0 else math.floor(centre)
    reach, inside = (first - centre) * way - 0.5, 1.0
    for step in range(int(_OUTSIDE * half) + 1):
        i = first + way * step
        if 0 <= i < FINE and step > _CORE * half:
            share = (profile[0, i] / (profile[1, i] + 1e-6) - outside) / (core - outside)
            inside = min(inside, clip(share / settings.outline_level - 0.5, 0.0, 1.0))
        reach += inside
    return reach / half, (1 - outside / core) ** 2 * min(2 * (core - outside), 1.0)


@lean
def follow_outline(
    target: Any, sight: Any, offset: tuple, worth: float, trust: float, settings: Any, work: np.ndarray
) -> tuple[float, float]:
    """Move each side toward where the target's gains end, if they end clearly. Return the new `offset`."""
    centres = FINE / 2 - 0.5 + 2 * offset[0], FINE / 2 - 0.5 + 2 * offset[1]
    halves, profiles = (2 * target.half_x, 2 * target.half_y), view(address_of(work), (2, 2, FINE), f32)
    by_motion = f32(settings.outline_moving * trust * (target.alone > 1))
    for x in range(FINE):
        profiles[0, 0, x] = profiles[0, 1, x] = 0
    for y in range(FINE):
        within, gain, weight = f32(abs(y - centres[1]) < halves[1]), f32(0), f32(0)
        for x in range(FINE):
            clear, between = sight.clear[y, x], f32(abs(f32(i32(x)) - f32(centres[0])) < f32(halves[0]))
            own = sight.gains[y, x]
            own += by_motion * (sight.moving[y, x] - own) if sight.moving[y, x] >= 0 else f32(0)
            profiles[0, 0, x] += within * clear * own
            profiles[0, 1, x] += within * clear
            gain, weight = gain + between * clear * own, weight + between * clear
        profiles[1, 0, y], profiles[1, 1, y] = gain, weight
    belief, moves = worth * (settings.outline_colour + trust * (1 - settings.outline_colour)), (0.0, 0.0)
    prior = settings.outline_cut if target.cut else settings.outline_prior
    for axis in range(2):
        margins, drawn = target.margins[axis], target.drawn[axis]
        for side in range(2):
            reach, clearness = _outline(profiles[axis], centres[axis], halves[axis], 2 * side - 1, settings)
            if target.age <= _DRAWN_FOR:
                drawn[side] += worth * min(2 * clearness, 1.0) * (reach - drawn[side]) / max(target.age, 1.0)
            wanted = drawn[side] + prior * (settings.outline_reach - drawn[side])
            margin = belief * clearness * clip(reach - wanted, -_MOST_MARGIN, _MOST_MARGIN)
            margins[side] += settings.outline_rate * (margin - margins[side])
        moves = moves[1], settings.outline_shift * (margins[1] - margins[0]) / 2 * halves[axis] / 2
    target.width *= 1 + settings.outline_width * (target.margins[0, 0] + target.margins[0, 1]) / 2
    target.height *= 1 + settings.outline_height * (target.margins[1, 0] + target.margins[1, 1]) / 2
    return offset[0] + moves[0], offset[1] + moves[1]

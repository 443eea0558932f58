"""After a target is placed: fit its box, and learn how it looks now."""

import math
from typing import Any

import numpy as np
from numba import float32 as f32
from numba import int32 as i32
from numba import int64 as i64

from fastapa.kernels import atomic
from fastapa.kernels.colour_gains import SURROUND, TARGET, count_colours
from fastapa.kernels.correlation import GAINS, Lesson, learn
from fastapa.kernels.fourier import AREA, FINE, SIDE
from fastapa.kernels.jit import inline, lean
from fastapa.kernels.memory import address_of, view
from fastapa.kernels.signature import SIZE, sign
from fastapa.video.fitting import follow_outline, follow_template
from fastapa.video.state import (
    FILTER,
    IDLE,
    LASTING,
    MEMORY,
    RECENT,
    SPECTRA,
    TO_LEARN,
    Roster,
    cells_from_aim,
    clip,
    pace,
)

_FIRST_STEPS = 8  # Steps of ADMM on a target's first window.
_LEAST_SIDE, _MOST_FRAMES = 4.0, 2.0  # A box does not shrink below so many pixels, or grow past so many frames.

_GOOD = 0.67  # A peak of this quality teaches in full.
_YOUNG = 10
_NEGLIGIBLE = 1e-8  # Dropped before it becomes denormal, which would be slow.
_FULL_TRUST = 1 / 3  # The share of the box, above that of its surroundings, that moves when it stands out in full.


@inline
def _learn_colours(
    target: Any, sight: Any, offset: tuple, worth: float, still: bool, settings: Any, work: np.ndarray
) -> None:
    """Count the colours of the target and its surroundings, and see how well the background parts the two."""
    inner = view(address_of(work), (FINE, FINE), f32)
    outer = view(address_of(work) + work.strides[0], (FINE, FINE), f32)
    centre_x, centre_y = f32(FINE / 2 - 0.5 + 2 * offset[0]), f32(FINE / 2 - 0.5 + 2 * offset[1])
    per_x, per_y, trust = f32(0.5 / target.half_x), f32(0.5 / target.half_y), f32(target.trust if still else 0.0)
    moving_in = known_in = moving_out = known_out = f32(0)
    for y in range(FINE):
        for x in range(FINE):
            u, v = abs(f32(i32(x)) - centre_x) * per_x, abs(f32(y) - centre_y) * per_y
            clear, moving = sight.clear[y, x], sight.moving[y, x]
            inside, known = f32(max(u, v) < f32(1)), f32(moving >= 0)
            inner[y, x] = clear * max(f32(1) - u * u - v * v, f32(0)) * (f32(1) - trust * known * (f32(1) - moving))
            outer[y, x] = clear * (f32(1) - inside)
            moving_in, known_in = moving_in + inside * known * moving, known_in + inside * known
            moving_out, known_out = moving_out + outer[y, x] * known * moving, known_out + outer[y, x] * known
    rate = worth * pace(target, settings.colour_rate, settings)
    count_colours(sight.bins, inner, rate, sight.colours[TARGET])
    count_colours(sight.bins, outer, rate, sight.colours[SURROUND])
    if still and known_in > 0 and known_out > 0:
        step = min(pace(target, settings.trust_rate, settings) * worth * known_in * per_x * per_y / 4, 1.0)
        contrast = (moving_in / known_in - moving_out / known_out) / _FULL_TRUST
        if target.age > _YOUNG and moving_in < target.usual_moving * known_in:
            step *= settings.humility  # Or a box that drifts onto the scenery would come to take it for usual.
        target.trust += step * (clip(contrast, 0.0, 1.0) - target.trust)
        target.usual_moving += step * (moving_in / known_in - target.usual_moving)


@inline
def _learn_signature(target: Any, sight: Any, offset: tuple, worth: float, settings: Any, work: np.ndarray) -> None:
    """The recent signature follows the track. The lasting one hardly learns from a body that may be another's."""
    signature = view(address_of(work), (SIZE,), f32)
    box = SIDE + 2 * offset[0], SIDE + 2 * offset[1], 2 * target.half_x, 2 * target.half_y
    sign(sight.tones, sight.own, box, signature)
    wary = target.alone < settings.swap_within and target.age > _YOUNG
    lasting = worth * pace(target, settings.signature_rate, settings)
    lasting *= min(target.likeness, 1.0) ** settings.wariness if wary else 1.0
    for which, rate in ((i64(LASTING), lasting), (i64(RECENT), pace(target, settings.recent_rate, settings))):
        for i in range(SIZE):
            kept = sight.signatures[which, i] if sight.signatures[which, i] > f32(_NEGLIGIBLE) else f32(0)
            sight.signatures[which, i] = kept + f32(rate) * (signature[i] - kept)


@lean
def adapt(roster: Roster, shape: tuple, still: bool, settings: Any, work: np.ndarray) -> None:
    """Fit and learn each target whose duty it is, from its last look. Several threads may run this at once."""
    for index in range(len(roster.targets)):
        if not atomic.replace(roster.duties, index, TO_LEARN, IDLE):
            continue
        target, sight, model = roster.targets[index], roster.sights[index], roster.models[index]
        offset = cells_from_aim(target, target.x, target.y)
        if max(abs(offset[0]), abs(offset[1])) > SIDE / 4 or target.angle != target.aim_angle:
            continue
        worth = min(target.quality / _GOOD, 1.0) ** settings.quality_power
        worth *= (1 - target.cover) ** settings.cover_power * min(target.likeness, 1.0) ** settings.likeness_power
        if still and target.age > _YOUNG:  # What a target that used to move finds in the background is not the target.
            worth *= 1 - settings.empty_doubt * target.trust * (1 - target.moving**2)
        follow_template(target, sight, model, offset, worth, settings, work)
        _learn_colours(target, sight, offset, worth, still, settings, work)
        if target.age:
            offset = follow_outline(target, sight, offset, worth, target.trust if still else 0.0, settings, work)

        _learn_signature(target, sight, offset, worth, settings, work)
        rate = worth * pace(target, settings.rate, settings)
        sharpness = settings.sharpness * 2 * math.sqrt(target.half_x * target.half_y)
        lesson = Lesson(offset[0], offset[1], rate, sharpness, settings.caution, settings.stiffness)
        for _ in range(1 if target.age else _FIRST_STEPS):
            learn(model[SPECTRA], lesson, sight.support, work[0], model)
        slowly = f32(worth * pace(target, settings.memory_rate, settings))
        for band in range(model.shape[1]):
            for i in range(AREA):
                model[MEMORY, band, i] += slowly * (model[FILTER + GAINS, band, i] - model[MEMORY, band, i])
        target.age += worth
        target.width = clip(
            target.width, min(_LEAST_SIDE, target.first_width), max(_MOST_FRAMES * shape[1], target.first_width)
        )
        target.height = clip(
            target.height, min(_LEAST_SIDE, target.first_height), max(_MOST_FRAMES * shape[0], target.first_height)
        )

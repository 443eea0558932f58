"""How much a peak is worth to its target."""

import math
from typing import Any

import numpy as np
from numba import int64 as i64

from fastapa.kernels.jit import inline, lean
from fastapa.video.state import cells_from_aim, size_of

_FULL_MERIT = 0.9  # Above this, a better match says little more about whose it is.
_MOST_LIKENESS = 1.15


@inline
def tumble(target: Any, settings: Any) -> float:
    """How far a hidden target may have turned."""
    return min(settings.tumbling * max(target.liveliness - settings.restless, 0.0) * target.unseen, math.pi)


@inline
def fading(target: Any, trust: float, settings: Any) -> float:
    """The trust that background is not the target. One that is long hidden may have come to rest and joined it."""
    return trust / (1 + (target.unseen / settings.settling) ** 2)


@lean
def rate_peaks(target: Any, peaks: np.ndarray, trust: float, settings: Any) -> int:
    """Write each peak's merit: its match against the usual, less its costs. Return the best, or -1 if there is none.

    `trust` is that in the background, and 0 where there is none.
    """
    best = i64(-1)
    reach = (settings.reach * size_of(target)) ** 2 + (settings.agility_reach * target.agility) ** 2 + target.spread**2
    reach += (settings.roaming * target.unseen * size_of(target)) ** 2
    strictness = 1 + settings.steady_cost * trust if target.present else settings.absent_cost
    weight = settings.likeness + (settings.likeness_crowded if target.alone < 2 else 0.0)
    if not target.visible:
        weight = settings.likeness_hidden if target.present else settings.likeness_absent
    for i in range(target.peak_count):
        peak = peaks[i]
        merit = peak.score / target.usual_score
        merit += weight * (min(peak.likeness / target.usual_likeness, _MOST_LIKENESS) - 1)
        merit -= settings.flattening * max(merit - _FULL_MERIT, 0.0)
        jump = ((peak.x - target.x) ** 2 + (peak.y - target.y) ** 2) / reach
        merit -= strictness * min(settings.jump_cost * math.log(1 + jump), settings.most_jump_cost)
        merit -= settings.turn_cost * abs(peak.angle - target.angle) / (1 + tumble(target, settings))
        moving = min(peak.moving / (target.usual_moving + 1e-3), 1.0)
        merit -= fading(target, trust, settings) * (
            settings.still_cost * (1 - moving) + settings.empty_cost * (1 - moving) ** 3
        )
        if target.present and not target.visible:
            merit += trust * settings.stray_bonus * moving
        peak.merit = merit
        if best < 0 or merit > peaks[best].merit:
            best = i
    return best


@inline
def enough(target: Any, settings: Any) -> float:
    """The merit at which a target needs no more looks. A peak behind another target may well be that one's."""
    return settings.easy + settings.easy_covered * target.cover


@inline
def off_centre(target: Any, peak: Any, settings: Any) -> bool:
    """Whether the target's last look is too far from a peak to learn from."""
    across, down = cells_from_aim(target, peak.x, peak.y)
    return max(abs(across), abs(down)) > settings.settle or peak.angle != target.aim_angle

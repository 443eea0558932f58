"""Giving two targets their ids back, when one has come out of a meeting on the other's body."""

import math
from typing import Any

from fastapa.kernels.jit import inline, lean
from fastapa.kernels.signature import SIZE, likeness
from fastapa.video.state import LASTING, RECENT, Roster, size_of

_CLEAR_FOR = 3  # Frames out of any crowd before a recent signature is believed.
_SETTLED = 10  # Frames out of any crowd before a target's course is its own again.
_NEAR = 2.0  # In sizes.


@inline
def _in_doubt(target: Any, settings: Any) -> bool:
    return target.visible and _CLEAR_FOR <= target.alone < settings.swap_within


@inline
def _evidence(one: Any, other: Any, own: Any, others: Any, settings: Any) -> float:
    """How much better the `other`'s past fits the body that `one` is on: by signature, and by course."""
    looks = likeness(others[LASTING], own[RECENT]) - likeness(own[LASTING], own[RECENT])
    kept = (one.velocity_x - one.course[2]) ** 2 + (one.velocity_y - one.course[3]) ** 2
    taken = (one.velocity_x - other.course[2]) ** 2 + (one.velocity_y - other.course[3]) ** 2
    course = (kept - taken) / (kept + taken + (settings.swap_wander * size_of(one)) ** 2)
    return looks + settings.swap_course * course * math.exp(
        -max(one.off_course, other.off_course) / settings.swap_memory
    )


@lean
def mend_swaps(roster: Roster, dt: float, settings: Any) -> None:
    """Exchange the ids of two nearby targets, if that fits clearly better how they looked and moved before they met.

    If one is hidden, it goes on from where the other's course would have led.
    """
    targets, sights = roster.targets, roster.sights
    for target in targets:
        target.course[0] += dt * target.course[2]
        target.course[1] += dt * target.course[3]
        target.off_course += dt
        if target.visible and target.alone >= _SETTLED:
            target.course[0], target.course[1], target.off_course = target.x, target.y, 0
            target.course[2], target.course[3] = target.velocity_x, target.velocity_y
    for i, one in enumerate(targets):
        if not one.visible or one.cover > 0 or one.alone >= settings.swap_within:
            continue
        reach = (_NEAR + settings.swap_speed * one.alone) * size_of(one)
        for j, other in enumerate(targets):
            both = j < i and _in_doubt(one, settings) and _in_doubt(other, settings)
            hidden = other.present and other.unseen >= _CLEAR_FOR and one.off_course > 0
            if not (both or hidden) or max(abs(one.x - other.x), abs(one.y - other.y)) > reach:
                continue
            first, second = sights[i].signatures, sights[j].signatures
            gain = _evidence(one, other, first, second, settings)
            if gain + (_evidence(other, one, second, first, settings) if both else 0.0) > settings.swap_margin:
                one.id, other.id = other.id, one.id
                one.usual_likeness, other.usual_likeness = other.usual_likeness, one.usual_likeness
                one.off_course, other.off_course = other.off_course, one.off_course
                for k in range(4):
                    one.course[k], other.course[k] = other.course[k], one.course[k]
                for k in range(SIZE):
                    first[LASTING, k], second[LASTING, k] = second[LASTING, k], first[LASTING, k]
                if hidden and other.off_course < settings.swap_memory:
                    other.restart, other.unseen = True, min(other.unseen, other.off_course)
                    other.x, other.y = other.course[0], other.course[1]
                    other.velocity_x, other.velocity_y = other.course[2], other.course[3]

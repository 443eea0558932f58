"""Giving two targets their ids back, when each has come out of a meeting on the other's body."""

from typing import Any

from fastapa.kernels.jit import inline, lean_kernel
from fastapa.kernels.signature import SIZE, likeness
from fastapa.video.state import LASTING, RECENT, Roster, size_of

_CLEAR_FOR = 3  # Frames out of any crowd before a recent signature is believed.


@inline
def _in_doubt(target: Any, settings: Any) -> bool:
    return target.visible and _CLEAR_FOR <= target.alone < settings.swap_within


@lean_kernel
def mend_swaps(roster: Roster, settings: Any) -> None:
    """Exchange the ids of two nearby targets if each looks clearly more like what the other used to."""
    targets, sights = roster.targets, roster.sights
    for i, one in enumerate(targets):
        if not _in_doubt(one, settings):
            continue
        for j in range(i):
            other, reach = targets[j], (2 + settings.swap_speed * one.alone) * size_of(one)
            if not _in_doubt(other, settings) or max(abs(one.x - other.x), abs(one.y - other.y)) > reach:
                continue
            first, second = sights[i].signatures, sights[j].signatures
            gain_first = likeness(first[LASTING], second[RECENT]) - likeness(first[LASTING], first[RECENT])
            gain_second = likeness(second[LASTING], first[RECENT]) - likeness(second[LASTING], second[RECENT])
            if gain_first + gain_second > settings.swap_margin:
                one.id, other.id = other.id, one.id
                one.usual_likeness, other.usual_likeness = other.usual_likeness, one.usual_likeness
                for k in range(SIZE):
                    first[LASTING, k], second[LASTING, k] = second[LASTING, k], first[LASTING, k]

"""Before the looks: where each target should be, and how many looks it gets."""

import math
from typing import Any

import numpy as np

from fastapa.kernels.jit import inline, lean_kernel
from fastapa.video.rating import enough, off_centre, rate_peaks
from fastapa.video.state import IDLE, MOST_LOOKS, TO_LOOK, Roster, clip

_LUCK = 1000.0  # Enough turns of the searches' sequence to start anywhere in it.
_MOST_SURPRISE = 10  # In nats: what the allocation rules take for a lost track.


@inline
def publish(target: Any, place: Any) -> None:
    """Let the other targets see where this one is."""
    place.x, place.y, place.height, place.depth = target.x, target.y, target.height, target.depth
    place.width = target.width if target.visible else 0.0


@lean_kernel
def expect(roster: Roster, shift: np.ndarray, luck: float, dt: float, constants: np.ndarray) -> int:
    """Move each box by the camera's `shift` and its own speed, and aim a first look there if it is present.

    `luck` is a uniform number. Returns the number of looks.
    """
    settings, looks = constants[0], 0
    for index, target in enumerate(roster.targets):
        target.x, target.y = target.x + shift[0] + dt * target.velocity_x, target.y + shift[1] + dt * target.velocity_y
        target.course[0] += shift[0]
        target.course[1] += shift[1]
        target.spin *= settings.spin_keep
        target.angle += min(dt, 2.0) * target.spin
        target.aim_x, target.aim_y, target.aim_angle = target.x, target.y, target.angle
        target.looks = target.peak_count = 0
        target.reserve = False
        target.luck, target.rested = _LUCK * luck * (index + 1), target.rested + dt
        target.aimed, target.allowed, target.skipped, target.restart = target.present, target.present, False, False
        roster.duties[index] = TO_LOOK if target.present else IDLE
        publish(target, roster.places[index])
        looks += target.present
    return looks


@lean_kernel
def assess(roster: Roster, still: bool, constants: np.ndarray) -> int:
    """After the first looks, write each target's surprise and how many more looks it could use. Return their sum."""
    settings = constants[0]
    total = 0
    for index, target in enumerate(roster.targets):
        peaks, target.wanted = roster.peaks[index], 0
        if target.skipped:
            continue
        best = rate_peaks(target, peaks, target.trust if still else 0.0, settings)
        merit = peaks[best].merit if best >= 0 else 0.0
        if not target.present:
            target.wanted = 2 * (target.rested >= settings.rest)
        elif merit < enough(target, settings):
            wanted = settings.more_looks / (1 + target.unseen / settings.tiring)
            target.wanted = min(math.ceil(wanted), MOST_LOOKS - 1)
        elif off_centre(target, peaks[best], settings):
            target.wanted = 1
        # The longer a target is hidden, the less surprising it is not to see it.
        target.surprise = _MOST_SURPRISE * clip(1 - merit, 0.0, 1.0) / (1 + target.unseen / settings.tiring)
        total += target.wanted
    return total


@lean_kernel
def grant(roster: Roster, shares: np.ndarray, spare: int) -> None:
    """Hand out `spare` looks one at a time, in proportion to `shares`, among the targets that still want one."""
    targets = roster.targets
    for _ in range(spare):
        best, top = -1, 0.0
        for index, target in enumerate(targets):
            given = target.allowed - target.looks
            if given < target.wanted and shares[index] > top * (given + 0.5):
                best, top = index, shares[index] / (given + 0.5)
        if best < 0:
            break
        targets[best].allowed += 1
    for index, target in enumerate(targets):
        # The last look is kept back, for a closer view of the chosen peak.
        given = target.allowed - target.looks
        target.reserve = given > 1 or (given == 1 and target.wanted == 1 and target.visible)
        target.allowed -= target.reserve
        roster.duties[index] = TO_LOOK if target.allowed > target.looks else IDLE
        if target.allowed > target.looks:
            target.rested = 0

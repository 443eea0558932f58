"""Choosing among the peaks: where each target is, or that it is hidden."""

import math
from typing import Any

import numpy as np
from numba import int64 as i64

from fastapa.kernels.jit import inline, lean_kernel
from fastapa.video.dynamics import DRAG, PUSH
from fastapa.video.identity import mend_swaps
from fastapa.video.planning import publish
from fastapa.video.rating import off_centre, rate_peaks
from fastapa.video.state import IDLE, TO_LEARN, TO_LOOK, Picture, Roster, clip, pace, size_of

_GONE = 0.15  # A hidden target with less of its box in the frame has left.
_LEAST_USUAL = 0.2  # Matches are never measured against less, or noise would pass for a target.
_LONG_UNSEEN = 3.0


@inline
def _shared(centre: float, side: float, other_centre: float, other_side: float) -> float:
    """The length that two intervals share."""
    return max(min(side, other_side, (side + other_side) / 2 - abs(centre - other_centre)), 0.0)


@inline
def _overlap(x: float, y: float, target: Any, other: Any) -> float:
    return _shared(x, target.width, other.x, other.width) * _shared(y, target.height, other.y, other.height)


@inline
def _in_frame(target: Any, height: float, width: float) -> float:
    """The share of the box that is inside the frame."""
    area = _shared(target.x, target.width, width / 2, width) * _shared(target.y, target.height, height / 2, height)
    return area / (min(target.width, width) * min(target.height, height))


@inline
def _rank(roster: Roster, height: float, still: bool, settings: Any) -> None:
    """Write how sure each target is of its best peak. The surest is taken to be in front, and chooses first."""
    for index, target in enumerate(roster.targets):
        best = rate_peaks(target, roster.peaks[index], target.trust if still else 0.0, settings)
        target.sureness = np.inf if target.skipped else -np.inf
        if best >= 0:
            peak = roster.peaks[index, best]
            target.sureness = (
                peak.merit
                - (0.0 if target.visible else settings.hide_again)
                - settings.order_near * min(math.hypot(peak.x - target.x, peak.y - target.y) / size_of(target), 1.0)
                + settings.order_like * peak.likeness / target.usual_likeness
                + settings.order_foot * (target.y + target.height / 2) / height
                + settings.order_depth * target.depth
                + settings.order_tenure * target.tenure
            )
        roster.places[index].width, target.alone = 0, target.alone + 1 if target.visible else 0


@inline
def _choose(
    target: Any, peaks: np.ndarray, targets: np.ndarray, placed: np.ndarray, settings: Any
) -> tuple[int, float]:
    """The best peak that the `placed` targets leave, and its merit; -1 if none is good enough."""
    area, cover = target.width * target.height, 0.0
    for index, other in enumerate(placed):
        share = _overlap(target.x, target.y, target, other) / area
        cover += share
        if share > 0:
            target.alone = targets[index].alone = 0
    target.cover = min(cover, 1.0)
    least = settings.hide_below + settings.hide_covered * target.cover
    least += (0.0 if target.visible else settings.hide_again) + (0.0 if target.present else settings.hide_absent)
    choice = i64(-1)
    for index in range(target.peak_count):
        peak, rival = peaks[index], 0.0
        for other in placed:
            common, other_area = _overlap(peak.x, peak.y, target, other), other.width * other.height
            if common > 0:
                rival = max(rival, 2 * common / (area + other_area - common + min(area, other_area)))
        merit = peak.merit - settings.rivalry * rival**settings.rivalry_power
        if merit > least:
            choice, least = index, merit
    return choice, least


@inline
def _take(target: Any, peak: Any, dt: float, settings: Any, seen: np.ndarray, control: np.ndarray) -> None:
    """Move the target to its peak, and tell its particles."""
    rate = 1.0 if target.age <= 1 else settings.usual_rate * (1 - target.cover)
    target.usual_score += rate * (max(peak.score, _LEAST_USUAL) - target.usual_score)
    slowly = pace(target, settings.likeness_rate, settings) * (1 - target.cover) if target.age > 1 else 1.0
    target.usual_likeness += slowly * (max(peak.likeness, _LEAST_USUAL) - target.usual_likeness)
    target.likeness = peak.likeness / target.usual_likeness
    target.usual_colour += rate * (peak.colour - target.usual_colour)
    target.moving = min(peak.moving / (target.usual_moving + 1e-3), 1.0)
    target.quality = peak.score / target.usual_score
    clearness = (min(target.quality, 1.0) + min(target.likeness, 1.0)) / 2
    target.depth = (target.depth + clearness) / 2
    target.spin += settings.spin_gain * (peak.angle - target.angle)
    miss, size = math.hypot(peak.x - target.x, peak.y - target.y), size_of(target)
    target.restart = miss > size and target.unseen > _LONG_UNSEEN
    target.tenure += settings.tenure_rate * (1 - target.tenure)
    target.tenure *= target.present * (0.5 if target.restart else 1.0)
    if target.restart:
        target.velocity_x = target.velocity_y = 0
    target.agility += settings.agility_rate * (min(miss / (1 + target.unseen), size) - target.agility)
    sd = size * (settings.jitter + settings.doubt * target.cover * max(1 - target.quality, 0.0))
    seen[0], seen[1], seen[2] = peak.x, peak.y, sd
    control[PUSH] = max(control[PUSH], settings.swerve * (target.agility - 1.5 * sd))
    # Particles are carried across a jump that is beyond their reach, or a single one would survive it.
    excess = max(1 - 2 * math.hypot(sd, target.spread) / (miss + 1e-9), 0.0)
    control[0] += excess * (peak.x - target.x)
    control[1] += excess * (peak.y - target.y)
    target.x, target.y, target.angle = peak.x, peak.y, peak.angle
    target.unseen, target.present = 0, True


@inline
def _surest(targets: np.ndarray) -> int:
    """The surest target that has not had its turn, which this call takes."""
    best = i64(-1)
    for index, target in enumerate(targets):
        if not math.isnan(target.sureness) and (best < 0 or target.sureness > targets[best].sureness):
            best = index
    targets[best].sureness = np.nan
    return best


@lean_kernel
def decide(
    picture: Picture, roster: Roster, shift: np.ndarray, dt: float, constants: np.ndarray, told: tuple
) -> tuple[bool, bool]:
    """Place the targets, the surest first, so that a peak which one has explained is worth less to the next.

    Fills in what the particle filter is `told`: its observations (n, 3) and controls (n, 4).
    Returns whether any target's particles must be drawn anew, and whether any has a look to come.
    """
    settings, shape, (seen, control) = constants[0], picture.frame.shape, told
    _rank(roster, shape[0], picture.stride > 0, settings)
    for _ in range(len(roster.targets)):
        index = _surest(roster.targets)
        target, peaks = roster.targets[index], roster.peaks[index]
        seen[index, 0] = seen[index, 1] = seen[index, 2] = np.nan
        control[index, 0], control[index, 1] = shift[0], shift[1]
        control[index, PUSH], control[index, DRAG] = settings.acceleration * size_of(target), 0
        roster.duties[index] = IDLE
        if target.skipped and target.visible:
            publish(target, roster.places[index])
            continue
        choice, merit = _choose(target, peaks, roster.targets, roster.places, settings)
        target.visible = choice >= 0
        if target.visible:
            _take(target, peaks[choice], dt, settings, seen[index], control[index])
            target.confidence = 1 / (1 + math.exp(settings.merit_slope * (settings.even_merit - merit)))
            target.aimed = target.reserve and off_centre(target, peaks[choice], settings)
            if target.aimed:
                target.aim_x, target.aim_y, target.aim_angle = target.x, target.y, target.angle
                target.allowed = target.looks + 1
            roster.duties[index] = TO_LOOK if target.aimed else TO_LEARN
        else:
            target.unseen += dt
            target.quality = target.confidence = 0
            target.depth /= 2
            target.present &= _in_frame(target, shape[0], shape[1]) > _GONE and target.unseen < settings.patience
            control[index, DRAG] = settings.drag if target.present else 1.0
        publish(target, roster.places[index])
    mend_swaps(roster, dt, settings)
    restarting = looking = False
    for index, target in enumerate(roster.targets):
        restarting, looking = restarting or target.restart, looking or roster.duties[index] == TO_LOOK
    return restarting, looking


@lean_kernel
def report(
    roster: Roster, mean: np.ndarray, variance: np.ndarray, shape: tuple, constants: np.ndarray, rows: np.ndarray
) -> None:
    """Take up the particles' estimates, and write each target's id and the fields of its track to `rows[n, 9]`."""
    settings = constants[0]
    for index, target in enumerate(roster.targets):
        target.velocity_x, target.velocity_y = mean[index, 2], mean[index, 3]
        target.spread = math.sqrt((variance[index, 0] + variance[index, 1]) / 2)
        if not target.visible or target.skipped:
            target.x = clip(mean[index, 0], -target.width, shape[1] + target.width)
            target.y = clip(mean[index, 1], -target.height, shape[0] + target.height)
        margins, shown = target.margins, settings.outline_shown / 2
        width = target.width * (1 + shown * (margins[0, 0] + margins[0, 1]))
        height = target.height * (1 + shown * (margins[1, 0] + margins[1, 1]))
        across = target.width * shown * (margins[0, 1] - margins[0, 0]) / 2
        down = target.height * shown * (margins[1, 1] - margins[1, 0]) / 2
        cos, sin = math.cos(target.angle), math.sin(target.angle)
        x, y = target.x + cos * across - sin * down, target.y + sin * across + cos * down
        # The box is that of a turned ellipse. A slight turn is more likely an error than not.
        turned = max(sin * sin - settings.true_turn**2, 0.0) / (1 - settings.true_turn**2)
        change = turned * (height * height - width * width)
        width, height = math.sqrt(width * width + change), math.sqrt(height * height - change)
        row = rows[index]
        row[0], row[1], row[2], row[3], row[4] = target.id, x - width / 2, y - height / 2, width, height
        row[5], row[6], row[7], row[8] = target.confidence, target.visible, target.looks, target.present

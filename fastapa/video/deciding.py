"""Choosing among the peaks: where each target is, or that it is hidden."""

import math
from typing import Any

import numpy as np

from fastapa.kernels.jit import inline, kernel, lean
from fastapa.video.state import (
    PEAK_ANGLE,
    PEAK_MERIT,
    PEAK_MOVING,
    PEAK_SCORE,
    PEAK_X,
    PEAK_Y,
    cells_from_aim,
    clip,
    shared,
    size_of,
)


@inline
def in_frame(target: Any, frame: np.ndarray) -> float:
    """The share of the box that is inside the frame."""
    height, width = frame.shape[0], frame.shape[1]
    area = shared(target.x, target.width, width / 2, width) * shared(target.y, target.height, height / 2, height)
    return area / (min(target.width, width) * min(target.height, height))


@kernel
def expect(frame: np.ndarray, targets: np.ndarray, shift: np.ndarray, dt: float, settings: Any) -> None:
    """Move each box to its predicted place, and aim its first look there."""
    for target in targets:
        target.last_x, target.last_y = target.x + shift[0], target.y + shift[1]
        target.x, target.y = target.last_x + dt * target.velocity_x, target.last_y + dt * target.velocity_y
        target.aim_x, target.aim_y, target.aim_angle = target.x, target.y, target.angle
        target.looks = target.peak_count = 0
        target.aimed = in_frame(target, frame) > 0


@lean
def rate_peaks(target: Any, stride: int, settings: Any) -> int:
    """Write each peak's merit: its score against the usual, less the cost of its distance. Return the best, or -1."""
    peaks, best, size = target.peaks, -1, size_of(target)
    reach = (settings.reach * size) ** 2 + (settings.agility_gain * target.agility) ** 2 + target.spread**2
    for i in range(target.peak_count):
        distance = ((peaks[i, PEAK_X] - target.x) ** 2 + (peaks[i, PEAK_Y] - target.y) ** 2) / reach
        merit = peaks[i, PEAK_SCORE] / target.usual - min(settings.tail * math.log(1 + distance), settings.farthest)
        if stride:
            merit -= (
                settings.hide_still * target.trust * max(1 - peaks[i, PEAK_MOVING] / (target.usual_moving + 1e-3), 0)
            )
        peaks[i, PEAK_MERIT] = merit
        if best < 0 or merit > peaks[best, PEAK_MERIT]:
            best = i
    return best


@inline
def off_centre(target: Any, x: float, y: float, settings: Any) -> bool:
    across, down = cells_from_aim(target, x, y)
    return max(abs(across), abs(down)) > settings.settle


@kernel
def assess(targets: np.ndarray, stride: int, settings: Any, surprise: np.ndarray) -> None:
    """After the first looks: how many more each target could use, and its surprise."""
    for index, target in enumerate(targets):
        best = rate_peaks(target, stride, settings)
        merit = target.peaks[best, PEAK_MERIT] if best >= 0 else 0.0
        target.wanted = 0
        if merit < settings.easy:
            target.wanted = int(settings.most_looks) - 1
        elif off_centre(target, target.peaks[best, PEAK_X], target.peaks[best, PEAK_Y], settings):
            target.wanted = 1
        surprise[index] = 10 * clip(1 - merit, 0, 1)


@inline
def _overlap(x: float, y: float, target: Any, other: Any) -> float:
    return shared(x, target.width, other.x, other.width) * shared(y, target.height, other.y, other.height)


@kernel
def decide(
    frame: np.ndarray, targets: np.ndarray, stride: int, dt: float, settings: Any, seen: np.ndarray, control: np.ndarray
) -> None:
    """Place the targets, surest first, so that a peak which one has explained is worth less to the next."""
    n = len(targets)
    sureness, placed = np.empty(n), np.zeros(n, np.bool_)
    for index, target in enumerate(targets):
        best = rate_peaks(target, stride, settings)
        sureness[index] = (target.peaks[best, PEAK_MERIT] if best >= 0 else -1.0) - (
            0 if target.visible else settings.hide_again
        )
    for _ in range(n):
        index = -1
        for i in range(n):
            if not placed[i] and (index < 0 or sureness[i] > sureness[index]):
                index = i
        target, peaks = targets[index], targets[index].peaks
        area, size, cover = target.width * target.height, size_of(target), 0.0
        for i, other in enumerate(targets):
            if placed[i] and other.visible:
                cover += _overlap(target.x, target.y, target, other) / area
        target.cover = cover = min(cover, 1.0)
        least = settings.hide_below + settings.hide_covered * cover + (0 if target.visible else settings.hide_again)
        choice = -1
        for peak in range(target.peak_count):
            rival = 0.0
            for i, other in enumerate(targets):
                if placed[i] and other.visible:
                    common = _overlap(peaks[peak, PEAK_X], peaks[peak, PEAK_Y], target, other)
                    rival = max(rival, common / (area + other.width * other.height - common))
            merit = peaks[peak, PEAK_MERIT] - settings.rivalry * rival * rival
            if merit > least:
                choice, least = peak, merit
        placed[index], target.visible = True, choice >= 0
        control[index, 0], control[index, 1] = target.last_x - control[index, 0], target.last_y - control[index, 1]
        control[index, 2], control[index, 3] = settings.acceleration * size, 0
        if choice < 0:
            seen[index, 0] = seen[index, 1] = seen[index, 2] = np.nan
            target.unseen += dt
            target.quality = target.confidence = 0
            target.present = in_frame(target, frame) > 0.1 and target.unseen < settings.patience
            control[index, 3] = settings.drag
            continue
        x, y, score = peaks[choice, PEAK_X], peaks[choice, PEAK_Y], peaks[choice, PEAK_SCORE]
        if target.age <= 1:
            target.usual = max(score, 0.2)
        target.quality = score / target.usual
        target.usual += settings.usual_rate * (1 - cover) * (score - target.usual)
        miss = math.hypot(x - target.x, y - target.y)
        target.agility += 0.15 * (min(miss / (1 + target.unseen), size) - target.agility)
        sd = size * (settings.jitter + settings.doubt * cover * max(1 - target.quality, 0))
        control[index, 2] = max(control[index, 2], settings.swerve * (target.agility - 1.5 * sd))
        seen[index, 0], seen[index, 1], seen[index, 2] = x, y, sd
        excess = max(1 - 2 * math.hypot(sd, target.spread) / (miss + 1e-9), 0)
        control[index, 0] += excess * (x - target.x)
        control[index, 1] += excess * (y - target.y)
        target.x, target.y, target.angle = x, y, peaks[choice, PEAK_ANGLE]
        target.unseen, target.present, target.confidence = 0, True, clip(least, 0.01, 1)
        if target.looks < target.allowed and (off_centre(target, x, y, settings) or target.angle != target.aim_angle):
            target.aim_x, target.aim_y, target.aim_angle, target.aimed = x, y, target.angle, True

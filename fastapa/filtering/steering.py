"""The wider proposal: a top-up that leans the way its pilot found better.

A plane through the pilot's log-likelihoods says which way the observation pulls. Parents that are headed that way
get more children. The noise is shifted and widened along the one direction that carries a particle furthest that
way over the next few steps. Both are learnt by trying the motion model, which costs no likelihood. The weights
undo all of it, so the filter still converges to the exact answer for any model.
"""

from typing import Any

import numpy as np
from numba import float32 as f32

from fastapa.filtering.layout import (
    chances_in,
    favour_in,
    log_likelihoods_in,
    move,
    noise_in,
    parents_in,
    states_in,
    weights_in,
)
from fastapa.kernels.jit import inline, lean, lean_kernel
from fastapa.kernels.memory import address_of, clear, copy, view
from fastapa.kernels.regression import fit_plane
from fastapa.kernels.scalar import exp
from fastapa.kernels.weights import peak

# Distances are in standard deviations, of the pilot or of the noise.
_EAGERNESS = 2.0  # How many times as far to go as the plane asks, since a surprise is seldom the last.
_CAUTION = 2.2  # How much the part of the log-likelihood that is not flat holds that back.
_REACH = 3.5  # The furthest to go.
_TRUST = 2.0  # Parents further still by this much are favoured no more.
_STEPS_AHEAD = 4  # The steps over which the effect of noise is summed.
_SHIFT, _WIDENING = 1.5, 1.5  # What noise gains at most, where its effect will show only in later steps.
_LEAST_FAVOUR, _MOST_RATIO = -30.0, f32(40)  # Logarithms that keep float32 products in range.


@inline
def _fit(target: Any, slopes: np.ndarray, centre: np.ndarray, work: int) -> float:
    """Find how far the pilot should move, and slopes such that a weight of `exp(slopes @ state)` does that."""
    draft, n = target.pilot_block, target.pilot_count
    fits, depths = log_likelihoods_in(draft, target.size, n), view(work, (n,), np.float64)
    top = peak(fits)
    for i in range(n):
        depths[i] = top - fits[i] if fits[i] > -np.inf else 0.0
    impossible, mean = 2 * peak(depths) + 1, 0.0
    for i in range(n):
        depths[i] = min(top - fits[i], impossible)
        mean += depths[i] / n
    whole = left = 0.0
    for i in range(n):
        depths[i] = mean - depths[i]
        whole += depths[i] * depths[i]
    fit_plane(states_in(draft, target.size, n), depths, slopes, centre)
    for i in range(n):
        left += depths[i] * depths[i]
    slope, curve = np.sqrt((whole - left) / n), np.sqrt(left / max(n - 1 - slopes.size, 1))
    reach = min(_EAGERNESS * slope / (1 + _CAUTION * curve), _REACH)
    if not 0 < reach / slope < np.inf:
        return 0.0
    for k in range(slopes.size):
        slopes[k] *= reach / slope
    return reach


@inline
def _trial(target: Any, work: int, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Room for states, with their heights and their noise set to 0."""
    heights = work + 8 * target.size * count
    clear(heights, (8 + 4 * target.noises) * count)
    noise = view(heights + 8 * count, (target.noises, count), f32)
    return states_in(work, target.size, count), view(heights, (count,), np.float64), noise


@lean
def _climb(target: Any, control: np.ndarray, trial: Any, plane: Any) -> None:
    """Move a trial's states, and add their heights on the plane to its own."""
    (states, heights, noise), (slopes, centre) = trial, plane
    move(target, states, noise, control)
    for k in range(slopes.size):
        slope, middle = slopes[k], centre[k]
        for i in range(heights.size):
            heights[i] += slope * (states[k, i] - middle)


@inline
def _favour_parents(target: Any, control: np.ndarray, plane: Any, trusted: float, room: int, work: int) -> bool:
    """Write how many times its due each parent gets, and its chance. False if none has a chance."""
    count, trial = target.count, _trial(target, work, target.count)
    copy(target.block, work, 8 * target.size * count)
    _climb(target, control, trial, plane)
    heights, weights = trial[1], weights_in(target.block, target.size, count)
    favour, chances, total = favour_in(room, count), chances_in(room, count), 0.0
    for i in range(count):
        favour[i] = exp(f32(max(min(heights[i] - trusted, 0.0), _LEAST_FAVOUR)))
        total += favour[i] * weights[i]
    scale = f32(target.total / total)
    for i in range(count):
        favour[i] *= scale
        chances[i] = favour[i] * weights[i]
    return 0 < scale < np.inf


@inline
def _aim_noise(target: Any, control: np.ndarray, plane: Any, direction: np.ndarray, work: int) -> None:
    """Try each draw of noise alone on one parent. Write the unit `direction` that climbs most, and how to use it."""
    noises, parents = target.noises, states_in(target.block, target.size, target.count)
    parent = parents_in(target.pilot_block, target.size, target.pilot_count)[target.pilot_count // 2]
    trial = states, heights, noise = _trial(target, work, noises + 1)
    for k in range(target.size):
        for j in range(noises + 1):
            states[k, j] = parents[k, parent]
    for j in range(noises):
        noise[j, j] = 1
    for ahead in range(_STEPS_AHEAD):
        _climb(target, control, trial, plane)
        for j in range(0 if ahead else noises):
            direction[j], noise[j, j] = heights[j] - heights[noises], 0
    now = length = 0.0
    for j in range(noises):
        heights[j] -= heights[noises]
        now, length = now + heights[j] * direction[j], length + heights[j] * heights[j]
    length = np.sqrt(length)
    if abs(now / length) < np.inf and length < np.inf:
        for j in range(noises):
            direction[j] = heights[j] / length
        hidden = max(1 - _STEPS_AHEAD * abs(now / length) / length, 0.0) * target.widen
        target.shift, target.width = min(max(now / length, -_REACH), _REACH) + _SHIFT * hidden, 1 + _WIDENING * hidden
    else:
        clear(address_of(direction), 4 * noises)


@lean
def _project(noise: np.ndarray, direction: np.ndarray, along: np.ndarray) -> None:
    for j in range(direction.size):
        part = direction[j]
        for i in range(along.size):
            along[i] += part * noise[j, i]


@lean_kernel
def steer(target: Any, control: np.ndarray, noise: np.ndarray, ratios: np.ndarray, room: int) -> None:
    """Turn a top-up's standard normal `noise` into the proposal's, and write its parents' favour and chances in `room`.

    `ratios` gets the proposal's density of each particle's noise over the model's: the pilot's, then the top-up's.
    If the pilot shows no way to lean, `target.width` stays 0 and nothing else changes.
    """
    size, noises, piloted = target.size, target.noises, target.pilot_count
    at = room + 8 * target.count
    plane = view(at, (size,), np.float64), view(at + 8 * size, (size,), np.float64)
    direction, work = view(at + 16 * size, (noises,), f32), (at + 16 * size + 4 * noises + 63) & -64
    reach = _fit(target, plane[0], plane[1], work)
    if not (reach and _favour_parents(target, control, plane, reach * (reach + _TRUST), room, work)):
        return
    target.shift, target.width = 0.0, 1.0
    clear(address_of(direction), 4 * noises)
    if noises < target.next_count:  # Otherwise trying each draw would cost more than the step.
        _aim_noise(target, control, plane, direction, work)

    shift, width, along = (
        f32(target.shift),
        f32(target.width),
        view(address_of(ratios) + 4 * piloted, (noise.shape[1],), f32),
    )
    clear(address_of(ratios), 4 * ratios.size)
    _project(noise_in(target.pilot_block, target, piloted), direction, view(address_of(ratios), (piloted,), f32))
    _project(noise, direction, along)
    for j in range(noises):
        part = direction[j]
        for i in range(along.size):
            noise[j, i] += part * (shift + (width - f32(1)) * along[i])
    for i in range(ratios.size):
        drawn = ratios[i] if i < piloted else shift + width * ratios[i]
        standard = (drawn - shift) / width
        ratios[i] = exp(min(f32(0.5) * (drawn * drawn - standard * standard), _MOST_RATIO)) / width

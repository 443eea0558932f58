"""One target's step: a pilot before the budget is shared, and a top-up after."""

from typing import Any

import numpy as np
from numba import float32 as f32

from fastapa.filtering.layout import (
    BLOCK,
    COUNT,
    ESS,
    LOG_LIKELIHOOD,
    MOMENTS,
    SURPRISE,
    Fault,
    block_bytes,
    call_steer,
    chances_in,
    favour_in,
    log_likelihoods_in,
    move,
    noise_in,
    noises_of,
    parameters_of,
    parents_in,
    states_in,
    step_of,
    weights_in,
)
from fastapa.kernels.jit import inline, lean, lean_kernel
from fastapa.kernels.memory import address_of, copy, view
from fastapa.kernels.random import BATCH, mirror, normals, uniform
from fastapa.kernels.selection import among_the_rest, comb, evenly, gather
from fastapa.kernels.weights import add_logs, exponentiate, moments, peak
from fastapa.plugin.calling import call_likelihood, call_measure

_PILOT, _TOP_UP, _PARENTS = np.arange(3)  # Random streams. A stage's parents use `_PARENTS + stage`.
_FIT_RATE = 0.05  # How fast a target's usual fit follows its observations,
_FIT_REACH = 3.0  # and the most, in nats, by which one bad observation can pull on it.


@inline
def _keeps_weights(target: Any, job: Any) -> bool:
    return job.resample_below < 1 and target.ess >= job.resample_below * target.count and target.count > 1


@lean
def _choose(
    target: Any, job: Any, stage: int, keep: bool, chances: np.ndarray, parents: np.ndarray, carried: np.ndarray
) -> None:
    """Choose a parent for each of `carried`: by `chances`, or with `keep` in turn, passing those on as weights.

    Neighbouring particles are akin, so each stage must spread its turns over all of them.
    """
    before, count = target.count, carried.size
    offset = uniform(job.seed, target.id, target.steps, _PARENTS + stage)
    if not keep:
        comb(chances, target.total, offset, count, parents)
        return
    turn = int(uniform(job.seed, target.id, target.steps, _PARENTS) * before)
    if stage == _PILOT:
        evenly(before, turn, count, parents)
    else:
        among_the_rest(before, turn, target.pilot_count if target.pilot_count < before else 0, offset, count, parents)
    scale = f32(before / target.total)
    for i in range(count):
        carried[i] = chances[parents[i]] * scale


@lean
def _draw_noise(target: Any, job: Any, stage: int, noise: np.ndarray, work: int) -> None:
    """Under a rule with a pilot, neighbours get opposite noise. That halves the draws, and steadies the mean."""
    paired = target.pilot_count > 0 and noise.shape[1] > 1
    drawn = view(work if paired else address_of(noise), ((noise.size + 1) // 2 if paired else noise.size,), f32)
    normals(job.seed, target.id, target.steps, stage, drawn.size, drawn)
    if paired:
        mirror(drawn, noise)


@lean
def _advance(
    target: Any, parents: np.ndarray, noise: np.ndarray, sight: Any, states: np.ndarray, out: np.ndarray
) -> None:
    """Move `parents` into `states`, and write their log-likelihoods."""
    observation, control = sight
    gather(states_in(target.block, target.size, target.count), parents, states)
    move(target, states, noise, control)
    for i in range(out.size):
        out[i] = np.nan if target.seen else 0.0  # A likelihood that writes nothing is then caught.
    if target.seen:
        call = target.likelihood
        call_likelihood(call[0], call[1], (states, observation, step_of(target, control), parameters_of(call), out))


@lean
def _weigh(target: Any, keep: bool, log_weights: np.ndarray, weights: np.ndarray) -> tuple[float, float, float]:
    """Turn log-likelihoods into `weights`, which with `keep` hold the parents' on entry.

    Returns the log-likelihood of the observation, the sum of the weights and their effective sample size.
    """
    if keep:
        add_logs(weights, log_weights)
    top = peak(log_weights)
    if not top < np.inf:
        target.fault = Fault.LIKELIHOOD
    impossible = top == -np.inf
    if impossible:  # No particle can explain the observation, so the prediction stands.
        top = 0.0
        for i in range(weights.size):
            log_weights[i] = 0.0
        if keep:
            add_logs(weights, log_weights)
            top = peak(log_weights)
    total, ess = exponentiate(log_weights, top, weights)
    fit = -np.inf if impossible else top + np.log(total / weights.size)
    return fit if target.seen else 0.0, total, ess


@inline
def _surprise(target: Any, fit: float) -> float:
    if not fit > -np.inf:
        return np.inf
    return max(target.usual_fit * target.seen - fit, 0.0) if target.fits else 0.0


@lean_kernel
def pilot(target: Any, job: Any, scratch: int, sight: Any, result: np.ndarray) -> None:
    """Spend a few particles on finding how surprising the observation is."""
    draft, size, count = target.pilot_block, target.size, target.pilot_count
    keep, log_likelihoods = _keeps_weights(target, job), log_likelihoods_in(draft, size, count)
    parents, carried, noise = (
        parents_in(draft, size, count),
        weights_in(draft, size, count),
        noise_in(draft, target, count),
    )
    _choose(target, job, _PILOT, keep, weights_in(target.block, size, target.count), parents, carried)
    _draw_noise(target, job, _PILOT, noise, scratch)
    _advance(target, parents, noise, sight, states_in(draft, size, count), log_likelihoods)
    log_weights, weights = view(scratch, (count,), np.float64), view(scratch + 8 * count, (count,), f32)
    for i in range(count):
        log_weights[i], weights[i] = log_likelihoods[i], carried[i]
    target.surprise = _surprise(target, _weigh(target, keep, log_weights, weights)[0])


@inline
def _tail(array: np.ndarray, start: int, dtype: Any) -> np.ndarray:
    return view(address_of(array) + start * array.itemsize, (array.size - start,), dtype)


@inline
def _pool(target: Any, keep: bool, log_likelihoods: np.ndarray) -> None:
    """Spread the top-up's states from the end of the target's next block to their rows, and put the pilot first."""
    block, size, count = target.next_block, target.size, target.next_count
    first, piloted = target.pilot_block, target.pilot_count
    for k in range(size):
        row = block + 8 * k * count
        if k < size - 1:
            copy(row + 8 * (size - k) * piloted, row + 8 * piloted, 8 * (count - piloted))
        copy(first + 8 * k * piloted, row, 8 * piloted)
    copy(address_of(parents_in(first, size, piloted)), address_of(parents_in(block, size, count)), 4 * piloted)
    copy(address_of(weights_in(first, size, piloted)), address_of(weights_in(block, size, count)), 4 * piloted * keep)
    copy(address_of(log_likelihoods_in(first, size, piloted)), address_of(log_likelihoods), 8 * piloted)


@inline
def _balance(target: Any, keep: bool, favour: np.ndarray, ratios: np.ndarray) -> None:
    """Weigh each particle by the model's density over that of the mixture of the pilot and a steered top-up."""
    block, size, count = target.next_block, target.size, target.next_count
    parents, carried = parents_in(block, size, count), weights_in(block, size, count)
    weights, scale = weights_in(target.block, size, target.count), f32(target.count / target.total)
    for i in range(count):
        ratios[i] *= favour[parents[i]]
    for i in range(count if keep else 0):
        carried[i] = weights[parents[i]] * scale
    part = f32(target.pilot_count / count)
    for i in range(count):
        plain = carried[i] if keep else f32(1)
        carried[i] = plain / (part + (f32(1) - part) * ratios[i] * plain)


@lean_kernel
def top_up(target: Any, job: Any, scratch: int, sight: Any, result: np.ndarray) -> None:
    """Bring the target to its count: choose parents, move, weigh, estimate."""
    block, size, count, piloted = target.next_block, target.size, target.next_count, target.pilot_count
    keep, extra = _keeps_weights(target, job) and (piloted > 0 or count == target.count), count - piloted
    log_weights, weights = view(scratch, (count,), np.float64), weights_in(block, size, count)
    ratios, target.width = view(scratch + block_bytes(0, count), (count,), f32), 0.0
    noise = view(scratch + 2 * block_bytes(0, count), (noises_of(target), extra), f32)
    room = (address_of(noise) + 4 * (noise.size + BATCH) + 63) & -64
    if extra:
        _draw_noise(target, job, _TOP_UP, noise, room)
        if target.widen and piloted and target.seen and not target.fresh and target.count <= job.budget:
            call_steer(job.run_steer, 0, (target, sight[1], noise, ratios, room))
        chances = chances_in(room, target.count) if target.width else weights_in(target.block, size, target.count)
        parents, carried = _tail(parents_in(block, size, count), piloted, np.uint32), _tail(weights, piloted, f32)
        _choose(target, job, _TOP_UP, keep and not target.width, chances, parents, carried)
        states = states_in(block + 8 * size * piloted, size, extra)
        _advance(target, parents, noise, sight, states, _tail(log_weights, piloted, np.float64))
    if piloted:
        _pool(target, keep, log_weights)
    if target.width:
        _balance(target, keep, favour_in(room, target.count), ratios)
    fit, target.total, target.ess = _weigh(target, keep or target.width > 0, log_weights, weights)

    states, widest = states_in(block, size, count), (result.size - MOMENTS) // 2
    target.variance = 0.0
    for k in range(widest):
        mean = variance = np.nan
        if k < size:
            mean, variance = moments(view(block + 8 * k * count, (count,), np.float64), weights, target.total)
            if not abs(mean) + variance < np.inf and not target.fault:
                target.fault = Fault.STATES
            target.variance += variance if k < sight[0].size else 0.0
        result[MOMENTS + k], result[MOMENTS + widest + k] = mean, variance
    if job.measure[0]:
        out = view(scratch, (1,), np.float64)
        out[0] = np.nan
        call_measure(job.measure[0], job.measure[1], (states, weights, parameters_of(job.measure), out))
        target.measure = out[0]

    target.surprise = _surprise(target, fit)
    if target.seen and fit > -np.inf:
        miss = fit - target.usual_fit * target.seen
        target.fits += 1
        pull = max(miss, -_FIT_REACH) if target.fits > 1 else miss
        target.usual_fit += pull / target.seen * max(1 / target.fits, _FIT_RATE)
    target.block, target.count, target.fresh = block, count, 0
    target.steps += 1
    result[COUNT], result[ESS], result[LOG_LIKELIHOOD] = count, target.ess, fit
    result[SURPRISE], result[BLOCK] = target.surprise, block

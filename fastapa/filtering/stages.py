"""One target's step: a pilot before the budget is shared, and a top-up after."""

from typing import Any

import numpy as np

from fastapa.filtering.layout import (
    BLOCK,
    COUNT,
    ESS,
    LOG_LIKELIHOOD,
    MOMENTS,
    SURPRISE,
    Fault,
    block_bytes,
    parameters_of,
    parents_in,
    states_in,
    weights_in,
)
from fastapa.kernels.jit import inline, lean
from fastapa.kernels.memory import address_of, copy, view
from fastapa.kernels.random import BATCH, normals, uniform
from fastapa.kernels.selection import comb, gather
from fastapa.kernels.weights import add_logs, exponentiate, moments, peak
from fastapa.plugin.calling import call_likelihood, call_measure, call_motion
from fastapa.plugin.contracts import Step

_PILOT, _TOP_UP, _PARENTS = 0, 1, 2  # Random streams. A stage's parents use `_PARENTS + stage`.
_FIT_RATE = 0.05  # How fast a target's usual fit follows its observations,
_FIT_REACH = 3.0  # and the most, in nats, by which one bad observation can pull on it.


@inline
def draft_bytes(size: int, noises: int, count: int) -> int:
    """A draft is a block, then the log-weights and the noise of its particles."""
    return (8 * (size + 2) * count + 4 * (noises * count + BATCH) + 4 + 2 * 63) & -64


@inline
def _log_weights_in(draft: int, size: int, count: int) -> np.ndarray:
    return view(draft + block_bytes(size, count), (count,), np.float64)


@inline
def _keeps_weights(target: Any, job: Any) -> bool:
    return job.resample_below < 1 and target.ess >= job.resample_below * target.count and target.count > 1


@lean
def _draw(target: Any, job: Any, stage: int, keep: bool, block: int, count: int, work: int, sight: Any) -> None:
    """Choose `count` parents, move them into `block`, and write their log-likelihoods at the address `work`.

    With `keep` the parents take turns and pass on their weights; otherwise they are resampled.
    """
    observation, control = sight
    size, before = target.size, target.count
    states, parents = states_in(block, size, count), parents_in(block, size, count)
    weights, carried = weights_in(target.block, size, before), weights_in(block, size, count)
    if keep:
        turn = int(uniform(job.seed, target.id, target.steps, _PARENTS) * before) if target.pilot_count else 0
        parent = (turn + target.pilot_count * stage) % before
        scale = np.float32(before / target.total)
        for i in range(count):
            parents[i], carried[i] = parent, weights[np.uint32(parent)] * scale
            parent = parent + 1 if parent + 1 < before else 0
    else:
        comb(weights, target.total, uniform(job.seed, target.id, target.steps, _PARENTS + stage), count, parents)
    gather(states_in(target.block, size, before), parents, states)

    noise = view(work + 8 * count, (target.prior_noises if target.fresh else target.noises, count), np.float32)
    normals(job.seed, target.id, target.steps, stage, noise.size, noise)
    step, motion = Step(target.dt, target.time, control, target.id), target.prior if target.fresh else target.motion
    call_motion(motion[0], motion[1], (states, noise, step, parameters_of(motion)))

    log_weights, likelihood = view(work, (count,), np.float64), target.likelihood
    for i in range(count):
        log_weights[i] = np.nan if target.seen else 0.0  # A likelihood that writes nothing is then caught.
    if target.seen:
        call_likelihood(
            likelihood[0], likelihood[1], (states, observation, step, parameters_of(likelihood), log_weights)
        )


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


@lean
def pilot(target: Any, job: Any, scratch: int, sight: Any) -> None:
    """Spend a few particles on finding how surprising the observation is."""
    draft, size, count = target.pilot_block, target.size, target.pilot_count
    keep, log_likelihoods = _keeps_weights(target, job), _log_weights_in(draft, size, count)
    _draw(target, job, _PILOT, keep, draft, count, address_of(log_likelihoods), sight)
    log_weights, weights = view(scratch, (count,), np.float64), view(scratch + 8 * count, (count,), np.float32)
    carried = weights_in(draft, size, count)
    for i in range(count):
        log_weights[i], weights[i] = log_likelihoods[i], carried[i]
    target.surprise = _surprise(target, _weigh(target, keep, log_weights, weights)[0])


@lean
def _pour(draft: int, size: int, count: int, block: int, room: int, start: int, log_weights: np.ndarray) -> None:
    """Copy a draft's `count` particles into a block of `room`, from position `start` on."""
    for k in range(size):
        copy(draft + 8 * k * count, block + 8 * (k * room + start), 8 * count)
    for k in range(2):  # The weights, then the parents.
        copy(draft + (8 * size + 4 * k) * count, block + (8 * size + 4 * k) * room + 4 * start, 4 * count)
    copy(draft + block_bytes(size, count), address_of(log_weights) + 8 * start, 8 * count)


@lean
def top_up(target: Any, job: Any, scratch: int, sight: Any, result: np.ndarray) -> None:
    """Bring the target to its count: choose parents, move, weigh, estimate."""
    block, size, count, piloted = target.next_block, target.size, target.next_count, target.pilot_count
    keep = _keeps_weights(target, job) and (piloted > 0 or count == target.count)
    log_weights, weights = view(scratch, (count,), np.float64), weights_in(block, size, count)
    extra, draft = count - piloted, scratch + block_bytes(0, count) if piloted else block
    if extra:
        work = address_of(_log_weights_in(draft, size, extra)) if piloted else scratch
        _draw(target, job, _TOP_UP, keep, draft, extra, work, sight)
    if piloted:
        for part, number, start in ((target.pilot_block, piloted, 0), (draft, extra, piloted)):
            _pour(part, size, number, block, count, start, log_weights)
    fit, target.total, target.ess = _weigh(target, keep, log_weights, weights)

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

"""Drawing data from the same models that filter it."""

from typing import Any

import numpy as np

from fastapa.filtering import inputs
from fastapa.plugin.arrays import numbers
from fastapa.plugin.contracts import Likelihood, Motion, Step
from fastapa.plugin.registry import resolve


def simulate(
    motion: Motion | str,
    likelihood: Likelihood | str,
    first: Any,
    steps: int | None = None,
    *,
    times: Any = None,
    controls: Any = None,
    coordinates: int | None = None,
    seed: int | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return true states (steps, targets, state) and their observations (steps, targets, coordinates).

    Args:
        motion: the motion model.
        likelihood: a likelihood that has a sampler.
        first: the states at the first step: (state,) for one target, or (targets, state).
        steps: the number of steps, each of `dt` 1.
        times: the time of each step, in place of `steps`.
        controls: the control vector of each step.
        coordinates: the size of an observation, where the likelihood leaves it open. By default, the positions.
        seed: fixes every draw.
    """
    moves, sensor = resolve(Motion, motion), resolve(Likelihood, likelihood)
    if sensor.sampler is None:
        raise ValueError("the likelihood has no sampler, so it cannot make observations")
    if (steps is None) == (times is None):
        raise ValueError("give steps or times, one of the two")
    clock = np.arange(float(steps or 0)) if times is None else numbers(inputs.seconds(times), "times").ravel()
    intervals = np.diff(clock, prepend=clock[:1])
    if (intervals < 0).any() or (
        moves.even_steps and not np.allclose(intervals[2:], intervals[1:-1], rtol=1e-4, atol=0)
    ):
        raise ValueError("times must not run backwards, and must be even for a motion model that has no dt")
    states = np.atleast_2d(numbers(first, "the first states")).T.copy()
    width = sensor.size or coordinates or moves.dims or moves.size
    if states.ndim != 2 or len(states) != moves.size or max(sensor.reads, 0 if sensor.size else width) > moves.size:
        raise ValueError(f"the first states must have shape (targets, {moves.size}), and hold all that is observed")
    steering = inputs.NO_CONTROL
    if controls is not None:
        steering = inputs.per_row(controls, "controls", clock.shape, vector=True, by_step=True)

    rng, targets = np.random.default_rng(seed), states.shape[1]
    truth, seen = np.empty((len(clock), moves.size, targets)), np.empty((len(clock), width, targets))
    for index, (dt, time) in enumerate(zip(intervals.tolist(), clock.tolist(), strict=True)):
        step = Step(dt, time, steering[index % len(steering)], 0)
        if index:
            moves.function(states, rng.standard_normal((moves.noises, targets), np.float32), step, moves.parameters)
        sensor.sampler(states, rng.standard_normal((width, targets), np.float32), step, sensor.parameters, seen[index])
        truth[index] = states
    return truth.swapaxes(1, 2).copy(), seen.swapaxes(1, 2).copy()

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
        controls: the control vector of each step, or of each step and target.
        coordinates: the size of an observation, where the likelihood leaves it open. By default, the positions.
        seed: fixes every draw.
    """
    moves, sensor = resolve(Motion, motion), resolve(Likelihood, likelihood)
    if sensor.sampler is None:
        raise ValueError("the likelihood has no sampler, so it cannot make observations")
    if (steps is None) == (times is None):
        raise ValueError("give steps or times, one of the two")
    if steps is not None and not (isinstance(steps, int | np.integer) and steps >= 0):
        raise ValueError(f"steps must be a whole number, 0 or more; got {steps!r}")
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
    rng, targets, steering = np.random.default_rng(seed), states.shape[1], inputs.NO_CONTROL
    if controls is not None:
        steering = inputs.per_row(controls, "controls", (len(clock), targets), vector=True, by_step=True)
        if moves.inputs not in (None, steering.shape[1]):
            raise ValueError(f"the control has {steering.shape[1]} values, and the motion model takes {moves.inputs}")

    # As in the filter, each target has a call of its own, unless the models are known to treat all alike.
    built_in = {type(moves).__module__, type(sensor).__module__} == {"fastapa.motion", "fastapa.likelihood"}
    size = max(targets, 1) if built_in and np.ndim(controls) < 3 else 1
    truth, seen = np.empty((len(clock), targets, moves.size)), np.empty((len(clock), targets, width))
    for start in range(0, targets, size):
        group, out = states[:, start : start + size].copy(), np.empty((width, size))
        for index, (dt, time) in enumerate(zip(intervals.tolist(), clock.tolist(), strict=True)):
            step = Step(dt, time, steering[(index * targets + start) % len(steering)], start)
            if index:
                moves.function(group, rng.standard_normal((moves.noises, size), np.float32), step, moves.parameters)
            sensor.sampler(group, rng.standard_normal((width, size), np.float32), step, sensor.parameters, out)
            truth[index, start : start + size], seen[index, start : start + size] = group.T, out.T
    return truth, seen

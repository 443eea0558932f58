"""The exact filter and smoother for one measured axis, at constant velocity or on a random walk.

`values[n]` are the readings of all tracks, one track after another. `gaps[n]` is the time since the row before, and
is infinite where a track starts. Both should be of the order of 1.

A belief is `(x, v, p, b, c)`: the position is N(x, p), and given a position x' the velocity is N(v + b (x' - x), c).
In this form no variance is ever a difference, so it stays accurate from an unknown velocity, after any pause, and
with a perfect sensor. A track of which nothing is known yet has an infinite `p`.
"""

from typing import NamedTuple

import numpy as np

from fastapa.kernels.jit import inline, kernel

Belief = tuple[float, float, float, float, float]
NOTHING = (np.nan, np.nan, np.inf, 0.0, 0.0)
UNKNOWN = 1e100
"""A variance that stands for no knowledge."""
VAGUE = 1e70
"""Any variance above this stems from `UNKNOWN`."""


class Axis(NamedTuple):
    """The model of one axis, as variances. The first two are above 0."""

    motion: float  #: added in unit time to the velocity or, on a random walk, to the position
    sensor: float  #: of a reading
    velocity: float  #: of the velocity at a track's start and, in smoothing, at its end; 0 for a random walk


@inline
def predicted(belief: Belief, dt: float, axis: Axis) -> Belief:
    x, v, p, b, c = belief
    if dt == np.inf or p == np.inf:
        return NOTHING
    added = axis.motion * dt
    if axis.velocity == 0:
        return x, v, p + added, b, c
    stretch = 1 + b * dt
    variance = p * stretch * stretch + dt * dt * (c + added * (1 / 3))
    covariance = p * b * stretch + dt * (c + added * 0.5)
    determinant = p * c + added * (p * stretch + dt * dt * ((p * b * b + c) * (1 / 3) + added * (1 / 12)))
    return x + v * dt, v, variance, covariance / variance, determinant / variance


@inline
def updated(belief: Belief, value: float, axis: Axis) -> Belief:
    x, v, p, b, c = belief
    if np.isnan(value):
        return belief
    if p == np.inf:
        return value, 0.0, axis.sensor, 0.0, axis.velocity
    error, gain, rest = value - x, p / (p + axis.sensor), axis.sensor / (p + axis.sensor)
    return value - rest * error, v + b * gain * error, gain * axis.sensor, b, c


@inline
def _joined(past: Belief, future: Belief) -> Belief:
    """The product of a belief and one from a filter that ran backwards, whose velocities have the other sign."""
    x, v, p, b, c = past
    other_x, other_v, other_p, other_b, other_c = future[0], -future[1], future[2], -future[3], future[4]
    if other_p == np.inf:
        return past
    if p == np.inf:
        return other_x, other_v, other_p, other_b, other_c
    share, variance = p / (p + other_p), p * other_p / (p + other_p)
    mean = x + share * (other_x - x) if share < 0.5 else other_x + other_p / (p + other_p) * (x - other_x)
    if c == 0:
        return mean, v, variance, b, c
    # The two velocities must agree, and that says something of the position too.
    v, other_v, slope = v + b * (mean - x), other_v + other_b * (mean - other_x), b - other_b
    spread = c + other_c + slope * slope * variance
    shift = variance * slope * (other_v - v) / spread
    mine, theirs = other_c / (c + other_c), c / (c + other_c)
    b = mine * b + theirs * other_b
    return mean + shift, mine * v + theirs * other_v + b * shift, variance * ((c + other_c) / spread), b, mine * c


@kernel
def estimate(values: np.ndarray, gaps: np.ndarray, axis: Axis, smooth: bool, out: np.ndarray) -> None:
    """Write the position, the velocity and their two variances to `out[4, n]`. NaN values are left out."""
    future = np.empty((len(values) if smooth else 0, 5))
    belief = NOTHING
    for i in range(len(future) - 1, -1, -1):
        future[i, 0], future[i, 1], future[i, 2], future[i, 3], future[i, 4] = belief
        belief = predicted(updated(belief, values[i], axis), gaps[i], axis)
    for i in range(len(values)):
        x, v, p, b, c = belief = updated(predicted(belief, gaps[i], axis), values[i], axis)
        if smooth:
            x, v, p, b, c = _joined(belief, (future[i, 0], future[i, 1], future[i, 2], future[i, 3], future[i, 4]))
        out[0, i], out[1, i], out[2, i], out[3, i] = x, v, p, c + b * b * p


@kernel
def misfit(values: np.ndarray, gaps: np.ndarray, axis: Axis) -> tuple[int, float, float]:
    """Of the readings that can be predicted: their number, and the sums of `log S` and of `error² / S`.

    `S` is the variance of a prediction's error. No value is NaN.
    """
    belief, count, logs, squares = NOTHING, 0, 0.0, 0.0
    for i in range(len(values)):
        belief = predicted(belief, gaps[i], axis)
        if belief[2] < VAGUE:
            count += 1
            logs += np.log(belief[2] + axis.sensor)
            squares += (values[i] - belief[0]) ** 2 / (belief[2] + axis.sensor)
        belief = updated(belief, values[i], axis)
    return count, logs, squares

"""The built-in likelihoods. Each leaves out the coordinates of an observation that are NaN."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
lazy from scipy import stats

from fastapa.kernels.doubles import angle, log64
from fastapa.kernels.jit import kernel, lean_kernel
from fastapa.plugin import Likelihood, Step, hook
from fastapa.plugin.arrays import numbers, square_root

_LOG_ROOT_TAU = 0.5 * np.log(2 * np.pi)


def _deviations(noise: Any) -> np.ndarray:
    levels = numbers(noise, "the likelihood's noise")
    if levels.ndim > 1 or not levels.size or not (levels > 0).all():
        raise ValueError(
            f"the likelihood's noise must be above 0: one number, or one for each coordinate; got {noise!r}"
        )
    return levels.ravel()


def _shape(levels: np.ndarray) -> dict[str, Any]:
    """One level of noise suits any number of coordinates."""
    return {"size": len(levels) if len(levels) > 1 else None, "reads": len(levels)}


@lean_kernel
def _gaussian(states: np.ndarray, observation: np.ndarray, step: Step, levels: np.ndarray, out: np.ndarray) -> None:
    for i in range(out.size):
        out[i] = 0.0
    for k in range(observation.size):
        seen, level = observation[k], levels[min(k, levels.size - 1)]
        if seen == seen:
            constant, precision = _LOG_ROOT_TAU + np.log(level), np.sqrt(0.5) / level
            for i in range(out.size):
                miss = (states[k, i] - seen) * precision
                out[i] -= constant + miss * miss


def _sample_gaussian(states: np.ndarray, noise: np.ndarray, step: Step, levels: np.ndarray, out: np.ndarray) -> None:
    out[:] = states[: len(out)] + levels[:, None] * noise


class Gaussian(Likelihood):
    """The first components of the state, as many as an observation has, with independent Gaussian errors.

    `noise` is their standard deviation: one number, or one for each coordinate.
    """

    def __init__(self, noise: Any = 1.0) -> None:
        levels = _deviations(noise)
        super().__init__(_gaussian, parameters=levels, sampler=_sample_gaussian, **_shape(levels))


@lean_kernel
def _student(states: np.ndarray, observation: np.ndarray, step: Step, parameters: np.ndarray, out: np.ndarray) -> None:
    degrees, scale, seen = parameters[0], 0.0, 0
    for i in range(out.size):
        out[i] = 1.0
    for k in range(observation.size):
        value, level = observation[k], parameters[min(k + 1, parameters.size - 1)]
        if value == value:
            scale, seen, precision = scale + np.log(level), seen + 1, 1 / (level * np.sqrt(degrees))
            for i in range(out.size):
                miss = (states[k, i] - value) * precision
                out[i] += miss * miss
    power = (degrees + seen) / 2
    constant = math.lgamma(power) - math.lgamma(degrees / 2) - seen / 2 * np.log(degrees * np.pi) - scale
    for i in range(out.size):
        out[i] = constant - power * log64(out[i])


def _sample_student(states: np.ndarray, noise: np.ndarray, step: Step, parameters: np.ndarray, out: np.ndarray) -> None:
    # A normal vector's direction is kept, and its length is mapped from the chi-square to the F distribution.
    squared, size = (noise.astype(np.float64) ** 2).sum(0), len(out)
    stretch = np.sqrt(size * stats.f.isf(stats.chi2.sf(squared, size), size, parameters[0]) / squared)
    out[:] = states[:size] + parameters[1:, None] * noise * stretch


class StudentT(Likelihood):
    """As `Gaussian`, with the heavy tails of a multivariate t distribution, so that outliers pull little.

    `noise` is the scale, which is the standard deviation when there are many `degrees` of freedom.
    """

    def __init__(self, noise: Any = 1.0, degrees: float = 4.0) -> None:
        if not 0 < degrees <= 1e6:
            raise ValueError(f"degrees must be above 0 and at most 1e6; got {degrees!r}")
        levels = _deviations(noise)
        super().__init__(_student, parameters=[degrees, *levels], sampler=_sample_student, **_shape(levels))


@lean_kernel
def _range_bearing(
    states: np.ndarray, observation: np.ndarray, step: Step, sensor: np.ndarray, out: np.ndarray
) -> None:
    distance, bearing = observation[0], observation[1]
    has_distance, has_bearing = distance == distance, bearing == bearing
    cos, sin, east, north = np.cos(bearing), np.sin(bearing), sensor[2], sensor[3]
    constant = has_distance * (_LOG_ROOT_TAU + np.log(sensor[0])) + has_bearing * (_LOG_ROOT_TAU + np.log(sensor[1]))
    per_distance, per_angle = 1 / sensor[0], 1 / sensor[1]
    for i in range(out.size):
        x, y = states[0, i] - east, states[1, i] - north
        long = (np.sqrt(x * x + y * y) - distance) * per_distance if has_distance else 0.0
        # The angle from the observed bearing, which is wrapped as it is made.
        wide = angle(y * cos - x * sin, x * cos + y * sin) * per_angle if has_bearing else 0.0
        out[i] = -constant - (long * long + wide * wide) / 2


def _sample_range_bearing(
    states: np.ndarray, noise: np.ndarray, step: Step, sensor: np.ndarray, out: np.ndarray
) -> None:
    offset = states[0] - sensor[2] + 1j * (states[1] - sensor[3])
    out[:] = abs(offset) + sensor[0] * noise[0], np.angle(offset * np.exp(1j * sensor[1] * noise[1]))


class RangeBearing(Likelihood):
    """The distance and direction from a `sensor` to the first two components, with Gaussian errors.

    The bearing is in radians, anticlockwise from the x axis, in any turn. `noise` is the two standard deviations.
    """

    def __init__(self, noise: Any = (1.0, 0.01), sensor: Any = (0.0, 0.0)) -> None:
        levels, place = _deviations(noise), numbers(sensor, "the sensor's position").ravel()
        if len(levels) != 2 or len(place) != 2:
            raise ValueError(f"noise must be (range, bearing) and sensor (x, y); got {noise!r} and {sensor!r}")
        super().__init__(_range_bearing, parameters=[*levels, *place], size=2, reads=2, sampler=_sample_range_bearing)


@kernel
def _linear(states: np.ndarray, observation: np.ndarray, step: Step, parameters: np.ndarray, out: np.ndarray) -> None:
    size = observation.size
    rows = np.empty((size, parameters.size // size + 1))  # Each is [covariance | matrix | observation].
    for k in range(size):
        for j in range(rows.shape[1] - 1):
            rows[k, j] = parameters[k * (rows.shape[1] - 1) + j]
        rows[k, -1] = observation[k]
    miss = np.empty(out.size)
    for i in range(out.size):
        out[i] = 0.0
    # Elimination among the coordinates that were seen leaves each with an error independent of those before.
    for k in range(size):
        if observation[k] != observation[k]:
            continue
        for later in range(k + 1, size):
            factor = rows[later, k] / rows[k, k]
            for j in range(rows.shape[1]):
                rows[later, j] -= factor * rows[k, j]
        seen, constant, precision = rows[k, -1], _LOG_ROOT_TAU + np.log(rows[k, k]) / 2, 0.5 / rows[k, k]
        for i in range(out.size):
            miss[i] = seen
        for j in range(min(rows.shape[1] - 1 - size, len(states))):
            factor = rows[k, size + j]
            for i in range(out.size if factor else 0):
                miss[i] -= factor * states[j, i]
        for i in range(out.size):
            out[i] -= constant + precision * miss[i] * miss[i]


def _sample_linear(states: np.ndarray, noise: np.ndarray, step: Step, parameters: np.ndarray, out: np.ndarray) -> None:
    covariance, matrix = np.hsplit(parameters.reshape(len(out), -1), [len(out)])
    out[:] = matrix @ states[: matrix.shape[1]] + np.linalg.cholesky(covariance) @ noise


class LinearSensor(Likelihood):
    """`matrix @ state`, with Gaussian errors: of standard deviation `noise`, or of a full `covariance`."""

    def __init__(self, matrix: Any = ((1.0,),), noise: Any = 1.0, covariance: Any = None) -> None:
        rows = np.atleast_2d(numbers(matrix, "the observation matrix"))
        if covariance is None:
            levels = _deviations(noise)
            errors = np.diag(levels**2) if len(levels) > 1 else np.eye(len(rows)) * levels**2
        else:
            root = square_root(covariance, "the likelihood's covariance")
            errors = root @ root.T
            if np.linalg.matrix_rank(root / np.sqrt(errors.diagonal().clip(1e-300))[:, None], 1e-7) < len(root):
                raise ValueError("the likelihood's covariance is singular; every coordinate needs an error of its own")
        if rows.ndim != 2 or len(errors) != len(rows):
            raise ValueError(f"a matrix of shape {rows.shape} does not suit errors in {len(errors)} coordinates")
        parameters = np.hstack([errors, rows])
        super().__init__(_linear, parameters=parameters, size=len(rows), reads=rows.shape[1], sampler=_sample_linear)


@hook
def fastapa_likelihoods() -> dict[str, Callable[..., Likelihood]]:
    return {"gaussian": Gaussian, "student-t": StudentT, "range-bearing": RangeBearing, "linear-sensor": LinearSensor}

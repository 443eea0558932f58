"""Exact answers for the filters to be held against, in the plainest form."""

from typing import NamedTuple

import numpy as np
from scipy import stats


class Exact(NamedTuple):
    mean: np.ndarray
    covariance: np.ndarray
    log_likelihood: np.ndarray

    @property
    def sd(self):
        return np.sqrt(np.diagonal(self.covariance, axis1=-2, axis2=-1))


def constant_velocity(dims, noise):
    """From `dt` to the transition, the noise covariance and the control matrix."""
    one = np.eye(dims)
    return lambda dt: (
        np.kron([[1, dt], [0, 1]], one),
        np.kron([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]], one * np.square(noise)),
        np.kron([[dt**2 / 2], [dt]], one),
    )


def random_walk(dims, noise):
    one = np.eye(dims)
    return lambda dt: (one, one * np.square(noise) * dt, one * dt)


def kalman(motion, errors, mean, covariance, observations, times=None, *, matrix=None, controls=None, smooth=False):
    """The Kalman filter, or Rauch, Tung and Striebel's smoother. `errors` is the covariance of an observation."""
    observations = np.reshape(observations, (len(observations), -1))
    times = np.arange(len(observations)) if times is None else times
    mean, covariance, errors = np.atleast_1d(mean), np.atleast_2d(covariance), np.atleast_2d(errors)
    matrix = np.eye(observations.shape[1], len(mean)) if matrix is None else np.asarray(matrix)
    means, covariances, increments, predictions = [], [], [], []
    for step, observation in enumerate(observations):
        if step:
            transition, added, steering = motion(times[step] - times[step - 1])
            mean = transition @ mean + (0 if controls is None else steering @ controls[step])
            covariance = transition @ covariance @ transition.T + added
            predictions.append((transition, mean, covariance))
        seen, increment = ~np.isnan(observation), 0.0
        if seen.any():
            rows, noise = matrix[seen], errors[seen][:, seen]
            miss, spread = observation[seen] - rows @ mean, rows @ covariance @ rows.T + noise
            increment = -(np.linalg.slogdet(2 * np.pi * spread)[1] + miss @ np.linalg.solve(spread, miss)) / 2
            gain = np.linalg.solve(spread, rows @ covariance).T
            kept = np.eye(len(mean)) - gain @ rows
            mean, covariance = mean + gain @ miss, kept @ covariance @ kept.T + gain @ noise @ gain.T
        means.append(mean), covariances.append(covariance), increments.append(increment)
    for step in reversed(range(len(predictions) if smooth else 0)):
        transition, mean, covariance = predictions[step]
        gain = np.linalg.solve(covariance, transition @ covariances[step]).T
        means[step] = means[step] + gain @ (means[step + 1] - mean)
        covariances[step] = covariances[step] + gain @ (covariances[step + 1] - covariance) @ gain.T
    return Exact(np.array(means), np.array(covariances), np.array(increments))


def on_a_grid(grid, prior, drift, noise, log_density, observations):
    """Filter `x = drift(x, step) + noise * e` on an even grid. `prior` and `log_density(y, x)` are SciPy's or alike."""
    belief, means, variances, increments = prior.pdf(grid), [], [], []
    for step, observation in enumerate(observations):
        if step:
            belief = belief @ np.exp(-0.5 * ((grid - drift(grid, step)[:, None]) / noise) ** 2)
        belief = belief / belief.sum() * np.exp(log_density(observation, grid))
        increments.append(np.log(belief.sum()))
        belief /= belief.sum()
        means.append(belief @ grid), variances.append(belief @ (grid - means[-1]) ** 2)
    return Exact(np.array(means)[:, None], np.array(variances)[:, None, None], np.array(increments))


def quantiles(exact, levels):
    """(steps, levels, state)."""
    return stats.norm.ppf(np.reshape(levels, (-1, 1)), exact.mean[:, None], exact.sd[:, None])


def drawn(motion, first, times, noise, seed=0):
    """True states (steps, state) under a linear motion, and observations of the first `len(noise)` components."""
    rng, states = np.random.default_rng(seed), [np.asarray(first, float)]
    for dt in np.diff(times):
        transition, added, _ = motion(dt)
        states.append(rng.multivariate_normal(transition @ states[-1], added, method="eigh"))
    return np.array(states), rng.normal(np.array(states)[:, : len(noise)], noise)

"""Two classic nonlinear models, written as a user would. Each function serves as plain NumPy, and compiled."""

import functools

import numba
import numpy as np

from fastapa import ParticleFilter
from fastapa.plugin import Likelihood, Motion, kernel

STEPS = 100
LOG_TAU = np.log(2 * np.pi)
GROWTH_SD, GROWTH_START_SD = np.sqrt(10), 2.0
MU, RHO, SIGMA = -1.02, 0.9702, 0.178
VOLATILITY_START_SD = SIGMA / np.sqrt(1 - RHO**2)


def grow(x, noise, step, parameters):
    x[0] = x[0] / 2 + 25 * x[0] / (1 + x[0] ** 2) + 8 * np.cos(1.2 * (step.time - 1)) + GROWTH_SD * noise[0]


def see_square(x, y, step, parameters, out):
    out[:] = -0.5 * (LOG_TAU + (y[0] - x[0] ** 2 / 20) ** 2)


def revert(x, noise, step, parameters):
    x[0] = MU + RHO * (x[0] - MU) + SIGMA * noise[0]


def see_return(x, y, step, parameters, out):
    out[:] = -0.5 * (LOG_TAU + x[0] + y[0] ** 2 * np.exp(-x[0]))


MODELS = {
    "Gordon's growth model": (grow, see_square, 0.0, GROWTH_START_SD),
    "stochastic volatility": (revert, see_return, MU, VOLATILITY_START_SD),
}
DECORATORS = {"@kernel": functools.cache(kernel), "@njit": functools.cache(numba.njit), "": lambda function: function}


def make_filter(name: str, decorator: str, count: int, **options: object) -> ParticleFilter:
    move, weigh, mean, sd = MODELS[name]
    move, weigh = map(DECORATORS[decorator], (move, weigh))
    pf = ParticleFilter(Motion(move, size=1, noises=1), Likelihood(weigh), count, seed=0, **options)
    pf.add(mean, sd=sd)
    return pf


@functools.cache
def observations(name: str) -> np.ndarray:
    """(steps,), drawn without fastapa."""
    rng, (move, _, mean, sd) = np.random.default_rng(0), MODELS[name]
    x, seen = rng.normal(mean, sd), []
    for step in range(STEPS):
        if move is grow:
            seen.append(rng.normal(x**2 / 20))
            x = rng.normal(x / 2 + 25 * x / (1 + x**2) + 8 * np.cos(1.2 * step), GROWTH_SD)
        else:
            seen.append(rng.normal(0, np.exp(x / 2)))
            x = rng.normal(MU + RHO * (x - MU), SIGMA)
    return np.array(seen)

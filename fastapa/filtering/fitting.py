"""Fitting noise levels, or any positive parameters, by likelihood."""

import itertools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize

from fastapa.filtering.filter import ParticleFilter

_SEARCHES = 1.5, 0.7  # The size of each search's first simplex, in natural logarithms.
_PROBE = 0.25  # How far either side of the best point the closing parabola is fitted, likewise.
_WORST = 1e100  # Stands for an infinite loss, of which differences would be NaN.
_REACH = 30.0  # No parameter moves further than this from its start, likewise.


class Fit(NamedTuple):
    """The best parameters by name, and the total log-likelihood at them."""

    parameters: dict[str, float]
    log_likelihood: float


def minimise(loss: Callable[..., float], start: Mapping[str, float]) -> tuple[dict[str, float], float]:
    """Minimise `loss(**parameters)` over positive parameters, where the loss is a smooth function plus rough noise.

    Common random numbers make such a loss repeatable, but resampling keeps it rough. So simplex searches find the
    region, and a quadratic fitted to many points around it averages the roughness out.
    """
    if not start or not all(0 < value < np.inf for value in start.values()):
        raise ValueError(f"the starting values must be one or more numbers above 0; got {dict(start)!r}")

    def named(point: np.ndarray) -> dict[str, float]:
        return dict(zip(start, np.exp(point).tolist(), strict=True))

    def at(point: np.ndarray) -> float:
        return min(loss(**named(point)), _WORST)

    best, size = np.log(list(start.values())), len(start)
    bounds = optimize.Bounds(best - _REACH, best + _REACH)
    for side in _SEARCHES:
        simplex = np.vstack([best, best + side * np.eye(size)])
        options = {"initial_simplex": simplex, "xatol": 0.05, "fatol": np.inf, "maxfev": 100 * size}
        best = optimize.minimize(at, best, method="Nelder-Mead", bounds=bounds, options=options).x

    pairs = list(itertools.combinations_with_replacement(range(size), 2))
    offsets = np.random.default_rng(0).uniform(-1, 1, (4 * (1 + size + len(pairs)), size))
    terms = np.column_stack([np.ones(len(offsets)), offsets, *(offsets[:, a] * offsets[:, b] for a, b in pairs)])
    values = np.array([at(best + _PROBE * offset) for offset in offsets])
    weights = np.linalg.lstsq(terms, values - values.min())[0]
    curvature = np.zeros((size, size))
    curvature[tuple(zip(*pairs, strict=True))] = weights[1 + size :]
    curvature += curvature.T
    if np.isfinite(curvature).all() and np.linalg.eigvalsh(curvature).min() > 0:
        shift = -np.linalg.solve(curvature, weights[1 : 1 + size])
        refined = best + _PROBE * shift / max(np.abs(shift).max(), 1)
        # Where the loss is steep or has an edge, a quadratic misleads. The points right beside the best tell.
        if (value := at(refined)) <= max(at(best + _PROBE / 50 * offset) for offset in offsets[:6]):
            return named(refined), value
    return named(best), at(best)


def fit(
    build: Callable[..., ParticleFilter], observations: Any, start: Mapping[str, float], *, seed: int = 0, **run: Any
) -> Fit:
    """Find the positive parameters under which `observations` are most likely.

    Args:
        build: `build(**parameters)` returns a new filter with its targets added. Values other than the start for
            which it or its run raises a `ValueError` count as impossible.
        observations: as for `ParticleFilter.run`.
        start: a first guess at each parameter, by name. One that is ten times off is good enough.
        seed: the seed of every trial.
        run: other keywords for `ParticleFilter.run`, such as `times=`.
    """

    worked = False

    def loss(**parameters: float) -> float:
        nonlocal worked
        try:
            trial = build(**parameters)
            trial.seed = seed
            total, worked = trial.run(observations, **run).log_likelihood.sum(), True
        except ValueError:
            if not worked:
                raise
            return np.inf
        return -float(total)

    parameters, least = minimise(loss, start)
    if least >= _WORST:
        raise ValueError("the observations were impossible at all the values tried; start from more noise")
    return Fit(parameters, -least)

"""In place of `stonesoup.resampler.particle`: the same particles under the same `np.random.seed`."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from stonesoup.base import Property
from stonesoup.resampler import particle as original
from stonesoup.resampler.base import Resampler
from stonesoup.resampler.particle import ResidualMethod
from stonesoup.types.state import ParticleState

from fastapa.filtering import resampling
from fastapa.kernels.resampling import checked, stabilise

__all__ = [
    "ESSResampler",
    "MultinomialResampler",
    "ResidualMethod",
    "ResidualResampler",
    "StratifiedResampler",
    "SystematicResampler",
]
Scheme = Callable[..., np.ndarray]
_MANY, _NEGLIGIBLE = 500, 1e-30  # Among many particles, it pays not to sort those that are too light to be chosen.


def _lightest_first(scheme: Scheme, keys: np.ndarray, weights: np.ndarray, *arguments: Any) -> np.ndarray:
    """Stone Soup lays the particles out in the stable order of their weights, or of `keys` that rise with them."""
    if len(weights) > _MANY and len(heavy := np.flatnonzero(weights > _NEGLIGIBLE)) < len(weights) // 2:
        return heavy.take(_lightest_first(scheme, keys.take(heavy), weights.take(heavy), *arguments))
    order = keys.argsort()
    stabilise(keys, order)
    return order.take(scheme(weights.take(order), *arguments))


@functools.lru_cache
def _equal_log_weight(count: int) -> np.ndarray:
    return np.log([1 / count])


def _resampled(particles: Any, count: int | None, choose: Scheme) -> ParticleState:
    if not isinstance(particles, ParticleState):
        particles = ParticleState(None, particle_list=particles)
    logs = np.array(particles.log_weight, np.float64)
    largest = logs[logs.argmax()]
    if not math.isfinite(largest):
        checked(np.exp(logs))  # Says which fault it is.
    count = len(logs) if count is None else count
    indices = choose(logs, np.exp(logs - largest), count, np.random.random)
    chosen = particles[indices]
    chosen.log_weight = _equal_log_weight(count).repeat(count)
    return chosen


class SystematicResampler(original.SystematicResampler):
    """Evenly spaced positions, from one uniform number."""

    def resample(self, particles: Any, nparts: int | None = None) -> ParticleState:
        return _resampled(particles, nparts, functools.partial(_lightest_first, resampling.systematic))


class StratifiedResampler(original.StratifiedResampler):
    """One position in each stratum."""

    def resample(self, particles: Any, nparts: int | None = None) -> ParticleState:
        return _resampled(particles, nparts, functools.partial(_lightest_first, resampling.stratified))


class MultinomialResampler(original.MultinomialResampler):
    """Independent choices."""

    def resample(self, particles: Any, nparts: int | None = None) -> ParticleState:
        return _resampled(particles, nparts, functools.partial(_lightest_first, resampling.multinomial))


class ResidualResampler(original.ResidualResampler):
    """The whole offspring, then `residual_method` on the fractions. Unlike the original it takes any `nparts`."""

    def resample(self, particles: Any, nparts: int | None = None) -> ParticleState:
        return _resampled(particles, nparts, self._choose)

    def _choose(self, _: np.ndarray, weights: np.ndarray, count: int, draw: resampling.Draw) -> np.ndarray:
        return resampling.residual(weights, count, draw, np.int64, self._rest)

    def _rest(self, fractions: np.ndarray, *arguments: Any) -> np.ndarray:
        scheme = resampling.SCHEMES[ResidualMethod(self.residual_method).value]
        return _lightest_first(scheme, fractions, fractions, *arguments)


class ESSResampler(original.ESSResampler):
    """Resamples when the effective sample size is low, by default with fastapa's systematic scheme."""

    resampler: Resampler = Property(default_factory=SystematicResampler, doc="What resamples when the ESS is low")

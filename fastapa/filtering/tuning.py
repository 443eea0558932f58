"""Fitting an allocation rule's settings to data."""

import inspect
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from fastapa.filtering.filter import ParticleFilter
from fastapa.filtering.fitting import minimise
from fastapa.filtering.results import Estimate
from fastapa.plugin.arrays import floats
from fastapa.plugin.contracts import Rule
from fastapa.plugin.registry import factory_of


class Tuning(NamedTuple):
    """The best rule and its settings, with its loss and that of the start, both on seeds that the search never saw."""

    rule: Rule
    parameters: dict[str, float]
    loss: float
    start_loss: float


def _defaults(factory: Callable[..., Rule]) -> dict[str, float]:
    settings = inspect.signature(factory).parameters.values()
    return {each.name: each.default for each in settings if isinstance(each.default, float) and each.default > 0}


def _misses(history: Estimate, truth: np.ndarray | None) -> np.ndarray:
    """Each estimate's distance from the truth, or without one, how badly each observation was predicted."""
    if truth is None:
        return -history.log_likelihood[history.log_likelihood != 0].clip(-1e6)
    mean = history.mean
    if truth.shape[:-1] != mean.shape[:-1] or not 0 < truth.shape[-1] <= mean.shape[-1]:
        raise ValueError(
            f"truth must have the estimates' shape {mean.shape}, or fewer components than they; got {truth.shape}"
        )
    offsets = mean[..., : truth.shape[-1]] - truth
    return np.sqrt(np.nansum(offsets**2, axis=-1))[~np.isnan(offsets).all(-1)]


def _soften(first: np.ndarray, distances: bool) -> Callable[[np.ndarray], float]:
    """A mean that is free of units, and grows only as the logarithm of a large miss, so one lost track cannot rule."""
    if not first.size:
        raise ValueError("there is nothing to tune to: every observation, or all of the truth, is missing")
    usual = np.median(first)
    if distances:
        return lambda misses: float(np.log1p(misses / (usual or 1)).mean())
    return lambda misses: float(np.arcsinh(misses - usual).mean())


def tune(
    rule: str | Callable[..., Rule],
    build: Callable[[Rule], ParticleFilter],
    observations: Any,
    truth: Any = None,
    *,
    start: Mapping[str, float] | None = None,
    loss: Callable[[Estimate], float] | None = None,
    repeats: int = 4,
    seed: int = 0,
    **run: Any,
) -> Tuning:
    """Find the settings with which a rule tracks best. If they do not hold up on fresh seeds, the start is kept.

    Args:
        rule: the name of an installed rule, or a factory such as its class.
        build: `build(rule)` returns a new filter with that allocation, and with its targets added.
        observations: as for `ParticleFilter.run`.
        truth: the first components of the true states, such as the positions; NaN where unknown. Without it, the
            rule is tuned to predict the observations.
        start: the settings to tune, each above 0. By default, all whose default is such a float.
        loss: `loss(history)` is a figure of your own to minimise, such as the share lost, in place of `truth`.
        repeats: how many seeds each candidate runs with. All candidates get the same ones.
        seed: the first of those seeds.
        run: other keywords for `ParticleFilter.run`, such as `times=`.
    """
    factory = factory_of(Rule, rule) if isinstance(rule, str) else rule
    if not callable(factory):
        raise TypeError(f"give the rule as a name, or as a factory such as its class; got a {type(rule).__name__}")
    if not (first := dict(_defaults(factory) if start is None else start)):
        raise ValueError("the rule has no setting whose default is a float above 0; name those to tune in start=")
    if repeats < 1:
        raise ValueError(f"repeats must be at least 1; got {repeats!r}")
    if loss and truth is not None:
        raise ValueError("give the truth or a loss, not both")
    known = None if truth is None else floats(truth, "truth")
    searching, checking = range(seed, seed + repeats), range(seed + repeats, seed + 3 * repeats)

    def misses(candidate: Rule, seeds: range) -> np.ndarray:
        parts = []
        for each in seeds:
            trial = build(candidate)
            if trial._engine.rule is not candidate:
                raise TypeError("build(rule) must pass the rule to the filter, as allocation=rule")
            trial.seed = each
            history = trial.run(observations, **run)
            parts.append(np.ravel(loss(history)) if loss else _misses(history, known))
        return np.concatenate(parts)

    usual = factory(**first)
    at_first = misses(usual, searching)
    mean = (lambda values: float(values.mean())) if loss else _soften(at_first, known is not None)
    if not math.isfinite(worst := mean(at_first)):
        raise ValueError(f"the loss must be a finite number; at the start it is {worst}")
    worst += abs(worst) + 1  # What settings count for, if the rule refuses them.

    def score(parameters: Mapping[str, float], seeds: range, otherwise: float) -> float:
        try:
            return mean(misses(factory(**parameters), seeds))
        except ValueError:  # Out of the rule's range, or so extreme that its shares overflow.
            return otherwise

    tried: list[tuple[float, dict[str, float]]] = []

    def search(**parameters: float) -> float:
        tried.append((score(parameters, searching, worst), parameters))
        return tried[-1][0]

    best, least = minimise(search, first)
    if least == worst:  # The optimum is at the edge of the rule's range, and the last move overstepped it.
        best = min(tried, key=lambda pair: pair[0])[1]
    before, after = mean(misses(usual, checking)), score(best, checking, math.inf)
    return Tuning(factory(**best), best, after, before) if after < before else Tuning(usual, first, before, before)

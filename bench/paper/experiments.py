"""The paper's model, and its trials. Target 1 has constant velocity, and target 2 oscillates."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bench.paper import RULES
from fastapa import ParticleFilter, simulate
from fastapa.likelihood import Gaussian
from fastapa.motion import LinearGaussian

_OMEGA, _ANGLE = 2 * np.pi, 2 * np.pi * 0.05
STRAIGHT = [[2, -1], [1, 0]]
OSCILLATING = [[np.cos(_ANGLE), np.sin(_ANGLE) / _OMEGA], [-_OMEGA * np.sin(_ANGLE), np.cos(_ANGLE)]]
STEPS, STARTS, PRIOR_SD = 100, (0, 1), 0.1  # The paper gives none of these. Both targets start at rest.


@dataclass
class Model:
    """x = A x + (b, 0) u, and z = (1, 0) x + D v."""

    transition: Any
    b: float = 0.1
    d: float = 0.1

    @cached_property
    def plugins(self) -> tuple[LinearGaussian, Gaussian]:
        return LinearGaussian(self.transition, [[self.b], [0]]), Gaussian(self.d)

    def at_rest(self, position: float) -> list[float]:
        """The second component is the last position if the model is straight, and the velocity if it oscillates."""
        return [position, position if self.transition == STRAIGHT else 0]


TRUE = Model(STRAIGHT), Model(OSCILLATING)
ALONE = {
    "true model": TRUE[0],
    "the oscillator's A": TRUE[1],
    "b = 0.9": Model(STRAIGHT, b=0.9),
    "D = 0.9": Model(STRAIGHT, d=0.9),
}
"""Figure 1's filters, of target 1 alone."""
CASES = {"transition": TRUE[0], "b = 0.9": Model(OSCILLATING, b=0.9), "D = 0.9": Model(OSCILLATING, d=0.9)}
"""Table 1's filters of target 2, by what is wrong with them."""
ALONE_COUNTS, BUDGETS = range(10, 101, 10), range(20, 71, 10)
PUBLISHED = np.array(
    [
        [1.46, 1.20, 1.01, 0.935, 4.45, 0.975],
        [1.07, 0.947, 1.00, 1.03, 1.03, 1.04],
        [1.23, 1.02, 1.12, 0.971, 1.06, 1.03],
    ]
)
PAPER_TRIALS = 30


def data(trial: int) -> tuple[np.ndarray, np.ndarray]:
    """True states (steps, 2, 2) and observations (steps, 2, 1) of both targets."""
    parts = [
        simulate(*model.plugins, model.at_rest(start), STEPS, coordinates=1, seed=2 * trial + index)
        for index, (model, start) in enumerate(zip(TRUE, STARTS, strict=True))
    ]
    truth, seen = np.concatenate([part[0] for part in parts], 1), np.concatenate([part[1] for part in parts], 1)
    return truth, seen


def track(seen: np.ndarray, models: Sequence[Model], budget: int, rule: str, seed: int) -> Any:
    """Filter the first targets, one for each of `models`, resampling at every step as the paper does."""
    tracking = ParticleFilter(*models[0].plugins, budget, seed=seed, allocation=rule, resample_below=1, threads=1)
    for start, model in zip(STARTS, models, strict=False):
        tracking.add(model.at_rest(start), sd=PRIOR_SD, motion=model.plugins[0], likelihood=model.plugins[1])
    return tracking.run(seen[:, : len(models)])


class Results(NamedTuple):
    """Errors are each trial's mean absolute error in position."""

    alone: np.ndarray  #: (trials, ALONE, ALONE_COUNTS)
    pairs: np.ndarray  #: (trials, CASES, BUDGETS, RULES, 2 targets)
    shares: np.ndarray  #: (trials, CASES, BUDGETS, RULES): target 2's mean share


def run_trials(trials: range) -> Results:
    alone = np.empty((len(trials), len(ALONE), len(ALONE_COUNTS)))
    pairs = np.empty((len(trials), len(CASES), len(BUDGETS), len(RULES), 2))
    shares = np.empty(pairs.shape[:-1])
    singles = [[model] for model in ALONE.values()]
    doubles = [[TRUE[0], model] for model in CASES.values()]
    for row, trial in enumerate(trials):
        truth, seen = data(trial)
        for model, count in np.ndindex(alone.shape[1:]):
            history = track(seen, singles[model], ALONE_COUNTS[count], "equal", trial)
            alone[row, model, count] = abs(history.mean - truth)[:, 0, 0].mean()
        for case, budget, rule in np.ndindex(shares.shape[1:]):
            history = track(seen, doubles[case], BUDGETS[budget], list(RULES)[rule], trial)
            pairs[row, case, budget, rule] = abs(history.mean - truth)[..., 0].mean(0)
            shares[row, case, budget, rule] = history.counts[:, 1].mean() / BUDGETS[budget]
    return Results(alone, pairs, shares)


def ratios(pairs: np.ndarray) -> np.ndarray:
    """Table 1's figure, for every rule and both targets: the median error of an equal split over that of the rule."""
    medians = np.median(pairs, axis=0)
    return medians[:, :, :1] / medians


def ratio_range(pairs: np.ndarray, trials: int, level: float) -> np.ndarray:
    """The two ends of the range in which `ratios` falls, when so many trials are drawn from these with replacement."""
    picks = np.random.default_rng(0).integers(len(pairs), size=(2000, trials))
    return np.quantile([ratios(pairs[pick]) for pick in picks], [(1 - level) / 2, (1 + level) / 2], axis=0)

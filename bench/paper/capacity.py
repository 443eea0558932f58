"""The experiment behind the paper: how many moving targets can one budget hold, at each speed?"""

import numpy as np

from bench.paper import RULES
from fastapa.motion import ConstantVelocity
from fastapa.testing.scenes import SENSOR_NOISE, Trial, errors

BUDGET, STEPS, HELD = 1024, 200, 0.05
"""Targets count as held while at most the share `HELD` of target-steps is lost."""
SPEEDS = 0.5, 1, 2, 4, 8
CROWDS = 2 ** np.arange(1, 10)
AGILITIES = 0.1, 0.2, 0.4, 0.8, 1.6
"""The filter's motion noise over the speed. Each rule gets the best of these at each speed."""
_TURNS, _LEAST_TARGETS = 1 / 40, 16


def wander(speed: float, targets: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Targets of one speed, each of which turns by up to a right angle about once in 40 steps."""
    rng = np.random.default_rng(seed)
    turns = rng.uniform(-np.pi / 2, np.pi / 2, (STEPS, targets)) * (rng.random((STEPS, targets)) < _TURNS)
    velocity = speed * np.exp(1j * (rng.uniform(0, 2 * np.pi, targets) + turns.cumsum(0)))
    place = velocity.cumsum(0)
    truth = np.stack([place.real, place.imag, velocity.real, velocity.imag], axis=-1)
    return truth, truth[..., :2] + SENSOR_NOISE * rng.normal(size=(STEPS, targets, 2))


def lost_shares(seed: int) -> np.ndarray:
    """(SPEEDS, RULES, AGILITIES, CROWDS)"""
    lost = np.ones((len(SPEEDS), len(RULES), len(AGILITIES), len(CROWDS)))
    for speed, crowd in np.ndindex(len(SPEEDS), len(CROWDS)):
        repeats = max(_LEAST_TARGETS // CROWDS[crowd], 1)
        scenes = [wander(SPEEDS[speed], CROWDS[crowd], seed * _LEAST_TARGETS + k) for k in range(repeats)]
        for rule, agility in np.ndindex(len(RULES), len(AGILITIES)):
            if crowd and lost[speed, rule, agility, crowd - 1] > 10 * HELD:
                continue  # Far past holding them, and more targets can only do worse.
            shares, motion = [], ConstantVelocity(2, AGILITIES[agility] * SPEEDS[speed])
            for truth, seen in scenes:
                tracking = Trial(truth, seen, motion).filter(list(RULES)[rule], BUDGET / CROWDS[crowd], seed)
                shares.append(errors(truth, tracking.run(seen).mean)[0])
            lost[speed, rule, agility, crowd] = np.mean(shares)
    return lost


def held(lost: np.ndarray) -> np.ndarray:
    """(SPEEDS, RULES): the number of targets at which the mean of `lost_shares` passes `HELD`; 0 if none is held."""

    def crossing(shares: np.ndarray) -> float:
        rising = np.log(np.maximum.accumulate(shares) + 1e-4)
        return np.exp(np.interp(np.log(HELD), rising, np.log(CROWDS), left=-np.inf))

    return np.apply_along_axis(crossing, -1, lost.mean(0)).max(-1)


def held_range(lost: np.ndarray) -> np.ndarray:
    """The ends of the 95% interval of `held`, by a bootstrap over seeds."""
    picks = np.random.default_rng(0).integers(len(lost), size=(400, len(lost)))
    return np.quantile([held(lost[pick]) for pick in picks], [0.025, 0.975], axis=0)

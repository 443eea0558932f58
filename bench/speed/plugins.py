"""A third party's rule and motion model, jitted or in plain NumPy, beside the same ones built in."""

import functools
import itertools
from pathlib import Path

import numpy as np

from bench.comparison import Comparison, Contenders
from fastapa.allocation import Variance
from fastapa.motion import ConstantVelocity
from fastapa.plugin import Motion, Rule, Step, Targets, kernel
from fastapa.testing.scenes import MOTION_NOISE, Trial, scene

SIZES = {"2 targets × 35 particles": (2, 35), "32 × 256": (32, 256), "4 × 20,000": (4, 20_000)}
_WORK = 2_000_000  # Particle-steps in a run.


@kernel
def jitted_share(targets: Targets, parameters: np.ndarray, shares: np.ndarray) -> None:
    alpha, total = parameters[0], targets.variance.sum()
    for i in range(shares.size):
        shares[i] = alpha * (targets.variance[i] / total if total > 0 else 1.0) + (1 - alpha) / shares.size


def numpy_share(targets: Targets, parameters: np.ndarray, shares: np.ndarray) -> None:
    alpha, total = parameters[0], targets.variance.sum()
    shares[:] = alpha * (targets.variance / total if total > 0 else 1.0) + (1 - alpha) / shares.size


@kernel
def jitted_move(states: np.ndarray, noise: np.ndarray, step: Step, parameters: np.ndarray) -> None:
    kick = parameters[0] * np.sqrt(step.dt)
    for k in range(2):
        for i in range(states.shape[1]):
            change = kick * noise[k, i]
            states[k, i] += step.dt * (states[2 + k, i] + change / 2 + kick / np.sqrt(12.0) * noise[2 + k, i])
            states[2 + k, i] += change


def numpy_move(states: np.ndarray, noise: np.ndarray, step: Step, parameters: np.ndarray) -> None:
    kicks = parameters[0] * np.sqrt(step.dt) * noise
    states[:2] += step.dt * (states[2:] + kicks[:2] / 2 + kicks[2:] / np.sqrt(12.0))
    states[2:] += kicks[:2]


FUNCTIONS = {
    ("allocation rule", "jitted plugin"): jitted_share,
    ("allocation rule", "NumPy plugin"): numpy_share,
    ("motion model", "jitted plugin"): jitted_move,
    ("motion model", "NumPy plugin"): numpy_move,
}


def _steps(size: str) -> int:
    return min(_WORK // int(np.prod(SIZES[size])), 5_000)


def _prepare(kind: str, interface: str, size: str, _: Path | None) -> Contenders:
    targets, particles = SIZES[size]
    truth, seen = scene("calm", 0, targets, _steps(size))
    rule, motion, function = Variance(), ConstantVelocity(2, MOTION_NOISE), FUNCTIONS[kind, interface]

    def run(rule: Rule, motion: Motion) -> np.ndarray:
        return Trial(truth, seen, motion).filter(rule, particles).run(seen).mean

    if kind == "allocation rule":
        plugged = Rule(function, parameters=rule.parameters), motion
    else:
        plugged = rule, Motion(function, parameters=MOTION_NOISE, size=4, noises=4, dims=2)
    return {"fastapa": functools.partial(run, *plugged), "built in": functools.partial(run, rule, motion)}


COMPARISONS = [
    Comparison(
        f"third-party {kind}", interface, size, functools.partial(_prepare, kind, interface, size), _steps(size), "step"
    )
    for (kind, interface), size in itertools.product(FUNCTIONS, SIZES)
]

"""The particle filter: whole runs beside its peers, single steps, the default rule's cost, and threads."""

import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np

from bench.comparison import Comparison, Contenders
from fastapa import ParticleFilter
from fastapa.testing import scenes

_SIZES = ((2, 35, 2000), (100, 100, 200), (10, 1000, 200), (1, 100_000, 30))  # Targets, particles for each, steps.


def _filter(trial: scenes.Trial, particles: int, **settings: object) -> ParticleFilter:
    budget, settings = particles * trial.truth.shape[1], {"seed": 0, "threads": 1} | settings
    made = ParticleFilter(trial.motion, trial.likelihood, budget, **settings)
    for state in trial.truth[0]:
        made.add(state, sd=trial.sd)
    return made


def _run(trial: scenes.Trial, particles: int, **settings: object) -> Callable[[], np.ndarray]:
    """Making the filter and adding its targets are timed too."""
    return lambda: _filter(trial, particles, **settings).run(trial.observations).mean


def _bootstrap(targets: int, particles: int, steps: int, yardstick: bool, _: Path | None) -> Contenders:
    from bench import hardwired, peers

    trial = scenes.Trial(*scenes.scene("calm", 0, targets, steps))
    data = trial.truth[0], trial.observations
    runs = {"fastapa": _run(trial, particles, allocation="equal", resample_below=1.0)}
    if yardstick:
        runs["one model, hard-wired"] = functools.partial(hardwired.run, *data, particles)
    else:
        runs["JAX"] = functools.partial(peers.make_jax(particles), *data)
        runs["plain Numba"] = functools.partial(peers.plain_numba, *data, particles)
    ours, *theirs = (scenes.errors(trial.truth, run())[1] for run in runs.values())
    # So few particles lose their target now and then, which moves the median by chance.
    assert ours < max(theirs) * (1.2 if particles < 100 else 1.03), f"less accurate: {ours} against {theirs}"
    return runs


def _steps(allocation: str, _: Path | None) -> Contenders:
    trial = scenes.Trial(*scenes.scene("calm", 0, 8, 2000))
    return {"fastapa": lambda: list(map(_filter(trial, 32, allocation=allocation).step, trial.observations))}


def _rules(scene: str, _: Path | None) -> Contenders:
    trial = scenes.trial(scene, 0)
    return {"fastapa": _run(trial, 256), "an equal split": _run(trial, 256, allocation="equal")}


def _threads(allocation: str, _: Path | None) -> Contenders:
    trial = scenes.Trial(*scenes.scene("burst", 0, 64, 200))
    return {name: _run(trial, 2000, allocation=allocation, threads=n) for name, n in (("two", 2), ("one thread", 1))}


COMPARISONS = [
    *(
        Comparison(
            "bootstrap filter" + ", beside a yardstick" * yardstick,
            "Python",
            f"{targets} × {particles:,} particles",
            functools.partial(_bootstrap, targets, particles, steps, yardstick),
            units=targets * particles * steps,
            unit="particle",
        )
        for yardstick in (False, True)
        for targets, particles, steps in _SIZES
    ),
    *(
        Comparison(f"`step`, {rule}", "Python", "8 × 32 particles", functools.partial(_steps, rule), 2000, "step")
        for rule in ("equal", "surprise")
    ),
    *(
        Comparison(
            f"default rule, {name}", "Python", "32 × 256 particles", functools.partial(_rules, name), 200, "step"
        )
        for name in scenes.NAMES
    ),
    *(
        Comparison(
            f"two threads, {rule}",
            "Python",
            "64 × 2,000 particles",
            functools.partial(_threads, rule),
            200,
            "step",
            cores=2,
        )
        for rule in ("equal", "surprise")
    ),
]

"""The drop-in backends beside their originals: the function alone, then a whole program, swapped and moved."""

import functools
import itertools
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from bench import switching
from bench.comparison import Comparison, Contenders

ORIGINALS = {
    "filterpy": "filterpy.monte_carlo",
    "pfilter": "pfilter.pfilter",
    "particles": "particles.resampling",
    "stonesoup": "stonesoup.resampler.particle",
}
SCHEMES = ("systematic", "stratified", "multinomial", "residual")
SMALL, LARGE = 10, 10_000


def _modules(library: str) -> dict[str, Any]:
    return {"fastapa": import_module(f"fastapa.backends.{library}"), library: import_module(ORIGINALS[library])}


def _calls(size: int) -> int:
    return max(5, 5_000 // size)


def _alone(library: str, scheme: str, size: int, _: Path | None) -> Contenders:
    # Several sets of weights, or the processor would learn the originals' branches by heart.
    inputs: list[Any] = list(np.random.default_rng(0).dirichlet(np.ones(size), _calls(size)))
    if library == "stonesoup":
        from stonesoup.types.array import StateVectors
        from stonesoup.types.state import ParticleState

        inputs = [ParticleState(StateVectors(np.zeros((4, size))), log_weight=np.log(weights)) for weights in inputs]

    def run(module: Any) -> Callable[[], object]:
        if library == "stonesoup":
            function = getattr(module, f"{scheme.title()}Resampler")().resample
        else:
            function = getattr(module, scheme if library == "particles" else f"{scheme}_resample")
        return lambda: list(map(function, inputs))

    return {name: run(module) for name, module in _modules(library).items()}


def _swapped(library: str, count: int, _: Path | None) -> Contenders:
    def choice(module: Any) -> Any:
        if library == "particles":
            return module.Scheme.SYSTEMATIC if hasattr(module, "Scheme") else "systematic"
        return module.ESSResampler() if library == "stonesoup" else module.systematic_resample

    program = getattr(switching, f"with_{library}")
    return {name: functools.partial(program, count, choice(module)) for name, module in _modules(library).items()}


def _moved(library: str, count: int, data: Path | None) -> Contenders:
    return _swapped(library, count, data) | {"fastapa": functools.partial(switching.with_fastapa, count)}


COMPARISONS = [
    Comparison(
        f"{library}'s {scheme} resampling",
        "drop-in",
        f"{size:,} weights",
        functools.partial(_alone, library, scheme, size),
        units=_calls(size),
    )
    for library, scheme, size in itertools.product(ORIGINALS, SCHEMES, (SMALL, LARGE))
    if size == LARGE or scheme == "systematic"
] + [
    Comparison(
        f"a whole {library} program",
        interface,
        f"{count:,} particles",
        functools.partial(prepare, library, count),
        units=switching.STEPS,
        unit="step",
    )
    for library, count in itertools.product(ORIGINALS, (100, LARGE))
    for interface, prepare in (("drop-in", _swapped), ("Python", _moved))
]

"""Spend a fixed amount of computation where it is needed most: in particle filters, saliency and video tracking."""

from importlib import import_module
from typing import Any

# Names load on first use, so that a program pays only for the part that it needs.
_HOMES = {
    "ParticleFilter": "fastapa.filtering.filter",
    "resample": "fastapa.filtering.resampling",
    "fit": "fastapa.filtering.fitting",
    "tune": "fastapa.filtering.tuning",
    "simulate": "fastapa.filtering.simulation",
    "Gains": "fastapa.attention",
    "fixations": "fastapa.attention",
    "learn_gains": "fastapa.attention",
    "saliency_map": "fastapa.attention",
    "VideoTracker": "fastapa.video",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fastapa' has no attribute {name!r}")
    globals()[name] = getattr(import_module(_HOMES[name]), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})

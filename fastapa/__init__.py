"""Spend a fixed amount of computation where it is needed most: in particle filters, saliency and video tracking."""

lazy from fastapa.attention import Gains, fixations, learn_gains, saliency_map
lazy from fastapa.filtering.filter import ParticleFilter
lazy from fastapa.filtering.fitting import fit
lazy from fastapa.filtering.resampling import resample
lazy from fastapa.filtering.simulation import simulate
lazy from fastapa.filtering.tuning import tune
lazy from fastapa.video import VideoTracker

__all__ = [
    "Gains",
    "ParticleFilter",
    "VideoTracker",
    "fit",
    "fixations",
    "learn_gains",
    "resample",
    "saliency_map",
    "simulate",
    "tune",
]

"""For `pfilter.ParticleFilter(resample_fn=...)`: the same indices under the same `np.random.seed`.

pfilter took its schemes from filterpy, and only made their indices unsigned.
"""

import numpy as np
from numpy.typing import ArrayLike

from fastapa.backends import filterpy
from fastapa.backends.filterpy import multinomial_resample

__all__ = ["multinomial_resample", "resample", "residual_resample", "stratified_resample", "systematic_resample"]


def systematic_resample(weights: ArrayLike) -> np.ndarray:
    """Uint32 indices from evenly spaced positions."""
    return filterpy.systematic_resample(weights).view(np.uint32)


def stratified_resample(weights: ArrayLike) -> np.ndarray:
    """Uint32 indices from one position in each stratum."""
    return filterpy.stratified_resample(weights).view(np.uint32)


def residual_resample(weights: ArrayLike) -> np.ndarray:
    """Uint32 indices. The random ones at the end differ from pfilter's, which draws them with biased weights."""
    return filterpy.residual_resample(weights).view(np.uint32)


resample = systematic_resample
"""pfilter's default, which is systematic resampling in quadratic time."""

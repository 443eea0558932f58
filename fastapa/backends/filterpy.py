"""In place of `filterpy.monte_carlo`: the same indices under the same `np.random.seed`."""

import numpy as np
from numpy.typing import ArrayLike

from fastapa.filtering import resampling

__all__ = ["multinomial_resample", "residual_resample", "stratified_resample", "systematic_resample"]


def systematic_resample(weights: ArrayLike) -> np.ndarray:
    """Int32 indices from evenly spaced positions."""
    return resampling.systematic(weights, None, np.random.random, np.int32)


def stratified_resample(weights: ArrayLike) -> np.ndarray:
    """Int32 indices from one position in each stratum."""
    return resampling.stratified(weights, None, np.random.random, np.int32)


def multinomial_resample(weights: ArrayLike) -> np.ndarray:
    """Int64 indices, independent and unsorted."""
    return resampling.multinomial(weights, None, np.random.random)


def residual_resample(weights: ArrayLike) -> np.ndarray:
    """Int32 indices. The random ones at the end differ from filterpy's, which draws them with biased weights."""
    return resampling.residual(weights, None, np.random.random, np.int32)

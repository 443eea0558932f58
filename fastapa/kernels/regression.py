"""A plane through scattered values, with no matrix to invert."""

import numpy as np

from fastapa.kernels.jit import inline, lean

_SWEEPS = 2  # Stopping early keeps the slopes small where there are too few points to fix them.


@lean
def _fit_axis(points: np.ndarray, k: int, centre: float, values: np.ndarray) -> float:
    along = spread = 0.0
    for i in range(values.size):
        offset = points[k, i] - centre
        along += offset * values[i]
        spread += offset * offset
    slope = along / spread if spread > 0 else 0.0
    for i in range(values.size):
        values[i] -= slope * (points[k, i] - centre)
    return slope


@inline
def fit_plane(points: np.ndarray, values: np.ndarray, slopes: np.ndarray, centre: np.ndarray) -> None:
    """Fit `values[n] ≈ slopes @ (points[size, n] - centre)`, by least squares along one axis at a time.

    `values` must have a mean of 0, and are left as the residuals. An axis with no spread gets no slope.
    """
    size, n = points.shape
    for k in range(size):
        origin, total = points[k, 0], 0.0
        for i in range(n):
            total += points[k, i] - origin
        centre[k], slopes[k] = origin + total / n, 0.0
    for turn in range(_SWEEPS * size):
        slopes[turn % size] += _fit_axis(points, turn % size, centre[turn % size], values)

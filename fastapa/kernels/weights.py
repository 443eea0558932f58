"""From log-weights to weights, and from weights to estimates."""

from typing import Any

import numpy as np
from numba import float32 as f32
from numba import types
from numba.extending import intrinsic

from fastapa.kernels.jit import lean
from fastapa.kernels.scalar import exp, log

TINY = f32(2.0**-120)


@intrinsic
def _larger(typing: Any, a: Any, b: Any) -> Any:
    """The larger of two float64s that are not NaN. LLVM vectorises a maximum only on that promise."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = ("nnan", "nsz")
        return builder.select(builder.fcmp_ordered(">", *arguments, flags=flags), *arguments, flags=flags)

    return types.float64(types.float64, types.float64), generate


@lean
def peak(values: np.ndarray) -> float:
    """The largest of float64 `values[n]`, or NaN if any is NaN."""
    best, nans = -np.inf, 0
    for i in range(values.size):
        missing = values[i] != values[i]
        nans += missing
        best = _larger(best, 0.0 if missing else values[i])
    return np.nan if nans else best


@lean
def add_logs(factors: np.ndarray, log_weights: np.ndarray) -> None:
    """Add the logarithms of float32 `factors[n]`, which may be 0, to float64 `log_weights[n]`."""
    for i in range(factors.size):
        log_weights[i] += log(factors[i]) if factors[i] > TINY else f32(-np.inf)


@lean
def exponentiate(log_weights: np.ndarray, top: float, weights: np.ndarray) -> tuple[float, float]:
    """Write float32 `weights = exp(log_weights - top)`. Return their sum and their effective sample size."""
    for i in range(weights.size):
        weights[i] = exp(f32(log_weights[i] - top))
    total = squares = 0.0
    for i in range(weights.size):
        total += weights[i]
        squares += np.float64(weights[i]) * weights[i]
    return total, total * total / squares


@lean
def moments(values: np.ndarray, weights: np.ndarray, total: float) -> tuple[float, float]:
    """The mean and variance of float64 `values[n]` under `weights[n]`, whose sum is `total`."""
    origin = values[0]  # Sums about a nearby point keep their digits at map coordinates.
    first = second = 0.0
    for i in range(values.size):
        offset = values[i] - origin
        first += offset * weights[i]
        second += offset * weights[i] * offset
    shift = first / total
    return origin + shift, max(second / total - shift * shift, 0.0)

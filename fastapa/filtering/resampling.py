"""The four resampling schemes, for any weights and any source of uniform numbers."""

import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

from fastapa.kernels import resampling as kernels

Draw = Callable[..., Any]
"""`draw()` is one uniform number in [0, 1), and `draw(n)` is an array of n."""


def _prepared(weights: Any, count: int | None, dtype: type) -> tuple[np.ndarray, float, np.ndarray]:
    weights, total = kernels.checked(weights)
    if count is None:
        count = len(weights)
    elif not (type(count) is int or isinstance(count, numbers.Integral)) or not 0 <= count <= kernels.MOST_PARTICLES:
        raise ValueError(f"the count must be a whole number from 0 to {kernels.MOST_PARTICLES}; got {count!r}")
    elif count and not total:
        raise ValueError(f"there are no weights to choose {count} particles from")
    return weights, total, np.empty(count, dtype)


def systematic(weights: Any, count: int | None, draw: Draw, dtype: type = np.int64) -> np.ndarray:
    """Evenly spaced positions, from one uniform number. The indices ascend."""
    weights, total, out = _prepared(weights, count, dtype)
    kernels.systematic(weights, total, draw(), out)
    return out


def stratified(weights: Any, count: int | None, draw: Draw, dtype: type = np.int64) -> np.ndarray:
    """One position in each of `count` equal strata. The indices ascend."""
    weights, total, out = _prepared(weights, count, dtype)
    kernels.stratified(weights, total, draw(len(out)), out)
    return out


def multinomial(weights: Any, count: int | None, draw: Draw, dtype: type = np.int64) -> np.ndarray:
    """Independent choices, in the order of their uniform numbers."""
    weights, total, out = _prepared(weights, count, dtype)
    kernels.multinomial(weights, total, draw(len(out)), out)
    return out


def residual(
    weights: Any, count: int | None, draw: Draw, dtype: type = np.int64, rest: Callable[..., np.ndarray] = multinomial
) -> np.ndarray:
    """The whole part of each particle's expected offspring, then what the scheme `rest` chooses by the fractions."""
    weights, total, out = _prepared(weights, count, dtype)
    fractions = np.empty(len(weights))
    filled = kernels.residual(weights, total, out, fractions)
    if filled < len(out):
        out[filled:] = rest(fractions, len(out) - filled, draw, dtype)
    return out


SCHEMES: dict[str, Callable[..., np.ndarray]] = {
    "systematic": systematic,
    "stratified": stratified,
    "multinomial": multinomial,
    "residual": residual,
}


def resample(
    weights: Any, count: int | None = None, scheme: str = "systematic", seed: int | np.random.Generator | None = None
) -> np.ndarray:
    """Return the int64 indices of `count` particles (as many as there are weights), chosen in proportion to them.

    The weights may have any positive scale. `scheme` is "systematic", "stratified", "multinomial" or "residual".
    In a loop, pass one `np.random.Generator` as the `seed`. NumPy's global generator is never used.
    """
    if scheme not in SCHEMES:
        raise ValueError(f"there is no resampling scheme named {scheme!r}; choose from {', '.join(SCHEMES)}")
    return SCHEMES[scheme](weights, count, np.random.default_rng(seed).random)

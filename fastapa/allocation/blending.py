"""Keeping part of the budget equal, so that no target starves."""

import numpy as np

from fastapa.kernels.jit import inline


def checked_alpha(alpha: float) -> float:
    if not 0 <= alpha <= 1:
        raise ValueError(f"alpha must be from 0 to 1; got {alpha!r}")
    return alpha


@inline
def blend(shares: np.ndarray, alpha: float) -> None:
    """Turn needs on any scale into shares that sum to 1: a part `alpha` follows the needs, and the rest is equal."""
    top, total, equal = 0.0, 0.0, 1 / shares.size
    for i in range(shares.size):
        top = max(top, shares[i])
    for i in range(shares.size):
        shares[i] = shares[i] / top if top > 1e-300 else 1.0
        total += shares[i]
    for i in range(shares.size):
        shares[i] = alpha * shares[i] / total + (1 - alpha) * equal

"""The published rule."""

import numpy as np

from fastapa.kernels.jit import lean_kernel
from fastapa.plugin import Rule, Targets


@lean_kernel
def _variance(targets: Targets, parameters: np.ndarray, shares: np.ndarray) -> None:
    alpha, total = parameters[0], 0.0
    for i in range(shares.size):
        total += targets.variance[i]
    for i in range(shares.size):
        unreliability = targets.variance[i] / total if total > 0 else 1 / shares.size
        shares[i] = alpha * unreliability + (1 - alpha) / shares.size


class Variance(Rule):
    """The rule of Yano, Shibata and Ishii: a part `alpha` of the budget follows variance, and the rest is equal."""

    def __init__(self, alpha: float = 0.25) -> None:
        if not 0 <= alpha <= 1:
            raise ValueError(f"alpha must be from 0 to 1; got {alpha!r}")
        super().__init__(_variance, parameters=alpha)

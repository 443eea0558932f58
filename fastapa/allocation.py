"""The built-in allocation rules."""

from collections.abc import Callable

import numpy as np

from fastapa.kernels.jit import lean_kernel
from fastapa.plugin import Rule, Targets, hook


@lean_kernel
def _equal(targets: Targets, parameters: np.ndarray, shares: np.ndarray) -> None:
    for i in range(shares.size):
        shares[i] = 1.0


class Equal(Rule):
    """The same count for every target: a plain bootstrap filter for each."""

    def __init__(self) -> None:
        super().__init__(_equal)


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


@lean_kernel
def _surprise(targets: Targets, parameters: np.ndarray, shares: np.ndarray) -> None:
    for i in range(shares.size):
        alarm = max(min(targets.surprise[i], 10.0), 0.8 * targets.memory[i, 0])
        targets.memory[i, 0] = alarm
        shares[i] = np.exp(0.25 * alarm)


class Surprise(Rule):
    def __init__(self, pilot: float = 0.25) -> None:
        super().__init__(_surprise, pilot=pilot, memory=1)


@hook
def fastapa_allocation_rules() -> dict[str, Callable[..., Rule]]:
    return {"equal": Equal, "variance": Variance, "surprise": Surprise}

"""Rules that follow the variance of each target's estimate: the published one, and Neyman's."""

import numpy as np

from fastapa.allocation.blending import blend, checked_alpha
from fastapa.kernels.jit import lean_kernel
from fastapa.plugin import Rule, Targets

_KNOWN, _ALPHA, _LEAN = 0, 1, 2  # The online rule's memory. _LEAN is d log(share) / d alpha, in the last step.
_MOST_LEARNT = 0.75  # So that a learnt alpha leaves each target a quarter of an equal share.


@lean_kernel
def _variance(targets: Targets, parameters: np.ndarray, shares: np.ndarray) -> None:
    for i in range(shares.size):
        shares[i] = targets.variance[i]
    blend(shares, parameters[0])


@lean_kernel
def _online_variance(targets: Targets, parameters: np.ndarray, shares: np.ndarray) -> None:
    # The Monte Carlo variance of the last step's log-likelihood is about the sum of 1 / ESS, and each term falls
    # as 1 / share. Alpha takes a step down the gradient of that sum's logarithm.
    memory, known, alpha, loss, slope = targets.memory, 0.0, 0.0, 0.0, 0.0
    for i in range(shares.size):
        term = memory[i, _KNOWN] / max(targets.ess[i], 1.0)
        known, alpha = known + memory[i, _KNOWN], alpha + memory[i, _ALPHA]
        loss, slope = loss + term, slope + term * memory[i, _LEAN]
    alpha = alpha / known + parameters[1] * slope / loss if known else parameters[0]
    alpha = min(max(alpha, 0.0), _MOST_LEARNT)
    for i in range(shares.size):
        shares[i] = targets.variance[i]
    blend(shares, 1.0)
    for i in range(shares.size):
        excess = shares[i] - 1 / shares.size
        shares[i] = 1 / shares.size + alpha * excess
        memory[i, _KNOWN], memory[i, _ALPHA], memory[i, _LEAN] = 1.0, alpha, excess / shares[i]


class Variance(Rule):
    """The rule of Yano, Shibata and Ishii: a part `alpha` of the budget follows variance, and the rest is equal.

    With a `rate` above 0, `alpha` is only the start: it is tuned online, between 0 and 0.75, by steps of that size.
    """

    def __init__(self, alpha: float = 0.25, rate: float = 0.0) -> None:
        if not 0 <= rate <= 1:
            raise ValueError(f"rate must be from 0 to 1; got {rate!r}")
        if rate:
            super().__init__(_online_variance, parameters=[checked_alpha(alpha), rate], memory=3)
        else:
            super().__init__(_variance, parameters=checked_alpha(alpha))


def online_variance(alpha: float = 0.25, rate: float = 0.05) -> Rule:
    """The published rule, with its alpha tuned online."""
    return Variance(alpha, rate)


@lean_kernel
def _neyman(targets: Targets, parameters: np.ndarray, shares: np.ndarray) -> None:
    for i in range(shares.size):
        shares[i] = np.sqrt(targets.variance[i])
    blend(shares, parameters[0])


class Neyman(Rule):
    """A part `alpha` of the budget follows the standard deviation, which minimises the sum of variance / count."""

    def __init__(self, alpha: float = 0.5) -> None:
        super().__init__(_neyman, parameters=checked_alpha(alpha))

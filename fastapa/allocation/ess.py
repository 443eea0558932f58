"""Allocation by effective sample size."""

import numpy as np

from fastapa.allocation.blending import blend, checked_alpha
from fastapa.kernels.jit import lean_kernel
from fastapa.plugin import Rule, Targets

# A lost target has an ESS of 1 whatever it is given. Without a limit, its need would grow with its count.
_MOST_NEED = 32.0


@lean_kernel
def _ess(targets: Targets, parameters: np.ndarray, shares: np.ndarray) -> None:
    for i in range(shares.size):
        need = min(targets.last_count[i] / max(targets.ess[i], 1.0), _MOST_NEED)
        shares[i] = targets.memory[i, 0] = max(need, parameters[1] * targets.memory[i, 0])
    blend(shares, parameters[0])


class EffectiveSize(Rule):
    """A part `alpha` of the budget follows count / ESS, which evens out the targets' effective sample sizes.

    A target's need is remembered, and shrinks by the factor `decay` in each step.
    """

    def __init__(self, alpha: float = 0.5, decay: float = 0.8) -> None:
        if not 0 <= decay < 1:
            raise ValueError(f"decay must be at least 0 and below 1; got {decay!r}")
        super().__init__(_ess, parameters=[checked_alpha(alpha), decay], memory=1)

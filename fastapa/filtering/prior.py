"""What is believed of a target at its first step."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fastapa.kernels.jit import lean_kernel
from fastapa.plugin.arrays import numbers, square_root
from fastapa.plugin.contracts import Step


@dataclass(frozen=True, eq=False)
class Prior:
    """Weighted samples, each to be scattered by Gaussian noise. A plain Gaussian has one sample."""

    states: np.ndarray  #: (size, n)
    weights: np.ndarray  #: (n,), at most 1
    spread: np.ndarray  #: (size, noises): the covariance of the noise is `spread @ spread.T`

    def sample(self, rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Particles (n, size), at least `count` if there is any spread, and their weights."""
        copies = -(-count // len(self.weights)) if self.spread.size else 1
        states, weights = self.states.T.repeat(copies, 0), self.weights.repeat(copies).astype(np.float64)
        return states + rng.standard_normal(
            (len(states), self.spread.shape[1])
        ) @ self.spread.T, weights / weights.sum()

    def variance(self, components: int | None) -> float:
        """The summed variance of the first components."""
        spread, among = self.spread[:components], 0.0
        if len(self.weights) > 1:
            among = np.atleast_2d(np.cov(self.states[:components], aweights=self.weights, ddof=0)).trace()
        return float(np.vdot(spread, spread) + among)


@lean_kernel
def scatter(states: np.ndarray, noise: np.ndarray, step: Step, spread: np.ndarray) -> None:
    """The motion model of a first step."""
    for k in range(len(states)):
        for j in range(len(noise)):
            scale = spread[k * len(noise) + j]
            if scale:
                for i in range(states.shape[1]):
                    states[k, i] += scale * noise[j, i]


def make_prior(size: int, state: Any, sd: Any, covariance: Any, weights: Any) -> Prior:
    """Check a prior for states of `size` components: one `state`, or samples (n, size), with any spread."""
    states = numbers(state, "the prior's state")
    if states.ndim == 1 and size == 1 and len(states) > 1:
        states = states[:, None]
    states = np.atleast_2d(states)
    if states.ndim != 2 or states.shape[1] != size or not len(states):
        raise ValueError(
            f"the motion model's state has {size} components, so the prior must have shape ({size},), "
            f"or (samples, {size}); got {np.shape(state)}"
        )
    if sd is not None and covariance is not None:
        raise ValueError("give the prior an sd or a covariance, not both")
    if covariance is not None:
        spread = np.ascontiguousarray(square_root(covariance, "the prior's covariance"))
        if len(spread) != size:
            raise ValueError(f"the prior's covariance must have shape ({size}, {size}); got {spread.shape}")
    elif sd is not None:
        deviations = numbers(sd, "the prior's sd", least=0).squeeze()
        if deviations.shape not in ((), (size,)):
            raise ValueError(f"the prior's sd must be one number, or {size}; got shape {deviations.shape}")
        spread = np.zeros((size, size))
        spread.flat[:: size + 1] = deviations
    else:
        spread = np.empty((size, 0))
    if weights is None:
        return Prior(states.T.copy(), np.ones(len(states), np.float32), spread)
    shares = numbers(weights, "the prior's weights", least=0)
    if shares.shape != (len(states),) or not shares.any():
        raise ValueError(f"the prior's weights must be {len(states)} numbers, one for each sample, and not all 0")
    return Prior(states.T.copy(), (shares / shares.max()).astype(np.float32), spread)

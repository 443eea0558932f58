"""A sensor that now and then reports something other than its target."""

from collections.abc import Callable

import numpy as np

from fastapa.plugin import Likelihood, Step, hook, kernel


@kernel
def weigh(states: np.ndarray, observation: np.ndarray, step: Step, parameters: np.ndarray, out: np.ndarray) -> None:
    noise, rate, extent = parameters[0], parameters[1], parameters[2]
    false = np.log(rate)
    out[:] = np.log(1 - rate)
    for k in range(observation.size):
        if not np.isnan(observation[k]):
            false -= np.log(extent)
            for i in range(out.size):
                out[i] -= ((states[k, i] - observation[k]) / noise) ** 2 / 2 + np.log(noise * np.sqrt(2 * np.pi))
    for i in range(out.size):
        out[i] = np.logaddexp(out[i], false)


def clutter(noise: float = 1.0, rate: float = 0.1, extent: float = 100.0) -> Likelihood:
    """As `Gaussian(noise)`, but a share `rate` of readings fall anywhere in a region that is `extent` on a side."""
    if not (0 < noise < np.inf and 0 < extent < np.inf and 0 < rate < 1):
        raise ValueError(f"noise and extent must be above 0, and rate between 0 and 1; got {noise}, {extent}, {rate}")
    return Likelihood(weigh, parameters=[noise, rate, extent])


@hook
def fastapa_likelihoods() -> dict[str, Callable[..., Likelihood]]:
    return {"clutter": clutter}

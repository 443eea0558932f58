"""The motion model and likelihood with which the particle filter follows a box's centre."""

import numpy as np

from fastapa.plugin import Likelihood, Motion, Step, kernel

PUSH, DRAG = 2, 3
"""A target's control is a shift in x and y, the standard deviation of its acceleration, and its drag."""


@kernel
def _move(states: np.ndarray, noise: np.ndarray, step: Step, parameters: np.ndarray) -> None:
    dt, push, keep = step.dt, step.control[PUSH] * np.sqrt(step.dt), 1 / (1 + step.control[DRAG] * step.dt)
    for axis in range(2):
        for i in range(states.shape[1]):
            states[axis + 2, i] = keep * states[axis + 2, i] + push * noise[axis, i]
            states[axis, i] += dt * states[axis + 2, i] + step.control[axis]


@kernel
def _weigh(states: np.ndarray, observation: np.ndarray, step: Step, parameters: np.ndarray, out: np.ndarray) -> None:
    """An observation is the chosen peak's x and y, and the standard deviation of its error."""
    x, y, precision = observation[0], observation[1], 1 / observation[2] ** 2
    constant = np.log(precision / (2 * np.pi))
    for i in range(out.size):
        out[i] = constant - 0.5 * precision * ((states[0, i] - x) ** 2 + (states[1, i] - y) ** 2)


MOTION = Motion(_move, size=4, noises=2, names=("x", "y", "vx", "vy"))
LIKELIHOOD = Likelihood(_weigh, size=3, reads=2)

"""The coordinated turn: a target keeps its speed, and turns at a rate that wanders."""

from collections.abc import Callable

import numpy as np

from fastapa.plugin import Motion, Step, hook, kernel


@kernel
def move(states: np.ndarray, noise: np.ndarray, step: Step, levels: np.ndarray) -> None:
    dt = step.dt
    kick, swerve = levels[0] * np.sqrt(dt), levels[1] * np.sqrt(dt)
    for i in range(states.shape[1]):
        half = states[4, i] * dt / 2
        halfway = complex(np.cos(half), np.sin(half))
        # The chord of the arc lies along the heading halfway through the turn.
        velocity = complex(states[2, i], states[3, i]) * halfway
        chord = velocity * (dt * halfway.imag / half if abs(half) > 1e-8 else dt)
        change = kick * complex(noise[0, i], noise[1, i])
        shift = chord + change * (dt / 2) + complex(noise[2, i], noise[3, i]) * (dt * kick / np.sqrt(12.0))
        velocity = velocity * halfway + change
        states[0, i] += shift.real
        states[1, i] += shift.imag
        states[2, i], states[3, i] = velocity.real, velocity.imag
        states[4, i] += swerve * noise[4, i]


def coordinated_turn(noise: float = 1.0, turn_noise: float = 0.01) -> Motion:
    """The state is x, y, vx, vy and the turn rate, in radians anticlockwise for each unit of time.

    `noise` is that of `ConstantVelocity`. The turn rate gains the variance `turn_noise² · dt`.
    """
    if not (0 <= noise < np.inf and 0 <= turn_noise < np.inf):
        raise ValueError(f"noise and turn_noise must be at least 0; got {noise!r} and {turn_noise!r}")
    names = "x", "y", "vx", "vy", "turn_rate"
    return Motion(move, parameters=[noise, turn_noise], size=5, noises=5, dims=2, names=names)


@hook
def fastapa_motion_models() -> dict[str, Callable[..., Motion]]:
    return {"coordinated-turn": coordinated_turn}

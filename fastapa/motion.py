"""The built-in motion models."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fastapa.kernels.jit import kernel, lean_kernel
from fastapa.plugin import Motion, Step, hook
from fastapa.plugin.arrays import numbers


def _per_axis(dims: int, noise: Any) -> np.ndarray:
    if not isinstance(dims, int | np.integer) or not 1 <= dims <= 1000:
        raise ValueError(f"dims must be a whole number from 1 to 1000; got {dims!r}")
    levels = numbers(noise, "the motion's noise", least=0).ravel()
    if len(levels) not in (1, dims):
        raise ValueError(f"the motion's noise must be one number, or one for each of {dims} axes; got {len(levels)}")
    return np.broadcast_to(levels, dims)


def _axes(dims: int) -> tuple[str, ...]:
    return tuple("xyz"[:dims]) if dims <= 3 else tuple(f"x{axis}" for axis in range(dims))


def _phase(dims: int) -> tuple[str, ...]:
    return *_axes(dims), *(f"v{axis}" for axis in _axes(dims))


@lean_kernel
def _constant_velocity(states: np.ndarray, noise: np.ndarray, step: Step, levels: np.ndarray) -> None:
    dims, dt = levels.size, step.dt
    for k in range(dims):
        kick = levels[k] * np.sqrt(dt)
        push = step.control[k] * dt if k < step.control.size else 0.0
        for i in range(states.shape[1]):
            change = push + kick * noise[k, i]
            states[k, i] += dt * (states[dims + k, i] + change / 2 + kick / np.sqrt(12.0) * noise[dims + k, i])
            states[dims + k, i] += change


class ConstantVelocity(Motion):
    """Positions, then velocities, driven by white-noise acceleration. A control input is a known acceleration.

    Each axis gains the covariance `noise² · [[dt³/3, dt²/2], [dt²/2, dt]]`. `noise` may differ by axis.
    """

    def __init__(self, dims: int = 2, noise: Any = 1.0) -> None:
        levels, names = _per_axis(dims, noise), _phase(dims)
        super().__init__(
            _constant_velocity, parameters=levels, size=2 * dims, noises=2 * dims, inputs=dims, dims=dims, names=names
        )


@lean_kernel
def _random_walk(states: np.ndarray, noise: np.ndarray, step: Step, levels: np.ndarray) -> None:
    for k in range(levels.size):
        kick = levels[k] * np.sqrt(step.dt)
        push = step.control[k] * step.dt if k < step.control.size else 0.0
        for i in range(states.shape[1]):
            states[k, i] += push + kick * noise[k, i]


class RandomWalk(Motion):
    """Each axis gains the variance `noise² · dt`. A control input is a known velocity."""

    def __init__(self, dims: int = 2, noise: Any = 1.0) -> None:
        super().__init__(
            _random_walk, parameters=_per_axis(dims, noise), size=dims, noises=dims, inputs=dims, names=_axes(dims)
        )


@kernel
def _linear(states: np.ndarray, noise: np.ndarray, step: Step, matrices: np.ndarray) -> None:
    size, count = states.shape
    terms, before = matrices.size // size, states.copy()
    for k in range(size):
        row, push = matrices[k * terms : (k + 1) * terms], 0.0
        for j in range(min(step.control.size, terms - size - len(noise))):
            push += row[size + len(noise) + j] * step.control[j]
        for i in range(count):
            states[k, i] = push
        for j in range(size):
            factor = row[j]
            for i in range(count if factor else 0):
                states[k, i] += factor * before[j, i]
        for j in range(len(noise)):
            factor = row[size + j]
            for i in range(count if factor else 0):
                states[k, i] += factor * noise[j, i]


def _columns(value: Any, what: str, size: int) -> np.ndarray:
    """A matrix with `size` rows. One number stands for that multiple of the identity, and a vector for a diagonal."""
    matrix = numbers(value, what)
    if matrix.ndim < 2 and matrix.size in (1, size):
        return np.eye(size) * matrix
    if matrix.ndim != 2 or len(matrix) != size:
        raise ValueError(f"{what} must be a matrix with {size} rows, as the transition has; got shape {matrix.shape}")
    return matrix


class LinearGaussian(Motion):
    """`x = transition @ x + noise @ e + control @ u`, for a standard normal `e` and the step's control input `u`.

    It has no `dt`, and refuses uneven steps.
    """

    def __init__(self, transition: Any = ((1.0,),), noise: Any = 1.0, control: Any = None) -> None:
        square = np.atleast_2d(numbers(transition, "the transition"))
        if square.ndim != 2 or square.shape[0] != square.shape[1]:
            raise ValueError(f"the transition must be a square matrix; got shape {square.shape}")
        size = len(square)
        shaping = _columns(noise, "the motion's noise", size)
        steering = np.empty((size, 0)) if control is None else _columns(control, "the control matrix", size)
        matrices = np.hstack([square, shaping, steering])
        super().__init__(
            _linear, parameters=matrices, size=size, noises=shaping.shape[1], inputs=steering.shape[1], even_steps=True
        )


@lean_kernel
def _oscillator(states: np.ndarray, noise: np.ndarray, step: Step, parameters: np.ndarray) -> None:
    omega, dims = parameters[0], parameters.size - 2
    cos, sin = np.cos(omega * step.dt), np.sin(omega * step.dt)
    for k in range(dims):
        kick = parameters[2 + k] * np.sqrt(step.dt / parameters[1])
        for i in range(states.shape[1]):
            x, v = states[k, i], states[dims + k, i]
            states[k, i] = cos * x + sin / omega * v + kick * noise[k, i]
            states[dims + k, i] = cos * v - omega * sin * x


class Oscillator(Motion):
    """The harmonic oscillator of Yano, Shibata and Ishii: positions, then velocities, at the angular frequency `omega`.

    A position gains noise of deviation `noise` over a `dt` of `interval`. The paper steps by `dt=0.05`.
    """

    def __init__(self, dims: int = 1, noise: Any = 0.1, omega: float = 2 * np.pi, interval: float = 0.05) -> None:
        if not (0 < omega < np.inf and 0 < interval < np.inf):
            raise ValueError(f"omega and interval must be above 0; got {omega!r} and {interval!r}")
        parameters = [omega, interval, *_per_axis(dims, noise)]
        super().__init__(
            _oscillator, parameters=parameters, size=2 * dims, noises=dims, inputs=0, dims=dims, names=_phase(dims)
        )


@hook
def fastapa_motion_models() -> dict[str, Callable[..., Motion]]:
    return {
        "constant-velocity": ConstantVelocity,
        "random-walk": RandomWalk,
        "linear-gaussian": LinearGaussian,
        "oscillator": Oscillator,
    }

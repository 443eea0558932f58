import numpy as np
import pytest
from scipy.linalg import expm

from fastapa.motion import ConstantVelocity, LinearGaussian, Oscillator, RandomWalk
from fastapa.plugin import Step
from tests import exact


def matrices(motion, dt, inputs):
    """The transition, noise covariance and control matrix of a linear model, from its responses to unit vectors."""

    def moved(states, noise, control):
        motion.function(states, noise.astype(np.float32), Step(float(dt), 0.0, control, 0), motion.parameters)
        return states

    size, noises, none = motion.size, motion.noises, np.empty(0)
    root = moved(np.zeros((size, noises)), np.eye(noises), none)
    steering = [moved(np.zeros((size, 1)), np.zeros((noises, 1)), unit) for unit in np.eye(inputs)]
    return moved(np.eye(size), np.zeros((noises, size)), none), root @ root.T, np.hstack(steering)


@pytest.mark.parametrize("dt", [0, 0.01, 1, 37.5])
@pytest.mark.parametrize(("dims", "noise"), [(1, 0.3), (2, 0), (3, [0.1, 2, 5]), (5, 1)])
@pytest.mark.parametrize(
    ("model", "twin"), [(ConstantVelocity, exact.constant_velocity), (RandomWalk, exact.random_walk)]
)
def test_the_stated_matrices(model, twin, dims, noise, dt):
    for got, wanted in zip(matrices(model(dims, noise), dt, dims), twin(dims, noise)(dt), strict=True):
        np.testing.assert_allclose(got, wanted, rtol=1e-12)


def test_linear_gaussian_takes_matrices_of_any_width():
    transition, noise, control = (np.random.default_rng(width).normal(size=(3, width)) for width in (3, 2, 4))
    found = matrices(LinearGaussian(transition, noise, control), 1, 4)
    for got, wanted in zip(found, (transition, noise @ noise.T, control), strict=True):
        np.testing.assert_allclose(got, wanted)


@pytest.mark.parametrize(("noise", "variances"), [(2, [4, 4]), ([1, 3], [1, 9])])
def test_linear_gaussian_takes_numbers_for_a_diagonal(noise, variances):
    np.testing.assert_allclose(matrices(LinearGaussian(np.eye(2), noise), 1, 1)[1], np.diag(variances))


@pytest.mark.parametrize("dt", [0.05, 0.3])
def test_the_oscillator_solves_its_equation(dt):
    transition, covariance, _ = matrices(Oscillator(2, noise=0.1, omega=3), dt, 1)
    np.testing.assert_allclose(transition, np.kron(expm(np.array([[0, 1], [-9, 0]]) * dt), np.eye(2)))
    np.testing.assert_allclose(covariance, np.diag([1, 1, 0, 0]) * 0.01 * dt / 0.05)


@pytest.mark.parametrize(
    ("model", "arguments", "message"),
    [
        (ConstantVelocity, (0,), "dims must be"),
        (ConstantVelocity, (2.5,), "dims must be"),
        (ConstantVelocity, (2, -1), "at least 0"),
        (RandomWalk, (2, np.nan), "must be finite"),
        (RandomWalk, (2, "much"), "real numbers"),
        (RandomWalk, (2, [1, 2, 3]), "one for each of 2 axes"),
        (LinearGaussian, ([[1, 2]],), "square"),
        (LinearGaussian, (np.eye(2), np.eye(3)), "2 rows"),
        (Oscillator, (1, 0.1, 0), "above 0"),
    ],
)
def test_bad_settings(model, arguments, message):
    with pytest.raises(ValueError, match=message):
        model(*arguments)

import itertools

import numpy as np
import pytest
from scipy import stats

from fastapa.likelihood import Gaussian, LinearSensor, RangeBearing, StudentT
from fastapa.plugin import Step

STEP = Step(1.0, 0.0, np.empty(0), 0)
STATES = np.random.default_rng(0).normal(0, 5, (4, 101))
MATRIX = np.random.default_rng(1).normal(size=(3, 4))
COVARIANCE = np.array([[2, 0.5, -1], [0.5, 1, 0.2], [-1, 0.2, 3]])
LEVELS = np.array([0.5, 2, 30])
# Each likelihood, with its matrix, the shape of its errors, and their degrees of freedom.
LINEAR = {
    "gaussian": (Gaussian(2), np.eye(3, 4), 4 * np.eye(3), np.inf),
    "gaussian by coordinate": (Gaussian(LEVELS), np.eye(3, 4), np.diag(LEVELS**2), np.inf),
    "student": (StudentT(2), np.eye(3, 4), 4 * np.eye(3), 4),
    "cauchy": (StudentT(LEVELS, degrees=1), np.eye(3, 4), np.diag(LEVELS**2), 1),
    "sensor": (LinearSensor(MATRIX, LEVELS), MATRIX, np.diag(LEVELS**2), np.inf),
    "correlated sensor": (LinearSensor(MATRIX, covariance=COVARIANCE), MATRIX, COVARIANCE, np.inf),
}


def densities(likelihood, observation, states=STATES):
    out = np.full(states.shape[1], np.nan)
    likelihood.function(states, np.array(observation, float), STEP, likelihood.parameters, out)
    return out


def samples(likelihood, state, size):
    noise, out = np.random.default_rng(0).standard_normal((size, 5000), np.float32), np.empty((size, 5000))
    likelihood.sampler(np.repeat(state[:, None], 5000, 1), noise, STEP, likelihood.parameters, out)
    return out


@pytest.mark.parametrize("name", LINEAR)
@pytest.mark.parametrize("observation", [[1.0, -2, 3], [1e4, 0, -1e6]])
def test_densities_are_scipys_whichever_coordinates_are_seen(name, observation):
    likelihood, matrix, shape, degrees = LINEAR[name]
    for seen in filter(np.any, map(np.array, itertools.product([True, False], repeat=3))):
        errors = stats.multivariate_t(shape=shape[seen][:, seen], df=degrees)
        wanted = errors.logpdf((observation - STATES.T @ matrix.T)[:, seen])
        np.testing.assert_allclose(densities(likelihood, np.where(seen, observation, np.nan)), wanted, rtol=1e-8)


@pytest.mark.parametrize("name", LINEAR)
def test_samples_follow_the_density(name):
    likelihood, matrix, shape, degrees = LINEAR[name]
    errors = samples(likelihood, STATES[:, 0], 3) - matrix @ STATES[:, :1]
    white = np.linalg.solve(np.linalg.cholesky(shape), errors)
    assert all(stats.kstest(row, stats.t(degrees).cdf).pvalue > 0.001 for row in white)
    lengths = stats.chi2(3, scale=1 / 3) if degrees == np.inf else stats.f(3, degrees)
    assert stats.kstest((white**2).mean(0), lengths.cdf).pvalue > 0.001


@pytest.mark.parametrize("observation", [[5, 0.3], [5, np.pi], [5, -np.pi], [5, 20], [np.nan, -3.1], [5, np.nan]])
def test_range_and_bearing_with_angles_wrapped(observation):
    offset = STATES[0] - 1 + 1j * (STATES[1] + 2)
    turn = (np.angle(offset) - observation[1] + np.pi) % (2 * np.pi) - np.pi
    wanted = np.nansum([stats.norm.logpdf(abs(offset), observation[0], 2), stats.norm.logpdf(turn, 0, 0.01)], 0)
    np.testing.assert_allclose(densities(RangeBearing((2, 0.01), sensor=(1, -2)), observation), wanted, rtol=1e-6)


def test_a_particle_on_the_sensor_has_a_density():
    assert np.isfinite(densities(RangeBearing(), [1, 1], np.zeros((2, 3)))).all()


def test_range_and_bearing_samples_straddle_the_wrap():
    distance, bearing = samples(RangeBearing((2, 0.1), sensor=(10, 5)), np.array([-90.0, 5]), 2)
    assert stats.kstest(distance, stats.norm(100, 2).cdf).pvalue > 0.001 and (abs(bearing) <= np.pi).all()
    assert stats.kstest(bearing % (2 * np.pi), stats.norm(np.pi, 0.1).cdf).pvalue > 0.001


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        (Gaussian, {"noise": 0}, "above 0"),
        (Gaussian, {"noise": np.eye(2) + 1}, "one for each coordinate"),
        (Gaussian, {"noise": np.inf}, "finite"),
        (StudentT, {"degrees": 0}, "degrees must be"),
        (RangeBearing, {"noise": 1}, r"\(range, bearing\)"),
        (LinearSensor, {"matrix": np.eye(2), "covariance": np.ones((2, 2))}, "singular"),
        (LinearSensor, {"matrix": np.eye(2), "covariance": [[1, 2], [2, 1]]}, "positive semi-definite"),
        (LinearSensor, {"matrix": np.eye(2), "covariance": np.eye(3)}, "3 coordinates"),
    ],
)
def test_bad_settings(model, settings, message):
    with pytest.raises(ValueError, match=message):
        model(**settings)

import numpy as np
import pytest

from fastapa import ParticleFilter, fit, simulate
from fastapa.likelihood import Gaussian, RangeBearing, StudentT
from fastapa.motion import ConstantVelocity, LinearGaussian, Oscillator, RandomWalk
from fastapa.plugin import Likelihood, Motion
from tests import exact
from tests.filters import MOTION, START, START_SD, planar, scene


def test_states_and_observations_have_the_models_moments():
    times, controls = [0, 0.5, 3], np.array([[9.0, 9], [1, 0], [0, -2]])
    firsts = np.tile(START, (40_000, 1))
    truth, seen = simulate(ConstantVelocity(2, 0.3), Gaussian([1, 2]), firsts, times=times, controls=controls, seed=0)
    wanted = exact.kalman(MOTION, np.eye(2), START, np.zeros((4, 4)), np.full((3, 2), np.nan), times, controls=controls)
    np.testing.assert_allclose(truth.mean(1), wanted.mean, atol=0.02)
    np.testing.assert_allclose([np.cov(states.T) for states in truth], wanted.covariance, atol=0.02)
    np.testing.assert_allclose((seen - truth[..., :2]).std(1), [[1, 2]] * 3, rtol=0.02)


def test_a_seed_fixes_the_draws():
    first, again, other = (simulate("random-walk", "gaussian", [0, 0], 5, seed=seed)[1] for seed in (1, 1, 2))
    assert first.shape == (5, 1, 2) and (first == again).all() and (first != other).all()


def test_a_model_sees_the_same_steps_as_in_the_filter():
    def move(states, noise, step, parameters):
        states += step.time + step.dt * step.control[0] + 100 * step.target

    motion, times, controls = Motion(move, size=1, noises=0), [2, 3, 7], np.arange(6.0).reshape(3, 2, 1)
    truth, seen = simulate(motion, Gaussian(), [[0], [5]], times=times, controls=controls)
    pf = ParticleFilter(motion, Gaussian(), 100)
    pf.add(0), pf.add(5)
    np.testing.assert_allclose(pf.run(seen, times, controls=controls).mean, truth)


@pytest.mark.parametrize(
    ("motion", "likelihood"),
    [
        (ConstantVelocity(2, 0.3), StudentT(1.0, degrees=3)),
        (ConstantVelocity(2, 0.3), RangeBearing((1, 0.03), sensor=(40, 0))),  # The bearings straddle ±π.
        (Oscillator(2, 0.1, omega=0.7), Gaussian(1.0)),
    ],
)
def test_the_filter_is_calibrated_on_its_own_models_data(motion, likelihood):
    truth, seen = simulate(motion, likelihood, np.random.default_rng(0).normal(START, START_SD, (100, 4)), 10, seed=1)
    history = planar(100, 200_000, motion=motion, likelihood=likelihood).run(seen)
    assert np.mean((history.mean - truth) ** 2 / history.variance) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"likelihood": Likelihood(print)}, "no sampler"),
        ({"steps": None}, "steps or times"),
        ({"steps": -1}, "steps must be"),
        ({"steps": 2.5}, "steps must be"),
        ({"first": [0, 0, 0]}, r"shape \(targets, 2\)"),
        ({"coordinates": 3}, "all that is observed"),
        ({"steps": None, "times": [1, 0]}, "backwards"),
        ({"steps": None, "times": [0, 1, 3], "motion": LinearGaussian(np.eye(2))}, "even"),
    ],
)
def test_mistakes_in_simulating(changes, message):
    with pytest.raises(ValueError, match=message):
        simulate(**{"motion": RandomWalk(2), "likelihood": Gaussian(), "first": [0, 0], "steps": 5} | changes)


def build(motion=0.3, sensor=1.0):
    return planar(5, 5000, motion=ConstantVelocity(2, motion), likelihood=Gaussian(sensor), seed=None)


@pytest.mark.parametrize("start", [{"motion": 3, "sensor": 0.1}, {"motion": 0.03, "sensor": 10}, {"sensor": 0.1}])
def test_fitting_recovers_the_noise_from_ten_times_off(start):
    times = np.random.default_rng(0).uniform(0.5, 1.5, 50).cumsum()
    found = fit(build, scene(5, times), start, times=times)
    assert found.parameters == pytest.approx({name: {"motion": 0.3, "sensor": 1}[name] for name in start}, rel=0.2)


def test_fitting_is_repeatable():
    assert fit(build, scene(5)[:5], {"sensor": 1}) == fit(build, scene(5)[:5], {"sensor": 1})


@pytest.mark.parametrize("start", [{}, {"sensor": 0}, {"sensor": np.nan}])
def test_fitting_needs_a_positive_start(start):
    with pytest.raises(ValueError, match="above 0"):
        fit(build, scene(5), start)


@pytest.mark.parametrize("start", [0.1, 0.95])
def test_fitting_a_steep_parameter_that_has_an_upper_limit(start):
    seen = simulate(LinearGaussian([[0.95]]), Gaussian(1.0), [0], 300, seed=0)[1]

    def stationary(rho):
        pf = ParticleFilter(LinearGaussian([[rho]]), Gaussian(1.0), 3000)
        pf.add(0, covariance=1 / (1 - rho**2))  # It is refused above 1.
        return pf

    def exactly(rho):
        return exact.kalman(lambda dt: (rho * np.eye(1), 1, None), 1, 0, 1 / (1 - rho**2), seen).log_likelihood.sum()

    found = fit(stationary, seen, {"rho": start}).parameters["rho"]
    assert exactly(found) > max(map(exactly, [0.9, 0.92, 0.94, 0.96, 0.98])) - 1
    with pytest.raises(ValueError, match="positive semi-definite"):
        fit(stationary, seen, {"rho": 2})


def test_fitting_says_when_nothing_explains_the_observations():
    never = Likelihood(lambda states, observation, step, parameters, out: out.fill(-np.inf))
    with pytest.raises(ValueError, match="impossible"):
        fit(lambda noise: planar(1, likelihood=never), [[0, 0]], {"noise": 1})

"""Every feature that has an exact answer, against a Kalman filter."""

import numpy as np
import pytest
from scipy import special, stats

from fastapa import ParticleFilter
from fastapa.likelihood import Gaussian, LinearSensor
from fastapa.motion import ConstantVelocity, LinearGaussian, RandomWalk
from fastapa.plugin import Likelihood, Motion
from tests import exact
from tests.filters import MOTION, START, START_SD, assert_near, both_rules, planar, scene, twin

pytestmark = both_rules
MANY = 60_000  # For each target.
UNEVEN = np.random.default_rng(0).choice([0, 0.1, 0.5, 1, 2.5], 20).cumsum()
FIRST = np.s_[:, 0]


@pytest.mark.parametrize("resample_below", [0.2, 0.5, 1.0])
def test_uneven_steps_and_missing_coordinates(rule, resample_below):
    seen = scene(3, UNEVEN)
    seen[0, 0] = seen[4:8, 1] = seen[::2, 2, 0] = seen[::3, 2, 1] = np.nan
    history = planar(3, 3 * MANY, resample_below=resample_below, **rule).run(seen, UNEVEN)
    for target in range(3):
        assert_near(history, np.s_[:, target], twin(seen[:, target], UNEVEN))
    assert not history.log_likelihood[np.isnan(seen).all(2)].any()


def test_each_target_may_have_its_own_times(rule):
    times = np.column_stack([UNEVEN, 100 + np.arange(20) / 3])
    seen = np.hstack([scene(1, each) for each in times.T])
    history = planar(2, 2 * MANY, **rule).run(seen, times)
    for target in range(2):
        assert_near(history, np.s_[:, target], twin(seen[:, target], times[:, target]))


@pytest.mark.parametrize("smooth", [False, True])
def test_a_long_table_in_any_order(rule, smooth):
    tracks = [np.arange(20.0), 7 + np.arange(12) / 2, np.array([3.0])]
    ids, times = np.repeat([0, 1, 2], [20, 12, 1]), np.concatenate(tracks)
    seen, order = np.vstack([scene(1, each)[:, 0] for each in tracks]), np.random.default_rng(0).permutation(33)
    history = planar(4, 4 * MANY, **rule).run(seen[order], times[order], ids=ids[order], smooth=smooth)
    for target in range(3):
        wanted = twin(seen[ids == target], tracks[target], smooth=smooth)
        assert_near(history, order.argsort()[ids == target], wanted, 0.15 if smooth else 0.05)


def test_a_fixed_lag_looks_no_further(rule):
    seen = scene(1)[:, 0]
    smoothed = planar(1, MANY, **rule).run(seen, smooth=1).mean[:, 0]
    wanted = [twin(seen[: step + 2], smooth=True).mean[step] for step in range(20)]
    assert np.sqrt(np.mean((smoothed - wanted) ** 2)) < 0.03


def test_controls(rule):
    controls = np.random.default_rng(0).normal(size=(20, 2))
    pushed = (
        twin(np.full((20, 2), np.nan), UNEVEN, controls=controls).mean - twin(np.full((20, 2), np.nan), UNEVEN).mean
    )
    seen = scene(1, UNEVEN)[:, 0] + pushed[:, :2]
    history = planar(1, MANY, **rule).run(seen, UNEVEN, controls=controls)
    assert_near(history, FIRST, twin(seen, UNEVEN, controls=controls))


def test_a_general_linear_model(rule):
    transition, root, steering = np.array([[0.9, 0.3], [-0.2, 0.8]]), np.array([[0.5], [0.3]]), np.array([[1.0], [2]])
    matrix, errors = np.array([[1, 1], [0, 2], [1, -1]]), np.array([[2, 0.5, -1], [0.5, 1, 0.2], [-1, 0.2, 3]])
    prior, (seen, controls) = [[2, 1], [1, 1]], np.hsplit(np.random.default_rng(0).normal(0, 0.3, (20, 4)), [3])
    seen[::3, 1] = np.nan
    motion, likelihood = LinearGaussian(transition, root, steering), LinearSensor(matrix, covariance=errors)
    pf = ParticleFilter(motion, likelihood, MANY, seed=0, **rule)
    pf.add([1, 0], covariance=prior)
    model = lambda dt: (transition, root @ root.T, steering)  # noqa: E731
    wanted = exact.kalman(model, errors, [1, 0], prior, seen, matrix=matrix, controls=controls)
    assert_near(pf.run(seen, controls=controls), FIRST, wanted)


def test_parameters_that_change_in_time(rule):
    def move(states, noise, step, parameters):
        states += step.time * parameters * noise

    def weigh(states, observation, step, parameters, out):
        out[:] = stats.norm.logpdf(observation - step.control, states[0])

    pf = ParticleFilter(Motion(move, size=1, noises=1, parameters=0.1), Likelihood(weigh), MANY, seed=0, **rule)
    pf.add(0, sd=1)
    seen, offsets, levels = np.sin(np.arange(10)), np.arange(10.0), iter(np.arange(1, 10) / 10)
    wanted = exact.kalman(lambda dt: (np.eye(1), next(levels) ** 2, None), 1, 0, 1, seen)
    assert_near(pf.run(seen + offsets, controls=offsets), FIRST, wanted)


def test_targets_with_models_and_priorities_of_their_own(rule):
    pf, seen = planar(1, 3 * MANY, **rule), scene(2)
    pf.add(0.0, sd=2, motion=RandomWalk(1, 2.0), likelihood=Gaussian(3.0), priority=0.5)
    seen[:, 1, 1] = np.nan
    history = pf.run(seen)
    assert_near(history, FIRST, twin(seen[:, 0]))
    assert_near(history, np.s_[:, 1], exact.kalman(exact.random_walk(1, 2.0), 9, 0, 4, seen[:, 1, 0]))
    assert np.isnan(history.mean[:, 1, 1:]).all() and history.counts[:, 0].mean() > 1.3 * history.counts[:, 1].mean()


def _weighted():
    states = np.random.default_rng(0).normal(START, 1.5 * START_SD, (4 * MANY, 4))
    ratios = stats.norm.pdf(states, START, START_SD) / stats.norm.pdf(states, START, 1.5 * START_SD)
    return {"state": states, "weights": ratios.prod(1)}


PRIORS = {
    "covariance": lambda: {"state": START, "covariance": np.diag(START_SD**2)},
    "samples": lambda: {"state": np.random.default_rng(0).normal(START, START_SD, (MANY // 2, 4))},
    "weighted samples": _weighted,
    "function": lambda: {"state": lambda rng, n: rng.normal(START, START_SD, (n, 4))},
    "blurred samples": lambda: {
        "state": np.random.default_rng(0).normal(START, 0.6 * START_SD, (9000, 4)),
        "sd": 0.8 * START_SD,
    },
}


@pytest.mark.parametrize("name", PRIORS)
def test_each_way_to_give_a_prior(rule, name):
    pf, seen = planar(0, MANY, **rule), scene(1)[:6, 0]
    pf.add(**PRIORS[name]())
    np.testing.assert_allclose(pf.covariance(0), np.diag(START_SD**2), atol=0.03)
    assert_near(pf.run(seen), FIRST, twin(seen))


def test_a_prior_with_two_modes_and_nothing_moves_before_the_first_step(rule):
    pf = ParticleFilter(RandomWalk(1, 100.0), Gaussian(1.0), MANY, seed=0, **rule)
    pf.add([-1.0, 1.0], weights=[3, 1])
    estimate, terms = pf.step(0.8, dt=50.0), stats.norm.logpdf(0.8, [-1, 1]) + np.log([0.75, 0.25])
    assert estimate.mean[0, 0] == pytest.approx(special.softmax(terms) @ [-1, 1], abs=0.01)
    assert estimate.log_likelihood[0] == pytest.approx(special.logsumexp(terms), abs=0.01)


@pytest.mark.parametrize("smooth", [False, True])
def test_covariances_and_quantiles(rule, smooth):
    pf, seen, levels = planar(2, 2 * MANY, **rule), scene(2)[:8], [0.1, 0.5, 0.8]
    history, wanted = pf.run(seen, smooth=smooth, covariance=True, quantiles=levels), twin(seen[:, 1], smooth=smooth)
    np.testing.assert_allclose(history.covariance[:, 1], wanted.covariance, atol=0.05)
    np.testing.assert_allclose(history.quantiles[:, 1], exact.quantiles(wanted, levels), atol=0.08)
    np.testing.assert_allclose(pf.covariance(1), history.covariance[-1, 1], atol=1e-5)
    np.testing.assert_allclose(pf.quantiles(1, levels), history.quantiles[-1, 1], atol=1e-3)
    states, weights = pf.particles(1)
    assert len(states) == history.counts[-1, 1] and 1 / (weights @ weights) == pytest.approx(history.ess[-1, 1], 1e-4)
    np.testing.assert_allclose(weights @ states, history.mean[-1, 1], atol=1e-4)


def test_prediction(rule):
    pf, seen = planar(1, MANY, **rule), scene(1)[:10, 0]
    pf.run(seen)
    controls = np.outer(np.arange(14) >= 10, [1, -2])
    wanted = twin(np.vstack([seen, np.full((4, 2), np.nan)]), np.r_[:10, 9.5:11.1:0.5], controls=controls)
    assert_near(pf.predict(0.5, steps=4, control=[1, -2]), FIRST, exact.Exact(*(part[10:] for part in wanted)))
    assert_near(pf.predict(2, control=[1, -2]), np.s_[:], exact.Exact(*(part[13:] for part in wanted)))


def test_targets_that_come_and_go_and_a_budget_that_changes(rule):
    pf, seen = planar(2, 2 * MANY, **rule), scene(3)
    pf.run(seen[:10, :2])
    pf.remove(0)
    assert pf.add(START, sd=START_SD) == 2 and pf.ids == [1, 2]
    pf.budget = 3 * MANY
    history = pf.run(np.stack([seen[10:, 1], seen[:10, 2]], 1))
    assert_near(history, FIRST, exact.Exact(*(part[10:] for part in twin(seen[:, 1]))))
    assert_near(history, np.s_[:, 1], twin(seen[:10, 2]))
    pf.reset(2, START, sd=START_SD)
    assert_near(pf.run(seen[:, 0], ids=[2] * 20), np.s_[:], twin(seen[:, 0]))


@pytest.mark.parametrize("origin", [0, 5e6])
def test_fine_noise_far_from_the_origin(rule, origin):
    shift, seen = np.array([origin, origin, 0, 0]), scene(1)[:, 0]
    pf = ParticleFilter(ConstantVelocity(2, 0.003), Gaussian(0.01), MANY, seed=0, **rule)
    pf.add(shift + START / 100, sd=START_SD / 100)
    wanted = exact.kalman(MOTION, np.eye(2), START, np.diag(START_SD**2), seen)
    scaled = exact.Exact(shift + wanted.mean / 100, wanted.covariance / 1e4, wanted.log_likelihood + np.log(1e4))
    assert_near(pf.run(origin + seen / 100), FIRST, scaled, 0.03)


@pytest.mark.parametrize("distance", [1e3, 1e30])
def test_a_wild_observation_shows_and_harms_no_other_target(rule, distance):
    seen = scene(3)
    seen[10, 0] += distance
    history = planar(3, 3 * MANY, **rule).run(seen)
    assert np.isfinite([history.mean, history.variance]).all() and np.isfinite(history.log_likelihood).all()
    assert history.surprise[10, 0] > 1000 and history.surprise[:10].max() < 10
    for target in (1, 2):
        assert_near(history, np.s_[:, target], twin(seen[:, target]))


def test_an_impossible_observation_leaves_the_prediction(rule):
    def within(states, observation, step, parameters, out):
        out[:] = np.where(abs(states[0] - observation) < 100, -np.log(200), -np.inf)

    pf = ParticleFilter(RandomWalk(1, 1.0), Likelihood(within), MANY, seed=0, **rule)
    pf.add(0, sd=1)
    history = pf.run([0, 1000, 0])
    assert history.log_likelihood[:, 0] == pytest.approx([-np.log(200), -np.inf, -np.log(200)], abs=0.01)
    assert history.variance.ravel() == pytest.approx([1, 2, 3], rel=0.05) and history.surprise[1, 0] == np.inf

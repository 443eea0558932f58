import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fastapa import ParticleFilter, simulate
from fastapa.allocation import Surprise
from fastapa.likelihood import Gaussian
from fastapa.motion import ConstantVelocity, LinearGaussian, RandomWalk
from fastapa.plugin import Likelihood, Motion, Rule
from fastapa.testing import scenes
from tests import exact


def always_widen(targets, parameters, shares):
    shares[:] = targets.widen[:] = 1


def errors(name, rule, particles):
    trials = [scenes.trial(name, seed) for seed in range(100, 104)]
    means = [trial.filter(rule, particles).run(trial.observations).mean for trial in trials]
    return np.mean([scenes.errors(trial.truth, mean) for trial, mean in zip(trials, means, strict=True)], axis=0)


def test_it_loses_fewer_than_an_equal_split_of_eight_times_the_particles():
    assert errors("burst", "surprise", 64)[0] < errors("burst", "equal", 512)[0]


def test_it_costs_no_accuracy_when_the_model_is_right():
    assert errors("calm", "surprise", 64)[1] < errors("calm", "equal", 64)[1]


def test_allocation_helps_without_the_wider_proposal():
    assert errors("burst", Surprise(threshold=10), 64)[0] < errors("burst", Surprise(gain=0, threshold=10), 64)[0]


@pytest.mark.parametrize("rule", ["surprise", Rule(always_widen, pilot=0.25)])
@pytest.mark.parametrize("resample_below", [0.1, 1])
def test_it_converges_to_the_kalman_filter_through_a_surprise(rule, resample_below):
    truth, seen = scenes.scene("calm", 0, targets=2, steps=12)
    seen[6, 0] += 3
    tracking = ParticleFilter(
        ConstantVelocity(2, 0.3), Gaussian(1), 800_000, seed=0, allocation=rule, resample_below=resample_below
    )
    for state in truth[0]:
        tracking.add(state, sd=1)
    history = tracking.run(seen)
    assert history.surprise.max() > 3.5
    for target in range(2):
        right = exact.kalman(exact.constant_velocity(2, 0.3), np.eye(2), truth[0, target], np.eye(4), seen[:, target])
        assert np.abs((history.mean[:, target] - right.mean) / right.sd).max() < 0.1
        assert np.sqrt(history.variance[:, target]) == pytest.approx(right.sd, rel=0.07)
        assert history.log_likelihood[:, target].sum() == pytest.approx(right.log_likelihood.sum(), abs=0.15)


def test_a_hopeless_target_starves_no_other_and_soon_drains_nothing():
    rng, tracking = np.random.default_rng(0), ParticleFilter(RandomWalk(1, 1), Gaussian(1), 4 * 256, seed=0)
    for _ in range(4):
        tracking.add([0], sd=1)
    seen = simulate(tracking.motion, tracking.likelihood, np.zeros((4, 1)), 250, seed=0)[1]
    seen[20:, 0, 0] = rng.normal(0, 1e6, 230)
    counts = tracking.run(seen).counts
    assert counts[20:25, 0].min() > 350
    assert counts.min() >= 128 - 16
    assert counts[150:, 0].mean() < 1.05 * 256


@pytest.mark.parametrize("scale", [2.0**-40, 2.0**40])
def test_it_is_free_of_the_scale(scale):
    truth, seen = scenes.scene("burst", 0)

    def run(by):
        model = ConstantVelocity(2, 0.3 * by), Gaussian(by), np.multiply(scenes.PRIOR_SD, by)
        return scenes.Trial(truth * by, seen * by, *model).filter("surprise", 64).run(seen * by)

    scaled, plain = run(scale), run(1)
    assert (scaled.counts[:8] == plain.counts[:8]).all()
    assert scenes.errors(truth, scaled.mean / scale) == pytest.approx(
        scenes.errors(truth, plain.mean), rel=0.05, abs=0.01
    )


def test_priorities_multiply_the_shares():
    tracking = ParticleFilter("random-walk", "gaussian", 4096, seed=0)
    tracking.add([0, 0], sd=1)
    tracking.add([0, 0], sd=1, priority=3)
    assert tracking.run(np.zeros((5, 2, 2))).counts[-1].tolist() == [1024, 3072]


def hop(states, noise, step, parameters):
    """Whole numbers, which index a table."""
    states[0] = (states[0] + (noise[0] > 0.5)) % 6
    np.arange(6)[states[0].astype(int)]


def window(states, observation, step, parameters, out):
    out[:] = np.where(abs(states[0] - observation[0]) < 1.5, np.log(1 / 3), -np.inf)


def test_steering_suits_discrete_states_and_hard_limits():
    rule = Rule(always_widen, pilot=0.25)
    tracking = ParticleFilter(Motion(hop, size=1, noises=1), Likelihood(window), 200_000, seed=0, allocation=rule)
    tracking.add([0])
    belief, leaves = np.eye(6)[0], 0.308538
    for step, seen in enumerate([0, 1, 2, 3, 3, 4]):
        belief = (1 - leaves) * belief + leaves * np.roll(belief, 1) if step else belief
        belief = belief * (abs(np.arange(6) - seen) < 1.5) / 3
        assert tracking.step([[seen]]).log_likelihood[0] == pytest.approx(np.log(belief.sum()), abs=0.02)
        belief /= belief.sum()
        states, weights = tracking.particles(0)
        assert np.bincount(states[:, 0].astype(int), weights, 6) == pytest.approx(belief, abs=0.01)


@settings(max_examples=60)
@given(st.integers(1, 40), st.integers(0, 60), st.integers(0, 400), st.integers(1, 4), st.floats(0.01, 0.99))
def test_steering_suits_any_sizes(size, noises, spare, targets, pilot):
    rng, budget = np.random.default_rng(size), 2 * targets + spare
    motion = LinearGaussian(0.9 * np.eye(size), rng.normal(size=(size, noises)))
    tracking = ParticleFilter(motion, Gaussian(0.5), budget, seed=0, allocation=Rule(always_widen, pilot=pilot))
    for _ in range(targets):
        tracking.add(np.zeros(size), sd=1)
    history = tracking.run(rng.normal(0, 10, (6, targets, 1)))
    assert np.isfinite(history.mean).all()
    assert np.isfinite(history.log_likelihood).all()
    assert (history.counts.sum(1) == budget).all()


def test_settings_are_checked():
    with pytest.raises(ValueError, match="fading from 0 to below 1"):
        Surprise(fading=1)

"""The Nile's published values, and two nonlinear models against a fine grid."""

import functools

import numpy as np
import pytest
from scipy import stats
from statsmodels.datasets import nile

from bench import models
from fastapa import ParticleFilter, fit
from fastapa.likelihood import Gaussian
from fastapa.motion import RandomWalk
from tests import exact
from tests.filters import assert_near, both_rules

FLOW = nile.load().data["volume"].to_numpy()
GAPPED = np.where(np.isin(np.arange(100) // 20, [1, 3]), np.nan, FLOW)
LEVEL, SENSOR = 1469.1**0.5, 15099**0.5
nile_twin = functools.partial(exact.kalman, exact.random_walk(1, LEVEL), SENSOR**2, 1000, 1e5)


def river(targets=1, count=50_000, level=LEVEL, sensor=SENSOR, **options):
    pf = ParticleFilter(RandomWalk(1, level), Gaussian(sensor), targets * count, seed=0, **options)
    for _ in range(targets):
        pf.add(1000, sd=1e5**0.5)
    return pf


def test_the_twin_has_the_published_values():
    filtered, smoothed = nile_twin(FLOW), nile_twin(FLOW, smooth=True)
    assert FLOW.sum() == 91_935
    assert filtered.log_likelihood.sum() == pytest.approx(-639.3007238142, abs=1e-8)
    assert [filtered.mean[-1, 0], filtered.covariance[-1, 0, 0]] == pytest.approx([798.370293, 4032.157942])
    assert smoothed.mean[[0, 49], 0] == pytest.approx([1107.340193, 834.763258])
    assert nile_twin(GAPPED).log_likelihood.sum() == pytest.approx(-387.3417893056, abs=1e-8)


@both_rules
@pytest.mark.parametrize("resample_below", [0.1, 0.5, 1.0])
def test_the_nile_filtered_whole_and_with_gaps(rule, resample_below):
    history = river(2, resample_below=resample_below, **rule).run(np.column_stack([FLOW, GAPPED]))
    assert history.log_likelihood.sum(0) == pytest.approx([-639.3007238142, -387.3417893056], abs=0.2)
    assert history.mean[-1, 0, 0] == pytest.approx(798.370293, abs=2)
    assert history.variance[-1, 0, 0] == pytest.approx(4032.157942, rel=0.05)
    assert not history.log_likelihood[np.isnan(GAPPED), 1].any()
    for target, flow in enumerate([FLOW, GAPPED]):
        assert_near(history, np.s_[:, target], nile_twin(flow), 0.02)


@both_rules
def test_the_nile_smoothed(rule):
    history = river(2, **rule).run(np.column_stack([FLOW, GAPPED]), smooth=True)
    assert history.mean[[0, 49], 0, 0] == pytest.approx([1107.340193, 834.763258], abs=3)
    for target, flow in enumerate([FLOW, GAPPED]):
        assert_near(history, np.s_[:, target], nile_twin(flow, smooth=True), 0.05)


@both_rules
@pytest.mark.parametrize("resample_below", [0.3, 1.0])
def test_the_likelihood_is_unbiased_with_few_particles(rule, resample_below):
    history = river(4000, 64, resample_below=resample_below, **rule).run(np.tile(FLOW[:12, None], 4000))
    ratios = np.exp(history.log_likelihood.sum(0) - nile_twin(FLOW[:12]).log_likelihood.sum())
    assert abs(ratios.mean() - 1) < 4 * stats.sem(ratios) < 0.05


@pytest.mark.parametrize("start", [(10, 10), (300, 1000)])
def test_fitting_finds_the_niles_noise(start):
    found = fit(functools.partial(river, 1, 2000), FLOW, dict(zip(["level", "sensor"], start, strict=True)))
    level, sensor = found.parameters.values()
    reached = exact.kalman(exact.random_walk(1, level), sensor**2, 1000, 1e5, FLOW).log_likelihood.sum()
    assert reached > -639.3 - 0.3 and found.log_likelihood == pytest.approx(reached, abs=1)


@functools.cache
def grid_twin(name):
    if name == "stochastic volatility":
        model = (
            np.linspace(-6, 4, 300),
            stats.norm(models.MU, models.VOLATILITY_START_SD),
            lambda x, step: models.MU + models.RHO * (x - models.MU),
            models.SIGMA,
            lambda y, x: stats.norm.logpdf(y, 0, np.exp(x / 2)),
        )
    else:
        model = (
            np.linspace(-35, 35, 600),
            stats.norm(0, 2),
            lambda x, step: x / 2 + 25 * x / (1 + x**2) + 8 * np.cos(1.2 * (step - 1)),
            10**0.5,
            lambda y, x: stats.norm.logpdf(y, x**2 / 20),
        )
    return exact.on_a_grid(*model, models.observations(name))


@both_rules
@pytest.mark.parametrize("decorator", models.DECORATORS)
@pytest.mark.parametrize("name", models.MODELS)
def test_a_users_nonlinear_model(name, decorator, rule):
    history = models.make_filter(name, decorator, 100_000, **rule).run(models.observations(name))
    assert history.log_likelihood.sum() == pytest.approx(grid_twin(name).log_likelihood.sum(), abs=0.4)
    assert_near(history, np.s_[:, 0], grid_twin(name), 0.04)

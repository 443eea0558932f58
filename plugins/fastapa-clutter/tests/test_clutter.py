import numpy as np
import pytest
from scipy import stats

from fastapa import ParticleFilter, simulate
from fastapa.testing import check_plugin


def test_keeps_the_contract():
    check_plugin("clutter")


@pytest.mark.parametrize("seen", [[1.0, 2.0], [np.nan, 2.0], [40.0, 0.0]])
def test_the_density_is_the_mixture(seen):
    tracking = ParticleFilter("random-walk", "clutter", 10, seed=0)
    tracking.add([0, 0])
    known = np.array(seen)[~np.isnan(seen)]
    density = 0.9 * stats.norm.pdf(known).prod() + 0.1 / 100 ** len(known)
    assert tracking.step([seen]).log_likelihood[0] == pytest.approx(np.log(density), abs=1e-4)


def test_false_readings_do_not_pull_the_track():
    truth, seen = simulate("random-walk", "gaussian", [0, 0], 200, seed=0)
    seen[5::10] = np.random.default_rng(0).uniform(-50, 50, (20, 1, 2))
    tracking = ParticleFilter("random-walk", "clutter", 2000, seed=0)
    tracking.add([0, 0], sd=1)
    tracking.add([0, 0], sd=1, likelihood="gaussian")
    errors = np.linalg.norm(tracking.run(seen.repeat(2, axis=1)).mean - truth, axis=-1)[5::10].mean(0)
    assert errors[0] < errors[1] / 2

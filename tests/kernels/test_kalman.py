import numpy as np
import pytest

from fastapa.kernels import kalman
from tests import exact

TIMES = np.random.default_rng(0).choice([0, 0.1, 1, 1, 30], 40).cumsum()
GAPS = np.diff(TIMES, prepend=-np.inf)
MODELS = [(exact.constant_velocity(1, 0.3), [1e7, 1e6]), (exact.random_walk(1, 0.3), [1e7])]


def twin(motion, prior, values, smooth=False):
    return exact.kalman(motion, 0.25, np.zeros(len(prior)), np.diag(prior), values, TIMES, smooth=smooth)


@pytest.mark.parametrize("smooth", [False, True])
@pytest.mark.parametrize(("motion", "prior"), MODELS)
def test_estimates_are_the_naive_filters(motion, prior, smooth):
    values = exact.drawn(motion, np.ones(len(prior)), TIMES, [0.5])[1][:, 0]
    values[[5, 6, 39]] = np.nan
    out, wanted = np.empty((4, 80)), twin(motion, prior, values, smooth)
    kalman.estimate(np.tile(values, 2), np.tile(GAPS, 2), kalman.Axis(0.09, 0.25, sum(prior[1:], 0.0)), smooth, out)
    np.testing.assert_allclose(out[: len(prior)].T, np.tile(wanted.mean, (2, 1)), atol=1e-4)
    np.testing.assert_allclose(out[2:][: len(prior)].T, np.tile(wanted.sd**2, (2, 1)), rtol=1e-3)


@pytest.mark.parametrize(("motion", "prior"), MODELS)
def test_the_misfit_gives_the_likelihood(motion, prior):
    values = exact.drawn(motion, np.ones(len(prior)), TIMES, [0.5])[1][:, 0]
    count, logs, squares = kalman.misfit(values, GAPS, kalman.Axis(0.09, 0.25, sum(prior[1:], 0.0)))
    wanted = twin(motion, prior, values).log_likelihood[1:].sum()
    assert -(count * np.log(2 * np.pi) + logs + squares) / 2 == pytest.approx(wanted)

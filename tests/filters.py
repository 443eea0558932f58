"""What the filter's tests share."""

import functools

import numpy as np
import pytest

from fastapa import ParticleFilter
from fastapa.likelihood import Gaussian
from fastapa.motion import ConstantVelocity
from tests import exact

both_rules = pytest.mark.parametrize("rule", [{"allocation": "equal"}, {}], ids=["equal", "default"])
FIELDS = "mean", "variance", "counts", "ess", "log_likelihood", "surprise"
MOTION = exact.constant_velocity(2, 0.3)
START, START_SD = np.array([0, 0, 1, 0.5]), np.array([1, 1, 0.5, 0.5])


def planar(targets=3, budget=600, *, motion=None, likelihood=None, seed=0, **options):
    """A filter for the targets of `scene`."""
    pf = ParticleFilter(motion or ConstantVelocity(2, 0.3), likelihood or Gaussian(1.0), budget, seed=seed, **options)
    for _ in range(targets):
        pf.add(START, sd=START_SD)
    return pf


@functools.cache
def _scene(targets, times):
    return np.stack([exact.drawn(MOTION, START, times, [1, 1], seed)[1] for seed in range(targets)], axis=1)


def scene(targets=3, times=range(20)):
    """Observations (steps, targets, 2)."""
    return _scene(targets, tuple(times)).copy()


def twin(observations, times=None, errors=None, **options):
    """The exact answer for one target of `planar`."""
    errors = np.eye(2) if errors is None else errors
    return exact.kalman(MOTION, errors, START, np.diag(START_SD**2), observations, times, **options)


def assert_near(history, rows, wanted, error=0.05):
    """Hold `history[rows]` to an `Exact`. `error` is the most root mean square error, in posterior deviations."""
    size = wanted.mean.shape[1]
    misses = {
        "mean": (history.mean[rows][:, :size] - wanted.mean) / wanted.sd,
        "sd": np.sqrt(history.variance[rows][:, :size]) / wanted.sd - 1,
        "log-likelihood": history.log_likelihood[rows] - wanted.log_likelihood,
    }
    for name, miss in misses.items():
        assert np.sqrt(np.mean(miss**2)) < error, name


def assert_identical(*parts, whole):
    """The parts, each a run or a step, have the very numbers of one run."""
    for field in FIELDS:
        wanted = getattr(whole, field)
        joined = np.concatenate([getattr(part, field).reshape(-1, *wanted.shape[1:]) for part in parts])
        np.testing.assert_array_equal(joined, wanted, err_msg=field)

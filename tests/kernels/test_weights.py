import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastapa.kernels.regression import fit_plane
from fastapa.kernels.selection import among_the_rest, comb, evenly, gather
from fastapa.kernels.shares import round_shares
from fastapa.kernels.weights import add_logs, exponentiate, moments, peak
from tests.compiled import reach

WEIGHTS = st.lists(st.just(0) | st.floats(2**-20, 1, width=32), min_size=1, max_size=150).filter(any).map(np.float32)


@given(st.lists(st.floats(-60, 0) | st.just(-np.inf), max_size=150), st.floats(-1e9, 1e9))
def test_log_weights_to_weights(others, level):
    log_weights, weights = np.array([*others, 0]) + level, np.empty(len(others) + 1, np.float32)
    expected = np.exp(log_weights - log_weights.max())
    total, ess = reach(exponentiate)(log_weights, reach(peak)(log_weights), weights)
    np.testing.assert_allclose(weights, expected, rtol=2e-5)
    assert (total, ess) == pytest.approx((expected.sum(), expected.sum() ** 2 / (expected**2).sum()), rel=2e-5)


@pytest.mark.parametrize("place", [0, 37, 99])
def test_peak_keeps_nan(place):
    assert np.isnan(reach(peak)(np.where(np.arange(100) == place, np.nan, 1.0)))


@given(WEIGHTS)
def test_add_logs(factors):
    log_weights = np.ones(len(factors))
    reach(add_logs)(factors, log_weights)
    np.testing.assert_allclose(np.exp(log_weights - 1), factors, rtol=1e-5)


@given(WEIGHTS, st.sampled_from([0, 5e6]))
def test_moments(weights, origin):
    values = np.random.default_rng(0).normal(0, 0.01, len(weights))
    mean = np.average(values, weights=weights)
    got = reach(moments)(values + origin, weights, weights.sum(dtype=float))
    assert got[0] - origin == pytest.approx(mean, abs=1e-8)
    assert got[1] == pytest.approx(np.average((values - mean) ** 2, weights=weights), abs=1e-10)


@given(WEIGHTS, st.integers(1, 200), st.integers(0, 1000))
def test_comb(weights, count, seed):
    offset, parents = np.random.default_rng(seed).random(), np.full(count + 2, 999, np.uint32)
    reach(comb)(weights, weights.sum(dtype=float), offset, count, parents)
    teeth = (np.arange(count) + 1 - offset) / count * weights.sum(dtype=float)
    assert parents[:count].tolist() == weights.cumsum(dtype=float).searchsorted(teeth).tolist()
    assert parents[-1] == 999


@pytest.mark.parametrize("count", [9, 49, 30_000])
@pytest.mark.parametrize("offset", [2.0**-33, 0.5, 1 - 2.0**-33])
def test_equal_weights_have_one_child_each(count, offset):
    weights, parents = np.full(count, 1 / count, np.float32), np.empty(count + 1, np.uint32)
    reach(comb)(weights, weights.sum(dtype=float), offset, count, parents)
    assert (parents[:count] == np.arange(count)).all()


@given(st.integers(0, 200), st.integers(1, 200), st.integers(1, 3), st.integers(0, 1000))
def test_two_stages_give_each_parent_a_turn(taken, rest, times, turn):
    before, first, second = taken + rest, np.empty(taken, np.uint32), np.empty(times * rest, np.uint32)
    reach(evenly)(before, turn % before, taken, first)
    reach(among_the_rest)(before, turn % before, taken, 0.3, len(second), second)
    assert sorted([*first.repeat(times), *second]) == np.arange(before).repeat(times).tolist()
    assert np.abs(first - np.arange(taken) * before / max(taken, 1)).max(initial=0) <= before / max(taken, 1)


@pytest.mark.parametrize("size", [1, 2, 5])
def test_gather(size):
    rng = np.random.default_rng(0)
    source, parents, out = rng.random((size, 7)), rng.integers(7, size=21, dtype=np.uint32), np.empty((size, 20))
    reach(gather)(source, parents, out)
    assert (out == source[:, parents[:20]]).all()


def test_a_plane_is_near_the_least_squares_one():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(4, 500)) * [[1], [1e-6], [1e6], [0]] + 5
    values = [2, 3e6, 0, 0] @ points + rng.normal(size=500)
    values -= values.mean()
    slopes, centre, residuals = np.empty(4), np.empty(4), values.copy()
    reach(fit_plane)(points, residuals, slopes, centre)
    expected = np.linalg.lstsq((points[:3].T - points[:3].mean(1)) / points[:3].std(1), values)[0]
    assert slopes * points.std(1) == pytest.approx([*expected, 0], abs=1e-3)
    assert residuals == pytest.approx(values - slopes @ (points - centre[:, None]), abs=1e-6)


@given(st.lists(st.floats(0, 1e300), min_size=1, max_size=40), st.integers(0, 5), st.integers(0, 10**8))
def test_shares_round_to_the_budget(shares, least, spare):
    shares, counts = np.array(shares), np.empty(len(shares))
    budget = least * len(shares) + spare
    assert round_shares(shares.copy(), budget, least, counts) == -1
    assert counts.sum() == budget
    assert counts.min() >= least
    shares = shares / shares.max() if shares.max() > 1e-300 else np.ones(len(shares))
    low, high = 0, budget
    for _ in range(100):
        scale = (low + high) / 2
        low, high = (scale, high) if np.maximum(shares * scale, least).sum() < budget else (low, scale)
    assert counts == pytest.approx(np.maximum(shares * scale, least), abs=1 + 1e-6)


@pytest.mark.parametrize("bad", [-1, np.nan, np.inf])
def test_a_bad_share_is_pointed_out(bad):
    assert round_shares(np.array([1, bad, 1], float), 10, 1, np.empty(3)) == 1

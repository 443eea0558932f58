import numpy as np
import pytest
from fastapa_turn import coordinated_turn

from fastapa import ParticleFilter, simulate
from fastapa.motion import ConstantVelocity
from fastapa.testing import check_plugin


def test_keeps_the_contract():
    check_plugin("coordinated-turn")


def test_follows_a_circle_exactly_at_uneven_steps():
    times = np.array([0, 0.5, 3, 3, 20])
    truth, _ = simulate(coordinated_turn(0, 0), "gaussian", [10, 0, 0, 2, 0.2], times=times)
    np.testing.assert_allclose(truth[:, 0, 0] + 1j * truth[:, 0, 1], 10 * np.exp(0.2j * times), atol=1e-9)


def test_with_no_turn_it_is_constant_velocity():
    truth, _ = simulate(
        coordinated_turn(0.5, 0), "gaussian", np.tile([0, 0, 1, 0, 0], (40_000, 1)), times=[0, 2], seed=0
    )
    np.testing.assert_allclose(truth[1].mean(0), [2, 0, 1, 0, 0], atol=0.02)
    np.testing.assert_allclose(np.cov(truth[1, :, :4].T), 0.25 * np.kron([[8 / 3, 2], [2, 2]], np.eye(2)), atol=0.02)


def test_learns_the_turn_and_coasts_round_it():
    truth, seen = simulate(coordinated_turn(0, 0), "gaussian", [100, 0, 0, 10, 0.1], 50, seed=0)
    seen[42:] = np.nan
    tracking = ParticleFilter(coordinated_turn(0.2), "gaussian", 20_000, seed=0)
    tracking.add([100, 0, 0, 10, 0], sd=[1, 1, 1, 1, 0.2])
    tracking.add([100, 0, 0, 10], sd=1, motion=ConstantVelocity(2, 1.0))
    last = tracking.run(seen.repeat(2, axis=1)).mean[-1]
    turning, straight = np.linalg.norm(last[:, :2] - truth[-1, 0, :2], axis=1)
    assert last[0, 4] == pytest.approx(0.1, abs=0.03)
    assert turning < straight / 3

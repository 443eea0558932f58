import pytest

from fastapa import ParticleFilter
from fastapa.testing import check_plugin, compare_rules


def test_keeps_the_contract():
    check_plugin("cusum")


def test_loses_fewer_targets_than_an_equal_split():
    equal, cusum = compare_rules(["cusum"], ["burst"], seeds=6)
    assert cusum.lost < 0.85 * equal.lost


def test_a_hopeless_target_does_not_drain_the_rest():
    tracking = ParticleFilter("random-walk", "gaussian", 2000, seed=0, allocation="cusum")
    for _ in range(20):
        tracking.add([0, 0], sd=1)
    for step in range(50):
        counts = tracking.step([[1e3 * step**2, 0]] + [[0, 0]] * 19).counts
    assert counts[0] == pytest.approx(25 + 1500 * 9 / 28, abs=15)
    assert counts.min() > 70

import numpy as np
import pytest
from scipy import stats

from fastapa import ParticleFilter
from fastapa.allocation import KLD, EffectiveSize, Neyman, Variance
from fastapa.allocation.kld import particles_needed
from fastapa.filtering.allocator import Allocator
from fastapa.likelihood import Gaussian
from fastapa.motion import ConstantVelocity, RandomWalk
from fastapa.plugin import Targets
from fastapa.testing.scenes import PRIOR_SD, Trial, scene

RULES = ["variance", "variance-online", "neyman", "ess", "kld"]


def counts(rule, budget, **facts):
    return Allocator(rule).counts(range(len(next(iter(facts.values())))), budget, **facts).tolist()


def measure(rule, states):
    out = np.empty(1)
    rule.measure(np.ascontiguousarray(states), np.ones(states.shape[1], np.float32), rule.parameters, out)
    return out[0]


def test_the_published_shares():
    assert counts("variance", 1000, variance=[0, 5]) == [375, 625]
    assert counts("variance", 1600, variance=[1, 3]) == [700, 900]
    assert counts(Variance(1), 1000, variance=[1, 3, 6]) == [100, 300, 600]
    assert counts("variance", 1000, variance=[0, 0]) == [500, 500]


def test_neyman_follows_the_deviation():
    assert counts(Neyman(1), 600, variance=[1, 4, 9]) == [100, 200, 300]


def test_ess_evens_out_the_effective_sizes_and_remembers():
    allocator = Allocator(EffectiveSize(1, decay=0.5))
    assert allocator.counts([0, 1], 900, ess=[450, 56.25]).tolist() == [100, 800]
    assert allocator.counts([0, 1], 900, ess=[100, 800]).tolist() == [180, 720]


@pytest.mark.parametrize(("bins", "needed"), [(2, 65.86), (10, 216.97), (100, 1346.55)])
def test_the_counts_of_fox(bins, needed):
    assert particles_needed(float(bins), 0.05, stats.norm.isf(0.01)) == pytest.approx(needed, abs=0.005)


def test_kld_scales_those_counts_to_the_budget():
    assert counts(KLD(1, cell=1.0), 162_938, measure=[2, 10, 100]) == pytest.approx([6586, 21_697, 134_655], abs=1)


@pytest.mark.parametrize("count", [1, 2, 33, 5000])
@pytest.mark.parametrize("dims", [1, 2, 5])
def test_kld_counts_the_occupied_bins(count, dims):
    states = np.random.default_rng(count).normal(0, 3, (3, count))
    grid = states[:dims]
    assert measure(KLD(dims=dims, cell=0.5), states) == np.unique(np.floor(grid / 0.5), axis=1).shape[1]
    if count > 2:
        bins = np.unique(np.floor(stats.zscore(grid, axis=1)), axis=1).shape[1]
        assert measure(KLD(dims=dims), states) == pytest.approx(bins * grid.std(1).prod())


def test_kld_favours_the_wider_cloud():
    tracking = ParticleFilter("random-walk", "gaussian", 1000, seed=0, allocation="kld")
    tracking.add([0, 0], sd=1)
    tracking.add([0, 0], sd=4, motion=RandomWalk(2, 4), likelihood=Gaussian(4))
    narrow, wide = tracking.run(np.zeros((20, 2, 2))).counts[-1]
    assert wide > 2 * narrow


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("scale", [2.0**-30, 2.0**30])
def test_counts_are_free_of_the_scale(rule, scale):
    truth, seen = scene("burst", 0, targets=8, steps=4)

    def run(by):
        model = ConstantVelocity(2, 0.3 * by), Gaussian(by), np.multiply(PRIOR_SD, by)
        return Trial(truth * by, seen * by, *model).filter(rule, 100).run(seen * by).counts

    assert np.ptp(run(1)) > 2
    np.testing.assert_allclose(run(scale), run(1), atol=1)


@pytest.mark.parametrize("rule", RULES)
def test_no_target_starves_beside_a_hopeless_or_an_unseen_one(rule):
    truth, seen = scene("calm", 0, targets=8)
    seen[:, 0], seen[:, 1] = np.random.default_rng(0).normal(0, 1e4, (200, 2)), np.nan
    history = Trial(truth, seen).filter(rule, 100).run(seen)
    assert (history.counts.sum(1) == 800).all()
    assert history.counts.min() >= (24 if rule == "variance-online" else 49)


@pytest.mark.parametrize(("cost", "best"), [([1, 4], 2 * (2 / 3 - 0.5) / 0.8), ([4, 1], 0), ([1, 1e4], 0.75)])
def test_online_alpha_finds_the_least_monte_carlo_variance(cost, best):
    """With ESS = count / cost, the sum of 1 / ESS is least where shares follow the root of the cost."""
    rule, shares, ones, memory = Variance(rate=0.05), np.full(2, 0.5), np.ones(2), np.zeros((2, 3))
    for _ in range(300):
        known = Targets(np.array([1.0, 9.0]), 1e6 * shares / cost, ones, ones, ones, ones, 0 * ones, memory)
        rule.function(known, rule.parameters, shares)
    assert shares[1] == pytest.approx(0.5 + 0.4 * best, abs=1e-4)


@pytest.mark.parametrize(
    ("rule", "setting", "value"),
    [(Variance, "alpha", 1.1), (Variance, "rate", -1), (Neyman, "alpha", np.nan), (EffectiveSize, "decay", 1)]
    + [(KLD, *pair) for pair in {"bins": 1, "delta": 0, "dims": 1.5, "cell": 0}.items()],
)
def test_bad_settings_are_named(rule, setting, value):
    with pytest.raises(ValueError, match=setting):
        rule(**{setting: value})

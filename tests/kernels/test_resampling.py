import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fastapa.filtering import resampling
from fastapa.kernels.resampling import cumulate, stabilise

seeded = settings(max_examples=150)
weights = st.lists(st.just(0.0) | st.floats(1e-12, 1e3), min_size=1, max_size=60).filter(any).map(np.array)
counts = st.integers(0, 150)
seeds = st.integers(0, 2**32)


def naive_choice(weights, positions):
    return np.searchsorted(np.cumsum(weights) / weights.sum(), positions, side="right")


def naive_systematic(weights, count, draw):
    return naive_choice(weights, (draw() + np.arange(count)) / count)


def naive_stratified(weights, count, draw):
    return naive_choice(weights, (draw(count) + np.arange(count)) / count)


def naive_multinomial(weights, count, draw):
    return naive_choice(weights, draw(count))


def naive_residual(weights, count, draw):
    expected = count * weights / weights.sum()
    copies = np.floor(expected * (1 + 1e-10)).astype(int)
    whole = np.repeat(np.arange(len(weights)), copies)
    if len(whole) == count:
        return whole
    return np.append(whole, naive_multinomial(np.maximum(expected - copies, 0), count - len(whole), draw))


@pytest.mark.parametrize("scheme", resampling.SCHEMES)
@seeded
@given(weights, counts, seeds)
def test_each_scheme_matches_its_naive_twin(scheme, weights, count, seed):
    expected = globals()[f"naive_{scheme}"](weights, count, np.random.default_rng(seed).random)
    np.testing.assert_array_equal(resampling.resample(weights, count, scheme, seed), expected)


@pytest.mark.parametrize("scheme", resampling.SCHEMES)
@seeded
@given(weights, counts, st.sampled_from([0, 1e-300, 0.5, 1 - 2**-53]))
def test_no_uniform_number_chooses_a_weight_of_zero(scheme, weights, count, uniform):
    indices = resampling.SCHEMES[scheme](
        weights, count, lambda size=None: np.full(size or (), float(uniform))[()] if size != 0 else np.empty(0)
    )
    assert len(indices) == count and (indices >= 0).all() and (weights[indices] > 0).all()


@pytest.mark.parametrize(
    ("scheme", "below", "above"), [("systematic", 1, 1), ("stratified", 2, 2), ("residual", 1, 150)]
)
@seeded
@given(weights, counts, seeds)
def test_offspring_stay_near_their_expectation(scheme, below, above, weights, count, seed):
    offspring = np.bincount(resampling.resample(weights, count, scheme, seed), minlength=len(weights))
    excess = offspring - count * weights / weights.sum()
    assert (excess > -below).all() and (excess < above).all()


@pytest.mark.parametrize("uniform", [0.0, 0.5, 1 - 2**-53])
@pytest.mark.parametrize("size", [9, 49, 1000])
def test_equal_weights_keep_every_particle_at_any_offset(size, uniform):
    indices = resampling.systematic(np.full(size, 1 / size), None, lambda: uniform)
    np.testing.assert_array_equal(indices, np.arange(size))


@seeded
@given(st.lists(st.sampled_from([-np.inf, -1.0, 0.0, 2.0]) | st.floats(-9, 9), max_size=200).map(np.array))
def test_stabilise_gives_the_stable_order(values):
    order = len(values) - 1 - np.argsort(values[::-1], kind="stable")
    stabilise(values, order)
    np.testing.assert_array_equal(order, np.argsort(values, kind="stable"))


def test_cumulate():
    values = np.array([-1.0, -3.0, -4.0])
    cumulate(values)
    assert values.tolist() == [0.125, 0.5, 1]


def test_resample_leaves_the_global_generator_alone():
    np.random.seed(0)
    resampling.resample([1, 2, 3])
    assert np.random.random() == np.random.RandomState(0).random()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1], -1), "count must be"),
        (([1], 2.5), "count must be"),
        (([], 2), "no weights"),
        (([[1, 2], [3, 4]],), "one number for each particle"),
        (([1], 1, "best"), "choose from systematic"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        resampling.resample(*arguments)

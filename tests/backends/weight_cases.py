"""What every resampler must do. A test class inherits these, and gives `choose(scheme, weights) -> indices`."""

import numpy as np
import pytest

SCHEMES = ["systematic", "stratified", "multinomial", "residual"]
every_scheme = pytest.mark.parametrize("scheme", SCHEMES)


def seeded(function, *arguments, seed=0):
    """A call's result under one global seed, and the generator's next number, which shows how many were drawn."""
    np.random.seed(seed)
    return function(*arguments), np.random.random()


def sample_weights():
    """Normalised weights of many sizes: even, peaked, with ties and with zeros."""
    generator = np.random.default_rng(0)
    for size in (2, 3, 17, 200, 2001):
        even = generator.random(size)
        for weights in (
            even,
            even**60,
            np.ceil(4 * even) ** 0.7 + np.eye(1, size)[0],
            even * (even >= np.quantile(even, 0.7)),
        ):
            yield weights / weights.sum()


class WeightCases:
    @every_scheme
    def test_offspring_are_unbiased(self, scheme):
        np.random.seed(0)
        draws = np.concatenate([self.choose(scheme, np.array([0.1, 0.2, 0.3, 0.4])) for _ in range(3000)])
        np.testing.assert_allclose(np.bincount(draws) / 3000, [0.4, 0.8, 1.2, 1.6], atol=0.06)

    @pytest.mark.parametrize("scheme", ["systematic", "residual"])
    @pytest.mark.parametrize("size", [1, 9, 49])
    def test_equal_weights_keep_each_particle_once(self, scheme, size):
        assert sorted(self.choose(scheme, np.full(size, 1 / size))) == list(range(size))

    @every_scheme
    def test_a_sum_that_ends_below_one_chooses_no_weight_of_zero(self, scheme):
        weights = np.append(np.full(30_000, 0.999 / 30_000), np.zeros(5)).astype(np.float32)
        indices = self.choose(scheme, weights)
        assert len(indices) == 30_005 and indices.min() >= 0 and indices.max() < 30_000

    @every_scheme
    @pytest.mark.parametrize(
        "weights",
        [
            [1, 2, 3, 4],
            np.arange(1, 5),
            np.arange(1, 5) * 4e307,
            np.arange(1, 5) * 1e-320,
            np.arange(1, 5, dtype=">f8"),
            np.arange(1, 5, 0.5)[::2],
            np.frombuffer(np.arange(1.0, 5).tobytes()),
        ],
    )
    def test_any_scale_and_layout(self, scheme, weights):
        for seed in range(5):
            clean = seeded(self.choose, scheme, np.array([0.1, 0.2, 0.3, 0.4]), seed=seed)
            np.testing.assert_equal(seeded(self.choose, scheme, weights, seed=seed), clean)

    @every_scheme
    @pytest.mark.parametrize(
        ("value", "message"),
        [(np.nan, "1 is NaN"), (np.inf, "1 is infinite"), (-0.1, "1 is negative"), (0, "all zero")],
    )
    def test_bad_weights_are_named(self, scheme, value, message):
        with pytest.raises(ValueError, match=message):
            self.choose(scheme, np.array([bool(value), value, bool(value)], float))

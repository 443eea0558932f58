import numpy as np
import pytest
from filterpy import monte_carlo

from bench import switching
from fastapa.backends import filterpy
from tests.backends.weight_cases import SCHEMES, WeightCases, every_scheme, sample_weights, seeded


class TestWeights(WeightCases):
    def choose(self, scheme, weights):
        return getattr(filterpy, f"{scheme}_resample")(weights)


@every_scheme
def test_the_same_indices_from_the_same_draws(scheme):
    for seed, weights in enumerate(sample_weights()):
        (ours, after_ours), (theirs, after_theirs) = (
            seeded(getattr(module, f"{scheme}_resample"), weights, seed=seed) for module in (filterpy, monte_carlo)
        )
        right = int(np.floor(len(weights) * weights).sum()) if scheme == "residual" else None  # The rest is biased.
        np.testing.assert_array_equal(ours[:right], theirs[:right], strict=True)
        assert after_ours == after_theirs


@pytest.mark.parametrize("scheme", SCHEMES)
def test_empty_in_empty_out(scheme):
    assert getattr(filterpy, f"{scheme}_resample")([]).shape == (0,)


def test_a_whole_program_is_unchanged():
    ours, theirs = (switching.with_filterpy(300, module.systematic_resample) for module in (filterpy, monte_carlo))
    np.testing.assert_array_equal(ours, theirs)
    assert switching.error_of(ours) < 1

import numpy as np
import pytest
from pfilter import pfilter as original

from bench import switching
from fastapa.backends import pfilter
from tests.backends.weight_cases import WeightCases, sample_weights, seeded


class TestWeights(WeightCases):
    def choose(self, scheme, weights):
        return getattr(pfilter, f"{scheme}_resample")(weights)


@pytest.mark.parametrize("name", pfilter.__all__)
def test_the_same_indices_from_the_same_draws(name):
    for seed, weights in enumerate(sample_weights()):
        (ours, after_ours), (theirs, after_theirs) = (
            seeded(getattr(module, name), weights, seed=seed) for module in (pfilter, original)
        )
        right = int(np.floor(len(weights) * weights).sum()) if "residual" in name else None  # The rest is biased.
        np.testing.assert_array_equal(ours[:right], theirs[:right], strict=name != "resample")
        assert after_ours == after_theirs


def test_a_whole_program_is_unchanged():
    ours, theirs = (switching.with_pfilter(300, module.resample) for module in (pfilter, original))
    np.testing.assert_array_equal(ours, theirs)
    assert switching.error_of(ours) < 1

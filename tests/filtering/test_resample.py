import numpy as np

import fastapa
from tests.backends.weight_cases import WeightCases


class TestWeights(WeightCases):
    def choose(self, scheme, weights):
        return fastapa.resample(weights, scheme=scheme, seed=np.random.randint(2**31))


def test_masked_weights_count_as_zero():
    assert fastapa.resample(np.ma.array([1, np.nan, 1], mask=[0, 1, 0]), 4).tolist() == [0, 0, 2, 2]

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from fastapa.filtering.trace import quantiles_of

particles = st.lists(st.tuples(st.integers(-5, 5) | st.floats(-1e9, 1e9), st.integers(0, 4)), min_size=1, max_size=50)


@settings(max_examples=200)
@given(particles.filter(lambda pairs: any(weight for _, weight in pairs)))
def test_quantiles_are_those_of_repeated_values(pairs):
    (values, weights), levels, out = np.array(pairs, float).T.copy(), np.arange(9) / 8, np.empty(9)
    quantiles_of(values, weights, levels, out)
    np.testing.assert_array_equal(out, np.quantile(values.repeat(weights.astype(int)), levels, method="inverted_cdf"))

import numpy as np
import pytest

from fastapa.kernels import doubles, scalar
from tests.compiled import over, reach


@pytest.mark.parametrize(
    ("function", "twin", "values", "bound"),
    [
        (scalar.log, np.log, np.geomspace(1e-37, 1e38, 100_001, dtype=np.float32), 3e-7),
        (scalar.log, np.log, np.linspace(0.5, 2, 100_001, dtype=np.float32), 3e-7),
        (scalar.exp, np.exp, np.linspace(-69, 87, 100_001, dtype=np.float32), 1e-5),
        (doubles.log64, np.log, np.geomspace(5e-324, 1e308, 100_001), 1e-15),
        (doubles.log64, np.log, np.linspace(0.5, 2, 100_001), 1e-15),
        (doubles.exp64, np.exp, np.linspace(-1, 1, 100_001), 2e-15),
        (doubles.exp64, np.exp, np.linspace(-708, 709.78, 100_001), 2e-13),
    ],
)
def test_error_bounds(function, twin, values, bound):
    np.testing.assert_allclose(over(function)(values), twin(values.astype(float)), rtol=bound)


def test_the_ends_of_the_ranges():
    np.testing.assert_array_equal(over(scalar.exp)(np.float32([0, -70, -np.inf])), [1, 0, 0])
    np.testing.assert_array_equal(over(doubles.log64)(np.array([0, np.inf, -1])), [-np.inf, np.inf, np.nan])


def test_angle():
    points = [*np.random.default_rng(0).normal(size=(2000, 2)), (0.0, 0.0), (0.0, -1.0), (1.0, 0.0), (1e-200, 1.0)]
    np.testing.assert_allclose(
        [reach(doubles.angle)(*point) for point in points], np.arctan2(*np.array(points).T), 1e-12
    )

import math

import numba
import numpy as np
import pytest

from fastapa.plugin import kernel

ENDS = [0, -0.0, 5e-324, 1, -1, 709.78, 709.79, 710, -720, -745, -745.2, -746, 1e300, -1e300, np.inf, -np.inf, np.nan]
VALUES = np.concatenate([ENDS, np.random.default_rng(0).normal(0, 30, 1000), ENDS])


def in_a_loop(values):
    out = np.empty((2, values.size))
    for i in range(values.size):
        out[0, i], out[1, i] = math.exp(values[i]), math.log(values[i])
    return out[0], out[1]


def over_arrays(values):
    return np.exp(values), np.log(values)


@pytest.mark.parametrize("function", [in_a_loop, over_arrays])
def test_exp_and_log_agree_with_numpy(function):
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(kernel(function)(VALUES), over_arrays(VALUES), rtol=2e-13, atol=1e-323)


def test_exp_and_log_do_not_call_the_c_library_and_other_compiled_code_still_does():
    ours, plain = kernel(lambda x: np.exp(x) + np.log(x)), numba.njit(lambda x: np.exp(x) + np.log(x))
    assert ours(2.0) == pytest.approx(plain(2.0), rel=1e-14)
    for name in "llvm.exp.f64", "llvm.log.f64":
        assert [name in each.inspect_llvm(each.signatures[0]) for each in (ours, plain)] == [False, True]

"""Reaching from Python the functions that only compiled code may call."""

import functools

import numba
import numpy as np


@functools.cache
def reach(function):
    return numba.njit(lambda *arguments: function(*arguments))


@functools.cache
def over(function):
    """The function applied in a loop, which is how it gets vectorised."""

    @numba.njit(fastmath={"nsz", "arcp", "contract", "afn", "reassoc"}, error_model="numpy")
    def apply(values):
        out = np.empty_like(values)
        for i in range(values.size):
            out[i] = function(values[i])
        return out

    return apply

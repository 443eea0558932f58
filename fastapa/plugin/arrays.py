"""Turning what users pass into the one kind of array that compiled code takes."""

import ctypes
from typing import Any

import numpy as np

_FLOAT = np.dtype(np.float64)


def floats(value: Any, what: str) -> np.ndarray:
    """A writable, contiguous float64 array, copied only if it must be. Masked values and None become NaN."""
    if type(value) is np.ndarray and value.dtype is _FLOAT and value.flags.carray:
        return value
    try:
        parts = value if isinstance(value, list | tuple) else (value,)
        masked = any(hasattr(kind, "filled") for kind in set(map(type, parts)))
        array = np.ma.asarray(value) if masked else np.asarray(value)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"it holds {array.dtype}")
        return np.array(np.ma.filled(array.astype(np.float64), np.nan) if masked else array, np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{what} must be an array of real numbers: {error}") from error


def numbers(value: Any, what: str, least: float = -np.inf) -> np.ndarray:
    """As `floats`, where every value must be finite, and at least `least`."""
    array = floats(value, what)
    good = np.isfinite(array) if least == -np.inf else np.isfinite(array) & (array >= least)
    if np.count_nonzero(good) < good.size:
        bound = f" and at least {least:g}" if least > -np.inf else ""
        raise ValueError(f"{what} must be finite{bound}; got {array[~good].flat[0]}")
    return array


def data_address(array: np.ndarray) -> int:
    """The byte address of a writable array's first element. `array.ctypes` takes three times as long."""
    return ctypes.addressof(ctypes.c_char.from_buffer(array.data)) if array.size else 0


def square_root(covariance: Any, what: str) -> np.ndarray:
    """A matrix `root` with `root @ root.T == covariance`, which may be singular."""
    matrix = np.atleast_2d(numbers(covariance, what))
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"{what} must be a square matrix; got shape {matrix.shape}")
    # As a correlation, so that components in very different units keep their digits.
    scale = np.sqrt(np.abs(matrix.diagonal()))
    correlation = matrix / np.outer(*[np.where(scale > 0, scale, 1)] * 2)
    values, vectors = np.linalg.eigh(correlation)
    if not np.allclose(correlation, correlation.T, atol=1e-6) or values.min() < -1e-6:
        raise ValueError(f"{what} must be symmetric and positive semi-definite")
    return scale[:, None] * (vectors * np.sqrt(values.clip(0))) @ vectors.T

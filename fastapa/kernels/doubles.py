"""Float64 elementary functions as polynomials, which vectorise where the C library's do not."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from fastapa.kernels.jit import inline
from fastapa.kernels.scalar import bitcast

_ONE_BITS, _ROOT_HALF_BITS, _MANTISSA = 0x3FF0000000000000, 0x3FE6A09E667F3BCD, (1 << 52) - 1
_TAN_EIGHTH = np.sqrt(2.0) - 1


@intrinsic
def _from_bits(typing: Any, bits: Any) -> Any:
    return types.float64(types.int64), bitcast


@intrinsic
def _to_bits(typing: Any, value: Any) -> Any:
    return types.int64(types.float64), bitcast


@inline
def _odd_series(s: float, q: float) -> float:
    """`s · (1 + q/3 + q²/5 + …)`: artanh(s) for q = s², and arctan(s) for q = −s². Good to 1e-12 for |s| < 0.2."""
    return s * (1 + q * (1 / 3 + q * (1 / 5 + q * (1 / 7 + q * (1 / 9 + q * (1 / 11 + q * (1 / 13 + q * (1 / 15))))))))


@inline
def log64(x: float) -> float:
    """The logarithm of a positive, normal number, to a relative 1e-12."""
    bits = _to_bits(x) + (_ONE_BITS - _ROOT_HALF_BITS)
    mantissa = _from_bits((bits & _MANTISSA) + _ROOT_HALF_BITS)
    s = (mantissa - 1) / (mantissa + 1)
    value = np.int32(np.int32(bits >> 52) - np.int32(1023)) * np.log(2.0) + 2 * _odd_series(s, s * s)
    return value if 0 < x < np.inf else (-np.inf if x == 0 else (x if x > 0 else np.nan))


@inline
def angle(y: float, x: float) -> float:
    """`arctan2(y, x)`, to a relative 1e-12."""
    steep = abs(y) > abs(x)
    rise, run = (abs(x), abs(y)) if steep else (abs(y), abs(x))
    # Turn by the nearest of 0, π/8 and π/4, which leaves a tangent under 0.2.
    eighths = 2.0 if rise > np.tan(3 * np.pi / 16) * run else (1.0 if rise > np.tan(np.pi / 16) * run else 0.0)
    tangent = 1.0 if eighths == 2 else eighths * _TAN_EIGHTH
    s = (rise - tangent * run) / (run + tangent * rise) if run != 0 else 0.0
    turned = eighths * (np.pi / 8) + _odd_series(s, -s * s)
    turned = np.pi / 2 - turned if steep else turned
    turned = np.pi - turned if x < 0 else turned
    return -turned if y < 0 else turned

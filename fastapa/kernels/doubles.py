"""Float64 elementary functions as polynomials, which vectorise where the C library's do not."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from fastapa.kernels.jit import inline
from fastapa.kernels.scalar import bitcast

_ONE_BITS, _ROOT_HALF_BITS, _MANTISSA = 0x3FF0000000000000, 0x3FE6A09E667F3BCD, (1 << 52) - 1
_TAN_EIGHTH = np.sqrt(2.0) - 1
_LEAST_POWER, _MOST_POWER = -746.0, 710.0  # Beyond these, `exp` is 0 or infinite.


@intrinsic
def _from_bits(typing: Any, bits: Any) -> Any:
    return types.float64(types.int64), bitcast


@intrinsic
def _to_bits(typing: Any, value: Any) -> Any:
    return types.int64(types.float64), bitcast


@inline
def _odd_series(s: float, q: float) -> float:
    """`s · (1 + q/3 + q²/5 + …)`: artanh(s) for q = s², and arctan(s) for q = −s². Good to 1e-15 for |s| < 0.2."""
    tail = 1 / 11 + q * (1 / 13 + q * (1 / 15 + q * (1 / 17 + q * (1 / 19))))
    return s * (1 + q * (1 / 3 + q * (1 / 5 + q * (1 / 7 + q * (1 / 9 + q * tail)))))


@inline
def log64(x: float) -> float:
    """The logarithm, to a relative 1e-15."""
    denormal = x < 2.0**-1022
    bits = _to_bits(x * (2.0**54 if denormal else 1.0)) + (_ONE_BITS - _ROOT_HALF_BITS)
    mantissa = _from_bits((bits & _MANTISSA) + _ROOT_HALF_BITS)
    s = (mantissa - 1) / (mantissa + 1)
    power = np.int32(bits >> 52) - (1023.0 + 54 if denormal else 1023.0)
    value = power * np.log(2.0) + 2 * _odd_series(s, s * s)
    return value if 0 < x < np.inf else (-np.inf if x == 0 else (x if x > 0 else np.nan))


@inline
def exp64(x: float) -> float:
    """The exponential, to a relative `1e-15 · (1 + |x|)`: little more than the rounding of `x` itself causes."""
    in_range = _LEAST_POWER < x < _MOST_POWER
    held = x if in_range else 0.0
    whole = np.rint(held / np.log(2.0))
    r = held - whole * np.log(2.0)
    tail = 1 / 40320 + r * (1 / 362880 + r * (1 / 3628800 + r * (1 / 39916800 + r * (1 / 479001600))))
    tail = 1 / 24 + r * (1 / 120 + r * (1 / 720 + r * (1 / 5040 + r * tail)))
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * tail)))
    power = np.int64(np.int32(whole))
    half = power // 2  # The whole power of two may lie outside the normal range, though the result does not.
    value = _from_bits(_to_bits(series) + (half << 52)) * _from_bits((power - half + 1023) << 52)
    return value if in_range else (0.0 if x < 0 else x * np.inf)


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

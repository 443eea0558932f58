"""Float32 `exp` and `log` as polynomials, which vectorise where the C library's do not."""

from typing import Any

import numpy as np
from numba import float32 as f32
from numba import int32 as i32
from numba import uint32 as u32
from numba.extending import intrinsic

from fastapa.kernels.jit import inline

_ONE_BITS, _ROOT_HALF_BITS, _MANTISSA = 0x3F800000, 0x3F3504F3, 0x7FFFFF
_LEAST_POWER = -100.0  # Far enough above the denormals, which are slow, that products stay clear of them.


def bitcast(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))


@intrinsic
def from_bits(typing: Any, bits: Any) -> Any:
    """The float32 with these 32 bits."""
    return f32(u32), bitcast


@intrinsic
def to_bits(typing: Any, value: Any) -> Any:
    """The 32 bits of a float32."""
    return u32(f32), bitcast


@inline
def log(x: float) -> float:
    """The logarithm of a positive, normal float32, to a relative 3e-7."""
    bits = u32(to_bits(x) + u32(_ONE_BITS - _ROOT_HALF_BITS))
    mantissa = from_bits(u32((bits & u32(_MANTISSA)) + u32(_ROOT_HALF_BITS)))
    s = (mantissa - f32(1)) / (mantissa + f32(1))
    q = s * s
    series = s * (f32(2) + q * (f32(2 / 3) + q * (f32(2 / 5) + q * f32(2 / 7))))
    return f32(i32(i32(bits >> u32(23)) - i32(127))) * f32(0.69314718) + series


@inline
def exp(x: float) -> float:
    """The exponential of a float32 below 88, to a relative 1e-5. Results under 2⁻¹⁰⁰ are exactly 0."""
    power = x * f32(1.44269504)
    held = power if power > f32(_LEAST_POWER) else f32(_LEAST_POWER)
    whole = np.rint(held)
    f = held - whole
    tail = f32(0.0555041) + f * (f32(0.00961813) + f * f32(0.00133336))
    scale = from_bits(u32(u32(i32(whole) + i32(127)) << u32(23)))
    value = (f32(1) + f * (f32(0.69314718) + f * (f32(0.2402265) + f * tail))) * scale
    return f32(0) if power < f32(_LEAST_POWER) else value

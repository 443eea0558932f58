"""Counter-based random numbers: any draw follows from its key and counter, on any thread and in any order.

The generator is Threefry-4x32 with 13 rounds (Salmon, Moraes, Dror and Shaw, 2011). It needs only additions,
rotations and exclusive-ors, so it vectorises on every CPU.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import float32 as f32
from numba import int32 as i32
from numba import types
from numba import uint32 as u32
from numba import uint64 as u64
from numba.extending import intrinsic

from fastapa.kernels.jit import inline, lean
from fastapa.kernels.memory import address_of, view
from fastapa.kernels.scalar import log

BATCH = 32
"""Normals are made this many at a time, so an array for them needs this much room to spare."""
_ROUNDS, _PARITY = 13, 0x1BD11BDA
_TURNS = ((10, 26), (11, 21), (13, 27), (23, 5), (6, 20), (17, 11), (25, 10), (18, 20))
_WORDS = types.UniTuple(u32, 4)


@intrinsic
def threefry(typing: Any, counter: Any, key: Any) -> Any:
    """Four random uint32s from four of counter and four of key. The rounds unroll as the code is generated."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word = ir.IntType(32)
        x, k = ([builder.extract_value(words, index) for index in range(4)] for words in arguments)
        k.append(builder.xor(builder.xor(builder.xor(k[0], k[1]), builder.xor(k[2], k[3])), word(_PARITY)))
        for number in range(_ROUNDS):
            if number % 4 == 0:
                x = [builder.add(x[index], k[(number // 4 + index) % 5]) for index in range(4)]
                x[3] = builder.add(x[3], word(number // 4))
            pairs = ((0, 3), (2, 1)) if number % 2 else ((0, 1), (2, 3))
            for (a, b), turn in zip(pairs, _TURNS[number % 8], strict=True):
                x[a] = builder.add(x[a], x[b])
                x[b] = builder.xor(
                    builder.or_(builder.shl(x[b], word(turn)), builder.lshr(x[b], word(32 - turn))), x[a]
                )
        return context.make_tuple(builder, _WORDS, x)

    return _WORDS(_WORDS, _WORDS), generate


@inline
def _bits(seed: int, target: int, step: int, stream: int, index: int) -> Any:
    counter = u32(index), u32(stream), u32(step), u32(step >> 32)
    return threefry(counter, (u32(seed), u32(seed >> 32), u32(target), u32(target >> 32)))


@inline
def uniform(seed: int, target: int, step: int, stream: int) -> float:
    """One draw from the open interval (0, 1)."""
    return (_bits(seed, target, step, stream, 0)[0] + 0.5) * 2.0**-32


@lean
def normals(seed: int, target: int, step: int, stream: int, count: int, out: np.ndarray) -> None:
    """Fill float32 `out` with at least `count` standard normals, by Box-Muller. They reach 6.6 deviations."""
    quarter = (count + BATCH - 1) // BATCH * (BATCH // 4)
    words = view(address_of(out), (4, quarter), np.int32)
    for i in range(quarter):
        words[0, i], words[1, i], words[2, i], words[3, i] = _bits(seed, target, step, stream, i)
    # Further passes, since the processor overlaps short loops better than one long one.
    bits, pairs = view(address_of(out), (2, 2 * quarter), np.int32), view(address_of(out), (2, 2 * quarter), f32)
    for i in range(2 * quarter):
        pairs[0, i] = abs(f32(-2) * log((f32(i32(bits[0, i] & 0x7FFFFFFF)) + f32(0.5)) * f32(2.0**-31)))
    for i in range(2 * quarter):
        radius, half = np.sqrt(pairs[0, i]), f32(bits[1, i]) * f32(np.pi / 2**32)
        q = half * half
        tail = f32(8.3330173e-3) - q * (f32(1.9806615e-4) - q * f32(2.600055e-6))
        sin = half * (f32(1) - q * (f32(0.16666657) - q * tail))
        cos = f32(1) - q * (f32(0.49999932) - q * (f32(0.04166399) - q * (f32(1.3855927e-3) - q * f32(2.3194386e-5))))
        pairs[0, i] = (radius + radius) * sin * cos
        pairs[1, i] = radius - (radius + radius) * sin * sin


@lean
def mirror(source: np.ndarray, out: np.ndarray) -> None:
    """Fill float32 `out` with `source[0], -source[0], source[1], …`. It needs one value's room to spare."""
    halves = view(address_of(source), (source.size,), np.uint32)
    pairs = view(address_of(out), (source.size,), np.uint64)
    for i in range(source.size):
        pairs[i] = u64(halves[i]) | u64(halves[i] ^ u32(1 << 31)) << u64(32)

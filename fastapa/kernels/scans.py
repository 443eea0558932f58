"""Running sums and maxima, eight values at a time. LLVM leaves such loops scalar, and may even branch in them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from fastapa.kernels.jit import inline

LANES = 8
_READ_AHEAD = 4
_INDEX = ir.IntType(32)


def _pick(builder: Any, one: Any, other: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(one, other, ir.VectorType(_INDEX, LANES)(lanes))


def _splat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, _INDEX(0))
    return _pick(builder, first, first, [0] * LANES)


def _scan(builder: Any, values: Any, carry: Any, join: Callable[[Any, Any], Any]) -> Any:
    """Join each lane with those before it and with the vector at `carry`, which moves on. 0 must join as nothing."""
    for shift in (1, 2, 4):
        earlier = [lane - shift if lane >= shift else LANES for lane in range(LANES)]
        values = join(values, _pick(builder, values, values.type(None), earlier))
    before = builder.load(carry)
    builder.store(join(before, _pick(builder, values, values, [LANES - 1] * LANES)), carry)
    return join(before, values)


def _block(builder: Any, data: Any, number: Any) -> Any:
    return builder.bitcast(builder.gep(data, [builder.mul(number, number.type(LANES))]), _vector(data).as_pointer())


def _vector(data: Any) -> Any:
    return ir.VectorType(data.type.pointee, LANES)


@intrinsic
def _spread_blocks(typing: Any, values: Any, blocks: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        def larger(one: Any, other: Any) -> Any:
            return builder.select(builder.icmp_unsigned(">", one, other), one, other)

        data = context.make_array(values)(context, builder, arguments[0]).data
        carry = cgutils.alloca_once_value(builder, _vector(data)(None))
        with cgutils.for_range(builder, arguments[1]) as loop:
            block = _block(builder, data, loop.index)
            builder.store(_scan(builder, builder.load(block, align=4), carry, larger), block, align=4)
        return context.get_dummy_value()

    return types.none(values, types.intp), generate


@inline
def running_max(values: np.ndarray, count: int) -> None:
    """Raise each of the first `count` contiguous integers, none negative, to the largest before it."""
    _spread_blocks(values, count // LANES)
    for i in range(max(count & -LANES, 1), count):
        values[np.uint64(i)] = max(values[np.uint64(i)], values[np.uint64(i - 1)])


@intrinsic
def mark_blocks(typing: Any, weights: Any, blocks: Any, scale: Any, edge: Any, last: Any, marks: Any) -> Any:
    """For each `i < blocks * LANES`: `edge += weights[i] * scale; marks[int(min(edge, last))] = i + 1`. Returns `edge`.

    `weights` is float32 and `marks` has 32 bits; both are contiguous.
    """

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        source = context.make_array(weights)(context, builder, arguments[0]).data
        out = context.make_array(marks)(context, builder, arguments[5]).data
        scales, edges, most = (_splat(builder, value) for value in arguments[2:5])
        carry = cgutils.alloca_once_value(builder, edges)

        def slots_of(number: Any) -> Any:
            steps = builder.fpext(builder.load(_block(builder, source, number), align=4), scales.type)
            ends = _scan(builder, builder.fmul(steps, scales), carry, builder.fadd)
            ends = builder.select(builder.fcmp_ordered("<", ends, most), ends, most)
            return builder.fptosi(ends, ir.VectorType(_INDEX, LANES))

        # Many processors hold a load until the addresses of all earlier stores are known. So read well ahead.
        start, blocks = cgutils.intp_t(0), arguments[1]
        for group in (_READ_AHEAD, 1):
            stop = builder.and_(blocks, blocks.type(-group))
            with cgutils.for_range_slice(builder, start, stop, blocks.type(group)) as (number, _):
                slots = [slots_of(builder.add(number, number.type(ahead))) for ahead in range(group)]
                first = builder.mul(builder.trunc(number, _INDEX), _INDEX(LANES))
                for i in range(group * LANES):
                    slot = builder.zext(builder.extract_element(slots[i // LANES], _INDEX(i % LANES)), blocks.type)
                    builder.store(builder.add(first, _INDEX(i + 1)), builder.gep(out, [slot]))
            start = stop
        return builder.extract_element(builder.load(carry), _INDEX(0))

    return types.float64(weights, types.intp, types.float64, types.float64, types.float64, marks), generate

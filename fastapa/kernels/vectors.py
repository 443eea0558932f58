"""Several float32s as one value, for loops that must keep vectors in registers or whose rows are short.

LLVM vectorises a plain loop along one axis only, and leaves up to 63 values of each row to scalar code. It splits
or joins these values to suit the processor, so they are as portable as the rest. Arithmetic takes a vector with
another, or with a number. Arrays are C-contiguous, and indices are flat.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, models, register_jitable, register_model, type_callable

WIDTH = 16 if "+avx512bw" in cpu_target.target_context.codegen().magic_tuple()[2] else 8
"""How many lanes the processor has. Numba keeps a cache for each kind of processor."""
_I32 = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, width: int) -> None:
        self.width, self.llvm = width, ir.VectorType(ir.FloatType(), width)
        super().__init__(f"fastapa.vector{width}")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, kind.llvm)


@register_jitable
def aligned(size: int) -> np.ndarray:
    """Float32 memory that starts on a vector's boundary. A vector that straddles two cache lines costs double."""
    memory = np.empty(size + WIDTH, np.float32)
    start = (WIDTH - np.int64(memory.ctypes.data) // 4 % WIDTH) % WIDTH
    return memory[start : start + size]


def _integers(values: Iterable[int]) -> Any:
    constants = [*map(_I32, values)]
    return ir.VectorType(_I32, len(constants))(constants)


def _repeat(builder: Any, value: Any, width: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, width)(ir.Undefined), value, _I32(0))
    return builder.shuffle_vector(first, first, _integers([0] * width))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _below(builder: Any, count: Any, width: int) -> Any:
    return builder.icmp_signed("<", _integers(range(width)), _repeat(builder, builder.trunc(count, _I32), width))


def _pointer(context: Any, builder: Any, kind: Any, width: int, value: Any, index: Any, count: Any) -> Any:
    array = context.make_array(kind)(context, builder, value)
    if context.enable_boundscheck:
        # One check with no branch about it: with more, LLVM takes minutes over a kernel.
        zero, used = (
            count.type(0),
            builder.select(builder.icmp_signed("<", count, count.type(width)), count, count.type(width)),
        )
        last = builder.add(index, builder.sub(used, count.type(1)))
        worst = builder.select(builder.icmp_signed("<", index, zero), index, last)
        cgutils.do_boundscheck(
            context, builder, builder.select(builder.icmp_signed(">", count, zero), worst, zero), array.nitems
        )
    vector = ir.VectorType(context.get_data_type(kind.dtype), width)
    return builder.bitcast(builder.gep(array.data, [index]), vector.as_pointer())


def _access(context: Any, builder: Any, kind: Any, width: int, values: Any, move: Callable[[Any, Any], None]) -> None:
    """Call `move(pointer, mask)`. Where masks are slow, only a row's last vector has one."""
    pointer, count = _pointer(context, builder, kind, width, *values[:3]), values[2]
    if WIDTH == 16:
        return move(pointer, _below(builder, count, width))
    with builder.if_else(builder.icmp_signed(">=", count, count.type(width)), likely=True) as (then, otherwise):
        with then:
            move(pointer, None)
        with otherwise:
            move(pointer, _below(builder, count, width))


def loader(width: int) -> Any:
    @intrinsic
    def load(typing: Any, array: Any, index: Any, count: Any) -> Any:
        """The float32 or uint8 values from `index` on. Lanes from `count` on are not read, and are 0."""

        def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
            stored, is_bytes = ir.VectorType(context.get_data_type(array.dtype), width), array.dtype == types.uint8
            slot, name = cgutils.alloca_once(builder, stored), f"llvm.masked.load.v{width}{'i8' if is_bytes else 'f32'}"

            def move(pointer: Any, mask: Any) -> None:
                masked = mask and _call(builder, name + ".p0", stored, pointer, _I32(1), mask, stored(None))
                builder.store(masked or builder.load(pointer, align=1), slot)

            _access(context, builder, array, width, values, move)
            return builder.uitofp(builder.load(slot), Vector(width).llvm) if is_bytes else builder.load(slot)

        if array.dtype in (types.float32, types.uint8) and array.layout == "C":
            return Vector(width)(array, types.intp, types.intp), generate

    return load


@intrinsic
def store(typing: Any, array: Any, index: Any, count: Any, vector: Any) -> Any:
    """Set up to `count` float32 values from `index` on."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        def move(pointer: Any, mask: Any) -> None:
            if mask is None:
                builder.store(values[3], pointer, align=1)
            else:
                name = f"llvm.masked.store.v{vector.width}f32.p0"
                _call(builder, name, ir.VoidType(), values[3], pointer, _I32(1), mask)

        _access(context, builder, array, vector.width, values, move)
        return context.get_dummy_value()

    if array.dtype == types.float32 and array.layout == "C":
        return types.none(array, types.intp, types.intp, vector), generate


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to bring `array.flat[index]` into the cache. Processors foresee one stream well, but not several rows.

    An index outside the array does no harm.
    """

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        pointer = builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])
        to_read, into_level_2, data = _I32(0), _I32(2), _I32(1)
        pointer = builder.bitcast(pointer, cgutils.voidptr_t)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, to_read, into_level_2, data)
        return context.get_dummy_value()

    return types.none(array, types.intp), generate


def splatter(width: int) -> Any:
    @intrinsic
    def splat(typing: Any, value: Any) -> Any:
        """One number in every lane."""
        return Vector(width)(types.float32), lambda context, builder, _, values: _repeat(builder, values[0], width)

    return splat


def _operation(build: Callable[..., Any]) -> Any:
    """A function of two vectors, from `build(builder, one, other)`."""

    @intrinsic
    def operation(typing: Any, one: Any, other: Any) -> Any:
        return one(one, one), lambda context, builder, _, values: build(builder, *values)

    return operation


def _shuffle(lanes: Iterable[int]) -> Any:
    """Pick these lanes of two vectors that are laid end to end."""
    return _operation(lambda builder, one, other: builder.shuffle_vector(one, other, _integers(lanes)))


def _pick(builder: Any, vector: Any, lanes: Any) -> Any:
    indices, picked = builder.fptosi(lanes, _integers(range(WIDTH)).type), vector
    for lane in map(_I32, range(WIDTH)):
        value = builder.extract_element(vector, builder.extract_element(indices, lane))
        picked = builder.insert_element(picked, value, lane)
    return picked


load, splat = loader(WIDTH), splatter(WIDTH)
larger = _operation(lambda builder, *pair: builder.select(builder.fcmp_ordered(">", *pair), *pair))
smaller = _operation(lambda builder, *pair: builder.select(builder.fcmp_ordered("<", *pair), *pair))
evens, odds = _shuffle(range(0, 2 * WIDTH, 2)), _shuffle(range(1, 2 * WIDTH, 2))
moved_right, moved_left = _shuffle(range(WIDTH - 1, 2 * WIDTH - 1)), _shuffle(range(1, WIDTH + 1))
pick = _operation(_pick)
"""`pick(vector, lanes)` is `vector[lanes]`."""


@intrinsic
def root(typing: Any, vector: Any) -> Any:
    """The square root of each lane."""
    name = f"llvm.sqrt.v{vector.width}f32"
    return vector(vector), lambda context, builder, _, values: _call(builder, name, vector.llvm, *values)


@intrinsic
def until(typing: Any, count: Any, one: Any, other: Any) -> Any:
    """The first `count` lanes of one vector, and the rest from the other."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.select(_below(builder, values[0], one.width), *values[1:])

    return one(types.intp, one, one), generate


@intrinsic
def transpose(typing: Any, source: Any, index: Any, stride: Any, out: Any, out_index: Any, out_stride: Any) -> Any:
    """Copy a square of `WIDTH` rows, `stride` apart, between float32 arrays, with rows and columns exchanged."""
    half = WIDTH // 2
    zips = [_integers(start + lane // 2 + WIDTH * (lane % 2) for lane in range(WIDTH)) for start in (0, half)]

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        def pointers(kind: Any, array: Any, first: Any, step: Any) -> list[Any]:
            starts = [builder.add(first, builder.mul(step, step.type(row))) for row in range(WIDTH)]
            top, _ = (_pointer(context, builder, kind, WIDTH, array, starts[row], step.type(WIDTH)) for row in (0, -1))
            data = context.make_array(kind)(context, builder, array).data
            return [builder.bitcast(builder.gep(data, [start]), top.type) for start in starts]

        rows = [builder.load(pointer, align=1) for pointer in pointers(source, *values[:3])]
        for _ in range(half.bit_length()):
            rows = [builder.shuffle_vector(rows[row], rows[row + half], lanes) for row in range(half) for lanes in zips]
        for row, pointer in zip(rows, pointers(out, *values[3:]), strict=True):
            builder.store(row, pointer, align=1)
        return context.get_dummy_value()

    return types.none(source, types.intp, types.intp, out, types.intp, types.intp), generate


def _define(operation: Any, instruction: str) -> None:
    @type_callable(operation)
    def typing(context: Any) -> Any:
        def result(one: Any, other: Any) -> Any:
            kinds = {kind for kind in (one, other) if not isinstance(kind, types.Number)}
            return kinds.pop() if len(kinds) == 1 and isinstance(next(iter(kinds)), Vector) else None

        return result

    @lower_builtin(operation, Vector, Vector)
    @lower_builtin(operation, Vector, types.Number)
    @lower_builtin(operation, types.Number, Vector)
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        width = signature.return_type.width
        vectors = [
            value
            if isinstance(kind, Vector)
            else _repeat(builder, context.cast(builder, value, kind, types.float32), width)
            for value, kind in zip(values, signature.args, strict=True)
        ]
        return getattr(builder, instruction)(*vectors, flags=("contract", "nsz"))


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")

"""Views of memory that someone else keeps alive.

A slice or a reshape counts references with atomic instructions, which costs more than the work on a
small array and makes threads fight. These views count nothing, so they must not outlive their owner.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array


@intrinsic
def view(typing: Any, address: Any, shape: Any, dtype: Any) -> Any:
    """The C-contiguous array of `dtype` with this `shape` (a tuple) that starts at a byte address."""
    kind = types.Array(dtype.dtype, len(shape), "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(kind)(context, builder)
        item = context.get_data_type(kind.dtype)
        size = context.get_constant(types.intp, context.get_abi_sizeof(item))
        given = zip(cgutils.unpack_tuple(builder, arguments[1]), shape, strict=True)
        sides = [context.cast(builder, side, its, types.intp) for side, its in given]
        strides = [size]
        for side in sides[:0:-1]:
            strides.insert(0, builder.mul(strides[0], side))
        data = builder.inttoptr(arguments[0], item.as_pointer())
        populate_array(array, data=data, shape=sides, strides=strides, itemsize=size, meminfo=None)
        return array._getvalue()

    return kind(types.intp, shape, dtype), generate


@intrinsic
def address_of(typing: Any, array: Any) -> Any:
    """The byte address of an array's first element."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ptrtoint(context.make_array(array)(context, builder, arguments[0]).data, cgutils.intp_t)

    return types.intp(array), generate


@intrinsic
def copy(typing: Any, source: Any, destination: Any, size: Any) -> Any:
    """Copy `size` bytes between two addresses."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start, out = (builder.inttoptr(address, cgutils.voidptr_t) for address in arguments[:2])
        cgutils.raw_memmove(builder, out, start, arguments[2], 1)
        return context.get_dummy_value()

    return types.none(types.intp, types.intp, types.intp), generate


@intrinsic
def clear(typing: Any, address: Any, size: Any) -> Any:
    """Set `size` bytes to 0."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cgutils.memset(builder, builder.inttoptr(arguments[0], cgutils.voidptr_t), arguments[1], 0)
        return context.get_dummy_value()

    return types.none(types.intp, types.intp), generate

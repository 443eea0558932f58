"""Counters that several threads of compiled code share."""

import ctypes
import sys
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

if sys.platform == "win32":
    _system_yield = ctypes.windll.kernel32.SwitchToThread
else:
    _system_yield = ctypes.CDLL(None).sched_yield
binding.add_symbol("fastapa_yield", ctypes.cast(_system_yield, ctypes.c_void_p).value)


def _element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.gep(context.make_array(signature.args[0])(context, builder, arguments[0]).data, [arguments[1]])


@intrinsic
def load(typing: Any, counters: Any, index: Any) -> Any:
    """`counters[index]`, with all that was written before it changed."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(_element(context, builder, signature, arguments), "seq_cst", 8)

    return types.int64(counters, types.intp), generate


@intrinsic
def store(typing: Any, counters: Any, index: Any, value: Any) -> Any:
    """Set `counters[index]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store_atomic(arguments[2], _element(context, builder, signature, arguments), "seq_cst", 8)
        return context.get_dummy_value()

    return types.none(counters, types.intp, types.int64), generate


@intrinsic
def add(typing: Any, counters: Any, index: Any, amount: Any) -> Any:
    """Add to `counters[index]`, and return what it was."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.atomic_rmw("add", _element(context, builder, signature, arguments), arguments[2], "seq_cst")

    return types.int64(counters, types.intp, types.int64), generate


@intrinsic
def replace(typing: Any, counters: Any, index: Any, old: Any, new: Any) -> Any:
    """Set `counters[index]` to `new` if it is still `old`, and return whether it was."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        element = _element(context, builder, signature, arguments)
        return builder.extract_value(builder.cmpxchg(element, arguments[2], arguments[3], "seq_cst", "seq_cst"), 1)

    return types.boolean(counters, types.intp, types.int64, types.int64), generate


@intrinsic
def give_way(typing: Any) -> Any:
    """Let another thread have this core, if one is waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.IntType(32), [])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "fastapa_yield"), [])
        return context.get_dummy_value()

    return types.none(), generate

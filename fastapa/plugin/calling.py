"""Calling any plugin from compiled code that stays cached.

A plugin's function is compiled for its contract's one signature, and is then known by its address
alone. So a loop's types never depend on a plugin, a call costs what a call in C does, and
exceptions still propagate. A plain NumPy function is reached through a trampoline into Python.
"""

import functools
import itertools
import weakref
from collections.abc import Callable
from typing import Any

import numba
from numba import types
from numba.core.errors import NumbaError
from numba.extending import intrinsic, is_jitted

from fastapa.kernels.jit import kernel
from fastapa.plugin.contracts import Step, Targets

VECTOR, MATRIX = types.float64[::1], types.float64[:, ::1]
STEP = types.NamedTuple((types.float64, types.float64, VECTOR, types.int64), Step)
TARGETS = types.NamedTuple((*[VECTOR] * 7, MATRIX), Targets)
MOVE = (MATRIX, types.float32[:, ::1], STEP, VECTOR)
WEIGH = (MATRIX, VECTOR, STEP, VECTOR, VECTOR)
SHARE = (TARGETS, VECTOR, VECTOR)
MEASURE = (MATRIX, types.float32[::1], VECTOR, VECTOR)
EXTRACT = (types.float32[:, :, ::1], types.float32[:, :, ::1], VECTOR, types.float32[:, :, ::1])

_addresses: weakref.WeakKeyDictionary[Any, dict[int, tuple[int, Any]]] = weakref.WeakKeyDictionary()
_tickets = itertools.count(1)
_plain: weakref.WeakValueDictionary[int, Handle] = weakref.WeakValueDictionary()


def _call_plain(ticket: int, arguments: tuple[Any, ...]) -> None:
    function = _plain[ticket].function
    if (result := function(*arguments)) is not None and not any(result is argument for argument in arguments):
        raise TypeError(f"{name_of(function)} returned a value; a plugin writes its result in place, as `out[:] = ...`")


@kernel
def _trampoline(ticket: int, arguments: tuple[Any, ...]) -> None:
    _enter_python(ticket, arguments)


@numba.njit
def _enter_python(ticket: int, arguments: tuple[Any, ...]) -> None:
    with numba.objmode():
        _call_plain(ticket, arguments)


def name_of(function: Callable[..., Any]) -> str:
    """A function's name, for messages."""
    return getattr(function, "__name__", repr(function))


def _compile(dispatcher: Any, signature: tuple[Any, ...]) -> int:
    if signature not in dispatcher.overloads:
        try:
            dispatcher.compile(signature)
        except (NumbaError, RuntimeError, TypeError) as error:
            raise TypeError(f"{name_of(dispatcher)} does not compile for its contract's arguments: {error}") from error
    result = dispatcher.overloads[signature]
    if result.signature.return_type != types.none:
        raise TypeError(f"{name_of(dispatcher)} returns a value; a plugin writes its result in place")
    return result.library.get_pointer_to_function(result.fndesc.llvm_func_name)


def address(dispatcher: Any, signature: tuple[Any, ...]) -> int:
    """Where a jitted function's code for this signature is, for as long as the function lives."""
    known = _addresses.setdefault(dispatcher, {})
    if id(signature) not in known:  # Numba's types are slow to hash. Keeping the signature keeps its id its own.
        known[id(signature)] = _compile(dispatcher, signature), signature
    return known[id(signature)][0]


@functools.cache
def _trampoline_to(signature: tuple[Any, ...]) -> int:
    return _compile(_trampoline, (types.int64, types.Tuple(signature)))


class Handle:
    """A function that compiled code can reach with `call(address, ticket, arguments)`, while this object lives.

    `key` is two int64s: an address, and a ticket that is 0 for a compiled function. It is good in this process only.
    """

    def __init__(self, function: Callable[..., Any], signature: tuple[Any, ...]) -> None:
        self.function = function
        if is_jitted(function):
            self.key = address(function, signature), 0
        else:
            self.key = _trampoline_to(signature), next(_tickets)
            _plain[self.key[1]] = self


def _emit_call(context: Any, builder: Any, address: Any, signature: Any, values: Any) -> None:
    convention = context.call_conv
    pointer = builder.inttoptr(address, convention.get_function_type(types.none, signature).as_pointer())
    status, _ = convention.call_function(builder, pointer, types.none, signature, values)
    with builder.if_then(status.is_error, likely=False):
        convention.return_status_propagate(builder, status)


def caller(signature: tuple[Any, ...]) -> Any:
    """Make `call(address, ticket, arguments)`, with which compiled code calls a `Handle` of this signature."""
    packed = types.Tuple(signature)

    @intrinsic
    def call(typing: Any, address: Any, ticket: Any, arguments: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
            where, number, given = values
            with builder.if_else(builder.icmp_signed("==", number, number.type(0))) as (compiled, plain):
                with compiled:
                    unpacked = [builder.extract_value(given, index) for index in range(len(signature))]
                    _emit_call(context, builder, where, signature, unpacked)
                with plain:
                    _emit_call(context, builder, where, (types.int64, packed), (number, given))
            return context.get_dummy_value()

        return types.none(types.int64, types.int64, packed), generate

    return call


call_motion, call_likelihood, call_rule = caller(MOVE), caller(WEIGH), caller(SHARE)
call_measure, call_channel = caller(MEASURE), caller(EXTRACT)

"""Calling a plugin's function where it can do no harm, and watching what it does to its arguments."""

import sys
import types
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted

from fastapa.plugin.calling import Handle, name_of

_FENCE, _FENCE_BYTE = 4096, 0xA5  # Bytes on either side of each array, for writes that no index check sees.


class PluginFault(AssertionError):
    """A plugin breaks its contract."""


def bounds_checked(function: Any, made: dict[Any, Any]) -> Any:
    """A compiled function again with every index checked, in it and in the compiled functions that it names."""
    if not is_jitted(function):
        return function
    if function not in made:
        source, names = function.py_func, dict(function.py_func.__globals__)
        cells = tuple(types.CellType() for _ in source.__closure__ or ())
        twin = types.FunctionType(source.__code__, names, source.__name__, source.__defaults__, cells)
        options = function.targetoptions | {"boundscheck": True, "parallel": False}
        made[function] = numba.jit(locals=function.locals, **options)(twin)
        for cell, old in zip(cells, source.__closure__ or (), strict=True):
            cell.cell_contents = bounds_checked(old.cell_contents, made)
        names.update({name: bounds_checked(names[name], made) for name in source.__code__.co_names if name in names})
    return made[function]


def _fenced(array: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    whole = np.full(array.nbytes + 2 * _FENCE, _FENCE_BYTE, np.uint8)
    inside = whole[_FENCE:-_FENCE].view(array.dtype).reshape(array.shape)
    inside[...] = array
    return whole, inside


class Probe:
    """One function of a plugin, which may write to the arrays named in `writes`."""

    def __init__(self, function: Callable[..., Any], signature: tuple[Any, ...], writes: Collection[str]) -> None:
        self.name, self.writes, self.case = name_of(function), writes, "its contract's arguments"
        if is_jitted(function):
            try:
                Handle(function, signature)
            except TypeError as error:
                raise PluginFault(str(error)) from error
        self._function = bounds_checked(function, {})

    def fault(self, what: str) -> PluginFault:
        return PluginFault(f"{self.name} {what}, given {self.case}")

    def _once(self, arrays: Mapping[str, np.ndarray], arrange: Callable[..., Any]) -> dict[str, np.ndarray]:
        fenced = {name: _fenced(array) for name, array in arrays.items()}
        given = {name: inside for name, (_, inside) in fenced.items()}

        def references() -> dict[str, int]:
            return {name: sum(map(sys.getrefcount, pair)) for name, pair in fenced.items()}

        before = references()
        try:
            with np.errstate(all="ignore"):
                result = self._function(*arrange(given))
        except Exception as error:
            shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
            what = "reads or writes out of bounds" if isinstance(error, IndexError) else f"raised {error!r}"
            raise self.fault(f"{what}; the shapes are {shapes}") from error
        if result is not None and not any(result is array for array in given.values()):
            raise self.fault("returned a value; a plugin writes its result in place, as `out[:] = ...`")
        del result
        for name, count in references().items():
            if (fenced[name][0][:_FENCE] != _FENCE_BYTE).any() or (fenced[name][0][-_FENCE:] != _FENCE_BYTE).any():
                raise self.fault(f"writes out of bounds, beside {name} {arrays[name].shape}")
            if name not in self.writes and given[name].tobytes() != arrays[name].tobytes():
                raise self.fault(f"changes {name}, which it may only read")
            if count > before[name]:
                raise self.fault(f"keeps a reference to {name}, whose memory the core uses again; keep a copy")
        return {name: given[name] for name in self.writes}

    def run(
        self, case: str, arrays: Mapping[str, np.ndarray], arrange: Callable[..., Any], fills: str = ""
    ) -> dict[str, np.ndarray]:
        """Return what the function writes, which must be the same each time. It must set all of the array `fills`."""
        self.case = case
        first, again = self._once(arrays, arrange), self._once(arrays, arrange)
        if any(first[name].tobytes() != again[name].tobytes() for name in first):
            raise self.fault(
                "gives two results for one input: it draws random numbers, keeps state or reads unset memory"
            )
        if fills:
            other = self._once({**arrays, fills: arrays[fills] + 1000}, arrange)
            if first[fills].tobytes() != other[fills].tobytes():
                raise self.fault(f"does not set all of {fills} {arrays[fills].shape}, or adds to what was there")
        return first

    def require(self, good: np.ndarray, name: str, values: np.ndarray, must: str = "finite") -> None:
        if not good.all():
            place = tuple(np.argwhere(~good)[0].tolist())
            value = "NaN" if np.isnan(values[place]) else f"{values[place]:g}"
            raise self.fault(f"wrote {value} to {name}{list(place)}, which must be {must}")

"""Compile options, and a cache that is never stale.

Numba dates a cached function by its own file, and misses a change to a callee in another. So each
cached function's name carries a digest of its module and of all that the module imports from fastapa.
"""

import builtins
import contextlib
import dis
import functools
import hashlib
import pickle
import re
from collections.abc import Callable
from pathlib import Path
from types import CodeType
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from fastapa.kernels.linking import Linking

# Every fast-math flag but the two that would remove checks for NaN and infinity.
OPTIONS: dict[str, Any] = {
    "fastmath": {"nsz", "arcp", "contract", "afn", "reassoc"},
    "error_model": "numpy",
    "pipeline_class": Linking,
}
_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from (fastapa[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@functools.cache
def _read(path: Path) -> tuple[bytes, list[Path]]:
    """Return a module's source, and the files of the fastapa modules that it imports."""
    source, imported = path.read_bytes(), []
    for module, names in _IMPORT.findall(source):
        base = _ROOT.joinpath(*module.decode().split("."))
        if base.is_dir():
            imported += [base / "__init__.py", *(base / f"{name}.py" for name in re.findall(r"\w+", names.decode()))]
        else:
            imported.append(base.with_suffix(".py"))
    return source, [file for file in imported if file.is_file()]


@functools.cache
def _digest(path: Path) -> str:
    files = [path]
    for file in files:
        files += [new for new in dict.fromkeys(_read(file)[1]) if new not in files]
    sources = b"".join(_read(file)[0] for file in files)
    return hashlib.sha256(sources + bytes(bool(numba.config.BOUNDSCHECK))).hexdigest()[:10]


def _globals_in(code: CodeType) -> set[str]:
    names = {each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL"}
    return names.union(*(_globals_in(inside) for inside in code.co_consts if isinstance(inside, CodeType)))


def _source_says_all(function: Any) -> bool:
    """Numba freezes the values of outer variables. In a user's function they may differ in the next process."""
    if function.__name__ == "<lambda>":  # Two on one line would share an entry.
        return False
    if function.__module__.startswith("fastapa."):
        return True
    known = vars(builtins) | function.__globals__
    used = [known.get(name) for name in _globals_in(function.__code__)]
    homes = {getattr(value, "__module__", getattr(value, "__name__", "")).partition(".")[0] for value in used}
    return not function.__closure__ and homes <= {"builtins", "fastapa", "math", "numba", "numpy"}


class _Cache(FunctionCache):
    """A cache only saves time, so a damaged one or a full disk must not stop the program."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            if not self._py_func.__module__.startswith("fastapa."):
                return super().load_overload(signature, context)
            # That first imports all that compiling needs, for a third of a short run. Ours need only the runtime.
            rtsys.initialize(context)
            return self._load_overload(signature, context)
        except OSError, EOFError, pickle.UnpicklingError:
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            super().save_overload(*arguments)


def cached(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a `kernel` with some of `OPTIONS` changed."""
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **(OPTIONS | options))(function)
    name = function.__qualname__
    # With no source file or no writable folder there is nowhere to cache, and each process compiles.
    with contextlib.suppress(OSError, RuntimeError):
        function.__qualname__ = f"{name}_{_digest(Path(function.__code__.co_filename))}"
        if _source_says_all(function):
            dispatcher._cache = _Cache(function)
    function.__qualname__ = name
    return dispatcher


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls: vectorised, free of the GIL, and cached on disk.

    One that reads its own module's variables or calls its functions is compiled in each process instead.
    """
    return cached(function)


def exact_kernel(function: Callable[..., Any]) -> Any:
    """Compile a kernel whose arithmetic must round exactly as it is written."""
    return cached(function, fastmath=False)


def inner(function: Callable[..., Any]) -> Any:
    """Compile a function that only compiled code calls. With no Python wrapper it compiles sooner."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **OPTIONS)(function)


def inline(function: Callable[..., Any]) -> Any:
    """Compile a small function into its callers, so that their loops still vectorise."""
    return numba.njit(forceinline=True, _nrt=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **OPTIONS)(function)


def lean(function: Callable[..., Any]) -> Any:
    """Compile an `inner` function that allocates nothing and returns no array, and so need count no references."""
    return numba.njit(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, **OPTIONS)(function)


def lean_kernel(function: Callable[..., Any]) -> Any:
    """Compile a `kernel` that allocates nothing and returns no array, and so need count no references."""
    return cached(function, _nrt=False)

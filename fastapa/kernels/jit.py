"""Compile options, and a cache that is never stale.

Numba dates a cached function by its own file, and misses a change to a callee in another. So each
cached function's name carries a digest of its module and of all that the module imports from fastapa.
"""

import contextlib
import functools
import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

# Every fast-math flag but the two that would remove checks for NaN and infinity.
OPTIONS: dict[str, Any] = {"fastmath": {"nsz", "arcp", "contract", "afn", "reassoc"}, "error_model": "numpy"}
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
    return hashlib.sha256(b"".join(_read(file)[0] for file in files)).hexdigest()[:10]


def _cached(function: Callable[..., Any], **options: Any) -> Any:
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **(OPTIONS | options))(function)
    name = function.__qualname__
    # With no source file or no writable folder there is nowhere to cache, and each process compiles.
    with contextlib.suppress(OSError, RuntimeError):
        function.__qualname__ = f"{name}_{_digest(Path(function.__code__.co_filename))}"
        dispatcher.enable_caching()
    function.__qualname__ = name
    return dispatcher


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls: vectorised, cached on disk, and free of the GIL."""
    return _cached(function)


def exact_kernel(function: Callable[..., Any]) -> Any:
    """Compile a kernel whose arithmetic must round exactly as it is written."""
    return _cached(function, fastmath=False)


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
    return _cached(function, _nrt=False)

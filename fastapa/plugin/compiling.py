"""The decorator for a plugin's function."""

from collections.abc import Callable
from typing import Any, ClassVar

from fastapa.kernels.doubles import exp64, log64
from fastapa.kernels.jit import cached
from fastapa.kernels.linking import Linking


class _Vectorising(Linking):
    """A call into the C library keeps a whole loop from vectorising, and most likelihoods make one of these two."""

    stand_ins: ClassVar[dict[str, Any]] = {"llvm.exp.f64": exp64, "llvm.log.f64": log64}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function with Numba: vectorised (float64 `exp` and `log` too), free of the GIL, and cached on disk.

    One that reads its own module's variables or calls its functions is compiled in each process instead.
    """
    return cached(function, pipeline_class=_Vectorising)

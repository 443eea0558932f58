"""How compiled functions are put together. It leans on Numba's internals, so it is all here.

By itself Numba optimises each callee and makes machine code of it, and then does both again within each caller.
That is slow. It also leaves several copies under one name, which round differently, and which of them runs depends
on whether the process compiled the caller or loaded it from the cache.
"""

from typing import Any

from llvmlite import binding, ir
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _Whole(JITCodeLibrary):
    """A kernel. Its callees are private to it."""

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == binding.Linkage.linkonce_odr:
                # An `internal` copy keeps its name, and later code would call it though its arguments have changed.
                function.linkage = binding.Linkage.private
        super()._optimize_final_module()


class _Part(JITCodeLibrary):
    """A callee. It is optimised, and becomes machine code, only within a kernel."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        variables = self._codegen._create_empty_module(self.name)  # Numba writes the function's environment to one.
        for variable in self._final_module.global_variables:
            if variable.linkage == binding.Linkage.common:
                own = ir.GlobalVariable(variables, ir.IntType(8).as_pointer(), variable.name)
                own.linkage, own.initializer = "common", own.value_type(None)
        self._codegen._add_module(binding.parse_assembly(str(variables)))
        self._finalized = True


class Linking(Compiler):
    """A `pipeline_class` for `numba.njit`."""

    def compile_extra(self, func: Any) -> Any:
        kind = _Part if self.state.flags.no_cpython_wrapper else _Whole
        self.state.library = kind(self.state.targetctx.codegen(), func.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(func)

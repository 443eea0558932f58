"""How compiled functions are put together. It leans on Numba's internals, so it is all here.

By itself Numba optimises each callee and makes machine code of it, and then does both again within each caller.
That is slow. It also leaves several copies under one name, which round differently, and which of them runs depends
on whether the process compiled the caller or loaded it from the cache.
"""

from typing import Any, ClassVar

from llvmlite import binding, ir
from numba import float64
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _Whole(JITCodeLibrary):
    """A kernel. Its callees are private to it."""

    stand_ins: dict[str, Any]

    def _replace(self, declared: Any, stand_in: Any) -> None:
        declared.name = declared.name.replace("llvm", "fastapa")
        compiled, module = stand_in.get_compile_result(float64(float64)), self.create_ir_module(declared.name)
        context = compiled.target_context
        own = ir.Function(module, ir.FunctionType(ir.DoubleType(), [ir.DoubleType()]), declared.name)
        own.linkage = "linkonce_odr"
        own.attributes.add("alwaysinline")
        builder, callee = ir.IRBuilder(own.append_basic_block()), context.declare_function(module, compiled.fndesc)
        builder.ret(context.call_conv.call_function(builder, callee, float64, (float64,), own.args)[1])
        self.add_ir_module(module)
        self._final_module.link_in(compiled.library._get_module_for_linking(), preserve=True)

    def _optimize_final_module(self) -> None:
        for name in sorted({function.name for function in self._final_module.functions} & self.stand_ins.keys()):
            self._replace(self._final_module.get_function(name), self.stand_ins[name])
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

    stand_ins: ClassVar[dict[str, Any]] = {}
    """Compiled functions of one float64, by the name of the LLVM function that each replaces within a kernel."""

    def compile_extra(self, func: Any) -> Any:
        kind = _Part if self.state.flags.no_cpython_wrapper else _Whole
        self.state.library = kind(self.state.targetctx.codegen(), func.__qualname__)
        self.state.library.stand_ins = self.stand_ins
        self.state.library.enable_object_caching()
        return super().compile_extra(func)

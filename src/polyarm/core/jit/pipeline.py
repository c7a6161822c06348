"""Turns Python functions into LLVM code, and optimises each whole program once.

Left to itself, Numba optimises every function and makes machine code for it, and does both again in each
caller. Our methods nest five or six deep, so that takes several times as long.
"""

import functools
from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba.core import codegen, compiler, typed_passes, untyped_passes
from numba.core.registry import cpu_target

from polyarm.core.guards import built_in, short_name
from polyarm.core.jit.diagnosis import located, naming
from polyarm.core.jit.hints import add_hints
from polyarm.core.jit.options import options_for

# Our own compiled code has no closures, comprehensions or whole-array expressions.
_UNNEEDED = (untyped_passes.InlineClosureLikes, typed_passes.NopythonRewrites)


class _Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    def __init__(self, target: Any, function: Callable[..., Any]) -> None:
        super().__init__(target.codegen(), function.__qualname__)
        self._elementwise = vars(function).get("elementwise", False)

    def add_ir_module(self, module: ir.Module) -> None:
        for function in module.functions:
            if function.blocks:
                add_hints(function, self._elementwise)
        super().add_ir_module(module)

    def _optimize_functions(self, module: binding.ModuleRef) -> None:
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)


class _Piece(_Library):
    """A function that is only ever linked into a program, along with those that it calls."""

    def finalize(self) -> None:
        self._finalized = True


class _Program(_Library):
    def finalize(self) -> None:
        callees_first: dict[Any, None] = {}

        def visit(library: Any) -> None:
            for callee in library._linking_libraries if isinstance(library, _Library) else ():
                if callee not in callees_first:
                    visit(callee)
                    callees_first[callee] = None

        visit(self)
        self._linking_libraries = list(reversed(callees_first))  # The linker drops what nothing has called yet.
        super().finalize()

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == binding.Linkage.linkonce_odr and not function.name.startswith("NRT_"):
                function.linkage = binding.Linkage.internal
        super()._optimize_final_module()


class _Compiler(compiler.Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        if built_in(self.state.func_id.func):
            passes.passes = [each for each in passes.passes if each[0] not in _UNNEEDED]
        passes.finalize()
        return [passes]


class ProgramCompiler(_Compiler):
    """The pipeline for a function that Python calls."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _Program(self.state.targetctx, function)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


# The user's functions that are being compiled, the innermost last.
_CULPRITS: list[str] = []


def piece(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """The function for these argument types, as compiled code calls it.

    A user's function has bounds checks, and so has all that it calls: it may pass a model any number as an arm.
    """
    if built_in(function):
        return _piece(function, arguments, _CULPRITS[-1] if _CULPRITS else None)
    _CULPRITS.append(short_name(function))
    try:
        return _piece(function, arguments, _CULPRITS[-1])
    finally:
        _CULPRITS.pop()


@functools.cache
def _piece(function: Callable[..., Any], arguments: tuple[Any, ...], culprit: str | None) -> Any:
    flags, context = compiler.Flags(), cpu_target.target_context
    context = naming(context, culprit) if culprit else context
    options = options_for(function, bounds_checked=culprit is not None)
    cpu_target.options.parse_as_flags(flags, options | {"nopython": True, "no_cpython_wrapper": True})
    flags.no_compile = True
    pipeline = _Compiler(cpu_target.typing_context, context, _Piece(context, function), arguments, None, flags, {})
    try:
        return pipeline.compile_extra(function)
    except Exception as error:  # Numba refuses some code with errors of any class.
        raise located(error, function) from None

"""Turns a Python function into LLVM code that is optimised once, within the program that calls it.

Left to itself, Numba optimises every function and makes machine code for it, and does both again in each caller.
Our methods nest five or six deep, so that takes several times as long. Numba has no public way to ask for less, so
this file uses its insides. docs/benchmarks.md says what each use gains, and tests/core/jit/test_numba.py fails if
Numba stops honouring one.
"""

import functools
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import codegen, compiler, typed_passes, untyped_passes
from numba.core.registry import cpu_target

from polyarm.core.guards import built_in, short_name
from polyarm.core.jit.diagnosis import located, naming
from polyarm.core.jit.options import options_for

# Loops over a handful of arms or features are the common case. One masked vector loop suits them better
# than LLVM's usual unrolled loop with a scalar tail.
_LOOP_HINTS = (
    ("llvm.loop.vectorize.predicate.enable", ir.IntType(1)(1)),
    ("llvm.loop.interleave.count", ir.IntType(32)(1)),
    ("llvm.loop.unroll.runtime.disable",),
)
# Our own compiled code has no closures, comprehensions, whole-array expressions or Numba functions to inline.
_UNNEEDED_PASSES = (
    untyped_passes.InlineClosureLikes,
    untyped_passes.InlineInlinables,
    untyped_passes.MakeFunctionToJitFunction,
    typed_passes.NopythonRewrites,
)
# The user's functions that are being compiled, the innermost last.
_CULPRITS: list[str] = []


class _Piece(codegen.JITCodeLibrary):  # type: ignore[misc]
    """A function that is only ever linked into a program, along with those that it calls."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        # Each comes before all that it calls, because the linker drops what nothing has called yet.
        self.with_callees: dict[Any, None] = {self: None}

    def add_linking_library(self, library: Any) -> None:
        self.with_callees.pop(library, None)
        self.with_callees[library] = None

    def add_ir_module(self, module: ir.Module) -> None:
        for function in module.functions:
            if function.blocks:
                _add_hints(function)
        super().add_ir_module(module)

    def finalize(self) -> None:
        self._finalized = True


class _Compiler(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        if built_in(self.state.func_id.func):
            passes.passes = [each for each in passes.passes if each[0] not in _UNNEEDED_PASSES]
        passes.finalize()
        return [passes]


def _add_hints(function: ir.Function) -> None:
    if "alwaysinline" not in function.attributes:
        function.attributes.add("noinline")
        function.attributes.add("cold")  # So that a caller keeps its registers for the paths that make no call.
    module = function.module
    hints = [module.add_metadata(hint) for hint in _LOOP_HINTS]
    # A loop's hints are read from the branch that leads back to its start, and any may become that one.
    loop = ir.MDValue(module, [], name=str(len(module.metadata)))
    loop.operands = (loop, *hints)
    for block in function.blocks:
        if isinstance(block.terminator, ir.ConditionalBranch):
            block.terminator.set_metadata("llvm.loop", loop)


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
    library = _Piece(context.codegen(), function.__qualname__)
    try:
        return _Compiler(cpu_target.typing_context, context, library, arguments, None, flags, {}).compile_extra(
            function
        )
    except Exception as error:  # Numba refuses some code with errors of any class.
        raise located(error, function) from None

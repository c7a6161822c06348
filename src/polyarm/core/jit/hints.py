"""What LLVM is told about our functions and their loops."""

from llvmlite import ir

# Loops over a handful of arms or features are the common case. One masked vector loop suits them better
# than LLVM's usual unrolled loop with a scalar tail.
_LOOP_HINTS = (
    ("llvm.loop.vectorize.predicate.enable", ir.IntType(1)(1)),
    ("llvm.loop.interleave.count", ir.IntType(32)(1)),
    ("llvm.loop.unroll.runtime.disable",),
)


class _AccessGroup(ir.MDValue):  # type: ignore[misc]
    def descr(self, text: list[str]) -> None:
        text.append("distinct !{}\n")


def add_hints(function: ir.Function, elementwise: bool) -> None:
    if "alwaysinline" not in function.attributes:
        function.attributes.add("noinline")
        function.attributes.add("cold")  # So that a caller keeps its registers for the paths that make no call.
    module = function.module
    hints = [module.add_metadata(hint) for hint in _LOOP_HINTS]
    if elementwise:
        group = _AccessGroup(module, [], name=str(len(module.metadata)))
        hints.append(module.add_metadata(["llvm.loop.parallel_accesses", group]))
        for instruction in (each for block in function.blocks for each in block.instructions):
            if isinstance(instruction, ir.LoadInstr | ir.StoreInstr | ir.CallInstr):
                instruction.set_metadata("llvm.access.group", group)
    # A loop's hints are read from the branch that leads back to its start, and any may become that one.
    loop = ir.MDValue(module, [], name=str(len(module.metadata)))
    loop.operands = (loop, *hints)
    for block in function.blocks:
        if isinstance(block.terminator, ir.ConditionalBranch):
            block.terminator.set_metadata("llvm.loop", loop)

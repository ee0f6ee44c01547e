"""The variables that entry points list."""

from __future__ import annotations

from spvopt.analysis.calls import CallGraph, entry_function
from spvopt.analysis.memory import is_variable
from spvopt.ir.annotations import decoration_value
from spvopt.ir.core import Function, Instruction
from spvopt.ir.module import Module
from spvopt.passes.context import Context
from spvopt.spec.enums import BuiltIn, Decoration, StorageClass


def matters_unused(variable: Instruction) -> bool:
    """The next stage may read an output, and some inputs make a shader run for each sample."""
    if variable.literals[0] == StorageClass.Output or variable.has(Decoration.Sample):
        return True
    return decoration_value(variable, Decoration.BuiltIn) in (
        BuiltIn.SampleId,
        BuiltIn.SamplePosition,
    )


def trim_interfaces(module: Module, context: Context, cautious: bool = False) -> bool:
    """Each entry point lists only the variables that it, or something it calls, uses."""
    if context.options.preserve_interface:
        return False
    graph = CallGraph(module)
    named: dict[Function, set[Instruction]] = {}
    changed = False
    for entry in module.entry_points:
        used: set[Instruction] = set()
        for function in graph.reachable_from([entry_function(entry)]):
            if function not in named:
                operands = [arg for inst in function.instructions() for arg in inst.args]
                named[function] = {arg for arg in operands if arg.block is None}
            used.update(named[function])
        for variable in [arg for arg in entry.args if arg in used]:
            used.update(variable.args)
        kept = [
            arg
            for arg in dict.fromkeys(entry.args)
            if arg in used or not is_variable(arg) or (cautious and matters_unused(arg))
        ]
        changed |= len(kept) != len(entry.args)
        entry.args = kept
    return changed

"""The variables that entry points list."""

from __future__ import annotations

from spvopt.analysis.calls import CallGraph, entry_function
from spvopt.analysis.locations import has_decoration_within, is_overlaid, is_variable
from spvopt.ir.annotations import decoration_value
from spvopt.ir.core import Function, Instruction
from spvopt.ir.module import Module
from spvopt.passes.context import Context
from spvopt.spec.enums import BuiltIn, Capability, Decoration, StorageClass
from spvopt.spec.opcodes import Op


def acts_unreferenced(variable: Instruction, module: Module) -> bool:
    """Whether a variable is part of what the shader does, even if no instruction names it."""
    if has_decoration_within(variable, Decoration.PassthroughNV):
        return True  # it is copied to the outputs
    if variable.literals[0] in (StorageClass.RayPayloadKHR, StorageClass.CallableDataKHR):
        # OpTraceNV and OpExecuteCallableNV name it by its location.
        return variable.has(Decoration.Location) and module.has_capability(Capability.RayTracingNV)
    is_initialized = len(variable.args) > int(variable.op == Op.UntypedVariableKHR)
    return is_initialized and is_overlaid(variable)


def matters_unused(variable: Instruction) -> bool:
    """The next stage may read an output, and some inputs make a shader run for each sample."""
    if variable.literals[0] == StorageClass.Output:
        return True
    built_in = decoration_value(variable, Decoration.BuiltIn)
    return built_in in (BuiltIn.SampleId, BuiltIn.SamplePosition) or has_decoration_within(
        variable, Decoration.Sample
    )


def trim_interfaces(module: Module, context: Context, cautious: bool = False) -> bool:
    """Each entry point lists only the variables that it, or something it calls, uses."""
    if context.options.preserve_interface:
        return False
    reached = _variables_by_function(module)
    changed = False
    for entry in module.entry_points:
        used = reached[entry_function(entry)].copy()
        for variable in [arg for arg in entry.args if arg in used]:
            used.update(variable.args)
        kept = [
            arg
            for arg in dict.fromkeys(entry.args)
            if arg in used
            or not is_variable(arg)
            or acts_unreferenced(arg, module)
            or (cautious and matters_unused(arg))
        ]
        changed |= len(kept) != len(entry.args)
        entry.args = kept
    return changed


def _variables_by_function(module: Module) -> dict[Function, set[Instruction]]:
    """The global variables that each names, itself or through its calls."""
    graph = CallGraph(module)
    order = graph.live()
    found: dict[Function, set[Instruction]] = {}
    for function in order:
        operands = [arg for inst in function.instructions() for arg in inst.args]
        found[function] = {arg for arg in operands if arg.block is None and is_variable(arg)}
    grew = True
    while grew:  # callees come first, so only recursion makes a second round find more
        grew = False
        for function in order:
            known = len(found[function])
            for callee in graph.callees[function]:
                found[function] |= found[callee]
            grew |= len(found[function]) > known
    return found

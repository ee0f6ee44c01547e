"""Built-in inputs that change while an invocation runs."""

from __future__ import annotations

from spvopt.analysis.calls import CallGraph, entry_function
from spvopt.analysis.locations import root_of
from spvopt.errors import Error
from spvopt.hints import Final
from spvopt.ir.accesses import accesses_of, set_accesses
from spvopt.ir.annotations import decorate, decoration_value, describe
from spvopt.ir.core import Instruction
from spvopt.ir.module import Module
from spvopt.passes.context import Context
from spvopt.spec.enums import BuiltIn, Capability, Decoration, ExecutionModel, MemoryAccess
from spvopt.spec.environments import VERSION_1_6
from spvopt.spec.opcodes import Op

# The stages whose invocations may be regrouped, and what changes when they are.
_REGROUPED_STAGES: Final = (
    ExecutionModel.RayGenerationKHR, ExecutionModel.ClosestHitKHR, ExecutionModel.MissKHR,
    ExecutionModel.IntersectionKHR, ExecutionModel.CallableKHR,
)  # fmt: skip
_OF_THE_GROUP: Final = (
    BuiltIn.SMIDNV, BuiltIn.WarpIDNV, BuiltIn.SubgroupSize, BuiltIn.SubgroupLocalInvocationId,
    *range(BuiltIn.SubgroupEqMask, BuiltIn.SubgroupLtMask + 1),
)  # fmt: skip


def spread_volatile_semantics(module: Module, context: Context) -> bool:
    """Decorate the variable; in the Vulkan memory model, mark its loads instead.

    %n = OpLoad %uint %SubgroupSize    =>    %n = OpLoad %uint %SubgroupSize Volatile
    """
    entries = module.entry_points
    if not any(_is_volatile_in(module, entry, arg) for entry in entries for arg in entry.args):
        return False
    graph = CallGraph(module)
    loads = {function: _plain_reads(function.instructions()) for function in module.functions}
    volatile: dict[Instruction, Instruction] = {}  # each load with its variable
    steady: set[Instruction] = set()  # variables that some stage reads and that cannot change there
    for entry in entries:
        for function in graph.reachable_from([entry_function(entry)]):
            for load, variable in loads[function]:
                if _is_volatile_in(module, entry, variable):
                    volatile[load] = variable
                else:
                    steady.add(variable)
    if module.has_capability(Capability.VulkanMemoryModel):
        for load in volatile:
            access = accesses_of(load)[0]
            access.mask |= MemoryAccess.Volatile
            set_accesses(load, [access])
        return bool(volatile)
    variables = [v for v in dict.fromkeys(volatile.values()) if not v.has(Decoration.Volatile)]
    for variable in variables:
        if variable in steady:
            raise Error(
                f"{describe(variable)} is volatile for one entry point but not for another; "
                "only the Vulkan memory model can say that (see --upgrade-memory-model)"
            )
        decorate(variable, Decoration.Volatile)
    return bool(variables)


def _is_volatile_in(module: Module, entry_point: Instruction, variable: Instruction) -> bool:
    built_in, stage = decoration_value(variable, Decoration.BuiltIn), entry_point.literals[0]
    if built_in == BuiltIn.HelperInvocation:
        return stage == ExecutionModel.Fragment and module.version >= VERSION_1_6
    if built_in == BuiltIn.RayTmaxKHR:
        return stage == ExecutionModel.IntersectionKHR
    return built_in in _OF_THE_GROUP and stage in _REGROUPED_STAGES


def _plain_reads(code: list[Instruction]) -> list[tuple[Instruction, Instruction]]:
    """The loads of built-ins that are not volatile yet, each with its variable."""
    loads = [
        i for i in code if i.op == Op.Load and not accesses_of(i)[0].mask & MemoryAccess.Volatile
    ]
    roots = [(load, root_of(load.args[0])) for load in loads]
    return [(load, root) for load, root in roots if root.has(Decoration.BuiltIn)]

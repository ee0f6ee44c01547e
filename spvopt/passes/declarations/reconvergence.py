"""SPV_KHR_maximal_reconvergence."""

from __future__ import annotations

from spvopt.analysis.calls import CallGraph, entry_function
from spvopt.errors import Error
from spvopt.hints import Final
from spvopt.ir.annotations import describe
from spvopt.ir.core import NOTHING, Function, Instruction
from spvopt.ir.extensions import remove_extension
from spvopt.ir.module import Module
from spvopt.passes.context import Context
from spvopt.spec.classes import opcode_name
from spvopt.spec.enums import Capability, ExecutionMode
from spvopt.spec.opcodes import Op

_EXTENSION: Final = "SPV_KHR_maximal_reconvergence"
_MODE: Final = (ExecutionMode.MaximallyReconvergesKHR,)
# After these, an invocation may go on in another subgroup.
_REPACKING: Final = frozenset([
    Op.TraceRayKHR, Op.TraceRayMotionNV, Op.ExecuteCallableKHR, Op.ReportIntersectionKHR,
    Op.ReorderThreadWithHintNV, Op.ReorderThreadWithHitObjectNV, Op.ReorderThreadWithHintEXT,
    Op.ReorderThreadWithHitObjectEXT, Op.HitObjectTraceRayEXT, Op.HitObjectTraceRayMotionEXT,
    Op.HitObjectExecuteShaderEXT, Op.HitObjectReorderExecuteShaderEXT,
    Op.HitObjectTraceReorderExecuteEXT, Op.HitObjectTraceMotionReorderExecuteEXT,
])  # fmt: skip


def modify_maximal_reconvergence(module: Module, context: Context, add: bool) -> bool:
    """With `add`, and the reverse without:

    OpEntryPoint GLCompute %main "main"    =>    OpExtension "SPV_KHR_maximal_reconvergence"
                                                 OpEntryPoint GLCompute %main "main"
                                                 OpExecutionMode %main MaximallyReconvergesKHR
    """
    modes = [mode for mode in module.execution_modes if mode.literals == _MODE]
    if not add:
        for mode in modes:
            mode.remove()
        return remove_extension(module, _EXTENSION) or bool(modes)
    marked = {mode.args[0] for mode in modes}
    functions = dict.fromkeys(entry_function(entry) for entry in module.entry_points)
    unmarked = [function for function in functions if function not in marked]
    for function in CallGraph(module).reachable_from(unmarked):
        if obstacle := _obstacle(function):
            raise Error(f"{describe(function)} {obstacle}, which maximal reconvergence forbids")
    for function in unmarked:
        module.execution_modes.append(Instruction(Op.ExecutionMode, NOTHING, [function], _MODE))
        module.add_capability(Capability.Shader)
        module.add_extension(_EXTENSION)
    return bool(unmarked)


def _obstacle(function: Function) -> str:
    joins: set[Instruction] = set()  # where control flow may come together
    sources: dict[Instruction, set[Instruction]] = {}
    for block in function.blocks:
        for inst in block.body:
            if inst.op in _REPACKING:
                return f"has an {opcode_name(inst.op)}"
        branch, merge = block.terminator, block.merge
        if branch.op == Op.BranchConditional and branch.args[1] is branch.args[2]:
            return "has a conditional branch with one target"
        if merge is not None:
            joins.update(merge.args, [block] if merge.op == Op.LoopMerge else [])
        if branch.op == Op.Switch:
            joins.update(branch.args)
        for target in branch.args:
            if target.op == Op.Label:
                sources.setdefault(target, set()).add(block)
    if any(len(found) > 1 and target not in joins for target, found in sources.items()):
        return "has branches that meet outside a merge block"
    return ""

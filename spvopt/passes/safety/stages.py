"""Replacing instructions that a shader's stage does not have."""

from __future__ import annotations

from spvopt.analysis.descriptors import code_of
from spvopt.hints import Final
from spvopt.ir.module import Module
from spvopt.passes.context import Context
from spvopt.spec.classes import enumerant_name, opcode_name
from spvopt.spec.core_layouts import CLASSES
from spvopt.spec.enums import Capability, ExecutionMode, ExecutionModel
from spvopt.spec.environments import VERSION_1_3
from spvopt.spec.opcodes import Op

_MARKER: Final = 0xDEADC0DE_DEADC0DE  # easy to spot in a debugger
_WORKGROUP_STAGES: Final = (
    ExecutionModel.GLCompute,
    ExecutionModel.TaskNV,
    ExecutionModel.MeshNV,
    ExecutionModel.TaskEXT,
    ExecutionModel.MeshEXT,
)
_DERIVATIVE_GROUPS: Final = (
    ExecutionMode.DerivativeGroupQuadsKHR,
    ExecutionMode.DerivativeGroupLinearKHR,
)


def replace_invalid_opcodes(module: Module, context: Context) -> bool:
    """In a vertex shader:  %d = OpDPdx %float %x  ->  the float with the bits 0xDEADC0DE"""
    stages = {entry.literals[0] for entry in module.entry_points}
    if len(stages) != 1 or module.has_capability(Capability.Linkage):
        return False
    stage = stages.pop()
    invalid = _invalid_in(module, stage)
    found = [inst for inst in code_of(module) if inst.op in invalid]
    for inst in found:
        where = enumerant_name("ExecutionModel", stage)
        context.warn(f"removed {opcode_name(inst.op)}, which the {where} stage does not have")
        if inst.op == Op.ControlBarrier:
            inst.remove()
        elif inst.type.op == Op.TypeStruct:
            members = [module.constants.splat(member, _MARKER) for member in inst.type.args]
            inst.replace_with(module.constants.composite(inst.type, members))
        else:
            inst.replace_with(module.constants.splat(inst.type, _MARKER))
    return bool(found)


def _invalid_in(module: Module, stage: int) -> set[int]:
    invalid: set[int] = set()
    if stage == ExecutionModel.Kernel:
        return invalid
    has_groups = any(mode.literals[0] in _DERIVATIVE_GROUPS for mode in module.execution_modes)
    if stage != ExecutionModel.Fragment and not (stage in _WORKGROUP_STAGES and has_groups):
        invalid.update(CLASSES["Derivative"], [Op.ImageQueryLod])
        invalid.update(op for op in CLASSES["Image"] if opcode_name(op).endswith("ImplicitLod"))
    has_barriers = stage in (*_WORKGROUP_STAGES, ExecutionModel.TessellationControl)
    if module.version < VERSION_1_3 and not has_barriers:
        invalid.add(Op.ControlBarrier)
    return invalid

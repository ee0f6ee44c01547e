"""Removing the capabilities and extensions that nothing needs."""

from __future__ import annotations

from spvopt.ir.core import Instruction
from spvopt.ir.module import Module
from spvopt.ir.types import is_pointer, storage_of
from spvopt.passes.context import Context
from spvopt.passes.declarations.needs import UNDERSTOOD, Needs
from spvopt.spec.enums import AddressingModel, Capability, StorageClass
from spvopt.spec.needs import enumerant_needs, with_implied
from spvopt.spec.opcodes import Op
from spvopt.spec.strings import unpack_string


def trim_capabilities(module: Module, context: Context) -> bool:
    """Only those go whose every use is known. A module with Linkage keeps all, for its partners.

    OpCapability Shader
    OpCapability Float64                   =>    OpCapability Shader
    OpCapability ShaderClockKHR
    OpExtension "SPV_KHR_shader_clock"
    """
    declared = [inst.literals[-1] for inst in module.capabilities]
    if not module.extensions and not any(each in UNDERSTOOD for each in declared):
        return False
    if Capability.Linkage in declared or Capability.SpecConditionalINTEL in declared:
        return False
    is_logical = _drop_unused_addressing(module)
    needs = Needs(module)
    kept = _kept_capabilities(declared, needs)
    for capability in with_implied(kept):
        if requirement := enumerant_needs("Capability", capability):
            needs.add_extensions(requirement)
    doomed: list[Instruction] = [i for i in module.capabilities if i.literals[-1] not in kept]
    removable = _understood_extensions() - needs.extensions
    doomed += [inst for inst in module.extensions if unpack_string(inst.literals) in removable]
    for inst in doomed:
        inst.remove()
    return bool(doomed) or is_logical


def _drop_unused_addressing(module: Module) -> bool:
    for model in module.memory_model:
        if (
            model.op == Op.MemoryModel
            and model.literals[0] == AddressingModel.PhysicalStorageBuffer64
        ):
            storages = [storage_of(inst) for inst in module.globals if is_pointer(inst)]
            if StorageClass.PhysicalStorageBuffer not in storages:
                model.literals = (AddressingModel.Logical, *model.literals[1:])
                return True
    return False


def _kept_capabilities(declared: list[int], needs: Needs) -> set[int]:
    # Which of several alternatives counts can depend on the stage or the type, so all stay.
    named = {capability for choices in needs.named for capability in choices}
    kept = {each for each in declared if each in named or each not in UNDERSTOOD}
    # What a removed capability implied may be needed still. Then it stays after all.
    wanted = [*needs.named, *needs.any_one]
    wanted += [(each,) for each in sorted(with_implied(declared)) if each not in UNDERSTOOD]
    for choices in wanted:
        if with_implied(kept).isdisjoint(choices):
            kept.update([each for each in declared if with_implied([each]) & set(choices)])
    return kept


def _understood_extensions() -> set[str]:
    names = {"SPV_KHR_storage_buffer_storage_class"}
    for capability in UNDERSTOOD:
        if requirement := enumerant_needs("Capability", capability):
            names.update(requirement[1])
    # It allows more operand types on core instructions, which the grammar does not record.
    return names - {"SPV_AMD_shader_ballot"}

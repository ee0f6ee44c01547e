"""Removing the capabilities and extensions that nothing needs."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import Instruction
from spvopt.ir.module import Module
from spvopt.passes.context import Context
from spvopt.passes.declarations.needs import UNDERSTOOD, Needs
from spvopt.spec.enums import Capability
from spvopt.spec.requirements import ENUMERANT_NEEDS
from spvopt.spec.strings import unpack_string

_CAPABILITIES: Final = ENUMERANT_NEEDS["Capability"]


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
    needs = Needs(module)
    kept = _kept_capabilities(declared, needs)
    for capability in _with_implied(kept):
        if capability in _CAPABILITIES:
            needs.add_extensions(_CAPABILITIES[capability])
    doomed: list[Instruction] = [i for i in module.capabilities if i.literals[-1] not in kept]
    removable = _understood_extensions() - needs.extensions
    doomed += [inst for inst in module.extensions if unpack_string(inst.literals) in removable]
    for inst in doomed:
        inst.remove()
    return bool(doomed)


def _kept_capabilities(declared: list[int], needs: Needs) -> set[int]:
    # Which of several alternatives counts can depend on the stage or the type, so all stay.
    named = {capability for choices in needs.named for capability in choices}
    kept = {each for each in declared if each in named or each not in UNDERSTOOD}
    # What a removed capability implied may be needed still. Then it stays after all.
    wanted = [*needs.named, *needs.any_one]
    wanted += [(each,) for each in sorted(_with_implied(set(declared))) if each not in UNDERSTOOD]
    for choices in wanted:
        if _with_implied(kept).isdisjoint(choices):
            kept.update([each for each in declared if _with_implied({each}) & set(choices)])
    return kept


def _with_implied(capabilities: set[int]) -> set[int]:
    found = set(capabilities)
    pending = list(found)
    while pending:
        requirement = _CAPABILITIES.get(pending.pop())
        if requirement is not None:
            pending += [implied for implied in requirement[0] if implied not in found]
            found.update(requirement[0])
    return found


def _understood_extensions() -> set[str]:
    names = {"SPV_KHR_storage_buffer_storage_class"}
    for capability in UNDERSTOOD:
        if capability in _CAPABILITIES:
            names.update(_CAPABILITIES[capability][1])
    # It allows more operand types on core instructions, which the grammar does not record.
    return names - {"SPV_AMD_shader_ballot"}

"""Extensions, imports, the memory model and source markers."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import Instruction
from spvopt.ir.debug import GLSL_SET, is_non_semantic_set
from spvopt.spec.enums import Capability
from spvopt.spec.environments import VERSION_1_3, VERSION_1_4, VERSION_1_6
from spvopt.spec.layout import extended_set
from spvopt.spec.opcodes import Op
from spvopt.spec.strings import unpack_string
from spvopt.validation.facts import Check, Facts, by_opcode, require
from spvopt.validation.needs import require_version

_EXTENSION_VERSIONS: Final = {
    "SPV_KHR_vulkan_memory_model": VERSION_1_3,
    "SPV_KHR_workgroup_memory_explicit_layout": VERSION_1_4,
    "SPV_EXT_mesh_shader": VERSION_1_4,
    "SPV_NV_shader_invocation_reorder": VERSION_1_4,
    "SPV_EXT_shader_invocation_reorder": VERSION_1_4,
    "SPV_QCOM_image_processing": VERSION_1_4,
}


def _extension(facts: Facts, inst: Instruction) -> None:
    version = _EXTENSION_VERSIONS.get(unpack_string(inst.literals), 0)
    require_version(facts, inst, version, "this extension")


def _import(facts: Facts, inst: Instruction) -> None:
    if is_non_semantic_set(inst):
        allowed = facts.version >= VERSION_1_6 or "SPV_KHR_non_semantic_info" in facts.extensions
        rule = "a non-semantic set needs SPIR-V 1.6 or the extension SPV_KHR_non_semantic_info"
        require(allowed, inst, rule)
    elif inst.literals != GLSL_SET:
        known = extended_set(unpack_string(inst.literals)) is not None
        require(known, inst, "the set is unknown, and is not non-semantic")


def _memory_model(facts: Facts, inst: Instruction) -> None:
    require(inst is facts.module.memory_model[0], inst, "there must be one OpMemoryModel")
    rule = "the capability VulkanMemoryModel needs the Vulkan memory model"
    require(facts.vulkan_memory or not facts.has(Capability.VulkanMemoryModel), inst, rule)
    if facts.shader and facts.module.has_capability(Capability.CooperativeMatrixKHR):
        require(facts.vulkan_memory, inst, "cooperative matrices need the Vulkan memory model")
    if facts.vulkan:
        rule = "in Vulkan, addressing is Logical or PhysicalStorageBuffer64"
        require(facts.has_logical_pointers, inst, rule)


def _file(facts: Facts, inst: Instruction) -> None:
    if inst.op == Op.Line or facts.strict:
        for file in inst.args:
            require(file.op == Op.String, inst, "the file, {}, is not an OpString", file)


CHECKS: Final[dict[int, Check]] = by_opcode(
    (_extension, [Op.Extension]),
    (_import, [Op.ExtInstImport]),
    (_memory_model, [Op.MemoryModel]),
    (_file, [Op.Line, Op.Source]),
)

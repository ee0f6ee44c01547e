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
    "SPV_QCOM_image_processing2": VERSION_1_4,
    "SPV_QCOM_cooperative_matrix_conversion": VERSION_1_3,
    "SPV_KHR_opacity_micromap": VERSION_1_4,
    "SPV_NV_linear_swept_spheres": VERSION_1_4,
    "SPV_NV_cluster_acceleration_structure": VERSION_1_4,
}
_VERSIONED_SETS: Final = (
    "NonSemantic.ClspvReflection.",
    "NonSemantic.Graph.DebugInfo.",
)


def _extension(facts: Facts, inst: Instruction) -> None:
    version = _EXTENSION_VERSIONS.get(unpack_string(inst.literals), 0)
    require_version(facts, inst, version, "this extension")


def _import(facts: Facts, inst: Instruction) -> None:
    if inst.literals == GLSL_SET:
        return
    name = unpack_string(inst.literals)
    if is_non_semantic_set(inst):
        allowed = facts.version >= VERSION_1_6 or "SPV_KHR_non_semantic_info" in facts.extensions
        rule = "a non-semantic set needs SPIR-V 1.6 or the extension SPV_KHR_non_semantic_info"
        require(allowed, inst, rule)
    else:
        require(extended_set(name) is not None, inst, "the set is unknown, and is not non-semantic")
    if name == "OpenCL.std":
        from spvopt.validation.opencl_std import check_opencl_instruction

        facts.extended_checks[inst] = check_opencl_instruction
    elif name.startswith(_VERSIONED_SETS):
        from spvopt.validation.reflection import check_reflection_instruction

        facts.extended_checks[inst] = check_reflection_instruction
    elif name.startswith("Arm.ExperimentalMLOperations."):
        require(set_version(inst) == 1, inst, "the name must end in the version, 1")
    elif name.startswith("NonSemantic.Shader.DebugInfo."):
        require(set_version(inst) >= 100, inst, "the name must end in a version from 100 up")


def set_version(imported: Instruction) -> int:
    """The number that a set's name ends in, or -1."""
    last = unpack_string(imported.literals).split(".")[-1]
    return int(last) if last.isascii() and last.isdigit() and len(last) < 10 else -1


def _memory_model(facts: Facts, inst: Instruction) -> None:
    require(inst is facts.module.memory_model[0], inst, "there must be one OpMemoryModel")
    rule = "the capability VulkanMemoryModel needs the Vulkan memory model"
    require(facts.vulkan_memory or not facts.has(Capability.VulkanMemoryModel), inst, rule)
    if facts.shader and facts.module.has_capability(Capability.CooperativeMatrixKHR):
        require(facts.vulkan_memory, inst, "cooperative matrices need the Vulkan memory model")
    if facts.vulkan:
        rule = "in Vulkan, addressing is Logical or PhysicalStorageBuffer64 @None-04635"
        require(facts.has_logical_pointers, inst, rule)
    if facts.has(Capability.BindlessTextureNV):
        rule = "BindlessTextureNV needs one OpSamplerImageAddressingModeNV"
        require(len(facts.module.memory_model) == 2, inst, rule)


def _handle_width(facts: Facts, inst: Instruction) -> None:
    require(inst.literals[0] in (32, 64), inst, "a handle has 32 or 64 bits")


def _file(facts: Facts, inst: Instruction) -> None:
    if inst.op == Op.Line or facts.strict:
        for file in inst.args:
            require(file.op == Op.String, inst, "the file, {}, is not an OpString", file)


CHECKS: Final[dict[int, Check]] = by_opcode(
    (_extension, [Op.Extension]),
    (_import, [Op.ExtInstImport]),
    (_memory_model, [Op.MemoryModel]),
    (_handle_width, [Op.SamplerImageAddressingModeNV]),
    (_file, [Op.Line, Op.Source]),
)

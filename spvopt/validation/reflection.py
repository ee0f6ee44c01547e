"""The sets that describe kernels and graphs to a runtime, and the versions of their imports."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import Instruction
from spvopt.ir.debug import is_extended
from spvopt.spec.enums import ExecutionModel
from spvopt.spec.layout import extended_set
from spvopt.spec.opcodes import Op
from spvopt.spec.strings import unpack_string
from spvopt.validation import traits
from spvopt.validation.facts import Facts, Violation, require
from spvopt.validation.preamble import set_version
from spvopt.validation.signatures import rows_by_name

# A row starts with the first version that has the instruction. An operand is `#`, a 32-bit unsigned
# constant; `text`, an OpString; `any`; or the name of another instruction of the same import.
_CLSPV: Final = """
Kernel: 1 any text # # text
ArgumentInfo: 1 text text # # #
ArgumentStorageBuffer ArgumentUniform ArgumentPodPushConstant ArgumentSampledImage
  ArgumentStorageImage ArgumentSampler ArgumentWorkgroup: 1 Kernel # # # ArgumentInfo
ArgumentPodStorageBuffer ArgumentPodUniform: 1 Kernel # # # # # ArgumentInfo
SpecConstantWorkgroupSize SpecConstantGlobalOffset SpecConstantWorkDim PushConstantGlobalOffset
  PushConstantEnqueuedLocalSize PushConstantGlobalSize PushConstantRegionOffset
  PushConstantNumWorkgroups PushConstantRegionGroupOffset LiteralSampler: 1 #
ConstantDataStorageBuffer ConstantDataUniform: 1 # # text
PropertyRequiredWorkgroupSize: 1 Kernel #
SpecConstantSubgroupMaxSize: 2 #
ArgumentPointerPushConstant: 3 Kernel # # # ArgumentInfo
ArgumentPointerUniform: 3 Kernel # # # # # ArgumentInfo
ProgramScopeVariablesStorageBuffer: 3 # # text
ProgramScopeVariablePointerRelocation: 3 #
ImageArgumentInfoChannelOrderPushConstant ImageArgumentInfoChannelDataTypePushConstant
  ImageArgumentInfoChannelOrderUniform ImageArgumentInfoChannelDataTypeUniform: 3 Kernel #
ArgumentStorageTexelBuffer ArgumentUniformTexelBuffer: 4 Kernel # # # ArgumentInfo
ConstantDataPointerPushConstant ProgramScopeVariablePointerPushConstant: 5 # # text
PrintfInfo: 5 # text #
PrintfBufferStorageBuffer PrintfBufferPointerPushConstant: 5 #
NormalizedSamplerMaskPushConstant: 6 Kernel #
WorkgroupVariableSize: 7 any #
"""
_GRAPH_DEBUG: Final = """
DebugGraph: 1 graph text
DebugOperation: 1 DebugGraph text any
DebugTensor: 1 any text #
"""
# The newest version of each set, and its rows. The last operand of a row repeats.
_SETS: Final = {
    "NonSemantic.ClspvReflection.": (7, rows_by_name(_CLSPV)),
    "NonSemantic.Graph.DebugInfo.": (1, rows_by_name(_GRAPH_DEBUG)),
}
_OPCODES: Final = {"text": (Op.String, "an OpString"), "graph": (Op.GraphARM, "an OpGraphARM")}


def _name_of(inst: Instruction) -> str:
    instructions = extended_set(unpack_string(inst.args[0].literals)) or {}
    return instructions.get(inst.literals[0], ("", ""))[0]


def check_reflection_instruction(facts: Facts, inst: Instruction) -> None:
    imported = inst.args[0]
    prefix = next(name for name in _SETS if unpack_string(imported.literals).startswith(name))
    newest, rows = _SETS[prefix]
    version = set_version(imported)
    require(1 <= version <= newest, imported, f"the name must end in a version from 1 to {newest}")
    name = _name_of(inst)
    if name not in rows:
        return
    require(inst.type.op == Op.TypeVoid, inst, "the result type must be void")
    first, *wanted = rows[name].split()
    require(version >= int(first), inst, f"{name} needs version {first} of its set")
    for at, arg in enumerate(inst.args[1:]):
        _check_operand(inst, arg, wanted[min(at, len(wanted) - 1)])
    if name == "Kernel" and len(inst.args) > 2:
        require(
            version >= 5 or len(inst.args) == 3, inst, "more operands need version 5 of the set"
        )
        kernel = (ExecutionModel.GLCompute, *inst.args[2].literals)
        is_entry = any(
            entry.args[0] is inst.args[1] and entry.literals == kernel
            for entry in facts.module.entry_points
        )
        require(is_entry, inst, "{} is not a GLCompute entry point of that name", inst.args[1])


def _check_operand(inst: Instruction, arg: Instruction, wanted: str) -> None:
    if wanted == "#":
        is_number = arg.op == Op.Constant and traits.is_32_bit_scalar(arg.type, traits.UNSIGNED)
        require(is_number, inst, "{} must be a 32-bit unsigned constant", arg)
    elif wanted in _OPCODES:
        require(arg.op == _OPCODES[wanted][0], inst, f"{{}} must be {_OPCODES[wanted][1]}", arg)
    elif wanted != "any":
        if not is_extended(arg) or arg.args[0] is not inst.args[0] or _name_of(arg) != wanted:
            raise Violation(inst, f"{{}} must be a {wanted} of the same import", arg)

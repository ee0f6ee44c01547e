"""Extensions with a few instructions each."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import Instruction
from spvopt.spec.classes import enumerant_name
from spvopt.spec.enums import (
    Capability,
    Decoration,
    MemoryAccess,
    RawAccessChainOperands,
    StorageClass,
)
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import IMAGE_ACCESS
from spvopt.spec.properties import has as has_property
from spvopt.validation import traits
from spvopt.validation.composites import is_composite
from spvopt.validation.facts import Check, Facts, Violation, by_opcode, require
from spvopt.validation.memory import READS, WRITES, check_accessible, check_memory_operand
from spvopt.validation.needs import require_capability
from spvopt.validation.signatures import Topic
from spvopt.validation.traits import UNKNOWN, has, known_value, length_of, width

_SIGNATURES: Final = """
FDot2MixAcc32VALVE: float16x2 A R -> float32
FDot2MixAcc16VALVE: float16x2.component A R -> float16
FDot4MixAcc32VALVE: float8x4 float8x4 R -> float32
BitcastExtractEXT: number*.lanes int -> number*
ConstantDataKHR SpecConstantDataKHR: -> int[N]
ConstantSizeOfEXT: -> int32/64
PredicatedLoadINTEL: ~R bool R -> number*
PredicatedStoreINTEL: pointer number* bool
RawAccessChainNV: pointer int.constant int32 int32
  -> &any@StorageBuffer/PhysicalStorageBuffer/Uniform
"""
_MATCHES: Final = [
    Op.ImageBlockMatchSSDQCOM, Op.ImageBlockMatchSADQCOM, Op.ImageBlockMatchGatherSSDQCOM,
    Op.ImageBlockMatchGatherSADQCOM,
]  # fmt: skip
_WINDOW_MATCHES: Final = [Op.ImageBlockMatchWindowSSDQCOM, Op.ImageBlockMatchWindowSADQCOM]
_PROCESSING: Final = (
    Decoration.WeightTextureQCOM, Decoration.BlockMatchTextureQCOM,
    Decoration.BlockMatchSamplerQCOM,
)  # fmt: skip


def _mixed_dot(facts: Facts, inst: Instruction) -> None:
    if has(inst.args[0].type, traits.HOLDS_BFLOAT16):
        needed: int = Capability.DotProductBFloat16AccVALVE
    elif inst.op == Op.FDot2MixAcc32VALVE:
        needed = Capability.DotProductFloat16AccFloat32VALVE
    else:
        needed = Capability.DotProductFloat16AccFloat16VALVE
    require_capability(facts, inst, needed, "a dot product of these floats")


def _bitcast_extract(facts: Facts, inst: Instruction) -> None:
    rule = "the base must be wider than the result"
    require(width(inst.args[0].type) > width(inst.type), inst, rule)
    if facts.vulkan:
        rule = "in Vulkan, the result must be of 4- or 6-bit floats @Result-12468"
        require(has(inst.type, traits.HOLDS_SUB_BYTE), inst, rule)
        rule = "in Vulkan, the base must be of integers @Base-12469"
        require(has(inst.args[0].type, traits.INT), inst, rule)


def _constant_data(facts: Facts, inst: Instruction) -> None:
    require(bool(inst.literals), inst, "there must be some data")
    require(not inst.type.has(Decoration.ArrayStride), inst, "{} cannot have a stride", inst.type)
    length = length_of(inst.type)
    words = (length * width(inst.type.args[0]) + 31) // 32
    rule = f"{{}} takes {words} words, not {len(inst.literals)}"
    require(length == UNKNOWN or words == len(inst.literals), inst, rule, inst.type)


def _descriptor_size(facts: Facts, inst: Instruction) -> None:
    type = inst.args[0]
    is_descriptor = has(type, traits.HOLDS_DESCRIPTOR) and not is_composite(type)
    require(is_descriptor, inst, "{} is not the type of a descriptor", type)


def _predicated(facts: Facts, inst: Instruction) -> None:
    pointer, stores = inst.args[0], inst.op == Op.PredicatedStoreINTEL
    check_accessible(facts, inst, pointer)
    if stores and pointer.type.args:
        pointee = pointer.type.args[0]
        require(
            pointee is inst.args[1].type, inst, "the stored value must be of the type {}", pointee
        )
    volatile = bool(inst.literals) and inst.literals[0] & MemoryAccess.Volatile != 0
    require(not volatile, inst, "a predicated access cannot be Volatile")
    check_memory_operand(facts, inst, [pointer], WRITES if stores else READS, 3)


def _raw_chain(facts: Facts, inst: Instruction) -> None:
    pointee = inst.type.args[0]
    is_aggregate = pointee.op in (Op.TypeArray, Op.TypeMatrix, Op.TypeStruct)
    require(not is_aggregate, inst, "the result cannot point to an array, a matrix or a struct")
    mask = inst.literals[0] if inst.literals else 0
    require(mask & (mask - 1) == 0, inst, "the two kinds of robustness exclude each other")
    is_physical = inst.type.literals[0] == StorageClass.PhysicalStorageBuffer
    require(not (mask and is_physical), inst, "a physical pointer has no robustness")
    if mask & RawAccessChainOperands.RobustnessPerElementNV:
        require(known_value(inst.args[1]) != 0, inst, "robustness per element needs a stride")


def _loaded_from(handle: Instruction, part: int) -> Instruction | None:
    """The pointer behind a sampled image's image (part 0) or sampler (part 1)."""
    load = handle.args[part] if handle.op == Op.SampledImage else handle
    return load.args[0] if load.op == Op.Load else None


def _require_decorated(inst: Instruction, handle: Instruction, part: int, kind: int) -> None:
    pointer = _loaded_from(handle, part)
    if pointer is None or not pointer.has(kind):
        name = enumerant_name("Decoration", kind)
        raise Violation(inst, f"{{}} must be loaded from a variable with {name}", handle)


def _processing(facts: Facts, inst: Instruction) -> None:
    if inst.op == Op.ImageSampleWeightedQCOM:
        _require_decorated(inst, inst.args[2], 0, Decoration.WeightTextureQCOM)
        return
    for handle in (inst.args[0], inst.args[2]):
        _require_decorated(inst, handle, 0, Decoration.BlockMatchTextureQCOM)
        if inst.op in _WINDOW_MATCHES:
            _require_decorated(inst, handle, 1, Decoration.BlockMatchSamplerQCOM)


def check_processed_textures(facts: Facts) -> None:
    """Qualcomm's decorated textures serve only its own instructions."""
    for function in facts.module.functions:
        for inst in function.instructions():
            if has_property(inst.op, IMAGE_ACCESS):
                for part in (0, 1):
                    pointer = _loaded_from(inst.args[0], part)
                    if pointer is not None and any(pointer.has(kind) for kind in _PROCESSING):
                        raise Violation(inst, "{} is only for image processing", pointer)


_CHECKS: Final[dict[int, Check]] = by_opcode(
    (_mixed_dot, [Op.FDot2MixAcc32VALVE, Op.FDot2MixAcc16VALVE]),
    (_bitcast_extract, [Op.BitcastExtractEXT]),
    (_constant_data, [Op.ConstantDataKHR, Op.SpecConstantDataKHR]),
    (_descriptor_size, [Op.ConstantSizeOfEXT]),
    (_predicated, [Op.PredicatedLoadINTEL, Op.PredicatedStoreINTEL]),
    (_raw_chain, [Op.RawAccessChainNV]),
    (_processing, [Op.ImageSampleWeightedQCOM, *_MATCHES, *_WINDOW_MATCHES]),
)
TOPIC: Final = Topic(_SIGNATURES, _CHECKS, [])

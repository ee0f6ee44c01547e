"""Names and decorations, and what they may be applied to."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import Annotation, Instruction
from spvopt.ir.debug import is_non_semantic
from spvopt.ir.types import OWN_MEMORY
from spvopt.spec.classes import enumerant_name, is_any_constant, is_type
from spvopt.spec.enums import BuiltIn, Capability, Decoration, FPRoundingMode, StorageClass
from spvopt.spec.environments import VERSION_1_4
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import CONVERSION, GLSL
from spvopt.spec.properties import has as has_property
from spvopt.validation import traits
from spvopt.validation.facts import Check, Facts, Violation, by_opcode, require
from spvopt.validation.modes import check_fast_math
from spvopt.validation.synchronization import check_execution_scope
from spvopt.validation.traits import has, is_array, known_value
from spvopt.validation.types import SAMPLED
from spvopt.validation.variables import is_variable

_ANY: Final = 0
_VARIABLE: Final = 1
_MEMORY: Final = 2
_STRUCT: Final = 3
_STRIDED: Final = 4
_MEMBER: Final = 5
_SPEC_CONSTANT: Final = 6
_TARGET_TEXT: Final = {
    _VARIABLE: "a variable",
    _MEMORY: "a variable or a pointer parameter",
    _STRUCT: "a struct type",
    _STRIDED: "an array or pointer type",
    _MEMBER: "a member of a struct",
    _SPEC_CONSTANT: "a scalar specialization constant",
}
_TARGETS: Final[list[tuple[int, list[int]]]] = [
    (_VARIABLE, [
        Decoration.Invariant, Decoration.Constant, Decoration.Location, Decoration.Index,
        Decoration.Binding, Decoration.DescriptorSet, Decoration.InputAttachmentIndex,
    ]),
    (_MEMORY, [
        Decoration.NoPerspective, Decoration.Flat, Decoration.Patch, Decoration.Centroid,
        Decoration.Sample, Decoration.Restrict, Decoration.Aliased, Decoration.Volatile,
        Decoration.Coherent, Decoration.NonWritable, Decoration.NonReadable, Decoration.XfbBuffer,
        Decoration.XfbStride, Decoration.Component, Decoration.Stream, Decoration.RestrictPointer,
        Decoration.AliasedPointer, Decoration.PerPrimitiveEXT,
    ]),
    (_STRUCT, [
        Decoration.Block, Decoration.BufferBlock, Decoration.GLSLShared, Decoration.GLSLPacked,
        Decoration.CPacked,
    ]),
    (_STRIDED, [Decoration.ArrayStride, Decoration.ArrayStrideIdEXT]),
    (_MEMBER, [Decoration.RowMajor, Decoration.ColMajor, Decoration.MatrixStride]),
    (_MEMBER, [Decoration.OffsetIdEXT]),
    (_SPEC_CONSTANT, [Decoration.SpecId]),
]  # fmt: skip
_TARGET_OF: Final = {kind: target for target, kinds in _TARGETS for kind in kinds}
_NEVER_ON_MEMBERS: Final = (
    Decoration.SpecId, Decoration.Block, Decoration.BufferBlock, Decoration.ArrayStride,
    Decoration.GLSLShared, Decoration.GLSLPacked, Decoration.CPacked, Decoration.Aliased,
    Decoration.Constant, Decoration.Uniform, Decoration.UniformId, Decoration.SaturatedConversion,
    Decoration.Index, Decoration.Binding, Decoration.DescriptorSet, Decoration.FuncParamAttr,
    Decoration.FPRoundingMode, Decoration.FPFastMathMode, Decoration.LinkageAttributes,
    Decoration.NoContraction, Decoration.InputAttachmentIndex, Decoration.Alignment,
    Decoration.MaxByteOffset, Decoration.AlignmentId, Decoration.MaxByteOffsetId,
    Decoration.NoSignedWrap, Decoration.NoUnsignedWrap, Decoration.NonUniform,
    Decoration.RestrictPointer, Decoration.AliasedPointer, Decoration.CounterBuffer,
)  # fmt: skip
_REPEATABLE: Final = (Decoration.UserSemantic, Decoration.UserTypeGOOGLE, Decoration.FuncParamAttr)
_LAYOUT_IDS: Final = (Decoration.OffsetIdEXT, Decoration.ArrayStrideIdEXT)
_ROUNDED_STORAGE: Final = (
    StorageClass.StorageBuffer, StorageClass.PhysicalStorageBuffer, StorageClass.Uniform,
    StorageClass.PushConstant, StorageClass.Input, StorageClass.Output,
)  # fmt: skip
# What spirv-val holds to its kind of target even when it comes through a group.
_CHECKED_IN_GROUPS: Final = (Decoration.Block, Decoration.Location, Decoration.Component)
_CONTRADICTS: Final = {
    Decoration.Block: Decoration.BufferBlock,
    Decoration.RowMajor: Decoration.ColMajor,
    Decoration.Restrict: Decoration.Aliased,
    Decoration.FPFastMathMode: Decoration.NoContraction,
    Decoration.OffsetIdEXT: Decoration.Offset,
    Decoration.ArrayStrideIdEXT: Decoration.ArrayStride,
}
_WRAPPING: Final = (Op.IAdd, Op.ISub, Op.IMul, Op.ShiftLeftLogical, Op.SNegate, Op.ExtInst)
_MEMORY_OBJECTS: Final = (
    Op.Variable, Op.UntypedVariableKHR, Op.FunctionParameter, Op.RawAccessChainNV,
    Op.BufferPointerEXT,
)  # fmt: skip


def decoration_error(inst: Instruction, kind: int, rule: str, subject: Instruction) -> Violation:
    return Violation(inst, f"{enumerant_name('Decoration', kind)} {rule}", subject)


def member_values(struct: Instruction, kind: int) -> dict[int, int]:
    """For each member with this decoration, its first literal, or 0."""
    return {
        decoration.member: decoration.literals[0] if decoration.literals else 0
        for decoration in struct.decorations
        if decoration.kind == kind and 0 <= decoration.member < len(struct.args)
    }


def _require_member(inst: Instruction, struct: Instruction, member: int) -> None:
    require(struct.op == Op.TypeStruct, inst, "{} is not a struct type", struct)
    if member >= len(struct.args):
        rule = f"member {member} is outside {{}}, which has {len(struct.args)} members"
        raise Violation(inst, rule, struct)


def _member_name(facts: Facts, inst: Instruction) -> None:
    _require_member(inst, inst.args[0], inst.literals[0])


def _member_decoration(facts: Facts, inst: Instruction) -> None:
    struct, kind = inst.args[0], inst.literals[1]
    if inst.op == Op.MemberDecorateString and not facts.strict:
        return
    _require_member(inst, struct, inst.literals[0])
    if kind in _NEVER_ON_MEMBERS:
        raise decoration_error(inst, kind, "cannot decorate a member of {}", struct)
    _check_together(facts, struct)


def _decoration(facts: Facts, inst: Instruction) -> None:
    target, kind = inst.args[0], inst.literals[0]
    if inst.op != Op.DecorateString and (inst.op == Op.DecorateId) != (len(inst.args) > 1):
        rule = "goes in OpDecorateId if it has id operands, and in OpDecorate if not"
        raise decoration_error(inst, kind, rule, target)
    for arg in inst.args[1:]:
        rule = "the operand {} must be defined before the target"
        require(arg.serial < target.serial, inst, rule, arg)
    if target.op != Op.DecorationGroup:
        _check_target(inst, kind, target)
    _check_together(facts, target)


def _check_target(inst: Instruction, kind: int, target: Instruction) -> None:
    wanted = _TARGET_OF.get(kind, _ANY)
    if wanted != _ANY and not _is_target(target, wanted):
        rule = f"needs {_TARGET_TEXT[wanted]}, which {{}} is not"
        raise decoration_error(inst, kind, rule, target)


def _is_target(target: Instruction, wanted: int) -> bool:
    op = target.op
    if wanted == _VARIABLE:
        return is_variable(target)
    if wanted == _MEMORY:
        return op in _MEMORY_OBJECTS and has(target.type, traits.POINTER)
    if wanted == _STRIDED:
        return is_array(target) or has(target, traits.POINTER)
    if wanted == _SPEC_CONSTANT:
        scalar = op in (Op.SpecConstantTrue, Op.SpecConstantFalse, Op.SpecConstant)
        return scalar or op in (Op.SpecConstantDataKHR, Op.SpecConstantStringAMDX)
    return wanted == _STRUCT and op == Op.TypeStruct


def _group_decoration(facts: Facts, inst: Instruction) -> None:
    group = inst.args[0]
    require(group.serial < inst.serial, inst, "{} is used before its definition", group)
    for position, target in enumerate(inst.args[1:]):
        if inst.op == Op.GroupMemberDecorate:
            _require_member(inst, target, inst.literals[position])
        _check_together(facts, target)


def _check_together(facts: Facts, target: Instruction) -> None:
    """All the decorations of a target, its groups' too. Each target is checked once."""
    if target in facts.decorated:
        return
    facts.decorated[target] = None
    seen: set[int] = set()
    for decoration in target.decorations:
        kind = decoration.kind
        key = (decoration.member + 1) << 16 | kind
        is_direct = decoration.group is None
        may_repeat = kind in _REPEATABLE or (bool(decoration.args) and kind not in _LAYOUT_IDS)
        if key in seen and is_direct and not may_repeat:
            raise decoration_error(target, kind, "is applied twice to {}", target)
        seen.add(key)
        if decoration.member < 0 and target.op != Op.DecorationGroup:
            if not is_direct and (facts.strict or kind in _CHECKED_IN_GROUPS):
                _check_target(target, kind, target)
            _check_meaning(facts, target, decoration)
        if kind in _LAYOUT_IDS and decoration.args:
            _check_layout_id(target, kind, decoration.args[0])
        if facts.vulkan_memory and kind in (Decoration.Coherent, Decoration.Volatile):
            rule = "is on {}, but the Vulkan memory model does not have it"
            raise decoration_error(target, kind, rule, target)
    if len(seen) > 1:
        for decoration in target.decorations:
            other = _CONTRADICTS.get(decoration.kind, 0)
            if other and (decoration.member + 1) << 16 | other in seen:
                rule = f"contradicts {enumerant_name('Decoration', other)} on {{}}"
                raise decoration_error(target, decoration.kind, rule, target)


def _check_layout_id(target: Instruction, kind: int, value: Instruction) -> None:
    if not is_any_constant(value.op) or not traits.is_32_bit_scalar(value.type, traits.INT):
        raise decoration_error(target, kind, "needs a 32-bit integer constant, not {}", value)
    if kind == Decoration.ArrayStrideIdEXT and known_value(value) == 0:
        raise decoration_error(target, kind, "cannot be zero", value)
    if (
        kind == Decoration.ArrayStrideIdEXT
        and is_array(target)
        and not has(target, traits.HOLDS_DESCRIPTOR)
    ):
        raise decoration_error(
            target, kind, "needs an array of descriptors, which {} is not", target
        )


def _rounding_problem(facts: Facts, target: Instruction, mode: int) -> str:
    if facts.vulkan and mode not in (FPRoundingMode.RTE, FPRoundingMode.RTZ):
        return "must be RTE or RTZ in Vulkan @FPRoundingMode-04675"
    if facts.shader:
        facts.rounded.add(target)
        return "" if target.op == Op.FConvert else "needs an OpFConvert, which {} is not"
    if target.op in (Op.FDiv, Op.ExtInst) and facts.has(Capability.RoundedDivideSqrtINTEL):
        return ""
    rounds = has_property(target.op, CONVERSION) and target.op not in (Op.UConvert, Op.SConvert)
    return "" if rounds else "needs a conversion to or from floats, which {} is not"


def check_rounded_uses(facts: Facts) -> None:
    """A shader can choose the rounding only of what it stores in 16 bits."""
    for function in facts.module.functions:
        for inst in function.instructions():
            for arg in inst.args:
                if arg in facts.rounded and inst.op != Op.FConvert and not is_non_semantic(inst):
                    stores = (
                        inst.op == Op.Store and inst.args[0].type.literals[0] in _ROUNDED_STORAGE
                    )
                    rule = (
                        "{} has an FPRoundingMode, so it can only be stored as 16 bits in a buffer"
                    )
                    require(
                        stores and traits.width(arg.type) == 16,
                        inst,
                        rule + " or an interface",
                        arg,
                    )


def _check_meaning(facts: Facts, target: Instruction, decoration: Annotation) -> None:
    kind = decoration.kind
    problem = ""
    if kind == Decoration.RelaxedPrecision:
        if is_type(target.op):
            problem = "cannot decorate the type {}"
    elif kind == Decoration.BuiltIn:
        if decoration.literals[0] == BuiltIn.WorkgroupSize and facts.shader:
            facts.workgroup_size = target
            problem = "" if is_any_constant(target.op) else "WorkgroupSize needs a constant, not {}"
        elif not is_variable(target) and decoration.group is None:
            problem = "needs a variable, which {} is not"
    elif kind in (Decoration.NoSignedWrap, Decoration.NoUnsignedWrap):
        if target.op not in _WRAPPING and not has_property(target.op, GLSL):
            problem = "cannot decorate {}, which does not wrap"
    elif kind == Decoration.FPRoundingMode:
        problem = _rounding_problem(facts, target, decoration.literals[0])
    elif kind == Decoration.UTFEncodedKHR:
        if not is_array(target) or target.args[0].op != Op.TypeInt:
            problem = "needs an array of integers, which {} is not"
    elif kind == Decoration.FPFastMathMode:
        check_fast_math(target, decoration.literals[0])
    elif kind == Decoration.CooperativeMatrixTransposeEXT:
        converts = (
            has_property(target.op, CONVERSION) or target.op == Op.CooperativeMatrixConvertUseEXT
        )
        if not converts or target.type.op != Op.TypeCooperativeMatrixKHR:
            problem = "needs a conversion of a cooperative matrix, which {} is not"
    elif kind in (Decoration.Uniform, Decoration.UniformId):
        if target.type.op in (Op.Nop, Op.TypeVoid):
            problem = "needs a value, which {} is not"
        elif decoration.args:
            check_execution_scope(facts, target, decoration.args[0])
    elif kind == Decoration.Component and is_variable(target):
        if target.literals[0] not in (StorageClass.Input, StorageClass.Output):
            problem = "needs an Input or Output variable, which {} is not @Location-06672"
    elif kind in (Decoration.NonWritable, Decoration.NonReadable) and has(
        target.type, traits.POINTER
    ):
        allowed = _has_access_control(facts, target, kind)
        problem = "" if allowed else "needs a buffer or a storage image, which {} is not"
    if problem:
        raise decoration_error(target, kind, problem, target)


def _has_access_control(facts: Facts, target: Instruction, kind: int) -> bool:
    storage = target.type.literals[0]
    if target.op == Op.BufferPointerEXT:
        return kind == Decoration.NonReadable or storage == StorageClass.StorageBuffer
    if storage in OWN_MEMORY:
        is_local = kind == Decoration.NonWritable and facts.version >= VERSION_1_4
        if is_variable(target):
            return is_local
        if facts.before_legalization:
            return True
    if not target.type.args or target.op == Op.RawAccessChainNV:
        return True
    type = traits.without_array(target.type.args[0])
    if storage == StorageClass.UniformConstant:
        return type.op == Op.TypeTensorARM or (
            type.op == Op.TypeImage and type.literals[SAMPLED] != 1
        )
    if storage in (StorageClass.Uniform, StorageClass.StorageBuffer):
        return has(type, traits.BLOCK | traits.BUFFER_BLOCK)
    return storage in (StorageClass.TileAttachmentQCOM, StorageClass.PhysicalStorageBuffer)


CHECKS: Final[dict[int, Check]] = by_opcode(
    (_member_name, [Op.MemberName]),
    (_decoration, [Op.Decorate, Op.DecorateId, Op.DecorateString]),
    (_member_decoration, [Op.MemberDecorate, Op.MemberDecorateString, Op.MemberDecorateIdEXT]),
    (_group_decoration, [Op.GroupDecorate, Op.GroupMemberDecorate]),
)

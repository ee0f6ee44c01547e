"""Constants, and instructions that build composites or take them apart."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import Instruction
from spvopt.spec.classes import is_any_constant, is_constant, opcode_name
from spvopt.spec.enums import Capability, Decoration
from spvopt.spec.environments import VERSION_1_4
from spvopt.spec.opcodes import Op
from spvopt.validation import traits
from spvopt.validation.facts import Check, Facts, Violation, by_opcode, require
from spvopt.validation.needs import require_capability, require_version
from spvopt.validation.traits import UNKNOWN, has, known_value, lanes, may_equal

MAX_INDEXES: Final = 255
_UNDEFINED_COMPONENT: Final = 0xFFFFFFFF

_SPECIALIZABLE: Final = (
    Op.SConvert, Op.UConvert, Op.FConvert, Op.SNegate, Op.Not, Op.IAdd, Op.ISub, Op.IMul, Op.UDiv,
    Op.SDiv, Op.UMod, Op.SRem, Op.SMod, Op.ShiftRightLogical, Op.ShiftRightArithmetic,
    Op.ShiftLeftLogical, Op.BitwiseOr, Op.BitwiseXor, Op.BitwiseAnd, Op.VectorShuffle,
    Op.CompositeExtract, Op.CompositeInsert, Op.LogicalOr, Op.LogicalAnd, Op.LogicalNot,
    Op.LogicalEqual, Op.LogicalNotEqual, Op.Select, Op.IEqual, Op.INotEqual, Op.ULessThan,
    Op.SLessThan, Op.UGreaterThan, Op.SGreaterThan, Op.ULessThanEqual, Op.SLessThanEqual,
    Op.UGreaterThanEqual, Op.SGreaterThanEqual, Op.QuantizeToF16, Op.CooperativeMatrixLengthNV,
    Op.CooperativeMatrixLengthKHR,
)  # fmt: skip
_SPECIALIZABLE_IN_KERNELS: Final = (
    Op.ConvertFToS, Op.ConvertSToF, Op.ConvertFToU, Op.ConvertUToF, Op.ConvertPtrToU,
    Op.ConvertUToPtr, Op.GenericCastToPtr, Op.PtrCastToGeneric, Op.Bitcast, Op.FNegate, Op.FAdd,
    Op.FSub, Op.FMul, Op.FDiv, Op.FRem, Op.FMod, Op.AccessChain, Op.InBoundsAccessChain,
    Op.PtrAccessChain, Op.InBoundsPtrAccessChain, Op.UntypedAccessChainKHR,
    Op.UntypedInBoundsAccessChainKHR, Op.UntypedPtrAccessChainKHR,
    Op.UntypedInBoundsPtrAccessChainKHR,
)  # fmt: skip


def is_composite(type: Instruction) -> bool:
    if has(type, traits.VECTOR | traits.MATRIX | traits.COOPERATIVE):
        return True
    return type.op in (
        Op.TypeStruct,
        Op.TypeArray,
        Op.TypeRuntimeArray,
        Op.TypeNodePayloadArrayAMDX,
    )


def _size(type: Instruction) -> int:
    """The members of a composite, or UNKNOWN."""
    if type.op == Op.TypeStruct:
        return len(type.args)
    if type.op in (Op.TypeVector, Op.TypeMatrix):
        return type.literals[0]
    if type.op in (Op.TypeArray, Op.TypeVectorIdEXT):
        return known_value(type.args[1])
    return UNKNOWN


def require_computable(facts: Facts, inst: Instruction, type: Instruction) -> None:
    if facts.shader and has(type, traits.HOLDS_STORED_ONLY):
        rule = "without Int8, Int16 or Float16, {} can only be loaded, stored and converted"
        raise Violation(inst, rule, type)


def _check_members(facts: Facts, inst: Instruction) -> None:
    """One operand for each member of the result type."""
    type, args = inst.type, inst.args
    is_constructed = inst.op == Op.CompositeConstruct
    if type.op == Op.TypeRuntimeArray:
        require(not is_constructed and not facts.strict, inst, "{} has no length", type)
        return
    require(is_composite(type), inst, "the result type, {}, is not a composite", type)
    size = 1 if has(type, traits.COOPERATIVE) else _size(type)
    if type.op == Op.TypeArray and not facts.strict:
        if is_constructed and size == UNKNOWN:
            return
        if not is_constructed and traits.width(type.args[1].type) != 32:
            size = UNKNOWN
    if not may_equal(size, len(args)):
        raise Violation(inst, f"{{}} needs {size} constituents, not {len(args)}", type)
    for index in range(len(args)):
        member = type.args[index if type.op == Op.TypeStruct else 0]
        require(args[index].type is member, inst, "{} is not of its member's type", args[index])


def _check_replicated(facts: Facts, inst: Instruction) -> None:
    type, value = inst.type, inst.args[0]
    if type.op == Op.TypeTensorARM:
        require(value.type is type.args[0], inst, "{} is not of the elements' type", value)
        return
    require(is_composite(type), inst, "the result type, {}, is not a composite", type)
    if type.op == Op.TypeRuntimeArray and not facts.strict:
        return
    for member in type.args if type.op == Op.TypeStruct else type.args[:1]:
        require(value.type is member, inst, "{} is not of the members' type", value)


def _number(facts: Facts, inst: Instruction) -> None:
    require_computable(facts, inst, inst.type)
    check_narrow_literals(inst, inst.type)


def check_narrow_literals(inst: Instruction, type: Instruction) -> None:
    bits = type.literals[0]
    if bits < 32:
        for word in inst.literals:
            negative = has(type, traits.SIGNED) and word >> (bits - 1) & 1 != 0
            rule = "a narrow literal must be sign-extended if it is signed, else zero-extended"
            require(word >> bits == (0xFFFFFFFF >> bits if negative else 0), inst, rule)


def _composite_constant(facts: Facts, inst: Instruction) -> None:
    for arg in inst.args:
        if arg.op not in (Op.Undef, Op.PoisonKHR):
            require(is_any_constant(arg.op), inst, "{} is not a constant", arg)
            if is_constant(inst.op) and arg.op not in _FIXED_CONSTANTS:
                require(is_constant(arg.op), inst, "{} is a specialization constant", arg)
    if inst.type.op == Op.TypeTensorARM:
        from spvopt.validation.tensors import check_tensor_constant

        check_tensor_constant(inst)
    elif inst.op in (Op.ConstantComposite, Op.SpecConstantComposite):
        _check_members(facts, inst)
    else:
        _check_replicated(facts, inst)
    require_computable(facts, inst, inst.type)


_FIXED_CONSTANTS: Final = (
    Op.ConstantSampler,
    Op.ConstantFunctionPointerINTEL,
    Op.ConstantSizeOfEXT,
    Op.ConstantDataKHR,
)


def _null(facts: Facts, inst: Instruction) -> None:
    require(not has(inst.type, traits.HOLDS_NO_NULL), inst, "{} has no null value", inst.type)
    require_computable(facts, inst, inst.type)


def _undefined(facts: Facts, inst: Instruction) -> None:
    require(inst.type.op != Op.TypeVoid, inst, "a value cannot be void")
    require_computable(facts, inst, inst.type)


def specialized_operation(facts: Facts, inst: Instruction) -> Instruction:
    """The instruction that an OpSpecConstantOp stands for."""
    op = inst.literals[0]
    if op in _SPECIALIZABLE_IN_KERNELS:
        require_capability(facts, inst, Capability.Kernel, "this operation in a constant")
    elif op not in _SPECIALIZABLE:
        raise Violation(inst, f"{opcode_name(op)} cannot be a specialization constant")
    elif op == Op.UConvert and not (facts.kernel or "SPV_AMD_gpu_shader_int16" in facts.extensions):
        require_version(facts, inst, VERSION_1_4, "UConvert in a constant")
    return Instruction(op, inst.type, inst.args, inst.literals[1:])


def _construct(facts: Facts, inst: Instruction) -> None:
    type = inst.type
    if inst.op == Op.CompositeConstructReplicateEXT:
        _check_replicated(facts, inst)
    elif has(type, traits.VECTOR):
        rule = "a vector needs at least two constituents"
        require(len(inst.args) > 1 or type.op == Op.TypeVectorIdEXT, inst, rule)
        total = 0
        for arg in inst.args:
            part = arg.type
            fits = part is type.args[0] or (
                has(part, traits.VECTOR) and part.args[0] is type.args[0]
            )
            require(fits, inst, "{} is not a scalar or vector of the result's components", arg)
            total = UNKNOWN if UNKNOWN in (total, lanes(part)) else total + lanes(part)
        if not may_equal(total, lanes(type)):
            raise Violation(inst, f"{{}} needs {lanes(type)} components, not {total}", type)
    else:
        _check_members(facts, inst)
    require_computable(facts, inst, type)


def _indexed_type(inst: Instruction, type: Instruction) -> Instruction:
    if not 0 < len(inst.literals) <= MAX_INDEXES:
        raise Violation(inst, f"there must be from 1 to {MAX_INDEXES} indexes")
    for index in inst.literals:
        require(is_composite(type), inst, "there are too many indexes: {} has no members", type)
        size = _size(type)
        if size != UNKNOWN and index >= size and type.op != Op.TypeVectorIdEXT:
            raise Violation(inst, f"index {index} is outside {{}}, which has {size} members", type)
        type = type.args[index if type.op == Op.TypeStruct else 0]
    return type


def _extract(facts: Facts, inst: Instruction) -> None:
    member = _indexed_type(inst, inst.args[0].type)
    require(inst.type is member, inst, "the result type must be the member's type, {}", member)
    require_computable(facts, inst, member)


def _insert(facts: Facts, inst: Instruction) -> None:
    composite = inst.args[1]
    require(composite.type is inst.type, inst, "{} must be of the result type", composite)
    member = _indexed_type(inst, inst.type)
    require(inst.args[0].type is member, inst, "the object must be of the type {}", member)
    require_computable(facts, inst, inst.type)


def _shuffle(facts: Facts, inst: Instruction) -> None:
    rule = "there must be an index for each component of the result"
    require(may_equal(len(inst.literals), lanes(inst.type)), inst, rule)
    first, second = inst.args[0].type, inst.args[1].type
    if first.op == second.op == Op.TypeVector:
        for index in inst.literals:
            if index >= lanes(first) + lanes(second) and index != _UNDEFINED_COMPONENT:
                raise Violation(inst, f"index {index} is outside the two vectors")
    require_computable(facts, inst, inst.type)


def _copy_logical(facts: Facts, inst: Instruction) -> None:
    source = inst.args[0].type
    require(source is not inst.type, inst, "the result type must differ from the operand's")
    rule = "the result type must match {} in everything but decorations"
    require(types_match(facts, inst.type, source, False), inst, rule, source)
    require_computable(facts, inst, inst.type)


def types_match(facts: Facts, first: Instruction, second: Instruction, in_layout: bool) -> bool:
    """Whether arrays and structs have the same shape, and if asked the same member offsets."""
    pending = [(first, second)]
    while pending:
        first, second = pending.pop()
        key = (first.serial, second.serial, in_layout)
        if first is second or key in facts.matching_types:
            continue
        facts.matching_types.add(key)  # a failure ends the validation
        if first.op != second.op or len(first.args) != len(second.args):
            return False
        if first.op == Op.TypeStruct:
            if in_layout and not _offsets_agree(first, second):
                return False
            pending.extend(zip(first.args, second.args, strict=True))
        elif first.op == Op.TypeArray and not in_layout and first.args[1] is second.args[1]:
            pending.append((first.args[0], second.args[0]))
        else:
            return False
    return True


def _offsets_agree(first: Instruction, second: Instruction) -> bool:
    offsets = {d.member: d.literals for d in first.decorations if d.kind == Decoration.Offset}
    for d in second.decorations:
        if d.kind == Decoration.Offset and offsets.get(d.member, d.literals) != d.literals:
            return False
    return True


CHECKS: Final[dict[int, Check]] = by_opcode(
    (_number, [Op.Constant, Op.SpecConstant]),
    (_composite_constant, [Op.ConstantComposite, Op.ConstantCompositeReplicateEXT]),
    (_composite_constant, [Op.SpecConstantComposite, Op.SpecConstantCompositeReplicateEXT]),
    (_null, [Op.ConstantNull]),
    (_undefined, [Op.Undef, Op.PoisonKHR]),
    (_construct, [Op.CompositeConstruct, Op.CompositeConstructReplicateEXT]),
    (_extract, [Op.CompositeExtract]),
    (_insert, [Op.CompositeInsert]),
    (_shuffle, [Op.VectorShuffle]),
    (_copy_logical, [Op.CopyLogical]),
)

"""Loads, stores, copies and access chains, and what may be done with a logical pointer."""

from __future__ import annotations

from spvopt.analysis.memory import READ_ONLY_STORAGE
from spvopt.hints import Final
from spvopt.ir.core import Instruction
from spvopt.spec.additions import is_stand_in
from spvopt.spec.enums import AddressingModel, Decoration, MemoryAccess, StorageClass
from spvopt.spec.environments import VERSION_1_4
from spvopt.spec.opcodes import Op
from spvopt.validation import stages, traits
from spvopt.validation.composites import is_composite, types_match
from spvopt.validation.facts import Check, Facts, Violation, by_opcode, require, require_at_most
from spvopt.validation.needs import require_version
from spvopt.validation.operands import require_pointer, require_type
from spvopt.validation.synchronization import check_memory_scope
from spvopt.validation.traits import POINTER, has, is_negative, known_value, without_array
from spvopt.validation.variables import check_variable, holds_logical_pointer, is_variable_pointer

_TYPED_CHAINS: Final = [
    Op.AccessChain, Op.InBoundsAccessChain, Op.PtrAccessChain, Op.InBoundsPtrAccessChain,
]  # fmt: skip
_UNTYPED_CHAINS: Final = [
    Op.UntypedAccessChainKHR, Op.UntypedInBoundsAccessChainKHR, Op.UntypedPtrAccessChainKHR,
    Op.UntypedInBoundsPtrAccessChainKHR,
]  # fmt: skip
_ELEMENT_CHAINS: Final = (
    Op.PtrAccessChain, Op.InBoundsPtrAccessChain, Op.UntypedPtrAccessChainKHR,
    Op.UntypedInBoundsPtrAccessChainKHR,
)  # fmt: skip
_SHARED: Final = (
    StorageClass.Uniform, StorageClass.Workgroup, StorageClass.CrossWorkgroup, StorageClass.Generic,
    StorageClass.Image, StorageClass.StorageBuffer, StorageClass.PhysicalStorageBuffer,
    StorageClass.TaskPayloadWorkgroupEXT,
)  # fmt: skip
_LAID_OUT: Final = (
    StorageClass.Uniform, StorageClass.StorageBuffer, StorageClass.PhysicalStorageBuffer,
    StorageClass.PushConstant,
)  # fmt: skip

# What an opcode may do with a logical pointer, as a result or as an operand.
FREELY: Final = 0
IF_VARIABLE: Final = 1
NEVER: Final = 2
_MAKE_FREELY: Final = (
    Op.Variable, Op.UntypedVariableKHR, Op.AccessChain, Op.InBoundsAccessChain,
    Op.UntypedAccessChainKHR, Op.UntypedInBoundsAccessChainKHR, Op.FunctionParameter,
    Op.ImageTexelPointer, Op.UntypedImageTexelPointerEXT, Op.CopyObject, Op.RawAccessChainNV,
    Op.AllocateNodePayloadsAMDX, Op.BufferPointerEXT,
)  # fmt: skip
_MAKE_VARIABLE: Final = (
    Op.Select, Op.Phi, Op.FunctionCall, Op.PtrAccessChain, Op.UntypedPtrAccessChainKHR, Op.Load,
    Op.ConstantNull, Op.Function,
)  # fmt: skip
_TAKE_VARIABLE: Final = (Op.ReturnValue, Op.PtrEqual, Op.PtrNotEqual, Op.PtrDiff)
_TAKE_NEVER: Final = (
    Op.CompositeConstruct,
    Op.CompositeInsert,
    Op.Bitcast,
    Op.ConvertPtrToU,
    Op.ConstantComposite,
    Op.SpecConstantComposite,
)


def making_pointers(op: int) -> int:
    if op in _MAKE_FREELY or op in (Op.Undef, Op.ConstantFunctionPointerINTEL) or is_stand_in(op):
        return FREELY
    return IF_VARIABLE if op in _MAKE_VARIABLE else NEVER


def taking_pointers(op: int) -> int:
    return IF_VARIABLE if op in _TAKE_VARIABLE else NEVER if op in _TAKE_NEVER else FREELY


def check_logical_pointer(facts: Facts, inst: Instruction, value: Instruction, may: int) -> None:
    """`value` is the instruction itself or one of its operands."""
    type = value.type
    if not has(type, POINTER) or not holds_logical_pointer(facts, type):
        return
    verb = "give" if value is inst else "take"
    if may == NEVER:
        raise Violation(inst, f"this instruction cannot {verb} a logical pointer")
    if not is_variable_pointer(facts, type):
        rule = "only into StorageBuffer or Workgroup, and with a VariablePointers capability"
        raise Violation(inst, f"this instruction can {verb} a logical pointer {rule}")


def _check_accessible(facts: Facts, inst: Instruction, pointer: Instruction) -> None:
    require_pointer(inst, pointer)
    op = pointer.op
    if op not in (Op.Variable, Op.AccessChain) and facts.addressing == AddressingModel.Logical:
        varies = facts.variable_pointers or facts.relaxed_pointers
        allowed = (
            op in _MAKE_FREELY or (op in _MAKE_VARIABLE and varies) or facts.before_legalization
        )
        require(allowed or is_stand_in(op), inst, "{} is not a logical pointer", pointer)


def _load(facts: Facts, inst: Instruction) -> None:
    pointer, type = inst.args[0], inst.type
    _check_accessible(facts, inst, pointer)
    if pointer.type.args:
        pointee = pointer.type.args[0]
        require(pointee is type, inst, "the result type must be the pointer's, {}", pointee)
    if has(type, traits.HOLDS_RUNTIME_ARRAY) and not facts.before_legalization:
        raise Violation(inst, "a runtime array cannot be loaded")
    _check_transfer(facts, inst, pointer, type)


def _store(facts: Facts, inst: Instruction) -> None:
    pointer, value = inst.args[0], inst.args[1]
    _check_accessible(facts, inst, pointer)
    require(value.type.op not in (Op.TypeVoid, Op.Nop), inst, "{} is not a value", value)
    if pointer.type.args and pointer.type.args[0] is not value.type:
        pointee = pointer.type.args[0]
        relaxed = facts.options.relax_struct_store and types_match(facts, pointee, value.type, True)
        require(relaxed, inst, "the stored value must be of the pointer's type, {}", pointee)
    storage = pointer.type.literals[0]
    if storage != StorageClass.Function:
        require(storage not in READ_ONLY_STORAGE, inst, "{} points to read-only storage", pointer)
        if storage == StorageClass.HitAttributeKHR:
            rule = "a hit shader cannot write its hit attributes"
            facts.bar_stages(inst, stages.ANY_HIT | stages.CLOSEST_HIT, rule)
        elif storage == StorageClass.Uniform and facts.vulkan:
            rule = "in Vulkan, a Uniform Block is read-only"
            require(pointer not in facts.uniform_pointers, inst, rule)
    if facts.vulkan and has(value.type, traits.HOLDS_OPAQUE) and not facts.before_legalization:
        bindless = "SPV_NV_bindless_texture" in facts.extensions
        require(bindless, inst, "in Vulkan, an image or a sampler cannot be stored")
    _check_transfer(facts, inst, pointer, value.type)


def _check_transfer(
    facts: Facts, inst: Instruction, pointer: Instruction, type: Instruction
) -> None:
    if has(type, traits.HOLDS_STORED_ONLY) and facts.shader:
        rule = "without Int8, Int16 or Float16, an array or struct of them cannot move as a whole"
        require(has(type, traits.NUMBER), inst, rule)
    if pointer.type.literals[0] == StorageClass.PhysicalStorageBuffer:
        aligned = bool(inst.literals) and inst.literals[0] & MemoryAccess.Aligned != 0
        require(aligned, inst, "an access to PhysicalStorageBuffer must be Aligned")
    if inst.literals:
        _check_memory_operands(facts, inst, 1 if inst.op == Op.Load else 2)


def _check_memory_operands(facts: Facts, inst: Instruction, next_arg: int) -> None:
    literals = inst.literals
    at = 0
    while at < len(literals):
        if at:
            require_version(facts, inst, VERSION_1_4, "a second memory operand")
        mask = literals[at]
        at += 1
        if mask & MemoryAccess.Aligned:
            alignment = literals[at]
            at += 1
            is_power = alignment > 0 and alignment & (alignment - 1) == 0
            require(is_power, inst, "the alignment must be a power of two")
        for bit, barred in (
            (MemoryAccess.MakePointerAvailable, Op.Load),
            (MemoryAccess.MakePointerVisible, Op.Store),
        ):
            if mask & bit:
                rule = "a load cannot make a pointer available, nor a store make one visible"
                require(inst.op != barred, inst, rule)
                rule = "making a pointer available or visible needs NonPrivatePointer"
                require(mask & MemoryAccess.NonPrivatePointer != 0, inst, rule)
                check_memory_scope(facts, inst, inst.args[next_arg])
                next_arg += 1
        if mask & MemoryAccess.NonPrivatePointer and inst.op in (Op.Load, Op.Store):
            rule = "NonPrivatePointer needs storage that invocations share"
            require(inst.args[0].type.literals[0] in _SHARED, inst, rule)


def _copy(facts: Facts, inst: Instruction) -> None:
    if inst.op == Op.CopyMemorySized:
        size = inst.args[2]
        require(known_value(size) != 0, inst, "the size cannot be zero")
        require(size.op != Op.Constant or not is_negative(size), inst, "the size is negative")
        _check_memory_operands(facts, inst, 3)
        return
    pointees = inst.args[0].type.args + inst.args[1].type.args
    require(bool(pointees), inst, "one of the pointers must be typed")
    require(pointees[0] is pointees[-1], inst, "both pointers must point to the same type")
    require(pointees[0].op != Op.TypeVoid, inst, "void cannot be copied")
    _check_memory_operands(facts, inst, 2)


def _access_chain(facts: Facts, inst: Instruction) -> None:
    args, result = inst.args, inst.type
    op = inst.op
    typed = op < Op.UntypedAccessChainKHR
    base = args[0 if typed else 1]
    if typed:
        require(result.op == Op.TypePointer, inst, "the result type must be an OpTypePointer")
        require(base.type.op == Op.TypePointer, inst, "{} is not a typed pointer", base)
        type = base.type.args[0]
    else:
        rule = "the result type must be an OpTypeUntypedPointerKHR"
        require(result.op == Op.TypeUntypedPointerKHR, inst, rule)
        type = args[0]
        require_type(inst, type)
        require(not has(type, POINTER), inst, "the base type cannot be a pointer")
        require_pointer(inst, base)
    storage = result.literals[0]
    rule = "the result must have the storage class of {}"
    require(storage == base.type.literals[0], inst, rule, base)
    first = 1 if typed else 2
    if op != Op.AccessChain and op in _ELEMENT_CHAINS:
        _check_element(facts, inst, base, args[first])
        first += 1
    require_at_most(facts.options.max_access_chain_indexes, len(args) - first, inst, "indexes")
    for at in range(first, len(args)):
        type = _step(facts, inst, type, args[at])
    if typed:
        require(result.args[0] is type, inst, "the result must point to the member, {}", type)
    if facts.vulkan and storage == StorageClass.Uniform and base in facts.uniform_pointers:
        facts.uniform_pointers.add(inst)


def _step(facts: Facts, inst: Instruction, type: Instruction, index: Instruction) -> Instruction:
    require(index.type.op == Op.TypeInt, inst, "the index {} is not an integer", index)
    if type.op == Op.TypeStruct:
        member = known_value(index)
        require(member >= 0, inst, "{} indexes a struct, so it must be an OpConstant", index)
        if member >= len(type.args):
            rule = f"index {member} is outside {{}}, which has {len(type.args)} members"
            raise Violation(inst, rule, type)
        return type.args[member]
    require(is_composite(type), inst, "there are too many indexes: {} has no members", type)
    if index.op == Op.Constant and is_negative(index) and holds_logical_pointer(facts, inst.type):
        raise Violation(inst, "the index {} is negative", index)
    return type.args[0]


def _check_element(
    facts: Facts, inst: Instruction, base: Instruction, element: Instruction
) -> None:
    if inst.op == Op.InBoundsPtrAccessChain and not facts.strict:
        return
    require(element.type.op == Op.TypeInt, inst, "the element {} is not an integer", element)
    if facts.addressing == AddressingModel.Logical and inst.op == Op.PtrAccessChain:
        rule = "stepping a logical pointer needs a VariablePointers capability"
        require(facts.variable_pointers or facts.relaxed_pointers, inst, rule)
    if facts.shader and base.type.literals[0] in _LAID_OUT:
        strided = base.type.has(Decoration.ArrayStride)
        strided = strided or base.type.has(Decoration.ArrayStrideIdEXT)
        require(strided, inst, "the type of {} needs an ArrayStride", base)


def _array_length(facts: Facts, inst: Instruction) -> None:
    struct = inst.args[0].type.args[0] if inst.op == Op.ArrayLength else inst.args[0]
    require(struct.op == Op.TypeStruct, inst, "{} is not a struct type", struct)
    is_last = inst.literals[0] == len(struct.args) - 1
    rule = "the member must be the last of {}, and a runtime array"
    require(is_last and struct.args[-1].op == Op.TypeRuntimeArray, inst, rule, struct)


def _compare_pointers(facts: Facts, inst: Instruction) -> None:
    first, second = inst.args[0].type, inst.args[1].type
    untyped = not first.args or not second.args
    same = first is second or (untyped and first.literals == second.literals)
    require(same, inst, "both pointers must be of the same type")
    if facts.addressing == AddressingModel.Logical:
        rule = "comparing logical pointers needs a VariablePointers capability for their class"
        require(is_variable_pointer(facts, first), inst, rule)
    else:
        rule = "PhysicalStorageBuffer pointers cannot be compared"
        require(first.literals[0] != StorageClass.PhysicalStorageBuffer, inst, rule)


def _matrix_length(facts: Facts, inst: Instruction) -> None:
    type = inst.args[0]
    require(has(type, traits.COOPERATIVE), inst, "{} is not a cooperative matrix type", type)


def _variable(facts: Facts, inst: Instruction) -> None:
    check_variable(facts, inst)
    if inst.op == Op.Variable and has(without_array(inst.type.args[0]), traits.BLOCK):
        facts.uniform_pointers.add(inst)


CHECKS: Final[dict[int, Check]] = by_opcode(
    (_variable, [Op.Variable, Op.UntypedVariableKHR]),
    (_matrix_length, [Op.CooperativeMatrixLengthKHR, Op.CooperativeMatrixLengthNV]),
    (_load, [Op.Load]),
    (_store, [Op.Store]),
    (_copy, [Op.CopyMemory, Op.CopyMemorySized]),
    (_access_chain, _TYPED_CHAINS + _UNTYPED_CHAINS),
    (_array_length, [Op.ArrayLength, Op.UntypedArrayLengthKHR]),
    (_compare_pointers, [Op.PtrEqual, Op.PtrNotEqual, Op.PtrDiff]),
)

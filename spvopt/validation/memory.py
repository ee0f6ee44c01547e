"""Loads, stores, copies and access chains, and what may be done with a logical pointer."""

from __future__ import annotations

from spvopt.analysis.locations import root_of
from spvopt.analysis.memory import READ_ONLY_STORAGE
from spvopt.hints import Final
from spvopt.ir.annotations import decoration_value
from spvopt.ir.core import NOTHING, Instruction
from spvopt.spec.additions import is_stand_in
from spvopt.spec.enums import (
    AddressingModel,
    BuiltIn,
    Capability,
    Decoration,
    MemoryAccess,
    StorageClass,
)
from spvopt.spec.environments import VERSION_1_4
from spvopt.spec.layout import bits_of
from spvopt.spec.opcodes import Op
from spvopt.validation import stages, traits
from spvopt.validation.composites import is_composite, types_match
from spvopt.validation.facts import Check, Facts, Violation, by_opcode, require, require_at_most
from spvopt.validation.needs import require_version
from spvopt.validation.operands import require_pointer, require_type
from spvopt.validation.synchronization import check_memory_scope
from spvopt.validation.traits import (
    POINTER,
    has,
    is_array,
    is_negative,
    is_power_of_two,
    known_value,
    without_array,
)
from spvopt.validation.types import largest_scalar
from spvopt.validation.variables import (
    check_variable,
    data_type,
    holds_logical_pointer,
    is_variable,
    is_variable_pointer,
    smallest_access,
)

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
_HEAPS: Final = {
    Op.TypeSampler: (BuiltIn.SamplerHeapEXT, "Result-11336"),
    Op.TypeImage: (BuiltIn.ResourceHeapEXT, "Result-11337"),
    Op.TypeAccelerationStructureKHR: (BuiltIn.ResourceHeapEXT, "Result-11339"),
}
# The direction of an access, as the bit of the memory operand that suits it.
WRITES: Final = MemoryAccess.MakePointerAvailable
READS: Final = MemoryAccess.MakePointerVisible
_WITH_ID: Final = WRITES | READS | MemoryAccess.AliasScopeINTELMask | MemoryAccess.NoAliasINTELMask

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
MAKE_VARIABLE: Final = (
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
    return IF_VARIABLE if op in MAKE_VARIABLE else NEVER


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


def check_accessible(facts: Facts, inst: Instruction, pointer: Instruction) -> None:
    require_pointer(inst, pointer)
    op = pointer.op
    if op not in (Op.Variable, Op.AccessChain) and facts.addressing == AddressingModel.Logical:
        varies = facts.variable_pointers or facts.relaxed_pointers
        allowed = (
            op in _MAKE_FREELY or (op in MAKE_VARIABLE and varies) or facts.before_legalization
        )
        require(allowed or is_stand_in(op), inst, "{} is not a logical pointer", pointer)


def _load(facts: Facts, inst: Instruction) -> None:
    pointer, type = inst.args[0], inst.type
    check_accessible(facts, inst, pointer)
    if pointer.type.args:
        pointee = pointer.type.args[0]
        require(pointee is type, inst, "the result type must be the pointer's, {}", pointee)
    if has(type, traits.HOLDS_RUNTIME_ARRAY) and not facts.before_legalization:
        raise Violation(inst, "a runtime array cannot be loaded")
    if facts.vulkan:
        if pointer.type.literals[0] == StorageClass.Output:
            rule = "in Vulkan, a mesh shader cannot read its outputs @MeshEXT-07107"
            facts.bar_stages(inst, stages.MESH_EXT, rule)
        elif type.op in _HEAPS and facts.has(Capability.DescriptorHeapEXT):
            _check_handle_origin(facts, inst)
    _check_transfer(facts, inst, pointer, type)


def _store(facts: Facts, inst: Instruction) -> None:
    pointer, value = inst.args[0], inst.args[1]
    check_accessible(facts, inst, pointer)
    require(value.type.op not in (Op.TypeVoid, Op.Nop), inst, "{} is not a value", value)
    if pointer.type.args and pointer.type.args[0] is not value.type:
        pointee = pointer.type.args[0]
        relaxed = facts.options.relax_struct_store and types_match(facts, pointee, value.type, True)
        require(relaxed, inst, "the stored value must be of the pointer's type, {}", pointee)
    storage = pointer.type.literals[0]
    if storage != StorageClass.Function:
        require(storage not in READ_ONLY_STORAGE, inst, "{} points to read-only storage", pointer)
        if storage == StorageClass.HitAttributeKHR:
            rule = "a hit shader cannot write its hit attributes @HitAttributeKHR-04703"
            facts.bar_stages(inst, stages.ANY_HIT | stages.CLOSEST_HIT, rule)
        elif storage == StorageClass.Uniform and facts.vulkan:
            rule = "in Vulkan, a Uniform Block is read-only @Uniform-06925"
            require(not _is_in_uniform_block(facts, pointer), inst, rule)
    is_handle = has(value.type, traits.HOLDS_OPAQUE | traits.HOLDS_DESCRIPTOR)
    if facts.vulkan and is_handle and not facts.before_legalization:
        bindless = "SPV_NV_bindless_texture" in facts.extensions
        require(
            bindless,
            inst,
            "in Vulkan, an image, a sampler or another handle cannot be stored @OpTypeImage-06924",
        )
    _check_transfer(facts, inst, pointer, value.type)


def _check_transfer(
    facts: Facts, inst: Instruction, pointer: Instruction, type: Instruction
) -> None:
    if has(type, traits.HOLDS_STORED_ONLY) and facts.shader:
        rule = "without Int8, Int16 or Float16, an array or struct of them cannot move as a whole"
        require(has(type, traits.NUMBER), inst, rule)
    storage = pointer.type.literals[0]
    if not pointer.type.args:
        facts.viewed_types[storage, type] = None
    if inst.literals or storage == StorageClass.PhysicalStorageBuffer:
        reads = inst.op == Op.Load
        check_memory_operand(facts, inst, [pointer], READS if reads else WRITES, 1 if reads else 2)
        if storage == StorageClass.PhysicalStorageBuffer and facts.vulkan:
            least = largest_scalar(facts, type)
            if inst.literals[1] < least:
                rule = (
                    f"in Vulkan, the alignment must be at least {least}, the largest scalar's size"
                )
                raise Violation(inst, rule + " @PhysicalStorageBuffer64-06314")


def check_memory_operand(
    facts: Facts,
    inst: Instruction,
    pointers: list[Instruction],
    direction: int,
    next_arg: int,
    at: int = 0,
) -> None:
    """Its mask is `literals[at]`, if there is one, and its ids start at `args[next_arg]`."""
    mask = inst.literals[at] if at < len(inst.literals) else 0
    if mask & MemoryAccess.Aligned:
        require(
            is_power_of_two(inst.literals[at + 1]), inst, "the alignment must be a power of two"
        )
    for pointer in pointers:
        storage = pointer.type.literals[0]
        if storage == StorageClass.PhysicalStorageBuffer:
            rule = (
                "an access to PhysicalStorageBuffer must be Aligned @PhysicalStorageBuffer64-04708"
            )
            require(mask & MemoryAccess.Aligned != 0, inst, rule)
        if mask & MemoryAccess.NonPrivatePointer:
            rule = "NonPrivatePointer needs storage that invocations share"
            require(storage in _SHARED, inst, rule)
    for bit in (WRITES, READS):
        if mask & bit:
            rule = "a load cannot make a pointer available, nor a store make one visible"
            require(direction & bit != 0, inst, rule)
            rule = "making a pointer available or visible needs NonPrivatePointer"
            require(mask & MemoryAccess.NonPrivatePointer != 0, inst, rule)
            check_memory_scope(facts, inst, inst.args[next_arg])
            next_arg += 1


def _copy(facts: Facts, inst: Instruction) -> None:
    target, source = inst.args[0], inst.args[1]
    if inst.op == Op.CopyMemorySized:
        _check_size(facts, inst, inst.args[2])
    else:
        pointees = target.type.args + source.type.args
        require(bool(pointees), inst, "one of the pointers must be typed")
        require(pointees[0] is pointees[-1], inst, "both pointers must point to the same type")
        require(pointees[0].op != Op.TypeVoid, inst, "void cannot be copied")
        rule = "without Int8, Int16 or Float16, memory that holds them cannot be copied"
        require(not (facts.shader and has(pointees[0], traits.HOLDS_STORED_ONLY)), inst, rule)
    next_arg = 3 if inst.op == Op.CopyMemorySized else 2
    mask = inst.literals[0] if inst.literals else 0
    second = 2 if mask & MemoryAccess.Aligned else 1
    if second >= len(inst.literals):
        check_memory_operand(facts, inst, [target, source], READS | WRITES, next_arg)
    else:
        require_version(facts, inst, VERSION_1_4, "a second memory operand")
        check_memory_operand(facts, inst, [target], WRITES, next_arg)
        next_arg += len(bits_of(mask & _WITH_ID))
        check_memory_operand(facts, inst, [source], READS, next_arg, second)


def _check_size(facts: Facts, inst: Instruction, size: Instruction) -> None:
    count = known_value(size)
    require(count != 0, inst, "the size cannot be zero")
    require(size.op != Op.Constant or not is_negative(size), inst, "the size is negative")
    if facts.shader and count > 0 and traits.width(size.type) == 32:
        for pointer in inst.args[:2]:
            unit = smallest_access(facts, pointer.type.literals[0])
            if count % unit:
                rule = f"the storage class of {{}} allows only sizes that are multiples of {unit}"
                raise Violation(inst, rule, pointer)


def _access_chain(facts: Facts, inst: Instruction) -> None:
    args, result = inst.args, inst.type
    op = inst.op
    typed = op == Op.AccessChain or op in _TYPED_CHAINS
    base = args[0 if typed else 1]
    if typed:
        require(result.op == Op.TypePointer, inst, "the result type must be an OpTypePointer")
        require(base.type.op == Op.TypePointer, inst, "{} is not a typed pointer", base)
        type = base.type.args[0]
    else:
        type = args[0]
        _check_untyped_base(facts, inst, type, base)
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
    if facts.vulkan and storage in (StorageClass.Uniform, StorageClass.UniformConstant):
        facts.origins[inst] = _origin(facts, base)


def indexed_types(chain: Instruction) -> list[Instruction]:
    """The types that a valid access chain steps through, and the one that it ends at."""
    typed = chain.op in _TYPED_CHAINS
    type = chain.args[0].type.args[0] if typed else chain.args[0]
    found: list[Instruction] = []
    for index in chain.args[(1 if typed else 2) + int(chain.op in _ELEMENT_CHAINS) :]:
        found.append(type)
        type = type.args[known_value(index) if type.op == Op.TypeStruct else 0]
    return [*found, type]


def _origin(facts: Facts, pointer: Instruction) -> Instruction:
    return facts.origins.get(pointer, pointer)


def _copy_object(facts: Facts, inst: Instruction) -> None:
    require(inst.type.op != Op.TypeVoid, inst, "a value cannot be void")
    if facts.vulkan and has(inst.type, POINTER):
        facts.origins[inst] = _origin(facts, inst.args[0])


def _is_in_uniform_block(facts: Facts, pointer: Instruction) -> bool:
    variable = _origin(facts, pointer)
    if not is_variable(variable) or variable.literals[0] != StorageClass.Uniform:
        return False
    return has(without_array(data_type(variable)), traits.BLOCK)


def _is_block_array(type: Instruction) -> bool:
    return is_array(type) and has(type.args[0], traits.BLOCK | traits.BUFFER_BLOCK)


def _check_untyped_base(
    facts: Facts, inst: Instruction, type: Instruction, base: Instruction
) -> None:
    rule = "the result type must be an OpTypeUntypedPointerKHR"
    require(inst.type.op == Op.TypeUntypedPointerKHR, inst, rule)
    require_type(inst, type)
    require(not has(type, POINTER), inst, "the base type cannot be a pointer")
    require_pointer(inst, base)
    facts.viewed_types[base.type.literals[0], type] = None
    actual = (
        data_type(base) if is_variable(base) else base.type.args[0] if base.type.args else NOTHING
    )
    if _is_block_array(type) or _is_block_array(actual):
        rule = "an array of blocks must be both the base type and the type that {} points to"
        require(type is actual or (actual is NOTHING and not is_variable(base)), inst, rule, base)


def _check_handle_origin(facts: Facts, inst: Instruction) -> None:
    heap, vuid = _HEAPS[inst.type.op]
    variable = _origin(facts, inst.args[0])
    if is_variable(variable) and variable.literals[0] == StorageClass.UniformConstant:
        bound = variable.has(Decoration.DescriptorSet) or variable.has(Decoration.Binding)
        rule = "in Vulkan, {} needs a binding, or must be the heap for this type"
        in_heap = decoration_value(variable, Decoration.BuiltIn) == heap
        require(bound or in_heap, inst, f"{rule} @{vuid}", variable)


def _buffer_pointer(facts: Facts, inst: Instruction) -> None:
    require(has(inst.type, POINTER), inst, "the result type must be a pointer")
    storage = inst.type.literals[0]
    rule = "the result must point into Uniform or StorageBuffer"
    require(storage in (StorageClass.Uniform, StorageClass.StorageBuffer), inst, rule)
    heap = inst.args[0]
    require(heap.type.op == Op.TypeUntypedPointerKHR, inst, "{} is not an untyped pointer", heap)
    heap = root_of(heap)
    if is_variable(heap):
        in_heap = decoration_value(heap, Decoration.BuiltIn) == BuiltIn.ResourceHeapEXT
        require(in_heap, inst, "{} is not the ResourceHeapEXT", heap)
    if inst.type.args:
        facts.viewed_types[storage, inst.type.args[0]] = None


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
    if facts.vulkan:
        storage = base.type.literals[0]
        if storage != StorageClass.PhysicalStorageBuffer and inst.op == Op.PtrAccessChain:
            tags = {StorageClass.Workgroup: "Base-07651", StorageClass.StorageBuffer: "Base-07652"}
            rule = "in Vulkan, only a physical or a variable pointer can be stepped @"
            require(
                is_variable_pointer(facts, base.type), inst, rule + tags.get(storage, "Base-07650")
            )


def _array_length(facts: Facts, inst: Instruction) -> None:
    struct = inst.args[0].type.args[0] if inst.op == Op.ArrayLength else inst.args[0]
    require(struct.op == Op.TypeStruct, inst, "{} is not a struct type", struct)
    is_last = inst.literals[0] == len(struct.args) - 1
    rule = "the member must be the last of {}, and a runtime array"
    require(is_last and struct.args[-1].op == Op.TypeRuntimeArray, inst, rule, struct)
    storage = inst.args[-1].type.literals[0]
    if inst.op == Op.UntypedArrayLengthKHR:
        facts.viewed_types[storage, struct] = None
    if facts.vulkan and storage == StorageClass.Uniform:
        rule = (
            "in Vulkan, an array in a Uniform Block has no length to ask for @OpArrayLength-11805"
        )
        require(not has(struct, traits.BLOCK), inst, rule)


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


CHECKS: Final[dict[int, Check]] = by_opcode(
    (check_variable, [Op.Variable, Op.UntypedVariableKHR]),
    (_copy_object, [Op.CopyObject]),
    (_buffer_pointer, [Op.BufferPointerEXT]),
    (_load, [Op.Load]),
    (_store, [Op.Store]),
    (_copy, [Op.CopyMemory, Op.CopyMemorySized]),
    (_access_chain, _TYPED_CHAINS + _UNTYPED_CHAINS),
    (_array_length, [Op.ArrayLength, Op.UntypedArrayLengthKHR]),
    (_compare_pointers, [Op.PtrEqual, Op.PtrNotEqual, Op.PtrDiff]),
)

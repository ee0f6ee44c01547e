"""Variables, and what each storage class may hold."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.annotations import find_decoration
from spvopt.ir.core import NOTHING, Instruction
from spvopt.ir.types import OWN_MEMORY
from spvopt.spec.classes import is_any_constant
from spvopt.spec.enums import Capability, Decoration, Dim, LinkageType, StorageClass
from spvopt.spec.opcodes import Op
from spvopt.validation import traits
from spvopt.validation.facts import Facts, Violation, require
from spvopt.validation.needs import require_capability
from spvopt.validation.operands import require_type
from spvopt.validation.traits import has, without_array

_MAY_HOLD_BOOL: Final = (
    StorageClass.Workgroup, StorageClass.CrossWorkgroup, StorageClass.Private,
    StorageClass.Function, StorageClass.UniformConstant, StorageClass.RayPayloadKHR,
    StorageClass.IncomingRayPayloadKHR, StorageClass.HitAttributeKHR, StorageClass.CallableDataKHR,
    StorageClass.IncomingCallableDataKHR, StorageClass.TaskPayloadWorkgroupEXT,
    StorageClass.HitObjectAttributeNV, StorageClass.HitObjectAttributeEXT,
    StorageClass.NodePayloadAMDX,
)  # fmt: skip
_NEVER_INITIALIZED: Final = (
    StorageClass.Input, StorageClass.TaskPayloadWorkgroupEXT, StorageClass.HitObjectAttributeNV,
    StorageClass.HitObjectAttributeEXT,
)  # fmt: skip
_MAY_HOLD_LONG_VECTORS: Final = (
    StorageClass.Uniform, StorageClass.Workgroup, StorageClass.StorageBuffer,
    StorageClass.PushConstant, StorageClass.ShaderRecordBufferKHR,
)  # fmt: skip
# The capabilities that let a storage class hold 8-bit and 16-bit numbers.
_NARROW_STORAGE: Final = {
    StorageClass.StorageBuffer: (
        Capability.StorageBuffer8BitAccess, Capability.StorageBuffer16BitAccess,
    ),
    StorageClass.Uniform: (
        Capability.UniformAndStorageBuffer8BitAccess,
        Capability.UniformAndStorageBuffer16BitAccess,
    ),
    StorageClass.PushConstant: (Capability.StoragePushConstant8, Capability.StoragePushConstant16),
    StorageClass.Input: (Capability.Int8, Capability.StorageInputOutput16),
    StorageClass.Output: (Capability.Int8, Capability.StorageInputOutput16),
    StorageClass.Workgroup: (
        Capability.WorkgroupMemoryExplicitLayout8BitAccessKHR,
        Capability.WorkgroupMemoryExplicitLayout16BitAccessKHR,
    ),
}  # fmt: skip


def is_variable(inst: Instruction) -> bool:
    return inst.op in (Op.Variable, Op.UntypedVariableKHR)


def data_type(variable: Instruction) -> Instruction:
    """NOTHING for an untyped variable that names none."""
    if variable.op == Op.Variable:
        return variable.type.args[0]
    return variable.args[0] if variable.args else NOTHING


def initializer(variable: Instruction) -> Instruction | None:
    at = int(variable.op == Op.UntypedVariableKHR)
    return variable.args[at] if at < len(variable.args) else None


def is_imported(inst: Instruction) -> bool:
    linkage = find_decoration(inst, Decoration.LinkageAttributes)
    return linkage is not None and linkage.literals[-1] == LinkageType.Import


def check_variable(facts: Facts, inst: Instruction) -> None:
    storage = inst.literals[0]
    if inst.op == Op.Variable:
        require(inst.type.op == Op.TypePointer, inst, "the result type must be an OpTypePointer")
    else:
        _check_untyped(inst)
    require(storage == inst.type.literals[0], inst, "{} has another storage class", inst.type)
    if facts.function is None:
        require(storage != StorageClass.Function, inst, "a global cannot be of the Function class")
    else:
        require(storage == StorageClass.Function, inst, "a local must be of the Function class")
    if storage in (StorageClass.Generic, StorageClass.PhysicalStorageBuffer):
        raise Violation(inst, "no variable can be of this storage class")
    type = data_type(inst)
    value = initializer(inst)
    if value is not None:
        is_global = is_variable(value) and value.block is None
        rule = "the initializer, {}, must be a constant or a global variable"
        require(is_any_constant(value.op) or is_global, inst, rule, value)
        require(value.type is type, inst, "the initializer must be of the type {}", type)
        require(storage not in _NEVER_INITIALIZED, inst, "this storage class takes no initializer")
        require(not is_imported(inst), inst, "an imported variable cannot have an initializer")
    if storage == StorageClass.TileImageEXT:
        image = without_array(type)
        is_tile = image.op == Op.TypeImage and image.literals[0] == Dim.TileImageDataEXT
        require(is_tile, inst, "this storage class is only for tile images @None-08724")
    if has(type, traits.HOLDS):
        _check_contents(facts, inst, storage, type)


def _check_untyped(inst: Instruction) -> None:
    rule = "the result type must be an OpTypeUntypedPointerKHR"
    require(inst.type.op == Op.TypeUntypedPointerKHR, inst, rule)
    if inst.args:
        require_type(inst, inst.args[0])
    else:
        typed = (StorageClass.Function, StorageClass.Private, StorageClass.Workgroup)
        require(inst.literals[0] not in typed, inst, "this storage class needs a data type")


def _check_contents(facts: Facts, inst: Instruction, storage: int, type: Instruction) -> None:
    is_private = storage in OWN_MEMORY
    if has(type, traits.HOLDS_BOOL) and storage not in _MAY_HOLD_BOOL:
        is_interface = storage in (StorageClass.Input, StorageClass.Output)
        built_in = inst.has(Decoration.BuiltIn) or has(without_array(type), traits.BUILT_INS)
        rule = "a boolean has no layout, so only a built-in can expose one @Input-07290"
        require(is_interface and built_in, inst, rule)
    if has(type, traits.HOLDS_COOPERATIVE):
        require(is_private, inst, "a cooperative matrix must be in Function or Private storage")
    if has(type, traits.HOLDS_SUB_BYTE):
        require(is_private, inst, "floats of 4 or 6 bits must be in Function or Private storage")
    if has(type, traits.HOLDS_LONG_VECTOR | traits.HOLDS_SIZED_BY_ID) and facts.vulkan:
        _check_long_vectors(facts, inst, storage, type)
    if has(type, traits.HOLDS_STORED_ONLY) and facts.shader:
        _check_narrow_storage(facts, inst, storage, type)
    if holds_logical_pointer(facts, type):
        rule = "a variable can hold a logical pointer only with a VariablePointers capability"
        require(is_variable_pointer(facts, type), inst, rule)
        require(is_private, inst, "a logical pointer must be in Function or Private storage")


def _check_long_vectors(facts: Facts, inst: Instruction, storage: int, type: Instruction) -> None:
    if storage in OWN_MEMORY:
        return
    rule = "without LongVectorEXT, a cooperative vector must be in Function or Private storage"
    require(
        facts.has(Capability.LongVectorEXT) or not has(type, traits.HOLDS_SIZED_BY_ID), inst, rule
    )
    if has(type, traits.HOLDS_LONG_VECTOR):
        rule = "in Vulkan, this storage class cannot hold long vectors @Type-12297"
        require(storage in _MAY_HOLD_LONG_VECTORS, inst, rule)


def smallest_access(facts: Facts, storage: int) -> int:
    """In bytes."""
    if storage not in _NARROW_STORAGE:
        return 1
    needs = _NARROW_STORAGE[storage]
    return 1 if facts.has(needs[0]) else 2 if facts.has(needs[1]) else 4


def holds_logical_pointer(facts: Facts, type: Instruction) -> bool:
    """Whether the limits on logical pointers apply to it."""
    if not has(type, traits.HOLDS_LOGICAL_POINTER):
        return False
    return facts.has_logical_pointers and not facts.relaxed_pointers


def is_variable_pointer(facts: Facts, type: Instruction) -> bool:
    """Whether the capabilities let the logical pointers in a type be chosen at run time."""
    if has(type, traits.HOLDS_WORKGROUP_POINTER) and not facts.has(Capability.VariablePointers):
        return False
    return facts.variable_pointers and not has(type, traits.HOLDS_OTHER_POINTER)


def _check_narrow_storage(facts: Facts, inst: Instruction, storage: int, type: Instruction) -> None:
    if storage not in _NARROW_STORAGE:
        raise Violation(inst, "this storage class needs Int8, Int16 or Float16 to hold {}", type)
    needs = _NARROW_STORAGE[storage]
    if storage == StorageClass.Uniform and has(without_array(type), traits.BUFFER_BLOCK):
        needs = _NARROW_STORAGE[StorageClass.StorageBuffer]
    if has(type, traits.HOLDS_STORED_8):
        require_capability(facts, inst, needs[0], "an 8-bit number in this storage class")
    if has(type, traits.HOLDS_STORED_16):
        require_capability(facts, inst, needs[1], "a 16-bit number in this storage class")

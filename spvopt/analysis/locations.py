"""Where a pointer leads, and whether two accesses can touch the same memory."""

from __future__ import annotations

from spvopt.analysis.descriptors import DESCRIPTOR_STORAGE, is_array, is_block
from spvopt.hints import Final
from spvopt.ir.constants import scalar_value
from spvopt.ir.core import NOTHING, Instruction, resolve
from spvopt.ir.types import (
    is_pointer,
    member_count,
    member_type,
    nested_types,
    pointee_of,
    storage_of,
)
from spvopt.spec.classes import is_access_chain, is_any_constant, is_type
from spvopt.spec.enums import Decoration, StorageClass
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import ADDRESS, has

# A region is a storage class, or one of these. Locations in different regions never overlap.
EXTERNAL: Final = -1  # buffers and images: the application may bind the same memory to several
ANYWHERE: Final = -2  # a Generic pointer, or a class that we do not know
_EXTERNAL: Final = (
    StorageClass.Uniform, StorageClass.StorageBuffer, StorageClass.PhysicalStorageBuffer,
    StorageClass.CrossWorkgroup, StorageClass.Image,
)  # fmt: skip
_OWN_REGION: Final = (
    StorageClass.Function, StorageClass.Private, StorageClass.Workgroup, StorageClass.Output,
    StorageClass.Input, StorageClass.PushConstant, StorageClass.UniformConstant,
    StorageClass.TaskPayloadWorkgroupEXT, StorageClass.RayPayloadKHR,
    StorageClass.IncomingRayPayloadKHR, StorageClass.CallableDataKHR,
    StorageClass.IncomingCallableDataKHR, StorageClass.HitAttributeKHR,
)  # fmt: skip
_MOST_ADDENDS: Final = 64


def is_variable(inst: Instruction) -> bool:
    return inst.op in (Op.Variable, Op.UntypedVariableKHR)


def data_type_of(variable: Instruction) -> Instruction:
    """What a variable holds; NOTHING if it is untyped and does not say."""
    if variable.op == Op.UntypedVariableKHR and variable.args:
        return variable.args[0]
    return pointee_of(variable.type)


def region_of(storage: int) -> int:
    if storage in _OWN_REGION:
        return storage
    return EXTERNAL if storage in _EXTERNAL else ANYWHERE


def root_of(pointer: Instruction) -> Instruction:
    """The variable that a pointer leads into, or the first value whose origin is unknown."""
    while has(pointer.op, ADDRESS) or pointer.op in (Op.CopyObject, Op.RawAccessChainNV):
        first = pointer.args[0]
        pointer = pointer.args[1] if is_type(first.op) else first
    return pointer


def base_and_offset(value: Instruction) -> tuple[Instruction, int]:
    """(i + 3) - 1  ->  (i, 2), for a scalar integer. A constant has the base NOTHING."""
    mask, offset = (1 << value.type.literals[0]) - 1, 0
    for _ in range(_MOST_ADDENDS):
        value = resolve(value)
        op, args, bits = value.op, value.args, scalar_value(value)
        if bits >= 0:
            return NOTHING, (offset + bits) & mask
        if op in (Op.CopyObject, Op.Bitcast) and args[0].type.op == Op.TypeInt:
            value = args[0]
        elif op in (Op.IAdd, Op.ISub) and scalar_value(args[1]) >= 0:
            offset += scalar_value(args[1]) if op == Op.IAdd else -scalar_value(args[1])
            value = args[0]
        elif op == Op.IAdd and scalar_value(args[0]) >= 0:
            offset += scalar_value(args[0])
            value = args[1]
        else:
            break
    return value, offset & mask


class MemoryLocation:
    """What a pointer points to: a root, and the path of indexes from there.

    The root is where typed access chains and copies start. It is a variable, or else a pointer
    that may lead anywhere in its region: a parameter, a phi, a step over elements.
    """

    def __init__(self, pointer: Instruction) -> None:
        indexes: list[Instruction] = []
        while is_access_chain(pointer.op) or pointer.op == Op.CopyObject:
            indexes = pointer.args[1:] + indexes if indexes else pointer.args[1:]
            pointer = pointer.args[0]
        self.root = resolve(pointer)
        self.indexes = indexes
        self.region = region_of(storage_of(pointer.type)) if is_pointer(pointer.type) else ANYWHERE
        self._key: tuple[int, ...] = ()

    def key(self) -> tuple[int, ...]:
        """The root, then each index's base (0 for none) and offset. Equal keys are one address."""
        if not self._key:
            parts = [self.root.serial]
            for index in self.indexes:
                base, offset = base_and_offset(index)
                parts.append(0 if base is NOTHING else base.serial)
                parts.append(offset)
            self._key = tuple(parts)
        return self._key

    def types(self) -> list[Instruction]:
        """What each index selects from."""
        found: list[Instruction] = []
        type = pointee_of(self.root.type)
        for index in self.indexes:
            found.append(type)
            type = member_type(type, scalar_value(index))
        return found

    def is_in_bounds(self) -> bool:
        """Whether it surely lies inside a variable, and in no array of descriptors."""
        if not is_variable(self.root) or self.descriptor_dimensions():
            return False
        for index, type in zip(self.indexes, self.types(), strict=True):
            if not 0 <= scalar_value(index) < member_count(type):
                return False
        return True

    def descriptor_dimensions(self) -> int:
        return descriptor_dimensions(self.root)

    def indexes_to_agree_on(self) -> list[Instruction]:
        """The variable indexes that Vulkan wants alike in all lanes, unless marked NonUniform."""
        if self.region == StorageClass.PushConstant:
            pairs = zip(self.indexes, self.types(), strict=True)
            chosen = [index for index, type in pairs if is_array(type)]
        else:
            chosen = self.indexes[: self.descriptor_dimensions()]
        return [index for index in chosen if not is_any_constant(index.op)]

    def may_overlap(self, other: MemoryLocation, same_iteration: bool = True) -> bool:
        """In different iterations of a loop, one base may have different values."""
        if self.region != other.region:
            return ANYWHERE in (self.region, other.region)
        if self.root is not other.root:
            return not _are_apart(self.root, other.root, self.region)
        if not same_iteration and not is_variable(self.root):
            return True
        mine, theirs = self.key(), other.key()
        if self.region == EXTERNAL:
            end = 1 + 2 * self.descriptor_dimensions()
            is_one_buffer = end == 1 or (same_iteration and mine[:end] == theirs[:end])
            if not is_one_buffer and not _is_restrict(self.root):
                return True  # two descriptors of one array are as free as any two
        for at in range(1, min(len(mine), len(theirs)), 2):
            comparable = mine[at] == theirs[at] and (same_iteration or not mine[at])
            if comparable and mine[at + 1] != theirs[at + 1]:
                return False
        return True

    def covers(self, other: MemoryLocation) -> bool:
        """Whether writing this surely overwrites all of `other`."""
        return self.root is other.root and self.key() == other.key()[: len(self.key())]


def descriptor_dimensions(root: Instruction) -> int:
    """How many indexes from `root` choose a descriptor, rather than a place in a buffer."""
    storage = storage_of(root.type)
    if storage not in DESCRIPTOR_STORAGE:
        return 0
    type, count = data_type_of(root), 0
    while is_array(type):
        type, count = type.args[0], count + 1
    return count if storage == StorageClass.UniformConstant or is_block(type) else 0


def _are_apart(first: Instruction, second: Instruction, region: int) -> bool:
    if not is_variable(first) or not is_variable(second) or region == ANYWHERE:
        return False
    if region == EXTERNAL:
        return _is_restrict(first) or _is_restrict(second)
    if is_overlaid(first):
        return False
    return not (first.has(Decoration.Aliased) and second.has(Decoration.Aliased))


def is_overlaid(variable: Instruction) -> bool:
    """All Workgroup blocks start at one address."""
    is_shared = storage_of(variable.type) == StorageClass.Workgroup
    return is_shared and data_type_of(variable).has(Decoration.Block)


def _is_restrict(variable: Instruction) -> bool:
    return has_qualifier(variable, Decoration.Restrict)


def has_qualifier(variable: Instruction, kind: int) -> bool:
    """Whether a variable has a decoration, or each member of its block has."""
    if variable.has(kind):
        return True
    block = data_type_of(variable)
    while is_array(block):
        block = block.args[0]
    marked = {d.member for d in block.decorations if d.kind == kind}
    return bool(marked) and len(marked) == len(block.args)


def has_decoration_within(variable: Instruction, kind: int) -> bool:
    """Whether a variable has a decoration, or any member within it has."""
    holders = [variable, *nested_types(data_type_of(variable))]
    return any(decoration.kind == kind for inst in holders for decoration in inst.decorations)

"""Places in memory, and whether two of them may overlap."""

from __future__ import annotations

from spvopt.analysis.locals import path_of
from spvopt.analysis.memory import data_type_of, is_variable
from spvopt.hints import Final
from spvopt.ir.constants import scalar_value
from spvopt.ir.core import Instruction, resolve
from spvopt.ir.types import storage_of
from spvopt.spec.enums import Decoration, StorageClass
from spvopt.spec.opcodes import Op

# Regions are storage classes, or one of these. Places in different regions never overlap.
EXTERNAL: Final = -1  # buffers and images: the application may bind the same memory to several
ANYWHERE: Final = -2  # a Generic pointer, or a class that we do not know
_OWN_REGION: Final = (
    StorageClass.Function,
    StorageClass.Private,
    StorageClass.Workgroup,
    StorageClass.Output,
    StorageClass.Input,
    StorageClass.PushConstant,
    StorageClass.UniformConstant,
    StorageClass.TaskPayloadWorkgroupEXT,
)
_EXTERNAL: Final = (
    StorageClass.Uniform,
    StorageClass.StorageBuffer,
    StorageClass.PhysicalStorageBuffer,
    StorageClass.CrossWorkgroup,
    StorageClass.Image,
)
_PAYLOADS: Final = (
    StorageClass.RayPayloadKHR,
    StorageClass.IncomingRayPayloadKHR,
    StorageClass.CallableDataKHR,
    StorageClass.IncomingCallableDataKHR,
    StorageClass.HitAttributeKHR,
)


class Place:
    """What a pointer points to: a root, and a step for each index."""

    def __init__(self, pointer: Instruction) -> None:
        root, indexes = path_of(pointer)
        self.root = resolve(root)
        # A constant index is its value; any other, the negative of its serial.
        self.steps: list[int] = []
        for index in indexes:
            value = scalar_value(resolve(index))
            self.steps.append(value if value >= 0 else -resolve(index).serial)
        self.key = (self.root.serial, *self.steps)
        storage = storage_of(root.type)
        if storage in _OWN_REGION or storage in _PAYLOADS:
            self.region = storage
        else:
            self.region = EXTERNAL if storage in _EXTERNAL else ANYWHERE

    def may_overlap(self, other: Place) -> bool:
        if self.region != other.region:
            return ANYWHERE in (self.region, other.region)
        if self.root is not other.root:
            return not _are_apart(self.root, other.root, self.region)
        if self.region == EXTERNAL:
            depth = _descriptor_depth(self.root)
            if self.steps[:depth] != other.steps[:depth] and not _is_restrict(self.root):
                return True  # two descriptors of one array, which are as free as any two
        for at in range(min(len(self.steps), len(other.steps))):
            mine, theirs = self.steps[at], other.steps[at]
            if mine != theirs and mine >= 0 and theirs >= 0:
                return False
        return True

    def covers(self, other: Place) -> bool:
        """Whether writing this surely overwrites all of `other`."""
        return self.root is other.root and self.steps == other.steps[: len(self.steps)]


def _are_apart(first: Instruction, second: Instruction, region: int) -> bool:
    if not is_variable(first) or not is_variable(second) or region == ANYWHERE:
        return False
    if region == EXTERNAL:
        return _is_restrict(first) or _is_restrict(second)
    if region == StorageClass.Workgroup and data_type_of(first).has(Decoration.Block):
        return False  # workgroup blocks overlay each other
    return not (first.has(Decoration.Aliased) and second.has(Decoration.Aliased))


def _descriptor_depth(root: Instruction) -> int:
    """How many indexes from `root` choose a buffer, rather than a place in one."""
    type, depth = data_type_of(root), 0
    while type.op in (Op.TypeArray, Op.TypeRuntimeArray):
        type, depth = type.args[0], depth + 1
    return (
        depth if depth and (type.has(Decoration.Block) or type.has(Decoration.BufferBlock)) else 0
    )


def _is_restrict(variable: Instruction) -> bool:
    if variable.has(Decoration.Restrict):
        return True
    block = data_type_of(variable)
    marked = {d.member for d in block.decorations if d.kind == Decoration.Restrict}
    return bool(marked) and len(marked) == len(block.args)

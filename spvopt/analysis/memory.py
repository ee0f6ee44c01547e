"""How the memory behind a pointer behaves."""

from __future__ import annotations

from spvopt.analysis.calls import CallGraph
from spvopt.analysis.descriptors import DESCRIPTOR_STORAGE
from spvopt.analysis.locations import (
    ANYWHERE,
    EXTERNAL,
    MemoryLocation,
    data_type_of,
    descriptor_dimensions,
    has_qualifier,
    is_variable,
    region_of,
    root_of,
)
from spvopt.hints import Final
from spvopt.ir.annotations import decoration_value
from spvopt.ir.core import Instruction
from spvopt.ir.module import Module
from spvopt.ir.types import is_pointer, nested_types, storage_of
from spvopt.spec.effects import (
    ANY_MEMORY,
    COHERENT,
    CONVERGENT,
    EVERY_EFFECT,
    EXTERNAL_MEMORY,
    INTERFACE_MEMORY,
    LOCAL_MEMORY,
    MAY_BE_UNDEFINED,
    MAY_WAIT,
    PRIVATE_MEMORY,
    READS_STATE,
    VOLATILE,
    WORKGROUP_MEMORY,
)
from spvopt.spec.enums import BuiltIn, Decoration, ExecutionModel, MemoryAccess, StorageClass
from spvopt.spec.opcodes import Op

_PLAIN_ACCESS: Final = MemoryAccess.Aligned | MemoryAccess.Nontemporal
READ_ONLY_STORAGE: Final = (
    StorageClass.UniformConstant,
    StorageClass.Input,
    StorageClass.PushConstant,
    StorageClass.ShaderRecordBufferKHR,
)
# These change when a ray stage's invocations are regrouped, decorated Volatile or not.
_RAY_STAGE_BUILT_INS: Final = (
    BuiltIn.RayTmaxKHR, BuiltIn.SMIDNV, BuiltIn.WarpIDNV, BuiltIn.SubgroupSize,
    BuiltIn.SubgroupLocalInvocationId, BuiltIn.SubgroupEqMask, BuiltIn.SubgroupGeMask,
    BuiltIn.SubgroupGtMask, BuiltIn.SubgroupLeMask, BuiltIn.SubgroupLtMask,
)  # fmt: skip
_QUALIFIERS: Final = VOLATILE | COHERENT | CONVERGENT


def is_plain_access(inst: Instruction) -> bool:
    """Whether a load's or store's memory operands leave it free to be merged or removed."""
    return not inst.literals or not inst.literals[0] & ~_PLAIN_ACCESS


def effects_of_operands(mask: int) -> int:
    """What an access's memory operands add to its effects."""
    if not mask & ~_PLAIN_ACCESS:
        return 0
    effects = COHERENT | CONVERGENT | MAY_WAIT | READS_STATE
    return effects | VOLATILE if mask & MemoryAccess.Volatile else effects


def kind_of(region: int) -> int:
    """The read and the write of the kind of memory that a region is."""
    if region == StorageClass.Function:
        return LOCAL_MEMORY
    if region == EXTERNAL:
        return EXTERNAL_MEMORY
    if region == StorageClass.Private:
        return PRIVATE_MEMORY
    if region in (StorageClass.Workgroup, StorageClass.TaskPayloadWorkgroupEXT):
        return WORKGROUP_MEMORY
    return ANY_MEMORY if region == ANYWHERE else INTERFACE_MEMORY


def _passes_misdeclared_pointer(module: Module) -> bool:
    """Before legalization, a parameter may claim another storage class than its argument's."""
    if not any(is_pointer(p.type) for function in module.functions for p in function.parameters):
        return False
    return any(
        storage_of(root_of(argument).type) != storage_of(parameter.type)
        for parameter, argument in CallGraph(module).passed_values()
        if is_pointer(parameter.type)
    )


class Memory:
    """Classifies the memory of one module, until its globals or decorations change."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._of_root: dict[Instruction, int] = {}
        self._of_storage: dict[int, int] = {}
        self._has_ray_stage = any(
            ExecutionModel.RayGenerationKHR <= entry.literals[0] <= ExecutionModel.CallableKHR
            for entry in module.entry_points
        )
        self._misdeclared: bool | None = None

    def locate(self, pointer: Instruction) -> MemoryLocation:
        location = MemoryLocation(pointer)
        if self._may_be_anywhere(location.root):
            location.region = ANYWHERE
        return location

    def effects(self, pointer: Instruction, wanted: int = EVERY_EFFECT) -> int:
        """Those of the `wanted` effects that reading and writing through a pointer may have."""
        effects = self._of(root_of(pointer)) & wanted
        if storage_of(pointer.type) == StorageClass.UniformConstant:
            effects &= ~(COHERENT | MAY_WAIT)  # those hold for an image's texels, not its handle
        if effects & CONVERGENT and not effects & (VOLATILE | COHERENT):
            if not self._keeps_lanes(pointer):
                effects ^= CONVERGENT
        if wanted & ~effects & MAY_BE_UNDEFINED and not MemoryLocation(pointer).is_in_bounds():
            effects |= MAY_BE_UNDEFINED
        return effects

    def image_effects(self, image: Instruction) -> int:
        """What the origin of an image or a sampler adds to an access through it."""
        effects, pending = 0, [image]
        while pending:
            value = pending.pop()
            if value.op in (Op.SampledImage, Op.Image, Op.CopyObject):
                pending += value.args
            elif value.op == Op.Load and _is_descriptor(value.args[0]):
                effects |= self._of(root_of(value.args[0])) & (VOLATILE | COHERENT | MAY_WAIT)
                effects |= self.effects(value.args[0], CONVERGENT)
            else:
                effects |= CONVERGENT | MAY_WAIT | self._worst(StorageClass.UniformConstant)
                effects |= _declared_qualifiers({d.kind for d in value.decorations})
        return effects

    def _keeps_lanes(self, pointer: Instruction) -> bool:
        """A branch or a loop around the access may be what makes all lanes agree on an index."""
        location = MemoryLocation(pointer)
        if not is_variable(location.root) or self._of(location.root) & (VOLATILE | COHERENT):
            return True
        return bool(location.indexes_to_agree_on())

    def _may_be_anywhere(self, root: Instruction) -> bool:
        """Whether the storage class in its type cannot be trusted."""
        if is_variable(root):
            return False
        if self._misdeclared is None:
            self._misdeclared = _passes_misdeclared_pointer(self._module)
        return self._misdeclared

    def _of(self, root: Instruction) -> int:
        """The most that an access does, anywhere within what `root` points to."""
        if root.block is not None and root.op == Op.Variable and not root.decorations:
            return LOCAL_MEMORY
        effects = self._of_root.get(root)
        if effects is None:
            if not is_pointer(root.type):
                return EVERY_EFFECT
            effects = self._declared(root)
            if self._may_be_anywhere(root):
                effects |= ANY_MEMORY | COHERENT | CONVERGENT | MAY_WAIT
                for storage in DESCRIPTOR_STORAGE:
                    effects |= self._worst(storage)
            elif not is_variable(root):
                effects |= self._worst(storage_of(root.type))
            self._of_root[root] = effects
        return effects

    def _worst(self, storage: int) -> int:
        """A pointer of unknown origin may lead into any variable of its storage class."""
        if not self._of_storage:
            for inst in self._module.globals:
                if is_variable(inst):
                    known = self._of_storage.get(inst.literals[0], 0)
                    self._of_storage[inst.literals[0]] = known | self._declared(inst)
        return self._of_storage.get(storage, 0)

    def _declared(self, root: Instruction) -> int:
        storage, types = storage_of(root.type), nested_types(data_type_of(root))
        kinds = {d.kind for inst in [root, *types] for d in inst.decorations}
        effects, region = _declared_qualifiers(kinds), region_of(storage)
        built_in = decoration_value(root, Decoration.BuiltIn)
        if built_in == BuiltIn.HelperInvocation or (
            self._has_ray_stage and built_in in _RAY_STAGE_BUILT_INS
        ):
            effects |= READS_STATE | COHERENT
        is_constant = storage in READ_ONLY_STORAGE or (
            storage == StorageClass.Uniform and Decoration.BufferBlock not in kinds
        )
        if not is_constant:
            effects |= kind_of(region)
        if effects & (WORKGROUP_MEMORY | EXTERNAL_MEMORY) or _is_descriptor(root):
            if effects & _QUALIFIERS or not has_qualifier(root, Decoration.NonWritable):
                effects |= MAY_WAIT
        if region in (EXTERNAL, ANYWHERE, StorageClass.UniformConstant):
            effects |= MAY_BE_UNDEFINED  # it may be unbound, or bound short
        has_arrays = any(type.op in (Op.TypeArray, Op.TypeRuntimeArray) for type in types)
        if descriptor_dimensions(root) or (storage == StorageClass.PushConstant and has_arrays):
            effects |= CONVERGENT
        return effects


def _declared_qualifiers(decorations: set[int]) -> int:
    effects = VOLATILE | CONVERGENT if Decoration.Volatile in decorations else 0
    return effects | COHERENT | CONVERGENT if Decoration.Coherent in decorations else effects


def _is_descriptor(pointer: Instruction) -> bool:
    return storage_of(pointer.type) == StorageClass.UniformConstant

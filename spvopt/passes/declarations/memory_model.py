"""From the GLSL450 memory model to Vulkan's."""

from __future__ import annotations

from spvopt.analysis.calls import CallGraph, entry_function
from spvopt.hints import Final
from spvopt.ir.accesses import (
    Access,
    accesses_of,
    set_accesses,
    split_copy,
    split_output_parameter,
)
from spvopt.ir.annotations import undecorate
from spvopt.ir.constants import scalar_value
from spvopt.ir.core import Instruction
from spvopt.ir.module import Module
from spvopt.ir.splice import Splicer
from spvopt.ir.types import is_pointer, pointee_of, storage_of
from spvopt.passes.context import Context
from spvopt.passes.declarations.qualifiers import Qualifier
from spvopt.spec.core_layouts import CLASSES
from spvopt.spec.enums import (
    AddressingModel,
    Capability,
    Decoration,
    ExecutionModel,
    ImageOperands,
    MemoryAccess,
    MemoryModel,
    MemorySemantics,
    Scope,
    StorageClass,
)
from spvopt.spec.environments import VERSION_1_3, VERSION_1_4, version_text
from spvopt.spec.opcodes import Glsl, Op

# Only these take NonPrivatePointer.
_SHARED_STORAGE: Final = (
    StorageClass.Uniform, StorageClass.Workgroup, StorageClass.CrossWorkgroup, StorageClass.Generic,
    StorageClass.Image, StorageClass.StorageBuffer, StorageClass.PhysicalStorageBuffer,
)  # fmt: skip
_ORDERINGS: Final = (
    MemorySemantics.Acquire
    | MemorySemantics.Release
    | MemorySemantics.AcquireRelease
    | MemorySemantics.SequentiallyConsistent
)
_VULKAN_MEMORY: Final = (
    MemorySemantics.UniformMemory
    | MemorySemantics.WorkgroupMemory
    | MemorySemantics.ImageMemory
    | MemorySemantics.OutputMemory
)
_ATOMICS: Final = frozenset(CLASSES["Atomic"])
_CONTROL_BARRIERS: Final = (
    Op.ControlBarrier,
    Op.ControlBarrierArriveINTEL,
    Op.ControlBarrierWaitINTEL,
)


def upgrade_memory_model(module: Module, context: Context) -> bool:
    """What decorations said of a variable, operands now say of each access.

    OpDecorate %x Coherent
    %v = OpLoad %int %x    =>    %v = OpLoad %int %x MakePointerVisible|NonPrivatePointer %scope
    """
    declaration = next((inst for inst in module.memory_model if inst.op == Op.MemoryModel), None)
    if not declaration or declaration.literals != (AddressingModel.Logical, MemoryModel.GLSL450):
        return False
    if module.version < VERSION_1_3:
        environment = context.options.validator.target_env
        if not environment.is_vulkan or environment.newest_version < VERSION_1_3:
            context.warn(
                f"the Vulkan memory model needs SPIR-V 1.3, so this {version_text(module.version)} "
                "module keeps GLSL450; with --target-env=vulkan1.1 or later it is raised to 1.3"
            )
            return False
        module.version = VERSION_1_3
    declaration.literals = (AddressingModel.Logical, MemoryModel.Vulkan)
    module.add_capability(Capability.VulkanMemoryModel)
    module.add_extension("SPV_KHR_vulkan_memory_model")
    _order_patch_outputs(module)
    upgrader = _Upgrader(module)
    for function in module.bodies():
        for inst in function.instructions():
            upgrader.upgrade(inst)
    upgrader.splicer.finish()
    for inst in module.instructions():
        if inst.decorations:
            undecorate(inst, Decoration.Coherent)
            undecorate(inst, Decoration.Volatile)
    return True


class _Upgrader:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.coherent = Qualifier(module, Decoration.Coherent)
        self.volatile = Qualifier(module, Decoration.Volatile)
        self.splicer = Splicer(module)

    def upgrade(self, inst: Instruction) -> None:
        op = inst.op
        if op in (Op.Load, Op.Store):
            access, writes = accesses_of(inst)[0], op == Op.Store
            if self._qualify(access, inst.args[0], (inst.args[1] if writes else inst).type, writes):
                set_accesses(inst, [access])
        elif op in (Op.CopyMemory, Op.CopyMemorySized):
            self._copy(inst)
        elif op in (Op.ImageRead, Op.ImageSparseRead, Op.ImageWrite):
            self._texel(inst)
        elif op in (Glsl.Modf, Glsl.Frexp):  # their stores have no room for operands
            if self._qualify(Access(), inst.args[1], inst.type, True):
                self.upgrade(split_output_parameter(self.splicer.before(inst), inst))
        elif op in _ATOMICS:
            self._atomic(inst)
        elif op in _CONTROL_BARRIERS or op == Op.MemoryBarrier:
            scope = int(op != Op.MemoryBarrier)
            self._narrow_scope(inst, scope)
            self._restate(inst, scope + 1, MemorySemantics.AcquireRelease, 0)

    def _qualify(
        self, access: Access, pointer: Instruction, type: Instruction, writes: bool
    ) -> bool:
        """Whether it added to the operands of this access of a `type`."""
        before, storage = access.mask, storage_of(pointer.type)
        if self.volatile.covers(pointer, type):
            access.mask |= MemoryAccess.Volatile
        in_workgroup = storage == StorageClass.Workgroup  # coherent without saying so
        if in_workgroup or (storage in _SHARED_STORAGE and self.coherent.covers(pointer, type)):
            bit = MemoryAccess.MakePointerAvailable if writes else MemoryAccess.MakePointerVisible
            access.mask |= bit | MemoryAccess.NonPrivatePointer
            scope = Scope.Workgroup if in_workgroup else Scope.QueueFamily
            access.ids[bit] = self.module.constants.uint(scope)
        return access.mask != before

    def _copy(self, copy: Instruction) -> None:
        target, source = copy.args[0], copy.args[1]
        type = pointee_of((source if source.type.op == Op.TypePointer else target).type)
        written, read = accesses_of(copy)
        if not self._qualify(written, target, type, True) | self._qualify(
            read, source, type, False
        ):
            return
        shared = all(storage_of(pointer.type) in _SHARED_STORAGE for pointer in (target, source))
        if not shared and copy.op == Op.CopyMemory:
            self.upgrade(split_copy(self.splicer.before(copy), copy))
            self.upgrade(copy)
        elif self.module.version >= VERSION_1_4:
            set_accesses(copy, [written, read])
        else:
            written.mask |= read.mask
            written.ids.update(read.ids)
            set_accesses(copy, [written])

    def _texel(self, inst: Instruction) -> None:
        before = mask = inst.literals[0] if inst.literals else 0
        if self.volatile.covers(inst.args[0]):
            mask |= ImageOperands.VolatileTexel
        if self.coherent.covers(inst.args[0]):
            writes = inst.op == Op.ImageWrite
            mask |= ImageOperands.MakeTexelAvailable if writes else ImageOperands.MakeTexelVisible
            mask |= ImageOperands.NonPrivateTexel
            at = len(inst.args) - bool(mask & ImageOperands.Offsets)  # the only id of a later bit
            inst.args.insert(at, self.module.constants.uint(Scope.QueueFamily))
        if mask != before:
            inst.literals = (mask,)

    def _atomic(self, inst: Instruction) -> None:
        self._narrow_scope(inst, 1)
        extra = MemorySemantics.Volatile if self.volatile.covers(inst.args[0]) else 0
        if inst.op == Op.AtomicLoad:
            self._restate(inst, 2, MemorySemantics.Acquire, extra)
        elif inst.op in (Op.AtomicStore, Op.AtomicFlagClear):
            self._restate(inst, 2, MemorySemantics.Release, extra)
        else:
            self._restate(inst, 2, MemorySemantics.AcquireRelease, extra)
        if inst.op in (Op.AtomicCompareExchange, Op.AtomicCompareExchangeWeak):
            self._restate(inst, 3, MemorySemantics.Acquire, extra)

    def _narrow_scope(self, inst: Instruction, at: int) -> None:
        """GLSL450's Device scope is Vulkan's QueueFamily."""
        scope = scalar_value(inst.args[at])
        if scope == Scope.Device:
            inst.args[at] = self.module.constants.uint(Scope.QueueFamily)
        elif scope < 0:
            self.module.add_capability(Capability.VulkanMemoryModelDeviceScope)

    def _restate(self, inst: Instruction, at: int, strongest: int, extra: int) -> None:
        """Add `extra` to memory semantics, and put them as the Vulkan model wants them.

        It has no sequential consistency, and takes an ordering only with memory to order and
        other invocations to order it for.
        """
        old = new = scalar_value(inst.args[at])
        if old < 0:
            return
        scope = scalar_value(inst.args[int(inst.op != Op.MemoryBarrier)])
        if scope == Scope.Invocation or not (old & _ORDERINGS and old & _VULKAN_MEMORY):
            new = 0
        elif old & MemorySemantics.SequentiallyConsistent:
            new = old & ~_ORDERINGS | strongest
        if inst.op == Op.MemoryBarrier and not new:
            inst.remove()
        elif new | extra != old:
            inst.args[at] = self.module.constants.uint(new | extra)


def _order_patch_outputs(module: Module) -> None:
    """A tessellation control shader's barrier ordered its outputs without saying so."""
    graph, constants = CallGraph(module), module.constants
    for entry in module.entry_points:
        if entry.literals[0] != ExecutionModel.TessellationControl:
            continue
        functions = graph.reachable_from([entry_function(entry)])
        code = [inst for function in functions for inst in function.instructions()]
        pointers = [arg.type for inst in code for arg in inst.args if is_pointer(arg.type)]
        if StorageClass.Output not in map(storage_of, pointers):
            continue
        for inst in code:
            if inst.op == Op.ControlBarrier and (semantics := scalar_value(inst.args[2])) >= 0:
                if not semantics & _ORDERINGS:
                    semantics |= MemorySemantics.AcquireRelease
                inst.args[2] = constants.uint(semantics | MemorySemantics.OutputMemory)
                if scalar_value(inst.args[1]) == Scope.Invocation:
                    inst.args[1] = constants.uint(Scope.Workgroup)

"""Which values Vulkan lets a module keep in variables, or choose between."""

from __future__ import annotations

from spvopt.analysis.descriptors import is_opaque
from spvopt.ir.core import Instruction
from spvopt.ir.module import Module
from spvopt.ir.types import is_pointer, nested_types, pointee_of, storage_of
from spvopt.spec.enums import AddressingModel, Capability, StorageClass
from spvopt.spec.opcodes import Op


class Legality:
    def __init__(self, module: Module) -> None:
        self.applies = module.has_capability(Capability.Shader) and not any(
            inst.op == Op.MemoryModel
            and inst.literals[0] in (AddressingModel.Physical32, AddressingModel.Physical64)
            for inst in module.memory_model
        )
        self._bindless = module.has_capability(Capability.BindlessTextureNV)
        self._free_storage = [StorageClass.PhysicalStorageBuffer]
        if module.has_capability(Capability.VariablePointers):
            self._free_storage += [StorageClass.StorageBuffer, StorageClass.Workgroup]
        if module.has_capability(Capability.VariablePointersStorageBuffer):
            self._free_storage.append(StorageClass.StorageBuffer)
        self._known: dict[Instruction, bool] = {}

    def is_pinned(self, type: Instruction) -> bool:
        """Whether the origin of a value of this type must be plain from the code."""
        if type not in self._known:
            self._known[type] = any(self._is_pinned(inner) for inner in nested_types(type))
        return self._known[type]

    def _is_pinned(self, type: Instruction) -> bool:
        if is_pointer(type):
            return storage_of(type) not in self._free_storage
        return is_opaque(type) and not self._bindless

    def is_illegal_holder(self, pointer: Instruction) -> bool:
        """Whether it points to private memory that holds a pinned value."""
        return (
            pointer.type.op == Op.TypePointer
            and storage_of(pointer.type) in (StorageClass.Function, StorageClass.Private)
            and self.is_pinned(pointee_of(pointer.type))
        )

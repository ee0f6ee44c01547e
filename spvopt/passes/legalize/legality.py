"""What a front end's raw output may hold that Vulkan forbids, and optimizing can resolve."""

from __future__ import annotations

from spvopt.analysis.calls import callee_of
from spvopt.analysis.descriptors import is_opaque
from spvopt.analysis.locations import root_of
from spvopt.ir.core import Instruction
from spvopt.ir.module import Module
from spvopt.ir.types import (
    OWN_MEMORY,
    holds_handle,
    is_pointer,
    nested_types,
    pointee_of,
    storage_of,
)
from spvopt.rules.images import has_variable_offset
from spvopt.spec.classes import is_access_chain
from spvopt.spec.enums import AddressingModel, Capability, StorageClass
from spvopt.spec.opcodes import Op


def may_need_legalizing(module: Module) -> bool:
    """At a glance: whether a variable, a parameter or a call's result can hold a resource."""
    for type in module.globals:
        if _holds_in_private(type) or (type.op == Op.TypeFunction and holds_handle(type.args[0])):
            return True
    return False


def needs_legalizing(inst: Instruction) -> bool:
    """Whether a device may refuse it, unless inlining, unrolling or promotion takes it away."""
    op = inst.op
    if op == Op.Variable:
        return _holds_in_private(inst.type)
    if op == Op.FunctionParameter and is_pointer(inst.type):
        is_descriptor = storage_of(inst.type) == StorageClass.UniformConstant
        return not is_descriptor and holds_handle(pointee_of(inst.type))
    if op in (Op.Function, Op.FunctionParameter):
        return holds_handle(inst.type)
    if op == Op.FunctionCall:
        pairs = zip(callee_of(inst).parameters, inst.args[1:], strict=True)
        return any(_is_illegal_argument(parameter, value) for parameter, value in pairs)
    if is_access_chain(op) and any(index.block is not None for index in inst.args[1:]):
        return holds_handle(pointee_of(root_of(inst).type))
    return has_variable_offset(inst)


def _holds_in_private(type: Instruction) -> bool:
    if type.op != Op.TypePointer:
        return False
    is_private = storage_of(type) in OWN_MEMORY
    return is_private and holds_handle(pointee_of(type))


def _is_illegal_argument(parameter: Instruction, argument: Instruction) -> bool:
    type = parameter.type
    if not is_pointer(type) or storage_of(type) == StorageClass.PhysicalStorageBuffer:
        return False
    return argument.type is not type or argument.op not in (Op.Variable, Op.FunctionParameter)


class Legality:
    """Which values Vulkan lets a module keep in variables, or choose between."""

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
            and storage_of(pointer.type) in OWN_MEMORY
            and self.is_pinned(pointee_of(pointer.type))
        )

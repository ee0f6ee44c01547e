"""Telling the user what legalization could not resolve."""

from __future__ import annotations

from typing import Final

from spvopt.analysis.descriptors import holds_handle, innermost, is_handle, slot_of
from spvopt.ir.annotations import describe, name_of
from spvopt.ir.core import Function, Instruction
from spvopt.ir.module import Module
from spvopt.ir.types import is_pointer, nested_types, pointee_of, storage_of
from spvopt.passes.context import Context
from spvopt.passes.legalize.arrays import is_array_of_resource_arrays
from spvopt.passes.legalize.interpolants import is_input_pointer, is_interpolation
from spvopt.spec.classes import is_access_chain
from spvopt.spec.enums import AddressingModel, Capability, StorageClass
from spvopt.spec.opcodes import Op

_MOST_TRACED: Final = 64  # values looked at to name the resources behind a choice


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
        return is_handle(type) and not self._bindless

    def is_illegal_holder(self, pointer: Instruction) -> bool:
        """Whether it points to private memory that holds a pinned value."""
        return (
            pointer.type.op == Op.TypePointer
            and storage_of(pointer.type) in (StorageClass.Function, StorageClass.Private)
            and self.is_pinned(pointee_of(pointer.type))
        )


def warn_unresolved(module: Module, context: Context) -> bool:
    """Warn of each resource that the code still reaches in a way that Vulkan forbids."""
    legality = Legality(module)
    if not legality.applies:
        return False
    for inst in module.globals:
        if inst.op != Op.Variable:
            continue
        if legality.is_illegal_holder(inst):
            context.warn(f"unresolved resource: static variable {describe(inst)} still holds one")
        elif innermost(pointee_of(inst.type)).op == Op.TypeStruct and holds_handle(
            inst.type.args[0]
        ):
            context.warn(
                f"unresolved resource: {describe(inst)} is a struct of resources; "
                "--descriptor-composite-scalar-replacement gives each a binding"
            )
        elif is_array_of_resource_arrays(inst):
            context.warn(f"unresolved resource: {describe(inst)} is still an array of arrays")
    for function in module.bodies():
        for problem in _problems_in(function, legality):
            context.warn(f"unresolved resource in {describe(function)}: {problem}")
    return False


def _problems_in(function: Function, legality: Legality) -> list[str]:
    problems = [
        f"{kind} {describe(inst)} still holds one"
        for kind, holders in (("parameter", function.parameters), ("local", function.variables))
        for inst in holders
        if legality.is_illegal_holder(inst)
    ]
    if legality.is_pinned(function.type):
        problems.append("the function returns one")
    for inst in function.instructions():
        if inst.op in (Op.Phi, Op.Select) and legality.is_pinned(inst.type):
            problems.append(f"{_origins_of(inst)} is chosen at run time")
        elif is_interpolation(inst.op) and not is_input_pointer(inst.args[0]):
            problems.append(f"{describe(inst.args[0])} is interpolated, but is no input")
    return problems


def _origins_of(choice: Instruction) -> str:
    values = [choice]
    names: dict[str, None] = {}
    for value in values:
        if len(values) > _MOST_TRACED:
            break
        if value.op == Op.Variable:
            slot = slot_of(value)
            unnamed = slot is not None and not name_of(value)
            names[f"set {slot[0]} binding {slot[1]}" if slot and unnamed else describe(value)] = (
                None
            )
        elif value.op in (Op.Phi, Op.Select):
            options = value.args[::2] if value.op == Op.Phi else value.args[1:]
            values += [option for option in options[:_MOST_TRACED] if option not in values]
        elif value.op in (Op.Load, Op.CopyObject, Op.SampledImage) or is_access_chain(value.op):
            values.append(value.args[0])
    return " or ".join(names) or describe(choice)

"""Resources: their types, their bindings, and the ways into arrays and structs of them."""

from __future__ import annotations

from spvopt.analysis.uses import users_in
from spvopt.hints import Final
from spvopt.ir.annotations import decoration_value
from spvopt.ir.core import Instruction
from spvopt.ir.module import Module
from spvopt.ir.types import nested_types
from spvopt.spec.enums import Decoration, StorageClass
from spvopt.spec.opcodes import Op

DESCRIPTOR_STORAGE: Final = (
    StorageClass.UniformConstant,
    StorageClass.Uniform,
    StorageClass.StorageBuffer,
)


def is_opaque(type: Instruction) -> bool:
    """Whether its values name a descriptor, and so cannot live in ordinary memory."""
    return type.op in (
        Op.TypeImage,
        Op.TypeSampler,
        Op.TypeSampledImage,
        Op.TypeAccelerationStructureKHR,
    )


def holds_opaque(type: Instruction) -> bool:
    return any(is_opaque(inner) for inner in nested_types(type))


def is_array(type: Instruction) -> bool:
    return type.op in (Op.TypeArray, Op.TypeRuntimeArray)


def is_block(type: Instruction) -> bool:
    return type.has(Decoration.Block) or type.has(Decoration.BufferBlock)


def innermost(type: Instruction) -> Instruction:
    """The element of an array of any number of dimensions; any other type itself."""
    while is_array(type):
        type = type.args[0]
    return type


def slot_of(variable: Instruction) -> tuple[int, int] | None:
    """Its descriptor set and binding."""
    group = decoration_value(variable, Decoration.DescriptorSet)
    binding = decoration_value(variable, Decoration.Binding)
    return None if group is None or binding is None else (group, binding)


def code_of(module: Module) -> list[Instruction]:
    """The instructions of all functions."""
    return [inst for function in module.functions for inst in function.instructions()]


def users_in_code(module: Module) -> dict[Instruction, list[Instruction]]:
    return users_in(code_of(module))

"""The instructions, other than subgroup operations, at which it matters who else runs them."""

from __future__ import annotations

from typing import Final

from spvopt.analysis.locations import descriptor_dimensions, is_variable, root_of
from spvopt.ir.annotations import find_decoration
from spvopt.ir.constants import scalar_value
from spvopt.ir.core import Instruction
from spvopt.ir.types import is_pointer, pointee_of, storage_of
from spvopt.spec.classes import is_access_chain, is_any_constant
from spvopt.spec.core_layouts import CLASSES
from spvopt.spec.effects import IMPLICIT_LOD
from spvopt.spec.enums import Decoration, ImageOperands, MemoryAccess, MemorySemantics, StorageClass
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import ATOMIC, IMAGE_ACCESS, IMAGE_OPERANDS, has

DERIVATIVES: Final = frozenset(CLASSES["Derivative"])
NEED_A_QUAD: Final = DERIVATIVES | frozenset(IMPLICIT_LOD)
_BUFFERS: Final = (StorageClass.Uniform, StorageClass.StorageBuffer)


def accessed_pointers(inst: Instruction) -> list[Instruction]:
    if inst.op == Op.CopyMemory:
        return inst.args[:2]
    return inst.args[:1] if inst.op in (Op.Load, Op.Store) or has(inst.op, ATOMIC) else []


def selects_descriptor(inst: Instruction) -> bool:
    """Whether it is an access chain with a variable index into an array of descriptors."""
    if not is_access_chain(inst.op) or not is_variable(inst.args[0]):
        return False
    indexes = inst.args[1 : 1 + descriptor_dimensions(inst.args[0])]
    return not all(is_any_constant(index.op) for index in indexes)


def push_constant_indexes(inst: Instruction) -> list[Instruction]:
    """The variable indexes of an access chain into arrays of push constants."""
    if not is_access_chain(inst.op) or storage_of(inst.type) != StorageClass.PushConstant:
        return []
    return [
        index
        for type, index in _steps(inst)
        if type.op == Op.TypeArray and not is_any_constant(index.op)
    ]


def _steps(chain: Instruction) -> list[tuple[Instruction, Instruction]]:
    """Each index, with the type that it selects from."""
    steps, type = [], pointee_of(chain.args[0].type)
    for index in chain.args[1:]:
        steps.append((type, index))
        type = type.args[scalar_value(index) if type.op == Op.TypeStruct else 0]
    return steps


def descriptor_operands(inst: Instruction) -> list[Instruction]:
    """The images and buffers that it uses and that may come from an array, unless it declares them
    NonUniform."""
    if has(inst.op, IMAGE_ACCESS):
        operands = inst.args[:1]
    else:
        operands = [
            pointer
            for pointer in accessed_pointers(inst)
            if storage_of(pointer.type) in _BUFFERS
            and (not is_variable(root := root_of(pointer)) or descriptor_dimensions(root))
        ]
    return [operand for operand in operands if not operand.has(Decoration.NonUniform)]


def is_marked(pointer: Instruction, kind: int) -> bool:
    """Whether a decoration such as Volatile covers all that a pointer leads to."""
    while is_access_chain(pointer.op) or pointer.op == Op.CopyObject:
        for type, index in _steps(pointer):
            if type.op == Op.TypeStruct and find_decoration(type, kind, scalar_value(index)):
                return True
        pointer = pointer.args[0]
    return is_pointer(pointer.type) and pointer.has(kind)


def volatile_pointers(inst: Instruction) -> list[Instruction]:
    pointers = accessed_pointers(inst)
    if has(inst.op, ATOMIC):
        semantics = scalar_value(inst.args[2])
        by_operand = semantics > 0 and semantics & MemorySemantics.Volatile
    else:
        by_operand = bool(pointers and inst.literals) and inst.literals[0] & MemoryAccess.Volatile
    return [each for each in pointers if by_operand or is_marked(each, Decoration.Volatile)]


def is_volatile_texel(inst: Instruction) -> bool:
    if inst.op not in (Op.ImageRead, Op.ImageWrite):
        return False
    if has(inst.op, IMAGE_OPERANDS) and inst.literals:
        if inst.literals[0] & ImageOperands.VolatileTexel:
            return True
    image = inst.args[0]
    return image.op == Op.Load and is_marked(image.args[0], Decoration.Volatile)


def may_wait(inst: Instruction) -> bool:
    """Whether it reads what another invocation may write at any time."""
    if inst.op != Op.Load:
        return has(inst.op, ATOMIC)
    is_visible = bool(inst.literals) and inst.literals[0] & MemoryAccess.MakePointerVisible != 0
    return (
        is_visible or is_marked(inst.args[0], Decoration.Coherent) or bool(volatile_pointers(inst))
    )

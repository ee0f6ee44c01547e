"""Giving arrays of resources a single dimension."""

from __future__ import annotations

from spvopt.analysis.descriptors import (
    DESCRIPTOR_STORAGE,
    holds_opaque,
    innermost,
    is_array,
    is_block,
    users_in_code,
)
from spvopt.errors import Error
from spvopt.ir.annotations import decorate, describe
from spvopt.ir.builder import Builder
from spvopt.ir.constants import scalar_value
from spvopt.ir.core import Instruction
from spvopt.ir.module import Module
from spvopt.ir.splice import Splicer
from spvopt.ir.types import pointee_of, storage_of, width_of
from spvopt.passes.context import Context
from spvopt.passes.legalize.elements import Elements, builder_for, known_index, redirect
from spvopt.spec.classes import opcode_name
from spvopt.spec.enums import Decoration
from spvopt.spec.opcodes import Op


def flatten_resource_arrays(module: Module, context: Context, insist: bool) -> bool:
    """
    Texture2D t[2][3];      Texture2D t[6];
    t[i][j]             ->  t[i * 3 + j]
    """
    variables = [inst for inst in module.globals if is_array_of_resource_arrays(inst)]
    if not variables:
        return False
    users = users_in_code(module)
    splicer = Splicer(module)
    changed = False
    for variable in variables:
        levels = [pointee_of(variable.type)]
        while is_array(levels[-1].args[0]):
            levels.append(levels[-1].args[0])
        elements = Elements(variable, set(levels), users)
        if reason := _why_not(levels, elements):
            if insist:
                raise Error(f"cannot flatten {describe(variable)}: {reason}")
            continue
        variable.type = module.types.pointer(storage_of(variable.type), _flat_type(module, levels))
        for pick in elements.picks:
            index = _flat_index(builder_for(pick, splicer), levels, pick.path)
            redirect(pick, variable, [index], splicer)
        elements.remove_partial()
        changed = True
    splicer.finish()
    return changed


def is_array_of_resource_arrays(inst: Instruction) -> bool:
    if inst.op != Op.Variable or inst.literals[0] not in DESCRIPTOR_STORAGE:
        return False
    type = pointee_of(inst.type)
    if not is_array(type) or not is_array(type.args[0]):
        return False
    return is_block(innermost(type)) or holds_opaque(type)


def _why_not(levels: list[Instruction], elements: Elements) -> str:
    if elements.obstacle is not None:
        return f"{opcode_name(elements.obstacle.op)} uses more than one element of it"
    if any(level.op == Op.TypeRuntimeArray for level in levels[1:]):
        return "an inner dimension has no length"
    total = 1
    for level in levels:
        if level.op == Op.TypeArray:
            total *= max(1, scalar_value(level.args[1]))
            if level.args[1].op != Op.Constant and width_of(level.args[1].type) != 32:
                return "a specialization constant that gives its length is not 32 bits wide"
    return "it has 2^32 elements or more" if total >> 32 else ""


def _flat_type(module: Module, levels: list[Instruction]) -> Instruction:
    element = levels[-1].args[0]
    if levels[0].op == Op.TypeRuntimeArray:
        return module.types.get(Op.TypeRuntimeArray, [element])
    length = _length(module, levels[0])
    for level in levels[1:]:
        factor = _length(module, level)
        if length.op == Op.Constant and factor.op == Op.Constant:
            length = module.constants.uint(scalar_value(length) * scalar_value(factor))
        else:
            uint = module.types.integer()
            length = module.constants.get(Op.SpecConstantOp, uint, [length, factor], (Op.IMul,))
    return module.types.get(Op.TypeArray, [element, length])


def _length(module: Module, array: Instruction) -> Instruction:
    length = array.args[1]
    return module.constants.uint(scalar_value(length)) if length.op == Op.Constant else length


def _flat_index(
    builder: Builder, levels: list[Instruction], path: list[Instruction | int]
) -> Instruction:
    total = _as_32_bits(builder, path[0])
    for at in range(1, len(levels)):
        total = _compute(builder, Op.IMul, total, _length(builder.module, levels[at]))
        total = _compute(builder, Op.IAdd, total, _as_32_bits(builder, path[at]))
    return total


def _as_32_bits(builder: Builder, index: Instruction | int) -> Instruction:
    if isinstance(index, int) or known_index(index) >= 0:
        return builder.module.constants.uint(known_index(index))
    if width_of(index.type) == 32:
        return index
    return _emit(builder, Op.UConvert, [index])


def _compute(builder: Builder, op: int, first: Instruction, second: Instruction) -> Instruction:
    left, right = scalar_value(first), scalar_value(second)
    if left >= 0 and right >= 0:
        return builder.module.constants.uint(left * right if op == Op.IMul else left + right)
    return _emit(builder, op, [first, second])


def _emit(builder: Builder, op: int, args: list[Instruction]) -> Instruction:
    result = builder.emit(op, builder.module.types.integer(), args)
    if any(arg.has(Decoration.NonUniform) for arg in args):
        decorate(result, Decoration.NonUniform)
    return result

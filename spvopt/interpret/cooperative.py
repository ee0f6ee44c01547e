"""Cooperative matrices.

How a device shares a matrix out among invocations is its own affair. Here each holds a 2 x 2
corner as a vector, which is enough for every operand to show in the result.
"""

from __future__ import annotations

from typing import Any, Final

from spvopt.evaluate.integers import saturated
from spvopt.evaluate.values import UNDEFINED
from spvopt.interpret.constants import lacking
from spvopt.interpret.formats import format_of
from spvopt.interpret.layouts import COOPERATIVE_LANES
from spvopt.interpret.memory import Buffer, Pointer
from spvopt.interpret.reals import conversion, sum_of_products
from spvopt.interpret.state import Handler, Invocation
from spvopt.ir.constants import signed
from spvopt.ir.core import Instruction
from spvopt.spec.enums import CooperativeMatrixOperands
from spvopt.spec.opcodes import Op


def component_at(pointer: Pointer, type: Instruction, values: Invocation) -> Pointer:
    """The same address, as one component of this type of matrix."""
    layouts = values.execution.layouts
    layout = layouts.explicit if isinstance(pointer.region, Buffer) else layouts.dense
    return pointer._replace(layout=layout(type.args[0]))


def _corner(
    type: Instruction, pointer: Pointer, operands: list[Instruction], values: Invocation
) -> list[Pointer]:
    """`operands` are the order, by rows or by columns, and the stride if there is one."""
    component = component_at(pointer, type, values).layout
    by_columns, stride = [*(values[operand] for operand in operands), 0][:2]
    if stride == UNDEFINED:
        return [values.execution.nowhere("with an undefined stride", component)] * COOPERATIVE_LANES
    steps = (stride * pointer.layout.size, component.size)[:: -1 if by_columns else 1]
    return [
        Pointer(pointer.region, pointer.address + row * steps[0] + column * steps[1], component)
        for row in range(2)
        for column in range(2)
    ]


def _load(inst: Instruction, values: Invocation) -> Any:
    corner = _corner(inst.type, values.pointer(inst.args[0]), inst.args[1:3], values)
    mask = (1 << inst.type.args[0].literals[0]) - 1  # shared memory may hold a wider type
    return tuple([bits if (bits := each.load()) == UNDEFINED else bits & mask for each in corner])


def _store(inst: Instruction, values: Invocation) -> None:
    pointer, matrix = inst.args[:2]
    corner = _corner(matrix.type, values.pointer(pointer), inst.args[2:4], values)
    for each, bits in zip(corner, values[matrix], strict=True):
        values.store(each, bits)


def _numbers(matrix: Instruction, is_signed: int, values: Invocation) -> list[Any]:
    """None where a component is undefined."""
    type = matrix.type.args[0]

    def number(bits: int) -> float:
        if type.op == Op.TypeFloat:
            return format_of(type).decode(bits)
        return signed(bits, type.literals[0]) if is_signed else bits

    return [None if bits == UNDEFINED else number(bits) for bits in values[matrix]]


def _multiply_add(inst: Instruction, values: Invocation) -> Any:
    flags, kinds, type = sum(inst.literals), CooperativeMatrixOperands, inst.type.args[0]
    a = _numbers(inst.args[0], flags & kinds.MatrixASignedComponentsKHR, values)
    b = _numbers(inst.args[1], flags & kinds.MatrixBSignedComponentsKHR, values)
    c = _numbers(inst.args[2], flags & kinds.MatrixCSignedComponentsKHR, values)
    results = []
    for lane, start in enumerate(c):
        row, column = a[lane & 2 :][:2], b[lane & 1 :: 2]
        if None in (*row, *column, start):
            results.append(UNDEFINED)
        elif type.op == Op.TypeFloat:
            results.append(sum_of_products(row, column, start, format_of(type)))
        else:
            total, width = int(start + row[0] * column[0] + row[1] * column[1]), type.literals[0]
            if flags & kinds.SaturatingAccumulationKHR:
                total = saturated(total, width, bool(flags & kinds.MatrixResultSignedComponentsKHR))
            results.append(total & ((1 << width) - 1))
    return tuple(results)


def converted(inst: Instruction, values: Invocation) -> Any:
    """The first operand, with the components of the result's type."""
    matrix, type = inst.args[0], inst.type.args[0]
    source = matrix.type.args[0]
    if source is type:
        return values[matrix]
    if not source.op == type.op == Op.TypeFloat:
        raise lacking(inst.op)
    return tuple(map(conversion(Op.FConvert, type, source), values[matrix]))


HANDLERS: Final[dict[int, Handler]] = {
    Op.CooperativeMatrixLoadKHR: _load,
    Op.CooperativeMatrixStoreKHR: _store,
    Op.CooperativeMatrixMulAddKHR: _multiply_add,
    Op.CooperativeMatrixLengthKHR: lambda _inst, _values: COOPERATIVE_LANES,
}

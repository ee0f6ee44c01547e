"""Cooperative matrices.

How a device shares a matrix out among invocations is its own affair. Here each holds a 2 x 2
corner as a vector, which is enough for every operand to show in the result.
"""

from __future__ import annotations

from typing import Any, Final

from spvopt.evaluate.operations import compute
from spvopt.evaluate.values import UNDEFINED
from spvopt.interpret.layouts import COOPERATIVE_LANES
from spvopt.interpret.memory import Buffer, Pointer
from spvopt.interpret.oracle import digest_of
from spvopt.interpret.state import Handler, Invocation
from spvopt.ir.core import Instruction
from spvopt.spec.opcodes import Op


def _corner(
    type: Instruction, pointer: Pointer, operands: list[Instruction], values: Invocation
) -> list[Pointer]:
    """`operands` are the order, by rows or by columns, and the stride if there is one."""
    layouts = values.execution.layouts
    component = (layouts.explicit if isinstance(pointer.region, Buffer) else layouts.dense)(
        type.args[0]
    )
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


def _multiply_add(inst: Instruction, values: Invocation) -> Any:
    digest = digest_of(inst.op, values).with_tag(sum(inst.literals))
    for factor in inst.args[:2]:
        digest = digest.with_value(factor.type.args[0], values[factor])
    component = inst.type.args[0]
    add = Op.FAdd if component.op == Op.TypeFloat else Op.IAdd
    operands = [digest.answer(inst.type, values), values[inst.args[2]]]
    return compute(add, component, [component, component], operands, ())


HANDLERS: Final[dict[int, Handler]] = {
    Op.CooperativeMatrixLoadKHR: _load,
    Op.CooperativeMatrixStoreKHR: _store,
    Op.CooperativeMatrixMulAddKHR: _multiply_add,
    Op.CooperativeMatrixLengthKHR: lambda _inst, _values: COOPERATIVE_LANES,
}

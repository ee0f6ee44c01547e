"""Running a loop's counters at compile time, where `induction` cannot solve for them."""

from __future__ import annotations

from spvopt.analysis.flow import incoming
from spvopt.analysis.loops import Loop
from spvopt.analysis.permissions import Permissions
from spvopt.evaluate.operations import can_evaluate, evaluate
from spvopt.hints import Final
from spvopt.ir.constants import Value, value_of
from spvopt.ir.core import Block, Instruction
from spvopt.ir.types import is_numeric
from spvopt.spec.opcodes import Op

_LARGEST_SLICE: Final = 32


def simulate(
    loop: Loop, test: Block, leaves_on: bool, permissions: Permissions, most_steps: int
) -> int:
    """How often an exit test stays in the loop before it leaves; -1 if that is not found."""
    condition = test.terminator.args[0]
    inputs = constant_slice(condition, loop, permissions)
    if inputs is None:
        return -1
    phis = [inst for inst in inputs if inst.op == Op.Phi]
    carried = [value_of(incoming(phi, loop.entry)) for phi in phis]
    for trip_count in range(most_steps + 1):
        values: dict[Instruction, Value | None] = dict(zip(phis, carried, strict=True))
        decision = _value(condition, values)
        if decision is None:
            return -1
        if decision == int(leaves_on):
            return trip_count
        carried = [_value(incoming(phi, loop.latch), values) for phi in phis]
    return -1


def constant_slice(
    condition: Instruction, loop: Loop, permissions: Permissions
) -> list[Instruction] | None:
    """All that the condition depends on, if that is only constants and the header's phis."""
    if len(loop.header.predecessors) != 2:
        return None
    found: list[Instruction] = []
    pending = [condition]
    while pending:
        inst = pending.pop()
        if inst in found or value_of(inst) is not None:
            continue
        if not loop.defines(inst) or len(found) == _LARGEST_SLICE:
            return None
        if (
            inst.op == Op.Phi
            and inst.block is loop.header
            and value_of(incoming(inst, loop.entry)) is not None
        ):
            pending.append(incoming(inst, loop.latch))
        elif (
            inst.args
            and can_evaluate(inst.op)
            and is_numeric(inst.type)
            and permissions.can_fold(inst)
        ):
            pending += inst.args
        else:
            return None
        found.append(inst)
    return found


def _value(inst: Instruction, values: dict[Instruction, Value | None]) -> Value | None:
    if inst.block is None:
        return value_of(inst)
    if inst not in values:
        operands: list[Value] = []
        for arg in inst.args:
            operand = _value(arg, values)
            if operand is None:
                return None
            operands.append(operand)
        values[inst] = evaluate(
            inst.op, inst.type, [a.type for a in inst.args], operands, inst.literals
        )
    return values[inst]

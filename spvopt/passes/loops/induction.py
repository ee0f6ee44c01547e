"""Running a loop's counters at compile time, to find how often it goes round."""

from __future__ import annotations

from spvopt.analysis.flow import back_edge_block, contains
from spvopt.analysis.loops import exit_tests
from spvopt.analysis.permissions import Permissions
from spvopt.evaluate.operations import can_evaluate, evaluate
from spvopt.hints import Final
from spvopt.ir.constants import Value, value_of
from spvopt.ir.core import Block, Instruction
from spvopt.ir.types import is_numeric
from spvopt.passes.control.edges import incoming
from spvopt.spec.opcodes import Op

_LARGEST_SLICE: Final = 32


class ExitTest:
    """A branch that every iteration passes, and that leaves the loop on a known one."""

    def __init__(
        self, block: Block, leaves_on: bool, passes: int, counters: list[Instruction]
    ) -> None:
        self.block = block
        self.leaves_on = leaves_on
        self.passes = passes  # how often it stays, before the time that it leaves
        self.counters = counters  # the phis and instructions that decide it


def find_exit_test(loop: Block, permissions: Permissions, most_passes: int) -> ExitTest | None:
    latch = back_edge_block(loop)
    if latch is None or not latch.reachable or len(loop.predecessors) != 2:
        return None
    for block, leaves_on in exit_tests(loop):
        test = _simulate(loop, latch, block, leaves_on, permissions, most_passes)
        if test is not None:
            return test
    return None


def _simulate(
    loop: Block,
    latch: Block,
    block: Block,
    leaves_on: bool,
    permissions: Permissions,
    most_passes: int,
) -> ExitTest | None:
    condition = block.terminator.args[0]
    counters = _slice_of(condition, loop, latch, permissions)
    if counters is None:
        return None
    phis = [inst for inst in counters if inst.op == Op.Phi]
    carried = [value_of(incoming(phi, loop.predecessors[0])) for phi in phis]
    for passes in range(most_passes + 1):
        values: dict[Instruction, Value | None] = dict(zip(phis, carried, strict=True))
        decision = _value(condition, values)
        if decision is None:
            return None
        if decision == int(leaves_on):
            return ExitTest(block, leaves_on, passes, counters)
        carried = [_value(incoming(phi, latch), values) for phi in phis]
    return None


def _slice_of(
    condition: Instruction, loop: Block, latch: Block, permissions: Permissions
) -> list[Instruction] | None:
    """All that the condition depends on, if that is only constants and the header's phis."""
    found: list[Instruction] = []
    pending = [condition]
    while pending:
        inst = pending.pop()
        if inst in found or value_of(inst) is not None:
            continue
        if inst.block is None or not contains(loop, inst.block) or len(found) == _LARGEST_SLICE:
            return None
        if (
            inst.op == Op.Phi
            and inst.block is loop
            and value_of(incoming(inst, loop.predecessors[0])) is not None
        ):
            pending.append(incoming(inst, latch))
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

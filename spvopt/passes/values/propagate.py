"""Sparse conditional constant propagation."""

from __future__ import annotations

from spvopt.analysis.flow import flow_of
from spvopt.analysis.uses import users_in
from spvopt.hints import cast
from spvopt.ir.constants import scalar_value
from spvopt.ir.core import NOTHING, Block, Function, Instruction, block_of
from spvopt.ir.types import member_count
from spvopt.passes.context import Context
from spvopt.passes.control.branches import known_target
from spvopt.rules.rewriter import fold
from spvopt.spec.classes import is_constant, is_terminator
from spvopt.spec.opcodes import Op


def propagate_constants(function: Function, context: Context) -> bool:
    """x = 1; while (c) { if (x != 1) x = 2; }  ->  x is 1 throughout.

    A value is taken to be constant until a path that can run shows otherwise, so nothing is
    replaced before the fixed point.
    """
    flow_of(function)
    changed = False
    for inst, constant in _Solver(function, context).solve().items():
        if constant is not NOTHING and inst.op != Op.Variable:
            inst.replace_with(constant)
            changed = True
    return changed


class _Solver:
    def __init__(self, function: Function, context: Context) -> None:
        self.context = context
        self.permissions = context.permissions(function)
        self.users = users_in(function.instructions())
        # A constant, or NOTHING for a value that varies. One that is absent has not been reached.
        self.values: dict[Instruction, Instruction] = dict.fromkeys(function.variables, NOTHING)
        self.edges: set[tuple[Instruction, Instruction]] = set()
        self.reached = {function.blocks[0]}
        self.pending = function.blocks[0].instructions()[::-1]
        self.stale_phis: dict[Instruction, None] = {}  # they wait, as a wide one is slow to visit

    def solve(self) -> dict[Instruction, Instruction]:
        while self.pending or self.stale_phis:
            if self.pending:
                self._visit(self.pending.pop())
            else:
                phis, self.stale_phis = self.stale_phis, {}
                for phi in phis:
                    self._update(phi, self._meet(phi))
        return self.values

    def _value(self, operand: Instruction) -> Instruction | None:
        if operand.block is not None:
            return self.values.get(operand)
        return operand if is_constant(operand.op) else NOTHING

    def _visit(self, inst: Instruction) -> None:
        if inst.op == Op.Phi:
            self.stale_phis[inst] = None
        elif is_terminator(inst.op):
            self._follow(inst, block_of(inst))
        elif inst.type is not NOTHING:
            self._update(inst, self._evaluate(inst))

    def _update(self, inst: Instruction, value: Instruction | None) -> None:
        old = self.values.get(inst)
        if value is None or old is value or old is NOTHING:
            return
        self.values[inst] = value if old is None else NOTHING
        self.pending += [user for user in self.users.get(inst, []) if user.block in self.reached]

    def _meet(self, phi: Instruction) -> Instruction | None:
        result: Instruction | None = None
        for at in range(0, len(phi.args), 2):
            if (phi.args[at + 1], block_of(phi)) in self.edges:
                value = self._value(phi.args[at])
                if value is not None:
                    result = value if result is None or result is value else NOTHING
        return result

    def _evaluate(self, inst: Instruction) -> Instruction | None:
        operands: list[Instruction] = []
        for arg in inst.args:
            value = self._value(arg)
            if value is None:
                return None
            operands.append(value)
        op, module = inst.op, self.context.module
        if op == Op.Select and scalar_value(operands[0]) >= 0:
            return operands[2 - scalar_value(operands[0])]
        if op in (Op.LogicalAnd, Op.LogicalOr):
            for operand in operands:
                if scalar_value(operand) == int(op == Op.LogicalOr):
                    return operand
        if not operands or NOTHING in operands:
            return NOTHING
        if op == Op.CopyObject:
            return operands[0]
        if op == Op.CompositeExtract:
            member = operands[0]
            for index in inst.literals:
                fixed = member_count(member.type) >= 0
                member = (module.constants.member(member, index) if fixed else None) or NOTHING
            return member if is_constant(member.op) else NOTHING
        if op == Op.CompositeConstruct and member_count(inst.type) == len(operands):
            return module.constants.composite(inst.type, operands)
        return fold(inst, operands, module, self.permissions) or NOTHING

    def _follow(self, terminator: Instruction, block: Block) -> None:
        targets = block.successors
        if terminator.op in (Op.BranchConditional, Op.Switch):
            condition = self._value(terminator.args[0])
            if condition is None:
                return
            if condition is not NOTHING:
                targets = [cast(Block, known_target(terminator, scalar_value(condition)))]
        for target in targets:
            if (block, target) not in self.edges:
                self.edges.add((block, target))
                self.pending += (
                    target.phis if target in self.reached else target.instructions()[::-1]
                )
                self.reached.add(target)

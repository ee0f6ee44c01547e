"""Who uses what. A pass builds this when it needs it; nothing keeps it up to date."""

from __future__ import annotations

from spvopt.analysis.flow import flow_of
from spvopt.ir.core import Function, Instruction, claim_scratch

Users = dict[Instruction, list[Instruction]]


def users_in(instructions: list[Instruction]) -> Users:
    """For each operand of these instructions, those that use it: in order, each once."""
    users: Users = {}
    for inst in instructions:
        for arg in inst.args:
            found = users.get(arg)
            if found is None:
                users[arg] = [inst]
            elif found[-1] is not inst:
                found.append(inst)
    return users


def count_uses(function: Function) -> int:
    """Set `uses` of each of its parameters and instructions to the number of its uses there.

    One walk does, since only a phi or unreachable code can use a value that comes later.
    Returns the claim on the scratch fields.
    """
    flow_of(function)
    late = function.variables.copy()
    for value in function.parameters + function.variables:
        value.uses = 0
    for block in function.blocks:
        for phi in block.phis:
            phi.uses = 0
            late.append(phi)
        reachable = block.reachable
        for inst in block.body:
            inst.uses = 0
            if reachable:
                _count_operands(inst)
            else:
                late.append(inst)
        block.terminator.uses = 0
        if reachable:
            _count_operands(block.terminator)
        else:
            late.append(block.terminator)
    for inst in late:
        _count_operands(inst)
    return claim_scratch()


def _count_operands(inst: Instruction) -> None:
    for arg in inst.args:
        arg.uses += 1

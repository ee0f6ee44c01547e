"""Who uses what. A pass builds this when it needs it; nothing keeps it up to date."""

from __future__ import annotations

from spvopt.ir.core import Instruction


def users_in(instructions: list[Instruction]) -> dict[Instruction, list[Instruction]]:
    """For each operand of these instructions, those that use it: in order, each once."""
    users: dict[Instruction, list[Instruction]] = {}
    for inst in instructions:
        for arg in inst.args:
            found = users.get(arg)
            if found is None:
                users[arg] = [inst]
            elif found[-1] is not inst:
                found.append(inst)
    return users


def count_uses(instructions: list[Instruction]) -> None:
    """Set `uses` of each of these instructions to the number of its uses among them."""
    for inst in instructions:
        inst.uses = 0
    for inst in instructions:
        for arg in inst.args:
            arg.uses += 1

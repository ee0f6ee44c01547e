"""Removing what a rewrite left unused, and nothing that was unused before it."""

from __future__ import annotations

from spvopt.analysis.effects import Effects
from spvopt.analysis.uses import count_uses
from spvopt.ir.core import Function, Instruction, release_scratch
from spvopt.spec.opcodes import Op


def unused_in(function: Function) -> set[Instruction]:
    count_uses(function)
    return {inst for inst in function.instructions() if not inst.uses}


def remove_orphans(function: Function, effects: Effects, spared: set[Instruction]) -> None:
    function.settle()
    claim = count_uses(function)
    for inst in reversed(function.instructions()):
        if inst.uses or inst in spared or inst.op == Op.Variable or not effects.is_removable(inst):
            continue
        inst.remove()
        for arg in inst.args:
            arg.uses -= 1
    release_scratch(claim)
    function.settle()

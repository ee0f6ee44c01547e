"""Retiring a global variable in favour of others."""

from __future__ import annotations

from spvopt.ir.core import Instruction
from spvopt.ir.debug import debug_instruction, debug_kind
from spvopt.ir.module import Module
from spvopt.spec.opcodes import Debug


def retire_variables(module: Module, successors: dict[Instruction, list[Instruction]]) -> None:
    """Remove variables that no code uses any more. Their successors enter the interface."""
    for entry in module.entry_points:
        entry.args = [new for old in entry.args for new in successors.get(old, [old])]
    nothing: dict[Instruction, Instruction] = {}
    for inst in module.globals + [inst for f in module.functions for inst in f.trailer]:
        if any(arg in successors for decoration in inst.decorations for arg in decoration.args):
            inst.decorations = [
                each for each in inst.decorations if not any(arg in successors for arg in each.args)
            ]
        for at, arg in enumerate(inst.args):
            if arg not in successors:
                continue
            if debug_kind(inst) < 0:
                inst.args[at] = module.constants.undef(module.types.integer())
                continue
            if inst.args[0] not in nothing:
                none = debug_instruction(inst, Debug.InfoNone, [])
                nothing[inst.args[0]] = module.add_global(none)
            inst.args[at] = nothing[inst.args[0]]
    for variable in successors:
        variable.remove()

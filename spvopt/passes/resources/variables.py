"""Retiring a global variable in favour of others."""

from __future__ import annotations

from spvopt.ir.core import Instruction
from spvopt.ir.debug_globals import forget_in_debug_information
from spvopt.ir.module import Module


def retire_variables(module: Module, successors: dict[Instruction, list[Instruction]]) -> None:
    """Remove variables that no code uses any more. Their successors enter the interface."""
    for entry in module.entry_points:
        entry.args = [new for old in entry.args for new in successors.get(old, [old])]
    for inst in module.globals:
        if any(arg in successors for decoration in inst.decorations for arg in decoration.args):
            inst.decorations = [
                each for each in inst.decorations if not any(arg in successors for arg in each.args)
            ]
    for variable in successors:
        variable.remove()
    forget_in_debug_information(module)

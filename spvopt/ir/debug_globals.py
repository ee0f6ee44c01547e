"""Debug information about global variables."""

from __future__ import annotations

from spvopt.ir.core import Instruction
from spvopt.ir.debug import debug_instruction, debug_kind
from spvopt.ir.module import Module
from spvopt.spec.opcodes import Debug


def detach_debug_globals(module: Module, values: set[Instruction]) -> None:
    """Each DebugGlobalVariable of one of these values says from now on that it has none."""
    nothing: dict[Instruction, Instruction] = {}  # the DebugInfoNone of each set
    for inst in module.globals.copy():
        if debug_kind(inst) == Debug.GlobalVariable:
            for index, arg in enumerate(inst.args):
                if arg in values:
                    if inst.args[0] not in nothing:
                        none = debug_instruction(inst, Debug.InfoNone, [])
                        nothing[inst.args[0]] = module.add_global(none)
                    inst.args[index] = nothing[inst.args[0]]

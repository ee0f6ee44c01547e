"""What debug information and other non-semantic instructions say about globals that go."""

from __future__ import annotations

from spvopt.ir.core import NOTHING, Instruction
from spvopt.ir.debug import debug_instruction, debug_kind, is_extended
from spvopt.ir.module import Module
from spvopt.spec.opcodes import Debug


class _Nones:
    """One DebugInfoNone for each set, made when it is first needed."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._of_set: dict[Instruction, Instruction] = {}

    def for_use_in(self, user: Instruction) -> Instruction:
        if user.args[0] not in self._of_set:
            none = debug_instruction(user, Debug.InfoNone, [])
            self._of_set[user.args[0]] = self._module.add_global(none)
        return self._of_set[user.args[0]]


def detach_debug_globals(module: Module, values: set[Instruction]) -> None:
    """Each DebugGlobalVariable of one of these values says from now on that it has none."""
    nones = _Nones(module)
    for inst in module.globals.copy():
        if debug_kind(inst) == Debug.GlobalVariable:
            inst.args = [nones.for_use_in(inst) if arg in values else arg for arg in inst.args]


def forget_in_debug_information(module: Module) -> None:
    """Let go of removed variables and functions, which such instructions do not keep alive."""
    nones = _Nones(module)
    trailers = [inst for function in module.functions for inst in function.trailer]
    for inst in module.globals + trailers:
        if (
            inst.forward is None
            and is_extended(inst)
            and any(a.forward is NOTHING for a in inst.args)
        ):
            if debug_kind(inst) < 0:
                inst.remove()
            else:
                inst.args = [
                    nones.for_use_in(inst) if a.forward is NOTHING else a for a in inst.args
                ]
    home = module.globals
    for function in module.functions:
        if function.forward is None:
            home = function.trailer
        else:
            home += function.trailer

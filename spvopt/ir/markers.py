"""Turning locations back into line and scope markers."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import NOTHING, Block, Instruction, Location, resolve
from spvopt.ir.debug import debug_instruction
from spvopt.spec.opcodes import Debug, Op

_NOWHERE: Final = Location(None, None, None, None)


class MarkerWriter:
    """Appends instructions to `code`, with a marker wherever the location changes."""

    def __init__(self, code: list[Instruction]) -> None:
        self.code = code
        self.current = _NOWHERE

    def reset(self) -> None:
        self.current = _NOWHERE

    def write(self, inst: Instruction) -> None:
        self._move_to(inst.location or _NOWHERE)
        self.code.append(inst)

    def write_with_line(self, inst: Instruction) -> None:
        """For places where only OpLine may stand: among globals, phis and variables."""
        line = None if inst.location is None else inst.location.line
        if line is not self.current.line:
            self._move_to(Location(line, None, None, None))
        self.code.append(inst)

    def write_end(self, block: Block) -> None:
        """Nothing may come between a merge instruction and its branch."""
        merge, location = block.merge, block.terminator.location
        if merge is not None and merge.location is not None:
            location = merge.location
        self._move_to(location or _NOWHERE)
        if merge is not None:
            self.code.append(merge)
        self.code.append(block.terminator)
        self.reset()

    def _move_to(self, new: Location) -> None:
        old, code = self.current, self.code
        if new is old:
            return
        self.current = new
        if new.scope is not old.scope or new.inlined_at is not old.inlined_at:
            if new.scope is not None:
                args = [new.scope] if new.inlined_at is None else [new.scope, new.inlined_at]
                code.append(debug_instruction(resolve(new.scope), Debug.Scope, args))
            elif old.scope is not None:
                code.append(debug_instruction(resolve(old.scope), Debug.NoScope, []))
        if not _same_marker(new.debug_line, old.debug_line):
            if new.debug_line is not None:
                code.append(debug_instruction(new.debug_line, Debug.Line, new.debug_line.args[1:]))
            elif old.debug_line is not None:
                code.append(debug_instruction(old.debug_line, Debug.NoLine, []))
        if not _same_marker(new.line, old.line):
            code.append(new.line or Instruction(Op.NoLine, NOTHING, []))


def _same_marker(first: Instruction | None, second: Instruction | None) -> bool:
    if first is None or second is None:
        return first is second
    return first.literals == second.literals and first.args == second.args

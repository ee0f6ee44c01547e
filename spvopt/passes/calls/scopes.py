"""Debug locations of inlined code."""

from __future__ import annotations

from spvopt.ir.core import Block, Instruction, Location
from spvopt.ir.debug import debug_instruction, is_non_semantic
from spvopt.ir.module import Module
from spvopt.spec.opcodes import Debug


class InlinedLocations:
    """Marks the code inlined at one call as such, at the end of any chain that it has."""

    def __init__(self, module: Module, call: Location, scope: Instruction) -> None:
        self._module = module
        self._moved: dict[Location, Location] = {}
        outer = [scope] if call.inlined_at is None else [scope, call.inlined_at]
        if is_non_semantic(scope):
            line = module.constants.uint(0 if call.line is None else call.line.literals[0])
            if call.debug_line is not None:
                line = call.debug_line.args[2]
            site = debug_instruction(scope, Debug.InlinedAt, [line, *outer])
        else:
            number = 0 if call.line is None else call.line.literals[0]
            site = debug_instruction(scope, Debug.InlinedAt, outer, (number,))
        self._chains: dict[Instruction | None, Instruction] = {None: module.add_global(site)}

    def apply(self, blocks: list[Block]) -> None:
        for block in blocks:
            for inst in block.instructions():
                inst.location = self._move(inst.location)
            if block.merge is not None:
                block.merge.location = self._move(block.merge.location)
            for note in block.notes:
                note.location = self._move(note.location)

    def _move(self, old: Location | None) -> Location | None:
        if old is None or old.scope is None:
            return old
        if old not in self._moved:
            self._moved[old] = Location(
                old.line, old.debug_line, old.scope, self._extend(old.inlined_at)
            )
        return self._moved[old]

    def _extend(self, chain: Instruction | None) -> Instruction:
        links: list[Instruction] = []
        while chain is not None and chain not in self._chains and chain not in links:
            links.append(chain)
            own = _own_operands(chain)
            chain = chain.args[own] if len(chain.args) > own else None
        extended = self._chains.get(chain) or self._chains[None]
        for link in reversed(links):
            args = [*link.args[1 : _own_operands(link)], extended]
            extended = debug_instruction(link, Debug.InlinedAt, args, link.literals[1:])
            self._chains[link] = self._module.add_global(extended)
        return extended


def _own_operands(inlined_at: Instruction) -> int:
    """Its ids before the next link: the set, the line if that is an id, and the scope."""
    return 3 if is_non_semantic(inlined_at) else 2

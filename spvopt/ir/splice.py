"""Putting new code at scattered places, with one rebuild of each block at the end."""

from __future__ import annotations

from spvopt.ir.builder import Builder
from spvopt.ir.core import Block, Instruction
from spvopt.ir.module import Module
from spvopt.spec.opcodes import Op


class Splicer:
    """Hands out builders whose code lands beside an instruction when `finish` is called."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._before: dict[Instruction, Block] = {}
        self._after: dict[Instruction, Block] = {}  # a block as the key stands for its start
        self._touched: dict[Block, None] = {}

    def before(self, inst: Instruction) -> Builder:
        """`inst` is a terminator or in a body."""
        return self._builder(self._before, inst, inst)

    def after(self, inst: Instruction) -> Builder:
        """`inst` is a phi or in a body."""
        anchor = inst.block if inst.op == Op.Phi and inst.block is not None else inst
        return self._builder(self._after, anchor, inst)

    def for_operand(self, user: Instruction, index: int) -> Builder:
        """Where to compute an operand: for a phi, at the end of the block that it comes from."""
        source = user.args[index + 1] if user.op == Op.Phi else user
        return self.before(source.terminator if isinstance(source, Block) else user)

    def finish(self) -> bool:
        """Whether there was anything to put in."""
        for block in self._touched:
            body = _code(self._after, block).copy()
            for inst in block.body:
                body += _code(self._before, inst)
                body.append(inst)
                body += _code(self._after, inst)
            block.body = body + _code(self._before, block.terminator)
            for inst in block.body:
                inst.block = block
        changed = bool(self._touched)
        self._before, self._after, self._touched = {}, {}, {}
        return changed

    def _builder(
        self, places: dict[Instruction, Block], anchor: Instruction, inst: Instruction
    ) -> Builder:
        assert inst.block is not None
        self._touched[inst.block] = None
        if anchor not in places:
            places[anchor] = Block()
        return Builder(self._module, places[anchor], inst.location)


def _code(places: dict[Instruction, Block], anchor: Instruction) -> list[Instruction]:
    return places[anchor].body if anchor in places else []

"""Copying code."""

from __future__ import annotations

from spvopt.hints import cast
from spvopt.ir.core import Block, Instruction, Note, resolve


def copy_of(inst: Instruction) -> Instruction:
    """A copy with the same operands, decorations and location, in no block yet."""
    copy = Instruction(inst.op, inst.type, inst.args.copy(), inst.literals)
    copy.decorations = inst.decorations
    copy.location = inst.location
    return copy


class Cloner:
    """Copies blocks. Within the copies, each key of `copies` gives way to its value.

    Fill in `copies` beforehand to substitute values from outside, such as parameters. A phi that
    has a substitute is not copied.
    """

    def __init__(self) -> None:
        self.copies: dict[Instruction, Instruction] = {}

    def get(self, original: Instruction) -> Instruction:
        return self.copies.get(original, original)

    def get_block(self, original: Block) -> Block:
        return cast(Block, self.get(original))

    def instruction(self, original: Instruction, block: Block | None) -> Instruction:
        """A copy whose operands are still the original's."""
        copy = self.copies[original] = copy_of(original)
        copy.block = block
        copy.names = original.names
        return copy

    def blocks(self, originals: list[Block]) -> list[Block]:
        """Copies of settled blocks, in no function yet."""
        made: list[Instruction] = []
        blocks: list[Block] = []
        for original in originals:
            block = self.copies[original] = Block()
            blocks.append(block)
            for phi in original.phis:
                if phi not in self.copies:
                    block.phis.append(self.instruction(phi, block))
            block.body = [self.instruction(inst, block) for inst in original.body]
            block.terminator = self.instruction(original.terminator, block)
            made += block.instructions()
            if original.merge is not None:
                block.merge = self.instruction(original.merge, block)
                made.append(block.merge)
        copies = self.copies
        for inst in made:
            args = inst.args
            for index in range(len(args)):
                substitute = copies.get(args[index])
                if substitute is not None:
                    args[index] = substitute
        for original, block in zip(originals, blocks, strict=True):
            if original.notes:
                block.notes = [self._note(note) for note in original.notes]
        return blocks

    def _note(self, note: Note) -> Note:
        value = self.get(resolve(note.value))
        indexes = [self.get(resolve(index)) for index in note.indexes]
        before = None if note.before is None else self.get(note.before)
        copy = Note(
            note.declares, note.variable, value, note.expression, indexes, note.location, before
        )
        copy.path = note.path
        return copy

"""Taking back a pipeline that made the module larger."""

from __future__ import annotations

from spvopt.analysis.cost import words_of
from spvopt.binary.reader import read_module
from spvopt.ir.core import Instruction
from spvopt.ir.debug import debug_kind, is_non_semantic
from spvopt.ir.module import Module
from spvopt.passes.context import Context
from spvopt.passes.finish import write_module
from spvopt.passes.legalize.legality import needs_legalizing
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import SOURCE_TEXT, has


class Checkpoint:
    def __init__(self, module: Module, binary: bytes | None) -> None:
        self.binary = binary or write_module(module, 0xFFFFFFFF)
        self.words = semantic_words(module)

    def is_exceeded(self, module: Module) -> bool:
        """Whether the module grew, and not as the price of making it legal."""
        if semantic_words(module) <= self.words:
            return False
        return _illegal_count(module) >= _illegal_count(read_module(self.binary))


def restore(module: Module, context: Context, checkpoint: Checkpoint) -> bool:
    module.become(read_module(checkpoint.binary))
    return True


def semantic_words(module: Module) -> int:
    """Its size without debug information."""
    return len(module.functions) + sum([_semantic_words_of(run) for run in module.runs()])


def _semantic_words_of(instructions: list[Instruction]) -> int:
    words = 0
    for inst in instructions:
        op = inst.op
        if has(op, SOURCE_TEXT):
            continue
        if op == Op.ExtInst and (is_non_semantic(inst) or debug_kind(inst) >= 0):
            continue
        words += words_of(inst)
        for decoration in inst.decorations:
            own = 3 + int(decoration.member >= 0) + len(decoration.literals) + len(decoration.args)
            words += own if decoration.group is None else 1
    return words


def _illegal_count(module: Module) -> int:
    return len([inst for inst in module.instructions() if needs_legalizing(inst)])

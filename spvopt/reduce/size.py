"""The order in which candidates must descend, so that a reduction ends."""

from __future__ import annotations

from typing import Final, NamedTuple

from spvopt.ir.constants import splat_value
from spvopt.ir.core import Instruction
from spvopt.ir.module import Module
from spvopt.reduce.draft import one_of
from spvopt.spec.classes import is_constant
from spvopt.spec.opcodes import Op

_LOOP_WEIGHT: Final = 8  # more than the blocks that it takes to turn a loop into a selection
ZERO: Final = 0
ONE: Final = 1
CONSTANT: Final = 2
GLOBAL: Final = 3


class Size(NamedTuple):
    """Smaller is better, field by field."""

    weight: int  # the instructions in functions, with extra for each loop
    operands: int  # their number, plus their ranks
    bytes: int
    instructions: int  # in functions, without debug markers

    def __str__(self) -> str:
        return f"{self.bytes:,} bytes, {self.instructions:,} instructions in functions"


def size_of(module: Module, binary: bytes) -> Size:
    """A local operand ranks above every global, and the later it is defined the higher."""
    instructions = loops = operands = 0
    for function in module.functions:
        code = function.parameters + function.instructions()
        merges = [block.merge for block in function.blocks if block.merge is not None]
        instructions += 2 + len(code) + len(function.blocks) + len(merges)
        loops += sum(merge.op == Op.LoopMerge for merge in merges)
        ranks = {inst: rank for rank, inst in enumerate(code, GLOBAL + 1)}
        for inst in code:
            for arg in inst.args:
                operands += 1 + (ranks.get(arg) or global_rank(arg))
    return Size(instructions + _LOOP_WEIGHT * loops, operands, len(binary), instructions)


def global_rank(inst: Instruction) -> int:
    if not is_constant(inst.op):
        return GLOBAL
    bits = splat_value(inst)
    if inst.op == Op.ConstantNull or bits == 0:
        return ZERO
    return ONE if bits == one_of(inst.type) else CONSTANT

"""Folding trivial copies into their only use."""

from __future__ import annotations

from spvopt.analysis.locals import scan_locals
from spvopt.analysis.uses import count_uses
from spvopt.ir.core import Block, Function, Instruction
from spvopt.passes.context import Context
from spvopt.passes.memory.notes import follow_promoted
from spvopt.spec.opcodes import Op


def fold_trivial_lets(function: Function, context: Context) -> bool:
    """let a = b; f(a)  ->  f(b), where only other such copies stand between the two.

    A let is an OpCopyObject, or a local that is stored once and loaded once.
    """
    lets = {
        local.accesses[0]: local
        for local in scan_locals(function)
        if not local.escapes
        and not local.chains
        and [access.op for access in local.accesses] == [Op.Store, Op.Load]
    }
    load_of = {store: local.accesses[1] for store, local in lets.items()}
    count_uses(function)
    folded: list[Instruction] = []
    for block in function.blocks:
        folded += _foldable(block, load_of)
    follow_promoted(function, [lets[inst] for inst in folded if inst in lets], [])
    for inst in folded:
        if inst in lets:
            load_of[inst].replace_with(inst.args[1])
            lets[inst].variable.remove()
            inst.remove()
        else:
            inst.replace_with(inst.args[0])
    return bool(folded)


def _foldable(block: Block, load_of: dict[Instruction, Instruction]) -> list[Instruction]:
    found: list[Instruction] = []
    # The copies in the current run of nothing but copies, by the value that each yields.
    waiting: dict[Instruction, Instruction] = {}
    stored: dict[Instruction, Instruction] = {}
    for inst in [*block.body, block.terminator]:
        found += [waiting.pop(arg) for arg in inst.args if arg in waiting and arg.uses == 1]
        if inst.op == Op.CopyObject and inst.type is inst.args[0].type:
            waiting[inst] = inst
        elif inst in load_of:
            stored[load_of[inst]] = inst
        elif inst in stored:
            waiting[inst] = stored.pop(inst)
        else:
            waiting, stored = {}, {}
    return found

"""Giving ids new numbers."""

from __future__ import annotations

from spvopt.ir.core import Instruction, resolve
from spvopt.ir.flatten import flatten
from spvopt.ir.module import Module
from spvopt.passes.context import Context
from spvopt.spec.layout import layout_of


def compact_ids(module: Module, context: Context) -> bool:
    """Number the ids from 1, in the order in which they first appear.

    %70 = OpTypeInt 32 0              %1 = OpTypeInt 32 0
    %9 = OpConstant %70 1       =>    %2 = OpConstant %1 1
    """
    written = flatten(module).instructions
    unnumbered = set(definitions(module))
    ids: dict[Instruction, int] = {}
    for inst in written:
        for named in (inst.type, inst, *inst.args):
            named = resolve(named)
            if named in unnumbered:
                unnumbered.remove(named)
                ids[named] = len(ids) + 1
    return renumber(module, written, ids)


def definitions(module: Module) -> list[Instruction]:
    """All that keeps an id. Lines, scopes and notes get theirs, past the bound, when written."""
    found = module.instructions()
    found += [f.definition for f in module.functions if f.definition is not None]
    return [inst for inst in found if layout_of(inst.op).has_result]


def renumber(module: Module, written: list[Instruction], ids: dict[Instruction, int]) -> bool:
    """Give all definitions these ids. `written` is the flattened module."""
    bound = max(ids.values(), default=0) + 1
    if bound == module.bound and all(inst.id == id for inst, id in ids.items()):
        return False
    # Debug information that has an id is trusted to stand in its place, so put it there.
    declared = set(module.globals)
    module.globals[:] = [inst for inst in written if inst in declared]
    for inst, id in ids.items():
        inst.id = id
    module.bound = bound
    return True

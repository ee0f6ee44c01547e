"""Merging functions that are the same but for their ids and names."""

from __future__ import annotations

from spvopt.analysis.calls import CallGraph
from spvopt.ir.annotations import decorations_key
from spvopt.ir.core import Function, Instruction
from spvopt.ir.module import Module
from spvopt.passes.context import Context


def merge_equal_functions(module: Module, context: Context) -> bool:
    """Callees go first, so that callers which differ only in them merge too."""
    graph = CallGraph(module)
    known: dict[tuple[object, ...], Function] = {}
    changed = False
    for function in graph.live():
        if function.blocks and function not in graph.roots and function not in graph.escaping:
            key = (context.permissions(function), *_shape_of(function))
            first = known.setdefault(key, function)
            if first is not function:
                for call in graph.calls_to[function]:
                    call.args[0] = first
                changed = True
    return changed


def _shape_of(function: Function) -> list[object]:
    own: list[Instruction] = [function, *function.parameters, *function.variables]
    for block in function.blocks:
        own += [block, *block.instructions(), *([] if block.merge is None else [block.merge])]
    numbers = {inst: number for number, inst in enumerate(own)}
    return [
        (inst.op, inst.type, inst.literals, decorations_key(inst) if inst.decorations else (),
         *[numbers.get(arg, arg) for arg in inst.args])
        for inst in own
    ]  # fmt: skip

"""Writing each output once."""

from __future__ import annotations

from spvopt.analysis.calls import CallGraph, entry_function
from spvopt.analysis.locals import Local, scan_globals
from spvopt.hints import Final
from spvopt.ir.annotations import only
from spvopt.ir.builder import Builder
from spvopt.ir.module import Module
from spvopt.ir.types import is_scalar, width_of
from spvopt.passes.context import Context
from spvopt.passes.memory.private import move_to_local
from spvopt.spec.enums import Decoration, ExecutionModel, StorageClass
from spvopt.spec.opcodes import Op

# Stages whose outputs nothing reads until the entry point returns.
_OWN_OUTPUTS: Final = (
    ExecutionModel.Vertex,
    ExecutionModel.TessellationEvaluation,
    ExecutionModel.Fragment,
)


def gather_outputs(module: Module, context: Context) -> bool:
    """out.x = a; out.y = b; ...  ->  the same on a local, and one store before the return."""
    if any(entry.literals[0] not in _OWN_OUTPUTS for entry in module.entry_points):
        return False
    graph = CallGraph(module)
    entries = {entry_function(entry) for entry in module.entry_points}
    changed = False
    for variable, users in scan_globals(module, (StorageClass.Output,)).items():
        if not all(function in entries and not graph.calls_to[function] for function in users):
            continue
        for function, local in users.items():
            exits = [block for block in function.blocks if block.terminator.op == Op.Return]
            if len(exits) != 1 or not _is_worth_gathering(local):
                continue
            copy = move_to_local(module, function, local)
            copy.decorations = only(variable.decorations, Decoration.RelaxedPrecision)
            start = Builder(module, function.blocks[0])
            body = start.rebuild()
            start.store(copy, start.load(variable))
            start.block.body += body
            end = Builder(module, exits[0]).at(local.accesses[-1])
            end.store(variable, end.load(copy))
            changed = True
    return changed


def _is_worth_gathering(local: Local) -> bool:
    if local.escapes or local.variable.has(Decoration.BuiltIn) or len(local.accesses) < 2:
        return False
    plain = is_scalar(local.type) or local.type.op == Op.TypeVector
    return plain and width_of(local.type) == 32 and bool(local.stores())

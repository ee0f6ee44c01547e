"""Making globals local, where no other call or invocation can tell."""

from __future__ import annotations

from typing import Final

from spvopt.analysis.calls import CallGraph, entry_function, is_exported
from spvopt.analysis.flow import flow_of
from spvopt.analysis.locals import Local, scan_variables, variables_used_by
from spvopt.ir.annotations import only
from spvopt.ir.builder import Builder, new_local
from spvopt.ir.core import Function, Instruction, block_of
from spvopt.ir.debug import debug_kind
from spvopt.ir.module import Module
from spvopt.ir.types import is_scalar, pointee_of, width_of
from spvopt.passes.context import Context
from spvopt.passes.dead.globals import forget_in_debug_information
from spvopt.passes.memory.notes import GlobalDescriptions
from spvopt.spec.enums import Decoration, ExecutionModel, StorageClass
from spvopt.spec.opcodes import Op

# Stages whose outputs nothing reads until the entry point returns.
_OWN_OUTPUTS: Final = (
    ExecutionModel.Vertex,
    ExecutionModel.TessellationEvaluation,
    ExecutionModel.Fragment,
)


def private_to_local(module: Module, context: Context) -> bool:
    """A Private variable becomes a local of each function that uses it.

    It keeps its value between calls, so those functions must never see each other's stores:
    either they are entry points, or there is one and it runs at most once.
    """
    uses = _uses_by_function(module, StorageClass.Private)
    if not uses:
        return False
    graph = CallGraph(module)
    once = _run_at_most_once(module, graph)
    descriptions = GlobalDescriptions(module)
    moved: dict[Instruction, None] = {}
    for variable, users in uses.items():
        if any(local.escapes for local in users.values()):
            continue
        if not all(f in once and (len(users) == 1 or not graph.calls_to[f]) for f in users):
            continue
        for function, local in users.items():
            replacement = _move_to_local(module, function, local)
            replacement.args = variable.args.copy()
            replacement.names = variable.names
            replacement.decorations = variable.decorations
            descriptions.follow(variable, function, replacement)
        variable.remove()
        moved[variable] = None
    if moved:
        for entry in module.entry_points:
            entry.args = [arg for arg in entry.args if arg not in moved]
        forget_in_debug_information(module)
    return bool(moved)


def gather_outputs(module: Module, context: Context) -> bool:
    """out.x = a; out.y = b; ...  ->  the same on a local, and one store before the return."""
    if any(entry.literals[0] not in _OWN_OUTPUTS for entry in module.entry_points):
        return False
    graph = CallGraph(module)
    entries = {entry_function(entry) for entry in module.entry_points}
    changed = False
    for variable, users in _uses_by_function(module, StorageClass.Output).items():
        if not all(function in entries and not graph.calls_to[function] for function in users):
            continue
        for function, local in users.items():
            exits = [block for block in function.blocks if block.terminator.op == Op.Return]
            if len(exits) != 1 or not _is_worth_gathering(local):
                continue
            copy = _move_to_local(module, function, local)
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


def _uses_by_function(module: Module, storage: int) -> dict[Instruction, dict[Function, Local]]:
    """For the variables of a storage class that only code refers to."""
    candidates = {
        inst: None
        for inst in module.globals
        if inst.op == Op.Variable and inst.literals[0] == storage and not is_exported(inst)
    }
    for inst in module.globals:
        for arg in inst.args:
            if arg in candidates and debug_kind(inst) < 0:
                del candidates[arg]
    uses: dict[Instruction, dict[Function, Local]] = {}
    if candidates:
        for function in module.bodies():
            used = [variable for variable in variables_used_by(function) if variable in candidates]
            for local in scan_variables(function, used):
                uses.setdefault(local.variable, {})[function] = local
    return uses


def _run_at_most_once(module: Module, graph: CallGraph) -> set[Function]:
    """In one invocation. A function that nothing calls or exports never runs at all."""
    once: set[Function] = set()
    for function in reversed(graph.reachable_from(module.functions)):
        calls = graph.calls_to[function]
        if is_exported(function) or function in graph.escaping:
            continue
        if not calls:
            once.add(function)
        if function in once and function.blocks and module.is_structured():
            flow_of(function)
            for callee in graph.callees[function]:
                sites = graph.calls_to[callee]
                if len(sites) == 1 and callee not in graph.roots and callee not in graph.escaping:
                    block = block_of(sites[0])
                    if block.loop is None and not block.is_loop_header():
                        once.add(callee)
    return once


def _move_to_local(module: Module, function: Function, local: Local) -> Instruction:
    replacement = new_local(module, function, local.type)
    for chain in local.chains:
        chain.type = module.types.pointer(StorageClass.Function, pointee_of(chain.type))
    for user in local.chains + local.accesses:
        if user.args[0] is local.variable:
            user.args[0] = replacement
    return replacement

"""Making globals local, where no other call or invocation can tell."""

from __future__ import annotations

from spvopt.analysis.calls import CallGraph, is_exported
from spvopt.analysis.flow import flow_of
from spvopt.analysis.locals import Local, only_value, scan_globals
from spvopt.ir.builder import new_local
from spvopt.ir.core import Function, Instruction, block_of
from spvopt.ir.debug_globals import forget_in_debug_information
from spvopt.ir.module import Module
from spvopt.ir.types import pointee_of
from spvopt.passes.context import Context
from spvopt.passes.memory.notes import GlobalDescriptions
from spvopt.spec.classes import is_constant
from spvopt.spec.enums import StorageClass


def private_to_local(module: Module, context: Context, constants: bool = False) -> bool:
    """A Private variable becomes a local of each function that uses it.

    It keeps its value between calls, so those functions must never see each other's stores:
    either they are entry points, or there is one and it runs at most once. With `constants`,
    so does one that is only ever given one constant: a read before the store may as well see it.
    """
    uses = scan_globals(module, (StorageClass.Private,))
    if not uses:
        return False
    graph = CallGraph(module)
    once = _run_at_most_once(module, graph)
    descriptions = GlobalDescriptions(module)
    moved: dict[Instruction, None] = {}
    for variable, users in uses.items():
        if any(local.escapes for local in users.values()):
            continue
        initializer = variable.args
        if not all(f in once and (len(users) == 1 or not graph.calls_to[f]) for f in users):
            value = only_value(list(users.values())) if constants else None
            if value is None or not is_constant(value.op):
                continue
            initializer = [value]
        for function, local in users.items():
            replacement = move_to_local(module, function, local)
            replacement.args = initializer.copy()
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


def move_to_local(module: Module, function: Function, local: Local) -> Instruction:
    replacement = new_local(module, function, local.type)
    for chain in local.chains:
        chain.type = module.types.pointer(StorageClass.Function, pointee_of(chain.type))
    for user in local.chains + local.accesses:
        if user.args[0] is local.variable:
            user.args[0] = replacement
    return replacement

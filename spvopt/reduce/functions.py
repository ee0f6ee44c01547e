"""Reductions of whole functions and their signatures."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from spvopt.analysis.calls import CallGraph, entry_function
from spvopt.ir.builder import new_local
from spvopt.ir.core import NO_ANNOTATIONS, Function, Instruction
from spvopt.ir.types import is_pointer, pointee_of, storage_of
from spvopt.passes.calls.inline import Inliner
from spvopt.reduce.draft import Draft, Opportunity, is_present
from spvopt.spec.enums import Decoration, StorageClass
from spvopt.spec.opcodes import Op


def remove_entry_points(draft: Draft) -> Iterator[Opportunity]:
    """All but one may go."""
    module = draft.module

    def remove(entry: Instruction) -> None:
        module.entry_points.remove(entry)
        function = entry_function(entry)
        if function not in map(entry_function, module.entry_points):
            module.execution_modes = [m for m in module.execution_modes if function not in m.args]

    if len(module.entry_points) > 1:
        for entry in module.entry_points.copy():
            yield Opportunity(partial(remove, entry), lambda: len(module.entry_points) > 1)


def remove_functions(draft: Draft) -> Iterator[Opportunity]:
    """A function goes with its calls."""
    graph = CallGraph(draft.module)
    entered = set(map(entry_function, draft.module.entry_points))
    for function in draft.module.functions:
        exported = function in graph.roots and function.has(Decoration.LinkageAttributes)
        if function in entered or function in graph.escaping:
            continue
        if exported or function not in graph.roots:
            yield Opportunity(function.remove)


def enter_callees(draft: Draft) -> Iterator[Opportunity]:
    """Another function of the same type takes the place of the only entry point's."""
    module = draft.module

    def enter(main: Function, function: Function) -> None:
        for inst in module.entry_points + module.execution_modes:
            inst.args = [function if arg is main else arg for arg in inst.args]
        main.remove()

    if len(module.entry_points) == 1:
        main, graph = entry_function(module.entry_points[0]), CallGraph(module)
        for function in _internal(draft, graph):
            callers = [f for f, callees in graph.callees.items() if function in callees]
            if function.args[0] is main.args[0] and callers in ([], [main]):
                yield Opportunity(partial(enter, main, function), partial(is_present, main))


def inline_single_calls(draft: Draft) -> Iterator[Opportunity]:
    """A function with one call moves into its caller."""
    module, graph = draft.module, CallGraph(draft.module)

    def inline(callee: Function) -> None:
        now = CallGraph(module)
        (call,) = now.calls_to[callee]
        caller = next(function for function, called in now.callees.items() if callee in called)
        inliner = Inliner(draft.context, now, lambda other: other is call)
        inliner.expand(caller)
        if inliner.inlined:
            callee.remove()
            draft.settle()

    live = set(graph.live())
    for function in _internal(draft, graph):
        if len(graph.calls_to[function]) == 1 and function in live:
            if _has_exact_arguments(function, graph.calls_to[function][0]):
                yield Opportunity(partial(inline, function))


def remove_parameters(draft: Draft) -> Iterator[Opportunity]:
    """f(x, y) -> f(y). Inside, x is zero, or for a pointer a new local."""
    module, graph = draft.module, CallGraph(draft.module)

    def remove(function: Function, parameter: Instruction) -> None:
        at = function.parameters.index(parameter)
        del function.parameters[at]
        for call in graph.calls_to[function]:
            del call.args[at + 1]
        _retype(draft, function)
        type = parameter.type
        is_local = is_pointer(type) and storage_of(type) == StorageClass.Function
        is_used = any(parameter in inst.args for inst in function.instructions())
        if is_local and is_used and not type.decorations and draft.has_constants(pointee_of(type)):
            local = new_local(module, function, pointee_of(type))
            if local.type is type:
                local.args = [module.constants.null(pointee_of(type))]
                parameter.replace_with(local)
                return
        draft.drop(parameter)

    for function in _internal(draft, graph):
        for parameter in function.parameters:
            yield Opportunity(partial(remove, function, parameter))


def remove_results(draft: Draft) -> Iterator[Opportunity]:
    """x = f()  ->  f(); x = 0"""
    graph = CallGraph(draft.module)

    def remove(function: Function) -> None:
        function.type = void = draft.module.types.void()
        function.decorations = NO_ANNOTATIONS
        _retype(draft, function)
        for block in function.blocks:
            if block.terminator.op == Op.ReturnValue:
                block.end_with(Op.Return, [])
        for call in graph.calls_to[function]:
            bare = Instruction(Op.FunctionCall, void, call.args)
            assert call.block is not None
            bare.block, bare.location = call.block, call.location
            call.block.body.insert(call.block.body.index(call), bare)
            draft.drop(call)

    for function in _internal(draft, graph):
        if function.type.op != Op.TypeVoid:
            yield Opportunity(partial(remove, function))


def _internal(draft: Draft, graph: CallGraph) -> list[Function]:
    """The functions whose callers are all known."""
    return [f for f in draft.functions if f not in graph.roots and f not in graph.escaping]


def _has_exact_arguments(function: Function, call: Instruction) -> bool:
    """Before HLSL's legalization, a call may hide a pointer's storage class."""
    return [arg.type for arg in call.args[1:]] == [each.type for each in function.parameters]


def _retype(draft: Draft, function: Function) -> None:
    parameters = [parameter.type for parameter in function.parameters]
    function.args[0] = draft.module.types.function(function.type, parameters)

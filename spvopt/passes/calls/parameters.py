"""Cheaper calls, for the functions that are not worth inlining."""

from __future__ import annotations

from spvopt.analysis.calls import CallGraph
from spvopt.analysis.locals import Local, scan_variables
from spvopt.analysis.memory import is_plain_access
from spvopt.analysis.uses import count_uses
from spvopt.ir.builder import Builder, new_local
from spvopt.ir.core import Function, Instruction
from spvopt.ir.module import Module
from spvopt.ir.types import is_aggregate, is_numeric, is_pointer, nested_types
from spvopt.passes.context import Context
from spvopt.spec.enums import Decoration
from spvopt.spec.opcodes import Op


def tighten_parameters(module: Module, context: Context) -> bool:
    """t = x; f(&t, 1, unused)  ->  f(x), if every call passes a temporary there, or the same 1"""
    graph = CallGraph(module)
    callees = [
        function
        for function, calls in graph.calls_to.items()
        if calls and function.blocks and function.parameters
        if function not in graph.roots and function not in graph.escaping
    ]
    if not callees:
        return False
    contents: dict[Instruction, Instruction] = {}
    unused: set[Instruction] = set()
    for function in module.bodies():
        count_uses(function)
        unused.update([parameter for parameter in function.parameters if not parameter.uses])
        if graph.callees[function]:
            _find_temporaries(function, contents)
    changed = False
    for function in callees:
        changed |= _tighten(module, function, graph.calls_to[function], contents, unused)
    return changed


def _find_temporaries(function: Function, contents: dict[Instruction, Instruction]) -> None:
    """Add the locals that are stored once, just to be passed to one call, and what they hold."""
    for block in function.blocks:
        stored: dict[Instruction, Instruction] = {}
        for inst in block.body:
            if inst.op == Op.Store and is_plain_access(inst):
                stored[inst.args[0]] = inst.args[1]
            elif inst.op == Op.FunctionCall:
                for arg in inst.args:
                    is_local = arg.op == Op.Variable and arg.block is not None
                    if is_local and arg.uses == 2 and arg in stored and _is_plain(arg):
                        contents[arg] = stored[arg]


def _is_plain(value: Instruction) -> bool:
    return all(decoration.kind == Decoration.RelaxedPrecision for decoration in value.decorations)


def _tighten(
    module: Module,
    function: Function,
    calls: list[Instruction],
    contents: dict[Instruction, Instruction],
    unused: set[Instruction],
) -> bool:
    pointers = [parameter for parameter in function.parameters if is_pointer(parameter.type)]
    copyable = {local.variable for local in scan_variables(function, pointers) if _is_data(local)}
    kept: dict[Instruction, list[Instruction]] = {}  # with what each call passes
    for at, parameter in enumerate(function.parameters, 1):
        arguments = [call.args[at] for call in calls]
        if parameter in unused:
            parameter.remove()
        elif not _is_plain(parameter) or any(arg.type is not parameter.type for arg in arguments):
            kept[parameter] = arguments
        elif _is_one_global(arguments):
            parameter.replace_with(arguments[0])
        elif parameter in copyable and all(
            arg in contents and contents[arg].type is parameter.type.args[0] for arg in arguments
        ):
            kept[_take_by_value(module, function, parameter)] = [contents[a] for a in arguments]
        else:
            kept[parameter] = arguments
    if list(kept) == function.parameters:
        return False
    function.parameters = list(kept)
    function.args[0] = module.types.function(function.type, [p.type for p in kept])
    for index, call in enumerate(calls):
        call.args = [function, *[arguments[index] for arguments in kept.values()]]
    return True


def _is_one_global(arguments: list[Instruction]) -> bool:
    first = arguments[0]
    is_global = first.block is None and first.op != Op.FunctionParameter
    return is_global and all(argument is first for argument in arguments)


def _is_data(local: Local) -> bool:
    """Whether a copy would serve: it holds only numbers, and its address goes nowhere."""
    types = nested_types(local.type)
    return not local.escapes and all(is_numeric(type) or is_aggregate(type) for type in types)


def _take_by_value(module: Module, function: Function, pointer: Instruction) -> Instruction:
    """The new parameter. A local stands in for the old one, until it is promoted."""
    value = Instruction(Op.FunctionParameter, pointer.type.args[0], [])
    copy = new_local(module, function, value.type)
    copy.type = pointer.type
    value.names = copy.names = pointer.names
    value.decorations = copy.decorations = pointer.decorations
    builder = Builder(module, function.blocks[0])
    body = builder.rebuild()
    builder.store(copy, value)
    builder.block.body += body
    pointer.replace_with(copy)
    return value

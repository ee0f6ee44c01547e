"""Keeping OpKill out of continue constructs."""

from __future__ import annotations

from spvopt.analysis.calls import CallGraph, callee_of
from spvopt.analysis.flow import flow_of
from spvopt.hints import Final
from spvopt.ir.builder import Builder
from spvopt.ir.core import Function
from spvopt.ir.module import Module
from spvopt.passes.context import Context
from spvopt.spec.classes import is_return
from spvopt.spec.opcodes import Op

_GO_ON: Final = (Op.Branch, Op.BranchConditional, Op.Switch, Op.Unreachable)


def ends_invocation(op: int) -> bool:
    """For a terminator: OpKill and its kin."""
    return op not in _GO_ON and not is_return(op)


def called_from_continue(module: Module, graph: CallGraph) -> list[Function]:
    """The functions that may run inside a continue construct."""
    direct: list[Function] = []
    for function in module.bodies():
        if graph.callees[function]:
            for block in flow_of(function).order:
                if block.in_continue or block.continue_block() is block:
                    direct += [callee_of(inst) for inst in block.body if inst.op == Op.FunctionCall]
    return graph.reachable_from(direct)


class KillWrappers:
    """Functions that do nothing but end the invocation, one for each way to do so."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._by_opcode: dict[int, Function] = {}

    def wrap_in(self, function: Function) -> bool:
        """OpKill  ->  call kill(); return"""
        module, changed = self._module, False
        for block in function.blocks:
            end = block.terminator
            if not ends_invocation(end.op) or end.args:
                continue
            Builder(module, block).at(end).emit(
                Op.FunctionCall, module.types.void(), [self._wrapper(end.op)]
            )
            if function.type.op == Op.TypeVoid:
                block.end_with(Op.Return, [])
            else:
                block.end_with(Op.ReturnValue, [module.constants.undef(function.type)])
            changed = True
        return changed

    def _wrapper(self, op: int) -> Function:
        if op not in self._by_opcode:
            types = self._module.types
            wrapper = self._by_opcode[op] = Function(
                types.void(), [types.function(types.void(), [])], (0,)
            )
            wrapper.new_block().end_with(op, [])
            self._module.functions.append(wrapper)
        return self._by_opcode[op]


def is_wrapper(function: Function) -> bool:
    only = function.blocks[0]
    alone = len(function.blocks) == 1 and not only.body and function.type.op == Op.TypeVoid
    return alone and ends_invocation(only.terminator.op)


def wrap_kills(module: Module, context: Context) -> bool:
    wrappers = KillWrappers(module)
    changed = False
    for function in called_from_continue(module, CallGraph(module)):
        changed |= wrappers.wrap_in(function)
    return changed

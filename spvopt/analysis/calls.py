"""The call graph."""

from __future__ import annotations

from spvopt.hints import Final, cast
from spvopt.ir.annotations import find_decoration
from spvopt.ir.core import Function, Instruction
from spvopt.ir.debug import debug_kind, is_non_semantic
from spvopt.ir.module import Module
from spvopt.spec.additions import is_stand_in
from spvopt.spec.enums import Decoration, LinkageType
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import ADDRESS, GLSL, MOVES_VALUES, NUMERIC, has

_COUNTLESS: Final = 1 << 32


def callee_of(call: Instruction) -> Function:
    return cast(Function, call.args[0])


def may_name_function(op: int) -> bool:
    """Rules out the common opcodes, whose operands then need no look."""
    return op not in (Op.Load, Op.Store) and not has(op, NUMERIC | MOVES_VALUES | ADDRESS | GLSL)


def entry_function(entry_point: Instruction) -> Function:
    conditional = entry_point.op == Op.ConditionalEntryPointINTEL
    return cast(Function, entry_point.args[int(conditional)])


def is_exported(inst: Instruction) -> bool:
    linkage = find_decoration(inst, Decoration.LinkageAttributes)
    return linkage is not None and linkage.literals[-1] != LinkageType.Import


class CallGraph:
    """A snapshot of a settled module."""

    def __init__(self, module: Module) -> None:
        self.calls_to: dict[Function, list[Instruction]] = {f: [] for f in module.functions}
        self.callees: dict[Function, list[Function]] = {}  # with repeats; by a call or otherwise
        # Functions that something other than OpFunctionCall names: their callers are unknown.
        self.escaping: dict[Function, None] = {}
        for function in module.functions:
            self.callees[function] = self._scan(function)
        roots = [entry_function(entry) for entry in module.entry_points]
        roots += [function for function in module.functions if is_exported(function)]
        for inst in module.globals:
            if (
                inst.op == Op.ConstantFunctionPointerINTEL
                or is_stand_in(inst.op)
                or (inst.op == Op.ExtInst and debug_kind(inst) < 0 and not is_non_semantic(inst))
            ):
                roots += [arg for arg in inst.args if isinstance(arg, Function)]
        # What the outside can run: entry points, exported functions and function pointers.
        self.roots = dict.fromkeys(roots)

    def _scan(self, function: Function) -> list[Function]:
        callees: list[Function] = []
        for block in function.blocks:
            for inst in block.body:
                if inst.op == Op.FunctionCall:
                    self.calls_to[callee_of(inst)].append(inst)
                    callees.append(callee_of(inst))
                elif inst.op != Op.ExtInst and may_name_function(inst.op):
                    for arg in inst.args:
                        if isinstance(arg, Function):
                            self.escaping[arg] = None
                            callees.append(arg)
        return callees

    def reachable_from(self, roots: list[Function]) -> list[Function]:
        """The roots and all that they may call, callees before callers unless they recurse."""
        order: list[Function] = []
        pending: dict[Function, list[Function]] = {}
        stack = roots[::-1]
        done: set[Function] = set()
        while stack:
            function = stack[-1]
            if function not in pending:
                pending[function] = self.callees[function][::-1]
            if pending[function]:
                callee = pending[function].pop()
                if callee not in pending:
                    stack.append(callee)
            else:
                stack.pop()
                if function not in done:
                    done.add(function)
                    order.append(function)
        return order

    def passed_values(self) -> list[tuple[Instruction, Instruction]]:
        """Each parameter with its argument, for every call."""
        return [
            (parameter, argument)
            for function, calls in self.calls_to.items()
            for call in calls
            for parameter, argument in zip(function.parameters, call.args[1:], strict=True)
        ]

    def copies(self) -> dict[Function, int]:
        """How often each live function's code would stand in the module after full inlining."""
        counts = {function: int(function in self.roots) for function in self.live()}
        for function in reversed(counts):
            for callee in self.callees[function]:
                counts[callee] = min(counts[callee] + counts[function], _COUNTLESS)
        return counts

    def live(self) -> list[Function]:
        return self.reachable_from(list(self.roots))

"""Control flow, and the order in which invocations take turns."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any, Final, NamedTuple, TypeAlias, cast

from spvopt.analysis.calls import callee_of
from spvopt.analysis.flow import flow_of
from spvopt.evaluate.operations import can_evaluate
from spvopt.evaluate.values import UNDEFINED
from spvopt.interpret import arithmetic, cooperative, images, pointers, stages
from spvopt.interpret.constants import lacking
from spvopt.interpret.group import SUBGROUP_SIZE
from spvopt.interpret.program import SUBGROUP_OPERATIONS
from spvopt.interpret.state import Execution, Handler, Invocation
from spvopt.interpret.stops import CannotRunError, StepLimitError, UndefinedBehaviourError
from spvopt.interpret.subgroups import meet
from spvopt.ir.annotations import describe
from spvopt.ir.core import Block, Function, Instruction
from spvopt.ir.debug import debug_kind, is_extended, is_non_semantic
from spvopt.ir.operands import switch_cases
from spvopt.ir.types import is_pointer
from spvopt.spec.classes import is_return
from spvopt.spec.enums import ExecutionModel, Scope
from spvopt.spec.opcodes import Op
from spvopt.spec.strings import unpack_string

_HANDLERS: Final = (
    arithmetic.HANDLERS
    | pointers.HANDLERS
    | images.HANDLERS
    | stages.HANDLERS
    | cooperative.HANDLERS
)
_ENDS_INVOCATION: Final = (Op.IgnoreIntersectionNV, Op.TerminateRayNV)  # without ending a block
_CONTROL: Final = {Op.FunctionCall, Op.ControlBarrier, *_ENDS_INVOCATION, *SUBGROUP_OPERATIONS}
_BRANCHES: Final = (Op.Branch, Op.BranchConditional, Op.Switch)


class _Stretch(NamedTuple):
    """Straight-line code, and the instruction after it that needs the machine."""

    steps: list[tuple[Instruction, Handler]]
    control: Instruction


class _Code:
    """A block, ready to run."""

    def __init__(self, block: Block) -> None:
        self.stretches: list[_Stretch] = []
        steps: list[tuple[Instruction, Handler]] = []
        for inst in [*block.body, block.terminator]:
            if inst.op in _CONTROL or inst is block.terminator:
                self.stretches.append(_Stretch(steps, inst))
                steps = []
            elif not _is_inert(inst):
                steps.append((inst, _handler(inst)))
        self.incoming: dict[Instruction, list[Instruction]] = {}  # the phis' values, by edge
        for phi in block.phis:
            for parent, value in dict(zip(phi.args[1::2], phi.args[::2], strict=True)).items():
                self.incoming.setdefault(parent, []).append(value)
        self.cases: dict[int, Instruction] = {}
        if block.terminator.op == Op.Switch:
            switch = block.terminator
            self.cases = dict(zip(switch_cases(switch), switch.args[2:], strict=True))


def _is_inert(inst: Instruction) -> bool:
    return inst.op in stages.WITHOUT_EFFECT or is_non_semantic(inst) or debug_kind(inst) >= 0


def _handler(inst: Instruction) -> Handler:
    if inst.op in _HANDLERS:
        return _HANDLERS[inst.op]
    if inst.op == Op.Bitcast and (is_pointer(inst.type) or is_pointer(inst.args[0].type)):
        return pointers.cast
    if can_evaluate(inst.op):
        return arithmetic.computation(inst)
    if not is_extended(inst):
        raise lacking(inst.op)
    name = unpack_string(inst.args[0].literals)
    if name != "SPV_AMD_shader_trinary_minmax":
        raise CannotRunError(f"the interpreter lacks the instruction set {name!r}")
    return arithmetic.trinary


def check_supported(blocks: list[Block], code: dict[Block, Any]) -> None:
    """Refuse an instruction even if no input reaches it: that would be luck, not agreement."""
    for block in blocks:
        if block not in code:
            code[block] = _Code(block)


class _Frame:
    def __init__(self, function: Function, call: Instruction | None) -> None:
        self.function = function
        self.call = call
        self.block = function.blocks[0]
        self.stretch = 0
        self.iterations: dict[Block, int] = {}  # by loop header

    def position(self) -> list[tuple[int, int]]:
        """Smaller for an invocation that is behind, and equal for those that are together."""
        position = [(self.block.index, self.stretch + 1)]
        loop = self.block if self.block.is_loop_header() else self.block.loop
        while loop is not None:
            position += [(self.iterations[loop], 0), (loop.index, 0)]
            loop = loop.loop
        return position[::-1]


# The instruction at which an invocation waits for others, and how far it has come.
_Wait: TypeAlias = tuple[Instruction, list[list[tuple[int, int]]]]
_Thread: TypeAlias = Generator[_Wait, None, None]


def _enter(function: Function, call: Instruction | None, values: Invocation) -> _Frame:
    if not function.blocks:
        raise CannotRunError(f"the function {describe(function)} has no body")
    flow_of(function)
    if call is not None:
        for parameter, argument in zip(function.parameters, call.args[1:], strict=True):
            values[parameter] = values[argument]
    for variable in function.variables:
        values[variable] = values.local(variable)
    values.execution.steps += len(function.variables)
    return _Frame(function, call)


def _target(branch: Instruction, code: _Code, values: Invocation) -> Block:
    if branch.op == Op.Branch:
        return cast(Block, branch.args[0])
    selector, execution = values[branch.args[0]], values.execution
    if selector == UNDEFINED:
        if not execution.conduct.guesses_branches and len(set(branch.args[1:])) > 1:
            raise UndefinedBehaviourError("it branches on an undefined value")
        selector = execution.inputs.seed & 1
    if branch.op == Op.Switch:
        return cast(Block, code.cases.get(selector, branch.args[1]))
    return cast(Block, branch.args[1 if selector else 2])


def _jump(frame: _Frame, target: Block, values: Invocation) -> None:
    source = frame.block
    if target.phis:
        incoming = values.execution.program.code[target].incoming[source]
        values.update(zip(target.phis, [values[value] for value in incoming], strict=True))
    if target.is_loop_header():
        again = source.index >= target.index
        frame.iterations[target] = frame.iterations[target] + 1 if again else 0
    frame.block, frame.stretch = target, 0


def _finish(terminator: Instruction, values: Invocation) -> None:
    if terminator.op == Op.Unreachable:
        raise UndefinedBehaviourError("it reaches OpUnreachable")
    if terminator.op in (Op.Kill, Op.TerminateInvocation):
        stages.discard(terminator, values)
    else:
        stages.announce(terminator, values)


def _thread(values: Invocation) -> _Thread:
    execution = values.execution
    program, limit = execution.program, execution.conduct.step_limit
    stack = [_enter(execution.entry.function, None, values)]
    while stack:
        frame = stack[-1]
        code: _Code = program.code[frame.block]
        program.reached.add(frame.block)
        steps, control = code.stretches[frame.stretch]
        execution.steps += len(steps) + 1
        if execution.steps > limit:
            raise StepLimitError(f"it does not end within {limit} steps")
        for inst, handler in steps:
            values[inst] = handler(inst, values)
        frame.stretch += 1
        op = control.op
        if op in _BRANCHES:
            _jump(frame, _target(control, code, values), values)
        elif op == Op.FunctionCall:
            callee = callee_of(control)
            if any(active.function is callee for active in stack):
                raise CannotRunError(f"the function {describe(callee)} calls itself")
            stack.append(_enter(callee, control, values))
        elif is_return(op):
            stack.pop()
            if frame.call is not None and control.args:
                values[frame.call] = values[control.args[0]]
        elif op in _CONTROL and op not in _ENDS_INVOCATION:
            yield control, [each.position() for each in stack]
        else:
            _finish(control, values)
            return


def _is_barrier(inst: Instruction, values: Invocation) -> bool:
    return inst.op == Op.ControlBarrier and values[inst.args[0]] != Scope.Subgroup


def _run_to_barrier(subgroup: list[tuple[Invocation, _Thread]]) -> list[tuple[Invocation, _Thread]]:
    """Those that are behind go first, so invocations reconverge as early as they can.

    Returns the ones that have not ended.
    """
    ready, at_barrier = subgroup, []
    waiting: list[tuple[_Wait, Invocation, _Thread]] = []
    while True:
        for values, thread in ready:
            wait = next(thread, None)
            if wait is not None and _is_barrier(wait[0], values):
                at_barrier.append((values, thread))
            elif wait is not None:
                waiting.append((wait, values, thread))
        if not waiting:
            return sorted(at_barrier, key=lambda member: member[0].index)
        inst, position = min((wait for wait, _, _ in waiting), key=lambda wait: wait[1])
        ready = [(values, thread) for wait, values, thread in waiting if wait[1] == position]
        waiting = [each for each in waiting if each[0][1] != position]
        if inst.op != Op.ControlBarrier:
            meet(inst, [values for values, _ in ready])


def execute(execution: Execution) -> None:
    conduct = execution.conduct
    check_supported(execution.entry.blocks, execution.program.code)
    subgroups: dict[int, list[tuple[Invocation, _Thread]]] = {}
    invocations = []
    for index in execution.group.members(
        execution.inputs, conduct.cooperating, conduct.whole_group
    ):
        invocations.append(Invocation(execution, index))
        member = invocations[-1], _thread(invocations[-1])
        subgroups.setdefault(index // SUBGROUP_SIZE, []).append(member)
    order = -1 if conduct.backwards else 1
    pending = list(subgroups.values())[::order]
    while pending:
        pending = [rest for each in pending if (rest := _run_to_barrier(each[::order]))]
    for values in invocations:
        # No one sees what a discarded fragment holds, or a vertex that is never emitted.
        if values.is_helper or execution.entry.model == ExecutionModel.Geometry:
            values.outputs().written.clear()

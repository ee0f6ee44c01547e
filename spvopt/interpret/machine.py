"""Control flow, and the order in which invocations take turns."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from typing import Any, Final, TypeAlias, cast

from spvopt.analysis.calls import callee_of
from spvopt.evaluate.values import UNDEFINED
from spvopt.interpret import stages, tensors
from spvopt.interpret.code import BRANCH, CALL, CALLBACKS, MEETING, RETURN, Code, code_of
from spvopt.interpret.lanes import convene
from spvopt.interpret.program import SUBGROUP_OPERATIONS
from spvopt.interpret.state import Execution, Invocation, Stop
from spvopt.interpret.stops import (
    CannotRunError,
    EndlessLoopError,
    EndlessWaitError,
    StepLimitError,
    UndefinedBehaviourError,
    UnsuitableInputsError,
)
from spvopt.interpret.subgroups import meet
from spvopt.ir.annotations import describe
from spvopt.ir.core import Block, Function, Instruction
from spvopt.spec.enums import Scope
from spvopt.spec.opcodes import Op

_PATIENCE: Final = 72  # iterations; in fewer, the lanes of a subgroup may be taking turns


class _Frame:
    def __init__(self, function: Function, call: Instruction | None) -> None:
        self.function = function
        self.call = call
        self.caller: tensors.Callbacks | None = None  # if the call is not an OpFunctionCall
        self.block = function.blocks[0]
        self.stretch = 0
        self.iterations: dict[Block, int] = {}  # by loop header
        self.snapshots: dict[Block, list[Any]] = {}  # of the loops that may never end

    def loops(self) -> list[Block]:
        """Those that it is in, from the innermost."""
        found = []
        loop = self.block if self.block.is_loop_header() else self.block.loop
        while loop is not None:
            found.append(loop)
            loop = loop.loop
        return found

    def position(self) -> list[tuple[int, int]]:
        """Smaller for an invocation that is behind, and equal for those that are together."""
        position = [(self.block.index, self.stretch + 1)]
        for loop in self.loops():
            position += [(self.iterations[loop], 0), (loop.index, 0)]
        return position[::-1]


# The instruction at which an invocation waits for others, and how far it has come.
_Wait: TypeAlias = tuple[Instruction, list[list[tuple[int, int]]]]
_Thread: TypeAlias = Generator[_Wait, None, None]


def _enter(
    stack: list[_Frame],
    function: Function,
    call: Instruction | None,
    arguments: Sequence[Any],
    values: Invocation,
) -> None:
    if not function.blocks:
        raise CannotRunError(f"the function {describe(function)} has no body")
    for active in stack:
        if active.function is function:
            raise CannotRunError(f"the function {describe(function)} calls itself")
    if len(arguments) != len(function.parameters):
        raise CannotRunError(f"the function {describe(function)} has the wrong parameters")
    values.update(zip(function.parameters, arguments, strict=True))
    for variable in function.variables:
        values[variable] = values.local(variable)
    values.execution.steps += len(function.variables)
    stack.append(_Frame(function, call))


def _resume(
    stack: list[_Frame], caller: tensors.Callbacks, call: Instruction, last: Any, values: Invocation
) -> None:
    """Go on with an instruction that calls functions, whose `last` call has returned."""
    try:
        function, arguments = caller.send(last)
    except StopIteration as finished:
        values[call] = finished.value
    else:
        _enter(stack, function, call, arguments, values)
        stack[-1].caller = caller


def _target(branch: Instruction, code: Code, values: Invocation) -> Instruction:
    selector, execution = values[branch.args[0]], values.execution
    if selector == UNDEFINED:
        if not execution.conduct.guesses_branches and len(set(branch.args[1:])) > 1:
            raise UndefinedBehaviourError("it branches on an undefined value")
        selector = execution.inputs.seed & 1
    return code.cases.get(selector, branch.args[1])


def _iterate(frame: _Frame, header: Block, code: Code, values: Invocation) -> None:
    count = frame.iterations[header] + 1 if frame.block.index >= header.index else 0
    frame.iterations[header] = count
    if count == 2:
        values.execution.repeated.add(header)
    if code.watch and 0 <= (late := count - (_PATIENCE if code.watch.waits else 2)) <= 1:
        state = [values.get(inst) for inst in code.watch.state]
        if late and frame.snapshots[header] == state:
            if code.watch.waits:
                raise EndlessWaitError("it waits for another invocation to write")
            raise EndlessLoopError("it never ends")
        frame.snapshots[header] = state


def _finish(terminator: Instruction, values: Invocation) -> None:
    if terminator.op == Op.Unreachable:
        raise UndefinedBehaviourError("it reaches OpUnreachable")
    if terminator.op in (Op.Kill, Op.TerminateInvocation):
        stages.discard(terminator, values)
    else:
        stages.announce(terminator, values)


def _thread(values: Invocation) -> _Thread:
    execution = values.execution
    codes, limit, reached = (
        code_of(execution.entry),
        execution.conduct.step_limit,
        execution.reached,
    )
    stack: list[_Frame] = []
    inst: Instruction = execution.entry.function
    try:
        _enter(stack, execution.entry.function, None, (), values)
        while stack:
            frame = stack[-1]
            code = codes[frame.block]
            steps, cost, kind, control = code.stretches[frame.stretch]
            reached.add(frame.block)
            execution.steps += cost
            if execution.steps > limit:
                raise StepLimitError(f"it does not end within {limit} steps")
            for inst, handler in steps:
                values[inst] = handler(inst, values)
            inst = control
            frame.stretch += 1
            if kind == BRANCH:
                target = cast(Block, code.successor or _target(control, code, values))
                code = codes[target]
                if code.incoming:
                    chosen = [values[value] for value in code.incoming[frame.block]]
                    values.update(zip(target.phis, chosen, strict=True))
                if code.is_loop_header:
                    _iterate(frame, target, code, values)
                frame.block, frame.stretch = target, 0
            elif kind == CALL:
                arguments = [values[arg] for arg in control.args[1:]]
                _enter(stack, callee_of(control), control, arguments, values)
            elif kind == RETURN:
                stack.pop()
                if frame.call is not None:
                    result = values[frame.call] = values[control.args[0]] if control.args else None
                    if frame.caller is not None:
                        _resume(stack, frame.caller, frame.call, result, values)
            elif kind == MEETING:
                yield control, [each.position() for each in stack]
            elif kind == CALLBACKS:
                _resume(stack, tensors.CALLERS[control.op](control, values), control, None, values)
            else:
                _finish(control, values)
                return
    except UnsuitableInputsError:
        counts = {loop: each.iterations[loop] for each in stack for loop in each.loops()}
        execution.stop = Stop(values, inst, max(counts, key=counts.__getitem__, default=None))
        raise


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
        if inst.op in SUBGROUP_OPERATIONS:
            meet(inst, [values for values, _ in ready])
        elif inst.op != Op.ControlBarrier:
            convene(inst, [values for values, _ in ready])


def execute(execution: Execution) -> None:
    code_of(execution.entry)
    subgroups: dict[int, list[tuple[Invocation, _Thread]]] = {}
    for index in execution.members:
        values = Invocation(execution, index)
        execution.invocations.append(values)
        subgroup = subgroups.setdefault(index // execution.group.subgroup_size, [])
        subgroup.append((values, _thread(values)))
    order = -1 if execution.conduct.backwards else 1
    pending = list(subgroups.values())[::order]
    while pending:
        pending = [rest for each in pending if (rest := _run_to_barrier(each[::order]))]
    for values in execution.invocations:
        # No one sees what a discarded fragment holds, or a vertex that is never emitted.
        if values.is_helper or execution.entry.emits_vertices:
            values.outputs().written.clear()
    execution.note_extents()

"""What the runs so far have not shown of a module, and the run from which each is best tried."""

from __future__ import annotations

import math
import random
from dataclasses import dataclass
from typing import Final, cast

from spvopt.evaluate.values import UNDEFINED
from spvopt.interpret.dataflow import CHOICES
from spvopt.interpret.evidence import Evidence
from spvopt.interpret.formats import format_of
from spvopt.interpret.inputs import Inputs
from spvopt.interpret.solver import DEFINED, NONZERO, Solver
from spvopt.interpret.state import Execution, Invocation, Stop
from spvopt.interpret.stops import BadLengthError, StepLimitError, UnsuitableInputsError
from spvopt.ir.core import Block, Instruction
from spvopt.ir.operands import switch_cases
from spvopt.ir.types import is_scalar
from spvopt.spec.opcodes import Glsl, Op
from spvopt.spec.properties import FLOAT_COMPARISON, has

# Ranks. Code that has not been exercised comes before values that have not been seen.
COVERAGE: Final = 0
VARIETY: Final = 1
_TRIES: Final = (10, 6)
# What may be wanted of a comparison: that its first operand exceeds the second by this much.
_EQUAL: Final = -10
_ONE_BELOW: Final = -11
_ONE_ABOVE: Final = -12
_NAN: Final = -13  # that the first operand is one
_GAPS: Final = {_EQUAL: 0, _ONE_BELOW: -1, _ONE_ABOVE: 1}
_EDGES: Final = {
    **dict.fromkeys(
        (Op.ULessThan, Op.SLessThan, Op.UGreaterThanEqual, Op.SGreaterThanEqual),
        (_EQUAL, _ONE_BELOW),
    ),
    **dict.fromkeys(
        (Op.UGreaterThan, Op.SGreaterThan, Op.ULessThanEqual, Op.SLessThanEqual),
        (_EQUAL, _ONE_ABOVE),
    ),
}
_LONG_LOOP: Final = 64
_NEAR_THE_EXIT: Final = 40  # instructions that may set the length of a loop


@dataclass
class Goal:
    inst: Instruction
    wanted: int
    rank: int
    run: Execution
    merit: float  # of that run
    need: Instruction  # the goal is met once this block has run, or this instruction is exercised
    tries: int = 0


class Goals:
    def __init__(self, evidence: Evidence, rng: random.Random) -> None:
        self.evidence = evidence
        self._random = rng
        self._goals: dict[tuple[Instruction, int, int], Goal] = {}
        self._repeated: set[Block] = set()
        # Values that would hide a wrong operand if they never changed.
        self._unseen = {
            (inst, wanted): None
            for inst in evidence.feeding
            if inst in evidence.varying
            for wanted in _telling_values(inst)
        }

    def open(self) -> list[Goal]:
        self._goals = {key: goal for key, goal in self._goals.items() if self._is_open(goal)}
        return [goal for goal in self._goals.values() if goal.tries < _TRIES[goal.rank]]

    def _is_open(self, goal: Goal) -> bool:
        if goal.rank == VARIETY:
            if isinstance(goal.need, Block):
                return goal.need not in self._repeated
            return (goal.inst, goal.wanted) in self._unseen
        return goal.need not in self.evidence.reached and goal.need not in self.evidence.exercised

    def note(self, run: Execution, exercised: dict[Instruction, None], merit: float) -> None:
        evidence, reached = self.evidence, run.reached

        def offer(inst: Instruction, wanted: int, rank: int, need: Instruction) -> None:
            if inst in evidence.varying:
                new = Goal(inst, wanted, rank, run, merit, need)
                goal = self._goals.setdefault((inst, wanted, rank), new)
                if merit >= goal.merit * self._random.uniform(0.8, 1.0):
                    goal.run, goal.merit = run, merit

        for choice in evidence.flow.choices:
            if choice.block in reached:
                for wanted, target in _ways(choice):
                    if target not in evidence.reached:
                        offer(choice.args[0], wanted, COVERAGE, target)
                    elif target in reached and len(target.predecessors) == 1:
                        self._unseen.pop((choice.args[0], wanted), None)
        for inst in evidence.feeding:
            if inst not in evidence.exercised and inst.block in reached:
                if not evidence.is_defined(inst, run.invocations):
                    offer(inst.args[1] if inst.op == Op.Store else inst, DEFINED, COVERAGE, inst)
                for block in self._blocks_of_users(inst):
                    for condition, wanted in _turns_towards(block, run):
                        offer(condition, wanted, COVERAGE, inst)
        for inst, wanted in list(self._unseen):
            if inst in exercised and any(_shows(inst, wanted, v) for v in run.invocations):
                del self._unseen[inst, wanted]
            elif inst in exercised:
                offer(inst, wanted, VARIETY, inst)
        self._repeated |= run.repeated
        for header in evidence.flow.entry.loops:
            if header in reached and header not in self._repeated:
                for exit in evidence.flow.exits(header):
                    for wanted, target in _ways(exit):
                        if target is not header.merge_block():
                            offer(exit.args[0], wanted, VARIETY, header)

    def _blocks_of_users(self, inst: Instruction) -> list[Block]:
        users = self.evidence.flow.users
        found = users.get(inst, [])
        if inst.op == Op.Store:  # whose user is its variable
            found = [reader for variable, _ in found for reader in users.get(variable, [])[:8]]
        return [via for _, via in found if via is not None]

    def pursue(self, goal: Goal, inputs: Inputs) -> bool:
        goal.tries += _TRIES[VARIETY] if goal.wanted == _NAN else 1
        ran = [values for values in goal.run.invocations if goal.inst in values]
        values = self._random.choice(ran or goal.run.invocations)
        solver = self._solver(values, inputs)
        if goal.wanted == _NAN:
            operand = goal.inst.args[0]
            return solver.solve(operand, format_of(operand.type).encode(math.nan))
        if goal.wanted not in _GAPS:
            return solver.solve(goal.inst, goal.wanted)
        (left, right), gap = goal.inst.args, _GAPS[goal.wanted]
        ways = [(left, values[right] + gap), (right, values[left] - gap)] if ran else []
        return any(
            solver.solve(*way) for way in self._random.sample(ways, len(ways)) if way[1] >= 0
        )

    def resume(self, goal: Goal, run: Execution, inputs: Inputs) -> bool:
        """After a run that aimed at a block but turned away from it, mend that turn too."""
        if not isinstance(goal.need, Block):
            return False
        for condition, wanted in _turns_towards(goal.need, run):
            ran = [values for values in run.invocations if condition in values]
            if ran and self._solver(self._random.choice(ran), inputs).solve(condition, wanted):
                return True
        return False

    def _solver(self, values: Invocation, inputs: Inputs) -> Solver:
        return Solver(self.evidence, values, inputs, self._random)

    def disturb(self, run: Execution, inputs: Inputs) -> None:
        """Change some integer a little, so that two which were equal by chance come apart."""
        values = self._random.choice(run.invocations)
        feeding = self.evidence.feeding
        for inst in self._random.sample(feeding, min(len(feeding), 12)):
            if inst.type.op == Op.TypeInt and 0 <= (now := values.get(inst, UNDEFINED)) < 128:
                if self._solver(values, inputs).solve(
                    inst, self._random.choice((now + 1, 2 * now))
                ):
                    return

    def repair(self, stop: Stop, error: UnsuitableInputsError, inputs: Inputs) -> bool:
        """Steer clear of what ended a run."""
        values, flow = stop.values, self.evidence.flow
        if isinstance(error, BadLengthError):
            return self._solver(values, inputs).solve(error.length, self._random.choice((1, 2)))
        if not isinstance(error, StepLimitError):
            operands = [source for source, _ in flow.sources.get(stop.inst, ())]
            return any(self._solver(values, inputs).solve(each, DEFINED) for each in operands)
        if stop.loop is None:
            return False
        # A step of zero, or a bound that is far away.
        near = flow.exits(stop.loop)
        for inst in near:
            if len(near) < _NEAR_THE_EXIT:
                near += [source for source, _ in flow.sources[inst] if source not in near]
        for inst in self._random.sample(near, len(near)):
            now = values.get(inst, values.execution.constants.get(inst))
            if inst.type.op == Op.TypeInt and now is not None and not 0 < now <= _LONG_LOOP:
                if self._solver(values, inputs).solve(inst, 4 if now else NONZERO):
                    return True
        exits = [exit for exit in flow.exits(stop.loop) if values.get(exit.args[0]) in (0, 1)]
        return any(
            self._solver(values, inputs).solve(exit.args[0], 1 - values[exit.args[0]])
            for exit in exits
        )


def _turns_towards(block: Block, run: Execution) -> list[tuple[Instruction, int]]:
    """The condition at which a run turned away from a block, with each value that leads on."""
    if block in run.reached:
        return []
    while block.dominator is not None and block.dominator not in run.reached:
        block = block.dominator
    if block.dominator is None or block.dominator.terminator.op not in CHOICES:
        return []
    choice = block.dominator.terminator
    return [
        (choice.args[0], wanted)
        for wanted, target in _ways(choice)
        if target not in run.reached and (target is block or block not in choice.args)
    ]


def _ways(choice: Instruction) -> list[tuple[int, Block]]:
    """For each target, a value of the condition that leads there."""
    targets = cast("list[Block]", choice.args[1:])
    if choice.op == Op.BranchConditional:
        return [(1, targets[0]), (0, targets[1])]
    cases = switch_cases(choice)
    other = min(set(range(len(cases) + 1)).difference(cases))
    return list(zip([other, *cases], targets, strict=True))


def _telling_values(inst: Instruction) -> tuple[int, ...]:
    if not is_scalar(inst.type):
        return ()
    found = (0, 1, *_EDGES.get(inst.op, ())) if inst.type.op == Op.TypeBool else (NONZERO,)
    tests_floats = has(inst.op, FLOAT_COMPARISON) or inst.op in (Glsl.FMin, Glsl.FMax, Glsl.FClamp)
    return (*found, _NAN) if tests_floats else found


def _shows(inst: Instruction, wanted: int, values: Invocation) -> bool:
    if inst not in values:
        return False
    if wanted == _NAN:
        bits = values[inst.args[0]]
        return bits != UNDEFINED and math.isnan(format_of(inst.args[0].type).decode(bits))
    if wanted in _GAPS:
        return bool(values[inst.args[0]] - values[inst.args[1]] == _GAPS[wanted])
    return bool(values[inst] > 0 if wanted == NONZERO else values[inst] == wanted)

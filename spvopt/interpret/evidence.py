"""How much of the code that feeds an entry point's outputs the runs have put to the test.

An instruction is exercised once it has given a defined value that led, through others that did,
to a defined effect. Agreement says nothing about the rest.
"""

from __future__ import annotations

from typing import Any, Final, cast

from spvopt.analysis.calls import callee_of
from spvopt.analysis.locations import is_variable
from spvopt.evaluate.values import UNDEFINED
from spvopt.interpret.dataflow import CHOICES, Dataflow
from spvopt.interpret.inputs import SPECIALIZATION, Inputs
from spvopt.interpret.memory import Buffer, Nowhere, Pointer
from spvopt.interpret.program import Entry
from spvopt.interpret.state import Execution, Invocation
from spvopt.ir.annotations import decoration_value, describe
from spvopt.ir.core import Block, Function, Instruction
from spvopt.spec.classes import is_access_chain, is_constant, opcode_name
from spvopt.spec.enums import Decoration, StorageClass
from spvopt.spec.opcodes import Op

_ROUNDS: Final = 6  # of finding what could have run, before all is taken to
_PLACES_SHOWN: Final = 3
_STORES: Final = (Op.Store, Op.CooperativeMatrixStoreKHR, Op.CooperativeMatrixStoreTensorNV)


def is_partly_defined(value: Any) -> bool:
    if isinstance(value, int):
        return value != UNDEFINED
    if isinstance(value, Pointer):
        return not isinstance(value.region, Nowhere)
    return not (type(value) is tuple and value) or any(map(is_partly_defined, value))


def _tested_value(inst: Instruction) -> Instruction:
    if inst.op in _STORES:
        return inst.args[1]
    return inst.args[2] if inst.op == Op.ImageWrite else inst


def _reads_output(inst: Instruction) -> bool:
    """That is how some lanes are stored at once: the others keep what they had, even nothing."""
    if inst.op != Op.Load or not is_variable(inst.args[0]):
        return False
    return inst.args[0].literals[0] == StorageClass.Output


class Evidence:
    def __init__(self, entry: Entry, inputs: Inputs) -> None:
        self.flow = Dataflow(entry)
        self.reached: set[Block] = set()
        self.exercised: set[Instruction] = set()
        self._given = inputs.given
        self._specializes = inputs.spec_constants is None
        self._given_loads: set[Instruction] = set()
        self.varying = self.flow.varying(self._is_fixed)
        self.feeding = self._feeding(None)
        self._required: list[Instruction] | None = None

    def _is_fixed(self, inst: Instruction) -> bool:
        if (
            inst.block is None
            and (spec_id := decoration_value(inst, Decoration.SpecId)) is not None
        ):
            return not self._specializes or spec_id in self._given.get(SPECIALIZATION, ())
        return inst in self._given_loads

    def _feeding(self, possible: set[Block] | None) -> list[Instruction]:
        def may_run(_: Instruction, via: Block | None) -> bool:
            return possible is None or via is None or via in possible

        effects = [inst for inst in self.flow.effects if may_run(inst, inst.block)]
        choices = [inst for inst in self.flow.choices if effects and may_run(inst, inst.block)]
        found = self.flow.slice([*effects, *choices], may_run)
        return [inst for inst in found if inst.block is not None and not is_variable(inst)]

    def is_defined(self, inst: Instruction, invocations: list[Invocation]) -> bool:
        """Whether its last value is, in some invocation. So is one that no input can change."""
        tested = _tested_value(inst)
        if tested not in self.varying or inst is cast(Block, inst.block).terminator:
            return True
        for values in invocations:
            if inst in values and (is_partly_defined(values[tested]) or _reads_output(inst)):
                return True
        return False

    def note(self, run: Execution) -> dict[Instruction, None]:
        """Count a run on which the modules agreed. Returns what it exercised."""
        reached, invocations = run.reached, run.invocations

        def counts(inst: Instruction, via: Block | None) -> bool:
            if via is not None and via not in reached:
                return False
            return inst.block is None or is_variable(inst) or self.is_defined(inst, invocations)

        effects = [inst for inst in self.flow.effects if counts(inst, inst.block)]
        choices = [inst for inst in self.flow.choices if inst.block in reached]
        exercised = self.flow.slice([*effects, *choices], counts)
        self.exercised.update(exercised)
        if not reached <= self.reached:
            self.reached |= reached
            self._required = None
            if self._given:
                self._note_given_loads(invocations[0])
        return exercised

    def _note_given_loads(self, values: Invocation) -> None:
        for inst in self.feeding:
            if inst.op == Op.Load and inst in values:
                chain, pointer = inst.args[0], values[inst.args[0]]
                if is_access_chain(chain.op) and all(is_constant(i.op) for i in chain.args[1:]):
                    if isinstance(pointer, Pointer) and isinstance(pointer.region, Buffer):
                        given = self._given.get(pointer.region.key, ())
                        if all(at in given for at, _ in pointer.layout.places(pointer.address)):
                            self._given_loads.add(inst)

    def _possible(self) -> set[Block] | None:
        """The blocks that some input may reach: a choice that none can sway has shown its ways."""
        possible = self.reached | {self.flow.entry.function.blocks[0]}
        for _ in range(_ROUNDS):
            varying = self.flow.varying(self._is_fixed, possible, possible - self.reached)
            count, pending = len(possible), list(possible)
            while pending:
                block = pending.pop()
                following = [] if block in self.reached else _entered_from(block)
                is_settled = block in self.reached and block.terminator not in varying
                if not (is_settled and block.terminator.op in CHOICES):
                    following += block.successors
                pending += [each for each in following if each not in possible]
                possible.update(following)
            if len(possible) == count:
                return possible
        return None

    def missing(self) -> list[Instruction]:
        if self._required is None:
            is_whole = all(b in self.reached for b in self.flow.entry.blocks if b.reachable)
            self._required = self.feeding if is_whole else self._feeding(self._possible())
        return [inst for inst in self._required if inst not in self.exercised]

    def is_far_from_whole(self) -> bool:
        """A quick estimate, which takes all code to be reachable."""
        return sum(inst in self.exercised for inst in self.feeding) < 0.8 * len(self.feeding)

    def share(self) -> float:
        missing = self.missing()
        return 1.0 - len(missing) / len(self._required) if self._required else 1.0

    def untested_output(self) -> str:
        """An output that could be written, but never was with a defined value; or else nothing."""
        missing = set(self.missing())
        tested = {self.flow.target_of(inst) for inst in self.flow.effects if inst in self.exercised}
        targets = (self.flow.target_of(inst) for inst in self.flow.effects if inst in missing)
        return next((target for target in targets if target not in tested), "")

    def account(self) -> list[str]:
        """What was not exercised: the largest parts, each as a line."""
        parts: dict[tuple[Block, str], list[Instruction]] = {}
        for inst in sorted(self.missing(), key=lambda inst: inst.serial):
            block = cast(Block, inst.block)
            why = "never ran" if block not in self.reached else "led to no defined output"
            while (
                block not in self.reached
                and block.dominator
                and block.dominator not in self.reached
            ):
                block = block.dominator
            first = self.flow.function_of(block).blocks[0]
            parts.setdefault((first if block in self.reached else block, why), []).append(inst)
        largest = sorted(parts.items(), key=lambda part: -len(part[1]))
        lines = [
            f"{len(found)} instruction{'s' * (len(found) != 1)} of "
            f"{describe(self.flow.function_of(block))} {why}, from {_place(found[0])}"
            for (block, why), found in largest[:_PLACES_SHOWN]
        ]
        rest = sum(len(found) for _, found in largest[_PLACES_SHOWN:])
        return [*lines, f"{rest} more elsewhere"] if rest else lines


def _entered_from(block: Block) -> list[Block]:
    callees = [callee_of(inst) for inst in block.body if inst.op == Op.FunctionCall]
    callees += [arg for inst in block.body for arg in inst.args[1:] if isinstance(arg, Function)]
    return [function.blocks[0] for function in callees if function.blocks]


def _place(inst: Instruction) -> str:
    place = f"{opcode_name(inst.op)} in block %{cast(Block, inst.block).id}"
    line = inst.location and inst.location.line
    return f"{place} (line {line.literals[0]})" if line else place

"""Splitting a loop into several that each need fewer registers."""

from __future__ import annotations

from collections.abc import Iterable

from spvopt.analysis.dependences import EARLIER, LATER, SAME, Dependences, MemoryAccess, accesses_in
from spvopt.analysis.flow import flow_of
from spvopt.analysis.induction import Induction, induction_of
from spvopt.analysis.loops import Loop, complete_loops
from spvopt.analysis.uses import users_in
from spvopt.hints import Final, cast
from spvopt.ir.clone import Cloner
from spvopt.ir.core import Block, Function, Instruction, fresh_number, resolve
from spvopt.passes.context import Context
from spvopt.passes.control.edges import add_preheader, jump, redirect, rename_predecessors
from spvopt.passes.control.unreachable import prune
from spvopt.passes.loops.pressure import register_pressure
from spvopt.passes.loops.rewrites import drop_iteration_hints, has_loops, join_new_blocks
from spvopt.spec.opcodes import Op

_MOST_ACCESSES: Final = 256  # each pair of them is tested
_MOST_STATEMENTS: Final = 128
_MOST_LOOPS: Final = 8
# What counters and addresses are made of. Each loop that needs such a value computes it again.
_CHEAP: Final = (
    Op.IAdd, Op.ISub, Op.IMul, Op.SNegate, Op.ShiftLeftLogical, Op.Bitcast, Op.CopyObject,
    Op.AccessChain, Op.InBoundsAccessChain,
)  # fmt: skip

Code = set[Instruction]


def split_loops(function: Function, context: Context, most_registers: int) -> bool:
    """for (...) { a[i] = x; b[i] = y }  ->  for (...) a[i] = x;  for (...) b[i] = y"""
    if not has_loops(function, context):
        return False
    flow, induction = flow_of(function), induction_of(function, context.effects)
    users = users_in(function.instructions())
    outer = {block.loop for block in flow.order if block.is_loop_header()}
    plans: list[tuple[Loop, list[Code]]] = []
    for loop in [Loop(flow, header) for header in complete_loops(flow) if header not in outer]:
        if not loop.has_one_way_out() or register_pressure(loop.instructions()) <= most_registers:
            continue
        accesses = accesses_in(loop, context.effects)
        if accesses is not None and len(accesses) <= _MOST_ACCESSES:
            parts = _Statements(loop, induction, accesses, users).parts(most_registers)
            if len(parts) > 1:
                plans.append((loop, parts))
    if not plans:
        return False
    began = fresh_number()
    for loop, _ in plans:
        loop.entry = add_preheader(function, loop.header)
    for loop, parts in plans:
        _split(function, loop, parts)
    function.settle()
    prune(context.module, function)
    join_new_blocks(function, context, began)
    return True


class _Statements:
    """A loop's code, as the control that all parts repeat and the statements that they share out.

    A statement is a set of instructions that hand values to each other.
    """

    def __init__(
        self,
        loop: Loop,
        induction: Induction,
        accesses: list[MemoryAccess],
        users: dict[Instruction, list[Instruction]],
    ) -> None:
        self.loop = loop
        self.accesses = accesses
        self.users = users
        self.dependences = Dependences(induction, loop, loop)
        self.code = loop.instructions()
        self.control = self._with_operands([block.terminator for block in loop.blocks])
        self.repeated = self.control.copy()
        for inst in self.code:
            inputs = [arg for arg in inst.args if loop.defines(arg)]
            if (inst.op == Op.Phi and induction.is_counter(inst)) or (
                inst.op in _CHEAP and self.repeated.issuperset(inputs)
            ):
                self.repeated.add(inst)
        self.statements: list[list[Instruction]] = []
        self.numbers: dict[Instruction, int] = {}
        for inst in self.code:
            if inst not in self.repeated and inst not in self.numbers:
                self._gather(inst)

    def _with_operands(self, roots: Iterable[Instruction]) -> Code:
        found = set(roots)
        pending = list(found)
        while pending:
            for arg in pending.pop().args:
                if self.loop.defines(arg) and arg not in found:
                    found.add(arg)
                    pending.append(arg)
        return found

    def _gather(self, first: Instruction) -> None:
        statement = [first]
        self.numbers[first] = len(self.statements)
        for inst in statement:
            for other in inst.args + self.users.get(inst, []):
                if self.loop.defines(other) and other not in self.repeated:
                    if other not in self.numbers:
                        self.numbers[other] = len(self.statements)
                        statement.append(other)
        self.statements.append(statement)

    def parts(self, most_registers: int) -> list[Code]:
        """The code of each loop. One takes on statements for as long as they fit."""
        parts: list[Code] = [self.control]
        is_busy = False
        for group in self._groups():
            code = self._with_operands(group)
            is_work = any(self._is_work(inst) for inst in group)
            if is_work and is_busy and len(parts) < _MOST_LOOPS:
                joined = [inst for inst in self.code if inst in code or inst in parts[-1]]
                if register_pressure(joined) > most_registers:
                    parts.append(self.control)
            parts[-1] = parts[-1] | code
            is_busy |= is_work
        parts[-1] = parts[-1] | self._with_operands(filter(self._outlives, self.repeated))
        return parts

    def _outlives(self, inst: Instruction) -> bool:
        return any(not self.loop.defines(user) for user in self.users.get(inst, []))

    def _is_work(self, inst: Instruction) -> bool:
        """Saving the counter in a variable is not worth a loop, nor is dead code."""
        if inst.op == Op.Store:
            return self.loop.defines(inst.args[0]) or inst.args[1] in self.numbers
        return inst.op in (Op.CopyMemory, Op.ImageWrite) or self._outlives(inst)

    def _groups(self) -> list[list[Instruction]]:
        """The statements in an order that keeps each dependence; those in a cycle as one."""
        count = len(self.statements)
        if count > _MOST_STATEMENTS:
            return []
        needs = [1 << number for number in range(count)]  # bits of those that may not come later
        for at, one in enumerate(self.accesses):
            for other in self.accesses[at + 1 :]:
                first, second = self.numbers.get(one.inst, -1), self.numbers.get(other.inst, -1)
                found = 0 if first == second else self.dependences.directions(one, other)
                if found and min(first, second) < 0:
                    return []  # the loop writes what its own control reads
                if found & (EARLIER | SAME):
                    needs[second] |= 1 << first
                if found & LATER:
                    needs[first] |= 1 << second
        for via in range(count):
            needs = [bits | needs[via] if bits >> via & 1 else bits for bits in needs]
        groups: dict[int, list[Instruction]] = {}
        # Whatever a statement needs is a proper subset of its bits, and so a smaller number.
        for number in sorted(range(count), key=needs.__getitem__):
            groups.setdefault(needs[number], []).extend(self.statements[number])
        return list(groups.values())


def _split(function: Function, loop: Loop, parts: list[Code]) -> None:
    """The loop itself becomes the last part."""
    drop_iteration_hints(loop.header)
    code, entry = loop.instructions(), loop.entry
    merge = cast(Block, loop.header.merge_block())  # by now perhaps the next loop's preheader
    moved: dict[Instruction, Instruction] = {}
    for part in parts[:-1]:
        copy, between = Cloner(), function.new_block()
        copy.copies.update({loop.entry: entry, merge: between})
        function.blocks += copy.blocks(loop.blocks)
        redirect(entry, loop.header, copy.get_block(loop.header))
        jump(between, loop.header)
        entry = between
        for inst in code:
            if inst in part:
                moved[inst] = copy.get(inst)
            else:
                copy.get(inst).remove()
    rename_predecessors([loop.header], {loop.entry: entry})
    gone = {inst for inst in code if inst not in parts[-1]}
    for block in loop.blocks:
        _drop_notes(block, gone)
    for inst in code:
        if inst in gone and inst in moved:
            inst.replace_with(moved[inst])  # for its uses after the loop
        elif inst in gone:
            inst.remove()


def _drop_notes(block: Block, gone: Code) -> None:
    """Here they would show the final value from an earlier loop in every iteration."""
    if block.notes:
        block.notes = [note for note in block.notes if resolve(note.value) not in gone]

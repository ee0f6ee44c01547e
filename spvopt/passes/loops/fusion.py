"""Joining neighbouring loops that go round equally often."""

from __future__ import annotations

from spvopt.analysis.dependences import (
    LATER,
    Dependences,
    MemoryAccess,
    accesses_among,
    accesses_in,
)
from spvopt.analysis.flow import flow_of, incoming
from spvopt.analysis.induction import ExitTest, Induction, induction_of
from spvopt.analysis.locals import scan_locals
from spvopt.analysis.loops import Loop, complete_loops
from spvopt.analysis.uses import users_in
from spvopt.hints import Final, cast
from spvopt.ir.core import Block, Function, Instruction, resolve
from spvopt.passes.context import Context
from spvopt.passes.control.blocks import join_blocks
from spvopt.passes.control.edges import (
    add_preheader,
    jump,
    open_single_run,
    redirect,
    rename_predecessors,
)
from spvopt.passes.control.unreachable import prune
from spvopt.passes.loops.iterations import can_lay_out, has_continue
from spvopt.passes.loops.pressure import register_pressure
from spvopt.passes.loops.rewrites import drop_iteration_hints, has_loops
from spvopt.spec.opcodes import Op

_MOST_ROUNDS: Final = 16  # each halves a row of loops, or goes one level into a nest
_MOST_ACCESSES: Final = 256  # each pair of them is tested


def fuse_loops(function: Function, context: Context, most_registers: int) -> bool:
    """for (i...) a[i] = x;  for (j...) b[j] = a[j]  ->  for (i...) { a[i] = x; b[i] = a[i] }"""
    if not has_loops(function, context):
        return False
    for rounds in range(_MOST_ROUNDS):
        fusions = _find_fusions(function, context, most_registers)
        if not fusions:
            return rounds > 0
        for fusion in fusions:
            fusion.first.loop.entry = add_preheader(function, fusion.first.loop.header)
        seams = {block for fusion in fusions for block in fusion.apply(function, context)}
        function.settle()
        prune(context.module, function)
        _remove_unused(function, context, [inst for fusion in fusions for inst in fusion.spare])
        join_blocks(function, context, seams)
        function.settle()
    return True


def _find_fusions(function: Function, context: Context, most_registers: int) -> list[_Fusion]:
    flow, induction = flow_of(function), induction_of(function, context.effects)
    headers = dict.fromkeys(complete_loops(flow))
    found: list[_Fusion] = []
    end = 0
    for header in headers:
        between, following = _way_to_next_loop(header)
        if header.index < end or following not in headers:
            continue
        first = _half(Loop(flow, header), induction, context)
        second = _half(Loop(flow, following), induction, context)
        if first is None or second is None:
            continue
        fusion = _Fusion(first, between, second, induction)
        if fusion.is_legal(context) and fusion.pressure() <= most_registers:
            found.append(fusion)
            end = second.loop.merge.index + 1  # the merge block may be the next loop's way in
    return found


def _way_to_next_loop(header: Block) -> tuple[list[Block], Block]:
    """The straight code after a loop, and the header of the loop that it leads to, if any."""
    between: list[Block] = []
    block = cast(Block, header.merge_block())
    outer_continue = None if header.loop is None else header.loop.continue_block()
    while block.header is header.header and block is not outer_continue:
        if block.is_loop_header() and len(block.predecessors) == 2:
            return between, block
        if block.merge or block.phis or len(block.predecessors) > 1 or len(block.targets()) != 1:
            break
        between.append(block)
        block = block.successors[0]
    return [], Block()


class _Half:
    """A loop whose only exit is a test before all else, or after all else."""

    def __init__(self, loop: Loop, exit_test: ExitTest, accesses: list[MemoryAccess]) -> None:
        self.loop = loop
        self.exit_test = exit_test
        self.accesses = accesses
        self.tests_last = exit_test.block is loop.latch
        self.continues = has_continue(loop)
        # The blocks that run once more than the rest.
        self.top = [] if self.tests_last else list(dict.fromkeys([loop.header, exit_test.block]))

    def bare_test(self) -> None:
        """if (c) {} else break;  ->  a branch straight to the merge block"""
        loop, test, out = self.loop, self.exit_test.block, self.exit_test.way_out
        if test is not loop.header:
            test.merge = None
        if out is not loop.merge:
            redirect(test, out, loop.merge)
            rename_predecessors([loop.merge], {out: test})
            out.remove()


def _half(loop: Loop, induction: Induction, context: Context) -> _Half | None:
    exit_test, header = induction.exit_test(loop), loop.header
    if exit_test is None or not loop.has_one_way_out() or not _is_bare_test(loop, exit_test):
        return None
    test = exit_test.block
    tests_first = test is header or (
        header.successors == [test] and test.predecessors == [header] and not test.phis
    )
    if test is not loop.latch and (not tests_first or loop.continue_target in (header, test)):
        return None
    accesses = accesses_in(loop, context.effects)
    if accesses is None or len(accesses) > _MOST_ACCESSES or not can_lay_out(loop):
        return None
    return _Half(loop, exit_test, accesses)


def _is_bare_test(loop: Loop, exit_test: ExitTest) -> bool:
    """Whether it is a conditional break, or an `if` with nothing but a break in it."""
    out, on = exit_test.way_out, exit_test.way_on
    if out is not loop.merge and (out.phis or out.body or len(out.predecessors) > 1):
        return False
    if exit_test.block is loop.header or exit_test.block.merge is None:
        return True
    joined = exit_test.block.merge_block()
    return joined is on or (on.merge is None and on.successors == [joined])


class _Fusion:
    def __init__(
        self, first: _Half, between: list[Block], second: _Half, induction: Induction
    ) -> None:
        self.first = first
        self.between = between
        self.second = second
        self.induction = induction
        # The code between the loops moves ahead of both, or else behind both.
        self.ahead: list[Instruction] = []
        self.behind: dict[Instruction, None] = {}
        self.spare = [incoming(twin, second.loop.latch) for twin in self._twin_counters()]
        self.spare += [half.exit_test.block.terminator.args[0] for half in (first, second)]

    def is_legal(self, context: Context) -> bool:
        first, second = self.first, self.second
        if not self._counts_agree() or not self._clear_the_way(context):
            return False
        needed = second.loop.instructions() + second.loop.merge.phis
        if any(self._comes_late(arg) for inst in needed for arg in inst.args):
            return False
        dependences = Dependences(self.induction, first.loop, second.loop)
        for other in second.accesses:
            # What the second loop does before its test will precede the first one's body.
            overtakes = other.inst.block in second.top
            for one in first.accesses:
                found = dependences.directions(one, other)
                if found & LATER or (found and overtakes):
                    return False
        return True

    def _counts_agree(self) -> bool:
        one, other = self.first.exit_test, self.second.exit_test
        if self.first.tests_last != self.second.tests_last:
            return False
        if one.trip_count >= 0 or other.trip_count >= 0:
            return one.trip_count == other.trip_count
        mine, theirs = one.stays_while, other.stays_while
        if mine is None or theirs is None or mine.kind() != theirs.kind():
            return False
        return all(
            side.keeps_pace_with(self.first.loop.header, twin, self.second.loop.header)
            for side, twin in ((mine.left, theirs.left), (mine.right, theirs.right))
        )

    def _comes_late(self, value: Instruction) -> bool:
        return self.first.loop.defines(value) or value in self.behind

    def _clear_the_way(self, context: Context) -> bool:
        passed = self.first.accesses.copy()
        for inst in [inst for block in self.between for inst in block.body]:
            accesses = accesses_among([inst], context.effects)
            if accesses is None or len(passed) > 2 * _MOST_ACCESSES:
                return False
            if not any(map(self._comes_late, inst.args)) and not _conflict(accesses, passed):
                self.ahead.append(inst)
            elif _conflict(accesses, self.second.accesses):
                return False
            else:
                self.behind[inst] = None
                passed += accesses
        return True

    def _twin_counters(self) -> dict[Instruction, Instruction]:
        """For each counter of the second loop, one of the first that has the same values."""
        induction, headers = self.induction, (self.first.loop.header, self.second.loop.header)
        mine, theirs = ([p for p in header.phis if induction.is_counter(p)] for header in headers)
        return {
            twin: phi
            for twin in theirs
            for phi in mine[:_MOST_ACCESSES]
            if (phi.type, phi.decorations) == (twin.type, twin.decorations)
            and induction.form(phi).keeps_pace_with(headers[0], induction.form(twin), headers[1])
        }

    def pressure(self) -> int:
        first, second, twins = self.first.loop, self.second.loop, self._twin_counters()
        code = second.header.phis + first.instructions()
        code += second.instructions()[len(second.header.phis) :]
        return register_pressure(code) - len(twins)

    def apply(self, function: Function, context: Context) -> list[Block]:
        """Returns the blocks that may now be joined to the one before."""
        first, second = self.first.loop, self.second.loop
        header, out = first.header, function.new_block()
        self.first.bare_test()
        self.second.bare_test()
        for twin, phi in self._twin_counters().items():
            twin.replace_with(phi)
        self._move_code_between(out)
        rename_predecessors([header], {first.latch: second.latch})
        for phi in second.header.phis:
            phi.args[3 if phi.args[1] is second.latch else 1] = first.entry
            phi.block = header
        header.phis += second.header.phis
        second.header.phis, second.header.merge = [], None
        redirect(second.latch, second.header, header)
        start = self._join_at_ends(out) if self.first.tests_last else self._join_tests(out)
        if self.first.continues:
            self._keep_continues(function, context)
        jump(out, second.merge)
        rename_predecessors([second.merge], {self.second.exit_test.block: out})
        assert header.merge is not None
        header.merge.args = [out, second.continue_target]
        drop_iteration_hints(header)
        return [first.entry, start, first.continue_target, second.merge]

    def _move_code_between(self, out: Block) -> None:
        entry = self.first.loop.entry
        for inst in self.ahead:
            entry.append(inst)
        for inst in self.behind:
            out.append(inst)
        for block in self.between:
            for note in block.notes:
                place = out if self._comes_late(resolve(note.value)) else entry
                if note.before is None or note.before.block is not place:
                    note.before = place.terminator
                place.add_note(note)
            block.remove()

    def _join_at_ends(self, out: Block) -> Block:
        second = self.second.loop
        latch = self.first.loop.latch
        latch.end_with(Op.Branch, [second.header])
        redirect(second.latch, second.merge, out)
        return second.header

    def _join_tests(self, out: Block) -> Block:
        test, latch, body = (
            self.first.exit_test.block,
            self.first.loop.latch,
            self.second.exit_test.way_on,
        )
        for block in self.second.top:
            for inst in block.body:
                test.append(inst)
            for note in block.notes:
                test.add_note(note)
            block.remove()
        redirect(test, self.first.loop.merge, out)
        latch.end_with(Op.Branch, [body])
        rename_predecessors([body], {self.second.exit_test.block: latch})
        return body

    def _keep_continues(self, function: Function, context: Context) -> None:
        """In the first body, a `continue` must now lead on to the second."""
        loop, gate = self.first.loop, function.new_block()
        before = loop.header if self.first.tests_last else self.first.exit_test.block
        body = loop.header.successors[0] if self.first.tests_last else self.first.exit_test.way_on
        redirect(before, body, gate)
        rename_predecessors([body], {before: gate})
        open_single_run(context.module, gate, body, loop.continue_target)


def _conflict(some: list[MemoryAccess], others: list[MemoryAccess]) -> bool:
    return any(one.may_conflict(other) for one in some for other in others)


def _remove_unused(function: Function, context: Context, candidates: list[Instruction]) -> None:
    """The tests and counters that are left over, and unread variables that only mirror those."""
    spare = set(candidates)
    for local in scan_locals(function):
        stores = local.stores()
        is_unread = not local.escapes and not local.chains and stores == local.accesses
        if is_unread and any(store.args[1] in spare for store in stores):
            for store in stores:
                store.remove()
    function.settle()
    users = users_in(function.instructions())
    for inst in candidates:
        if (
            inst.block is not None
            and inst not in users
            and context.effects.is_function_of_operands(inst)
        ):
            inst.remove()
    function.settle()

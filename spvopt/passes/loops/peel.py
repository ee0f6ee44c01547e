"""Taking the first or last iterations out of a loop, so that branches in it are decided."""

from __future__ import annotations

from spvopt.analysis.induction import ExitTest, Induction, Outcome, solve
from spvopt.analysis.loops import Loop
from spvopt.ir.builder import Builder
from spvopt.ir.clone import Cloner
from spvopt.ir.core import Block, Function
from spvopt.passes.context import Context
from spvopt.passes.control.edges import funnel
from spvopt.passes.loops.iterations import Iterations, can_lay_out, has_continue, remove_loop
from spvopt.passes.loops.rewrites import (
    Rewrite,
    close_repetition,
    drop_iteration_hints,
    open_repetition,
    reenter,
    rewrite_loops,
)
from spvopt.spec.opcodes import Op


def peel_loops(function: Function, context: Context) -> bool:
    """for (i = 0; i < n; i++) { if (i == 0) A; B }  ->  if (0 < n) { A; B; for (i = 1; ...) B }"""

    def plan(loop: Loop, induction: Induction) -> Rewrite | None:
        exit_test = induction.exit_test(loop, context.permissions(function))
        if exit_test is None or not can_lay_out(loop):
            return None
        peeling = _Peeling(loop, exit_test, induction)
        peeling.choose(context.options.loop_peeling_threshold // loop.size())
        return peeling if peeling.growth else None

    return rewrite_loops(function, context, plan)


class _Peeling(Rewrite):
    def __init__(self, loop: Loop, exit_test: ExitTest, induction: Induction) -> None:
        super().__init__(loop, 0)
        self.exit_test = exit_test
        self.continues = has_continue(loop)
        self.head = self.tail = 0  # how many iterations go before the loop, and after it
        # Each branch that the iteration decides, with the iterations where it changes its way.
        self.branches: list[tuple[Block, Outcome, list[int]]] = []
        for block in loop.blocks:
            end = block.terminator
            if end.op != Op.BranchConditional or block is exit_test.block or not block.reachable:
                continue
            outcome, last = induction.outcome(end.args[0], loop), exit_test.last_run_of(block)
            if outcome is not None and last <= outcome.horizon and not _repeats_a_loop(block):
                self.branches.append((block, outcome, outcome.changes(last)))
        # A break from the shortened loop would have to skip the iterations after it.
        only_exit = len(loop.exits()) == 1 and (
            exit_test.way_out is loop.merge or len(exit_test.way_out.predecessors) == 1
        )
        self.counter = self._find_counter(induction) if only_exit else None

    def _find_counter(self, induction: Induction) -> tuple[int, int, int] | None:
        """A phi that can end the loop early: its place, its first value and its step."""
        header = self.loop.header
        for at, phi in enumerate(header.phis):
            form = induction.form(phi) if induction.is_counter(phi) else None
            if form is not None and form.is_known(header):
                _, period = solve(form.step(header), 0, form.width)
                if 0 <= self.exit_test.trip_count < period:
                    return at, form.constant, form.step(header)
        return None

    def choose(self, most: int) -> None:
        """Each branch asks for the shorter end, while the copies are at most `most`."""
        trip_count = self.exit_test.trip_count
        for _, _, changes in self.branches:
            if not changes:
                continue
            choices = [(max(self.head, changes[-1]), self.tail)]
            if self.counter is not None:
                choices.append((self.head, max(self.tail, trip_count + 1 - changes[0])))
            head, tail = min(choices, key=sum)
            # Something must be left for the loop.
            if head + tail <= most and head + tail <= self.exit_test.max_trip_count:
                self.head, self.tail = head, tail
        self.growth = (self.head + self.tail) * self.loop.size()

    def apply(self, function: Function, context: Context) -> list[Block]:
        loop = self.loop
        drop_iteration_hints(loop.header)
        row = Iterations(context.module, function, loop, self.continues)
        row.open_single_run()
        for iteration in range(self.head):
            self._decide(row, row.append(), iteration, iteration)
        if self.tail:
            self._end_early(row)
            return []
        self._decide(row, Cloner(), self.head, self.exit_test.max_trip_count)
        reenter(row)
        exits = [block for block in loop.blocks if loop.merge in block.targets()]
        assert loop.header.merge is not None
        loop.header.merge.args[0] = funnel(function, exits, loop.merge)
        return []

    def _end_early(self, row: Iterations) -> None:
        """A loop that tests at its end, and then the last iterations."""
        assert self.counter is not None and self.loop.header.merge is not None
        module, trip_count, (at, first, step) = row.module, self.exit_test.trip_count, self.counter
        stop, rest = trip_count + 1 - self.tail, row.function.new_block()
        header = open_repetition(row, rest, self.loop.header.merge.literals[0])
        self._decide(row, row.append(), self.head, stop - 1)
        latch, counter = close_repetition(row, header), row.carried[at]
        limit = module.constants.scalar(counter.type, first + step * stop)
        builder = Builder(module, latch, self.exit_test.block.terminator.location)
        goes_on = builder.emit(Op.INotEqual, module.types.boolean(), [counter, limit])
        latch.end_with(Op.BranchConditional, [goes_on, header, rest])
        row.end = rest
        for iteration in range(stop, trip_count + 1):
            self._decide(row, row.append(), iteration, iteration)
        row.end.end_with(Op.Unreachable, [])
        remove_loop(self.loop)

    def _decide(self, row: Iterations, copy: Cloner, first: int, last: int) -> None:
        """Fix the branches that go one way in all the iterations that a copy stands for."""
        exit_test = self.exit_test
        for block, outcome, changes in self.branches:
            if not any(first < change <= last for change in changes):
                row.decide(copy, block, outcome.at(first))
        if last < exit_test.trip_count or first == exit_test.trip_count:
            row.decide(
                copy, exit_test.block, exit_test.leaves_on == (first == exit_test.trip_count)
            )


def _repeats_a_loop(block: Block) -> bool:
    return any(target.index <= block.index for target in block.successors)

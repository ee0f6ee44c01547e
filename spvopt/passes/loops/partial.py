"""Unrolling loops by a factor."""

from __future__ import annotations

from spvopt.analysis.induction import ExitTest, Induction
from spvopt.analysis.loops import Loop
from spvopt.ir.core import Block, Function
from spvopt.passes.context import Context
from spvopt.passes.loops.iterations import Iterations, can_lay_out, has_continue, remove_loop
from spvopt.passes.loops.rewrites import Rewrite, close_repetition, open_repetition, rewrite_loops
from spvopt.spec.enums import LoopControl
from spvopt.spec.opcodes import Op


def unroll_partially(function: Function, context: Context, factor: int) -> bool:
    """for (i = 0; i < 6; i++) f(i)  ->  for (i = 0; i < 6; i += 2) { f(i); f(i + 1) }

    Where the count is known, only the copy that meets the end keeps the exit test, so iterations
    that are left over need no loop of their own. Otherwise each copy keeps it.
    """

    def plan(loop: Loop, induction: Induction) -> Rewrite | None:
        assert loop.header.merge is not None
        control = loop.header.merge.literals[0]
        marked = control & LoopControl.Unroll and not control & LoopControl.DontUnroll
        if factor == 1 or not marked or not can_lay_out(loop):
            return None
        exit_test = induction.exit_test(loop, context.permissions(function))
        return _Unrolling(
            loop, exit_test if exit_test is not None and exit_test.trip_count >= 0 else None, factor
        )

    return rewrite_loops(function, context, plan)


class _Unrolling(Rewrite):
    def __init__(self, loop: Loop, exit_test: ExitTest | None, factor: int) -> None:
        self.exit_test = exit_test
        self.repeats = exit_test is None or exit_test.trip_count > factor
        self.copies = factor if exit_test is None or self.repeats else exit_test.trip_count + 1
        self.continues = has_continue(loop)
        super().__init__(loop, (self.copies - 1) * loop.size())

    def apply(self, function: Function, context: Context) -> list[Block]:
        row = Iterations(context.module, function, self.loop, self.continues)
        if self.repeats:
            # The hint is now met; without this one, a driver would unroll the rest.
            header = open_repetition(row, self.loop.merge, LoopControl.DontUnroll)
            self._copy(row)
            close_repetition(row, header)
        else:
            row.open_single_run()
            self._copy(row)
            row.end.end_with(Op.Unreachable, [])
        remove_loop(self.loop)
        return []

    def _copy(self, row: Iterations) -> None:
        exit_test = self.exit_test
        for at in range(self.copies):
            copy = row.append()
            if exit_test is not None and at != exit_test.trip_count % self.copies:
                row.decide(copy, exit_test.block, not exit_test.leaves_on)
            elif exit_test is not None and not self.repeats:
                row.decide(copy, exit_test.block, exit_test.leaves_on)

"""Laying out a loop's iterations one after another."""

from __future__ import annotations

from spvopt.analysis.flow import incoming
from spvopt.analysis.loops import Loop
from spvopt.ir.clone import Cloner
from spvopt.ir.core import Block, Function
from spvopt.ir.module import Module
from spvopt.passes.control.edges import jump, open_single_run, redirect, take_over_role
from spvopt.passes.control.once import falls_into_continue
from spvopt.spec.opcodes import Op


def has_continue(loop: Loop) -> bool:
    return loop.continue_target is not loop.header and not falls_into_continue(loop.header)


def can_lay_out(loop: Loop) -> bool:
    """Whether an iteration is still structured once it is no loop of its own."""
    header = loop.header
    if len(header.successors) > 1 and loop.merge not in header.successors:
        return False
    # Each `continue` becomes a break from a switch, so it must not be inside another.
    sources = loop.continue_target.predecessors if has_continue(loop) else []
    return all(source is header or source.breakable is header for source in sources)


class Iterations:
    """Copies of a loop's blocks in a row. Values that outlive the loop must have been spilled.

    A break in a copy goes to the loop's merge block, so some loop around it must have that merge.
    """

    def __init__(self, module: Module, function: Function, loop: Loop, continues: bool) -> None:
        self.module = module
        self.function = function
        self.loop = loop
        self.continues = continues  # `has_continue`, from before any edit
        self.end = loop.entry  # where the next copy is attached
        self.carried = [incoming(phi, loop.entry) for phi in loop.header.phis]
        self._leaving = [(phi, phi.args.copy()) for phi in loop.merge.phis]

    def open_single_run(self) -> None:
        """Enter a loop that never repeats instead, which gives breaks their target."""
        function = self.function
        outer, never, self.end = function.new_block(), function.new_block(), function.new_block()
        outer.set_merge(Op.LoopMerge, [self.loop.merge, never])
        outer.end_with(Op.Branch, [self.end])
        jump(never, outer)
        redirect(self.loop.entry, self.loop.header, outer)
        take_over_role(self.loop.header, outer)

    def append(self) -> Cloner:
        """One more iteration."""
        loop, cloner = self.loop, Cloner()
        for phi, value in zip(loop.header.phis, self.carried, strict=True):
            cloner.copies[phi] = value
            phi.pass_non_uniform_to(value)
        self.function.blocks += cloner.blocks(loop.blocks)
        header, following = cloner.get_block(loop.header), self.function.new_block()
        header.merge = None
        redirect(cloner.get_block(loop.latch), header, following)
        if self.continues:
            open_single_run(self.module, self.end, header, cloner.get_block(loop.continue_target))
        else:
            jump(self.end, header)
        for phi, args in self._leaving:
            for at in range(0, len(args), 2):
                if args[at + 1] in loop.inside:
                    phi.args += [cloner.get(args[at]), cloner.get(args[at + 1])]
        # All at once, since one may take another's old value.
        self.carried = [cloner.get(incoming(phi, loop.latch)) for phi in loop.header.phis]
        self.end = following
        return cloner

    def decide(self, copy: Cloner, block: Block, outcome: bool) -> None:
        """Fix the condition of a block's branch in one copy."""
        copy.get_block(block).terminator.args[0] = self.module.constants.boolean(outcome)


def remove_loop(loop: Loop) -> None:
    for block in loop.blocks:
        for inst in block.phis + block.body:
            inst.remove()
        for source in block.predecessors:
            if source.index < 0:  # dead code after a break, which is no part of the loop
                source.merge = None
                source.end_with(Op.Unreachable, [])
        block.remove()

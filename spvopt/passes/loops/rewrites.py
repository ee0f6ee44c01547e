"""What the passes that copy a loop's control flow have in common."""

from __future__ import annotations

from collections.abc import Callable

from spvopt.analysis.flow import flow_of, incoming
from spvopt.analysis.induction import Induction, induction_of
from spvopt.analysis.loops import Loop, complete_loops
from spvopt.hints import Final
from spvopt.ir.core import Block, Function, Instruction, fresh_number
from spvopt.passes.context import Context
from spvopt.passes.control.blocks import join_blocks
from spvopt.passes.control.branches import fold_branches
from spvopt.passes.control.edges import add_preheader, funnel, jump
from spvopt.passes.control.once import dissolve_single_runs
from spvopt.passes.loops.iterations import Iterations
from spvopt.passes.loops.unroll import UNROLLING_BUDGET
from spvopt.passes.memory.ssa_repair import SSARepair
from spvopt.spec.enums import LoopControl
from spvopt.spec.opcodes import Op

_DEEPEST_NEST: Final = 16


class Rewrite:
    """A change to one loop. By the time it is made, `loop.entry` and `loop.merge` are the loop's
    own blocks, and `after` is an empty one that follows."""

    def __init__(self, loop: Loop, growth: int) -> None:
        self.loop = loop
        self.growth = growth  # in instructions
        self.after = loop.merge

    def prepare(self, context: Context) -> None:
        """Add code outside the loop, while its operands can still be named directly."""

    def apply(self, function: Function, context: Context) -> list[Block]:
        """Returns the headers of the loops that deserve another look."""
        raise NotImplementedError


Planner = Callable[[Loop, Induction], Rewrite | None]


def has_loops(function: Function, context: Context) -> bool:
    return any(b.is_loop_header() for b in function.blocks) and context.module.is_structured()


def rewrite_loops(function: Function, context: Context, plan: Planner, looks: int = 1) -> bool:
    """Offers each loop to `plan`, inner ones first, and what comes of it up to `looks` times."""
    if not has_loops(function, context):
        return False
    budget, changed = UNROLLING_BUDGET, False
    for headers in _by_height(function):
        for _ in range(looks):
            rewrites: list[Rewrite] = []
            for rewrite in _plans(function, context, plan, headers):
                if rewrite.growth > budget:
                    context.warn(
                        f"a loop stays: copying it would add over {UNROLLING_BUDGET:,} instructions"
                    )
                else:
                    budget -= rewrite.growth
                    rewrites.append(rewrite)
            if not rewrites:
                break
            headers = _apply_all(function, context, rewrites)
            changed = True
    return changed


def _by_height(function: Function) -> list[set[Block]]:
    """Loops of one height are never inside each other."""
    levels: list[set[Block]] = []
    heights: dict[Block | None, int] = {}
    for block in reversed(flow_of(function).order):
        if block.is_loop_header():
            height = heights.get(block, 0)
            heights[block.loop] = max(heights.get(block.loop, 0), height + 1)
            if height == len(levels):
                levels.append(set())
            levels[height].add(block)
    return levels[:_DEEPEST_NEST]


def _plans(
    function: Function, context: Context, plan: Planner, headers: set[Block]
) -> list[Rewrite]:
    flow, induction = flow_of(function), induction_of(function, context.effects)
    found = [plan(Loop(flow, h), induction) for h in complete_loops(flow) if h in headers]
    return [rewrite for rewrite in found if rewrite is not None]


def _apply_all(function: Function, context: Context, rewrites: list[Rewrite]) -> set[Block]:
    module, began = context.module, fresh_number()
    for rewrite in rewrites:
        _give_own_exit(function, rewrite)
    flow_of(function)
    for rewrite in rewrites:
        rewrite.loop.entry = add_preheader(function, rewrite.loop.header)
        rewrite.prepare(context)
    owners = {block: r for r in rewrites for block in [*r.loop.blocks, r.loop.merge]}
    repair = SSARepair(
        module, function, lambda home, use: owners.get(use) is not owners[home], set(owners)
    )
    headers = {header for rewrite in rewrites for header in rewrite.apply(function, context)}
    function.settle()
    function.control_changed()
    fold_branches(context.module, function, edges_changed=True)
    dissolve_single_runs(context.module, function)
    repair.restore()
    join_new_blocks(function, context, began)
    return headers


def _give_own_exit(function: Function, rewrite: Rewrite) -> None:
    loop = rewrite.loop
    rewrite.after = funnel(function, loop.exits(), loop.merge)
    loop.merge = funnel(
        function, [b for b in loop.blocks if rewrite.after in b.targets()], rewrite.after
    )
    assert loop.header.merge is not None
    loop.header.merge.args[0] = loop.merge


def join_new_blocks(function: Function, context: Context, since: int) -> None:
    join_blocks(function, context, {block for block in function.blocks if block.serial > since})
    function.settle()


def drop_iteration_hints(header: Block) -> None:
    """Counts of iterations and distances of dependences do not hold for a reshaped loop."""
    assert header.merge is not None
    kept = header.merge.literals[0] & (LoopControl.Unroll | LoopControl.DontUnroll)
    header.merge.literals = (kept,)


def open_repetition(row: Iterations, merge: Block, control: int) -> Block:
    """Begin a loop around the copies that `row` makes next. Returns its header."""
    function, old = row.function, row.loop.header
    header, latch, start = function.new_block(), function.new_block(), function.new_block()
    jump(row.end, header)
    for phi, value in zip(old.phis, row.carried, strict=True):
        new = header.add_phi(phi.type, [value, row.end])
        new.names, new.decorations, new.location = phi.names, phi.decorations, phi.location
    header.set_merge(Op.LoopMerge, [merge, latch], control)
    header.terminator = old.terminator  # for its location
    header.end_with(Op.Branch, [start])
    row.end, row.carried = start, header.phis.copy()
    return header


def close_repetition(row: Iterations, header: Block) -> Block:
    """Returns the latch, which so far always goes back."""
    latch = header.continue_block()
    assert latch is not None
    jump(row.end, latch)
    jump(latch, header)
    for phi, value in zip(header.phis, row.carried, strict=True):
        phi.args += [value, latch]
    return latch


def reenter(row: Iterations) -> None:
    """Go on from the last copy into the loop itself."""
    loop = row.loop
    jump(row.end, loop.header)
    for phi, value in zip(loop.header.phis, row.carried, strict=True):
        args: list[Instruction] = [value, row.end, incoming(phi, loop.latch), loop.latch]
        phi.args = args

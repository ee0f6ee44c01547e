"""Unrolling loops completely."""

from __future__ import annotations

from spvopt.analysis.calls import CallGraph
from spvopt.analysis.flow import contains, flow_of
from spvopt.analysis.induction import ExitTest, induction_of
from spvopt.analysis.loops import Loop, can_repeat
from spvopt.analysis.permissions import Permissions
from spvopt.analysis.simulation import constant_slice
from spvopt.hints import Final
from spvopt.ir.core import Block, Function, Instruction
from spvopt.ir.module import Module
from spvopt.passes.context import Context
from spvopt.passes.control.branches import fold_branches
from spvopt.passes.control.once import dissolve_single_runs
from spvopt.passes.legalize.legality import needs_legalizing
from spvopt.passes.loops.iterations import Iterations, can_lay_out, has_continue, remove_loop
from spvopt.passes.memory.ssa_repair import SSARepair
from spvopt.rules.images import has_variable_offset, offset_position
from spvopt.spec.classes import is_constant
from spvopt.spec.enums import LoopControl
from spvopt.spec.opcodes import Op

# Which loops to unroll.
MARKED: Final = 1  # those with the Unroll hint
SHRINKING: Final = 2  # those that get no longer
ILLEGAL: Final = 4  # those whose counter is a texel offset, and marked ones that pick a resource

UNROLLING_BUDGET: Final = 200_000  # instructions that one run may add to a function
_MOST_TRIPS: Final = 4096
_MOST_UNMARKED_TRIPS: Final = 16
_MOST_OFFSETS: Final = 64  # no device has a wider range
_DEEPEST_NEST: Final = 16


class _Plan:
    def __init__(self, loop: Loop, test: ExitTest) -> None:
        self.loop = loop
        self.test = test
        self.has_continue = has_continue(loop)


class _Budget:
    def __init__(self) -> None:
        self.left = UNROLLING_BUDGET
        self.copies = 1  # how often the function's code counts
        self.fell_short = False

    def spend(self, growth: int) -> bool:
        if growth * self.copies > self.left:
            self.fell_short = True
            return False
        self.left -= growth * self.copies
        return True


def unroll_loops(function: Function, context: Context, which: int = MARKED) -> bool:
    """for (i = 0; i < 2; i++) f(i)  ->  f(0); f(1)"""
    budget = _Budget()
    changed = _unroll_within(function, context, which, budget)
    if budget.fell_short:
        context.warn(f"a loop stays: unrolling would add over {UNROLLING_BUDGET:,} instructions")
    return changed


def unroll_before_inlining(module: Module, context: Context) -> bool:
    """One budget covers all the copies that inlining will make. Other loops wait until then."""
    budget = _Budget()
    changed = False
    for function, copies in CallGraph(module).copies().items():
        budget.copies = copies
        changed |= _unroll_within(function, context, MARKED | SHRINKING, budget)
    return changed


def _unroll_within(function: Function, context: Context, which: int, budget: _Budget) -> bool:
    """Outer loops go first, since an inner one's count may depend on their counters."""
    module = context.module
    if not module.is_structured() or not any(block.is_loop_header() for block in function.blocks):
        return False
    changed = False
    for _ in range(_DEEPEST_NEST):
        plans: dict[Block, _Plan] = {}
        end = 0
        for loop in flow_of(function).order:
            if loop.index < end or not loop.is_loop_header():
                continue
            plan = _plan(function, loop, context, which)
            if plan is not None and budget.spend(plan.test.trip_count * plan.loop.size()):
                plans[loop] = plan
                end = plan.loop.merge.index + 1  # the merge block may be the next loop's way in
        if not plans:
            break
        _unroll_all(function, context, plans)
        changed = True
    if changed:
        dissolve_single_runs(module, function)  # once for all levels, as it walks the function
    return changed


def _plan(function: Function, header: Block, context: Context, which: int) -> _Plan | None:
    assert header.merge is not None
    control = header.merge.literals[0]
    marked = bool(control & LoopControl.Unroll)
    if control & LoopControl.DontUnroll or not (marked or which & (SHRINKING | ILLEGAL)):
        return None
    if len(header.predecessors) != 2 or not can_repeat(header):
        return None
    loop, permissions = Loop(flow_of(function), header), context.permissions(function)
    counts_offsets = bool(which & ILLEGAL) and _counts_texel_offsets(loop)
    most = _MOST_OFFSETS if counts_offsets else _most_trips_to_shrink(loop.blocks)
    most = _MOST_TRIPS if marked else most
    test = induction_of(function, context.effects).exit_test(loop, permissions, most)
    if test is None or not 0 <= test.trip_count <= most or not can_lay_out(loop):
        return None
    plan = _Plan(loop, test)
    if counts_offsets or (marked and which & MARKED):
        return plan
    if marked and which & ILLEGAL and any(needs_legalizing(inst) for inst in loop.instructions()):
        return plan
    return plan if which & SHRINKING and _shrinks(plan, permissions) else None


def _counts_texel_offsets(loop: Loop) -> bool:
    pending = [
        inst.args[offset_position(inst)]
        for block in loop.blocks
        for inst in block.body
        if has_variable_offset(inst)
    ]
    seen: set[Instruction] = set()
    while pending:
        value = pending.pop()
        if value.op == Op.Phi and value.block is loop.header:
            return True
        if value.block in loop.inside and value not in seen:
            seen.add(value)
            pending += value.args
    return False


def _most_trips_to_shrink(blocks: list[Block]) -> int:
    """A long body shrinks only if it runs once."""
    return _MOST_UNMARKED_TRIPS if sum([len(block.body) for block in blocks]) <= 32 else 1


def _shrinks(plan: _Plan, permissions: Permissions) -> bool:
    """Counts the instructions that stay once the counters are constants."""
    condition = plan.test.block.terminator.args[0]
    known = set(constant_slice(condition, plan.loop, permissions) or [condition])
    rolled = before_test = after_test = 0
    for block in plan.loop.blocks:
        rolled += len(block.phis) + len(block.body) + 2 + (block.merge is not None)
        staying = 0
        if (
            block is not plan.loop.header
            and block is not plan.test.block
            and len(block.successors) > 1
        ):
            staying = 3
        if block is not plan.loop.header and (block.header is not plan.loop.header or block.phis):
            staying += 2 + len(block.phis)
        for inst in block.body:
            fixed = all(arg in known or is_constant(arg.op) for arg in inst.args)
            if (fixed and inst.args) or inst is condition:
                known.add(inst)
            else:
                staying += 1
        if block.index <= plan.test.block.index:
            before_test += staying
        else:
            after_test += staying
    trip_count = plan.test.trip_count
    return (trip_count + 1) * before_test + trip_count * after_test <= rolled


def _unroll_all(function: Function, context: Context, plans: dict[Block, _Plan]) -> None:
    module = context.module
    loop_of = {block: loop for loop, plan in plans.items() for block in plan.loop.blocks}
    repair = SSARepair(
        module, function, lambda home, use: not contains(loop_of[home], use), set(loop_of)
    )
    for plan in plans.values():
        _unroll(module, function, plan)
    function.settle()
    function.control_changed()
    fold_branches(module, function, edges_changed=True)
    repair.restore()


def _unroll(module: Module, function: Function, plan: _Plan) -> None:
    row, test = Iterations(module, function, plan.loop, plan.has_continue), plan.test
    row.open_single_run()
    for iteration in range(test.trip_count + 1):
        row.decide(row.append(), test.block, (iteration == test.trip_count) == test.leaves_on)
    row.end.end_with(Op.Unreachable, [])
    remove_loop(plan.loop)

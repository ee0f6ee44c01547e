"""Unrolling loops completely."""

from __future__ import annotations

from spvopt.analysis.flow import contains, flow_of
from spvopt.analysis.induction import ExitTest, induction_of
from spvopt.analysis.locals import scan_locals
from spvopt.analysis.loops import Loop, can_repeat, exit_tests, is_marked_unroll
from spvopt.analysis.permissions import Permissions
from spvopt.analysis.simulation import constant_slice
from spvopt.evaluate.operations import can_evaluate
from spvopt.hints import Final, cast
from spvopt.ir.core import Block, Function, Instruction, block_of
from spvopt.ir.module import Module
from spvopt.ir.types import OWN_MEMORY, storage_of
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
INDEXING: Final = 8  # marked ones whose counter indexes a local, within --unroll-limit

UNROLLING_BUDGET: Final = 200_000  # instructions that one run may add to a function
_MOST_TRIPS: Final = 4096
_MOST_UNMARKED_TRIPS: Final = 16
_MOST_OFFSETS: Final = 64  # no device has a wider range
_DEEPEST_NEST: Final = 16
_GUESSED_TRIPS: Final = 32  # of a marked inner loop, whose count unrolling may reveal


class _Plan:
    def __init__(self, loop: Loop, test: ExitTest) -> None:
        self.loop = loop
        self.test = test
        self.has_continue = has_continue(loop)
        self.is_optional = False  # the driver can unroll it as well
        self.size = test.trip_count * loop.size()  # with the planned loops inside it unrolled too


def unroll_loops(function: Function, context: Context, which: int = MARKED) -> bool:
    """for (i = 0; i < 2; i++) f(i)  ->  f(0); f(1)

    Outer loops go first, since an inner one's count may depend on their counters.
    """
    module = context.module
    if not module.is_structured() or not any(block.is_loop_header() for block in function.blocks):
        return False
    changed, budget = False, UNROLLING_BUDGET
    for _ in range(_DEEPEST_NEST):
        chosen: dict[Block, _Plan] = {}
        end = refused_end = 0
        for header, plan in _plans(function, context, which).items():
            if header.index < end or (plan.is_optional and header.index < refused_end):
                continue
            after = plan.loop.merge.index + 1  # the merge block may be the next loop's way in
            if plan.is_optional and plan.size > min(budget, context.options.unroll_limit):
                refused_end = after
                continue
            end = after
            if plan.size <= budget:
                budget -= plan.test.trip_count * plan.loop.size()
                chosen[header] = plan
            else:
                context.warn(
                    f"a loop stays: unrolling would add over {UNROLLING_BUDGET:,} instructions"
                )
        if not chosen:
            break
        _unroll_all(function, context, chosen)
        changed = True
    if changed:
        dissolve_single_runs(module, function)  # once for all levels, as it walks the function
    return changed


def _plans(function: Function, context: Context, which: int) -> dict[Block, _Plan]:
    """For each loop that is wanted and has a count, outer ones first."""
    headers = [block for block in flow_of(function).order if block.is_loop_header()]
    plans: dict[Block, _Plan] = {}
    optional: dict[Block, _Plan] = {}
    for header in headers:
        plan = _plan(function, header, context, which)
        if plan is not None:
            (optional if plan.is_optional else plans)[header] = plan
    if optional:
        for header in _indexing_loops(function, set(optional) | set(plans)):
            plans[header] = plans.get(header) or optional[header]
    for header in reversed(headers):
        outer = header.loop
        while outer is not None and outer not in plans:
            outer = outer.loop
        if outer is None:
            continue
        growth = 0
        if header in plans:
            growth = plans[header].size - plans[header].loop.size()
        elif plans[outer].is_optional and header not in optional and is_marked_unroll(header):
            growth = _GUESSED_TRIPS * Loop(flow_of(function), header).size()
        plans[outer].size += plans[outer].test.trip_count * growth
    return {header: plans[header] for header in headers if header in plans}


def _indexing_loops(function: Function, countable: set[Block]) -> set[Block]:
    """Those that must be unrolled for some local to have only constant indexes."""
    wanted: set[Block] = set()
    for local in scan_locals(function):
        pending = [index for chain in local.chains for index in chain.args[1:]]
        seen: set[Instruction] = set()
        loops: set[Block] = set()
        resolves = not local.escapes
        while pending and resolves:
            value = pending.pop()
            if value in seen or is_constant(value.op):
                continue
            seen.add(value)
            if value.op == Op.Phi and value.block in countable:
                loops.add(block_of(value))
                pending += value.args[::2]
            else:
                resolves = value.block is not None and can_evaluate(value.op)
                pending += value.args
        if resolves:
            wanted |= loops
    return wanted


def _plan(function: Function, header: Block, context: Context, which: int) -> _Plan | None:
    assert header.merge is not None
    control = header.merge.literals[0]
    marked = is_marked_unroll(header)
    if control & LoopControl.DontUnroll or not (marked or which & (SHRINKING | ILLEGAL)):
        return None
    if len(header.predecessors) != 2 or not can_repeat(header):
        return None
    loop, permissions = Loop(flow_of(function), header), context.permissions(function)
    counts_offsets = bool(which & ILLEGAL) and _decides(loop, _texel_offsets(loop))
    most = _MOST_OFFSETS if counts_offsets else _most_trips_to_shrink(loop.blocks)
    most = _MOST_TRIPS if marked else most
    test = induction_of(function, context.effects).exit_test(loop, permissions, most)
    if test is None or not 0 <= test.trip_count <= most or not can_lay_out(loop):
        return None
    plan = _Plan(loop, test)
    if counts_offsets or (marked and which & MARKED):
        return plan
    if marked and which & ILLEGAL:
        illegal = [inst for inst in loop.instructions() if needs_legalizing(inst)]
        if _decides(loop, [inst for inst in illegal if not has_variable_offset(inst)]):
            return plan
    if which & SHRINKING and _shrinks(plan, permissions):
        return plan
    plan.is_optional = True
    return plan if marked and which & INDEXING else None


def _texel_offsets(loop: Loop) -> list[Instruction]:
    code = [inst for block in loop.blocks for inst in block.body]
    return [inst.args[offset_position(inst)] for inst in code if has_variable_offset(inst)]


def _decides(loop: Loop, values: list[Instruction]) -> bool:
    """Whether its iteration may decide any of them, if only by an inner loop's count."""
    pending = values.copy()
    seen: set[Instruction] = set()
    while pending:
        value = pending.pop()
        if value.block not in loop.inside or value in seen:
            continue
        seen.add(value)
        home = block_of(value)
        if value.op == Op.Phi and home is loop.header:
            return True
        if value.op == Op.Load and storage_of(value.args[0].type) in OWN_MEMORY:
            return True
        pending += value.args
        if value.op == Op.Phi:
            tests = [test for test, _ in exit_tests(home)] if home.is_loop_header() else []
            pending += [fork.terminator for fork in tests or [cast(Block, home.dominator)]]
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
            if (fixed and can_evaluate(inst.op)) or inst is condition:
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

"""Branches whose outcome is known."""

from __future__ import annotations

from spvopt.analysis.flow import flow_of
from spvopt.hints import cast
from spvopt.ir.constants import scalar_value
from spvopt.ir.core import Block, Function, Instruction
from spvopt.ir.module import Module
from spvopt.ir.operands import switch_cases
from spvopt.passes.context import Context
from spvopt.passes.control.edges import jump
from spvopt.passes.control.once import dissolve_single_runs, hand_down_merges
from spvopt.passes.control.unreachable import prune
from spvopt.spec.opcodes import Op


def eliminate_dead_branches(function: Function, context: Context) -> bool:
    """if (true) A else B  ->  A, and likewise for switches and for loops that run once."""
    changed = fold_branches(context.module, function, edges_changed=False)
    return dissolve_single_runs(context.module, function) or changed


def fold_branches(module: Module, function: Function, edges_changed: bool) -> bool:
    folded = False
    opened: list[Block] = []
    for block in flow_of(function).order:
        target = only_target(block)
        if target is None or not block.reachable:
            continue
        terminator = block.terminator
        if (
            terminator.op == Op.Switch
            and block.merge is not None
            and target is not block.merge.args[0]
        ):
            # Breaks may still need the construct; `dissolve_single_runs` knows.
            if len(terminator.args) == 2:
                continue
            block.end_with(Op.Switch, [terminator.args[0], target])
        elif block.merge is None:
            jump(block, target)
        else:
            block.end_with(Op.Branch, [target])
            if not block.is_loop_header():
                opened.append(block)
        folded = True
    if opened:
        function.control_changed()
        hand_down_merges(function, opened)
    return prune(module, function, edges_changed=folded or edges_changed) or folded


def only_target(block: Block) -> Block | None:
    """Where a conditional branch or a switch always goes, if its other edges can be dropped."""
    terminator = block.terminator
    if terminator.op not in (Op.BranchConditional, Op.Switch):
        return None
    target = known_target(terminator, _known_condition(terminator.args[0]))
    if target is not None and terminator.op == Op.BranchConditional:
        for other in block.successors:
            if other is not target and other.index <= block.index and other.is_loop_header():
                return None  # a loop keeps its back edge for as long as it is a loop
    return target


def known_target(terminator: Instruction, condition: int) -> Block | None:
    """Where it goes if its condition or selector has these bits, or -1 for any bits."""
    args = terminator.args
    if condition < 0:
        for target in args[2:]:
            if target is not args[1]:
                return None
        return cast(Block, args[1])
    if terminator.op == Op.BranchConditional:
        return cast(Block, args[1 if condition else 2])
    cases = switch_cases(terminator)
    return cast(Block, args[cases.index(condition) + 2 if condition in cases else 1])


def _known_condition(value: Instruction) -> int:
    if value.op == Op.LogicalNot and scalar_value(value.args[0]) >= 0:
        return 1 - scalar_value(value.args[0])
    return scalar_value(value)

"""Constructs that run exactly once, and exist only so that code can break out of them."""

from __future__ import annotations

from spvopt.analysis.flow import back_edge_block, contains, flow_of
from spvopt.hints import Final, cast
from spvopt.ir.constants import scalar_value
from spvopt.ir.core import Block, Function
from spvopt.ir.module import Module
from spvopt.passes.context import Context
from spvopt.passes.control.breaks import remove_breaks
from spvopt.passes.control.edges import jump, open_single_run, split_block
from spvopt.passes.control.unreachable import prune
from spvopt.passes.memory.ssa_repair import repair_dominance
from spvopt.spec.opcodes import Op

_MOST_ROUNDS: Final = 8


def hand_down_merges(function: Function, headers: list[Block]) -> None:
    """These selections now end in a plain branch. An early exit inside inherits the merge."""
    flow_of(function)
    for header in headers:
        merge = cast(Block, header.merge_block())
        for source in merge.predecessors:
            forks = source.merge is None and len(source.successors) > 1
            if forks and source.reachable and contains(header, source):
                source.set_merge(Op.SelectionMerge, [merge])
                break
        header.merge = None


def has_single_run(module: Module) -> bool:
    for function in module.functions:
        for block in function.blocks:
            if block.merge is not None and _is_single_switch(block):
                return True
    return False


def _is_single_switch(header: Block) -> bool:
    return header.terminator.op == Op.Switch and len(header.terminator.args) == 2


def remove_single_runs(function: Function, context: Context) -> bool:
    """Even those that take flags to dissolve: fxc and some mobile drivers fail on them."""
    changed = False
    while dissolve_single_runs(context.module, function, with_flags=True):
        changed = True
    return changed


def dissolve_single_runs(module: Module, function: Function, with_flags: bool = False) -> bool:
    """do { A } while (false)  ->  A;   switch (0) { A; if (c) break; B }  ->  A; if (!c) B"""
    if not module.is_structured():
        return False
    for rounds in range(_MOST_ROUNDS):
        changed = False
        # An edit outdates what is known of the blocks in its construct, so outer ones wait a round.
        edited = len(function.blocks)
        for header in reversed(flow_of(function).order):
            merge = header.merge_block()
            if merge is None or not header.reachable:
                continue
            if header.is_loop_header():
                done = merge.index <= edited and _loop_to_switch(module, function, header, merge)
            else:
                done = _is_single_switch(header) and remove_breaks(
                    module, function, header, edited, with_flags
                )
            if done:
                changed = True
                edited = header.index
        if not changed:
            return rounds > 0
        prune(module, function)
        if with_flags:
            repair_dominance(module, function)
    return True


def _loop_to_switch(module: Module, function: Function, header: Block, merge: Block) -> bool:
    latch, continue_target = back_edge_block(header), header.continue_block()
    if latch is None or continue_target is None:
        return False
    if continue_target.reachable:
        end = latch.terminator
        if end.op != Op.BranchConditional or scalar_value(end.args[0]) < 0:
            return False
        if end.args[2 - scalar_value(end.args[0])] is not merge:
            return False
        if continue_target is not header and not falls_into_continue(header):
            return False
    for source in merge.predecessors:
        if source is not header and source.breakable is not header and contains(header, source):
            return False  # it leaves a switch and the loop at once, which only a loop allows
    if continue_target.reachable:
        jump(latch, merge)
    elif len(header.successors) > 1 and merge not in header.successors:
        return False
    header.merge = None
    body = header.targets()[0]
    if header.terminator.op != Op.Branch:
        body = split_block(function, header, len(header.body))
    open_single_run(module, header, body, merge)
    return True


def falls_into_continue(loop: Block) -> bool:
    """Whether only the end of the body leads to the continue target: there is no `continue`."""
    sources = cast(Block, loop.continue_block()).predecessors
    if len(sources) != 1:
        return False
    last = sources[0]
    if last is not loop and (last.header is not loop or last.merge is not None):
        return False
    return len(last.successors) == 1 or loop.merge_block() in last.successors

"""Constructs that run exactly once, and exist only so that code can break out of them."""

from __future__ import annotations

from spvopt.analysis.flow import back_edge_block, contains, flow_of
from spvopt.hints import Final, cast
from spvopt.ir.constants import scalar_value
from spvopt.ir.core import Block, Function
from spvopt.ir.module import Module
from spvopt.passes.control.edges import funnel, jump, split_block
from spvopt.passes.control.unreachable import prune
from spvopt.spec.opcodes import Op

# Each early exit that becomes an else costs a merge block and a level of nesting.
_MOST_EXITS_TO_NEST: Final = 3
_MOST_ROUNDS: Final = 8


def open_single_run(module: Module, header: Block, body: Block, merge: Block) -> None:
    """End `header` with  switch (0) { default: body } merge."""
    header.end_with(Op.Switch, [module.constants.uint(0), body])
    header.set_merge(Op.SelectionMerge, [merge])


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


def dissolve_single_runs(module: Module, function: Function) -> bool:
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
                single = header.terminator.op == Op.Switch and len(header.terminator.args) == 2
                done = single and _switch_to_ifs(function, header, merge, edited)
            if done:
                changed = True
                edited = header.index
        if not changed:
            return rounds > 0
        prune(module, function)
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


def _switch_to_ifs(function: Function, header: Block, merge: Block, edited: int) -> bool:
    exits = [source for source in merge.predecessors if contains(header, source)]
    forks = _forks_before(header, exits)
    if forks is None or (forks and merge.index >= edited):
        return False
    jump(header, cast(Block, header.terminator.args[1]))
    # Each fork takes in all the code after it, up to a merge block of its own.
    gates: dict[Block, Block] = {source: source for source in exits}
    for fork in forks:
        inside = [gate for gate, origin in gates.items() if fork.dominates(origin)]
        for gate in inside:
            del gates[gate]
        outermost = fork is forks[-1] and not gates and not merge.is_loop_header()
        gate = merge if outermost else funnel(function, inside, merge)
        gates[gate] = fork
        if fork.merge is None:
            fork.set_merge(Op.SelectionMerge, [gate])
        else:
            fork.merge.args[0] = gate
    return True


def _forks_before(header: Block, exits: list[Block]) -> list[Block] | None:
    """The ifs that decide on an early exit, last first; None if they cannot be nested."""
    forks: dict[Block, None] = {}
    for source in exits:
        if source is header:
            continue
        if not source.reachable:
            return None
        fork = source if len(source.successors) > 1 or source.merge is not None else source.header
        while fork is not header:
            if fork is None or not _has_one_way_on(fork):
                return None
            forks[fork] = None
            if len(forks) > _MOST_EXITS_TO_NEST:
                return None
            fork = fork.header
    return sorted(forks, key=lambda fork: -fork.index)


def _has_one_way_on(fork: Block) -> bool:
    """Whether the code after an if is reached from one place at most, and so can move into it."""
    if fork.terminator.op != Op.BranchConditional or fork.is_loop_header():
        return False
    merge = fork.merge_block()
    if merge is None or not merge.predecessors:
        return True
    last = merge.predecessors[0]
    return len(merge.predecessors) == 1 and (last is fork or len(last.successors) == 1)

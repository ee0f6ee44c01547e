"""Turning the breaks from a `switch (0)` into ifs."""

from __future__ import annotations

from spvopt.analysis.flow import MOST_NESTING, contains, nesting_depth
from spvopt.hints import Final, cast
from spvopt.ir.core import Block, Function, Instruction
from spvopt.ir.module import Module
from spvopt.passes.control.edges import (
    funnel,
    jump,
    open_single_run,
    redirect,
    rename_predecessors,
    split_block,
)
from spvopt.spec.opcodes import Op

# Each break that becomes an else costs a merge block and a level of nesting.
_FEW_FORKS: Final = 3
_LONGEST_NEST: Final = 24  # fxc takes 64 levels in all


def remove_breaks(
    module: Module, function: Function, header: Block, edited: int, with_flags: bool
) -> bool:
    """One step towards a plain sequence. Blocks from index `edited` on have changed this round.

    `with_flags` takes any shape, and the caller must then repair dominance.
    """
    merge = cast(Block, header.merge_block())
    exits = _exits_of(header)
    forks = _forks_before(header, exits, len(function.blocks) if with_flags else _FEW_FORKS)
    if forks is None or (forks and merge.index >= edited):
        return False
    tangled = [fork for fork in forks if not _has_one_way_on(fork)]
    if tangled and not with_flags:
        return False
    outermost = [fork for fork in reversed(forks) if fork.header is header]
    if len(outermost) > _LONGEST_NEST:
        _cut(module, function, header, exits, outermost[_LONGEST_NEST :: _LONGEST_NEST - 1])
        return True
    if with_flags and nesting_depth(header) + len(forks) >= MOST_NESTING:
        return False
    if tangled:
        return _untangle(module, function, tangled, exits, merge)
    jump(header, cast(Block, header.terminator.args[1]))
    _nest(function, forks, {source: source for source in exits}, merge, may_share=True)
    return True


def _exits_of(header: Block) -> list[Block]:
    merge = cast(Block, header.merge_block())
    return [source for source in merge.predecessors if contains(header, source)]


def _forks_before(header: Block, exits: list[Block], most: int) -> list[Block] | None:
    """The ifs that decide on an early exit, last first; None if they cannot be nested."""
    forks: dict[Block, None] = {}
    for source in exits:
        if source is header:
            continue
        if not source.reachable:
            return None
        fork = source if len(source.successors) > 1 or source.merge is not None else source.header
        while fork is not header and fork not in forks:
            if fork is None or fork.terminator.op != Op.BranchConditional:
                return None
            if fork.is_loop_header() or len(forks) == most:
                return None
            forks[fork] = None
            fork = fork.header
    return sorted(forks, key=lambda fork: -fork.index)


def _has_one_way_on(fork: Block) -> bool:
    """Whether the code after an if is reached from one place at most, and so can move into it."""
    merge = fork.merge_block()
    if merge is None or not merge.predecessors:
        return True
    last = merge.predecessors[0]
    return len(merge.predecessors) == 1 and (last is fork or len(last.successors) == 1)


def _nest(
    function: Function, forks: list[Block], exits: dict[Block, Block], merge: Block, may_share: bool
) -> None:
    """Each fork takes in all the code after it, up to a merge block of its own.

    `exits` gives each block that goes to `merge` the old block whose dominators it has.
    """
    for fork in forks:
        inside = [gate for gate, origin in exits.items() if fork.dominates(origin)]
        for gate in inside:
            del exits[gate]
        shares = may_share and fork is forks[-1] and not exits and not merge.is_loop_header()
        gate = merge if shares else funnel(function, inside, merge)
        exits[gate] = fork
        if fork.merge is None:
            fork.set_merge(Op.SelectionMerge, [gate])
        else:
            fork.merge.args[0] = gate


def _untangle(
    module: Module, function: Function, tangled: list[Block], exits: list[Block], merge: Block
) -> bool:
    """if (a) { if (b) break; X }  ->  if (a) { f = b; if (!b) X }  if (f) break;"""
    edited = len(function.blocks) * 2
    changed = False
    for fork in tangled:
        onward = cast(Block, fork.merge_block())
        if onward.index > edited:
            continue  # an if inside it went first
        breaks = [source for source in exits if contains(fork, source)]
        ordinary = _exits_of(fork)
        inner = _forks_before(fork, breaks + ordinary, len(function.blocks))
        if inner is None or not all(_has_one_way_on(one) for one in inner):
            continue
        origins = {source: source for source in breaks}
        for at, source in enumerate(ordinary):
            if source in origins:  # a phi cannot tell two edges from one block apart
                ordinary[at] = funnel(function, [source], onward)
            origins[ordinary[at]] = source
        gate = _join_with_flag(module, function, breaks, merge, ordinary, onward)
        cast(Instruction, fork.merge).args[0] = gate
        _nest(function, inner, origins, gate, may_share=False)
        edited, changed = fork.index, True
    return changed


def _cut(
    module: Module, function: Function, header: Block, exits: list[Block], places: list[Block]
) -> None:
    """switch (0) { A; B }  ->  switch (0) { A }  switch (0) { if (f) break; B }"""
    merge = cast(Block, header.merge_block())
    waiting = sorted(exits, key=lambda source: -source.index)
    breaks: list[Block] = []
    for place in places:
        while waiting[-1].index < place.index:
            breaks.append(waiting.pop())
        rest = split_block(function, place, len(place.body))
        gate = _join_with_flag(module, function, breaks, merge, [place], rest)
        breaks = [split_block(function, gate, 0)]
        cast(Instruction, header.merge).args[0] = gate
        open_single_run(module, gate, breaks[0], merge)
        header = gate
        if waiting[-1] is place:
            waiting.pop()
            breaks.append(rest)


def _join_with_flag(
    module: Module,
    function: Function,
    breaks: list[Block],
    merge: Block,
    ordinary: list[Block],
    onward: Block,
) -> Block:
    """A new block that both kinds of edges go through, and that tells them apart again."""
    constants = module.constants
    gate, broken = funnel(function, ordinary, onward), funnel(function, breaks, merge)
    for phis, others in ((gate.phis, breaks), (broken.phis, ordinary)):
        for phi in phis:
            phi.block = gate
            for source in others:
                phi.args += [constants.undef(phi.type), source]
    gate.phis, broken.phis = gate.phis + broken.phis, []
    rename_predecessors([merge], {broken: gate})
    broken.remove()
    flags: list[Instruction] = []
    for source in ordinary:
        flags += [constants.boolean(False), source]
    for source in breaks:
        redirect(source, broken, gate)
        flags += [constants.boolean(True), source]
    has_left = gate.add_phi(module.types.boolean(), flags)
    gate.end_with(Op.BranchConditional, [has_left, merge, onward])
    return gate

"""Reductions of control flow. `Draft.reroute` clears up after them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import cast

from spvopt.analysis.flow import back_edge_block, contains, flow_of, incoming
from spvopt.analysis.uses import users_in
from spvopt.ir.core import Block, Function, Instruction
from spvopt.ir.operands import words_in
from spvopt.passes.control.blocks import join_blocks
from spvopt.passes.control.edges import jump, open_single_run, redirect, split_block
from spvopt.passes.control.once import falls_into_continue, hand_down_merges
from spvopt.reduce.draft import Draft, Opportunity
from spvopt.spec.opcodes import Op


def skip_constructs(draft: Draft) -> Iterator[Opportunity]:
    """A; if (c) B else C; D  ->  A; D, and likewise for loops and switches."""

    def skip(function: Function, header: Block) -> None:
        draft.reroute(function)
        jump(header, cast(Block, header.merge_block()))

    for function, block in _blocks(draft):
        if block.merge is not None and not _is_latch(block):
            yield Opportunity(partial(skip, function, block))


def return_early(draft: Draft) -> Iterator[Opportunity]:
    """A; B  ->  A; return, which removes all the blocks that A dominates. Loops stay whole."""

    def cut(function: Function, block: Block) -> None:
        draft.reroute(function)
        draft.return_from(function, block)

    for function, block in _blocks(draft):
        if block.successors and block.loop is None:
            yield Opportunity(partial(cut, function, block))


def take_one_arm(arm: int, draft: Draft) -> Iterator[Opportunity]:
    """if (c) A else B  ->  A, for the first or the last arm. A switch keeps one case."""
    opened: dict[Function, list[Block]] = {}

    def hand_down() -> None:
        for function, headers in opened.items():
            function.control_changed()
            hand_down_merges(function, headers)

    def take(function: Function, block: Block, target: Block) -> None:
        draft.reroute(function)
        if block.terminator.op == Op.Switch and _has_breaks(block):
            block.end_with(Op.Switch, [block.terminator.args[0], target])
            return
        block.end_with(Op.Branch, [target])
        if block.merge is not None and not block.is_loop_header():
            opened.setdefault(function, []).append(block)
            draft.afterwards(hand_down)

    for function, block in _blocks(draft):
        if block.terminator.op not in (Op.BranchConditional, Op.Switch):
            continue
        target = block.successors[arm]
        if target is not block.merge_block() and not (
            _is_latch(block) and target.index > block.index
        ):
            yield Opportunity(
                partial(take, function, block, target), partial(_loop_can_end, block, target)
            )


def remove_cases(draft: Draft) -> Iterator[Opportunity]:
    """A case's values go to the default instead."""

    def remove(function: Function, block: Block, words: tuple[int, ...]) -> None:
        draft.reroute(function)
        switch, at = block.terminator, _case_words(block).index(words)
        del switch.args[at + 2]
        size = len(words)
        switch.literals = switch.literals[: at * size] + switch.literals[(at + 1) * size :]

    for function, block in _blocks(draft):
        if block.terminator.op == Op.Switch:
            for words in _case_words(block):
                yield Opportunity(partial(remove, function, block, words))


def loops_to_selections(draft: Draft) -> Iterator[Opportunity]:
    """loop { A; if (c) continue; B }  ->  switch (0) { A; if (c) break; B }"""

    def is_live(function: Function, header: Block) -> bool:
        flow_of(function)
        return header.reachable

    def convert(function: Function, header: Block) -> None:
        draft.reroute(function)
        body = split_block(function, header, len(header.body))
        flow_of(function)
        merge, again = cast(Block, header.merge_block()), cast(Block, header.continue_block())
        latch = back_edge_block(header)
        ends = [merge] if again is header or falls_into_continue(header) else [merge, again]
        for end in ends:
            for source in end.predecessors:
                # Only a loop can be left from inside a switch.
                around = source.breakable or header
                _send(source, end, cast(Block, around.merge_block()))
        if latch is not None:
            jump(latch, merge)
            _carry_out(function, header, latch, merge)
        open_single_run(draft.module, header, body, merge)
        function.control_changed()

    for function, block in _blocks(draft):
        if block.is_loop_header():
            yield Opportunity(partial(convert, function, block), partial(is_live, function, block))


def remove_continue_constructs(draft: Draft) -> Iterator[Opportunity]:
    """loop { A; break; continuing { B } }  ->  do { A } while (false)"""

    def remove(function: Function, header: Block, body: Block) -> None:
        draft.reroute(function)
        merge = cast(Instruction, header.merge)
        merge.args[1] = body
        never = draft.module.constants.boolean(False)
        body.end_with(Op.BranchConditional, [never, header, merge.args[0]])

    for function, block in _blocks(draft):
        if block.is_loop_header() and block.terminator.op == Op.Branch:
            (body,) = block.successors
            if body.targets() == [block.merge_block()] and body.terminator.op == Op.Branch:
                if body.merge is None and body.header is block:
                    yield Opportunity(partial(remove, function, block, body))


def merge_blocks(draft: Draft) -> Iterator[Opportunity]:
    """A: ...; goto B.  B: ...  ->  one block"""
    chosen: dict[Function, set[Block]] = {}

    def join() -> None:
        for function, blocks in chosen.items():
            join_blocks(function, draft.context, blocks)

    def choose(function: Function, block: Block) -> None:
        chosen.setdefault(function, set()).add(block)
        draft.afterwards(join)

    for function, block in _blocks(draft):
        if [source.terminator.op for source in block.predecessors] == [Op.Branch]:
            yield Opportunity(partial(choose, function, block))


def _blocks(draft: Draft) -> list[tuple[Function, Block]]:
    return [(f, block) for f in draft.functions for block in flow_of(f).order if block.reachable]


def _is_latch(block: Block) -> bool:
    """A loop keeps its back edge for as long as it is a loop."""
    return any(to.is_loop_header() and to.index < block.index for to in block.successors)


def _has_breaks(switch: Block) -> bool:
    """Whether a branch from inside a nested construct needs the switch."""
    merge = switch.merge_block()
    return merge is not None and any(
        source is not switch and (source.header is not switch or len(source.successors) > 1)
        for source in merge.predecessors
    )


def _loop_can_end(block: Block, target: Block) -> bool:
    """Whether its loop still has a way out if the block goes only to `target`."""
    loop = block if block.is_loop_header() else block.loop
    merge = loop.merge_block() if loop is not None else None
    if merge is None or merge is target or merge not in block.targets():
        return True
    return any(source is not block and merge in source.targets() for source in merge.predecessors)


def _case_words(block: Block) -> list[tuple[int, ...]]:
    literals, size = block.terminator.literals, words_in(block.terminator.args[0].type)
    return [literals[at : at + size] for at in range(0, len(literals), size)]


def _carry_out(function: Function, header: Block, latch: Block, merge: Block) -> None:
    """The code after the loop gets the values that a second iteration would have started with."""
    inside = flow_of(function).construct(header)
    after = [
        inst
        for block in function.blocks
        if not contains(header, block)
        for inst in block.instructions()
    ]
    users = users_in([inst for inst in after if inst not in merge.phis])
    for phi in header.phis:
        if phi in users:
            args: list[Instruction] = []
            for source in inside:
                if merge in source.targets():
                    args += [incoming(phi, latch) if source is latch else phi, source]
            carried = merge.add_phi(phi.type, args)
            for user in users[phi]:
                user.args = [carried if arg is phi else arg for arg in user.args]


def _send(source: Block, old: Block, new: Block) -> None:
    redirect(source, old, new)
    if source.terminator.op == Op.BranchConditional and len(set(source.targets())) == 1:
        jump(source, new)

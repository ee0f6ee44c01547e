"""Edits of control flow that keep phis right. The caller reports `control_changed`."""

from __future__ import annotations

from spvopt.analysis.flow import back_edge_block, flow_of
from spvopt.ir.core import (
    NO_NOTES,
    Block,
    Function,
    Instruction,
    claim_scratch,
)
from spvopt.ir.module import Module
from spvopt.spec.opcodes import Op


def jump(block: Block, target: Block) -> None:
    """End a block with a plain branch. It stops being a header."""
    block.merge = None
    block.end_with(Op.Branch, [target])


def open_single_run(module: Module, header: Block, body: Block, merge: Block) -> None:
    """End `header` with  switch (0) { default: body } merge."""
    header.end_with(Op.Switch, [module.constants.uint(0), body])
    header.set_merge(Op.SelectionMerge, [merge])


def redirect(block: Block, old: Block, new: Block) -> None:
    """Send a block's edges to `old` to `new` instead. Phis are the caller's business."""
    terminator = block.terminator
    terminator.args = [new if arg is old else arg for arg in terminator.args]


def rename_predecessors(blocks: list[Block], renamed: dict[Instruction, Instruction]) -> None:
    """In the phis of these blocks, let each value of `renamed` take its key's place."""
    for block in blocks:
        for phi in block.phis:
            args = phi.args
            for at in range(1, len(args), 2):
                args[at] = renamed.get(args[at], args[at])


def move_end(source: Block, target: Block) -> None:
    """Hand over a block's merge instruction and terminator."""
    target.merge, source.merge = source.merge, None
    target.terminator = source.terminator
    target.terminator.block = target
    if target.merge is not None:
        target.merge.block = target


def split_block(function: Function, block: Block, at: int) -> Block:
    """Move `block.body[at:]` and the block's end to a new block, which it now branches to.

    A loop's header keeps its OpLoopMerge, so it must go on branching straight to the new block.
    """
    rest = function.new_block()
    for inst in block.body[at:]:
        rest.append(inst)
    block.body = block.body[:at]
    move_end(block, rest)
    jump(block, rest)
    if rest.merge is not None and rest.is_loop_header():
        block.merge, rest.merge = rest.merge, None
        block.merge.block = block
        _keep_structured(function, block, rest)
    if block.notes:
        moved = [
            note for note in block.notes if note.before is not None and note.before.block is rest
        ]
        block.notes = block.notes[: len(block.notes) - len(moved)]
        rest.notes = moved or NO_NOTES
    rename_predecessors(list(dict.fromkeys(rest.targets())), {block: rest})
    return rest


def _keep_structured(function: Function, loop: Block, rest: Block) -> None:
    """`rest` has taken over the branch of the header `loop`."""
    assert loop.merge is not None
    exits = loop.merge.args
    targets = rest.targets()
    if exits[1] is loop and loop in targets:
        exits[1] = rest
    elif len(set(targets)) == 2 and targets[0] not in exits and targets[1] not in exits:
        never = function.new_block()
        never.end_with(Op.Unreachable, [])
        rest.set_merge(Op.SelectionMerge, [never])


def funnel(function: Function, sources: list[Block], target: Block) -> Block:
    """A new block through which the edges from `sources` now go to `target`."""
    gate = function.new_block()
    jump(gate, target)
    moved = claim_scratch()
    for source in sources:
        source.mark = moved
        redirect(source, target, gate)
    for phi in target.phis:
        kept: list[Instruction] = []
        gathered: list[Instruction] = []
        for at in range(0, len(phi.args), 2):
            (gathered if phi.args[at + 1].mark == moved else kept).extend(phi.args[at : at + 2])
        if gathered:
            joined = gate.add_phi(phi.type, gathered)
            joined.decorations = phi.decorations
            phi.args = [*kept, joined, gate]
    return gate


def take_over_role(old: Block, new: Block) -> None:
    """`new` is now entered in place of `old`, which may be a merge block or a continue target."""
    before = old.dominator
    while before is not None and before is not old.header and before.header is not old.header:
        before = before.dominator
    for owner in (before, old.header):
        if owner is not None and owner.merge is not None:
            owner.merge.args = [new if arg is old else arg for arg in owner.merge.args]


def match_phis_to_edges(module: Module, function: Function) -> None:
    """Drop the phi operands of edges that are gone, and give new edges OpUndef."""
    flow_of(function)
    for block in function.blocks:
        for phi in block.phis:
            unmatched = claim_scratch()
            for predecessor in block.predecessors:
                predecessor.mark = unmatched
            args: list[Instruction] = []
            for at in range(0, len(phi.args), 2):
                source = phi.args[at + 1]
                if source.mark == unmatched:
                    source.mark = 0
                    args.append(phi.args[at])
                    args.append(source)
            for predecessor in block.predecessors:
                if predecessor.mark == unmatched:
                    args.append(module.constants.undef(phi.type))
                    args.append(predecessor)
            phi.args = args


def is_plain_jump(block: Block) -> bool:
    """Whether it ends in a branch with one target, and heads no construct."""
    return block.terminator.op == Op.Branch and block.merge is None


def add_preheader(function: Function, loop: Block) -> Block:
    """A new block whose plain branch is the only way into a loop."""
    latch = back_edge_block(loop)
    preheader = funnel(
        function, [source for source in loop.predecessors if source is not latch], loop
    )
    take_over_role(loop, preheader)
    return preheader

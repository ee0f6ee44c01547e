"""The parts of a structured loop."""

from __future__ import annotations

from spvopt.analysis.flow import Flow, back_edge_block
from spvopt.hints import cast
from spvopt.ir.core import Block, Instruction
from spvopt.spec.enums import LoopControl
from spvopt.spec.opcodes import Op


class Loop:
    """A snapshot of a loop that has a back edge. It outlives the flow that it was taken from."""

    def __init__(self, flow: Flow, header: Block) -> None:
        self.header = header
        self.blocks = flow.construct(header)
        self.inside: set[Instruction] = set(self.blocks)
        self.entry = header.predecessors[0]  # one of the ways in
        self.latch = cast(Block, back_edge_block(header))
        self.continue_target = cast(Block, header.continue_block())
        self.merge = cast(Block, header.merge_block())

    def defines(self, value: Instruction) -> bool:
        return value.block is not None and value.block in self.inside

    def instructions(self) -> list[Instruction]:
        return [inst for block in self.blocks for inst in block.instructions()]

    def size(self) -> int:
        return sum([len(block.phis) + len(block.body) + 2 for block in self.blocks])

    def exits(self) -> list[Block]:
        """The blocks that branch to the merge block."""
        return [source for source in self.merge.predecessors if source in self.inside]

    def has_one_way_out(self) -> bool:
        """Whether it has one exit, and neither returns nor ends the invocation."""
        ends = any(block.reachable and not block.successors for block in self.blocks)
        return not ends and len(self.exits()) == 1


def complete_loops(flow: Flow) -> list[Block]:
    """The headers of the loops that can both repeat and end, outer ones first."""
    found: list[Block] = []
    for block in flow.order:
        if block.is_loop_header() and can_repeat(block):
            if cast(Block, block.merge_block()).reachable:
                found.append(block)
    return found


def can_repeat(header: Block) -> bool:
    latch = back_edge_block(header)
    return latch is not None and latch.reachable


def exit_tests(header: Block) -> list[tuple[Block, bool]]:
    """The branches that every iteration passes, last first, each with the outcome that leaves."""
    found: list[tuple[Block, bool]] = []
    merge, block = header.merge_block(), back_edge_block(header)
    while block is not None and block.index >= header.index:
        own = block is header or (block.loop is header and not block.is_loop_header())
        if own and block.terminator.op == Op.BranchConditional:
            exits = [_leads_to(target, merge) for target in block.targets()]
            if exits[0] != exits[1]:
                found.append((block, exits[0]))
        block = block.dominator
    return found


def _leads_to(block: Block, merge: Block | None) -> bool:
    return block is merge or (
        block.terminator.op == Op.Branch and block.terminator.args[0] is merge
    )


def is_marked_unroll(header: Block) -> bool:
    return bool(cast(Instruction, header.merge).literals[0] & LoopControl.Unroll)

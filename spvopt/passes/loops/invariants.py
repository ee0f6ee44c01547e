"""Moving what does not change out of loops."""

from __future__ import annotations

from spvopt.analysis.flow import back_edge_block, contains, flow_of, innermost_loop
from spvopt.analysis.motion import MOVED, MOVED_ANYWHERE, may_move, runs_on_entry
from spvopt.ir.core import Block, Function, Instruction, block_of
from spvopt.passes.context import Context
from spvopt.passes.control.edges import funnel, take_over_role
from spvopt.spec.opcodes import Op


def hoist_invariants(function: Function, context: Context, add_blocks: bool) -> bool:
    """while (c) { x = a * b; ... }  ->  x = a * b; while (c) { ... }

    Each value goes straight to the outermost loop that it does not depend on. A loop whose way in
    is no plain branch gets a block before it with `add_blocks`, and is left alone otherwise.
    """
    if not context.module.is_structured() or not any(b.is_loop_header() for b in function.blocks):
        return False
    order = flow_of(function).order
    hoisted: dict[Block, list[Instruction]] = {}
    ahead_of: dict[Instruction, Block] = {}
    certain: set[Instruction] = set()
    for block in order:
        loop = innermost_loop(block)
        if loop is None or not block.reachable:
            continue
        if block is loop:
            certain |= runs_on_entry(loop, function, context.effects)
        for inst in block.body:
            target = _outermost(inst, loop, inst in certain, ahead_of, context, add_blocks)
            if target is not None:
                ahead_of[inst] = target
                hoisted.setdefault(target, []).append(inst)
    homes = dict.fromkeys([block_of(inst) for inst in ahead_of])
    for loop, instructions in hoisted.items():
        preheader = _preheader(loop) or add_preheader(function, loop)
        for inst in instructions:
            preheader.append(inst)
    for block in homes:
        block.drop_moved()
    return bool(hoisted)


def _outermost(
    inst: Instruction,
    loop: Block,
    always_runs: bool,
    ahead_of: dict[Instruction, Block],
    context: Context,
    add_blocks: bool,
) -> Block | None:
    found: Block | None = None
    candidate: Block | None = loop
    while candidate is not None and _is_invariant(inst, candidate, ahead_of):
        change = MOVED if always_runs and candidate is loop else MOVED_ANYWHERE
        if not may_move(inst, change, context.effects):
            break
        if add_blocks or _preheader(candidate) is not None:
            found = candidate
        candidate = candidate.loop
    return found


def _is_invariant(inst: Instruction, loop: Block, ahead_of: dict[Instruction, Block]) -> bool:
    for arg in inst.args:
        if arg.block is not None and contains(loop, arg.block):
            moved = ahead_of.get(arg)
            if moved is None or moved.index > loop.index:
                return False
    return True


def _preheader(loop: Block) -> Block | None:
    entry = loop.predecessors[0]
    plain = entry.terminator.op == Op.Branch and entry.merge is None
    return entry if plain and len(loop.predecessors) == 2 else None


def add_preheader(function: Function, loop: Block) -> Block:
    """A new block whose plain branch is the only way into a loop."""
    latch = back_edge_block(loop)
    preheader = funnel(
        function, [source for source in loop.predecessors if source is not latch], loop
    )
    take_over_role(loop, preheader)
    return preheader

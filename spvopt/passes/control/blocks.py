"""Fewer blocks for the same control flow."""

from __future__ import annotations

from spvopt.analysis.flow import construct_owners, flow_of
from spvopt.analysis.motion import DELAYED, REGROUPED, may_move_all
from spvopt.hints import cast
from spvopt.ir.core import Block, Function, resolve
from spvopt.passes.context import Context
from spvopt.passes.control.edges import move_end
from spvopt.spec.opcodes import Op


def merge_blocks(function: Function, context: Context) -> bool:
    """A: ...; goto B.  B: ...  ->  one block, where nothing else leads to B."""
    return join_blocks(function, context, None)


def join_blocks(function: Function, context: Context, only: set[Block] | None) -> bool:
    """With `only`, no other block is joined to the one before it."""
    order = flow_of(function).order
    owners = construct_owners(function)
    changed = False
    for block in order:
        while block.forward is None and block.reachable and block.terminator.op == Op.Branch:
            following = cast(Block, resolve(block.terminator.args[0]))
            if len(following.predecessors) != 1 or not _can_join(block, following, owners, context):
                break
            if only is not None and following not in only:
                break
            if following in owners:
                owners[block] = owners[following]
            absorb(block, following)
            changed = True
    if changed:
        function.control_changed()
    return changed


def absorb(block: Block, following: Block) -> None:
    """Append a block's only successor, whose only predecessor it is."""
    for phi in following.phis:
        phi.replace_with(phi.args[0])
    if block.notes or following.notes:
        _join_notes(block, following)
    for inst in following.body:
        block.append(inst)
    loop_merge = block.merge
    move_end(following, block)
    block.merge = block.merge or loop_merge
    following.replace_with(block)


def _join_notes(block: Block, following: Block) -> None:
    seam = following.body[0] if following.body else following.terminator
    for note in reversed(block.notes):
        if note.before is not block.terminator:
            break
        note.before = seam
    for note in following.notes:
        note.before = note.before or seam
        block.add_note(note)


def _can_join(block: Block, following: Block, owners: dict[Block, Block], context: Context) -> bool:
    if following is block or following.is_loop_header():
        return False
    owner = owners.get(following)
    if block.merge is not None:
        if following.merge is not None:
            return False
        if following.terminator.op not in (Op.Branch, Op.BranchConditional):
            return False
        # A header may be its own continue target when it is the whole loop.
        return owner is None or (block in following.successors and block not in owners)
    if owner is None:
        return True
    # `block` would become the merge block or the continue target.
    if block in owners or block.header is not owner:
        return False
    owner = cast(Block, resolve(owner))
    if following.header is not None and resolve(following.header) is owner:
        return True  # a continue target, which the same lanes reach together
    if owner.terminator.op == Op.Switch or (owner.is_loop_header() and block.in_continue):
        return False
    if not owner.is_loop_header():
        for source in block.predecessors:
            if len(source.successors) > 1 and resolve(source) is not owner:
                return False
    # Lanes that came by different ways, or in different iterations, would now run it together.
    return may_move_all(block, DELAYED if owner.is_loop_header() else REGROUPED, context.effects)

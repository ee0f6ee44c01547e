"""Branching straight to where an empty block would lead."""

from __future__ import annotations

from spvopt.analysis.effects import Effects
from spvopt.analysis.flow import construct_owners, flow_of
from spvopt.analysis.motion import DELAYED, may_move_all
from spvopt.ir.core import Block, Function, Instruction
from spvopt.ir.operands import words_in
from spvopt.passes.context import Context
from spvopt.passes.control.edges import rename_predecessors
from spvopt.passes.control.unreachable import prune
from spvopt.spec.opcodes import Op


def take_shortcuts(function: Function, context: Context) -> bool:
    """if (c) { break; }  ->  one conditional branch. Empty arms and empty cases go as well."""
    if not context.module.is_structured():
        return False
    order = flow_of(function).order
    owners = construct_owners(function)
    renamed: dict[Instruction, Instruction] = {}
    changed = False
    for block in order:
        if len(block.successors) < 2 or not block.reachable:
            continue
        changed |= _skip_empty_targets(block, owners, renamed)
        if block.terminator.op == Op.Switch:
            changed |= _drop_empty_cases(block)
        elif _needs_no_merge(block) and not _guards_a_break(block, context.effects):
            block.merge = None
            changed = True
    if changed:
        rename_predecessors(function.blocks, renamed)
        prune(context.module, function)
    return changed


def _skip_empty_targets(
    block: Block, owners: dict[Block, Block], renamed: dict[Instruction, Instruction]
) -> bool:
    taken = set(block.successors)
    shortcuts: dict[Instruction, Instruction] = {}
    for empty in block.successors:
        if empty.body or empty.phis or empty.terminator.op != Op.Branch or empty.merge is not None:
            continue
        target = empty.successors[0]
        if len(empty.predecessors) > 1 or empty in owners or not _may_branch(block, target):
            continue
        if target in taken and target.phis:
            continue  # a phi could not tell the two edges apart
        taken.add(target)
        shortcuts[empty] = target
        renamed[empty] = block
    if shortcuts:
        terminator = block.terminator
        terminator.args = [shortcuts.get(arg, arg) for arg in terminator.args]
        if terminator.op == Op.BranchConditional and terminator.args[1] is terminator.args[2]:
            block.end_with(Op.Branch, [terminator.args[1]])
            if not block.is_loop_header():
                block.merge = None
    return bool(shortcuts)


def _may_branch(block: Block, target: Block) -> bool:
    if block.merge is not None and target in block.merge.args:
        return target is not block
    return block.terminator.op != Op.Switch and _is_exit(block, target)


def _is_exit(block: Block, target: Instruction) -> bool:
    """Whether a branch to `target` is a plain break or continue."""
    construct = block.breakable
    if construct is None or construct.merge is None or block.is_loop_header():
        return False
    if construct.is_loop_header() and (block.in_continue or target is construct):
        return False
    return target in construct.merge.args


def _needs_no_merge(block: Block) -> bool:
    """An if needs no construct when one arm is an exit and the other just goes on."""
    merge, args = block.merge_block(), block.terminator.args
    if (
        merge is None
        or len(args) != 3
        or not (_is_exit(block, args[1]) or _is_exit(block, args[2]))
    ):
        return False
    if merge in args or not merge.predecessors:
        return len(merge.predecessors) <= 1
    last = merge.predecessors[0]
    return len(merge.predecessors) == 1 and last.terminator.op == Op.Branch


def _guards_a_break(block: Block, effects: Effects) -> bool:
    """Whether an arm must visibly run before its break. Bare, it looks like code after the loop."""
    after = None if block.loop is None else block.loop.merge_block()
    return any(
        arm.successors == [after] and not may_move_all(arm, DELAYED, effects)
        for arm in block.successors
        if arm is not block.merge_block()
    )


def _drop_empty_cases(block: Block) -> bool:
    """With an empty default, an empty case need not be listed."""
    switch = block.terminator
    default = switch.args[1]
    if default is not block.merge_block() or default not in switch.args[2:]:
        return False
    size = words_in(switch.args[0].type)
    kept = [at for at, target in enumerate(switch.args[2:]) if target is not default]
    switch.literals = tuple(
        [w for at in kept for w in switch.literals[at * size : at * size + size]]
    )
    switch.args = [*switch.args[:2], *[switch.args[at + 2] for at in kept]]
    return True

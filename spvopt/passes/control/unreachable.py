"""Removing code that cannot run."""

from __future__ import annotations

from spvopt.analysis.flow import flow_of, forget_dead_blocks
from spvopt.ir.core import NO_NOTES, NOTHING, Block, Function
from spvopt.ir.module import Module
from spvopt.passes.context import Context
from spvopt.passes.control.edges import jump, match_phis_to_edges
from spvopt.spec.opcodes import Op


def clean_cfg(function: Function, context: Context) -> bool:
    return prune(context.module, function, edges_changed=False)


def prune(module: Module, function: Function, edges_changed: bool = True) -> bool:
    """Remove unreachable blocks, and leave the function settled with phis that match its edges.

    A merge block or continue target that a live header names stays, as an empty stub.
    """
    if edges_changed:
        function.control_changed()
    order = flow_of(function).order
    changed = False
    if not all(block.reachable for block in function.blocks):
        changed = _remove_dead_blocks(module, function, order)
    if changed or edges_changed:
        match_phis_to_edges(module, function)
        for block in function.blocks:
            if block.phis and len(block.predecessors) == 1 and block.reachable:
                for phi in block.phis:
                    phi.replace_with(phi.args[0])
        function.settle()
    return changed


def _remove_dead_blocks(module: Module, function: Function, order: list[Block]) -> bool:
    kept: set[Block] = set()
    stubs: dict[Block, Block | None] = {}  # with the header that a continue target returns to
    for block in order:
        if not block.reachable:
            if block not in kept:
                continue
            kept.update(block.successors)
        merge, continue_target = block.merge_block(), block.continue_block()
        if merge is not None and not merge.reachable:
            # A continue construct must keep its way to the back edge, even one never taken.
            if merge.in_continue:
                kept.add(merge)
            else:
                stubs[merge] = None
        if continue_target is not None and not continue_target.reachable:
            stubs[continue_target] = block
    changed = False
    for block in function.blocks:
        if block.reachable or block in kept or (block in stubs and _is_stub(block, stubs[block])):
            continue
        changed = True
        for inst in block.phis + block.body:
            inst.remove()
        if block in stubs:
            _make_stub(block, stubs[block])
        else:
            block.remove()
    if changed:
        for block in function.blocks:
            if block.forward is None and (block.phis or not block.reachable):
                if not block.reachable or any(not s.reachable for s in block.predecessors):
                    _undefine_dead_operands(module, block)
        forget_dead_blocks(function)
    return changed


def _is_stub(block: Block, header: Block | None) -> bool:
    if block.phis or block.body or block.merge is not None:
        return False
    if header is None:
        return block.terminator.op == Op.Unreachable
    return block.terminator.op == Op.Branch and block.terminator.args[0] is header


def _make_stub(block: Block, header: Block | None) -> None:
    block.phis, block.body, block.notes, block.merge = [], [], NO_NOTES, None
    if header is None:
        block.end_with(Op.Unreachable, [])
    else:
        jump(block, header)


def _undefine_dead_operands(module: Module, block: Block) -> None:
    """A phi's operand along a dead edge, or any in dead code, may have lost its definition."""
    for inst in block.phis if block.reachable else block.instructions():
        args = inst.args
        for at, arg in enumerate(args):
            edge = args[at | 1] if inst.op == Op.Phi else block
            if edge.forward is not None or arg.block is None:
                continue
            dead_edge = inst.op == Op.Phi and isinstance(edge, Block) and not edge.reachable
            if arg.forward is NOTHING or dead_edge:
                args[at] = module.constants.undef(arg.type)

"""Keeping OpUnreachable out of loops."""

from __future__ import annotations

from spvopt.analysis.flow import contains, flow_of
from spvopt.analysis.uses import users_in
from spvopt.ir.core import Block, Function, Instruction
from spvopt.ir.module import Module
from spvopt.passes.context import Context
from spvopt.passes.legalize.dispatch import is_resource
from spvopt.spec.opcodes import Op


def break_instead_of_unreachable(function: Function, context: Context) -> bool:
    """loop { ...; OpUnreachable }  ->  loop { ...; break }"""
    changed = False
    while True:
        # A break may bring a merge block to life, so the loops around it wait for the next round.
        dead_ends = _dead_ends_by_loop(function)
        users = users_in(function.instructions()) if dead_ends else {}
        patched: Block | None = None
        for loop in sorted(dead_ends, key=lambda header: -header.index):
            if patched is not None and contains(loop, patched):
                continue
            if _add_breaks(context.module, loop, dead_ends[loop], users):
                patched = loop
        if patched is None:
            return changed
        function.control_changed()
        changed = True


def _dead_ends_by_loop(function: Function) -> dict[Block, list[Block]]:
    """No break may leave a continue construct, so those in one are not listed."""
    found: dict[Block, list[Block]] = {}
    for block in flow_of(function).order:
        if block.terminator.op == Op.Unreachable and block.loop is not None:
            continuing = block.loop.continue_block()
            if continuing is not None and block.index < continuing.index:
                found.setdefault(block.loop, []).append(block)
    return found


def _add_breaks(
    module: Module,
    loop: Block,
    sources: list[Block],
    users: dict[Instruction, list[Instruction]],
) -> bool:
    merge = loop.merge_block()
    assert merge is not None
    live = [source for source in sources if source.reachable]
    escaping: list[Instruction] = []  # used behind the loop, but not defined on a new way out
    if live and not merge.reachable:
        if merge.body or merge.terminator.args:
            return False  # code that was never held to the rules of dominance
    elif live:
        block = merge.dominator
        while block is not None and not all(block.dominates(source) for source in live):
            escaping += [v for v in block.phis + block.body if _users_behind(loop, v, users)]
            block = block.dominator
    if any(is_resource(value) for value in escaping):
        return False
    for value in escaping:
        phi = merge.add_phi(value.type, [arg for old in merge.predecessors for arg in (value, old)])
        for user in _users_behind(loop, value, users):
            for at, arg in enumerate(user.args):
                if arg is value and _is_behind(loop, user, at):
                    user.args[at] = phi
    for source in sources:
        source.end_with(Op.Branch, [merge])
        for phi in merge.phis:
            phi.args += [module.constants.undef(phi.type), source]
    return True


def _is_behind(loop: Block, user: Instruction, at: int) -> bool:
    place = user.args[at + 1] if user.op == Op.Phi else user.block
    return isinstance(place, Block) and not contains(loop, place)


def _users_behind(
    loop: Block, value: Instruction, users: dict[Instruction, list[Instruction]]
) -> list[Instruction]:
    return [
        user
        for user in users.get(value, [])
        if any(arg is value and _is_behind(loop, user, at) for at, arg in enumerate(user.args))
    ]

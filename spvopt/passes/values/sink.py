"""Moving loads down to the branch that needs them."""

from __future__ import annotations

from spvopt.analysis.flow import common_dominator, contains, flow_of, innermost_loop
from spvopt.analysis.motion import MOVED, may_move
from spvopt.analysis.uses import users_in
from spvopt.hints import cast
from spvopt.ir.core import Block, Function, Instruction, block_of
from spvopt.passes.context import Context
from spvopt.spec.classes import is_access_chain
from spvopt.spec.opcodes import Op


def sink_code(function: Function, context: Context) -> bool:
    """x = uniform; if (c) use(x)  ->  if (c) use(uniform). Nothing sinks into a loop."""
    flow = flow_of(function)
    if not context.module.is_structured():
        return False
    users = users_in(function.instructions())
    arrivals: dict[Block, list[Instruction]] = {}
    for block in reversed(flow.order):
        for inst in reversed(block.body):
            if (inst.op == Op.Load or is_access_chain(inst.op)) and may_move(
                inst, MOVED, context.effects
            ):
                target = _lowest_block(inst, block, users.get(inst, []))
                if target is not block:
                    inst.block = target
                    arrivals.setdefault(target, []).append(inst)
    if arrivals:
        for block in flow.order:
            block.drop_moved()
            block.body = arrivals.get(block, [])[::-1] + block.body
    return bool(arrivals)


def _lowest_block(inst: Instruction, home: Block, users: list[Instruction]) -> Block:
    needing: list[Block] = []
    for user in users:
        if user.op == Op.Phi:
            needing += [
                cast(Block, user.args[at + 1]) for at, arg in enumerate(user.args) if arg is inst
            ]
        else:
            needing.append(block_of(user))
    if not needing or not all(block.reachable for block in needing):
        return home
    target = needing[0]
    for block in needing:
        if not target.dominates(block):
            target = common_dominator(target, block)
    while target is not home:
        loop = innermost_loop(target)
        if loop is None or contains(loop, home):
            break
        target = cast(Block, loop.dominator)
    return target

"""Giving a function a single return, at its end."""

from __future__ import annotations

from spvopt.analysis.flow import contains, flow_of
from spvopt.hints import cast
from spvopt.ir.annotations import only
from spvopt.ir.builder import Builder, new_local
from spvopt.ir.core import Block, Function, Instruction
from spvopt.ir.module import Module
from spvopt.ir.types import holds_handle, is_pointer
from spvopt.passes.context import Context
from spvopt.passes.control.edges import funnel, match_phis_to_edges, open_single_run
from spvopt.passes.control.unreachable import prune
from spvopt.passes.memory.ssa_repair import repair_dominance
from spvopt.spec.classes import is_return
from spvopt.spec.enums import Decoration
from spvopt.spec.opcodes import Op

# An edge on a return's way out: the block that it leaves, and the value that it carries.
_Exit = tuple[Block, Instruction | None]


def merge_returns(function: Function, context: Context) -> bool:
    """The body goes inside `switch (0)`, and each return becomes a break.

    A return inside a loop or a switch breaks from it with a flag, which is tested at its merge.
    """
    return single_return(context.module, function, unreachable_too=False)


def has_single_return(function: Function, unreachable_too: bool = False) -> bool:
    """Or none at all. It must stand outside every construct."""
    flow_of(function)
    exits = _returning(function, unreachable_too)
    if len(exits) != 1:
        return not exits
    return is_return(exits[0].terminator.op) and exits[0].header is None and exits[0].index >= 0


def single_return(module: Module, function: Function, unreachable_too: bool) -> bool:
    """With `unreachable_too`, OpUnreachable counts as a return, as a continue construct needs."""
    if has_single_return(function, unreachable_too):
        return False
    prune(module, function, edges_changed=False)
    order = flow_of(function).order
    structured = module.is_structured()
    exits = _returning(function, unreachable_too)
    if not exits:
        return True

    void = function.type.op == Op.TypeVoid
    # No phi may carry an image or a sampler, so a choice between them goes through a variable.
    held: Instruction | None = None
    if len(exits) > 1 and holds_handle(function.type) and not is_pointer(function.type):
        held = new_local(module, function, function.type)
    leaving: dict[Block | None, list[_Exit]] = {}  # by the construct that they break from
    for block in exits:
        value = (
            None if void else (block.terminator.args or [module.constants.undef(function.type)])[0]
        )
        if held is not None and value is not None:
            Builder(module, block).at(block.terminator).store(held, value)
            value = None
        leaving.setdefault(block.breakable if structured else None, []).append((block, value))
        block.end_with(Op.Branch, [block])  # each exit's target is filled in below
    nested = any(construct is not None for construct in leaving)
    for header in reversed(order):
        if header in leaving:
            onward = _leave(module, function, header, leaving[header])
            leaving.setdefault(header.breakable, []).append(onward)

    final = function.new_block()
    result = _arrive(function, final, leaving[None])
    if held is not None:
        result = Builder(module, final).load(held)
    final.end_with(
        Op.Return if result is None else Op.ReturnValue, [] if result is None else [result]
    )
    if structured:
        _wrap_body(module, function, final)
    if unreachable_too:
        match_phis_to_edges(module, function)  # pruning would bring OpUnreachable back
    else:
        prune(module, function)
    if nested:
        repair_dominance(module, function)
    return True


def _returning(function: Function, unreachable_too: bool) -> list[Block]:
    return [
        block
        for block in function.blocks
        if is_return(block.terminator.op)
        or (unreachable_too and block.terminator.op == Op.Unreachable)
    ]


def _leave(module: Module, function: Function, header: Block, exits: list[_Exit]) -> _Exit:
    """Send returns to a new merge block of `header`, which tells them from its ordinary exits."""
    assert header.merge is not None
    merge = cast(Block, header.merge.args[0])
    ordinary = [source for source in merge.predecessors if contains(header, source)]
    gate = funnel(function, ordinary, merge)
    header.merge.args[0] = gate
    value = _arrive(function, gate, exits)
    if not ordinary:
        return gate, value
    flags: list[Instruction] = []
    for source in ordinary:
        flags += [module.constants.boolean(False), source]
    for source, _ in exits:
        flags += [module.constants.boolean(True), source]
    returned = gate.add_phi(module.types.boolean(), flags)
    gate.end_with(Op.BranchConditional, [returned, gate, merge])
    return gate, value


def _arrive(function: Function, target: Block, exits: list[_Exit]) -> Instruction | None:
    """Aim the exits at `target`, and return the phi of their values."""
    args: list[Instruction] = []
    for source, value in exits:
        source.terminator.args[0 if source.terminator.op == Op.Branch else 1] = target
        if value is not None:
            args += [value, source]
    if not args:
        return None
    phi = target.add_phi(function.type, args)
    phi.decorations = only(function.decorations, Decoration.RelaxedPrecision)
    return phi


def _wrap_body(module: Module, function: Function, final: Block) -> None:
    entry = Block()
    open_single_run(module, entry, function.blocks[0], final)
    function.blocks.insert(0, entry)
    for variable in function.variables:
        variable.block = entry

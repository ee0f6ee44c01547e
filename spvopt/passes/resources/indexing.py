"""Indexing arrays of resources with constants only."""

from __future__ import annotations

from spvopt.analysis.descriptors import holds_opaque, innermost, is_block, slot_of
from spvopt.analysis.locations import root_of
from spvopt.errors import Error
from spvopt.hints import Final
from spvopt.ir.annotations import describe
from spvopt.ir.clone import Cloner
from spvopt.ir.constants import scalar_value
from spvopt.ir.core import Block, Function, Instruction, resolve, resolve_args
from spvopt.ir.module import Module
from spvopt.ir.types import member_count, member_type, pointee_of, width_of
from spvopt.passes.context import Context
from spvopt.passes.legalize.dispatch import (
    MOST_CASES,
    Dispatch,
    carriers_behind,
    is_resource,
    remove_unused_carriers,
)
from spvopt.spec.classes import is_access_chain

_MOST_BLOCKS: Final = 200_000  # in one function; several indexes at one use multiply


def switch_on_descriptor_indexes(module: Module, context: Context) -> bool:
    """
    x = sample(t[i])  ->  switch (i) { case 0: x = sample(t[0]); break;
                                       case 1: x = sample(t[1]); break;
                                       default: x = 0; }
    """
    changed = False
    for function in module.bodies():
        chains = [inst for inst in function.instructions() if _variable_indexes(inst)]
        for chain in chains:
            for at, count in _variable_indexes(chain):
                if count == 1:
                    chain.args[at] = module.constants.uint(0)
        if chains:
            _expand(module, function, context)
            changed = True
    return changed


def _variable_indexes(chain: Instruction) -> list[tuple[int, int]]:
    """The position of each such index in an access chain, and the length of its array."""
    if not is_access_chain(chain.op) or slot_of(root_of(chain)) is None:
        return []
    found: list[tuple[int, int]] = []
    type = pointee_of(chain.args[0].type)
    for at in range(1, len(chain.args)):
        index = scalar_value(chain.args[at])
        if (
            index < 0
            and member_count(type) > 0
            and (is_block(innermost(type)) or holds_opaque(type))
        ):
            found.append((at, member_count(type)))
        type = member_type(type, index)
    return found


def _expand(module: Module, function: Function, context: Context) -> None:
    blocks = function.blocks.copy()
    for block in blocks:  # grows by the cases, which may have further indexes
        for at in range(len(block.body) - 1, -1, -1):
            user = block.body[at]
            if is_resource(user):
                continue
            resolve_args(user)
            carriers = carriers_behind(user.args)
            chain = next((inst for inst in carriers if _variable_indexes(inst)), None)
            if chain is not None:
                blocks += _switch(module, function, block, at, chain, carriers)
    remove_unused_carriers(function)
    for inst in function.instructions():
        if inst.forward is None and _variable_indexes(inst):
            context.warn(f"a variable index into {describe(root_of(inst))} is left")


def _switch(
    module: Module,
    function: Function,
    block: Block,
    at: int,
    chain: Instruction,
    carriers: list[Instruction],
) -> list[Block]:
    position, count = _variable_indexes(chain)[0]
    if count > MOST_CASES or len(function.blocks) + count > _MOST_BLOCKS:
        raise Error(f"{describe(root_of(chain))} has too many elements for a switch at each use")
    index = chain.args[position]
    dispatch = Dispatch(module, function, block, at, resolve(index))
    cases: list[Block] = []
    for value in range(min(count, 1 << width_of(index.type) - 1)):
        cloner = Cloner()
        cloner.copies[index] = module.constants.scalar(index.type, value)
        cases.append(dispatch.new_case(value))
        dispatch.repeat(cases[-1], cloner, carriers)
    dispatch.add_empty_default()
    dispatch.finish()
    return cases

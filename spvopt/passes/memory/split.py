"""Splitting local structs and arrays into a variable for each member."""

from __future__ import annotations

from spvopt.analysis.locals import Local, scan_variables
from spvopt.hints import Final
from spvopt.ir.annotations import for_member
from spvopt.ir.builder import Builder, new_local
from spvopt.ir.constants import scalar_value
from spvopt.ir.core import Block, Function, Instruction, block_of
from spvopt.ir.module import Module
from spvopt.ir.types import (
    holds_handle,
    is_aggregate,
    member_count,
    member_type,
    nested_types,
    pointee_of,
)
from spvopt.passes.context import Context
from spvopt.passes.memory.notes import follow_split
from spvopt.spec.classes import is_any_constant
from spvopt.spec.enums import Decoration
from spvopt.spec.opcodes import Op

# Copying more members than this one by one costs more than it can save.
_MOST_COPIED_MEMBERS: Final = 64
_MOST_COPIED_LEAVES: Final = 4096  # likewise, through all levels and even when asked
_INHERITED: Final = (
    Decoration.RelaxedPrecision,
    Decoration.AliasedPointer,
    Decoration.RestrictPointer,
)


def replace_scalars(function: Function, context: Context, limit: int) -> bool:
    """Split every aggregate of at most `limit` members; 0 is no limit."""
    return _split_all(context.module, function, limit or 0xFFFF, only_if_useful=False)


def split_where_useful(function: Function, context: Context) -> bool:
    return _split_all(context.module, function, 1 << 32, only_if_useful=True)


def _split_all(module: Module, function: Function, limit: int, only_if_useful: bool) -> bool:
    """var s: {a, b}; s.a = 1; t = s  ->  var s_a, s_b; s_a = 1; t = {s_a, s_b}"""
    variables = function.variables
    changed = False
    while True:
        aggregates = [v for v in variables if is_aggregate(pointee_of(v.type))]
        found = [local for local in scan_variables(function, aggregates) if not local.escapes]
        aliases = [chain for local in found for chain in local.chains if len(chain.args) == 1]
        if aliases:
            for alias in aliases:
                alias.replace_with(alias.args[0])
        else:
            chosen = [local for local in found if _can_split(local, limit)]
            if only_if_useful:
                chosen = [local for local in chosen if _is_useful(local)]
            if not chosen:
                return changed
            variables = _split(module, function, chosen)
        function.settle()
        changed = True


def _direct(local: Local, users: list[Instruction]) -> list[Instruction]:
    return [user for user in users if user.args[0] is local.variable]


def _can_split(local: Local, limit: int) -> bool:
    count = member_count(local.type)
    if not 0 < count <= limit or not (local.accesses or local.chains):
        return False
    for initializer in local.variable.args:
        if not is_any_constant(initializer.op) or initializer.op == Op.SpecConstantOp:
            return False
    whole = _direct(local, local.accesses)
    if count > 0xFFF0 and whole:
        return False
    if any(access.op == Op.Load for access in whole) and not holds_handle(local.type):
        if _leaves_of(local.type) > _MOST_COPIED_LEAVES:
            return False
    return all(0 <= scalar_value(chain.args[1]) < count for chain in _direct(local, local.chains))


def _leaves_of(type: Instruction) -> int:
    """The variables that splitting it to the end would make."""
    leaves: dict[Instruction, int] = {}
    for inner in sorted(nested_types(type), key=lambda inner: inner.serial):
        if inner.op == Op.TypeArray:
            leaves[inner] = max(member_count(inner), 1) * leaves.get(inner.args[0], 1)
        elif inner.op == Op.TypeStruct:
            leaves[inner] = sum([leaves.get(member, 1) for member in inner.args])
    return leaves[type]


def _is_useful(local: Local) -> bool:
    if holds_handle(local.type):
        return True
    whole = _direct(local, local.accesses)
    if any(access.op == Op.Load for access in whole):
        return bool(local.chains) and member_count(local.type) <= _MOST_COPIED_MEMBERS
    return (
        len(whole) <= 1
        or len(_direct(local, local.chains)) <= _MOST_COPIED_MEMBERS
        or (member_count(local.type) <= _MOST_COPIED_MEMBERS)
    )


def _split(module: Module, function: Function, chosen: list[Local]) -> list[Instruction]:
    """Split by one level, and return the new variables."""
    parts: dict[Instruction, dict[int, Instruction]] = {}
    blocks: dict[Block, None] = {}
    for local in chosen:
        chains, whole = _direct(local, local.chains), _direct(local, local.accesses)
        used = sorted({scalar_value(chain.args[1]) for chain in chains})
        kinds = {access.op for access in whole}
        if Op.Load in kinds and (
            Op.Store in kinds or local.variable.args or holds_handle(local.type)
        ):
            used = list(range(member_count(local.type)))
        members = {index: _new_part(module, function, local, index) for index in used}
        parts[local.variable] = members
        for chain in chains:
            part = members[scalar_value(chain.args[1])]
            if len(chain.args) == 2:
                chain.replace_with(part)
            else:
                chain.args = [part, *chain.args[2:]]
        for access in whole:
            blocks[block_of(access)] = None
    for block in blocks:
        _copy_by_member(Builder(module, block), parts)
    follow_split(module, function, chosen, parts)
    for variable in parts:
        variable.remove()
    return [part for members in parts.values() for part in members.values()]


def _new_part(module: Module, function: Function, local: Local, index: int) -> Instruction:
    part = new_local(module, function, member_type(local.type, index))
    part.location = local.variable.location
    inherited = {d.kind: d for d in local.variable.decorations if d.kind in _INHERITED}
    for decoration in local.type.decorations:
        if decoration.member == index and decoration.kind == Decoration.RelaxedPrecision:
            inherited[decoration.kind] = for_member(decoration, -1)
    part.decorations = list(inherited.values())
    for initializer in local.variable.args:
        member = module.constants.member(initializer, index)
        assert member is not None
        if member.op != Op.Undef:
            part.args = [member]
    return part


def _copy_by_member(builder: Builder, parts: dict[Instruction, dict[int, Instruction]]) -> None:
    for inst in builder.rebuild():
        members = parts.get(inst.args[0]) if inst.op in (Op.Load, Op.Store) else None
        if members is not None and inst.op == Op.Load:
            undef = builder.module.constants.undef  # for a member that nothing writes
            loaded = [
                builder.at(inst).load(members[at])
                if at in members
                else undef(member_type(inst.type, at))
                for at in range(member_count(inst.type))
            ]
            inst.become(Op.CompositeConstruct, loaded)
        elif members is not None:
            for index, part in members.items():
                builder.at(inst).store(part, builder.extract(inst.args[1], index))
            inst.remove()
        builder.keep(inst)

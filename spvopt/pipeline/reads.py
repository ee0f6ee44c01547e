"""Which scalars of its varyings a stage reads."""

from __future__ import annotations

from spvopt.analysis.uses import users_in
from spvopt.ir.core import Instruction
from spvopt.passes.dead.lanes import find_read_members
from spvopt.pipeline.parts import Part, Slot
from spvopt.pipeline.varyings import Side, Varying
from spvopt.spec.opcodes import Op


def slots_read(side: Side) -> dict[Varying, set[Slot]]:
    code = [inst for function in side.module.functions for inst in function.instructions()]
    users = users_in(code)
    find_read_members(code)
    found: dict[Varying, set[Slot]] = {}
    for varying in side.varyings:
        read = found[varying] = set()
        for access in varying.accesses:
            if access.is_store:
                continue
            if access.rest or varying.is_indivisible:
                read.update(access.part.slots)
            else:
                is_array = varying.vertices is not None and access.vertex is None
                _follow(access.inst, access.part, is_array, users, read)
    return found


def _follow(
    value: Instruction,
    part: Part,
    is_array: bool,
    users: dict[Instruction, list[Instruction]],
    read: set[Slot],
) -> None:
    """`value` holds `part`, or is an array that holds it for each vertex."""
    if part.type.op == Op.TypeVector and not is_array:
        read.update(slot for lane, slot in enumerate(part.slots) if value.slot >> lane & 1)
        return
    for user in users.get(value, []):
        if user.op != Op.CompositeExtract:
            read.update(part.slots)
            return
        member = part
        for index in user.literals[is_array:]:
            member = member.members[index]
        _follow(user, member, False, users, read)

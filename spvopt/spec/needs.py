"""The capabilities, extensions and versions that an opcode or an enumerant requires."""

from __future__ import annotations

from collections.abc import Iterable

from spvopt.spec.additions import IN_USE, OPCODE, Requirement, is_stand_in, number_of
from spvopt.spec.opcodes import STAND_IN_BASE
from spvopt.spec.requirements import ENUMERANT_NEEDS, OPCODE_NEEDS


def opcode_needs(op: int) -> Requirement | None:
    if op >= STAND_IN_BASE and not is_stand_in(op):
        return OPCODE_NEEDS.get(op)
    number = number_of(op)
    added = IN_USE.additions.needs_of(OPCODE, number)
    return added or (OPCODE_NEEDS.get(number) if number < STAND_IN_BASE else None)


def enumerant_needs(kind: str, value: int) -> Requirement | None:
    added = IN_USE.additions.needs_of(kind, value)
    return added or (ENUMERANT_NEEDS[kind].get(value) if kind in ENUMERANT_NEEDS else None)


def with_implied(capabilities: Iterable[int]) -> set[int]:
    found = set(capabilities)
    pending = list(found)
    while pending:
        requirement = enumerant_needs("Capability", pending.pop())
        if requirement is not None:
            pending += [implied for implied in requirement[0] if implied not in found]
            found.update(requirement[0])
    return found

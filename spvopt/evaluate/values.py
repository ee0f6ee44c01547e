"""Values in which some scalars may be undefined."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.constants import Value

# Stands where a scalar's bits would. Bits are never negative.
UNDEFINED: Final = -1


def bits_of(value: Value) -> int:
    assert isinstance(value, int)
    return value


def members_of(value: Value) -> tuple[Value, ...]:
    """The members of a composite; a scalar is its own only member."""
    return (value,) if isinstance(value, int) else value


def scalars_of(value: Value) -> list[int]:
    """All its scalars, in order."""
    found: list[int] = []
    pending = [value]
    while pending:
        member = pending.pop()
        if isinstance(member, int):
            found.append(member)
        else:
            pending.extend(member[::-1])
    return found


def is_defined(value: Value) -> bool:
    return UNDEFINED not in scalars_of(value)


def vector_of(lanes: list[int]) -> Value:
    """A scalar for one lane."""
    return lanes[0] if len(lanes) == 1 else tuple(lanes)

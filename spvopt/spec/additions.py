"""What a newer grammar, read at run time, adds to the built-in one.

A new instruction is not known by its number in the IR. It gets a *stand-in*: an opcode from a
reserved range, about which the tables say only that it has every effect, and whether it is a type,
a constant or a terminator. So no table changes with the grammar, and nothing outlives its run.
"""

from __future__ import annotations

from spvopt.errors import UnsupportedError
from spvopt.hints import Final
from spvopt.spec.opcodes import GLSL_BASE, STAND_IN_BASE

# Any one of the capabilities; any one of the extensions; the first version that has it in core, or
# 0; the last that has it, or 0. The capabilities of a capability are those that it implies.
Requirement = tuple[tuple[int, ...], tuple[str, ...], int, int]

# The stand-ins for each role.
TYPES: Final = range(STAND_IN_BASE, STAND_IN_BASE + 100)
CONSTANTS: Final = range(STAND_IN_BASE + 100, STAND_IN_BASE + 200)
TERMINATORS: Final = range(STAND_IN_BASE + 200, STAND_IN_BASE + 300)
OTHERS: Final = range(STAND_IN_BASE + 300, GLSL_BASE)

OPCODE: Final = "Op"  # beside the kinds of enumerants, in the keys of Additions


class Additions:
    """Each table is by kind and then by number, and holds only what is new."""

    def __init__(self, text: str) -> None:
        self.text = text  # a grammar of just these entries, small enough to send to a worker
        self.names: dict[str, dict[int, tuple[str, ...]]] = {}
        # An instruction's signature, or the operands that follow an enumerant.
        self.operands: dict[str, dict[int, str]] = {}
        self.needs: dict[str, dict[int, Requirement]] = {}

    def names_of(self, kind: str, number: int) -> tuple[str, ...]:
        return self.names[kind].get(number, ()) if kind in self.names else ()

    def operands_of(self, kind: str, number: int) -> str | None:
        return self.operands[kind].get(number) if kind in self.operands else None

    def needs_of(self, kind: str, number: int) -> Requirement | None:
        return self.needs[kind].get(number) if kind in self.needs else None


NO_ADDITIONS: Final = Additions("")


class InUse:
    """The additions of the current run, and the stand-ins that it has taken."""

    def __init__(self) -> None:
        self.additions = NO_ADDITIONS
        self.numbers: dict[int, int] = {}  # by stand-in


IN_USE: Final = InUse()


def is_stand_in(op: int) -> bool:
    return STAND_IN_BASE <= op < GLSL_BASE


def stand_in(number: int, role: range) -> int:
    for op in role:
        if IN_USE.numbers.setdefault(op, number) == number:
            return op
    raise UnsupportedError(f"the limit is {len(role)} new opcodes of one kind in a run")


def number_of(op: int) -> int:
    """What a core opcode of the IR is in a binary."""
    return IN_USE.numbers[op] if op >= STAND_IN_BASE else op


def is_new_enumerant(kind: str, value: int) -> bool:
    return IN_USE.additions.operands_of(kind, value) is not None

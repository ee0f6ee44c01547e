"""Families of opcodes."""

from __future__ import annotations

from collections.abc import Iterable

from spvopt.hints import Final
from spvopt.spec import additions
from spvopt.spec.additions import IN_USE, OPCODE, is_stand_in, number_of
from spvopt.spec.core_layouts import CLASSES
from spvopt.spec.opcodes import OPCODE_COUNT, STAND_IN_BASE, Op


def opcode_table(*rows: tuple[int, Iterable[int]]) -> bytes:
    """A byte for each opcode, from rows of (value, opcodes). Later rows win; the rest are 0."""
    table = bytearray(OPCODE_COUNT)
    for value, opcodes in rows:
        for op in opcodes:
            table[op] = value
    return bytes(table)


_TYPE: Final = 1
_CONSTANT: Final = 2
_SPEC_CONSTANT: Final = 3
_TERMINATOR: Final = 4
_ANNOTATION: Final = 5

_FAMILY: Final = opcode_table(
    (_TYPE, CLASSES["Type-Declaration"]),
    (_SPEC_CONSTANT, CLASSES["Constant-Creation"]),
    (_CONSTANT, [Op.ConstantTrue, Op.ConstantFalse, Op.Constant, Op.ConstantNull]),
    (_CONSTANT, [Op.ConstantComposite, Op.ConstantCompositeReplicateEXT]),
    (_TERMINATOR, [Op.Branch, Op.BranchConditional, Op.Switch, Op.Return, Op.ReturnValue]),
    (_TERMINATOR, [Op.Unreachable, Op.Kill, Op.TerminateInvocation, Op.AbortKHR]),
    (_TERMINATOR, [Op.IgnoreIntersectionKHR, Op.TerminateRayKHR, Op.EmitMeshTasksEXT]),
    (_ANNOTATION, CLASSES["Annotation"]),
    (_TYPE, additions.TYPES),
    (_SPEC_CONSTANT, additions.CONSTANTS),
    (_TERMINATOR, additions.TERMINATORS),
)


def is_type(op: int) -> bool:
    return _FAMILY[op] == _TYPE


def is_constant(op: int) -> bool:
    """Whether it makes a constant whose value the module fixes."""
    return _FAMILY[op] == _CONSTANT


def is_any_constant(op: int) -> bool:
    """Whether it makes a constant, a specialization constant or an opaque one."""
    family = _FAMILY[op]
    return family in (_CONSTANT, _SPEC_CONSTANT)


def is_terminator(op: int) -> bool:
    return _FAMILY[op] == _TERMINATOR


def is_annotation(op: int) -> bool:
    return _FAMILY[op] == _ANNOTATION


def is_access_chain(op: int) -> bool:
    """Whether it is a typed access chain that stays inside its base."""
    return op in (Op.AccessChain, Op.InBoundsAccessChain)


def is_return(op: int) -> bool:
    return op in (Op.Return, Op.ReturnValue)


def opcode_name(op: int) -> str:
    from spvopt.spec.names import OPCODE_NAMES

    if is_stand_in(op):
        return name_of_number(number_of(op))
    return OPCODE_NAMES[op][0] if op in OPCODE_NAMES else f"opcode {op}"


def name_of_number(number: int) -> str:
    """For an opcode as a binary has it."""
    from spvopt.spec.names import OPCODE_NAMES

    known = OPCODE_NAMES.get(number) if number < STAND_IN_BASE else None
    return (known or IN_USE.additions.names_of(OPCODE, number) or (f"opcode {number}",))[0]


def enumerant_name(kind: str, value: int) -> str:
    from spvopt.spec.names import ENUMERANT_NAMES

    known = ENUMERANT_NAMES.get(kind, {}).get(value)
    return (known or IN_USE.additions.names_of(kind, value) or (str(value),))[0]

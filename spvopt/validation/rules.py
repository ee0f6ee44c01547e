"""All that applies to one opcode, gathered on its first use."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.spec.additions import is_stand_in
from spvopt.spec.classes import is_type
from spvopt.spec.core_layouts import CLASSES
from spvopt.spec.opcodes import OPCODE_COUNT, Op
from spvopt.validation import (
    arithmetic,
    composites,
    decorations,
    functions,
    memory,
    modes,
    preamble,
    synchronization,
)
from spvopt.validation.facts import Check
from spvopt.validation.needs import enumerant_position
from spvopt.validation.operands import operands_taken
from spvopt.validation.sections import section_of
from spvopt.validation.signatures import signature_of
from spvopt.validation.types import check_type

_CHECKS: Final = {
    **arithmetic.CHECKS,
    **composites.CHECKS,
    **decorations.CHECKS,
    **functions.CHECKS,
    **memory.CHECKS,
    **modes.CHECKS,
    **preamble.CHECKS,
    **synchronization.CHECKS,
}


class Rules:
    def __init__(self, op: int) -> None:
        self.section = section_of(op)
        self.takes = operands_taken(op)
        self.enumerant = enumerant_position(op)
        self.signature = signature_of(op)
        self.check = _check_of(op)
        self.barred = modes.BARRED_STAGES.get(op, 0)
        self.makes_pointers = memory.making_pointers(op)
        self.takes_pointers = memory.taking_pointers(op)
        self.allowed_in = 0  # the last walk whose module was found to enable the opcode


def _check_of(op: int) -> Check | None:
    if is_type(op):
        return check_type
    if op not in _CHECKS and (op in CLASSES["Image"] or op == Op.ImageTexelPointer):
        from spvopt.validation import images

        return images.CHECKS.get(op)
    return _CHECKS.get(op)


_RULES: Final[list[Rules | None]] = [None] * OPCODE_COUNT


def rules_of(op: int) -> Rules:
    rules = _RULES[op]
    if rules is None:
        rules = Rules(op)
        if not is_stand_in(op):  # in the next run it stands for another
            _RULES[op] = rules
    return rules

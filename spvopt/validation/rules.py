"""All that applies to one opcode, gathered on its first use."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.spec.additions import is_stand_in
from spvopt.spec.classes import is_annotation, is_type
from spvopt.spec.core_layouts import CLASSES
from spvopt.spec.needs import opcode_needs
from spvopt.spec.opcodes import OPCODE_COUNT, Glsl, Op
from spvopt.validation import (
    arithmetic,
    composites,
    decorations,
    functions,
    memory,
    modes,
    preamble,
    stages,
    synchronization,
)
from spvopt.validation.needs import Enumerants
from spvopt.validation.operands import operands_taken
from spvopt.validation.sections import section_of
from spvopt.validation.signature_table import CORE, GLSL
from spvopt.validation.signatures import Signature, Topic, rows_by_number
from spvopt.validation.types import check_type

_CORE: Final = Topic(
    CORE,
    {
        **arithmetic.CHECKS,
        **composites.CHECKS,
        **decorations.CHECKS,
        **functions.CHECKS,
        **memory.CHECKS,
        **preamble.CHECKS,
        **synchronization.CHECKS,
    },
    modes.STAGES_OF_INSTRUCTIONS,
)
_CORE.signatures.update(rows_by_number(GLSL, Glsl))


class Rules:
    def __init__(self, op: int) -> None:
        topic = _topic_of(op)
        self.section = section_of(op)
        self.takes = operands_taken(op)
        enumerants = Enumerants(op)
        self.enumerants = enumerants if enumerants.places else None
        self.signature = Signature(topic.signatures[op]) if op in topic.signatures else None
        self.check = check_type if is_type(op) else topic.checks.get(op)
        self.barred = modes.barred_stages(topic.stages.get(op, stages.ALL))
        self.makes_pointers = memory.making_pointers(op)
        self.takes_pointers = memory.taking_pointers(op)
        self.allowed_in = 0  # the last walk whose module was found to enable the opcode


def _topic_of(op: int) -> Topic:
    if _CORE.covers(op) or is_type(op) or is_annotation(op):
        return _CORE
    if op in CLASSES["Image"] or op in (Op.ImageTexelPointer, Op.UntypedImageTexelPointerEXT):
        from spvopt.validation import images

        if images.TOPIC.covers(op):
            return images.TOPIC
    needs = opcode_needs(op)
    if needs is None or not needs[0]:
        return _CORE
    from spvopt.validation import cooperative

    if cooperative.TOPIC.covers(op):
        return cooperative.TOPIC
    from spvopt.validation import rays

    if rays.TOPIC.covers(op):
        return rays.TOPIC
    from spvopt.validation import kernels, tensors, vendors

    topics = [kernels.TOPIC, tensors.TOPIC, vendors.TOPIC]
    return next((topic for topic in topics if topic.covers(op)), _CORE)


_RULES: Final[list[Rules | None]] = [None] * OPCODE_COUNT


def rules_of(op: int) -> Rules:
    rules = _RULES[op]
    if rules is None:
        rules = Rules(op)
        if not is_stand_in(op):  # in the next run it stands for another
            _RULES[op] = rules
    return rules

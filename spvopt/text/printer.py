"""One instruction as a line of assembly."""

from __future__ import annotations

import re
from typing import Final

from spvopt.ir.core import Instruction
from spvopt.ir.operands import Field, fields_of, number_type
from spvopt.ir.stream import Stream
from spvopt.spec import layout as forms
from spvopt.spec.additions import is_new_enumerant
from spvopt.spec.classes import enumerant_name, name_of_number, opcode_name
from spvopt.spec.layout import extended_set, layout_of
from spvopt.spec.opcodes import GLSL_BASE
from spvopt.spec.strings import unpack_string
from spvopt.text.naming import Names, Numbers
from spvopt.text.numbers import FLOAT, immediates, number_format
from spvopt.text.tokens import string_token

# Parameters of ANSI's "select graphic rendition".
RESULT_COLOUR: Final = "34"
ID_COLOUR: Final = "33"
COMMENT_COLOUR: Final = "90"
_LITERAL_COLOURS: Final = {forms.WORD: "31", forms.NUMBER: "31", forms.STRING: "32"}
_CONTROL_CHARACTER: Final = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\udc80-\udc9f]")


class Printer:
    """Formats instructions of `stream`. Making one walks the stream, so keep it for many lines."""

    def __init__(
        self,
        stream: Stream,
        *,
        raw_ids: bool = False,
        colour: bool = False,
        numbers: Numbers | None = None,
    ) -> None:
        self._stream = stream
        self._names = Names(stream, not raw_ids, numbers or Numbers(stream.bound))
        self._colour = colour

    def name(self, inst: Instruction) -> str:
        """Such as `%float_1`."""
        return "%" + self._names.of(inst)

    def line(self, inst: Instruction) -> str:
        """Such as `%7 = OpFAdd %float %x %float_1`."""
        return self.assignment(inst) + self.operation(inst)

    def assignment(self, inst: Instruction) -> str:
        """What precedes the opcode."""
        if not layout_of(inst.op).has_result:
            return ""
        return self.paint(self.name(inst), RESULT_COLOUR) + " = "

    def operation(self, inst: Instruction) -> str:
        """The opcode and its operands."""
        parts = [opcode_name(inst.op)]
        if layout_of(inst.op).has_type:
            parts.append(self._use(inst.type))
        if inst.op >= GLSL_BASE:
            imported = self._stream.other_glsl_imports.get(inst) or self._stream.glsl_import
            assert imported is not None
            parts = ["OpExtInst", parts[1], self._use(imported), parts[0]]
        return " ".join(parts + self.operands(inst))

    def operands(self, inst: Instruction) -> list[str]:
        """Those after the result type and id."""
        if not inst.literals:
            return [self._use(arg) for arg in inst.args]
        return [
            self._literal(inst, field) if field.arg is None else self._use(field.arg)
            for field in fields_of(inst)
        ]

    def paint(self, text: str, colour: str) -> str:
        if not self._colour:
            return text
        # Coloured text is for a terminal, which must not obey what a module's strings hold.
        shown = _CONTROL_CHARACTER.sub("\ufffd", text)
        return f"\x1b[{colour}m{shown}\x1b[0m"

    def _use(self, inst: Instruction) -> str:
        return self.paint(self.name(inst), ID_COLOUR)

    def _literal(self, inst: Instruction, field: Field) -> str:
        text, colour = literal_text(inst, field), _LITERAL_COLOURS.get(field.operand.form)
        return self.paint(text, colour) if colour else text


def literal_text(inst: Instruction, field: Field) -> str:
    """An operand of `inst` that is no id."""
    kind, words = field.operand.kind, field.words
    match field.operand.form:
        case forms.ENUM:
            return enumerant_name(kind, words[0])
        case forms.MASK:
            named = words[0] or 0 in field.operand.enumerants or is_new_enumerant(kind, 0)
            return mask_text(kind, words[0]) if named else immediates(words)
        case forms.STRING:
            return string_token(unpack_string(words))
        case forms.SPEC_OPCODE:
            return name_of_number(words[0]).removeprefix("Op")
        case forms.EXTENDED_OPCODE:
            known = extended_set(unpack_string(inst.args[0].literals)) or {}
            return known[words[0]][0] if words[0] in known else str(words[0])
        case forms.NUMBER:
            type = number_type(inst)
            format = number_format(type.op, type.literals)
            return format.spell(words) if format else immediates(words)
    return FLOAT.spell(words) if kind == "LiteralFloat" else str(words[0])


def mask_text(kind: str, mask: int) -> str:
    bits = [1 << bit for bit in range(mask.bit_length()) if mask >> bit & 1]
    return "|".join(enumerant_name(kind, bit) for bit in bits or [0])

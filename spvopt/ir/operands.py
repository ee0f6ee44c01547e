"""An instruction's operands in written order, each with its kind."""

from __future__ import annotations

from spvopt.ir.core import Instruction
from spvopt.spec import layout
from spvopt.spec.layout import Cursor, Operand, layout_of
from spvopt.spec.opcodes import Op
from spvopt.spec.strings import string_end, unpack_string


class Field:
    """One operand: an id, or the words of a literal."""

    def __init__(self, operand: Operand, arg: Instruction | None, words: tuple[int, ...]) -> None:
        self.operand = operand
        self.arg = arg
        self.words = words


def number_type(inst: Instruction) -> Instruction:
    """The type of the literal numbers in a constant or a switch."""
    return inst.args[0].type if inst.op == Op.Switch else inst.type


def words_in(scalar_type: Instruction) -> int:
    return (scalar_type.literals[0] + 31) // 32


def fields_of(inst: Instruction) -> list[Field]:
    """The operands after the result type and id."""
    cursor = Cursor(layout_of(inst.op))
    args, literals = inst.args, inst.literals
    fields: list[Field] = []
    next_arg = at = 0
    while next_arg < len(args) or at < len(literals):
        operand = cursor.take()
        assert operand is not None, "more operands than the grammar allows"
        if operand.form == layout.ID:
            fields.append(Field(operand, args[next_arg], ()))
            next_arg += 1
            continue
        end = at + 1
        if operand.form == layout.STRING:
            end = string_end(literals, at, len(literals))
        elif operand.form == layout.NUMBER:
            end = at + words_in(number_type(inst))
        elif operand.form == layout.EXTENDED_OPCODE:
            cursor.saw_extended(unpack_string(args[0].literals), literals[at])
        else:
            cursor.saw(operand, literals[at])
        fields.append(Field(operand, None, literals[at:end]))
        at = end
    return fields


def join_words(words: tuple[int, ...]) -> int:
    """The number in a literal of one or more words, low word first."""
    if len(words) == 1:
        return words[0]
    number = 0
    for word in reversed(words):
        number = number << 32 | word
    return number


def switch_cases(switch: Instruction) -> list[int]:
    """The unsigned case values of an OpSwitch; case i branches to `args[i + 2]`."""
    selector_type = switch.args[0].type
    size, mask = words_in(selector_type), (1 << selector_type.literals[0]) - 1
    literals = switch.literals
    return [join_words(literals[at : at + size]) & mask for at in range(0, len(literals), size)]

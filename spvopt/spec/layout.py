"""Which operands an instruction has, and a cursor that steps through them."""

from __future__ import annotations

from spvopt.errors import UnsupportedError
from spvopt.hints import Final
from spvopt.spec.core_layouts import ENUMERANTS, MASKS, SIGNATURES
from spvopt.spec.opcodes import GRAMMAR_VERSION, OPCODE_COUNT

# How an operand is encoded.
ID: Final = 0
WORD: Final = 1
STRING: Final = 2
NUMBER: Final = 3  # as wide as the result type, or as an OpSwitch's selector
ENUM: Final = 4
MASK: Final = 5
EXTENDED_OPCODE: Final = 6
SPEC_OPCODE: Final = 7
PAIR: Final = 8

_FORMS: Final = {
    "LiteralInteger": WORD,
    "LiteralFloat": WORD,
    "LiteralString": STRING,
    "LiteralContextDependentNumber": NUMBER,
    "LiteralExtInstInteger": EXTENDED_OPCODE,
    "LiteralSpecConstantOpInteger": SPEC_OPCODE,
}
_PAIRS: Final = {
    "PairLiteralIntegerIdRef": "LiteralContextDependentNumber IdRef",
    "PairIdRefLiteralInteger": "IdRef LiteralInteger",
    "PairIdRefIdRef": "IdRef IdRef",
}
_UNBOUNDED: Final = 0xFFFF


def unsupported(what: str) -> UnsupportedError:
    return UnsupportedError(f"{what} is not in the grammar that spvopt knows ({GRAMMAR_VERSION})")


class Operand:
    """One entry of a signature, such as `IdRef*` or `MemoryAccess?`."""

    def __init__(self, text: str) -> None:
        kind = text.rstrip("?*")
        enumerants, masks = ENUMERANTS, MASKS
        if "/" in kind:
            from spvopt.spec import extended_layouts

            enumerants, masks = extended_layouts.ENUMERANTS, extended_layouts.MASKS
        self.kind = kind
        self.optional = kind != text
        self.repeats = text.endswith("*")
        self.enumerants: dict[int, str] = enumerants.get(kind, {})
        if kind in enumerants:
            self.form: int = MASK if kind in masks else ENUM
        else:
            self.form = PAIR if kind in _PAIRS else _FORMS.get(kind, ID)


_PARSED: Final[dict[str, list[Operand]]] = {}


def _stack_of(signature: str) -> list[Operand]:
    """The operands, last one first. The list is shared."""
    stack = _PARSED.get(signature)
    if stack is None:
        stack = _PARSED[signature] = [Operand(text) for text in reversed(signature.split())]
    return stack


class Layout:
    """An opcode's operands after its result type and id.

    Most instructions are some ids and then plain words. The counts here let the reader and the
    writer handle those without a Cursor.
    """

    def __init__(self, signature: str) -> None:
        self.has_type = "IdResultType" in signature
        rest = signature.replace("IdResultType", "")
        self.has_result = "IdResult" in rest
        self.stack = _stack_of(rest.replace("IdResult", ""))
        operands = self.stack[::-1]
        ids = 0
        while ids < len(operands) and operands[ids].form == ID:
            ids += 1
        self.required = len([operand for operand in operands if not operand.optional])
        self.leading_ids = _most_words(operands[:ids])
        plain = all(operand.form == WORD for operand in operands[ids:])
        self.plain_words = _most_words(operands) if plain else self.leading_ids


def _most_words(operands: list[Operand]) -> int:
    return _UNBOUNDED if any(operand.repeats for operand in operands) else len(operands)


_LAYOUTS: Final[list[Layout | None]] = [None] * OPCODE_COUNT


def layout_of(op: int) -> Layout:
    layout = _LAYOUTS[op] if op < OPCODE_COUNT else None
    if layout is None:
        if op not in SIGNATURES:
            raise unsupported(f"opcode {op}")
        layout = _LAYOUTS[op] = Layout(SIGNATURES[op])
    return layout


def extended_set(name: str) -> dict[int, tuple[str, str]] | None:
    """The name and signature of each instruction of the set imported as `name`, if it is known."""
    from spvopt.spec.extended_layouts import SETS

    return SETS.get(name) or SETS.get(name.rstrip("0123456789"))


class Cursor:
    """Steps through the operands of one instruction. Values bring operands of their own."""

    def __init__(self, layout: Layout) -> None:
        self.pending = layout.stack.copy()

    def take(self) -> Operand | None:
        """The next operand, given that the instruction has one; None if it may have no more."""
        pending = self.pending
        if not pending:
            return None
        operand = pending[-1] if pending[-1].repeats else pending.pop()
        if operand.form == PAIR:
            pending.extend(_stack_of(_PAIRS[operand.kind]))
            return pending.pop()
        return operand

    def missing(self) -> Operand | None:
        """The operand that the instruction lacks if it ends here."""
        return self.pending[-1] if self.pending and not self.pending[-1].optional else None

    def saw(self, operand: Operand, value: int) -> None:
        """Expect what follows `value`, just taken as an ENUM, a MASK or a SPEC_OPCODE."""
        if operand.form == ENUM:
            self._expect_parameters(operand, value)
        elif operand.form == MASK:
            while value:
                highest = 1 << (value.bit_length() - 1)
                self._expect_parameters(operand, highest)
                value ^= highest
        elif operand.form == SPEC_OPCODE:
            self.pending = layout_of(value).stack.copy()

    def saw_extended(self, set_name: str, number: int) -> None:
        """Expect the operands of an extended instruction."""
        if set_name.startswith("NonSemantic."):
            return  # they are all ids, as OpExtInst already expects
        instructions = extended_set(set_name)
        if instructions is None or number not in instructions:
            raise unsupported(f"instruction {number} of the set {set_name!r}")
        # Khronos's tools accept half a pair here.
        self.pending = _stack_of(instructions[number][1].replace("PairIdRefIdRef", "IdRef")).copy()

    def _expect_parameters(self, operand: Operand, value: int) -> None:
        parameters = operand.enumerants.get(value)
        if parameters is None:
            raise unsupported(f"{operand.kind} {value}")
        if parameters:
            self.pending.extend(_stack_of(parameters))

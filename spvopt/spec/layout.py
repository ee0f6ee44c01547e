"""Which operands an instruction has, and a cursor that steps through them."""

from __future__ import annotations

from spvopt.errors import UnsupportedError
from spvopt.hints import Final
from spvopt.spec import additions
from spvopt.spec.additions import IN_USE, OPCODE, Additions, is_stand_in, number_of, stand_in
from spvopt.spec.core_layouts import ENUMERANTS, MASKS, SIGNATURES
from spvopt.spec.opcodes import GLSL_BASE, GRAMMAR_VERSION, OPCODE_COUNT, STAND_IN_BASE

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

ID_KINDS: Final = ("IdResultType", "IdResult", "IdRef", "IdScope", "IdMemorySemantics")
LITERAL_KINDS: Final = {
    "LiteralInteger": WORD,
    "LiteralFloat": WORD,
    "LiteralString": STRING,
    "LiteralContextDependentNumber": NUMBER,
    "LiteralExtInstInteger": EXTENDED_OPCODE,
    "LiteralSpecConstantOpInteger": SPEC_OPCODE,
}
PAIRS: Final = {
    "PairLiteralIntegerIdRef": "LiteralContextDependentNumber IdRef",
    "PairIdRefLiteralInteger": "IdRef LiteralInteger",
    "PairIdRefIdRef": "IdRef IdRef",
}
_UNBOUNDED: Final = 0xFFFF


def unsupported(what: str) -> UnsupportedError:
    return UnsupportedError(f"{what} is not in the grammar that spvopt knows ({GRAMMAR_VERSION})")


def not_in_grammar(what: str) -> UnsupportedError:
    """For what a newer core grammar could add."""
    if IN_USE.additions is not additions.NO_ADDITIONS:
        return UnsupportedError(f"{unsupported(what)}, nor in the one that --grammar adds")
    advice = "--grammar FILE reads a newer spirv.core.grammar.json, such as the Vulkan SDK's"
    return UnsupportedError(f"{unsupported(what)}; {advice}")


class Operand:
    """One entry of a signature, such as `IdRef*` or `MemoryAccess?`.

    A kind that only a newer grammar has is written `enum:Kind` or `mask:Kind`.
    """

    def __init__(self, text: str) -> None:
        category, _, kind = text.rstrip("?*").rpartition(":")
        enumerants, masks = ENUMERANTS, MASKS
        if "/" in kind:
            from spvopt.spec import extended_layouts

            enumerants, masks = extended_layouts.ENUMERANTS, extended_layouts.MASKS
        self.kind = kind
        self.optional = text.endswith(("?", "*"))
        self.repeats = text.endswith("*")
        self.enumerants: dict[int, str] = enumerants.get(kind, {})
        if category or kind in enumerants:
            self.form: int = MASK if category == "mask" or kind in masks else ENUM
        else:
            self.form = PAIR if kind in PAIRS else LITERAL_KINDS.get(kind, ID)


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
    layout = _LAYOUTS[op]
    if layout is None:
        number = number_of(op) if is_stand_in(op) else op
        added = IN_USE.additions.operands_of(OPCODE, number) if op < GLSL_BASE else None
        layout = _LAYOUTS[op] = Layout(SIGNATURES[number] if added is None else added)
    return layout


def is_known(number: int) -> bool:
    """For an opcode as a binary has it."""
    if number < STAND_IN_BASE and number in SIGNATURES:
        return True
    return IN_USE.additions.operands_of(OPCODE, number) is not None


def opcode_for(number: int) -> int:
    """What an opcode of a binary is in the IR."""
    if number < STAND_IN_BASE and (_LAYOUTS[number] is not None or number in SIGNATURES):
        return number
    if not is_known(number):
        raise not_in_grammar(f"opcode {number}")
    name = IN_USE.additions.names_of(OPCODE, number)[0]
    if name.startswith("OpType"):
        return stand_in(number, additions.TYPES)
    is_constant = name.startswith(("OpConstant", "OpSpecConstant"))
    return stand_in(number, additions.CONSTANTS if is_constant else additions.OTHERS)


class UsingGrammar:
    """`with UsingGrammar(additions):` reads, validates and writes by a newer grammar."""

    def __init__(self, wanted: Additions) -> None:
        self.wanted = wanted
        self.outer = IN_USE.additions
        self.outer_numbers = IN_USE.numbers

    def __enter__(self) -> None:
        self._switch(self.wanted, {})

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self._switch(self.outer, self.outer_numbers)

    def _switch(self, wanted: Additions, numbers: dict[int, int]) -> None:
        if self.wanted is not self.outer:
            IN_USE.additions, IN_USE.numbers = wanted, numbers
            _LAYOUTS[:] = [None] * OPCODE_COUNT


def bits_of(mask: int) -> list[int]:
    """Lowest first."""
    bits: list[int] = []
    while mask:
        bits.append(mask & -mask)
        mask &= mask - 1
    return bits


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
            pending.extend(_stack_of(PAIRS[operand.kind]))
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
            self.pending = layout_of(opcode_for(value)).stack.copy()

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
            parameters = IN_USE.additions.operands_of(operand.kind, value)
        if parameters is None:
            raise (unsupported if "/" in operand.kind else not_in_grammar)(
                f"{operand.kind} {value}"
            )
        if parameters:
            self.pending.extend(_stack_of(parameters))

"""Matching instructions against the rows of signature_table.py."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import Instruction
from spvopt.spec.classes import is_any_constant, opcode_name
from spvopt.spec.opcodes import Glsl, Op
from spvopt.validation import traits
from spvopt.validation.facts import Violation
from spvopt.validation.signature_table import CORE, GLSL
from spvopt.validation.traits import component, has, lanes, may_equal, width

_COMPONENTS: Final = {
    "bool": (traits.BOOL, "booleans"),
    "int": (traits.INT, "integers"),
    "uint": (traits.UNSIGNED, "unsigned integers"),
    "float": (traits.FLOAT, "floats"),
    "number": (traits.NUMBER, "integers or floats"),
    "scalar": (traits.COMPONENT, "numbers or booleans"),
}
# The types that a pattern can refer to; an operand's is its index.
_NONE: Final = -2
_RESULT: Final = -1
_REFERENCES: Final = {"R": _RESULT, "": _RESULT, "A": 0, "B": 1}


class Pattern:
    def __init__(self, text: str) -> None:
        base, *modifiers = text.split(".")
        self.same_as = self.component_of = _NONE
        self.opcode = self.pointee = 0
        self.components = self.shapes = self.size = 0
        self.widths: list[int] = []
        if base in _REFERENCES:
            self.same_as = _REFERENCES[base]
        elif base.endswith("[]"):
            self.component_of = _REFERENCES[base[0]]
        elif base == "pointer":
            self.shapes = traits.POINTER
        elif base[0] == "&":
            self.opcode, self.pointee = Op.TypePointer, getattr(Op, "Type" + base[1:])
        elif base[0].isupper():
            self.opcode = getattr(Op, "Type" + base)
        elif base != "any":
            self._read_numeric(base)
        self.lanes_like = _referent(modifiers, "lanes")
        self.width_like = _referent(modifiers, "width")
        self.component_like = _referent(modifiers, "component")
        self.resized = "resized" in modifiers
        self.constant = "constant" in modifiers
        self.modified = bool(modifiers)

    def _read_numeric(self, base: str) -> None:
        scalar, *sizes = base.rstrip("*+").split("x")
        kind = scalar.rstrip("0123456789/")
        self.components = _COMPONENTS[kind][0]
        self.widths = [int(bits) for bits in scalar[len(kind) :].split("/") if bits]
        self.shapes = (traits.SCALAR, traits.VECTOR, traits.MATRIX)[len(sizes)]
        if "*" in base:
            self.shapes |= traits.VECTOR
        if "+" in base:
            self.shapes |= traits.COOPERATIVE
        if sizes and sizes[0] != "N":
            self.size = int(sizes[0])

    def mismatch(self, inst: Instruction, type: Instruction) -> str:
        """What the type must be or have and does not; empty if it matches."""
        if self.same_as != _NONE:
            other = _type_at(inst, self.same_as)
            same = type is other or _may_specialize_alike(type, other)
            return "" if same else f"be the same as {_place(self.same_as)}"
        if self.component_of != _NONE:
            same = type is component(_type_at(inst, self.component_of))
            return "" if same else f"be the component type of {_place(self.component_of)}"
        if self.opcode:
            if type.op != self.opcode or (self.pointee and type.args[0].op != self.pointee):
                article = "a pointer to an" if self.pointee else "an"
                return f"be {article} {opcode_name(self.pointee or self.opcode)}"
        elif self.shapes and not self._has_shape(type):
            return f"be {self._shape_text()}"
        return self._relation_mismatch(inst, type) if self.modified else ""

    def _has_shape(self, type: Instruction) -> bool:
        if not has(type, self.shapes) or (self.components and not has(type, self.components)):
            return False
        if self.widths and width(type) not in self.widths:
            return False
        column = type.args[0] if self.shapes == traits.MATRIX else type
        return not self.size or may_equal(lanes(column), self.size)

    def _relation_mismatch(self, inst: Instruction, type: Instruction) -> str:
        like = self.lanes_like
        if like != _NONE and not may_equal(lanes(type), lanes(_type_at(inst, like))):
            return f"have as many components as {_place(like)}"
        like = self.width_like
        if like != _NONE and width(type) != width(_type_at(inst, like)):
            return f"have the bit width of {_place(like)}"
        like = self.component_like
        if like != _NONE and component(type) is not component(_type_at(inst, like)):
            return f"have the component type of {_place(like)}"
        if self.resized and width(type) == width(inst.type):
            return "differ in bit width from the result type"
        return ""

    def _shape_text(self) -> str:
        if self.shapes == traits.POINTER:
            return "a pointer"
        noun = next(noun for bits, noun in _COMPONENTS.values() if bits == self.components)
        if self.widths:
            noun = f"{'- or '.join([str(bits) for bits in self.widths])}-bit {noun}"
        if self.shapes == traits.SCALAR:
            return f"a scalar {noun.replace('s or ', ' or ')[:-1]}"
        if self.shapes == traits.MATRIX:
            return f"a matrix of {noun}" + (f" with {self.size} rows" if self.size else "")
        if self.shapes == traits.VECTOR:
            return f"a vector of {noun}" + (f" with {self.size} components" if self.size else "")
        return f"a scalar or vector of {noun}"


def _may_specialize_alike(first: Instruction, second: Instruction) -> bool:
    if first.op != Op.TypeVectorIdEXT or second.op != Op.TypeVectorIdEXT:
        return False
    return first.args[0] is second.args[0] and may_equal(lanes(first), lanes(second))


def _referent(modifiers: list[str], name: str) -> int:
    for modifier in modifiers:
        if modifier.startswith(name):
            return _REFERENCES[modifier[len(name) :]]
    return _NONE


def _type_at(inst: Instruction, reference: int) -> Instruction:
    return inst.type if reference == _RESULT else inst.args[reference].type


def _place(reference: int) -> str:
    if reference == _RESULT:
        return "the result type"
    return f"the type of the {('first', 'second')[reference]} operand"


_PATTERNS: Final[dict[str, Pattern]] = {}


def pattern_of(text: str) -> Pattern:
    if text not in _PATTERNS:
        _PATTERNS[text] = Pattern(text)
    return _PATTERNS[text]


def require_operand(inst: Instruction, arg: Instruction, pattern: Pattern) -> None:
    problem = pattern.mismatch(inst, arg.type)
    if problem:
        raise Violation(inst, "the type of {} must " + problem, arg)
    if pattern.constant and not is_any_constant(arg.op):
        raise Violation(inst, "{} must be a constant", arg)


class Signature:
    def __init__(self, text: str) -> None:
        operands, _, result = text.partition("->")
        self.operands = [pattern_of(word) for word in operands.split()]
        self.result = pattern_of(result.strip() or "any")

    def check(self, inst: Instruction) -> None:
        problem = self.result.mismatch(inst, inst.type)
        if problem:
            raise Violation(inst, f"the result type must {problem}")
        args, operands = inst.args, self.operands
        for index in range(min(len(args), len(operands))):
            require_operand(inst, args[index], operands[index])


def rows_by_number(table: str, numbers: type) -> dict[int, str]:
    """The text after the colon, for each name before it. `numbers` is a class such as Op."""
    rows: dict[int, str] = {}
    for row in table.replace("\n ", "").splitlines():
        names, _, text = row.partition(":")
        for name in names.split():
            rows[getattr(numbers, name)] = text
    return rows


_ROWS: Final = rows_by_number(CORE, Op) | rows_by_number(GLSL, Glsl)


def signature_of(op: int) -> Signature | None:
    return Signature(_ROWS[op]) if op in _ROWS else None

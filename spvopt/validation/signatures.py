"""Matching instructions against the rows of signature_table.py."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import Instruction
from spvopt.spec.classes import enumerant_name, is_any_constant, opcode_name
from spvopt.spec.enums import StorageClass
from spvopt.spec.opcodes import Op
from spvopt.validation import traits
from spvopt.validation.facts import Check, Violation
from spvopt.validation.traits import UNKNOWN, component, has, known_value, lanes, may_equal, width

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
        self.same_as = self.component_of = _NONE
        self.opcode = self.components = self.shapes = self.columns = 0
        self.widths: list[int] = []
        self.sizes: list[int] = []
        self.inner: Pattern | None = None  # a pointee or an element
        self.storage: list[int] = []
        self.length = UNKNOWN
        base, *modifiers = text.split(".")
        if text[0] in "&~" or "@" in text:
            self._read_pointer(text)
            modifiers = []
        elif base in _REFERENCES:
            self.same_as = _REFERENCES[base]
        elif base.endswith("[]"):
            self.component_of = _REFERENCES[base[0]]
        elif base.endswith("]"):
            element, _, length = base[:-1].rpartition("[")
            self.opcode, self.inner = Op.TypeArray, pattern_of(element)
            self.length = UNKNOWN if length == "N" else int(length)
        elif base == "pointer":
            self.shapes = traits.POINTER
        elif base[0].isupper():
            self.opcode = getattr(Op, "Type" + base)
        elif base != "any":
            self._read_numeric(base)
        self.lanes_like = _referent(modifiers, "lanes")
        self.width_like = _referent(modifiers, "width")
        self.component_like = _referent(modifiers, "component")
        self.resized = "resized" in modifiers
        self.constant = "constant" in modifiers
        self.variable = text.endswith("!")
        self.modified = bool(modifiers)

    def _read_pointer(self, text: str) -> None:
        pointer, _, classes = text.rstrip("!").partition("@")
        self.shapes = traits.POINTER
        self.opcode = Op.TypePointer if text[0] == "&" else 0
        self.inner = None if pointer == "pointer" else pattern_of(pointer[1:])
        self.storage = [getattr(StorageClass, name) for name in classes.split("/") if name]

    def _read_numeric(self, base: str) -> None:
        scalar, *sizes = base.rstrip("*+").split("x")
        kind = scalar.rstrip("0123456789/")
        self.components = _COMPONENTS[kind][0]
        self.widths = _numbers(scalar[len(kind) :])
        self.shapes = (traits.SCALAR, traits.VECTOR, traits.MATRIX)[len(sizes)]
        if "*" in base:
            self.shapes |= traits.SCALAR | traits.VECTOR
        if "+" in base:
            self.shapes |= traits.COOPERATIVE
        self.sizes = _numbers(sizes[0]) if sizes else []
        self.columns = int(sizes[1]) if len(sizes) > 1 and sizes[1] != "N" else 0

    def mismatch(self, inst: Instruction, type: Instruction) -> str:
        """What the type must be or have and does not; empty if it matches."""
        if self.same_as != _NONE:
            other = _type_at(inst, self.same_as)
            same = type is other or _may_specialize_alike(type, other)
            return "" if same else f"be the same as {_place(self.same_as)}"
        if self.component_of != _NONE:
            same = type is component(_type_at(inst, self.component_of))
            return "" if same else f"be the component type of {_place(self.component_of)}"
        if self.opcode and type.op != self.opcode:
            return f"be an {opcode_name(self.opcode)}"
        if self.shapes and not self._has_shape(type):
            return f"be {self._shape_text()}"
        if self.inner is not None or self.storage:
            return self._inner_mismatch(inst, type)
        return self._relation_mismatch(inst, type) if self.modified else ""

    def _has_shape(self, type: Instruction) -> bool:
        if not has(type, self.shapes) or (self.components and not has(type, self.components)):
            return False
        if self.widths and width(type) not in self.widths:
            return False
        if not self.sizes or has(type, traits.SCALAR):
            return True
        if self.columns and type.literals[0] != self.columns:
            return False
        size = lanes(type.args[0] if self.shapes == traits.MATRIX else type)
        return size == UNKNOWN or size in self.sizes

    def _inner_mismatch(self, inst: Instruction, type: Instruction) -> str:
        if self.storage and type.literals[0] not in self.storage:
            names = [enumerant_name("StorageClass", storage) for storage in self.storage]
            return f"point into {' or '.join(names)}"
        is_array = type.op == Op.TypeArray
        if is_array and not may_equal(known_value(type.args[1]), self.length):
            return f"be an array of {self.length} elements"
        problem = self.inner.mismatch(inst, type.args[0]) if self.inner and type.args else ""
        if not problem:
            return ""
        return f"{'have elements' if is_array else 'point to a type'} that must {problem}"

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
        sizes = " or ".join([str(size) for size in self.sizes])
        if self.shapes == traits.SCALAR:
            return f"a scalar {noun.replace('s or ', ' or ')[:-1]}"
        if self.shapes == traits.MATRIX:
            columns = f" and {self.columns} columns" if self.columns else ""
            return f"a matrix of {noun}" + (f" with {sizes} rows{columns}" if sizes else "")
        shape = "vector" if self.shapes == traits.VECTOR else "scalar or vector"
        return f"a {shape} of {noun}" + (f" with {sizes} components" if sizes else "")


def _numbers(text: str) -> list[int]:
    return [int(number) for number in text.split("/") if number not in ("", "N")]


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
    if pattern.variable and arg.op != Op.Variable:
        raise Violation(inst, "{} must be an OpVariable", arg)


def require_operand_of(inst: Instruction, arg: Instruction, pattern: str) -> None:
    require_operand(inst, arg, pattern_of(pattern))


class Signature:
    def __init__(self, text: str) -> None:
        operands, _, result = text.partition("->")
        words = operands.split()
        self.repeats = "..." in words
        self.operands = [pattern_of(word) for word in words if word != "..."]
        self.result = pattern_of(result.strip() or "any")

    def check_result(self, inst: Instruction) -> None:
        problem = self.result.mismatch(inst, inst.type)
        if problem:
            raise Violation(inst, f"the result type must {problem}")

    def check(self, inst: Instruction) -> None:
        self.check_result(inst)
        args, operands = inst.args, self.operands
        for index in range(min(len(args), len(operands))):
            require_operand(inst, args[index], operands[index])
        if self.repeats:
            for arg in args[len(operands) :]:
                require_operand(inst, arg, operands[-1])


def rows_by_name(table: str) -> dict[str, str]:
    """The text after the colon, for each name before it."""
    rows: dict[str, str] = {}
    for row in table.replace("\n ", "").splitlines():
        names, _, text = row.partition(":")
        for name in names.split():
            rows[name] = text
    return rows


def rows_by_number(table: str, numbers: type) -> dict[int, str]:
    """`numbers` is a class such as Op."""
    return {getattr(numbers, name): text for name, text in rows_by_name(table).items()}


class Topic:
    """The rules of a family of instructions. It is loaded when a module first has one."""

    def __init__(
        self, table: str, checks: dict[int, Check], stages: list[tuple[int, list[int]]]
    ) -> None:
        self.signatures = rows_by_number(table, Op)
        self.checks = checks
        self.stages = {op: allowed for allowed, opcodes in stages for op in opcodes}

    def covers(self, op: int) -> bool:
        return op in self.signatures or op in self.checks or op in self.stages

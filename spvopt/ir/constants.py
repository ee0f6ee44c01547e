"""The values of constants, and the table that interns them."""

from __future__ import annotations

from spvopt.hints import TypeAlias
from spvopt.ir.core import Instruction
from spvopt.ir.operands import join_words, words_in
from spvopt.ir.types import TypeTable, is_numeric, is_scalar, member_count, member_type
from spvopt.spec.classes import is_constant
from spvopt.spec.enums import Decoration
from spvopt.spec.opcodes import Op

# A scalar is its bits as an unsigned number (a boolean is 0 or 1); a composite, a tuple.
Value: TypeAlias = "int | tuple[Value, ...]"


def literal_bits(type: Instruction, literals: tuple[int, ...]) -> int:
    """The bits of a literal, without the sign extension that a narrow one has in its word."""
    width = type.literals[0]
    return literals[0] if width == 32 else join_words(literals) & ((1 << width) - 1)


def literal_words(type: Instruction, bits: int) -> tuple[int, ...]:
    """The literal for the low bits of `bits`."""
    width = type.literals[0]
    bits &= (1 << width) - 1
    if type.op == Op.TypeInt and type.literals[1]:
        bits = signed(bits, width)
    return tuple([bits >> 32 * word & 0xFFFFFFFF for word in range(words_in(type))])


def signed(bits: int, width: int) -> int:
    return bits - (1 << width) if bits >> (width - 1) else bits


def scalar_value(inst: Instruction) -> int:
    """The bits of a scalar constant; -1 for anything else."""
    op = inst.op
    if op == Op.Constant:
        return literal_bits(inst.type, inst.literals)
    if op == Op.ConstantTrue:
        return 1
    if op == Op.ConstantFalse or (op == Op.ConstantNull and is_scalar(inst.type)):
        return 0
    return -1


def splat_value(inst: Instruction) -> int:
    """The bits of a scalar constant, or of a vector's components if all are equal; else -1."""
    if inst.type.op != Op.TypeVector:
        return scalar_value(inst)
    if inst.op == Op.ConstantNull:
        return 0
    if not is_constant(inst.op):
        return -1
    bits = scalar_value(inst.args[0])
    for component in inst.args:
        if scalar_value(component) != bits:
            return -1
    return bits


def _zero(type: Instruction) -> Value:
    return 0 if is_scalar(type) else (_zero(type.args[0]),) * type.literals[0]


def value_of(inst: Instruction) -> Value | None:
    """The value of a constant scalar, vector or matrix."""
    if not is_constant(inst.op) or not is_numeric(inst.type):
        return None
    if inst.op == Op.ConstantNull:
        return _zero(inst.type)
    if not inst.args:
        return scalar_value(inst)
    members: list[Value] = []
    for arg in inst.args:
        member = value_of(arg)
        if member is None:
            return None
        members.append(member)
    if inst.op == Op.ConstantCompositeReplicateEXT:
        return tuple(members * member_count(inst.type))
    return tuple(members)


def hides_member(composite: Instruction, index: int) -> bool:
    """GLSL has no name for the constant behind `local_size_x_id`, other than gl_WorkGroupSize.x."""
    return composite.has(Decoration.BuiltIn) and not is_constant(composite.args[index].op)


class ConstantTable:
    """Finds a module's constants, and declares those that it lacks.

    Decorated constants and specialization constants keep their identity.
    """

    def __init__(self, declarations: list[Instruction], types: TypeTable) -> None:
        self._declarations = declarations
        self._types = types
        self._known: dict[tuple[object, ...], Instruction] = {}
        for inst in declarations:
            if (is_constant(inst.op) or inst.op == Op.Undef) and not inst.decorations:
                self._known.setdefault((inst.op, inst.type, inst.literals, tuple(inst.args)), inst)

    def get(
        self, op: int, type: Instruction, args: list[Instruction], literals: tuple[int, ...] = ()
    ) -> Instruction:
        key = (op, type, literals, tuple(args))
        constant = self._known.get(key)
        if constant is None:
            constant = self._known[key] = Instruction(op, type, args, literals)
            self._declarations.append(constant)
        return constant

    def scalar(self, type: Instruction, bits: int) -> Instruction:
        """A boolean, an integer (which may be negative) or the float with these bits."""
        if type.op == Op.TypeBool:
            return self.get(Op.ConstantTrue if bits else Op.ConstantFalse, type, [])
        return self.get(Op.Constant, type, [], literal_words(type, bits))

    def uint(self, value: int) -> Instruction:
        return self.scalar(self._types.integer(), value)

    def boolean(self, value: bool) -> Instruction:
        return self.scalar(self._types.boolean(), int(value))

    def splat(self, type: Instruction, bits: int) -> Instruction:
        """A scalar, or a vector with the same in every lane."""
        if type.op != Op.TypeVector:
            return self.scalar(type, bits)
        return self.composite(type, [self.scalar(type.args[0], bits)] * type.literals[0])

    def composite(self, type: Instruction, members: list[Instruction]) -> Instruction:
        return self.get(Op.ConstantComposite, type, members)

    def null(self, type: Instruction) -> Instruction:
        return self.scalar(type, 0) if is_scalar(type) else self.get(Op.ConstantNull, type, [])

    def undef(self, type: Instruction) -> Instruction:
        return self.get(Op.Undef, type, [])

    def of_value(self, type: Instruction, value: Value) -> Instruction:
        if isinstance(value, int):
            return self.scalar(type, value)
        members = [self.of_value(member_type(type, i), value[i]) for i in range(len(value))]
        return self.composite(type, members)

    def member(self, constant: Instruction, index: int) -> Instruction | None:
        """A member of a composite constant or OpUndef; None for any other instruction."""
        op = constant.op
        if op in (Op.ConstantComposite, Op.SpecConstantComposite):
            if index >= member_count(constant.type) or hides_member(constant, index):
                return None
            return constant.args[index]
        if op in (Op.ConstantCompositeReplicateEXT, Op.SpecConstantCompositeReplicateEXT):
            return constant.args[0]
        if op == Op.ConstantNull:
            return self.null(member_type(constant.type, index))
        if op == Op.Undef:
            return self.undef(member_type(constant.type, index))
        return None

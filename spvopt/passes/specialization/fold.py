"""Computing the specialization constants that no longer depend on any."""

from __future__ import annotations

from spvopt.evaluate.operations import COMPOSITE, INTEGER, evaluate, family_of
from spvopt.hints import Final
from spvopt.ir.constants import (
    Value,
    hides_member,
    literal_bits,
    literal_words,
    scalar_value,
    signed,
    value_of,
)
from spvopt.ir.core import Instruction, resolve_args
from spvopt.ir.module import Module
from spvopt.ir.types import is_scalar, member_count, member_type
from spvopt.passes.context import Context
from spvopt.spec.classes import is_constant, is_type
from spvopt.spec.enums import Capability, Decoration
from spvopt.spec.opcodes import Op

_MOST_MEMBERS: Final = 1024  # that an insert may spell out in place of a null


def fold_spec_constants(module: Module, context: Context) -> bool:
    """Each keeps its id, name and decorations. What SPIR-V leaves undefined is left alone.

    %n = OpSpecConstantOp %int IAdd %int_2 %int_3    =>    %n = OpConstant %int 5
    %v = OpSpecConstantComposite %v2 %n %n                 %v = OpConstantComposite %v2 %n %n
    """
    derived = [inst for inst in module.globals if _is_derived(inst.op)]
    if not derived:
        return False
    folder = _Folder(module, context.options.preserve_spec_constants)
    changed = False
    for inst in derived:
        resolve_args(inst)
        changed |= folder.fold(inst)
    return changed


def is_array_length(type: Instruction, bits: int) -> bool:
    return (signed(bits, type.literals[0]) if type.literals[1] else bits) > 0


def _is_derived(op: int) -> bool:
    return op in (Op.SpecConstantOp, Op.SpecConstantComposite, Op.SpecConstantCompositeReplicateEXT)


def _is_known(inst: Instruction) -> bool:
    return is_constant(inst.op) or inst.op == Op.Undef


class _Folder:
    def __init__(self, module: Module, keeps_ids: bool) -> None:
        self.module = module
        self.keeps_ids = keeps_ids
        self.lengths: set[Instruction] = set()
        self.type_parameters: set[Instruction] = set()  # merging these could make two types one
        for inst in module.globals:
            if inst.op == Op.TypeArray:
                self.lengths.add(inst.args[1])
            elif is_type(inst.op):
                self.type_parameters.update(inst.args)

    def fold(self, inst: Instruction) -> bool:
        if inst.op != Op.SpecConstantOp:
            return self._composite(inst)
        op, args = inst.literals[0], inst.args
        if op == Op.CompositeExtract:
            return self._extract(inst)
        if op == Op.CompositeInsert:
            return self._insert(inst)
        if op == Op.Select and scalar_value(args[0]) >= 0:
            return self._become(inst, args[1 if scalar_value(args[0]) else 2])
        operands: list[Value] = []
        for arg in args:
            operand = value_of(arg)
            if operand is None:
                return False
            operands.append(operand)
        if family_of(op) not in (INTEGER, COMPOSITE) and self._rounds_otherwise(inst):
            return False
        value = evaluate(op, inst.type, [arg.type for arg in args], operands, inst.literals[1:])
        if value is None:
            return False
        if isinstance(value, int):
            return self._become_scalar(inst, value)
        constants = self.module.constants
        members = [constants.of_value(inst.type.args[0], member) for member in value]
        inst.become(Op.ConstantComposite, members)
        return True

    def _rounds_otherwise(self, inst: Instruction) -> bool:
        if inst.literals[0] in (Op.SConvert, Op.UConvert):
            return inst.has(Decoration.SaturatedConversion)
        return (
            inst.has(Decoration.FPRoundingMode)
            or inst.has(Decoration.SaturatedConversion)
            or self.module.has_capability(Capability.RoundingModeRTZ)
            or self.module.has_capability(Capability.DenormFlushToZero)
        )

    def _composite(self, inst: Instruction) -> bool:
        for member in inst.args:
            if not _is_known(member):
                return False
        if inst.op == Op.SpecConstantCompositeReplicateEXT:
            inst.op = Op.ConstantCompositeReplicateEXT
        elif len(inst.args) < member_count(inst.type):
            return False  # the rest follow in an OpSpecConstantCompositeContinuedINTEL
        else:
            inst.op = Op.ConstantComposite
        return True

    def _extract(self, inst: Instruction) -> bool:
        part = inst.args[0]
        for index in inst.literals[1:]:
            if part.op == Op.ConstantNull:
                return self._become_null(inst)
            if part.op in (Op.ConstantCompositeReplicateEXT, Op.SpecConstantCompositeReplicateEXT):
                index = 0
            elif part.op not in (Op.ConstantComposite, Op.SpecConstantComposite):
                return False
            if index >= len(part.args) or hides_member(part, index):
                return False
            part = part.args[index]
        return self._become(inst, part)

    def _insert(self, inst: Instruction) -> bool:
        value, whole, path = inst.args[0], inst.args[1], inst.literals[1:]
        if not path or not _is_known(value) or not is_constant(whole.op):
            return False
        type = whole.type
        for index in path:
            if not index < member_count(type) <= _MOST_MEMBERS:
                return False
            type = member_type(type, index)
        constants = self.module.constants
        levels: list[tuple[Instruction, list[Instruction]]] = []
        for index in path:
            members = [constants.member(whole, at) for at in range(member_count(whole.type))]
            known = [member for member in members if member is not None]
            levels.append((whole.type, known))
            whole = known[index]
        for depth in range(len(path) - 1, -1, -1):
            type, known = levels[depth]
            known[path[depth]] = value
            if depth:
                value = constants.composite(type, known)
        inst.become(Op.ConstantComposite, levels[0][1])
        return True

    def _become(self, inst: Instruction, value: Instruction) -> bool:
        if scalar_value(value) >= 0:
            return self._become_scalar(inst, scalar_value(value))
        if is_constant(value.op):
            inst.become(value.op, value.args.copy(), value.literals)
            return True
        if self.keeps_ids or inst.decorations or inst in self.type_parameters:
            return False
        if value.op == Op.Undef or (inst in self.lengths and not _has_length_default(value)):
            return False
        if inst in self.lengths:
            self.lengths.add(value)
        inst.replace_with(value)
        return True

    def _become_null(self, inst: Instruction) -> bool:
        if is_scalar(inst.type):
            return self._become_scalar(inst, 0)
        inst.become(Op.ConstantNull, [])
        return True

    def _become_scalar(self, inst: Instruction, bits: int) -> bool:
        if inst.type.op == Op.TypeBool:
            inst.become(Op.ConstantTrue if bits else Op.ConstantFalse, [])
        elif inst in self.lengths and not is_array_length(inst.type, bits):
            return False  # the type would be illegal, even if nothing uses it
        else:
            inst.become(Op.Constant, [], literal_words(inst.type, bits))
        return True


def _has_length_default(constant: Instruction) -> bool:
    if constant.op != Op.SpecConstant:
        return True
    return is_array_length(constant.type, literal_bits(constant.type, constant.literals))

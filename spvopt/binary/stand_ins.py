"""Giving a stand-in to each known instruction whose meaning a newer grammar may have changed."""

from __future__ import annotations

from spvopt.errors import UnsupportedError
from spvopt.hints import Final
from spvopt.ir.core import Instruction
from spvopt.ir.operands import fields_of
from spvopt.ir.stream import Stream
from spvopt.spec import additions, layout
from spvopt.spec.additions import is_new_enumerant, is_stand_in, number_of, stand_in
from spvopt.spec.classes import is_any_constant, is_terminator, is_type, opcode_name
from spvopt.spec.core_layouts import SIGNATURES
from spvopt.spec.opcodes import STAND_IN_BASE, Op
from spvopt.spec.properties import ADDRESS, MOVES_VALUES, NUMERIC, has

# What the IR is built from must stay what it is.
_STRUCTURAL: Final = (
    Op.Function, Op.FunctionParameter, Op.FunctionEnd, Op.FunctionCall, Op.Label, Op.Phi,
    Op.SelectionMerge, Op.LoopMerge, Op.Variable, Op.UntypedVariableKHR, Op.Undef, Op.ExtInst,
    Op.ExtInstWithForwardRefsKHR, Op.Line, Op.NoLine, Op.TypeInt, Op.TypeFloat, Op.TypePointer,
    Op.TypeUntypedPointerKHR, Op.TypeForwardPointer,
)  # fmt: skip


def assign_stand_ins(stream: Stream) -> None:
    """Also tells which new instructions end their blocks, which no grammar says."""
    decorated: set[Instruction] = set()
    last: Instruction | None = None  # of the code so far, apart from line markers
    for inst in stream.instructions:
        op = inst.op
        if op in (Op.Label, Op.FunctionEnd) and last is not None and is_stand_in(last.op):
            if any(arg.op == Op.Label for arg in last.args):
                raise UnsupportedError(f"{opcode_name(last.op)} is a new kind of branch")
            last.op = stand_in(number_of(last.op), additions.TERMINATORS)
        if op == Op.Function or (last is not None and op not in (Op.Line, Op.NoLine)):
            last = None if op == Op.FunctionEnd else inst
        if op >= STAND_IN_BASE or op in _STRUCTURAL or is_terminator(op):
            continue
        if op in (Op.Decorate, Op.DecorateId, Op.DecorateString):
            if is_new_enumerant("Decoration", inst.literals[0]):
                decorated.add(inst.args[0])
        elif is_type(op):
            if _has_new_operand(inst):
                inst.op = stand_in(op, additions.TYPES)
        elif is_any_constant(op):
            if _has_new_operand(inst) or (op != Op.ConstantNull and _has_new_type(inst)):
                inst.op = stand_in(op, additions.CONSTANTS)
        elif last is not None:
            computes = has(op, NUMERIC | MOVES_VALUES | ADDRESS)
            if inst in decorated or _has_new_operand(inst) or (computes and _has_new_type(inst)):
                inst.op = stand_in(op, additions.OTHERS)


def _has_new_operand(inst: Instruction) -> bool:
    is_longer = additions.IN_USE.additions.operands_of(additions.OPCODE, inst.op) is not None
    if not inst.literals and not is_longer:
        return False
    built_in = layout.Cursor(layout.Layout(SIGNATURES[inst.op]))
    for field in fields_of(inst):
        operand = field.operand
        if built_in.take() is None:
            return True
        if operand.form in (layout.ENUM, layout.MASK, layout.SPEC_OPCODE):
            if _is_new(operand, field.words[0]):
                return True
            built_in.saw(operand, field.words[0])
    return False


def _is_new(operand: layout.Operand, word: int) -> bool:
    if operand.form == layout.SPEC_OPCODE:
        return is_stand_in(layout.opcode_for(word))
    values = [word] if operand.form == layout.ENUM else layout.bits_of(word)
    return any(is_new_enumerant(operand.kind, value) for value in values)


def _has_new_type(inst: Instruction) -> bool:
    for value in [inst, *inst.args]:
        type = value.type
        if is_stand_in(type.args[0].op if type.op == Op.TypePointer else type.op):
            return True
    return False


def require_editable(stream: Stream) -> None:
    """The IR has no place for a new instruction among the modes, names and decorations."""
    for inst in stream.instructions:
        if is_type(inst.op):
            return
        if is_stand_in(inst.op):
            raise UnsupportedError(
                f"{opcode_name(inst.op)} is new and stands before the types, so it may bear on all "
                "of the module"
            )

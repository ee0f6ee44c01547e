"""Rules for conversions, and for the signedness of types.

SPIR-V takes signedness from the opcode, but wgpu and other translators take it from the type. So
casts go only around the operations that give the same bits either way.
"""

from __future__ import annotations

from spvopt.hints import TYPE_CHECKING, Final
from spvopt.ir.core import Instruction
from spvopt.ir.float_policy import FINITE
from spvopt.ir.types import is_numeric, lanes_of, scalar_of, width_of
from spvopt.spec.classes import opcode_table
from spvopt.spec.opcodes import Glsl, Op

if TYPE_CHECKING:
    from spvopt.rules.rewriter import Rewriter

_BIT_SEARCHES: Final = (Op.BitCount, Glsl.FindILsb, Glsl.FindSMsb, Glsl.FindUMsb)
_OPERANDS: Final = 1
_OPERANDS_AND_RESULT: Final = 2
IGNORES_SIGNEDNESS: Final = opcode_table(
    (_OPERANDS, [Op.AccessChain, Op.InBoundsAccessChain]),
    (_OPERANDS_AND_RESULT, [Op.IAdd, Op.ISub, Op.IMul, Op.BitwiseOr, Op.BitwiseXor, Op.BitwiseAnd]),
)


def _is_mistyped(value: Instruction) -> bool:
    """glslang gives findMSB(uint) the type int, where wgpu sees a uint until it is cast."""
    return value.op in _BIT_SEARCHES and value.args[0].type is not value.type


def _changes_signedness_only(value: Instruction) -> bool:
    # A cast that is relaxed or non-uniform says something of its own.
    if value.op != Op.Bitcast or value.decorations:
        return False
    if _is_mistyped(value.args[0]):
        return False
    old, new = value.args[0].type, value.type
    if scalar_of(old).op != Op.TypeInt or scalar_of(new).op != Op.TypeInt:
        return False
    return lanes_of(old) == lanes_of(new) and width_of(old) == width_of(new)


def skip_casts(rewriter: Rewriter, inst: Instruction) -> Instruction | None:
    """uint(a) + b  ->  a + b"""
    for arg in inst.args:
        if _changes_signedness_only(arg) and not inst.decorations:
            args = [a.args[0] if _changes_signedness_only(a) else a for a in inst.args]
            return rewriter.make(inst.op, inst.type, args)
    return None


def simplify_bitcast(rewriter: Rewriter, inst: Instruction) -> Instruction | None:
    source = inst.args[0]
    if source.type is inst.type:
        return source
    if source.op == Op.Bitcast and is_numeric(inst.type) and is_numeric(source.args[0].type):
        if source.args[0].type is inst.type and _is_mistyped(source.args[0]):
            return None
        return rewriter.as_type(source.args[0], inst.type)
    if (
        IGNORES_SIGNEDNESS[source.op] == _OPERANDS_AND_RESULT
        and source.uses <= 1
        and source.block is rewriter.block
        and not source.decorations
        and _changes_signedness_only(inst)
    ):
        return rewriter.make(source.op, inst.type, source.args.copy())
    return None


def simplify_resize(rewriter: Rewriter, inst: Instruction) -> Instruction | None:
    """Widening and then narrowing back gives the same number."""
    wide = inst.args[0]
    if wide.op != inst.op or wide.decorations or wide.args[0].type is not inst.type:
        return None
    if not is_numeric(inst.type) or width_of(wide.type) <= width_of(inst.type):
        return None
    return wide.args[0] if inst.op != Op.FConvert or rewriter.may_take(FINITE, inst) else None

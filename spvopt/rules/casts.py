"""Rules for conversions. Most integer opcodes ignore signedness, so casts around them can go."""

from __future__ import annotations

from spvopt.hints import TYPE_CHECKING, Final
from spvopt.ir.core import Instruction
from spvopt.ir.types import is_numeric, lanes_of, scalar_of, width_of
from spvopt.spec.classes import opcode_table
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import span

if TYPE_CHECKING:
    from spvopt.rules.rewriter import Rewriter

_OPERANDS: Final = 1
_OPERANDS_AND_RESULT: Final = 2
IGNORES_SIGNEDNESS: Final = opcode_table(
    (_OPERANDS, span(Op.IEqual, Op.SLessThanEqual)),
    (_OPERANDS, [Op.ConvertSToF, Op.ConvertUToF, Op.AccessChain, Op.InBoundsAccessChain]),
    (_OPERANDS_AND_RESULT, [Op.SNegate, Op.IAdd, Op.ISub, Op.IMul]),
    (_OPERANDS_AND_RESULT, span(Op.ShiftRightLogical, Op.Not)),
)


def _changes_signedness_only(value: Instruction) -> bool:
    # A cast that is relaxed or non-uniform says something of its own.
    if value.op != Op.Bitcast or value.decorations:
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
    return wide.args[0] if inst.op != Op.FConvert or rewriter.permissions.is_fast(inst) else None

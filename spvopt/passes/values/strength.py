"""Cheaper instructions for the same result."""

from __future__ import annotations

from spvopt.ir.annotations import undecorate
from spvopt.ir.constants import splat_value
from spvopt.ir.core import Function, Instruction
from spvopt.passes.context import Context
from spvopt.spec.enums import Decoration
from spvopt.spec.opcodes import Op


def reduce_strength(function: Function, context: Context) -> bool:
    """x * 8  ->  x << 3;   unsigned x / 8  ->  x >> 3;   unsigned x % 8  ->  x & 7"""
    changed = False
    for block in function.blocks:
        for inst in block.body:
            if inst.op == Op.IMul:
                left, right = inst.args
                changed |= _reduce(inst, left, right, context) or _reduce(
                    inst, right, left, context
                )
            elif inst.op in (Op.UDiv, Op.UMod):
                changed |= _reduce(inst, inst.args[0], inst.args[1], context)
    return changed


def _reduce(inst: Instruction, value: Instruction, factor: Instruction, context: Context) -> bool:
    power = splat_value(factor)
    if power < 2 or power & (power - 1) or value.type is not inst.type:
        return False
    constants = context.module.constants
    if inst.op == Op.UMod:
        inst.become(Op.BitwiseAnd, [value, constants.splat(factor.type, power - 1)])
    else:
        shift = Op.ShiftLeftLogical if inst.op == Op.IMul else Op.ShiftRightLogical
        inst.become(shift, [value, constants.splat(factor.type, power.bit_length() - 1)])
        undecorate(inst, Decoration.NoSignedWrap)  # a shift overflows where a product may not
    return True

"""Rules for image instructions."""

from __future__ import annotations

from spvopt.ir.constants import splat_value
from spvopt.ir.core import Instruction
from spvopt.spec.classes import is_constant
from spvopt.spec.enums import ImageOperands
from spvopt.spec.layout import layout_of
from spvopt.spec.opcodes import Op


def has_image_operands(op: int) -> bool:
    return (
        Op.ImageSampleImplicitLod <= op <= Op.ImageWrite
        or Op.ImageSparseSampleImplicitLod <= op <= Op.ImageSparseDrefGather
        or op == Op.ImageSparseRead
    )


def fix_offset(inst: Instruction) -> bool:
    """An Offset that is constant becomes a ConstOffset, which Vulkan allows everywhere."""
    mask = inst.literals[0] if inst.literals else 0
    if not mask & ImageOperands.Offset or mask & ImageOperands.ConstOffset:
        return False
    at = (
        layout_of(inst.op).leading_ids
        + bool(mask & ImageOperands.Bias)
        + bool(mask & ImageOperands.Lod)
    )
    at += 2 * bool(mask & ImageOperands.Grad)
    if not is_constant(inst.args[at].op):
        return False
    mask ^= ImageOperands.Offset
    if splat_value(inst.args[at]) == 0:
        del inst.args[at]
    else:
        mask |= ImageOperands.ConstOffset
    inst.literals = (mask,) if mask else ()
    return True

"""Rules for image instructions."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.constants import splat_value
from spvopt.ir.core import Instruction
from spvopt.spec.classes import is_any_constant, is_constant
from spvopt.spec.enums import ImageOperands
from spvopt.spec.layout import layout_of
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import IMAGE_OPERANDS, has

_GATHERS: Final = (
    Op.ImageGather,
    Op.ImageDrefGather,
    Op.ImageSparseGather,
    Op.ImageSparseDrefGather,
)


def offset_position(inst: Instruction) -> int:
    """Which operand is its Offset or ConstOffset; -1 if it has neither."""
    mask = inst.literals[0] if inst.literals and has(inst.op, IMAGE_OPERANDS) else 0
    if not mask & (ImageOperands.Offset | ImageOperands.ConstOffset):
        return -1
    at = layout_of(inst.op).leading_ids + bool(mask & ImageOperands.Bias)
    return at + bool(mask & ImageOperands.Lod) + 2 * bool(mask & ImageOperands.Grad)


def has_variable_offset(inst: Instruction) -> bool:
    """Vulkan lets only a gather take an Offset, and wants a ConstOffset to be constant."""
    at = offset_position(inst)
    if at < 0:
        return False
    if inst.literals[0] & ImageOperands.ConstOffset:
        return not is_any_constant(inst.args[at].op)
    return inst.op not in _GATHERS


def fix_offset(inst: Instruction) -> bool:
    """An Offset that is constant becomes a ConstOffset, which Vulkan allows everywhere."""
    at = offset_position(inst)
    if at < 0 or inst.literals[0] & ImageOperands.ConstOffset or not is_constant(inst.args[at].op):
        return False
    mask = inst.literals[0] ^ ImageOperands.Offset
    if splat_value(inst.args[at]) == 0:
        del inst.args[at]
    else:
        mask |= ImageOperands.ConstOffset
    inst.literals = (mask,) if mask else ()
    return True

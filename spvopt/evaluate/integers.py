"""Integer and logical operations on one lane. Signedness is the opcode's, not the type's."""

from __future__ import annotations

from spvopt.evaluate.values import UNDEFINED
from spvopt.ir.constants import signed
from spvopt.spec.opcodes import Glsl, Op
from spvopt.spec.properties import (
    BITWISE,
    INTEGER_COMPARISON,
    INTEGER_DIVISION,
    LOGICAL,
    SHIFT,
    has,
)


def integer_lane(op: int, width: int, a: int, b: int, c: int, d: int) -> int:
    """`width` is the first operand's, and 1 for a boolean. Absent operands are 0."""
    mask = (1 << width) - 1
    if a < 0 or b < 0 or c < 0 or d < 0:
        return _absorbed(op, mask, max(a, b))
    if op == Op.IAdd:
        return (a + b) & mask
    if op == Op.ISub:
        return (a - b) & mask
    if op == Op.IMul:
        return (a * b) & mask
    if op == Op.SNegate:
        return -a & mask
    if has(op, INTEGER_DIVISION):
        return _quotient(op, width, a, b)
    if has(op, LOGICAL | INTEGER_COMPARISON):
        return int(_holds(op, width, a, b))
    if has(op, BITWISE):
        return _bitwise(op, width, a, b, c, d)
    return _extended(op, width, a, b, c)


def _absorbed(op: int, mask: int, known: int) -> int:
    """The result if one operand decides it, whatever the undefined one holds."""
    if known == 0 and op in (Op.LogicalAnd, Op.BitwiseAnd, Op.IMul):
        return 0
    if known == mask and op in (Op.LogicalOr, Op.BitwiseOr):
        return mask
    return UNDEFINED


def _quotient(op: int, width: int, a: int, b: int) -> int:
    if b == 0:
        return UNDEFINED
    if op == Op.UDiv:
        return a // b
    if op == Op.UMod:
        return a % b
    mask = (1 << width) - 1
    if a == 1 << (width - 1) and b == mask:
        return UNDEFINED
    x, y = signed(a, width), signed(b, width)
    if op == Op.SMod:
        return (x % y) & mask
    quotient = abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)
    return (quotient if op == Op.SDiv else x - quotient * y) & mask


def _holds(op: int, width: int, a: int, b: int) -> bool:
    if op in (Op.IEqual, Op.LogicalEqual):
        return a == b
    if op in (Op.INotEqual, Op.LogicalNotEqual):
        return a != b
    if op == Op.LogicalAnd:
        return a & b != 0
    if op == Op.LogicalOr:
        return a | b != 0
    if op == Op.LogicalNot:
        return a == 0
    if op in (Op.SLessThan, Op.SLessThanEqual, Op.SGreaterThan, Op.SGreaterThanEqual):
        a, b = signed(a, width), signed(b, width)
    if op in (Op.SLessThan, Op.ULessThan):
        return a < b
    if op in (Op.SLessThanEqual, Op.ULessThanEqual):
        return a <= b
    if op in (Op.SGreaterThan, Op.UGreaterThan):
        return a > b
    return a >= b


def _bitwise(op: int, width: int, a: int, b: int, c: int, d: int) -> int:
    mask = (1 << width) - 1
    if op == Op.BitwiseAnd:
        return a & b
    if op == Op.BitwiseOr:
        return a | b
    if op == Op.BitwiseXor:
        return a ^ b
    if op == Op.Not:
        return a ^ mask
    if has(op, SHIFT):
        if b >= width:
            return UNDEFINED
        if op == Op.ShiftLeftLogical:
            return (a << b) & mask
        return a >> b if op == Op.ShiftRightLogical else (signed(a, width) >> b) & mask
    if op == Op.BitCount:
        return a.bit_count()
    if op == Op.BitReverse:
        return int(bin(a)[2:].zfill(width)[::-1], 2)
    if op == Op.BitFieldInsert:
        if c + d > width:
            return UNDEFINED
        field = ((1 << d) - 1) << c
        return (a & ~field) | ((b << c) & field)
    if b + c > width:
        return UNDEFINED
    field = (a >> b) & ((1 << c) - 1)
    return signed(field, c) & mask if op == Op.BitFieldSExtract and c else field


def _extended(op: int, width: int, a: int, b: int, c: int) -> int:
    mask = (1 << width) - 1
    if op == Glsl.FindILsb:
        return ((a & -a).bit_length() - 1) & mask
    if op == Glsl.FindUMsb:
        return (a.bit_length() - 1) & mask
    if op in (Glsl.SAbs, Glsl.SSign, Glsl.FindSMsb, Glsl.SMin, Glsl.SMax, Glsl.SClamp):
        a, b, c = signed(a, width), signed(b, width), signed(c, width)
    if op == Glsl.SAbs:
        return abs(a) & mask
    if op == Glsl.SSign:
        return max(-1, min(a, 1)) & mask
    if op == Glsl.FindSMsb:
        return ((~a if a < 0 else a).bit_length() - 1) & mask
    if op in (Glsl.SMin, Glsl.UMin):
        return min(a, b) & mask
    if op in (Glsl.SMax, Glsl.UMax):
        return max(a, b) & mask
    return min(max(a, b), c) & mask if b <= c else UNDEFINED


def wide_lane(op: int, width: int, a: int, b: int) -> tuple[int, int]:
    """The low half, and the carry, the borrow or the high half."""
    if a < 0 or b < 0:
        return UNDEFINED, UNDEFINED
    mask = (1 << width) - 1
    if op == Op.ISubBorrow:
        return (a - b) & mask, int(a < b)
    if op == Op.IAddCarry:
        whole = a + b
    else:
        whole = a * b if op == Op.UMulExtended else signed(a, width) * signed(b, width)
    return whole & mask, (whole >> width) & mask


def saturated(number: int, width: int, is_signed: bool) -> int:
    """The bits of the nearest number that fits."""
    mask = (1 << width) - 1
    if is_signed:
        return max(-(mask >> 1) - 1, min(number, mask >> 1)) & mask
    return max(0, min(number, mask))


def integer_dot(
    op: int, width: int, lane_width: int, first: list[int], second: list[int], accumulator: int
) -> int:
    if accumulator < 0 or UNDEFINED in first or UNDEFINED in second:
        return UNDEFINED
    is_signed = op not in (Op.UDot, Op.UDotAccSat)
    both_signed = op in (Op.SDot, Op.SDotAccSat)
    limit = 1 << (width - 1 if is_signed else width)
    gains = losses = 0
    for lane in range(len(first)):
        x = signed(first[lane], lane_width) if is_signed else first[lane]
        product = x * (signed(second[lane], lane_width) if both_signed else second[lane])
        gains += max(product, 0)
        losses += min(product, 0)
    if op in (Op.SDot, Op.UDot, Op.SUDot):
        return (gains + losses) & ((1 << width) - 1)
    if gains >= limit or losses < -limit:
        return UNDEFINED  # only the final accumulation saturates
    start = signed(accumulator, width) if is_signed else accumulator
    return saturated(start + gains + losses, width, is_signed)

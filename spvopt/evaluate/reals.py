"""Floating-point operations on one lane."""

from __future__ import annotations

import math

from spvopt.evaluate.floats import (
    divide,
    exponent_bias,
    fraction_bits,
    from_float,
    from_scaled,
    fused_multiply_add,
    rounded,
    sign_bit,
    to_float,
)
from spvopt.evaluate.values import UNDEFINED
from spvopt.spec.opcodes import Glsl, Op
from spvopt.spec.properties import (
    ANGULAR,
    EXPONENTIAL,
    FLOAT_COMPARISON,
    FLOAT_TEST,
    ROUNDING,
    TRUE_FOR_NAN,
    has,
)


def float_lane(op: int, width: int, a: int, b: int, c: int) -> int:
    """Absent operands are 0."""
    if a < 0 or b < 0 or c < 0:
        return UNDEFINED
    x, y = to_float(a, width), to_float(b, width)
    if op in (Op.FMul, Op.VectorTimesScalar):
        return from_float(x * y, width)
    if op == Op.FAdd:
        return from_float(x + y, width)
    if op == Op.FSub:
        return from_float(x - y, width)
    if op == Op.FDiv:
        return from_float(divide(x, y), width)
    if op == Op.FNegate:
        return a ^ sign_bit(width)
    if op == Glsl.FAbs:
        return a & ~sign_bit(width)
    if op == Op.SignBitSet:
        return a >> (width - 1)
    if has(op, FLOAT_TEST | FLOAT_COMPARISON):
        return int(_holds(op, width, x, y))
    if op in (Glsl.Fma, Op.FmaKHR):
        return fused_multiply_add(x, y, to_float(c, width), width)
    if has(op, ROUNDING):
        result = _whole(op, x)
    elif has(op, ANGULAR | EXPONENTIAL):
        result = _elementary(op, x, y)
    else:
        result = _formula(op, width, x, y, to_float(c, width))
    return UNDEFINED if result is None else from_float(result, width)


def _holds(op: int, width: int, x: float, y: float) -> bool:
    if op == Op.IsInf:
        return math.isinf(x)
    if op == Op.IsFinite:
        return math.isfinite(x)
    if op == Op.IsNormal:
        return math.isfinite(x) and abs(x) >= to_float(1 << fraction_bits(width), width)
    unordered = math.isnan(x) or math.isnan(y)
    if op in (Op.IsNan, Op.Unordered):
        return unordered
    if unordered:
        return has(op, TRUE_FOR_NAN)
    if op in (Op.FOrdLessThan, Op.FUnordLessThan):
        return x < y
    if op in (Op.FOrdGreaterThan, Op.FUnordGreaterThan):
        return x > y
    if op in (Op.FOrdLessThanEqual, Op.FUnordLessThanEqual):
        return x <= y
    if op in (Op.FOrdGreaterThanEqual, Op.FUnordGreaterThanEqual):
        return x >= y
    if op in (Op.FOrdEqual, Op.FUnordEqual):
        return x == y
    return op == Op.Ordered or x != y


def _whole(op: int, x: float) -> float | None:
    if op == Glsl.FSign:
        return None if math.isnan(x) else 1.0 if x > 0.0 else -1.0 if x < 0.0 else 0.0
    if not math.isfinite(x):
        return math.nan if op == Glsl.Fract else x
    below = math.floor(x)
    if op == Glsl.Fract:
        return abs(x - float(below))
    if op == Glsl.Floor:
        whole = below
    elif op == Glsl.Ceil:
        whole = math.ceil(x)
    elif op == Glsl.Trunc:
        whole = int(x)
    elif op == Glsl.Round and abs(math.fmod(x, 1.0)) == 0.5:
        return None  # the device chooses the direction
    else:
        whole = round(x)
    return math.copysign(float(whole), x)


def _in_domain(op: int, x: float, y: float) -> bool:
    if op in (Glsl.Asin, Glsl.Acos):
        return abs(x) <= 1.0
    if op == Glsl.Acosh:
        return x >= 1.0
    if op == Glsl.Atanh:
        return abs(x) < 1.0
    if op == Glsl.Atan2:
        return x != 0.0 or y != 0.0
    if op == Glsl.Pow:
        return not math.isnan(y) and (x > 0.0 or (x == 0.0 and y > 0.0))
    if op in (Glsl.Log, Glsl.Log2, Glsl.InverseSqrt):
        return x > 0.0
    if op == Glsl.Sqrt:
        return x >= 0.0
    return op not in (Glsl.Sin, Glsl.Cos, Glsl.Tan) or math.isfinite(x)


def _elementary(op: int, x: float, y: float) -> float | None:
    if not _in_domain(op, x, y):
        return None
    try:
        return _angular(op, x, y) if has(op, ANGULAR) else _exponential(op, x, y)
    except OverflowError:
        return math.copysign(math.inf, x) if op == Glsl.Sinh else math.inf


def _angular(op: int, x: float, y: float) -> float:
    if op == Glsl.Sin:
        return math.sin(x)
    if op == Glsl.Cos:
        return math.cos(x)
    if op == Glsl.Tan:
        return math.tan(x)
    if op == Glsl.Radians:
        return math.radians(x)
    if op == Glsl.Degrees:
        return math.degrees(x)
    if op == Glsl.Asin:
        return math.asin(x)
    if op == Glsl.Acos:
        return math.acos(x)
    if op == Glsl.Atan:
        return math.atan(x)
    if op == Glsl.Sinh:
        return math.sinh(x)
    if op == Glsl.Cosh:
        return math.cosh(x)
    if op == Glsl.Tanh:
        return math.tanh(x)
    if op == Glsl.Asinh:
        return math.asinh(x)
    if op == Glsl.Acosh:
        return math.acosh(x)
    if op == Glsl.Atanh:
        return math.atanh(x)
    return math.atan2(x, y)


def _exponential(op: int, x: float, y: float) -> float:
    if op == Glsl.Pow:
        return math.pow(abs(x), y)
    if op == Glsl.Exp:
        return math.exp(x)
    if op == Glsl.Exp2:
        return math.pow(2.0, x)
    if op == Glsl.Log:
        return math.log(x)
    if op == Glsl.Log2:
        return math.log2(x)
    return math.sqrt(x) if op == Glsl.Sqrt else 1.0 / math.sqrt(x)


def _least(x: float, y: float) -> float:
    """A NaN gives way to the other operand, and -0 is below +0."""
    if math.isnan(x) or y < x or (x == y and math.copysign(1.0, y) < 0.0):
        return y
    return x


def _greatest(x: float, y: float) -> float:
    return -_least(-x, -y)


def _formula(op: int, width: int, x: float, y: float, z: float) -> float | None:
    if op in (Op.FRem, Op.FMod):
        if y == 0.0 or not (math.isfinite(x) and math.isfinite(y)):
            return None
        # Vulkan's formula, step by step: mod(6, 1.2) is 0, though 6 is less than 5 times this 1.2.
        quotient = rounded(x / y, width)
        if not math.isfinite(quotient):
            return None
        whole = math.trunc(quotient) if op == Op.FRem else math.floor(quotient)
        return x - rounded(y * float(whole), width)
    if op == Glsl.FMix:
        return rounded(x * rounded(1.0 - z, width), width) + rounded(y * z, width)
    if op == Glsl.Step:
        return 0.0 if y < x else 1.0
    if op not in (Glsl.NMin, Glsl.NMax, Glsl.NClamp) and (
        math.isnan(x) or math.isnan(y) or math.isnan(z)
    ):
        return None
    if op in (Glsl.FMin, Glsl.NMin):
        return _least(x, y)
    if op in (Glsl.FMax, Glsl.NMax):
        return _greatest(x, y)
    if op in (Glsl.FClamp, Glsl.NClamp):
        return None if y > z else _least(_greatest(x, y), z)
    ratio = rounded(divide(rounded(z - x, width), rounded(y - x, width)), width)
    if x >= y or math.isnan(ratio):
        return None
    t = _least(_greatest(ratio, 0.0), 1.0)
    return rounded(t * t, width) * rounded(3.0 - 2.0 * t, width)


def ldexp_lane(width: int, a: int, exponent: int) -> int:
    x = to_float(a, width)
    bias = exponent_bias(width)
    # Above this range the result is undefined; below it, a device may flush it to zero.
    if not math.isfinite(x) or not 1 - bias <= exponent <= bias + 1:
        return UNDEFINED
    if x == 0.0:
        return a
    top, bottom = x.as_integer_ratio()
    bits = from_scaled(top, exponent + 1 - bottom.bit_length(), width)
    return UNDEFINED if math.isinf(to_float(bits, width)) else bits


def split_lane(op: int, width: int, second_width: int, a: int) -> tuple[int, int]:
    """The two members of ModfStruct or FrexpStruct."""
    if a < 0:
        return UNDEFINED, UNDEFINED
    x = to_float(a, width)
    if op == Glsl.ModfStruct:
        fraction, whole = math.modf(x)
        return from_float(fraction, width), from_float(whole, width)
    if not math.isfinite(x):
        return UNDEFINED, UNDEFINED
    significand, exponent = math.frexp(x)
    return from_float(significand, width), exponent & ((1 << second_width) - 1)

"""IEEE 754 floats of 16, 32 and 64 bits, to and from their bits."""

from __future__ import annotations

import math
import struct

from spvopt.hints import Final
from spvopt.ir.core import Instruction
from spvopt.spec.opcodes import Op

_FORMATS: Final = {16: struct.Struct("<e"), 32: struct.Struct("<f"), 64: struct.Struct("<d")}


def is_ieee(scalar_type: Instruction) -> bool:
    literals = scalar_type.literals
    return scalar_type.op == Op.TypeFloat and len(literals) == 1 and literals[0] in _FORMATS


def fraction_bits(width: int) -> int:
    return 23 if width == 32 else 10 if width == 16 else 52


def exponent_bias(width: int) -> int:
    return 127 if width == 32 else 15 if width == 16 else 1023


def sign_bit(width: int) -> int:
    return 1 << (width - 1)


def infinity_bits(width: int) -> int:
    return sign_bit(width) - (1 << fraction_bits(width))


def to_float(bits: int, width: int) -> float:
    value: float = _FORMATS[width].unpack(bits.to_bytes(width >> 3, "little"))[0]
    return value


def from_float(value: float, width: int) -> int:
    """Rounds to nearest even and overflows to infinity. Every NaN becomes the same quiet one."""
    if value != value:
        return infinity_bits(width) | 1 << (fraction_bits(width) - 1)
    try:
        return int.from_bytes(_FORMATS[width].pack(value), "little")
    except OverflowError:
        return infinity_bits(width) | (sign_bit(width) if value < 0 else 0)


def rounded(value: float, width: int) -> float:
    return value if width == 64 else to_float(from_float(value, width), width)


def from_scaled(number: int, exponent: int, width: int) -> int:
    """The bits of `number * 2**exponent`, rounded once: a detour through a double rounds twice."""
    if number == 0:
        return 0
    sign = sign_bit(width) if number < 0 else 0
    number = abs(number)
    fraction = fraction_bits(width)
    least = 1 - exponent_bias(width) - fraction  # the exponent of the smallest subnormal
    unit = max(exponent + number.bit_length() - 1 - fraction, least)
    dropped = unit - exponent
    if dropped <= 0:
        kept = number << -dropped
    else:
        kept = number >> dropped
        rest, half = number - (kept << dropped), 1 << (dropped - 1)
        if rest > half or (rest == half and kept & 1):
            kept += 1
    # The leading bit of `kept` carries into the exponent field.
    return sign | min(((unit - least) << fraction) + kept, infinity_bits(width))


def fused_multiply_add(x: float, y: float, z: float, width: int) -> int:
    if not (math.isfinite(x) and math.isfinite(y)):
        return from_float(x * y + z, width)
    if not math.isfinite(z):
        return from_float(z, width)
    x_top, x_bottom = x.as_integer_ratio()
    y_top, y_bottom = y.as_integer_ratio()
    z_top, z_bottom = z.as_integer_ratio()
    total = x_top * y_top * z_bottom + z_top * x_bottom * y_bottom
    if total == 0:
        return from_float(x * y + z, width)  # for the sign of the zero
    return from_scaled(total, 1 - (x_bottom * y_bottom * z_bottom).bit_length(), width)


def divide(x: float, y: float) -> float:
    """IEEE division, which Python's refuses for a zero divisor."""
    if y != 0.0:
        return x / y
    if x == 0.0 or x != x:
        return math.nan
    return math.copysign(math.inf, x) * math.copysign(1.0, y)

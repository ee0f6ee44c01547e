"""Conversions between numeric types, bit casts, and GLSL.std.450's packing."""

from __future__ import annotations

import math

from spvopt.evaluate.floats import from_float, from_scaled, rounded, sign_bit, to_float
from spvopt.evaluate.integers import saturated
from spvopt.evaluate.values import UNDEFINED
from spvopt.ir.constants import signed
from spvopt.spec.opcodes import Glsl, Op


def convert_lane(op: int, width: int, source_width: int, a: int) -> int:
    if a < 0:
        return UNDEFINED
    mask = (1 << width) - 1
    if op in (Op.ConvertSToF, Op.SConvert, Op.SatConvertSToU):
        a = signed(a, source_width)
    if op in (Op.ConvertSToF, Op.ConvertUToF):
        return from_scaled(a, 0, width)
    if op in (Op.SConvert, Op.UConvert):
        return a & mask
    if op in (Op.SatConvertSToU, Op.SatConvertUToS):
        return saturated(a, width, op == Op.SatConvertUToS)
    x = to_float(a, source_width)
    if op == Op.FConvert:
        return from_float(x, width)
    if op == Op.QuantizeToF16:
        too_small = abs(x) < 1.0 / 16384.0
        return a & sign_bit(width) if too_small else from_float(rounded(x, 16), width)
    if not math.isfinite(x):
        return UNDEFINED
    whole = int(x)
    least = -sign_bit(width) if op == Op.ConvertFToS else 0
    return whole & mask if least <= whole <= least + mask else UNDEFINED


def regroup(lanes: list[int], source_width: int, width: int) -> list[int]:
    """The same bits in lanes of another width. The first lane holds the lowest bits."""
    if width == source_width:
        return lanes
    whole = unknown = 0
    for index in range(len(lanes)):
        if lanes[index] < 0:
            unknown |= ((1 << source_width) - 1) << (index * source_width)
        else:
            whole |= lanes[index] << (index * source_width)
    mask = (1 << width) - 1
    return [
        UNDEFINED if (unknown >> at) & mask else (whole >> at) & mask
        for at in range(0, len(lanes) * source_width, width)
    ]


def _field_width(op: int) -> int:
    narrow = op in (Glsl.PackSnorm4x8, Glsl.PackUnorm4x8, Glsl.UnpackSnorm4x8, Glsl.UnpackUnorm4x8)
    return 8 if narrow else 16


def _pack_lane(op: int, width: int, a: int) -> int:
    if a < 0:
        return UNDEFINED
    x = to_float(a, 32)
    if op == Glsl.PackHalf2x16:
        return from_float(x, 16)
    if math.isnan(x):
        return UNDEFINED
    mask = (1 << width) - 1
    if op in (Glsl.PackSnorm4x8, Glsl.PackSnorm2x16):
        return round(rounded(max(-1.0, min(x, 1.0)) * float(mask >> 1), 32)) & mask
    return round(rounded(max(0.0, min(x, 1.0)) * float(mask), 32))


def _unpack_lane(op: int, width: int, field: int) -> int:
    if field < 0:
        return UNDEFINED
    if op == Glsl.UnpackHalf2x16:
        return from_float(to_float(field, 16), 32)
    mask = (1 << width) - 1
    if op in (Glsl.UnpackSnorm4x8, Glsl.UnpackSnorm2x16):
        return from_float(max(signed(field, width) / (mask >> 1), -1.0), 32)
    return from_float(field / mask, 32)


def repack(op: int, lanes: list[int]) -> list[int]:
    """Any of the Pack and Unpack instructions."""
    if op == Glsl.PackDouble2x32:
        bits = regroup(lanes, 32, 64)[0]
        return [bits if bits >= 0 and math.isfinite(to_float(bits, 64)) else UNDEFINED]
    if op == Glsl.UnpackDouble2x32:
        return regroup(lanes, 64, 32)
    width = _field_width(op)
    if len(lanes) > 1:
        return regroup([_pack_lane(op, width, lane) for lane in lanes], width, 32)
    return [_unpack_lane(op, width, field) for field in regroup(lanes, 32, width)]

"""The bits that a device gives for an operation on floats, under the module's float controls.

The evaluator knows IEEE floats that round to nearest. This adds flushing, the other roundings and
encodings, and the results that SPIR-V leaves open but on which devices agree.
"""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable
from fractions import Fraction
from typing import Any, Final, TypeAlias

from spvopt.evaluate.floats import from_float, is_ieee
from spvopt.evaluate.operations import can_compute, compute
from spvopt.evaluate.values import UNDEFINED
from spvopt.interpret.constants import lacking
from spvopt.interpret.controls import FloatControls
from spvopt.interpret.formats import Format, format_of
from spvopt.ir.constants import signed
from spvopt.ir.core import Instruction
from spvopt.ir.types import scalar_of
from spvopt.spec.enums import Decoration, FPRoundingMode
from spvopt.spec.opcodes import Glsl, Op

Operation: TypeAlias = Callable[..., Any]  # from the values of the operands to that of the result

MIXED_DOTS: Final = (Op.FDot2MixAcc32VALVE, Op.FDot2MixAcc16VALVE, Op.FDot4MixAcc32VALVE)
_CONVERSIONS: Final = (Op.FConvert, Op.ConvertSToF, Op.ConvertUToF, Op.ConvertFToS, Op.ConvertFToU)
_BASIC: Final[dict[int, Operation]] = {
    Op.FAdd: operator.add,
    Op.FSub: operator.sub,
    Op.FMul: operator.mul,
    Op.VectorTimesScalar: operator.mul,
}
_RATIONAL: Final[dict[int, Operation]] = {
    **_BASIC,
    Op.FDiv: operator.truediv,
    Glsl.Fma: lambda x, y, z: x * y + z,
    Op.FmaKHR: lambda x, y, z: x * y + z,
}
# A NaN gives way to the other operand, and shaders rely on it.
_ON_DEVICES: Final = {Glsl.FMin: Glsl.NMin, Glsl.FMax: Glsl.NMax, Glsl.FClamp: Glsl.NClamp}
_DOUBLE: Final = Instruction(Op.TypeFloat, None, [], (64,))


def lanewise(lane: Operation) -> Operation:
    """The same on vectors and matrices. A scalar after the first operand serves every lane."""

    def operation(first: Any, *rest: Any) -> Any:
        if isinstance(first, int):
            return lane(first, *rest)
        others = [(each,) * len(first) if isinstance(each, int) else each for each in rest]
        return tuple(map(lane if isinstance(first[0], int) else operation, first, *others))

    return operation


def float_format(type: Instruction) -> Format | None:
    scalar = scalar_of(type)
    return format_of(scalar) if scalar.op == Op.TypeFloat else None


def operation_of(
    inst: Instruction, op: int, type: Instruction, types: list[Instruction], controls: FloatControls
) -> Operation:
    operation = _unflushed(inst, op, type, types, controls)
    before, after = (_flush(each, controls) for each in (types[0], type))
    if before is None and after is None:
        return operation

    def flushing(*operands: Any) -> Any:
        if before is not None:
            operands = tuple(
                before(operand) if scalar_of(its_type) is scalar_of(types[0]) else operand
                for operand, its_type in zip(operands, types, strict=True)
            )
        result = operation(*operands)
        return result if after is None else after(result)

    return flushing


def _flush(type: Instruction, controls: FloatControls) -> Operation | None:
    scalar = scalar_of(type)
    is_flushed = is_ieee(scalar) and controls.flushes(scalar.literals[0])
    return lanewise(format_of(scalar).flushed) if is_flushed else None


def _unflushed(
    inst: Instruction, op: int, type: Instruction, types: list[Instruction], controls: FloatControls
) -> Operation:
    format = float_format(type)
    mode = FPRoundingMode.RTE if format is None else controls.rounding(inst, format.width)
    if op in _CONVERSIONS:
        saturates = inst.has(Decoration.SaturatedToLargestFloat8NormalConversionEXT)
        return lanewise(conversion(op, scalar_of(type), scalar_of(types[0]), mode, saturates))
    if format is not None and (op in MIXED_DOTS or (op == Op.Dot and not is_ieee(type))):
        return _wide_dot(format, types[0])
    if not can_compute(op, type, types):
        raise lacking(op)
    op = _ON_DEVICES.get(op, op)

    def nearest(*operands: Any) -> Any:
        return compute(op, type, types, list(operands), ())

    if format is None:
        return nearest
    if mode != FPRoundingMode.RTE and op in _RATIONAL:
        return lanewise(_directed(op, scalar_of(type), mode))
    if op == Glsl.InverseSqrt:
        return lanewise(_inverse_root(scalar_of(type)))
    if op in _BASIC and format.width <= 32:
        lane = _basic(_BASIC[op], format.width)
        return lane if type.op == Op.TypeFloat else lanewise(lane)
    return nearest


def _basic(apply: Operation, width: int) -> Operation:
    """What the evaluator gives, but sooner: a matrix product spends its time here."""
    integer, real = ("I", "f") if width == 32 else ("H", "e")
    pack_bits, unpack_reals = struct.Struct(2 * integer).pack, struct.Struct(2 * real).unpack
    pack_real, unpack_bits = struct.Struct("=" + real).pack, struct.Struct(integer).unpack

    def lane(a: int, b: int) -> Any:
        if a < 0 or b < 0:
            return UNDEFINED
        result = apply(*unpack_reals(pack_bits(a, b)))
        if -65504.0 < result < 65504.0:
            return unpack_bits(pack_real(result))[0]
        return from_float(result, width)

    return lane


def _inverse_root(type: Instruction) -> Operation:
    format = format_of(type)

    def lane(a: int) -> Any:
        if a in (0, format.sign):
            return a | format.exponents
        return compute(Glsl.InverseSqrt, type, [type], [a], ())

    return lane


def _directed(op: int, type: Instruction, mode: int) -> Operation:
    format = format_of(type)

    def lane(*operands: int) -> Any:
        nearest: Any = compute(op, type, [type], list(operands), ())
        if nearest == UNDEFINED:
            return nearest
        numbers = [format.decode(bits) for bits in operands]
        if not all(map(math.isfinite, numbers)) or (op == Op.FDiv and not numbers[1]):
            return nearest
        return format.redirected(nearest, _RATIONAL[op](*map(Fraction, numbers)), mode)

    return lane


def conversion(
    op: int,
    type: Instruction,
    source: Instruction,
    mode: int = FPRoundingMode.RTE,
    saturates: bool = False,
) -> Operation:
    """Of one scalar."""
    old, new = float_format(source), float_format(type)

    def lane(a: int) -> Any:
        if a < 0:
            return UNDEFINED
        if old is not None:
            number = old.decode(a)
        else:
            number = signed(a, source.literals[0]) if op == Op.ConvertSToF else a
        if new is None:
            return compute(op, type, [_DOUBLE], [from_float(number, 64)], ())
        bits: Any = new.encode(float(number))
        if old is None and number != float(number) and is_ieee(type):  # round once, not twice
            bits = compute(op, type, [source], [a], ())
        if mode != FPRoundingMode.RTE and math.isfinite(number):
            bits = new.redirected(bits, Fraction(number), mode)
        return new.saturated(bits) if saturates and not math.isnan(number) else bits

    return lane


def sum_of_products(first: list[float], second: list[float], start: float, format: Format) -> int:
    """With one rounding to `format`, as the units for narrow floats do it."""
    for x, y in zip(first, second, strict=True):
        start += x * y
    return format.encode(start)


def _wide_dot(format: Format, vector: Instruction) -> Operation:
    narrow = format_of(scalar_of(vector))

    def operation(first: Any, second: Any, start: int = 0) -> Any:
        if UNDEFINED in (*first, *second, start):
            return UNDEFINED
        factors = [[narrow.decode(bits) for bits in each] for each in (first, second)]
        return sum_of_products(factors[0], factors[1], format.decode(start), format)

    return operation

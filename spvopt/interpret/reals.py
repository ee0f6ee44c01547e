"""The bits that a device gives for an operation on floats, under the module's float controls.

The evaluator knows IEEE floats that round to nearest. This adds flushing, the other roundings and
encodings, and the results that SPIR-V leaves open but on which devices agree.
"""

from __future__ import annotations

import functools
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
from spvopt.spec.enums import Decoration, FPFastMathMode, FPRoundingMode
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
    operation = _unfiltered(inst, op, type, types, controls)
    before = [_filter(inst, each, controls) for each in types]
    after = _filter(inst, type, controls)
    if not (after or any(before)):
        return operation

    def filtered(*operands: Any) -> Any:
        pairs = zip(before, operands, strict=True)
        result = operation(*(x if change is None else change(x) for change, x in pairs))
        return result if after is None else after(result)

    return filtered


def _filter(inst: Instruction, type: Instruction, controls: FloatControls) -> Operation | None:
    """Flushes subnormals, and makes undefined what the instruction assumes that it never meets."""
    scalar = scalar_of(type)
    if not is_ieee(scalar):
        return None
    format, assumed = format_of(scalar), controls.assumptions(inst, scalar)
    flushes = controls.flushes(format.width)

    def lane(bits: int) -> int:
        magnitude = bits & (format.sign - 1)
        kind = FPFastMathMode.NotInf if magnitude == format.exponents else FPFastMathMode.NotNaN
        if magnitude > format.largest and assumed & kind:
            return UNDEFINED
        return format.flushed(bits) if flushes else bits

    return lanewise(lane) if flushes or assumed else None


def _unfiltered(
    inst: Instruction, op: int, type: Instruction, types: list[Instruction], controls: FloatControls
) -> Operation:
    format = float_format(type)
    mode = FPRoundingMode.RTE if format is None else controls.rounding(inst, format.width)
    if op in _CONVERSIONS:
        saturates = inst.has(Decoration.SaturatedToLargestFloat8NormalConversionEXT)
        return lanewise(conversion(op, scalar_of(type), scalar_of(types[0]), mode, saturates))
    if format is not None and (op in MIXED_DOTS or (op == Op.Dot and not is_ieee(type))):
        if types[0].op != Op.TypeVector or types[1:] not in (types[:1], [types[0], type]):
            raise lacking(op)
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
        if type.op == Op.TypeFloat:
            return lane
        if op == Op.VectorTimesScalar:
            return lambda vector, factor: tuple([lane(bits, factor) for bits in vector])
        return lambda first, second: tuple(map(lane, first, second))
    if op == Op.Dot and format.width <= 32:
        add, multiply = _basic(operator.add, format.width), _basic(operator.mul, format.width)
        return lambda first, second: functools.reduce(add, map(multiply, first, second))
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

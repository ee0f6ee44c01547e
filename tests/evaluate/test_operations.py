"""The evaluator, against values worked out from the specifications."""

import math
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spvopt.evaluate.floats import from_float, from_scaled, to_float
from spvopt.evaluate.operations import can_evaluate, compute, evaluate
from spvopt.evaluate.values import UNDEFINED
from spvopt.ir.types import TypeTable, member_count, member_type
from spvopt.spec.opcodes import GLSL_BASE, OPCODE_COUNT, Glsl, Op

TYPES = TypeTable([])
BOOL = TYPES.boolean()
I8, I16, I32, I64 = (TYPES.integer(width) for width in (8, 16, 32, 64))
F16, F32, F64 = (TYPES.floating(width) for width in (16, 32, 64))
V2, V3, V4 = (TYPES.vector(F32, lanes) for lanes in (2, 3, 4))
IV2, BV2 = TYPES.vector(I32, 2), TYPES.vector(BOOL, 2)
M2, M3 = TYPES.get(Op.TypeMatrix, [V2], (2,)), TYPES.get(Op.TypeMatrix, [V3], (3,))
M3X2, M2X3 = TYPES.get(Op.TypeMatrix, [V2], (3,)), TYPES.get(Op.TypeMatrix, [V3], (2,))
BFLOAT = TYPES.get(Op.TypeFloat, [], (16, 0))
INF, NAN, INT_MIN = math.inf, math.nan, -(2**31)


def pair(first, second):
    return TYPES.get(Op.TypeStruct, [first, second])


def encode(type, value):
    if value is None:
        return None
    if isinstance(value, tuple):
        return tuple(encode(member_type(type, at), each) for at, each in enumerate(value))
    if type.op == Op.TypeFloat:
        return from_float(float(value), type.literals[0])
    return int(value) if type is BOOL else value % (1 << type.literals[0])


# The operation, the type of its result and operands, the operands, the result.
SAME_TYPE = [
    (Op.IAdd, I8, [200, 100], 44),
    (Op.ISub, I64, [0, 1], -1),
    (Op.IMul, IV2, [(65536, -3), (65536, 5)], (0, -15)),
    (Op.SNegate, I16, [-32768], -32768),
    (Op.UDiv, I32, [-1, 2], 2**31 - 1),
    (Op.UDiv, IV2, [(1, 1), (1, 0)], None),
    (Op.SDiv, I32, [-7, 2], -3),
    (Op.SDiv, I32, [INT_MIN, -1], None),
    (Op.SRem, I32, [-7, 2], -1),
    (Op.SMod, I32, [-7, 2], 1),
    (Op.SMod, I32, [7, -2], -1),
    (Op.SMod, I32, [-1, 2**31 - 1], 2**31 - 2),
    (Op.UMod, I32, [-1, 10], 5),
    (Op.ShiftLeftLogical, I8, [0x81, 1], 2),
    (Op.ShiftLeftLogical, I8, [1, 8], None),
    (Op.ShiftRightArithmetic, I16, [-8, 2], -2),
    (Op.ShiftRightLogical, I16, [-8, 2], 0x3FFE),
    (Op.Not, I8, [1], 254),
    (Op.BitReverse, I32, [6], 0x60000000),
    (Op.BitCount, I64, [-1], 64),
    (Op.BitFieldInsert, I32, [0xFFFF, 0x12, 4, 4], 0xFF2F),
    (Op.BitFieldSExtract, I32, [0xF0, 4, 4], -1),
    (Op.BitFieldSExtract, I32, [-1, 32, 0], 0),
    (Op.BitFieldUExtract, I32, [0xF0, 4, 4], 15),
    (Op.BitFieldUExtract, I32, [1, 30, 3], None),
    (Op.LogicalNotEqual, BV2, [(1, 0), (1, 1)], (0, 1)),
    (Glsl.SAbs, I32, [INT_MIN], INT_MIN),
    (Glsl.SSign, I32, [-9], -1),
    (Glsl.SMin, I32, [-1, 1], -1),
    (Glsl.UMin, I32, [-1, 1], 1),
    (Glsl.SClamp, I32, [-9, -2, 3], -2),
    (Glsl.UClamp, I32, [0, -2, 3], None),
    (Glsl.FindILsb, IV2, [(0, 12)], (-1, 2)),
    (Glsl.FindSMsb, IV2, [(-1, -5)], (-1, 2)),
    (Glsl.FindUMsb, IV2, [(0, -5)], (-1, 31)),
    (Op.FAdd, F16, [2048, 1], 2048),
    (Op.FAdd, F32, [2048, 1], 2049),
    (Op.FMul, F16, [-300, 300], -INF),
    (Op.FSub, F64, [INF, INF], NAN),
    (Op.FDiv, F32, [1, -0.0], -INF),
    (Op.FNegate, F32, [0], -0.0),
    (Op.FRem, F32, [-5.5, 2], -1.5),
    (Op.FMod, F32, [-5.5, 2], 0.5),
    (Op.FMod, F32, [1, 0], None),
    (Op.QuantizeToF16, V3, [(1e6, -1e-6, 1.0001)], (INF, -0.0, 1)),
    (Glsl.Round, F32, [2.5], None),
    (Glsl.Round, F32, [-2.6], -3),
    (Glsl.RoundEven, V3, [(2.5, 3.5, -0.5)], (2, 4, -0.0)),
    (Glsl.Floor, V2, [(-0.5, INF)], (-1, INF)),
    (Glsl.Ceil, F32, [-0.5], -0.0),
    (Glsl.Trunc, F64, [-1.75], -1),
    (Glsl.Fract, F32, [-0.25], 0.75),
    (Glsl.FSign, V3, [(-3, 0, 2)], (-1, 0, 1)),
    (Glsl.Degrees, F64, [math.pi], 180),
    (Glsl.Cos, F32, [0], 1),
    (Glsl.Sin, F32, [INF], None),
    (Glsl.Asin, F32, [1.5], None),
    (Glsl.Atanh, F32, [1], None),
    (Glsl.Atan2, F32, [1, 0], math.pi / 2),
    (Glsl.Atan2, F32, [0, 0], None),
    (Glsl.Sinh, F64, [-1e9], -INF),
    (Glsl.Pow, F32, [2, 10], 1024),
    (Glsl.Pow, F32, [-2, 2], None),
    (Glsl.Pow, F32, [0, 0], None),
    (Glsl.Exp2, F32, [1e9], INF),
    (Glsl.Log2, F32, [8], 3),
    (Glsl.Log, F32, [0], None),
    (Glsl.Sqrt, F32, [-1], None),
    (Glsl.InverseSqrt, F32, [4], 0.5),
    (Glsl.FMin, F32, [NAN, 1], None),
    (Glsl.NMin, V2, [(NAN, 1), (1, NAN)], (1, 1)),
    (Glsl.FMax, V2, [(0, -0.0), (-0.0, 0)], (0, 0)),
    (Glsl.FClamp, F32, [0, 2, 1], None),
    (Glsl.NClamp, F32, [NAN, 1, 2], 1),
    (Glsl.FMix, F32, [2, 6, 0.25], 3),
    (Glsl.Step, V2, [(1, 1), (0.5, 1)], (0, 1)),
    (Glsl.SmoothStep, F32, [0, 4, 1], 0.15625),
    (Glsl.SmoothStep, F32, [1, 1, 1], None),
    (Op.FmaKHR, F64, [1 + 2**-30, 1 - 2**-30, -1], -(2**-60)),
    (Glsl.Cross, V3, [(1, 2, 3), (4, 5, 6)], (-3, 6, -3)),
    (Glsl.Normalize, V2, [(3, 4)], (0.6, 0.8)),
    (Glsl.Normalize, V2, [(0, 0)], None),
    (Glsl.Reflect, V2, [(1, -1), (0, 1)], (1, 1)),
    (Glsl.FaceForward, V2, [(1, 2), (1, 0), (1, 0)], (-1, -2)),
    (Glsl.MatrixInverse, M2, [((1, 2), (3, 4))], ((-2, 1), (1.5, -0.5))),
    (Glsl.MatrixInverse, M2, [((1, 2), (2, 4))], None),
    (Op.FAdd, BFLOAT, [1, 1], None),
]
WIDE = ((1, 2), (3, 4), (5, 6))
MIXED = [
    (Op.SLessThan, BOOL, [(I8, -1), (I8, 0)], True),
    (Op.ULessThan, BOOL, [(I8, -1), (I8, 0)], False),
    (Op.FOrdNotEqual, BV2, [(V2, (NAN, 1)), (V2, (1, 2))], (False, True)),
    (Op.FUnordLessThan, BV2, [(V2, (NAN, 2)), (V2, (1, 1))], (True, False)),
    (Op.IsNormal, BOOL, [(F16, 1e-5)], False),
    (Op.Any, BOOL, [(BV2, (0, 1))], True),
    (Op.All, BOOL, [(BV2, (0, 1))], False),
    (Op.ConvertFToS, I8, [(F32, -128.9)], -128),
    (Op.ConvertFToS, I8, [(F32, 128)], None),
    (Op.ConvertFToU, I32, [(F32, -1)], None),
    (Op.ConvertSToF, F16, [(I32, -70000)], -INF),
    (Op.ConvertUToF, F32, [(I64, 2**60 + 2**36 + 1)], 2**60 + 2**37),
    (Op.SConvert, I64, [(I8, -2)], -2),
    (Op.UConvert, I64, [(I8, -2)], 254),
    (Op.SatConvertSToU, I8, [(I32, -2)], 0),
    (Op.FConvert, F16, [(F64, 65520)], INF),
    (Op.Bitcast, I64, [(IV2, (1, 2))], 2**33 + 1),
    (Op.Bitcast, TYPES.vector(F16, 2), [(I32, 0xC0003C00)], (1, -2)),
    (Op.IAddCarry, pair(I8, I8), [(I8, 200), (I8, 100)], (44, 1)),
    (Op.ISubBorrow, pair(I8, I8), [(I8, 1), (I8, 2)], (255, 1)),
    (Op.SMulExtended, pair(I8, I8), [(I8, -1), (I8, 2)], (-2, -1)),
    (Op.UMulExtended, pair(I8, I8), [(I8, -1), (I8, 2)], (-2, 1)),
    (Op.SDot, I32, [(I32, 0xFF02), (I32, 0x0304)], 5),
    (Op.UDotAccSat, I32, [(IV2, (1, 2)), (IV2, (3, 4)), (I32, -2)], -1),
    (Glsl.ModfStruct, pair(F32, F32), [(F32, -1.25)], (-0.25, -1)),
    (Glsl.FrexpStruct, pair(V2, IV2), [(V2, (0.125, 0))], ((0.5, 0), (-2, 0))),
    (Glsl.Ldexp, F64, [(F64, 3), (I32, -1)], 1.5),
    (Glsl.Ldexp, F32, [(F32, 3), (I32, 127)], None),
    (Glsl.PackUnorm4x8, I32, [(V4, (0, 1, 2, 0.2))], 0x33FFFF00),
    (Glsl.PackSnorm2x16, I32, [(V2, (-2, 1))], 0x7FFF8001),
    (Glsl.PackHalf2x16, I32, [(V2, (1, -2))], 0xC0003C00),
    (Glsl.UnpackSnorm4x8, V4, [(I32, 0x807F8100)], (0, -1, 1, -1)),
    (Glsl.UnpackDouble2x32, IV2, [(F64, 1)], (0, 0x3FF00000)),
    (Op.Dot, F16, [(TYPES.vector(F16, 3), (2048, 1, 1)), (TYPES.vector(F16, 3), (1, 1, 1))], 2048),
    (Glsl.Distance, F32, [(V2, (4, 6)), (V2, (1, 2))], 5),
    (Glsl.Refract, V2, [(V2, (1, 0)), (V2, (0, 1)), (F32, 2)], (0, 0)),
    (Glsl.Refract, V2, [(V2, (0, -1)), (V2, (0, 1)), (F16, 0.5)], (0, -1)),
    (Glsl.Determinant, F32, [(M3, ((2, 0, 1), (1, 3, 2), (1, 1, 4)))], 18),
    (Op.VectorTimesScalar, V2, [(V2, (1, 2)), (F32, 3)], (3, 6)),
    (Op.MatrixTimesVector, V2, [(M3X2, WIDE), (V3, (1, 10, 100))], (531, 642)),
    (Op.VectorTimesMatrix, V3, [(V2, (1, 10)), (M3X2, WIDE)], (21, 43, 65)),
    (Op.MatrixTimesMatrix, M2, [(M3X2, WIDE), (M2X3, ((1, 1, 0), (0, 0, 1)))], ((4, 6), (5, 6))),
    (Op.OuterProduct, M3X2, [(V2, (1, 2)), (V3, (1, 2, 3))], ((1, 2), (2, 4), (3, 6))),
    (Op.Transpose, M2X3, [(M3X2, WIDE)], ((1, 3, 5), (2, 4, 6))),
    (Op.Select, V2, [(BV2, (1, 0)), (V2, (1, 2)), (V2, (3, 4))], (1, 4)),
    (Op.CompositeConstruct, V3, [(V2, (1, 2)), (F32, 3)], (1, 2, 3)),
    (Op.VectorExtractDynamic, F32, [(V2, (1, 2)), (I32, 2)], None),
    (Op.VectorInsertDynamic, V2, [(V2, (1, 2)), (F32, 7), (I32, 1)], (1, 7)),
]


@pytest.mark.parametrize(
    ("op", "type", "operands", "expected"),
    [(op, type, [(type, x) for x in xs], result) for op, type, xs, result in SAME_TYPE] + MIXED,
)
def test_result(op, type, operands, expected):
    values = [encode(*operand) for operand in operands]
    assert evaluate(op, type, [each for each, _ in operands], values) == encode(type, expected)


def test_literal_indexes():
    assert evaluate(Op.CompositeExtract, F32, [M3X2], [WIDE], (2, 1)) == 6
    inserted = evaluate(Op.CompositeInsert, M3X2, [F32, M3X2], [9, WIDE], (1, 0))
    assert inserted == ((1, 2), (9, 4), (5, 6))
    assert evaluate(Op.VectorShuffle, V2, [V2, V2], [(1, 2), (3, 4)], (3, 0)) == (4, 1)
    assert evaluate(Op.VectorShuffle, V2, [V2, V2], [(1, 2), (3, 4)], (2**32 - 1, 0)) is None


def test_undefined_operands_spoil_only_what_depends_on_them():
    assert compute(Op.IAdd, IV2, [IV2, IV2], [(UNDEFINED, 1), (1, 1)], ()) == (UNDEFINED, 2)
    assert compute(Op.LogicalAnd, BOOL, [BOOL, BOOL], [UNDEFINED, 0], ()) == 0
    assert compute(Op.LogicalAnd, BOOL, [BOOL, BOOL], [UNDEFINED, 1], ()) == UNDEFINED


def test_all_of_glsl_without_pointers_is_covered():
    missing = [op for op in range(GLSL_BASE + 1, OPCODE_COUNT) if not can_evaluate(op)]
    interpolations = [
        Glsl.InterpolateAtCentroid,
        Glsl.InterpolateAtSample,
        Glsl.InterpolateAtOffset,
    ]
    assert missing == [Glsl.Modf, Glsl.IMix, Glsl.Frexp, *interpolations]  # IMix is reserved


@settings(derandomize=True, deadline=None)
@given(st.integers(-(2**53), 2**53), st.integers(-200, 120), st.sampled_from([16, 32, 64]))
def test_exact_rounding_agrees_with_the_hardware(number, exponent, width):
    value = float(number * Fraction(2) ** exponent)
    assert from_scaled(number, exponent, width) == from_float(value, width)


def test_every_half_survives_the_round_trip():
    numbers = [bits for bits in range(1 << 16) if bits & 0x7FFF <= 0x7C00]
    assert [from_float(to_float(bits, 16), 16) for bits in numbers] == numbers


def scalars(type):
    width = 1 if type is BOOL else type.literals[0]
    top = 1 << (width - 1)
    edges = [0, 1, top, top - 1, 2 * top - 1]
    if type.op == Op.TypeFloat:
        edges += [from_float(x, width) for x in (INF, -INF, 1, -1, 0.5)]
    return st.sampled_from(edges) | st.integers(0, 2 * top - 1)


def values(type):
    if type.op in (Op.TypeVector, Op.TypeMatrix):
        return st.tuples(*[values(type.args[0])] * type.literals[0])
    return scalars(type)


def fits(type, value):
    if isinstance(value, tuple):
        members = [member_type(type, at) for at in range(member_count(type))]
        return len(members) == len(value) and all(map(fits, members, value))
    return 0 <= value < 1 << (1 if type is BOOL else type.literals[0])


SIGNATURES = [(op, type, [type] * len(operands)) for op, type, operands, _ in SAME_TYPE]
SIGNATURES += [(op, type, [each for each, _ in operands]) for op, type, operands, _ in MIXED]


@settings(max_examples=600)
@given(st.sampled_from(SIGNATURES), st.data())
def test_any_bits_give_a_value_of_the_type_or_none(signature, data):
    op, type, operand_types = signature
    result = evaluate(op, type, operand_types, [data.draw(values(each)) for each in operand_types])
    assert result is None or fits(type, result)

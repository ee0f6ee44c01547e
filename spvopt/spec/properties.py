"""What each opcode is: one table of independent properties. An unlisted opcode has none."""

from __future__ import annotations

from collections.abc import Iterable

from spvopt.hints import Final
from spvopt.spec.core_layouts import CLASSES
from spvopt.spec.opcodes import OPCODE_COUNT, Glsl, Op

GLSL: Final = 1 << 0  # an instruction of GLSL.std.450
NUMERIC: Final = 1 << 1  # no operand is a pointer, a resource or a function
MOVES_VALUES: Final = 1 << 2  # picks from its operands or joins them, and computes nothing
LANEWISE: Final = 1 << 3  # on operands as wide as its result, no lane depends on another
COMMUTATIVE: Final = 1 << 4
APPROXIMATE: Final = 1 << 5  # devices differ in the last bits of its result
MAY_GIVE_POISON: Final = 1 << 6  # on some operands, a result that no branch may depend on

INTEGER_DIVISION: Final = 1 << 7
SHIFT: Final = 1 << 8
BITWISE: Final = 1 << 9  # shifts and bit fields too
LOGICAL: Final = 1 << 10  # booleans to a boolean
INTEGER_COMPARISON: Final = 1 << 11
FLOAT_COMPARISON: Final = 1 << 12
TRUE_FOR_NAN: Final = 1 << 13  # an unordered comparison
FLOAT_TEST: Final = 1 << 14  # IsNan and its kin
CONVERSION: Final = 1 << 15  # from one kind of number to another
ROUNDING: Final = 1 << 16  # to a whole number, or what that leaves over
ANGULAR: Final = 1 << 17
EXPONENTIAL: Final = 1 << 18  # powers, roots and logarithms
GEOMETRIC: Final = 1 << 19
MATRIX_ARITHMETIC: Final = 1 << 20

ADDRESS: Final = 1 << 21  # an access chain of any kind
ATOMIC: Final = 1 << 22
IMAGE_ACCESS: Final = 1 << 23  # reads, writes or queries the image that is its first operand
IMAGE_OPERANDS: Final = 1 << 24  # its first literal, if any, is a mask of them
INTERPOLATION: Final = 1 << 25
SOURCE_TEXT: Final = 1 << 26  # debug information of the core
HAS_MEMBERS: Final = 1 << 27  # a type


def span(first: int, last: int) -> range:
    """A run of opcodes that the specification lists together, for a row of a table."""
    return range(first, last + 1)


DIVISIONS: Final = (Op.UDiv, Op.SDiv, Op.UMod, Op.SRem, Op.SMod)
ACCESS_CHAINS: Final = (
    Op.AccessChain, Op.InBoundsAccessChain, Op.PtrAccessChain, Op.InBoundsPtrAccessChain,
    Op.UntypedAccessChainKHR, Op.UntypedInBoundsAccessChainKHR, Op.UntypedPtrAccessChainKHR,
    Op.UntypedInBoundsPtrAccessChainKHR,
)  # fmt: skip
_ARITHMETIC: Final = NUMERIC | LANEWISE


def _table(*rows: tuple[int, Iterable[int]]) -> list[int]:
    table = [0] * OPCODE_COUNT
    for properties, opcodes in rows:
        for op in opcodes:
            table[op] |= properties
    return table


# fmt: off
_PROPERTIES: Final = _table(
    (GLSL, CLASSES["GLSL.std.450"]),
    (_ARITHMETIC | CONVERSION, span(Op.ConvertFToU, Op.QuantizeToF16)),
    (_ARITHMETIC, span(Op.SNegate, Op.FMod)),
    (INTEGER_DIVISION, DIVISIONS),
    (NUMERIC, span(Op.VectorTimesScalar, Op.All)),
    (MATRIX_ARITHMETIC, span(Op.MatrixTimesScalar, Op.OuterProduct)),
    (NUMERIC | FLOAT_TEST, span(Op.IsNan, Op.Unordered)),
    (_ARITHMETIC | LOGICAL, span(Op.LogicalEqual, Op.LogicalNot)),
    (_ARITHMETIC | INTEGER_COMPARISON, span(Op.IEqual, Op.SLessThanEqual)),
    (_ARITHMETIC | FLOAT_COMPARISON, span(Op.FOrdEqual, Op.FUnordGreaterThanEqual)),
    (TRUE_FOR_NAN, [Op.FUnordEqual, Op.FUnordNotEqual, Op.FUnordLessThan, Op.FUnordGreaterThan,
                    Op.FUnordLessThanEqual, Op.FUnordGreaterThanEqual, Op.IsNan, Op.Unordered]),
    (NUMERIC | BITWISE, span(Op.ShiftRightLogical, Op.BitCount)),
    (SHIFT | MAY_GIVE_POISON, span(Op.ShiftRightLogical, Op.ShiftLeftLogical)),
    (LANEWISE, span(Op.ShiftRightLogical, Op.Not)),
    (LANEWISE, [Op.IsNan, Op.IsInf, Op.Bitcast, Op.BitReverse, Op.BitCount, Op.Select]),
    (MAY_GIVE_POISON, [Op.BitFieldInsert, Op.BitFieldSExtract, Op.BitFieldUExtract, Op.PoisonKHR,
                       Op.ConvertFToU, Op.ConvertFToS, Op.VectorExtractDynamic,
                       Op.VectorInsertDynamic]),
    (MOVES_VALUES, [*span(Op.VectorExtractDynamic, Op.Transpose), Op.Select, Op.Phi]),
    (NUMERIC, [Op.VectorExtractDynamic, Op.VectorShuffle, Op.Transpose]),

    (_ARITHMETIC, [*span(Glsl.Round, Glsl.InverseSqrt), *span(Glsl.FMin, Glsl.FMix), Glsl.Step,
                   Glsl.SmoothStep, Glsl.Fma, Glsl.NMin, Glsl.NMax, Glsl.NClamp]),
    (ROUNDING, [Glsl.Round, Glsl.RoundEven, Glsl.Trunc, Glsl.FSign, Glsl.Floor, Glsl.Ceil,
                Glsl.Fract]),
    (ANGULAR | APPROXIMATE, span(Glsl.Radians, Glsl.Atan2)),
    (EXPONENTIAL | APPROXIMATE, span(Glsl.Pow, Glsl.InverseSqrt)),
    (NUMERIC | MATRIX_ARITHMETIC | APPROXIMATE, [Glsl.Determinant, Glsl.MatrixInverse]),
    (NUMERIC | GEOMETRIC | APPROXIMATE, span(Glsl.Length, Glsl.Refract)),
    (NUMERIC, [Glsl.ModfStruct, *span(Glsl.FrexpStruct, Glsl.FindUMsb)]),
    (APPROXIMATE, [Op.FDiv, Op.FRem, Op.FMod, Glsl.FMix, Glsl.SmoothStep, Glsl.Fma, Glsl.Round,
                   *span(Op.VectorTimesMatrix, Op.Dot)]),
    (COMMUTATIVE, [Op.IAdd, Op.IMul, Op.FAdd, Op.FMul, Op.Dot, Op.IEqual, Op.INotEqual,
                   Op.BitwiseAnd, Op.BitwiseOr, Op.BitwiseXor, Op.FOrdEqual, Op.FUnordEqual,
                   Op.FOrdNotEqual, Op.FUnordNotEqual, Glsl.UMin, Glsl.UMax, Glsl.SMin, Glsl.SMax,
                   Op.LogicalAnd, Op.LogicalOr, Op.LogicalEqual, Op.LogicalNotEqual]),

    (ADDRESS, ACCESS_CHAINS),
    (ATOMIC, CLASSES["Atomic"]),
    (IMAGE_ACCESS | IMAGE_OPERANDS,
     [*span(Op.ImageSampleImplicitLod, Op.ImageWrite), Op.ImageSparseRead,
      *span(Op.ImageSparseSampleImplicitLod, Op.ImageSparseDrefGather)]),
    (IMAGE_ACCESS, [*span(Op.ImageQueryFormat, Op.ImageQuerySamples), Op.FragmentFetchAMD,
                    Op.FragmentMaskFetchAMD, Op.ImageSampleFootprintNV]),
    (INTERPOLATION, span(Glsl.InterpolateAtCentroid, Glsl.InterpolateAtOffset)),
    (SOURCE_TEXT, CLASSES["Debug"]),
    (HAS_MEMBERS, [Op.TypeVector, Op.TypeMatrix, Op.TypeArray, Op.TypeRuntimeArray, Op.TypeStruct]),
)
# fmt: on


def has(op: int, properties: int) -> bool:
    """Whether an opcode has any of these."""
    return _PROPERTIES[op] & properties != 0

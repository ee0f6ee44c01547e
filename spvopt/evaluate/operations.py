"""The value of an instruction, from the values of its operands."""

from __future__ import annotations

from spvopt.evaluate.composites import composite_operation
from spvopt.evaluate.conversions import convert_lane, regroup, repack
from spvopt.evaluate.floats import is_ieee
from spvopt.evaluate.geometry import matrix_operation, vector_operation
from spvopt.evaluate.integers import integer_dot, integer_lane, wide_lane
from spvopt.evaluate.reals import float_lane, ldexp_lane, split_lane
from spvopt.evaluate.values import UNDEFINED, bits_of, is_defined, scalars_of, vector_of
from spvopt.hints import Final
from spvopt.ir.constants import Value, signed
from spvopt.ir.core import Instruction
from spvopt.ir.types import is_scalar, scalar_of, width_of
from spvopt.spec.classes import opcode_table
from spvopt.spec.opcodes import Glsl, Op
from spvopt.spec.properties import span

# Families of operations. Those up to _LDEXP work lane by lane.
INTEGER: Final = 1
FLOAT: Final = 2
CONVERSION: Final = 3
_LDEXP: Final = 4
_PAIR: Final = 5
VECTOR: Final = 6
MATRIX: Final = 7
_PACKING: Final = 8
_BITCAST: Final = 9
_REDUCTION: Final = 10
_INTEGER_DOT: Final = 11
COMPOSITE: Final = 12

_FAMILY: Final = opcode_table(
    (FLOAT, [Op.FNegate, Op.FAdd, Op.FSub, Op.FMul, Op.FDiv, Op.FRem, Op.FMod, Op.FmaKHR]),
    (FLOAT, [Op.VectorTimesScalar, Glsl.FMin, Glsl.FMax, Glsl.FClamp, Glsl.FMix, Glsl.Step]),
    (FLOAT, [Glsl.SmoothStep, Glsl.Fma, Glsl.NMin, Glsl.NMax, Glsl.NClamp]),
    (FLOAT, span(Op.IsNan, Op.Unordered)),
    (FLOAT, span(Op.FOrdEqual, Op.FUnordGreaterThanEqual)),
    (FLOAT, span(Glsl.Round, Glsl.InverseSqrt)),
    (INTEGER, [Op.SNegate, Op.IAdd, Op.ISub, Op.IMul, Op.UDiv, Op.SDiv, Op.UMod, Op.SRem, Op.SMod]),
    (INTEGER, [Glsl.SAbs, Glsl.SSign, Glsl.FindILsb, Glsl.FindSMsb, Glsl.FindUMsb]),
    (INTEGER, [Glsl.UMin, Glsl.SMin, Glsl.UMax, Glsl.SMax, Glsl.UClamp, Glsl.SClamp]),
    (INTEGER, span(Op.LogicalEqual, Op.SLessThanEqual)),
    (INTEGER, span(Op.ShiftRightLogical, Op.BitCount)),
    (CONVERSION, span(Op.ConvertFToU, Op.QuantizeToF16)),
    (CONVERSION, [Op.SatConvertSToU, Op.SatConvertUToS]),
    (_LDEXP, [Glsl.Ldexp]),
    (_PAIR, [Op.IAddCarry, Op.ISubBorrow, Op.UMulExtended, Op.SMulExtended]),
    (_PAIR, [Glsl.ModfStruct, Glsl.FrexpStruct]),
    (VECTOR, [Op.Dot]),
    (VECTOR, span(Glsl.Length, Glsl.Refract)),
    (MATRIX, span(Op.MatrixTimesScalar, Op.OuterProduct)),
    (MATRIX, [Glsl.Determinant, Glsl.MatrixInverse]),
    (_PACKING, span(Glsl.PackSnorm4x8, Glsl.UnpackDouble2x32)),
    (_BITCAST, [Op.Bitcast]),
    (_REDUCTION, [Op.Any, Op.All]),
    (_INTEGER_DOT, span(Op.SDot, Op.SUDotAccSat)),
    (COMPOSITE, span(Op.VectorExtractDynamic, Op.Transpose)),
    (COMPOSITE, [Op.Select, Op.CopyLogical, Op.CompositeConstructReplicateEXT]),
)


def family_of(op: int) -> int:
    return _FAMILY[op]


def can_evaluate(op: int) -> bool:
    return _FAMILY[op] != 0


def evaluate(
    op: int,
    type: Instruction,
    operand_types: list[Instruction],
    operands: list[Value],
    literals: tuple[int, ...] = (),
) -> Value | None:
    """The result; None if any part of it is undefined, or the operation is beyond `compute`.

    Floats round to nearest even and keep subnormals. The caller answers for decorations and
    execution modes that say otherwise.
    """
    if not can_compute(op, type, operand_types):
        return None
    result = compute(op, type, operand_types, operands, literals)
    return result if is_defined(result) else None


def _is_computable(type: Instruction) -> bool:
    scalar = scalar_of(type)
    return is_ieee(scalar) if scalar.op == Op.TypeFloat else is_scalar(scalar)


def can_compute(op: int, type: Instruction, operand_types: list[Instruction]) -> bool:
    """False for pointers, cooperative matrices and floats whose encoding is not IEEE's."""
    family = _FAMILY[op]
    if family == 0:
        return False
    if family == COMPOSITE and type.op in (Op.TypeStruct, Op.TypeArray):
        return True
    if family == COMPOSITE:
        return _is_computable(type)
    for operand_type in operand_types:
        if not _is_computable(operand_type):
            return False
    return family == _PAIR or _is_computable(type)


def compute(
    op: int,
    type: Instruction,
    operand_types: list[Instruction],
    operands: list[Value],
    literals: tuple[int, ...],
) -> Value:
    """Like `evaluate`, but any scalar of the operands and of the result may be UNDEFINED."""
    family = _FAMILY[op]
    if family == COMPOSITE:
        return composite_operation(op, type, operands, literals)
    width = width_of(operand_types[0])
    if family <= _LDEXP:
        other_width = width_of(operand_types[1] if family == _LDEXP else type)
        first = operands[0]
        if isinstance(first, int):
            return _lane(family, op, width, other_width, operands, 0)
        lanes = range(len(first))
        return tuple([_lane(family, op, width, other_width, operands, lane) for lane in lanes])
    if family == MATRIX:
        return matrix_operation(op, width, operands)
    vectors = [scalars_of(operand) for operand in operands]
    if family == VECTOR:
        if op == Glsl.Refract:
            eta_width = width_of(operand_types[2])
            vectors[2] = [convert_lane(Op.FConvert, width, eta_width, vectors[2][0])]
        return vector_operation(op, width, vectors)
    if family == _BITCAST:
        return vector_of(regroup(vectors[0], width, width_of(type)))
    if family == _PACKING:
        return vector_of(repack(op, vectors[0]))
    if family == _PAIR:
        return _pair(op, width, width_of(type.args[1]), vectors)
    if family == _REDUCTION:
        decisive = int(op == Op.Any)
        if decisive in vectors[0]:
            return decisive
        return UNDEFINED if UNDEFINED in vectors[0] else 1 - decisive
    lane_width = 8 if len(vectors[0]) == 1 else width  # a scalar holds four packed bytes
    left, right = regroup(vectors[0], width, lane_width), regroup(vectors[1], width, lane_width)
    accumulator = vectors[2][0] if len(vectors) > 2 else 0
    return integer_dot(op, width_of(type), lane_width, left, right, accumulator)


def _operand(operands: list[Value], index: int, lane: int) -> int:
    """A scalar operand serves every lane."""
    if index >= len(operands):
        return 0
    operand = operands[index]
    return operand if isinstance(operand, int) else bits_of(operand[lane])


def _lane(
    family: int, op: int, width: int, other_width: int, operands: list[Value], lane: int
) -> int:
    a, b, c = _operand(operands, 0, lane), _operand(operands, 1, lane), _operand(operands, 2, lane)
    if family == INTEGER:
        return integer_lane(op, width, a, b, c, _operand(operands, 3, lane))
    if family == FLOAT:
        return float_lane(op, width, a, b, c)
    if family == CONVERSION:
        return convert_lane(op, other_width, width, a)
    return UNDEFINED if a < 0 or b < 0 else ldexp_lane(width, a, signed(b, other_width))


def _pair(op: int, width: int, second_width: int, vectors: list[list[int]]) -> Value:
    first = vectors[0]
    if len(vectors) == 1:
        pairs = [split_lane(op, width, second_width, lane) for lane in first]
    else:
        pairs = [wide_lane(op, width, first[at], vectors[1][at]) for at in range(len(first))]
    members = [vector_of([pair[0] for pair in pairs]), vector_of([pair[1] for pair in pairs])]
    return tuple(members)

"""Instructions whose value comes from their operands alone."""

from __future__ import annotations

from typing import Any, Final

from spvopt.evaluate import operations
from spvopt.evaluate.operations import can_compute, compute, family_of
from spvopt.evaluate.values import UNDEFINED
from spvopt.interpret.constants import lacking
from spvopt.interpret.controls import FloatControls
from spvopt.interpret.integers import integer_handler
from spvopt.interpret.layouts import COOPERATIVE_LANES
from spvopt.interpret.policies import float_handler
from spvopt.interpret.reals import operation_of
from spvopt.interpret.state import Handler, Invocation
from spvopt.ir.core import Instruction
from spvopt.ir.types import is_numeric, scalar_of, width_of
from spvopt.spec.opcodes import Glsl, Op

# By threes: float, unsigned and signed.
_TRINARY_PARTS: Final = ((Glsl.FMin, Glsl.FMax), (Glsl.UMin, Glsl.UMax), (Glsl.SMin, Glsl.SMax))


def computation(inst: Instruction, controls: FloatControls) -> Handler:
    """The handler of an instruction that the evaluator knows."""
    op, type, args, literals = inst.op, inst.type, inst.args, inst.literals
    types = [_as_vector(arg.type) for arg in args]
    if type.op == Op.TypeCooperativeMatrixKHR:
        op, type = Op.VectorTimesScalar if op == Op.MatrixTimesScalar else op, _as_vector(type)
        if op == Op.VectorTimesScalar and type.args[0].op == Op.TypeInt:
            op = Op.IMul
    family = family_of(op)
    if family == operations.COMPOSITE or op == Op.Bitcast:  # any encoding moves alike
        if op == Op.Bitcast and not (is_numeric(type) and is_numeric(types[0])):
            raise lacking(op)
        if op == Op.Bitcast and width_of(type) == width_of(types[0]):
            return copy
    elif any(scalar_of(each).op == Op.TypeFloat for each in (type, *types)):
        return float_handler(inst, op, type, types, operation_of(inst, op, type, types, controls))
    elif not can_compute(op, type, types):
        raise lacking(op)

    def general(_: Instruction, values: Invocation) -> Any:
        return compute(op, type, types, [values[arg] for arg in args], literals)

    return integer_handler(inst, op, general) if family == operations.INTEGER else general


def _as_vector(type: Instruction) -> Instruction:
    if type.op != Op.TypeCooperativeMatrixKHR:
        return type
    return Instruction(Op.TypeVector, None, type.args[:1], (COOPERATIVE_LANES,))


def _select(inst: Instruction, values: Invocation) -> Any:
    condition, first, second = (values[arg] for arg in inst.args)
    if condition == UNDEFINED and inst.type.op != Op.TypeVector:
        return first if first == second else values.blank(inst.type)
    if condition in (0, 1):
        return first if condition else second
    return compute(inst.op, inst.type, [], [condition, first, second], ())


def _extract(inst: Instruction, values: Invocation) -> Any:
    value = values[inst.args[0]]
    for index in inst.literals:
        if index >= len(value):  # an array that a specialization constant made shorter
            return values.blank(inst.type)
        value = value[index]
    return value


def _insert(inst: Instruction, values: Invocation) -> Any:
    result = compute(inst.op, inst.type, [], [values[arg] for arg in inst.args], inst.literals)
    return values.blank(inst.type) if result == UNDEFINED else result


def _construct(inst: Instruction, values: Invocation) -> Any:
    members = [values[arg] for arg in inst.args]
    if inst.type.op == Op.TypeVector and len(members) == inst.type.literals[0]:
        return tuple(members)
    return values.execution.constants.composite(inst.type, members)


def _shuffle(inst: Instruction, values: Invocation) -> Any:
    lanes = values[inst.args[0]] + values[inst.args[1]]
    return tuple([lanes[index] if index < len(lanes) else UNDEFINED for index in inst.literals])


def _replicate(inst: Instruction, values: Invocation) -> Any:
    return values.execution.constants.replicated(inst.type, values[inst.args[0]])


def _split(inst: Instruction, values: Invocation) -> Any:
    """Modf and Frexp, which store their second result."""
    number, pointer = inst.args[0], values.pointer(inst.args[1])
    op = Glsl.ModfStruct if inst.op == Glsl.Modf else Glsl.FrexpStruct
    pair = Instruction(Op.TypeStruct, None, [inst.type, pointer.layout.type])
    result: Any = compute(op, pair, [number.type], [values[number]], ())
    pointer.store(result[1])
    return result[0]


def trinary(inst: Instruction, values: Invocation) -> Any:
    """SPV_AMD_shader_trinary_minmax."""
    choice, signedness = divmod(inst.literals[0] - 1, 3)
    least, greatest = _TRINARY_PARTS[signedness]
    x, y, z = (values[arg] for arg in inst.args[1:])

    def apply(op: int, first: Any, second: Any) -> Any:
        return compute(op, inst.type, [inst.type, inst.type], [first, second], ())

    if choice == 2:
        return apply(greatest, apply(least, x, y), apply(least, apply(greatest, x, y), z))
    op = greatest if choice else least
    return apply(op, apply(op, x, y), z)


def copy(inst: Instruction, values: Invocation) -> Any:
    return values[inst.args[0]]


HANDLERS: Final[dict[int, Handler]] = {
    Op.Select: _select,
    Op.VectorShuffle: _shuffle,
    Op.CompositeExtract: _extract,
    Op.CompositeInsert: _insert,
    Op.CompositeConstruct: _construct,
    Op.CompositeConstructReplicateEXT: _replicate,
    Glsl.Modf: _split,
    Glsl.Frexp: _split,
    **dict.fromkeys((Op.CopyObject, Op.CopyLogical, Op.ExpectKHR, Op.FreezeKHR), copy),
    **dict.fromkeys(
        (Op.Undef, Op.PoisonKHR), lambda inst, values: values.execution.constants[inst]
    ),
}

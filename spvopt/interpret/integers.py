"""Integer arithmetic: the common operations made quick, and those that can be undefined."""

from __future__ import annotations

import operator
from typing import Any, Final

from spvopt.evaluate.integers import integer_lane
from spvopt.evaluate.values import UNDEFINED, scalars_of
from spvopt.interpret.reals import Operation, lanewise
from spvopt.interpret.state import Handler, Invocation
from spvopt.ir.constants import signed
from spvopt.ir.core import Instruction
from spvopt.ir.types import width_of
from spvopt.spec.classes import opcode_name
from spvopt.spec.enums import Decoration
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import INTEGER_DIVISION, has

# What Python's operators give on the bits, but for a mask.
_QUICK: Final[dict[int, Operation]] = {
    Op.IAdd: operator.add, Op.ISub: operator.sub, Op.IMul: operator.mul,
    Op.BitwiseAnd: operator.and_, Op.BitwiseOr: operator.or_, Op.BitwiseXor: operator.xor,
    Op.IEqual: operator.eq, Op.INotEqual: operator.ne, Op.ULessThan: operator.lt,
    Op.ULessThanEqual: operator.le, Op.UGreaterThan: operator.gt, Op.UGreaterThanEqual: operator.ge,
}  # fmt: skip
_SIGNED_COMPARISONS: Final[dict[int, Operation]] = {
    Op.SLessThan: operator.lt, Op.SLessThanEqual: operator.le, Op.SGreaterThan: operator.gt,
    Op.SGreaterThanEqual: operator.ge,
}  # fmt: skip
_UNSIGNED_DIVISIONS: Final[dict[int, Operation]] = {
    Op.UDiv: operator.floordiv,
    Op.UMod: operator.mod,
}
_MAY_WRAP: Final[dict[int, Operation]] = {
    Op.IAdd: operator.add, Op.ISub: operator.sub, Op.IMul: operator.mul, Op.SNegate: operator.neg,
    Op.ShiftLeftLogical: lambda x, y: x << min(y, 64) if y >= 0 else 1 << 64,
}  # fmt: skip


def integer_handler(inst: Instruction, op: int, general: Handler) -> Handler:
    """`general` is the evaluator's."""
    if len(inst.args) == 2 and inst.type.op in (Op.TypeInt, Op.TypeBool):
        general = _on_scalars(op, inst.args[0], inst.args[1])
    if has(op, INTEGER_DIVISION):
        return _dividing(general)
    for kind in (Decoration.NoSignedWrap, Decoration.NoUnsignedWrap):
        if inst.has(kind) and op in _MAY_WRAP and inst.type.op != Op.TypeCooperativeMatrixKHR:
            general = _without_wrap(inst, kind == Decoration.NoSignedWrap, general)
    return general


def _with_signs_flipped(compare: Operation, sign: int) -> Operation:
    return lambda a, b: compare(a ^ sign, b ^ sign)


def _on_scalars(op: int, first: Instruction, second: Instruction) -> Handler:
    width = width_of(first.type)
    apply, mask = _QUICK.get(op) or _UNSIGNED_DIVISIONS.get(op), (1 << width) - 1
    least = int(op in _UNSIGNED_DIVISIONS)
    if op in _SIGNED_COMPARISONS:
        apply = _with_signs_flipped(_SIGNED_COMPARISONS[op], 1 << width - 1)
    if apply is None:
        return lambda _, values: integer_lane(op, width, values[first], values[second], 0, 0)

    def handler(_: Instruction, values: Invocation) -> Any:
        a, b = values[first], values[second]
        return apply(a, b) & mask if a >= 0 and b >= least else integer_lane(op, width, a, b, 0, 0)

    return handler


def _dividing(divide: Handler) -> Handler:
    def handler(inst: Instruction, values: Invocation) -> Any:
        divisor = values[inst.args[1]]
        if (divisor if isinstance(divisor, int) else min(divisor)) <= 0:
            values.execution.hazards.setdefault("division", "divides an integer by zero")
        return divide(inst, values)

    return handler


def _without_wrap(inst: Instruction, is_signed: bool, wrapping: Handler) -> Handler:
    width, apply = width_of(inst.type), _MAY_WRAP[inst.op]
    least = -(1 << width - 1) if is_signed else 0
    hazard = (
        f"overflows an {opcode_name(inst.op)} marked No{'Signed' if is_signed else 'Unsigned'}Wrap"
    )

    def checked(result: int, *operands: int) -> int:
        if result == UNDEFINED or UNDEFINED in operands:
            return UNDEFINED
        exact = apply(*(signed(bits, width) if is_signed else bits for bits in operands))
        return result if least <= exact < least + (1 << width) else UNDEFINED

    def handler(inst: Instruction, values: Invocation) -> Any:
        result = lanewise(checked)(wrapping(inst, values), *[values[arg] for arg in inst.args])
        if UNDEFINED in scalars_of(result):
            values.execution.hazards.setdefault("wrap", hazard)
        return result

    return handler

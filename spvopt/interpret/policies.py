"""What the float policies leave an optimizer free to change, operation by operation.

The reference's run treats as undefined the infinities and NaNs that a rewrite may assume away, as
in `x * 0` and `x - x`. The rest count, so a test for them or a mask of -inf cannot be dropped.
"""

from __future__ import annotations

import math
from typing import Any, Final

from spvopt.evaluate.values import UNDEFINED, scalars_of
from spvopt.interpret.controls import is_precise
from spvopt.interpret.formats import Format
from spvopt.interpret.reals import Operation, float_format, lanewise
from spvopt.interpret.rounding import Nudger, is_exact
from spvopt.interpret.state import Execution, Handler, Invocation
from spvopt.ir.core import Instruction
from spvopt.ir.types import scalar_of
from spvopt.spec.opcodes import Glsl, Op
from spvopt.spec.properties import FLOAT_COMPARISON, has

_SELECTIONS: Final = (Glsl.FMin, Glsl.FMax, Glsl.FClamp)
_NEVER_ROUND: Final = (
    Op.FNegate, Glsl.FAbs, Glsl.FSign, Glsl.Floor, Glsl.Ceil, Glsl.Trunc, Glsl.Round,
    Glsl.RoundEven, Glsl.Step, Glsl.NMin, Glsl.NMax, Glsl.NClamp, Glsl.Ldexp, *_SELECTIONS,
)  # fmt: skip
# Short of --fast-math, these keep their formula.
_KEPT_BY_DEFAULT: Final = (
    Glsl.Fma, Op.FmaKHR, Op.FMod, Op.FRem, Op.FConvert, Op.ConvertSToF, Op.ConvertUToF,
    Op.QuantizeToF16,
)  # fmt: skip
_EQUALITIES: Final = (Op.FOrdEqual, Op.FUnordEqual, Op.FOrdNotEqual, Op.FUnordNotEqual)
# The operations through which an infinity survives any rewrite. Under --fast-math products do not
# count, since they distribute over sums.
_SUMS: Final = (Op.FAdd, Op.FSub, Op.FConvert, Glsl.Exp, Glsl.Exp2)
_PRODUCTS: Final = (Op.FMul, Op.VectorTimesScalar, Op.FDiv, Glsl.Fma, Op.FmaKHR)


def float_handler(
    inst: Instruction, op: int, type: Instruction, types: list[Instruction], operation: Operation
) -> Handler:
    args, format, source = inst.args, float_format(type), float_format(types[0])
    if not is_precise(inst):
        if source is not None and (has(op, FLOAT_COMPARISON) or op in _SELECTIONS):
            return _comparing(op, operation, source)
        if source is not None and op == Glsl.PackHalf2x16:
            return _packing(operation, source)
        if format is not None and op not in _NEVER_ROUND:
            alike = [scalar_of(each) is scalar_of(type) for each in types]
            return _Inexact(op, operation, format, source, alike).handler(args, type)
    return lambda _, values: operation(*[values[arg] for arg in args])


def _comparing(op: int, operation: Operation, format: Format) -> Handler:
    without_nan = lanewise(
        lambda bits: UNDEFINED if bits >= 0 and math.isnan(format.decode(bits)) else bits
    )

    def handler(inst: Instruction, values: Invocation) -> Any:
        execution = values.execution
        operands = [values[arg] for arg in inst.args]
        if execution.nudger is not None and op in _EQUALITIES:
            operands[0] = execution.nudger.attracted(operands[0], operands[1], format)
        if execution.conduct.fast_math and execution.conduct.finite_math:
            operands = [without_nan(operand) for operand in operands]
        return operation(*operands)

    return handler


def _packing(operation: Operation, format: Format) -> Handler:
    """It shows the sign of a zero, which no policy keeps for it."""

    def handler(inst: Instruction, values: Invocation) -> Any:
        value, nudger = values[inst.args[0]], values.execution.nudger
        return operation(value if nudger is None else nudger.with_any_zero(value, format))

    return handler


class _Inexact:
    """An operation that rounds. `alike` tells which operands have the result's format."""

    def __init__(
        self,
        op: int,
        operation: Operation,
        format: Format,
        source: Format | None,
        alike: list[bool],
    ) -> None:
        self._op = op
        self._operation = operation
        self._format = format
        self._source = source
        self._alike = alike

    def handler(self, args: list[Instruction], type: Instruction) -> Handler:
        operation, exponents = self._operation, self._format.exponents
        is_scalar, is_vector = type.op == Op.TypeFloat, type.op == Op.TypeVector

        def handler(_: Instruction, values: Invocation) -> Any:
            execution = values.execution
            operands = [values[arg] for arg in args]
            result = operation(*operands)
            if execution.nudger is not None:
                result = self._nudged(result, operands, execution.nudger, execution)
            for bits in (result,) if is_scalar else result if is_vector else scalars_of(result):
                field = bits & exponents
                if (field == exponents and bits >= 0) or (execution.watches_range and not field):
                    return self._extreme(result, operands, execution)
            return result

        return handler

    def _nudged(
        self, result: Any, operands: list[Any], nudger: Nudger, execution: Execution
    ) -> Any:
        format, is_fast = self._format, execution.conduct.fast_math
        is_free = is_fast or nudger.everywhere
        own = [operand for operand, alike in zip(operands, self._alike, strict=True) if alike]
        if is_free or not (self._op in _KEPT_BY_DEFAULT or is_exact([result, *own], format)):
            # Operands too: the operation may have steps inside it, or meet a folded constant.
            loose = [
                nudger.nudged(x, format) if alike and (is_free or not is_exact([x], format)) else x
                for x, alike in zip(operands, self._alike, strict=True)
            ]
            result = nudger.nudged(self._operation(*loose), format)
        return nudger.with_any_zero(result, format) if is_fast else result

    def _extreme(self, result: Any, operands: list[Any], execution: Execution) -> Any:
        """For a result with an infinity or a NaN, or one that may have underflowed."""
        op, format, conduct = self._op, self._format, execution.conduct
        source = self._source or format
        is_lanewise = op in _SUMS or op in _PRODUCTS

        def lane(bits: int, *inputs: int) -> int:
            if bits < 0 or format.least_normal <= bits & (format.sign - 1) <= format.largest:
                return bits
            number, numbers = format.decode(bits), [source.decode(each) for each in inputs]
            if math.isfinite(number):
                execution.left_range |= bool(number) or (op in _PRODUCTS and all(numbers))
                return bits
            execution.left_range |= all(map(math.isfinite, numbers))
            if not conduct.finite_math:
                return bits
            return (
                bits
                if is_lanewise and self._counts(number, numbers, conduct.fast_math)
                else UNDEFINED
            )

        return lanewise(lane)(result, *(operands if is_lanewise else ()))

    def _counts(self, result: float, operands: list[float], is_fast: bool) -> bool:
        """Whether no rewrite may change this infinity or NaN."""
        op = self._op
        if math.isnan(result):  # only one that is passed on, and by no factor of zero
            odd = [x for x in operands if not math.isfinite(x) or (op in _PRODUCTS and not x)]
            return not is_fast and len(odd) == 1 and math.isnan(odd[0])
        if not all(map(math.isfinite, operands)):
            return op in _SUMS or not is_fast
        return not is_fast and (op == Op.FConvert or (op == Op.FDiv and not operands[1]))

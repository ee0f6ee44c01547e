"""When two float constants may become one."""

from __future__ import annotations

import math

from spvopt.evaluate.floats import fraction_bits, from_float, to_float
from spvopt.hints import Final
from spvopt.ir.constants import Value
from spvopt.ir.core import Instruction
from spvopt.spec.opcodes import Op

_SMALLEST_NORMAL: Final = {16: 2.0**-14, 32: 2.0**-126, 64: 2.0**-1022}
_LARGEST_HALF: Final = 65504.0
_MOST_CANCELLATION: Final = 16.0
_MOST_LOST_BITS: Final = 2


def is_ordinary(op: int, value: Value, type: Instruction, is_relaxed: bool) -> bool:
    """Whether the merged constant neither overflowed nor underflowed, nor may as a half."""
    if isinstance(value, tuple):
        return all(is_ordinary(op, lane, type.args[0], is_relaxed) for lane in value)
    size = abs(to_float(value, type.literals[0]))
    if size == 0.0:
        return op not in (Op.FMul, Op.FDiv, Op.VectorTimesScalar)
    if is_relaxed:
        return _SMALLEST_NORMAL[16] <= size <= _LARGEST_HALF
    return _SMALLEST_NORMAL[type.literals[0]] <= size < math.inf


def keeps_both(op: int, first: Value, second: Value, width: int) -> bool:
    """Whether the merged constant still does the job of each.

    1 + 1e-8 loses the epsilon, (x + 2^23) - 2^23 is there to round x, and 41 * (1 / 41) is not 1.
    """
    if op not in (Op.FAdd, Op.FSub, Op.FDiv):
        return True
    if isinstance(first, tuple) and isinstance(second, tuple):
        return all(keeps_both(op, lane, second[at], width) for at, lane in enumerate(first))
    assert isinstance(first, int) and isinstance(second, int)
    one, other = to_float(first, width), to_float(second, width)
    if op == Op.FDiv:
        return abs(math.frexp(other)[0]) == 0.5
    if op == Op.FSub:
        other = -other
    large, small = (one, other) if abs(one) >= abs(other) else (other, one)
    total = to_float(from_float(large + small, width), width)
    if abs(total) * _MOST_CANCELLATION < abs(large) and abs(large) > _MOST_CANCELLATION:
        return False
    lost = abs(small - (total - large))
    return lost <= math.ldexp(abs(small), _MOST_LOST_BITS - fraction_bits(width))

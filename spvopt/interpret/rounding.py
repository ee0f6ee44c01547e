"""How much of a float result is rounding error, which an optimizer is free to change.

No fixed tolerance can say: cancellation magnifies an error without bound, and a comparison turns
it into another branch. So a run is repeated with each inexact result nudged by a few units in the
last place. What moves with the nudges is not the module's to promise.
"""

from __future__ import annotations

import math
import random
from typing import Any, Final

from spvopt.evaluate.floats import (
    fraction_bits,
    from_float,
    infinity_bits,
    sign_bit,
    to_float,
)
from spvopt.evaluate.values import UNDEFINED, scalars_of

_NUDGES: Final = (-2, -1, 1, 2)
_ATTRACTION: Final = 8  # in tolerances
# Units in the last place that need no further look.
_TOLERANCE: Final = {16: 2, 32: 16, 64: 1024}


class Nudger:
    def __init__(self, variant: int) -> None:
        self._random = random.Random(variant)
        self.has_changed = False

    def nudged(self, value: Any, width: int) -> Any:
        if not isinstance(value, int):
            return tuple([self.nudged(member, width) for member in value])
        magnitude = value & (sign_bit(width) - 1)
        if value < 0 or not max(_NUDGES) < magnitude < infinity_bits(width) - max(_NUDGES):
            return value
        self.has_changed = True
        return value + self._random.choice(_NUDGES)

    def attracted(self, value: Any, target: Any, width: int) -> Any:
        """Nudges would seldom make two floats equal, so at times one that is close snaps there."""
        if not isinstance(value, int):
            return tuple([self.attracted(*pair, width) for pair in zip(value, target, strict=True)])
        if UNDEFINED in (value, target) or is_exact([value, target], width):
            return value
        reach = _ATTRACTION * max(
            tolerance(target, width), tolerance(from_float(1.0, width), width)
        )
        is_close = distance(value, target, width) <= reach
        return target if is_close and self._random.getrandbits(1) else value

    def with_any_zero(self, value: Any, width: int) -> Any:
        """The sign of a zero is free too."""
        if not isinstance(value, int):
            return tuple([self.with_any_zero(member, width) for member in value])
        if value not in (0, sign_bit(width)):
            return value
        self.has_changed = True
        return self._random.choice((0, sign_bit(width)))


def is_exact(values: list[Any], width: int) -> bool:
    """Whether operands and result are so short, and so near in size, that nothing was rounded."""
    fraction = fraction_bits(width)
    magnitudes = [bits & (sign_bit(width) - 1) for bits in scalars_of(tuple(values)) if bits >= 0]
    if any(bits & ((1 << (fraction + 1) // 2) - 1) for bits in magnitudes):
        return False
    exponents = [bits >> fraction for bits in magnitudes if bits] or [0]
    return max(exponents) - min(exponents) <= fraction // 2


def finite_part(value: Any, width: int) -> Any:
    """Vulkan lets a compiler assume that arithmetic meets no infinity and no NaN."""
    if not isinstance(value, int):
        return tuple([finite_part(member, width) for member in value])
    infinity = infinity_bits(width)
    return UNDEFINED if value & infinity == infinity else value


def distance(first: int, second: int, width: int) -> float:
    x, y = to_float(first, width), to_float(second, width)
    if x == y or (math.isnan(x) and math.isnan(y)):
        return 0.0
    return abs(x - y) if math.isfinite(x - y) else math.inf


def tolerance(bits: int, width: int) -> float:
    """A few roundings, or a subnormal that is flushed to zero."""
    magnitude, fraction = abs(to_float(bits, width)), fraction_bits(width)
    if not math.isfinite(magnitude):
        return 0.0
    return max(math.ldexp(magnitude, -fraction) * _TOLERANCE[width], to_float(1 << fraction, width))

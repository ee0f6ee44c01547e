"""Every encoding of a float: IEEE's three, bfloat16, and the two of 8 bits."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Final

from spvopt.evaluate.floats import from_float, to_float
from spvopt.interpret.stops import CannotRunError
from spvopt.ir.core import Instruction
from spvopt.spec.enums import FPEncoding, FPRoundingMode


class Format:
    def __init__(self, width: int, fraction: int, ulps: int, has_infinity: bool = True) -> None:
        self.width = width
        self.fraction = fraction
        self.ulps = ulps  # a distance that rounding explains without a further look
        self.sign = 1 << (width - 1)
        self.exponents = self.sign - (1 << fraction)  # the mask of that field
        self.least_normal = 1 << fraction
        self.largest = self.exponents - 1 if has_infinity else self.sign - 2
        self._has_infinity = has_infinity
        self._least_exponent = 1 - (self.exponents >> fraction + 1) - fraction

    def decode(self, bits: int) -> float:
        magnitude = bits & (self.sign - 1)
        if magnitude > self.largest:
            value = math.inf if self._has_infinity and magnitude == self.exponents else math.nan
        else:
            scale = max((magnitude >> self.fraction) - 1, 0)
            value = math.ldexp(magnitude - (scale << self.fraction), scale + self._least_exponent)
        return -value if bits & self.sign else value

    def encode(self, value: float) -> int:
        """Rounds to nearest even. Overflow gives an infinity, or a NaN where there is none."""
        if math.isnan(value):
            return self.sign - 1
        sign = self.sign if math.copysign(1.0, value) < 0 else 0
        if value == 0.0 or math.isinf(value):
            return sign | (self.largest + 1 if value else 0)
        unit = max(math.frexp(value)[1] - 1 - self.fraction, self._least_exponent)
        magnitude = (unit - self._least_exponent << self.fraction) + round(
            math.ldexp(abs(value), -unit)
        )
        return sign | min(magnitude, self.largest + 1)

    def redirected(self, nearest: int, exact: Fraction, mode: int) -> int:
        """What `exact` rounds to in an FPRoundingMode, given what it rounds to by default."""
        size = abs(self.decode(nearest))
        if mode == FPRoundingMode.RTE or size == abs(exact):
            return nearest
        if mode == (FPRoundingMode.RTN if exact < 0 else FPRoundingMode.RTP):
            return nearest + (size < abs(exact))
        return nearest - (not size < abs(exact))

    def saturated(self, bits: int) -> int:
        return bits & self.sign | min(bits & (self.sign - 1), self.largest)

    def flushed(self, bits: int) -> int:
        return bits if bits < 0 or bits & self.exponents else bits & self.sign

    def distance(self, first: int, second: int) -> float:
        x, y = self.decode(first), self.decode(second)
        if x == y or (math.isnan(x) and math.isnan(y)):
            return 0.0
        return abs(x - y) if math.isfinite(x - y) else math.inf

    def tolerance(self, bits: int) -> float:
        """A few roundings, or a subnormal that is flushed to zero."""
        magnitude = abs(self.decode(bits))
        if not math.isfinite(magnitude):
            return 0.0
        roundings = math.ldexp(magnitude, -self.fraction) * self.ulps
        return max(roundings, self.decode(self.least_normal))


class _Ieee(Format):
    def decode(self, bits: int) -> float:
        return to_float(bits, self.width)

    def encode(self, value: float) -> int:
        return from_float(value, self.width)


HALF: Final = _Ieee(16, 10, 2)
SINGLE: Final = _Ieee(32, 23, 16)
_BY_LITERALS: Final[dict[tuple[int, ...], Format]] = {
    (16,): HALF,
    (32,): SINGLE,
    (64,): _Ieee(64, 52, 1024),
    (16, FPEncoding.BFloat16KHR): Format(16, 7, 1),
    (8, FPEncoding.Float8E4M3EXT): Format(8, 3, 0, has_infinity=False),
    (8, FPEncoding.Float8E5M2EXT): Format(8, 2, 0),
}


def format_of(type: Instruction) -> Format:
    """Of an OpTypeFloat."""
    if type.literals not in _BY_LITERALS:
        raise CannotRunError(f"the interpreter lacks this float of {type.literals[0]} bits")
    return _BY_LITERALS[type.literals]

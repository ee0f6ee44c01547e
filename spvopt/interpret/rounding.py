"""How much of a float result is rounding error, which an optimizer is free to change.

No fixed tolerance can say: cancellation magnifies an error without bound, and a comparison turns
it into another branch. So the reference runs again with each inexact result nudged by a few units
in the last place. What moves with the nudges is not the module's to promise.
"""

from __future__ import annotations

import random
from typing import Any, Final, NamedTuple

from spvopt.evaluate.values import UNDEFINED, scalars_of
from spvopt.interpret.formats import Format

_ATTRACTION: Final = 8  # in tolerances


class Nudges(NamedTuple):
    seed: int
    ulps: int = 2  # the most; floats below 32 bits have too few to spare more than two
    margin: float = 8.0  # how far beyond what the nudges show an error may still be rounding's
    everywhere: bool = False  # exact results move too


# The larger ones reach the thresholds that several roundings cross together.
VARIANTS: Final = tuple(Nudges(seed, 12, 2.0) if seed % 2 else Nudges(seed) for seed in range(10))
# What even these leave in place comes from precise code alone.
PROBES: Final = tuple(Nudges(seed, 1 << 14, everywhere=True) for seed in range(8))


class Nudger:
    def __init__(self, nudges: Nudges) -> None:
        self._random = random.Random(nudges.seed)
        self._ulps = nudges.ulps
        self.everywhere = nudges.everywhere
        self.has_changed = False
        self._largest: dict[Format, int] = {}  # the magnitudes of what it has nudged

    def nudged(self, value: Any, format: Format) -> Any:
        if not isinstance(value, int):
            return tuple([self.nudged(member, format) for member in value])
        most = self._ulps if format.width >= 32 else 2
        if value < 0 or not most < value & (format.sign - 1) < format.largest - most:
            return value
        self.has_changed = True
        self._largest[format] = max(self._largest.get(format, 0), value & (format.sign - 1))
        step = int(self._random.random() * 2 * most) - most
        return value + step + (step >= 0)

    def attracted(self, value: Any, target: Any, format: Format) -> Any:
        """Nudges would seldom make two floats equal, so at times one that is close snaps there."""
        if not isinstance(value, int):
            pairs = zip(value, target, strict=True)
            return tuple([self.attracted(one, other, format) for one, other in pairs])
        if UNDEFINED in (value, target) or is_exact([value, target], format):
            return value
        scales = target, format.encode(1.0), self._largest.get(format, 0)
        reach = _ATTRACTION * max(map(format.tolerance, scales))
        is_close = format.distance(value, target) <= reach
        return target if is_close and self._random.getrandbits(1) else value

    def with_any_zero(self, value: Any, format: Format) -> Any:
        if not isinstance(value, int):
            return tuple([self.with_any_zero(member, format) for member in value])
        if value not in (0, format.sign):
            return value
        self.has_changed = True
        return self._random.choice((0, format.sign))


def is_exact(values: list[Any], format: Format) -> bool:
    """Whether operands and result are so short, and so near in size, that nothing was rounded."""
    fraction = format.fraction
    low = (1 << (fraction + 1) // 2) - 1
    if isinstance(values[0], int) and values[0] > 0 and values[0] & low:
        return False
    magnitudes = [bits & (format.sign - 1) for bits in scalars_of(tuple(values)) if bits >= 0]
    if any(bits & low for bits in magnitudes):
        return False
    exponents = [bits >> fraction for bits in magnitudes if bits] or [0]
    return max(exponents) - min(exponents) <= fraction // 2

"""What the world outside a module holds during one run."""

from __future__ import annotations

import math
import random
from collections.abc import Hashable, Mapping, Sequence
from typing import Final

from spvopt.evaluate.floats import from_float, infinity_bits, sign_bit
from spvopt.interpret.layouts import ADDRESS, BOOL, FLOAT, OPAQUE, Scalar

# How far values stray. Mild ones keep indexes in range and loops short; wild ones reach corners.
MILD: Final = 0
SIGNED_FLOATS: Final = 1
WITH_CONSTANTS: Final = 2
WILD: Final = 3
_STYLES: Final = (MILD, WITH_CONSTANTS, SIGNED_FLOATS, WILD, MILD, WITH_CONSTANTS, WILD)
# Mild floats take turns as colours, scales, small adjustments, factors near one, and sizes.
_MILD_RANGES: Final = ((0.05, 1.0), (1.0, 3.0), (0.02, 0.25), (0.9, 1.1), (2.0, 200.0))
_FLOAT_EDGES: Final = (0.0, 0.0, 1.0, -1.0, 0.5, 2.0, 0.001, 100.0, -100.0, 255.0)


class Inputs:
    """Each value is drawn when it is first asked for, and kept: two modules see the same."""

    def __init__(
        self,
        seed: int,
        integers: Sequence[int] = (),
        floats: Sequence[float] = (),
        strict_float: bool = False,
    ) -> None:
        self.seed = seed
        self.style = _STYLES[seed % len(_STYLES)]
        self.spec_constants: Mapping[int, int] | None = None  # by SpecId; None draws them
        self.built_ins: Mapping[int, Sequence[int]] = {}
        self.aliased = seed % 2 == 1  # whether buffers that may overlap do
        self.bounded = False  # whether a buffer of no given size gets one
        self.sizes: dict[Hashable, int] = {}
        self.names: dict[int, str] = {}  # of handles
        self._bytes: dict[Hashable, dict[int, int]] = {}
        self._scalars: dict[Hashable, int] = {}
        self._random = random.Random(seed)
        self._integers = integers or (0,)
        self._floats = floats or (0.0,)
        self._strict_float = strict_float
        # Often one value prevails, or conditions on several inputs would seldom hold together.
        self._favourite = self._random.choice((None, None, 0, 1))

    def give_buffer(self, key: Hashable, contents: bytes) -> None:
        self._bytes[key] = dict(enumerate(contents))
        self.sizes[key] = len(contents)

    def buffer_size(self, key: Hashable, start: int, stride: int) -> int:
        """In bytes, for a buffer that ends in this array."""
        if key not in self.sizes:
            counts = (4, 7, 16, 64) if self.style != WILD else (1, 2, 5, 300)
            self.sizes[key] = start + stride * self._random.choice(counts)
        return self.sizes[key]

    def bytes_at(self, key: Hashable, address: int, scalar: Scalar) -> list[int]:
        known = self._bytes.setdefault(key, {})
        addresses = range(address, address + scalar.size)
        try:
            return [known[each] for each in addresses]
        except KeyError:
            drawn = self.draw(scalar).to_bytes(scalar.size, "little")
            return [known.setdefault(each, drawn[each - address]) for each in addresses]

    def scalar(self, key: Hashable, scalar: Scalar) -> int:
        if key not in self._scalars:
            self._scalars[key] = self.draw(scalar)
        return self._scalars[key] & ((1 << scalar.width) - 1)

    def choice(self, key: Hashable, options: Sequence[int]) -> int:
        if key not in self._scalars:
            self._scalars[key] = self._random.choice(options)
        return self._scalars[key]

    def spec_constant(self, spec_id: int, scalar: Scalar, default: int, is_size: bool) -> int:
        if self.spec_constants is not None:
            return self.spec_constants.get(spec_id, default) & ((1 << scalar.width) - 1)
        if self.seed % 4 == 0 or (self.seed % 4 == 1 and self.choice(("keep", spec_id), (0, 1))):
            return default
        key = ("specialization", spec_id)
        return self.choice(key, (1, 2, 3, 4, 8, 16, 32)) if is_size else self.scalar(key, scalar)

    def draw(self, scalar: Scalar) -> int:
        rng = self._random
        if scalar.kind == OPAQUE:
            return rng.getrandbits(60)
        if scalar.kind == ADDRESS:
            return rng.randrange(1, 1 << 20) << 40
        if scalar.kind == FLOAT:
            return self._float(scalar.width)
        if self._favourite is not None and rng.random() < 0.5:
            return self._favourite
        if scalar.kind == BOOL:
            return rng.getrandbits(1)
        return self._integer(scalar.width) & ((1 << scalar.width) - 1)

    def _integer(self, width: int) -> int:
        rng, chance = self._random, self._random.random()
        if self.style == WILD and chance < 0.3:
            top = sign_bit(width)
            return rng.choice((-1, -2, top, top - 1, top + 1, 255, width, rng.getrandbits(width)))
        if self.style >= WITH_CONSTANTS and chance < 0.6:
            return rng.choice(self._integers) + rng.choice((0, 0, 0, 1, -1))
        if self.style != MILD:
            return rng.randrange(8)
        return rng.randrange(self.seed % 3 == 1, 4)  # at times without zeros: counts and divisors

    def _float(self, width: int) -> int:
        rng, chance = self._random, self._random.random()
        if self.style == WILD and self._strict_float and chance < 0.15:
            infinity = infinity_bits(width)
            special = rng.choice((0, 0, 1, infinity - 1, infinity, from_float(math.nan, width)))
            return special | rng.choice((0, sign_bit(width)))
        if self.style == WILD and chance < 0.4:
            value = rng.choice(_FLOAT_EDGES)
        elif self.style >= WITH_CONSTANTS and chance < 0.55:
            value = rng.choice(self._floats) * rng.choice((1.0, 1.0, 0.9, 1.1))
        elif self.style == MILD:
            value = rng.uniform(*_MILD_RANGES[self.seed % len(_MILD_RANGES)])
        else:
            value = rng.uniform(-1.0, 1.0) * rng.choice((1.0, 1.0, 2.0, 8.0))
        return from_float(value, width)

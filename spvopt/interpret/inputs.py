"""What the world outside a module holds during one run."""

from __future__ import annotations

import copy
import math
import random
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Final, NamedTuple

from spvopt.interpret.formats import Format
from spvopt.interpret.layouts import ADDRESS, BOOL, OPAQUE, Scalar

# How far values stray. Mild ones keep indexes in range and loops short; wild ones reach corners.
MILD: Final = 0
SIGNED_FLOATS: Final = 1
WITH_CONSTANTS: Final = 2
WILD: Final = 3
_STYLES: Final = (MILD, WITH_CONSTANTS, SIGNED_FLOATS, WILD, MILD, WITH_CONSTANTS, WILD)
# Mild floats take turns as colours, scales, small adjustments, factors near one, and sizes.
_MILD_RANGES: Final = ((0.05, 1.0), (1.0, 3.0), (0.02, 0.25), (0.9, 1.1), (2.0, 200.0))
# Mild integers take turns as small counts, as indexes, and as the sizes of tiles.
_MILD_INTEGERS: Final = (range(1, 8), range(4), range(1, 4), (1, 2, 4, 8, 16, 32), range(2, 24))
_FLOAT_EDGES: Final = (0.0, 0.0, 1.0, -1.0, 0.5, 2.0, 0.001, 100.0, -100.0, 255.0)
_LARGE_FOR_A_HALF: Final = (2.0, 300.0, 40000.0, 60000.0)
_SIZES: Final = (1, 2, 3, 4, 8, 16, 32, 64)
# Keeps the exponent modest wherever packed data holds a half, a bfloat16 or a float.
_EXPONENT_FIELDS: Final = 0x7C00_7C00_7C00_7C00
_MODEST_EXPONENTS: Final = 0x3C00_3C00_3C00_3C00
SPECIALIZATION: Final = "specialization"
_SETTINGS: Final = "settings"


class Handle(NamedTuple):
    key: Hashable  # of its binding
    binding: str
    name: str


class Inputs:
    """Each value is drawn when it is first asked for, and kept: two modules see the same.

    A value has a key, for its region, and an address there. In a buffer it is one byte.
    """

    def __init__(
        self,
        seed: int,
        integers: Sequence[int] = (),
        floats: Sequence[float] = (),
        strict_float: bool = False,
    ) -> None:
        self.spec_constants: Mapping[int, int] | None = None  # by SpecId; None draws them
        self.built_ins: Mapping[int, Sequence[int]] = {}
        self.may_alias = True
        self.bounded = False  # whether a buffer of no given size gets one
        self.payloads: Collection[Hashable] = ()  # regions whose integers steer nothing
        self.sizes: dict[Hashable, int] = {}
        self.handles: dict[int, Handle] = {}
        self.given: Mapping[Hashable, Mapping[Hashable, int]] = {}  # these never change
        self._tables: dict[Hashable, dict[Hashable, int]] = {}
        self._lasting: dict[Hashable, dict[Hashable, int]] = {}  # those that may steer a run
        self._pinned: set[tuple[Hashable, Hashable]] = set()  # since it was copied
        self._held: frozenset[tuple[Hashable, Hashable]] = frozenset()
        self._integers = integers or (0,)
        self._floats = floats or (0.0,)
        self._strict_float = strict_float
        self._restyle(seed)
        self.is_coherent = seed % 3 != 2  # whether neighbouring fragments get similar inputs

    def _restyle(self, seed: int) -> None:
        self.seed = seed
        self.style = _STYLES[seed % len(_STYLES)]
        self.aliased = seed % 2 == 1  # whether buffers that may overlap do
        rng = self._random = random.Random(seed)
        # Often one value prevails, or conditions on several inputs would seldom hold together.
        self._favourite = rng.choice((None, None, 0, 1)) if self.style != MILD else None
        self._specials = rng.choice((0.0, 0.02, 0.15, 0.4))
        self._edges = rng.choice((_FLOAT_EDGES, _FLOAT_EDGES, _LARGE_FOR_A_HALF))
        self._noise = rng.choice(("modest", "modest", "any", "any", "")) if seed else "modest"

    def varied(self, seed: int, keeps_data: bool) -> Inputs:
        """A copy to change. Without `keeps_data`, it has only the values that may steer a run."""
        other = copy.copy(self)
        kept = self._tables if keeps_data else self._lasting
        other._tables = {key: table.copy() for key, table in kept.items()}
        other._lasting = {key: table.copy() for key, table in self._lasting.items()}
        other.sizes = self.sizes.copy()
        other._pinned, other._held = set(), frozenset()
        if keeps_data:
            other._random = random.Random(seed)
        else:
            other._restyle(seed)
        return other

    def refined(self, seed: int) -> Inputs:
        """A copy to change further, in which what was pinned last stays."""
        other = self.varied(seed, keeps_data=True)
        other._held = self._held | self._pinned
        return other

    def _table(self, key: Hashable) -> dict[Hashable, int]:
        if key not in self._tables:
            self._tables[key] = dict(self.given.get(key, ()))
        return self._tables[key]

    def _keep(self, key: Hashable, values: Mapping[Hashable, int]) -> None:
        self._table(key).update(values)
        if key not in self._lasting:
            self._lasting[key] = dict(self.given.get(key, ()))
        self._lasting[key].update(values)

    def pin(self, key: Hashable, values: Mapping[Hashable, int]) -> bool:
        """Set values by address, unless the user gave one of them or it is to stay."""
        places = {(key, address) for address in values}
        if not self.given.get(key, {}).keys().isdisjoint(values) or places & self._held:
            return False
        self._pinned |= places
        self._keep(key, values)
        return True

    def pin_choice(self, key: Hashable, value: int) -> None:
        self._keep(_SETTINGS, {key: value})

    def known(self, key: Hashable) -> Mapping[Hashable, int]:
        return self._table(key)

    def give_buffer(self, key: Hashable, contents: bytes) -> None:
        self._tables[key] = dict(enumerate(contents))
        self.sizes[key] = len(contents)

    def buffer_size(self, key: Hashable, start: int, stride: int) -> int:
        """In bytes, for a buffer that ends in this array."""
        if key not in self.sizes:
            counts = (4, 7, 16, 64) if self.style != WILD else (1, 2, 5, 300)
            self.sizes[key] = start + stride * self._random.choice(counts)
        return self.sizes[key]

    def bytes_at(self, key: Hashable, address: int, scalar: Scalar) -> list[int]:
        known = self._table(key)
        addresses = range(address, address + scalar.size)
        if address in known:
            try:
                return [known[each] for each in addresses]
            except KeyError:
                pass
        drawn = self._draw_in(key, scalar).to_bytes(scalar.size, "little")
        found = [known.setdefault(each, drawn[each - address]) for each in addresses]
        if scalar.format is None and key not in self.payloads:
            self._keep(key, dict(zip(addresses, found, strict=True)))
        return found

    def scalar(self, key: Hashable, address: Hashable, scalar: Scalar) -> int:
        known = self._table(key)
        if address not in known:
            known[address] = self._draw_in(key, scalar)
            if scalar.format is None and key not in self.payloads:
                self._keep(key, {address: known[address]})
        return known[address] & ((1 << scalar.width) - 1)

    def choice(self, key: Hashable, options: Sequence[int]) -> int:
        known = self._table(_SETTINGS)
        if key not in known:
            self.pin_choice(key, self._random.choice(options))
        return known[key]

    def spec_constant(
        self, spec_id: int, scalar: Scalar, default: int, usual: Sequence[int], is_size: bool
    ) -> int:
        """`usual` are the values that an application is likely to give it."""
        known, rng = self._table(SPECIALIZATION), self._random
        if spec_id not in known:
            if self.spec_constants is not None:
                return self.spec_constants.get(spec_id, default) & ((1 << scalar.width) - 1)
            if self.seed % 16 == 4:
                return default
            changes = rng.random() < (0.0, 0.25, 0.0, 1.0)[self.seed % 4]
            drawn = rng.choice(_SIZES) if is_size else self._draw(scalar)
            self._keep(SPECIALIZATION, {spec_id: drawn if changes else rng.choice(usual)})
        return known[spec_id] & ((1 << scalar.width) - 1)

    def _draw_in(self, key: Hashable, scalar: Scalar) -> int:
        if not (self._noise and scalar.is_integer and key in self.payloads):
            return self._draw(scalar)
        bits = self._random.getrandbits(64)
        if self._noise == "modest":
            bits = bits & ~_EXPONENT_FIELDS | _MODEST_EXPONENTS
        return bits & ((1 << scalar.width) - 1)

    def _draw(self, scalar: Scalar) -> int:
        rng = self._random
        if scalar.format is not None:
            return self._float(scalar.format)
        if scalar.kind == OPAQUE:
            return rng.getrandbits(60)
        if scalar.kind == ADDRESS:
            return rng.randrange(1, 1 << 20) << 40
        if self._favourite is not None and rng.random() < 0.5:
            return self._favourite
        if scalar.kind == BOOL:
            return rng.getrandbits(1)
        return self._integer(scalar.width) & ((1 << scalar.width) - 1)

    def _integer(self, width: int) -> int:
        rng, chance = self._random, self._random.random()
        if self.style == WILD and chance < 0.3:
            top = 1 << (width - 1)
            return rng.choice((-1, -2, top, top - 1, top + 1, 255, width, rng.getrandbits(width)))
        if self.style >= WITH_CONSTANTS and chance < 0.6:
            return rng.choice(self._integers) + rng.choice((0, 0, 0, 1, -1))
        if self.style != MILD:
            return rng.randrange(8)
        return rng.choice(_MILD_INTEGERS[self.seed % len(_MILD_INTEGERS)])

    def _float(self, format: Format) -> int:
        rng, chance = self._random, self._random.random()
        if self.style == WILD and chance < self._specials:
            specials = [0, format.encode(math.inf), *[format.encode(math.nan)] * 2]
            if self._strict_float:
                specials += [0, 1, format.least_normal - 1, format.largest]
            return rng.choice(specials) | rng.choice((0, format.sign))
        if self.style == WILD and chance < (0.4 if self._edges is _FLOAT_EDGES else 0.9):
            value = rng.choice(self._edges)
        elif self.style >= WITH_CONSTANTS and chance < 0.55:
            value = rng.choice(self._floats) * rng.choice((1.0, 1.0, 0.9, 1.1))
        elif self.style == MILD:
            value = rng.uniform(*_MILD_RANGES[self.seed % len(_MILD_RANGES)])
        else:
            value = rng.uniform(-1.0, 1.0) * rng.choice((1.0, 1.0, 2.0, 8.0))
        return format.saturated(format.encode(value))

"""Where two finished runs disagree."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator
from itertools import zip_longest
from typing import Final, NamedTuple

from spvopt.evaluate.floats import to_float
from spvopt.evaluate.values import UNDEFINED
from spvopt.interpret.layouts import FLOAT, Scalar
from spvopt.interpret.memory import Visible
from spvopt.interpret.rounding import distance, tolerance
from spvopt.interpret.state import Execution
from spvopt.spec.classes import enumerant_name
from spvopt.spec.enums import ExecutionMode

# Compared as the size of the workgroup, or of no consequence to results.
_UNCOMPARED_MODES: Final = (ExecutionMode.LocalSize, ExecutionMode.LocalSizeHint)
# How far beyond the spread that nudging shows an error may still be rounding's.
_SPREAD_MARGIN: Final = 8.0


class Mismatch(NamedTuple):
    output: str
    first: str
    second: str


class Place(NamedTuple):
    """A scalar that either run wrote."""

    region: Visible
    address: int
    scalar: Scalar

    def bits_in(self, run: Execution) -> int:
        region = run.visible.get(self.region.key)
        if region is None:  # never touched, so it holds what it started with
            region = type(self.region)(self.region.key, self.region.name, self.region.inputs)
        if region.inputs is None and self.address not in region.written:
            return UNDEFINED
        bits: int = region.get(self.address, self.scalar)
        return bits if bits < 0 else bits & ((1 << self.scalar.width) - 1)

    def mismatch(self, first: Execution, second: Execution) -> Mismatch:
        values = (self.scalar.show(self.bits_in(run)) for run in (first, second))
        return Mismatch(self.region.describe(self.address), *values)


def written_places(first: Execution, second: Execution) -> Iterator[Place]:
    seen: set[tuple[Hashable, int]] = set()
    for run in (first, second):
        for key, region in run.visible.items():
            for address, scalar in region.written.items():
                if (key, address) not in seen:
                    seen.add((key, address))
                    yield Place(region, address, scalar)


def setup_mismatch(first: Execution, second: Execution) -> Mismatch | None:
    sizes = [" x ".join(map(str, run.group.size)) for run in (first, second)]
    if sizes[0] != sizes[1]:
        return Mismatch("the size of a workgroup or patch", *sizes)
    modes = [_modes(run) for run in (first, second)]
    for kind in sorted(modes[0].keys() | modes[1].keys()):
        settings = [each.get(kind, "absent") for each in modes]
        if settings[0] != settings[1]:
            return Mismatch(f"execution mode {enumerant_name('ExecutionMode', kind)}", *settings)
    return None


def _modes(run: Execution) -> dict[int, str]:
    settings: dict[int, set[tuple[int, ...]]] = {}
    for mode in run.entry.modes:
        if len(mode.args) == 1 and mode.literals[0] not in _UNCOMPARED_MODES:
            settings.setdefault(mode.literals[0], set()).add(mode.literals[1:])
    return {
        kind: " ".join(str(word) for each in sorted(operands) for word in each) or "present"
        for kind, operands in settings.items()
    }


def event_mismatch(first: Execution, second: Execution) -> Mismatch | None:
    for index, events in first.events.items():
        pairs = zip_longest(events, second.events.get(index, []), fillvalue="nothing")
        for number, (one, other) in enumerate(pairs, 1):
            if one != other:
                return Mismatch(f"event {number} of invocation {index}", one, other)
    return None


def agree(scalar: Scalar, first: int, second: int, strict_float: bool) -> bool:
    if first in (second, UNDEFINED):
        return True
    if second == UNDEFINED or scalar.kind != FLOAT:
        return False
    if strict_float:  # no operation promises which NaN it makes
        return all(math.isnan(to_float(bits, scalar.width)) for bits in (first, second))
    return distance(first, second, scalar.width) <= tolerance(first, scalar.width)


def explains(place: Place, first: int, second: int, usual: int, varied: int) -> bool:
    """Whether a value that moved from `usual` to `varied` accounts for `first` against `second`."""
    if usual == varied:
        return False
    if place.scalar.kind != FLOAT or UNDEFINED in (usual, varied):
        return True
    if second == UNDEFINED:
        return False
    width = place.scalar.width
    return distance(first, second, width) <= _SPREAD_MARGIN * distance(usual, varied, width)

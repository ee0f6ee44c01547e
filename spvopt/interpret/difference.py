"""Where two finished runs disagree."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator
from itertools import zip_longest
from typing import Final, NamedTuple

from spvopt.evaluate.values import UNDEFINED
from spvopt.interpret.interface import Interface
from spvopt.interpret.layouts import Scalar
from spvopt.interpret.memory import Buffer, Visible
from spvopt.interpret.state import OUT_OF_BOUNDS, Execution
from spvopt.spec.classes import enumerant_name
from spvopt.spec.enums import ExecutionMode

# Compared as the size of the workgroup, or of no consequence to results.
_UNCOMPARED_MODES: Final = (ExecutionMode.LocalSize, ExecutionMode.LocalSizeHint)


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
        one, other = (self.scalar.show(self.bits_in(run)) for run in (first, second))
        if second.broken_quad and self.bits_in(second) == UNDEFINED:
            other += f", perhaps since {second.broken_quad}"
        return Mismatch(self.region.describe(self.address), one, other)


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
    passed = [_passed_through(run) for run in (first, second)]
    for address, name in sorted((passed[0] | passed[1]).items()):
        if (address in passed[0]) != (address in passed[1]):
            return Mismatch(
                name, *("passed through" if address in each else "absent" for each in passed)
            )
    return None


def _passed_through(run: Execution) -> dict[int, str]:
    """The inputs that are outputs without any store, by address."""
    region, found = Interface("", "output"), {}
    for variable in run.entry.passed_through:
        start, layout = run.place(variable)
        found.update({address: region.place(address) for address, _ in layout.places(start)})
    return found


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


def access_mismatch(first: Execution, second: Execution) -> Mismatch | None:
    """What the second does that may fault or misbehave on a device, and the first does not."""
    for one, other in zip(first.invocations, second.invocations, strict=True):
        remaining = iter([access[:3] for access in other.volatile])
        for number, (verb, key, address, name) in enumerate(one.volatile, 1):
            if (verb, key, address) not in remaining:
                access = one.own(f"volatile access {number}")
                return Mismatch(access, f"{verb} {name}", "does not, or not in this order")
    if OUT_OF_BOUNDS in first.hazards:  # the second may settle an undefined index as it likes
        return None
    for kind, hazard in second.hazards.items():
        if kind not in first.hazards:
            return Mismatch("the behaviour", "does not", hazard)
    for (key, element), end in second.extents.items():
        own = first.visible.get(key)
        backed = own.backed.get(element, -1) if isinstance(own, Buffer) else -1
        if end > max(first.extents.get((key, element), -1), backed):
            region = second.visible[key]
            assert isinstance(region, Buffer)
            last = region.place(max(end - 1, element * region.SPACING))
            reach = "stops short of it" if (key, element) in first.extents else "does not use it"
            return Mismatch("the use of a buffer", reach, f"touches {last}")
    return None


def path_of(run: Execution) -> object:
    """All that `event_mismatch` and `access_mismatch` look at."""
    return run.events, run.hazards.keys(), run.extents, [each.volatile for each in run.invocations]


def agree(scalar: Scalar, first: int, second: int, strict_float: bool) -> bool:
    if first in (second, UNDEFINED):
        return True
    format = scalar.format
    if second == UNDEFINED or format is None:
        return False
    if strict_float:  # no operation promises which NaN it makes
        return all(math.isnan(format.decode(bits)) for bits in (first, second))
    return format.distance(first, second) <= format.tolerance(first)


def explains(scalar: Scalar, first: int, second: int, varied: int, margin: float) -> bool:
    """Whether a value that can move from `first` to `varied` may as well be `second`."""
    if first == varied:
        return False
    if scalar.format is None or varied == UNDEFINED:
        return True
    if second == UNDEFINED:
        return False
    return scalar.format.distance(first, second) <= margin * scalar.format.distance(first, varied)

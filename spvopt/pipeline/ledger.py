"""Following each scalar of a boundary through the plans that are carried out on it."""

from __future__ import annotations

from typing import NamedTuple

from spvopt.evaluate.floats import is_ieee, to_float
from spvopt.ir.constants import signed
from spvopt.ir.types import is_unsigned, width_of
from spvopt.pipeline.parts import Part, Slot
from spvopt.pipeline.plan import Plan
from spvopt.pipeline.results import Boundary, Fate, VaryingChange
from spvopt.pipeline.stages import Stage
from spvopt.pipeline.varyings import Side
from spvopt.spec.classes import enumerant_name


class _Scalar(NamedTuple):
    row: Slot  # the first of its vector
    name: str  # of that vector
    lane: str
    lanes: int


class Ledger:
    def __init__(self, producer: Side, consumer: Stage) -> None:
        self._stages = producer.stage, consumer
        self._scalars = {slot: _describe(part) for slot, (_, part) in producer.scalars.items()}
        self._origins = {slot: slot for slot in self._scalars}  # of those that are still passed
        self._fates: dict[Slot, tuple[Fate, str]] = {}
        self.built_ins: list[int] = []

    def record(self, plan: Plan) -> None:
        origins = self._origins.copy()
        replaced = [slot for group in plan.groups for slot in group.slots()]
        moves = {
            old: new
            for piece in plan.pieces
            for old, new in zip(piece.slots, piece.new_slots(), strict=True)
        }
        for slot in replaced:
            origin = self._origins.pop(slot)
            if slot in plan.constants:
                scalar = plan.producer.scalars[slot][1]
                self._fates[origin] = "constant", _number(scalar, plan.constants[slot])
            elif slot in plan.copies:
                twin = self._scalars[origins[plan.copies[slot]]]
                self._fates[origin] = "duplicate", f"{twin.name}.{twin.lane}".rstrip(".")
            elif slot not in moves:
                self._fates[origin] = "unread", ""
        self._origins.update({new: origins[old] for old, new in moves.items()})

    def boundary(self) -> Boundary:
        fates = self._fates.copy()
        for now, origin in self._origins.items():
            if now.location != origin.location:
                fates[origin] = "moved", f"{now.location}"
        alike: dict[tuple[Slot, int, Fate], list[Slot]] = {}
        for slot in sorted(fates):
            key = self._scalars[slot].row, slot.location, fates[slot][0]
            alike.setdefault(key, []).append(slot)
        changes = []
        for (_, location, fate), slots in alike.items():
            scalars = [self._scalars[slot] for slot in slots]
            name = scalars[0].name
            if len(scalars) < scalars[0].lanes:
                name += "." + "".join(scalar.lane for scalar in scalars)
            details = [fates[slot][1] for slot in slots]
            detail = ", ".join(dict.fromkeys(details) if fate in ("unread", "moved") else details)
            components = tuple(slot.component for slot in slots)
            changes.append(VaryingChange(name, location, components, fate, detail))
        return Boundary(
            self._stages[0].name,
            self._stages[1].name,
            len(self._scalars),
            len(self._origins),
            len({slot[:2] for slot in self._scalars}),
            len({slot[:2] for slot in self._origins}),
            tuple(changes),
            tuple(enumerant_name("BuiltIn", each) for each in self.built_ins),
        )


def _describe(scalar: Part) -> _Scalar:
    row = scalar.row
    lane = "xyzw"[scalar.path[-1] % 4] if row.members else ""
    is_named = row.name[:1] not in ("", ".", "[")
    name = row.name if is_named else f"location{row.slots[0].location}"
    return _Scalar(row.slots[0], name, lane, len(row.slots))


def _number(scalar: Part, bits: int) -> str:
    width = width_of(scalar.type)
    if is_ieee(scalar.type):
        return f"{to_float(bits, width):.7g}"
    return str(bits if is_unsigned(scalar.type) else signed(bits, width))

"""Deciding what passes between two stages."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field

from spvopt.pipeline.matching import Group, find_groups
from spvopt.pipeline.parts import Part, Slot, components_of, slots_from
from spvopt.pipeline.reads import slots_read
from spvopt.pipeline.varyings import INTERPOLATIONS, Side, Varying
from spvopt.pipeline.writes import Writes


@dataclass
class Piece:
    """A new variable in each stage."""

    slots: list[Slot]  # where its scalars were
    start: Slot  # where the first is now
    stride: int  # the components of each scalar
    # For what has a variable index, and so keeps its type: the part that it was in each stage.
    wholes: dict[Side, Part] = field(default_factory=dict)

    def new_slots(self) -> list[Slot]:
        if not self.wholes:
            return slots_from(self.start, len(self.slots), self.stride)
        shift = self.start.location - self.slots[0].location
        return [slot._replace(location=slot.location + shift) for slot in self.slots]


class Plan:
    """The variables of `groups` give way to `pieces`; all others stay.

    With `moves_all`, so does every group that can, even if all of it is needed.
    """

    def __init__(self, producer: Side, consumer: Side, moves_all: bool = False) -> None:
        self.producer = producer
        self.consumer = consumer
        self.groups: list[Group] = []
        self.staying: list[Group] = []
        self.pieces: list[Piece] = []
        self.constants: dict[Slot, int] = {}  # their bits
        self.copies: dict[Slot, Slot] = {}  # each with the one that is passed instead
        self.read: set[Slot] = set().union(*slots_read(consumer).values())
        self._read_back = {
            slot
            for varying, slots in slots_read(producer).items()
            if not self.is_private(varying)
            for slot in slots
        }
        self._writes = Writes(producer)
        self._needed = (self.read & producer.scalars.keys()) | self._read_back
        groups = find_groups(producer, consumer)
        wholes = [self._wholes(group) for group in groups]
        self._find_redundant(groups, wholes)
        self._needed -= self.constants.keys() | self.copies.keys()
        for group, found in zip(groups, wholes, strict=True):
            pieces = [] if found is None else [*found, *self._rows(group, found)]
            count = sum(len(piece.slots) for piece in pieces)
            if found is None or (count and count == len(group.slots()) and not moves_all):
                self.staying.append(group)
            else:
                self.groups.append(group)
                self.pieces += pieces

    def is_private(self, output: Varying) -> bool:
        """Whether the producer can keep it in variables of its own until a vertex is complete."""
        return not (self.producer.stage.shares_outputs or output.is_indivisible)

    def never_written(self) -> list[Part]:
        """The scalars that the consumer reads in vain."""
        return [
            scalar
            for slot, (varying, scalar) in self.producer.scalars.items()
            if slot in self.read and not varying.is_pinned and not self._writes.is_written(slot)
        ]

    def kind_of(self, slot: Slot) -> Hashable:
        """Scalars of one kind can stand for each other, or share a variable."""
        output = self.producer.scalars[slot][1]
        read_as = self.consumer.scalars[slot][1].qualifiers if slot in self.read else None
        return output.type, output.qualifiers, read_as

    def _wholes(self, group: Group) -> list[Piece] | None:
        """The pieces that cannot be taken apart. None if the group must stay as it is."""
        varyings = group.outputs + group.inputs
        if any(varying.is_pinned for varying in varyings):
            return None
        if any(varying.is_indivisible for varying in varyings):
            return [] if self._needed.isdisjoint(group.slots()) else None
        for output in group.outputs:
            for row in [part for part in output.root.walk() if part.is_row]:
                if len({self.kind_of(slot) for slot in row.slots if slot in self.read}) > 1:
                    return None
        indexed = {
            access.part: None
            for varying in varyings
            if varying in group.inputs or not self.is_private(varying)
            for access in varying.accesses
            if access.rest
        }
        pieces: list[Piece] = []
        taken: set[Slot] = set()
        for part in sorted(indexed, key=lambda part: (-len(part.slots), len(part.path))):
            if self._needed.isdisjoint(part.slots) or taken.issuperset(part.slots):
                continue
            piece = Piece(part.slots, part.slots[0], 1)
            for side in (self.producer, self.consumer):
                if side is self.producer or not self.read.isdisjoint(part.slots):
                    if (counterpart := _counterpart(side, part)) is None:
                        return None
                    piece.wholes[side] = counterpart
            taken.update(part.slots)
            pieces.append(piece)
        return pieces

    def _find_redundant(self, groups: list[Group], wholes: list[list[Piece] | None]) -> None:
        """Of equal scalars, the one that stays is in the row with the most that is needed."""
        fixed = set(self._read_back)
        for group, pieces in zip(groups, wholes, strict=True):
            fixed.update(group.slots() if pieces is None else [s for p in pieces for s in p.slots])
        # The stage might ask for another point of the primitive, which is left to the device.
        interpolated = {
            slot
            for varying in self.consumer.varyings
            for access in varying.accesses
            if access.inst.op in INTERPOLATIONS
            for slot in access.part.slots
        }

        def rank(slot: Slot) -> tuple[bool, int, Slot]:
            row = self.producer.scalars[slot][1].row
            return slot not in fixed, -len(self._needed.intersection(row.slots)), slot

        passed: dict[Hashable, Slot] = {}
        for slot in sorted(self._needed & self.read, key=rank):
            ends = [side.scalars[slot][0] for side in (self.producer, self.consumer)]
            if any(end.is_pinned or end.is_indivisible for end in ends):
                continue
            if not self._writes.is_written(slot):
                continue
            bits = self._writes.constant(slot)
            if bits >= 0 and slot not in fixed and slot not in interpolated:
                self.constants[slot] = bits
                continue
            first = passed.setdefault((self.kind_of(slot), self._writes.history(slot)), slot)
            if first != slot and slot not in fixed:
                self.copies[slot] = first

    def _rows(self, group: Group, wholes: list[Piece]) -> list[Piece]:
        """The needed lanes of each vector close up, and start where the vector did."""
        taken = {slot for piece in wholes for slot in piece.slots}
        rows: dict[Part, Piece] = {}
        for slot in group.slots():
            if slot in self._needed and slot not in taken:
                row = self.producer.scalars[slot][1].row
                piece = rows.setdefault(row, Piece([], row.slots[0], components_of(row.type)))
                piece.slots.append(slot)
        return list(rows.values())


def _counterpart(side: Side, part: Part) -> Part | None:
    if part.slots[0] not in side.scalars:
        return None
    varying, scalar = side.scalars[part.slots[0]]
    found, shape = varying.root, part.shape()
    for index in scalar.path:
        if len(found.slots) == len(part.slots) and found.shape() == shape:
            break
        found = found.members[index]
    is_plain = all(each.qualifiers == found.qualifiers for each in found.walk())
    return found if found.shape() == shape and is_plain and not _has_block(found) else None


def _has_block(part: Part) -> bool:
    return any(each.type.decorations for each in part.walk() if not each.is_row)

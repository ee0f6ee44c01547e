"""Loading and storing the parts of a varying that now lives in other variables."""

from __future__ import annotations

from typing import NamedTuple

from spvopt.ir.annotations import only
from spvopt.ir.builder import Builder
from spvopt.ir.core import NOTHING, Instruction
from spvopt.ir.types import lanes_of, member_count, member_type, pointee_of, scalar_of
from spvopt.pipeline.parts import Part, Slot
from spvopt.pipeline.varyings import Access, Varying
from spvopt.spec.enums import Decoration
from spvopt.spec.opcodes import Op


class Place(NamedTuple):
    """A variable or a part of one. If it is per vertex, that index comes before the path."""

    variable: Instruction
    path: tuple[int, ...]
    type: Instruction


class Homes:
    """Where each part is found. What has no home is never read, and not worth writing."""

    def __init__(self) -> None:
        self.wholes: dict[Part, Place] = {}  # parts that kept their type
        self.lanes: dict[Slot, tuple[Place, int]] = {}  # a vector or scalar, and a lane of it
        self.constants: dict[Slot, int] = {}

    def add_whole(self, whole: Part, variable: Instruction) -> None:
        for part in whole.walk():
            self.wholes[part] = Place(variable, part.path[len(whole.path) :], part.type)
            if part.is_row and part.row is part:
                self.add_row(part.slots, self.wholes[part])

    def add_row(self, slots: list[Slot], place: Place) -> None:
        self.lanes.update({slot: (place, lane) for lane, slot in enumerate(slots)})


class Mover:
    """Emits accesses to `homes` that are like one original: in vertex, opcode and operands."""

    def __init__(
        self,
        builder: Builder,
        homes: Homes,
        like: Instruction | None = None,
        vertex: Instruction | None = None,
    ) -> None:
        self.builder = builder
        self.homes = homes
        self.like = like
        self.vertex = vertex
        self._loaded: dict[Place, Instruction] = {}

    def load(self, part: Part, rest: list[Instruction], type: Instruction) -> Instruction:
        """The value at the indexes `rest` of a part, which has this type."""
        constants = self.builder.module.constants
        if part in self.homes.wholes:
            return self._load(self._pointer(self.homes.wholes[part], rest, type))
        if not part.is_row:
            members = [self.load(member, [], member.type) for member in part.members]
            return self.builder.emit(Op.CompositeConstruct, type, members)
        lanes = [self._lane(slot, scalar_of(type)) for slot in part.slots]
        filler = next(filter(None, lanes), None)
        if filler is None:
            return constants.null(type)
        if not part.members:
            return self.builder.emit(Op.CopyObject, type, [filler])
        return self.builder.emit(Op.CompositeConstruct, type, [lane or filler for lane in lanes])

    def store(self, part: Part, rest: list[Instruction], value: Instruction) -> None:
        if part in self.homes.wholes:
            self._store(self._pointer(self.homes.wholes[part], rest, value.type), value)
        elif part.is_row:
            self._store_row(part, value)
        else:
            for index, member in enumerate(part.members):
                if self.has_home(member):
                    self.store(member, [], self.builder.extract(value, index))

    def has_home(self, part: Part) -> bool:
        return any(slot in self.homes.lanes for slot in part.slots)

    def _lane(self, slot: Slot, type: Instruction) -> Instruction | None:
        if slot in self.homes.constants:
            return self.builder.module.constants.scalar(type, self.homes.constants[slot])
        if slot not in self.homes.lanes:
            return None
        place, lane = self.homes.lanes[slot]
        if place not in self._loaded:
            self._loaded[place] = self._load(self._pointer(place, [], place.type))
        value = self._loaded[place]
        return self.builder.extract(value, lane) if lanes_of(place.type) > 1 else value

    def _store_row(self, row: Part, value: Instruction) -> None:
        """A lane is stored alone unless all are, as other invocations may be writing the others."""
        written: dict[Place, dict[int, Instruction]] = {}
        for index, slot in enumerate(row.slots):
            if slot in self.homes.lanes:
                place, lane = self.homes.lanes[slot]
                scalar = self.builder.extract(value, index) if row.members else value
                written.setdefault(place, {})[lane] = scalar
        for place, lanes in written.items():
            count = lanes_of(place.type)
            if len(lanes) == count:
                joined = lanes[0]
                if count > 1:
                    scalars = [lanes[lane] for lane in range(count)]
                    joined = self.builder.emit(Op.CompositeConstruct, place.type, scalars)
                self._store(self._pointer(place, [], place.type), joined)
                continue
            for lane, scalar in lanes.items():
                inner = Place(place.variable, (*place.path, lane), scalar.type)
                self._store(self._pointer(inner, [], scalar.type), scalar)

    def _pointer(self, place: Place, rest: list[Instruction], type: Instruction) -> Instruction:
        indexes = [] if self.vertex is None else [self.vertex]
        indexes += [*map(self.builder.module.constants.uint, place.path), *rest]
        return self.builder.chain(place.variable, indexes, type) if indexes else place.variable

    def _load(self, pointer: Instruction) -> Instruction:
        like = self.like
        if like is None:
            return self.builder.load(pointer)
        operands = [pointer, *like.args[1:]]
        load = self.builder.emit(like.op, pointee_of(pointer.type), operands, like.literals)
        load.decorations = only(like.decorations, Decoration.RelaxedPrecision)
        return load

    def _store(self, pointer: Instruction, value: Instruction) -> None:
        store = self.builder.store(pointer, value)
        if self.like is not None:
            store.become(Op.Store, [*store.args, *self.like.args[2:]], self.like.literals)


def redirect(builder: Builder, homes: Homes, varying: Varying, access: Access) -> None:
    """Emit what takes the place of an access."""
    inst, vertex, part, rest = access
    is_array = varying.vertices is not None and vertex is None
    if access.is_store and not Mover(builder, homes).has_home(part):
        inst.remove()
        return
    array = varying.vertices or NOTHING
    vertices = [vertex]
    if is_array:
        vertices = [builder.module.constants.uint(at) for at in range(member_count(array))]
    movers = [Mover(builder.at(inst), homes, inst, each) for each in vertices]
    if access.is_store:
        for at, mover in enumerate(movers):
            mover.store(part, rest, builder.extract(inst.args[1], at) if is_array else inst.args[1])
        inst.remove()
    elif is_array:
        values = [mover.load(part, rest, member_type(array, 0)) for mover in movers]
        inst.replace_with(builder.emit(Op.CompositeConstruct, inst.type, values))
    else:
        inst.replace_with(movers[0].load(part, rest, inst.type))

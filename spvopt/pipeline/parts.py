"""A varying as a tree of parts, down to scalars that each have a location and a component."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final, NamedTuple

from spvopt.errors import Error
from spvopt.ir.annotations import decoration_value, describe, name_of
from spvopt.ir.core import Instruction
from spvopt.ir.operands import join_words
from spvopt.ir.types import is_scalar, member_count, member_type, scalar_of, width_of
from spvopt.spec.enums import Decoration
from spvopt.spec.opcodes import Op

COMPONENTS: Final = 4  # of a location
# Devices have about 32 locations.
MOST_PARTS: Final = 8192
DEEPEST_TYPE: Final = 32

# What a part inherits from all around it. Scalars share a variable only if they agree in these.
QUALIFIERS: Final = (
    Decoration.Flat, Decoration.NoPerspective, Decoration.Centroid, Decoration.Sample,
    Decoration.Patch, Decoration.PerPrimitiveEXT, Decoration.PerVertexKHR, Decoration.Invariant,
    Decoration.RelaxedPrecision, Decoration.Stream,
)  # fmt: skip

# Decorations, each with its operands.
Qualifiers = frozenset[tuple[int, tuple[int, ...]]]


class Slot(NamedTuple):
    """Where a scalar is passed. One of 64 bits takes the next component too."""

    patch: bool
    location: int
    component: int


class Part:
    """A variable, or a member, element, column or lane of one."""

    def __init__(
        self, type: Instruction, path: tuple[int, ...], name: str, qualifiers: Qualifiers
    ) -> None:
        self.type = type
        self.path = path  # the indexes that lead to it
        self.name = name  # as source code would select it; a lane has its vector's
        self.qualifiers = qualifiers
        self.members: list[Part] = []
        self.slots: list[Slot] = []
        self.row = self  # for a lane, its vector

    @property
    def is_row(self) -> bool:
        """Whether it is a vector or a scalar: what takes a location, or a part of one."""
        return self.type.op == Op.TypeVector or not self.members

    def has(self, kind: int) -> bool:
        return (kind, ()) in self.qualifiers

    def walk(self) -> Iterator[Part]:
        yield self
        for member in self.members:
            yield from member.walk()

    def scalars(self) -> list[Part]:
        return [part for part in self.walk() if part.slots and not part.members]

    def shape(self) -> list[tuple[object, ...]]:
        """Equal for parts, of any modules, that have the same type and place."""
        return [(each.type.op, each.type.literals, *each.slots[:1]) for each in self.walk()]


def components_of(type: Instruction) -> int:
    """Those that each scalar of a numeric type takes. Anything else is a physical pointer."""
    return 1 if is_scalar(scalar_of(type)) and width_of(type) < 64 else 2


def lay_out(variable: Instruction, type: Instruction) -> Part:
    """The tree of a variable that holds `type`, or one of these for each vertex."""
    name = name_of(variable) or (name_of(type) if type.op == Op.TypeStruct else "")
    root = Part(type, (), name, _qualifiers(variable, -1))
    _Layout(variable).place(root, decoration_value(variable, Decoration.Component) or 0)
    return root


class _Layout:
    def __init__(self, variable: Instruction) -> None:
        self.variable = variable
        self.location = decoration_value(variable, Decoration.Location)  # the next free one
        self.parts = 0

    def place(self, part: Part, component: int) -> None:
        type = part.type
        self.parts += 1
        if self.parts > MOST_PARTS or len(part.path) > DEEPEST_TYPE:
            raise Error(
                f"the varying {describe(self.variable)} is past the limit of {MOST_PARTS} parts "
                f"in {DEEPEST_TYPE} levels"
            )
        if type.op not in (Op.TypeStruct, Op.TypeArray, Op.TypeMatrix):
            self._place_row(part, component)
            return
        for index in range(_length(type)):
            name, qualifiers = f"{part.name}[{index}]", part.qualifiers
            if type.op == Op.TypeStruct:
                name = f"{part.name}.{name_of(type, index) or index}"
                qualifiers |= _qualifiers(type, index)
                component = decoration_value(type, Decoration.Component, index) or 0
                if (stated := decoration_value(type, Decoration.Location, index)) is not None:
                    self.location = stated
            member = Part(member_type(type, index), (*part.path, index), name, qualifiers)
            self.place(member, component)
            part.members.append(member)
            part.slots += member.slots

    def _place_row(self, row: Part, component: int) -> None:
        if self.location is None:
            raise Error(f"the varying {describe(self.variable)} has no Location to match it by")
        first = Slot(row.has(Decoration.Patch), self.location, component)
        if row.type.op == Op.TypeVector:
            row.slots = slots_from(first, row.type.literals[0], components_of(row.type))
            for lane, slot in enumerate(row.slots):
                scalar = Part(row.type.args[0], (*row.path, lane), row.name, row.qualifiers)
                scalar.slots, scalar.row = [slot], row
                row.members.append(scalar)
        else:
            row.slots = [first]
        self.parts += len(row.members)
        self.location = row.slots[-1].location + 1


def slots_from(first: Slot, lanes: int, stride: int) -> list[Slot]:
    """Those of a vector."""
    start = first.location * COMPONENTS + first.component
    return [Slot(first.patch, *divmod(start + lane * stride, COMPONENTS)) for lane in range(lanes)]


def _length(type: Instruction) -> int:
    """An array whose length can be specialized counts with its default."""
    if member_count(type) >= 0:
        return member_count(type)
    length = type.args[1]
    return max(join_words(length.literals), 1) if length.op == Op.SpecConstant else 1


def _qualifiers(target: Instruction, member: int) -> Qualifiers:
    return frozenset(
        (each.kind, each.literals)
        for each in target.decorations
        if each.member == member and each.kind in QUALIFIERS
    )

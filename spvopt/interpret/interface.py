"""Addresses for a stage's inputs and outputs that do not depend on how variables group them.

An address is the sum of a vertex, a built-in or a location or a name, and a component.
"""

from __future__ import annotations

import math
import zlib
from typing import Any, Final

from spvopt.interpret.layouts import MAX_SCALARS, Layout, Layouts, Record, Row, Scalar
from spvopt.interpret.memory import Visible
from spvopt.interpret.stops import CannotRunError, UnsuitableInputsError
from spvopt.ir.annotations import decoration_value, describe, find_decoration, name_of
from spvopt.ir.core import Instruction
from spvopt.spec.classes import enumerant_name
from spvopt.spec.enums import Decoration, ExecutionModel, StorageClass
from spvopt.spec.opcodes import Op

_NAME: Final = 1 << 120
_VERTEX: Final = 1 << 80
_BUILT_IN: Final = 1 << 40
_SECOND_INDEX: Final = 1 << 39  # of dual-source blending
_PATCH: Final = 1 << 38
_COMPONENTS: Final = 4

_PER_VERTEX: Final = (
    (ExecutionModel.TessellationControl, StorageClass.Input),
    (ExecutionModel.TessellationControl, StorageClass.Output),
    (ExecutionModel.TessellationEvaluation, StorageClass.Input),
    (ExecutionModel.Geometry, StorageClass.Input),
    (ExecutionModel.MeshEXT, StorageClass.Output),
    (ExecutionModel.MeshNV, StorageClass.Output),
)


class Interface(Visible):
    def place(self, address: int) -> str:
        if address >= _NAME:
            return self.name
        vertex, address = divmod(address, _VERTEX)
        built_in, address = divmod(address, _BUILT_IN)
        parts = [self.name, f"vertex {vertex}"] if vertex else [self.name]
        if built_in:
            parts.append(f"{enumerant_name('BuiltIn', built_in - 1)}[{address}]")
        else:
            location, component = divmod(address % _PATCH, _COMPONENTS)
            parts += [f"location {location}", f"component {component}"]
        return ", ".join(parts)


class Neighbour(Interface):
    """The inputs of a fragment next to the first: its integers, and floats close to its floats."""

    lane = 0

    def get(self, address: int, scalar: Scalar) -> Any:
        bits, format = super().get(address, scalar), scalar.format
        if format is None or address in self.cells:
            return bits
        slope = math.sin((address % 1009 + 1) * self.lane * self.lane)
        return format.encode(format.decode(bits) * (1.0 + slope / 64))


def built_in_at(address: int) -> tuple[int, int]:
    """The built-in and the scalar in it; a negative built-in for any other address."""
    built_in, scalar = divmod(address, _BUILT_IN)
    return built_in - 1 if address < _VERTEX else -1, scalar


def vertex_at(address: int) -> tuple[int, int]:
    """The vertex, and the address within it."""
    return divmod(address, _VERTEX)


def location_address(patch: bool, location: int, component: int) -> int:
    return patch * _PATCH + location * _COMPONENTS + component


def built_in_address(built_in: int) -> int:
    return (built_in + 1) * _BUILT_IN


def place_variable(variable: Instruction, model: int, layouts: Layouts) -> tuple[int, Layout]:
    """The address and layout of an Input or Output variable."""
    layout = layouts.dense(variable.type.args[0])
    if layout.scalars > MAX_SCALARS:
        raise UnsuitableInputsError(f"{describe(variable)} has more than {MAX_SCALARS} scalars")
    built_in = decoration_value(variable, Decoration.BuiltIn)
    if built_in is not None:
        return built_in_address(built_in), layout
    per_vertex = (model, variable.literals[0]) in _PER_VERTEX and not _is_patch(variable)
    if (per_vertex or variable.has(Decoration.PerVertexKHR)) and isinstance(layout, Row):
        address, element = _place(variable, layout.element)
        return address, Row(layout.type, element, layout.count, _VERTEX)
    return _place(variable, layout)


def _is_patch(variable: Instruction) -> bool:
    block = variable.type.args[0]
    while block.op == Op.TypeArray:
        block = block.args[0]
    return variable.has(Decoration.Patch) or find_decoration(block, Decoration.Patch, 0) is not None


def _stated_address(target: Instruction, member: int = -1) -> int | None:
    location = decoration_value(target, Decoration.Location, member)
    if location is None:
        return None
    return location * _COMPONENTS + (decoration_value(target, Decoration.Component, member) or 0)


def _place(variable: Instruction, dense: Layout) -> tuple[int, Layout]:
    base = _PATCH if _is_patch(variable) else 0
    if decoration_value(variable, Decoration.Index):
        base += _SECOND_INDEX
    address = _stated_address(variable)
    block = dense
    while isinstance(block, Row):
        block = block.element
    kinds = (Decoration.BuiltIn, Decoration.Location)
    if address is None and not any(each.kind in kinds for each in block.type.decorations):
        name = name_of(variable) or name_of(block.type)  # as OpenGL matches it
        if not name:
            raise CannotRunError(f"{describe(variable)} has neither a location nor a name")
        base += (zlib.crc32(name.encode(errors="surrogateescape")) + 1) * _NAME
    return base + (address or 0), _by_location(dense, address or 0)[0]


def _by_location(dense: Layout, start: int) -> tuple[Layout, int]:
    """The layout for something placed at `start`, and the components of the locations it takes."""
    if isinstance(dense, Scalar):
        return dense, _COMPONENTS
    if isinstance(dense, Row):
        if dense.type.op == Op.TypeVector:
            stride = 2 if dense.type.args[0].literals[:1] == (64,) else 1
            locations = -(-dense.count * stride // _COMPONENTS)
            return Row(dense.type, dense.element, dense.count, stride), locations * _COMPONENTS
        element, stride = _by_location(dense.element, start)
        return Row(dense.type, element, dense.count, stride), dense.count * stride
    members: list[tuple[int, Layout]] = []
    end = start
    for index, (_, member) in enumerate(dense.parts()):
        built_in = decoration_value(dense.type, Decoration.BuiltIn, index)
        if built_in is not None:
            members.append((built_in_address(built_in) - start, member))
            continue
        stated = _stated_address(dense.type, index)
        address = end if stated is None else stated
        placed, size = _by_location(member, address)
        members.append((address - start, placed))
        end = address - address % _COMPONENTS + size
    record = Record(dense.type, members)
    return record, max(end - start - record.first % _BUILT_IN, _COMPONENTS)

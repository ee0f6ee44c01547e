"""Where the scalars of a type lie in memory."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Final

from spvopt.interpret.formats import format_of
from spvopt.interpret.stops import BadLengthError, CannotRunError, UnsuitableInputsError
from spvopt.ir.annotations import decoration_value, find_decoration, name_of
from spvopt.ir.constants import signed
from spvopt.ir.core import Instruction
from spvopt.ir.types import is_pointer, storage_of
from spvopt.spec.classes import opcode_name
from spvopt.spec.enums import Decoration, StorageClass
from spvopt.spec.opcodes import Op

MAX_DEPTH: Final = 64
MAX_SCALARS: Final = 1 << 16  # in one value; a variable may be larger
UNSIZED: Final = -1
COOPERATIVE_LANES: Final = 4  # of a cooperative matrix, in each invocation

# Kinds of scalars.
BOOL: Final = "bool"
SIGNED: Final = "int"
UNSIGNED: Final = "uint"
FLOAT: Final = "float"
ADDRESS: Final = "address"  # a physical pointer
OPAQUE: Final = "opaque"  # a handle, a logical pointer or a ray query

_ROW_TYPES: Final = (
    Op.TypeVector, Op.TypeMatrix, Op.TypeArray, Op.TypeRuntimeArray, Op.TypeCooperativeMatrixKHR,
)  # fmt: skip
_OPAQUE_TYPES: Final = (
    Op.TypeImage, Op.TypeSampler, Op.TypeSampledImage, Op.TypeAccelerationStructureKHR,
    Op.TypeRayQueryKHR, Op.TypeHitObjectNV, Op.TypeHitObjectEXT, Op.TypeTensorLayoutNV,
    Op.TypeTensorViewNV,
)  # fmt: skip


class Layout:
    depth = 0  # of nesting
    size = 1  # the addresses that it takes up
    scalars = 1
    first = 0  # the offset of its first scalar
    last: float = 0  # and of its last

    def __init__(self, type: Instruction) -> None:
        self.type = type

    def parts(self) -> Iterator[tuple[int, Layout]]:
        """Each member's offset and layout."""
        return iter(())

    def path_to(self, offset: int) -> str | None:
        """The scalar at `offset` as source code would select it, like `.lights[2].color`."""
        return "" if offset == 0 else None

    def build(self, scalar_at: Callable[[int, Scalar], Any], address: int = 0) -> Any:
        """The value that is made of these scalars."""
        self._check_size()
        return tuple([part.build(scalar_at, address + offset) for offset, part in self.parts()])

    def spread(self, put: Callable[[int, Scalar, Any], None], address: int, value: Any) -> None:
        """Hand each scalar of `value` to `put`."""
        for (offset, part), member in zip(self.parts(), value, strict=True):
            part.spread(put, address + offset, member)

    def places(self, address: int = 0) -> list[tuple[int, Scalar]]:
        """The address of each scalar, in order."""
        found: list[tuple[int, Scalar]] = []
        self.build(lambda at, scalar: found.append((at, scalar)), address)
        return found

    def filled(self, scalar: int) -> Any:
        return self.build(lambda _address, _scalar: scalar)

    def _check_size(self) -> None:
        if self.scalars > MAX_SCALARS:
            raise UnsuitableInputsError(f"a value has more than {MAX_SCALARS} scalars")


class Scalar(Layout):
    def __init__(self, type: Instruction, kind: str, width: int, size: int = 1) -> None:
        super().__init__(type)
        self.kind = kind
        self.width = width
        self.size = size
        self.is_integer = kind in (SIGNED, UNSIGNED)
        self.format = format_of(type) if kind == FLOAT else None

    def build(self, scalar_at: Callable[[int, Scalar], Any], address: int = 0) -> Any:
        return scalar_at(address, self)

    def spread(self, put: Callable[[int, Scalar, Any], None], address: int, value: Any) -> None:
        put(address, self, value)

    def show(self, bits: int) -> str:
        if bits < 0:
            return "undefined"
        if self.kind == BOOL:
            return "true" if bits else "false"
        if self.format is not None:
            return f"{self.format.decode(bits):.9g} (0x{bits:0{self.width // 4}x})"
        if self.is_integer:
            return str(signed(bits, self.width) if self.kind == SIGNED else bits)
        return hex(bits)


class Row(Layout):
    """A vector, a matrix or an array."""

    def __init__(self, type: Instruction, element: Layout, count: int, stride: int) -> None:
        super().__init__(type)
        self.element = element
        self.count = count
        self.stride = stride
        self.is_numeric = type.op in (Op.TypeVector, Op.TypeMatrix)
        self.depth = element.depth + 1
        self.first = element.first
        self.last = math.inf if count == UNSIZED else (count - 1) * stride + element.last
        self.size = max(count, 0) * stride
        self.scalars = MAX_SCALARS + 1 if count == UNSIZED else count * element.scalars

    def parts(self) -> Iterator[tuple[int, Layout]]:
        return ((index * self.stride, self.element) for index in range(self.count))

    def build(self, scalar_at: Callable[[int, Scalar], Any], address: int = 0) -> Any:
        element, stride = self.element, self.stride
        if self.scalars > MAX_SCALARS or not isinstance(element, Scalar):
            return super().build(scalar_at, address)
        return tuple([scalar_at(address + index * stride, element) for index in range(self.count)])

    def spread(self, put: Callable[[int, Scalar, Any], None], address: int, value: Any) -> None:
        for member in value:
            self.element.spread(put, address, member)
            address += self.stride

    def path_to(self, offset: int) -> str | None:
        if self.is_numeric:  # whose elements may interleave
            candidates = range(self.count)
        else:
            index = (offset - self.first) // max(self.stride, 1)
            inside = index >= 0 and (self.count == UNSIZED or index < self.count)
            candidates = range(index, index + inside)
        for index in candidates:
            path = self.element.path_to(offset - index * self.stride)
            if path is not None:
                return f"[{index}]{path}"
        return None


class Record(Layout):
    def __init__(self, type: Instruction, members: list[tuple[int, Layout]]) -> None:
        super().__init__(type)
        self.members = members
        self.depth = max((member.depth for _, member in members), default=0) + 1
        self.first = min((offset + member.first for offset, member in members), default=0)
        self.last = max((offset + member.last for offset, member in members), default=0)
        self.size = max((offset + member.size for offset, member in members), default=0)
        self.scalars = 1 + sum(member.scalars for _, member in members)

    def parts(self) -> Iterator[tuple[int, Layout]]:
        return iter(self.members)

    def path_to(self, offset: int) -> str | None:
        for index, (start, member) in enumerate(self.members):
            inside = member.first <= offset - start <= member.last
            path = member.path_to(offset - start) if inside else None
            if path is not None:
                return f".{name_of(self.type, index) or index}{path}"
        return None


def scalar_layout(type: Instruction, in_bytes: bool = False) -> Scalar:
    if type.op == Op.TypeInt:
        kind, width = SIGNED if type.literals[1] else UNSIGNED, type.literals[0]
    elif type.op == Op.TypeFloat:
        kind, width = FLOAT, type.literals[0]
    elif type.op == Op.TypeBool:
        kind, width = BOOL, 32
    elif is_pointer(type) and storage_of(type) == StorageClass.PhysicalStorageBuffer:
        kind, width = ADDRESS, 64
    elif is_pointer(type) or type.op in _OPAQUE_TYPES:
        kind, width = OPAQUE, 64
    else:
        raise CannotRunError(f"the interpreter lacks {opcode_name(type.op)}")
    if width not in (8, 16, 32, 64):
        raise CannotRunError(f"the interpreter lacks numbers of {width} bits")
    return Scalar(type, kind, width, width // 8 if in_bytes else 1)


class Layouts:
    """Layouts under one choice of specialization constants."""

    def __init__(self, constants: Mapping[Instruction, Any]) -> None:
        self._constants = constants
        self._known: dict[tuple[Instruction, bool, int, bool], Layout] = {}

    def length(self, type: Instruction) -> int:
        if type.op == Op.TypeCooperativeMatrixKHR:
            return COOPERATIVE_LANES
        if type.op != Op.TypeArray:
            return UNSIZED if type.op == Op.TypeRuntimeArray else type.literals[0]
        length: int = self._constants[type.args[1]]
        if not 0 < length < 1 << 31:
            raise BadLengthError(type.args[1])
        return length

    def dense(self, type: Instruction) -> Layout:
        """One address for each scalar."""
        return self._known.get((type, False, 0, False)) or self._layout(type, False, 0, False, 0)

    def explicit(self, type: Instruction) -> Layout:
        """In bytes, as its decorations say."""
        return self._layout(type, True, 0, False, 0)

    def _layout(
        self, type: Instruction, in_bytes: bool, matrix_stride: int, by_rows: bool, depth: int
    ) -> Layout:
        key = (type, in_bytes, matrix_stride, by_rows)
        if key not in self._known:
            check_depth(depth)
            layout = self._new(type, in_bytes, matrix_stride, by_rows, depth + 1)
            check_depth(layout.depth)  # its members may have been known already
            self._known[key] = layout
        return self._known[key]

    def _new(
        self, type: Instruction, in_bytes: bool, matrix_stride: int, by_rows: bool, depth: int
    ) -> Layout:
        if type.op == Op.TypeStruct:
            return self._record(type, in_bytes, depth)
        if type.op not in _ROW_TYPES:
            return scalar_layout(type, in_bytes)
        element = self._layout(type.args[0], in_bytes, matrix_stride, by_rows, depth)
        stride = element.size
        if type.op == Op.TypeMatrix and matrix_stride:
            assert isinstance(element, Row)
            if by_rows:
                stride = element.stride
                element = Row(element.type, element.element, element.count, matrix_stride)
            else:
                stride = matrix_stride
        elif in_bytes:
            stride = decoration_value(type, Decoration.ArrayStride) or stride
        return Row(type, element, self.length(type), stride)

    def _record(self, type: Instruction, in_bytes: bool, depth: int) -> Record:
        members: list[tuple[int, Layout]] = []
        end = 0
        for index, member_type in enumerate(type.args):
            offset, matrix_stride, by_rows = None, 0, False
            if in_bytes:
                offset = decoration_value(type, Decoration.Offset, index)
                matrix_stride = decoration_value(type, Decoration.MatrixStride, index) or 0
                by_rows = find_decoration(type, Decoration.RowMajor, index) is not None
            member = self._layout(member_type, in_bytes, matrix_stride, by_rows, depth)
            members.append((end if offset is None else offset, member))
            end = members[-1][0] + member.size
        return Record(type, members)


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise CannotRunError(f"types nest deeper than the interpreter's limit of {MAX_DEPTH}")

"""Regions of memory, and pointers into them."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, Final, NamedTuple

from spvopt.evaluate.values import UNDEFINED
from spvopt.interpret.inputs import Handle, Inputs
from spvopt.interpret.layouts import ADDRESS, OPAQUE, Layout, Row, Scalar
from spvopt.ir.annotations import describe
from spvopt.ir.core import Instruction

WORKGROUP: Final = "workgroup"
PHYSICAL: Final = "physical"
_ADDRESSES: Final = 1 << 64


class Region:
    """Memory with one scalar at each address, undefined at first."""

    name = ""

    def __init__(self, variable: Instruction | None = None) -> None:
        self.cells: dict[int, Any] = {}
        self.variable = variable

    def title(self) -> str:
        return self.name if self.variable is None else describe(self.variable)

    def get(self, address: int, scalar: Scalar) -> Any:
        return self.cells.get(address, UNDEFINED)

    def put(self, address: int, scalar: Scalar, value: Any) -> None:
        self.cells[address] = value

    def length(self, start: int, stride: int) -> int:
        """The elements in an array that the module gives no length."""
        return 1 << 31


class Borrowed(Region):
    """Workgroup memory when only some invocations run: inputs stand in for what the rest write."""

    def __init__(self, variable: Instruction, inputs: Inputs) -> None:
        super().__init__(variable)
        self._inputs = inputs

    def get(self, address: int, scalar: Scalar) -> Any:
        if address in self.cells:
            return self.cells[address]
        return self._inputs.scalar(WORKGROUP, (address, scalar.format, scalar.width), scalar)


class Pointer(NamedTuple):
    """Pointers into physical storage are held as their address wherever they are plain data."""

    region: Region
    address: int
    layout: Layout

    def load(self) -> Any:
        return self.layout.build(self.region.get, self.address)

    def store(self, value: Any) -> None:
        self.layout.spread(self.region.put, self.address, value)


class Nowhere(Region):
    """Where a bad index or an undefined pointer leads."""

    def __init__(self, reason: str, report: Callable[[str, bool], None]) -> None:
        super().__init__()
        self.name = reason
        self._report = report

    def get(self, address: int, scalar: Scalar) -> Any:
        self._report(f"reads {self.name}", False)
        return UNDEFINED

    def put(self, address: int, scalar: Scalar, value: Any) -> None:
        self._report(f"writes {self.name}", True)


def number_of(pointer: Any) -> int:
    """The address of a physical pointer, which may already be one."""
    if not isinstance(pointer, Pointer):
        return int(pointer)
    return UNDEFINED if isinstance(pointer.region, Nowhere) else pointer.address % _ADDRESSES


class Visible(Region):
    """Memory that the outside fills or sees. Without `inputs` it starts undefined."""

    def __init__(self, key: Hashable, name: str, inputs: Inputs | None = None) -> None:
        super().__init__()
        self.key = key  # the same in any module with this interface
        self.name = name
        self.inputs = inputs
        self.written: dict[int, Scalar] = {}
        self.views: list[tuple[str, int, Layout]] = []  # each variable's name, address and layout

    def get(self, address: int, scalar: Scalar) -> Any:
        if address in self.cells or self.inputs is None:
            return self.cells.get(address, UNDEFINED)
        value = self.inputs.scalar(self.key, address, scalar)
        if scalar.kind == OPAQUE and value not in self.inputs.handles:
            self.inputs.handles[value] = Handle(self.key, self.name, self.describe(address))
        return value

    def put(self, address: int, scalar: Scalar, value: Any) -> None:
        self.cells[address] = number_of(value) if scalar.kind == ADDRESS else value
        self.written[address] = scalar

    def describe(self, address: int) -> str:
        for name, start, layout in self.views:
            path = layout.path_to(address - start)
            if path is not None and (name or path[1:2].isalpha()):
                return f"{(name + path).removeprefix('.')} ({self.place(address)})"
        return self.place(address)

    def place(self, address: int) -> str:
        return f"{self.name}, scalar {address}" if address else self.name

    def copy_as(self, key: Hashable, name: str) -> Visible:
        """What has been written so far."""
        copy = type(self)(key, name)
        copy.cells, copy.written, copy.views = self.cells.copy(), self.written.copy(), self.views
        return copy


class Buffer(Visible):
    """Memory with a byte at each address."""

    # The buffers of a descriptor array lie this far apart in one region.
    SPACING = 1 << 80

    def __init__(self, key: Hashable, name: str, inputs: Inputs | None = None) -> None:
        super().__init__(key, name, inputs)
        self.backed: dict[int, int] = {}  # like `extents`, for the vectors that it used parts of
        self._loaded: dict[tuple[int, int], int] = {}  # by address and size, while it is unwritten

    def note_whole(self, address: int, layout: Row) -> None:
        """A part of a vector or a matrix is in use, so a device has all of it."""
        last = layout.element
        while isinstance(last, Row):
            last = last.element
        element, end = address // self.SPACING, address + int(layout.last) + last.size
        if end > self.backed.get(element, 0):
            self.backed[element] = end

    def extents(self) -> dict[int, int]:
        """For each buffer in the region that was touched, the address where its use ends."""
        ends: dict[int, int] = {}
        stored = [(address, scalar.size) for address, scalar in self.written.items()]
        for address, size in (*self._loaded, *stored):
            element = address // self.SPACING
            ends[element] = max(ends.get(element, 0), address + size)
        return ends

    def get(self, address: int, scalar: Scalar) -> Any:
        key = address, scalar.size
        if self.cells or key not in self._loaded:
            self._loaded[key] = self._assemble(address, scalar)
        return self._loaded[key]

    def _assemble(self, address: int, scalar: Scalar) -> int:
        cells = self.cells
        if not cells and self.inputs is not None:
            return int.from_bytes(self.inputs.bytes_at(self.key, address, scalar), "little")
        found = [cells.get(each) for each in range(address, address + scalar.size)]
        if None in found:
            if self.inputs is None:
                return UNDEFINED
            initial = self.inputs.bytes_at(self.key, address, scalar)
            found = [old if new is None else new for old, new in zip(initial, found, strict=True)]
        if UNDEFINED in found:
            return UNDEFINED
        return int.from_bytes([byte or 0 for byte in found], "little")

    def put(self, address: int, scalar: Scalar, value: Any) -> None:
        if scalar.kind == ADDRESS:
            value = number_of(value)
        for at in range(scalar.size):
            self.cells[address + at] = UNDEFINED if value < 0 else value >> 8 * at & 0xFF
        self.written[address] = scalar

    def length(self, start: int, stride: int) -> int:
        inputs = self.inputs
        if inputs is None or not (inputs.bounded or self.key in inputs.sizes):
            return super().length(start, stride)
        if stride == self.SPACING:
            return super().length(start, stride)
        start %= self.SPACING
        return max(inputs.buffer_size(self.key, start, stride) - start, 0) // max(stride, 1)

    def place(self, address: int) -> str:
        element, offset = divmod(address, self.SPACING)
        return f"{self.name}{f', element {element}' if element else ''}, byte {offset}"


class DeviceMemory(Buffer):
    """Addresses wrap around, whether an access chain or a load of an aggregate adds the offset."""

    SPACING = 1 << 40  # between the allocations that drawn pointers lead to

    def place(self, address: int) -> str:
        return f"{self.name}, address {address:#x}"

    def get(self, address: int, scalar: Scalar) -> Any:
        return super().get(address % _ADDRESSES, scalar)

    def put(self, address: int, scalar: Scalar, value: Any) -> None:
        super().put(address % _ADDRESSES, scalar, value)

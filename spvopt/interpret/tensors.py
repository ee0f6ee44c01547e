"""SPV_NV_cooperative_matrix2 and tensor addressing, on the four elements that stand for a matrix.

A load or a store picks four places in its slice: the first, and three by a hash of the view.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from typing import Any, Final, NamedTuple, TypeAlias, cast

from spvopt.evaluate.values import UNDEFINED
from spvopt.interpret.constants import lacking
from spvopt.interpret.cooperative import component_at, converted
from spvopt.interpret.layouts import COOPERATIVE_LANES
from spvopt.interpret.memory import Buffer, Pointer
from spvopt.interpret.oracle import digest_of
from spvopt.interpret.state import Handler, Invocation
from spvopt.ir.constants import signed
from spvopt.ir.core import Function, Instruction
from spvopt.ir.types import lanes_of, pointee_of, width_of
from spvopt.spec.enums import CooperativeMatrixReduce, TensorAddressingOperands, TensorClampMode
from spvopt.spec.opcodes import Op

# Yields each function to call with its arguments, and is sent the result.
Callbacks: TypeAlias = Generator[tuple[Function, Sequence[Any]], Any, Any]
_WORD: Final = 0xFFFFFFFF


class _Axis(NamedTuple):
    block: int = 1
    size: int = 0
    stride: int = 0
    offset: int = 0
    span: int = 0


class _Layout(NamedTuple):
    axes: tuple[_Axis, ...]
    clamp_value: int = 0


def _create_layout(inst: Instruction, values: Invocation) -> Any:
    return _Layout((_Axis(),) * values[inst.type.args[0]])


def _change_layout(inst: Instruction, values: Invocation) -> Any:
    layout, *numbers = (values[arg] for arg in inst.args)
    if not isinstance(layout, _Layout) or UNDEFINED in numbers:
        return UNDEFINED
    if inst.op == Op.TensorLayoutSetClampValueNV:
        return layout._replace(clamp_value=numbers[0])
    if len(numbers) != len(layout.axes) * (2 if inst.op == Op.TensorLayoutSliceNV else 1):
        raise lacking(inst.op)
    axes, stride = list(layout.axes), 1
    for at, axis in reversed(list(enumerate(axes))):
        if inst.op == Op.TensorLayoutSetDimensionNV:
            axes[at] = _Axis(axis.block, numbers[at], stride, 0, numbers[at])
            stride = stride * -(-numbers[at] // max(axis.block, 1)) & _WORD
        elif inst.op == Op.TensorLayoutSetStrideNV:
            axes[at] = axis._replace(stride=numbers[at])
        elif inst.op == Op.TensorLayoutSetBlockSizeNV:
            axes[at] = axis._replace(block=numbers[at])
        else:
            offset, span = numbers[2 * at : 2 * at + 2]
            axes[at] = axis._replace(offset=axis.offset + offset & _WORD, span=span)
    return layout._replace(axes=tuple(axes))


def _view(inst: Instruction, values: Invocation) -> Any:
    """A view is a hash of all that made it."""
    digest = digest_of(inst.op, values).with_operands(inst.args or inst.type.args, values)
    return digest.discrete if digest.phase == 0.0 else UNDEFINED


def _addressing(inst: Instruction) -> dict[int, Instruction]:
    """The tensor addressing operands, by their bits."""
    kinds = TensorAddressingOperands
    bits = (kinds.TensorView, kinds.DecodeFunc, kinds.DecodeVectorFunc)
    present = [bit for bit in bits if inst.literals[-1] & bit]
    return dict(zip(present, inst.args[len(inst.args) - len(present) :], strict=True))


def _coordinates(inst: Instruction, lane: int, values: Invocation) -> list[int] | None:
    """Of one element. None if they are undefined, and empty where the clamp value stands in."""
    layout, mode = values[inst.args[2]], values[inst.args[2].type.args[1]]
    view = _addressing(inst).get(TensorAddressingOperands.TensorView)
    tag = 0 if view is None else values[view]
    if not isinstance(layout, _Layout) or tag == UNDEFINED:
        return None
    digest, coordinates = digest_of(lane, values).with_tag(values.index).with_tag(tag), []
    for at, axis in enumerate(layout.axes):
        offset = signed(axis.offset, 32)
        inside = min(axis.span, axis.size - offset)
        if not (axis.span and axis.size and axis.block):
            return None
        if mode == TensorClampMode.Undefined and (offset < 0 or inside < 1):
            return None
        pick = digest.with_tag(at).discrete >> 8 if lane else 0
        strays = inside < 1 or (mode != TensorClampMode.Undefined and lane == 3)
        coordinate = offset + pick % (axis.span if strays else inside)
        if not 0 <= coordinate < axis.size:
            if mode == TensorClampMode.Constant or inst.op == Op.CooperativeMatrixStoreTensorNV:
                return []
            coordinate = _clamped(coordinate, axis.size, mode)
        coordinates.append(coordinate)
    return coordinates


def _clamped(coordinate: int, size: int, mode: int) -> int:
    if mode == TensorClampMode.Repeat:
        return coordinate % size
    if mode == TensorClampMode.RepeatMirrored and size > 1:
        return size - 1 - abs(coordinate % (2 * size - 2) - (size - 1))
    return min(max(coordinate, 0), size - 1)


def _index(layout: _Layout, coordinates: list[int]) -> int:
    pairs = zip(layout.axes, coordinates, strict=True)
    return sum(at // axis.block * axis.stride for axis, at in pairs) & _WORD


def _element(inst: Instruction, type: Instruction, index: int, values: Invocation) -> Pointer:
    first = component_at(values.pointer(inst.args[0]), type, values)
    return first._replace(address=first.address + index * first.layout.size)


def _load(inst: Instruction, values: Invocation) -> Callbacks:
    layout, operands = values[inst.args[2]], _addressing(inst)
    kinds = (TensorAddressingOperands.DecodeFunc, TensorAddressingOperands.DecodeVectorFunc)
    decoders = [cast(Function, operands[kind]) for kind in kinds if kind in operands]
    mask, elements = (1 << width_of(inst.type.args[0])) - 1, []
    for lane in range(COOPERATIVE_LANES):
        coordinates = _coordinates(inst, lane, values)
        if not coordinates:
            bits = UNDEFINED if coordinates is None else layout.clamp_value
        elif decoders:
            bits = yield from _decode(inst, decoders[lane % len(decoders)], coordinates, values)
        else:
            bits = _element(inst, inst.type, _index(layout, coordinates), values).load()
        elements.append(bits if bits == UNDEFINED else bits & mask)
    return tuple(elements)


def _decode(
    inst: Instruction, function: Function, coordinates: list[int], values: Invocation
) -> Callbacks:
    """The function takes a physical pointer, so the buffer gets an address in device memory."""
    layout, execution, base = values[inst.args[2]], values.execution, values.pointer(inst.args[0])
    if not isinstance(base.region, Buffer):
        return UNDEFINED
    start = execution.inputs.choice(("address", base.region.key), range(1, 1 << 20)) << 40
    size = execution.layouts.explicit(pointee_of(function.parameters[0].type)).size
    address = start + base.address % Buffer.SPACING + _index(layout, coordinates) * size
    pairs = [divmod(at, axis.block) for at, axis in zip(coordinates, layout.axes, strict=True)]
    block, within = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    lane = within[-1] % lanes_of(function.type)
    within[-1] -= lane
    result = yield function, (address, tuple(block), tuple(within))
    return result if isinstance(result, int) else result[lane]


def _store(inst: Instruction, values: Invocation) -> None:
    matrix = inst.args[1]
    for lane, bits in enumerate(values[matrix]):
        coordinates = _coordinates(inst, lane, values)
        if coordinates is None:
            component = values.execution.layouts.dense(matrix.type.args[0])
            values.execution.nowhere("outside a tensor", component).store(bits)
        elif coordinates:
            index = _index(values[inst.args[2]], coordinates)
            values.store(_element(inst, matrix.type, index, values), bits)


def _per_element(inst: Instruction, values: Invocation) -> Callbacks:
    matrix, function, *others = inst.args
    results = []
    for lane, bits in enumerate(values[matrix]):
        extra = [
            values[each][lane] if each.type.op == Op.TypeCooperativeMatrixKHR else values[each]
            for each in others
        ]
        results.append((yield cast(Function, function), (*divmod(lane, 2), bits, *extra)))
    return tuple(results)


def _reduce(inst: Instruction, values: Invocation) -> Callbacks:
    elements, kinds = values[inst.args[0]], CooperativeMatrixReduce
    for axis, other in ((1, kinds.Column), (2, kinds.Row)):
        if inst.literals[0] != other:
            combined = []
            for lane in range(COOPERATIVE_LANES):
                pair = elements[lane & ~axis], elements[lane | axis]
                combined.append((yield cast(Function, inst.args[1]), pair))
            elements = tuple(combined)
    return elements


def _transpose(inst: Instruction, values: Invocation) -> Any:
    elements = converted(inst, values)
    return elements[0], elements[2], elements[1], elements[3]


HANDLERS: Final[dict[int, Handler]] = {
    Op.CreateTensorLayoutNV: _create_layout,
    Op.TensorLayoutSetDimensionNV: _change_layout,
    Op.TensorLayoutSetStrideNV: _change_layout,
    Op.TensorLayoutSliceNV: _change_layout,
    Op.TensorLayoutSetClampValueNV: _change_layout,
    Op.TensorLayoutSetBlockSizeNV: _change_layout,
    Op.CreateTensorViewNV: _view,
    Op.TensorViewSetDimensionNV: _view,
    Op.TensorViewSetStrideNV: _view,
    Op.TensorViewSetClipNV: _view,
    Op.CooperativeMatrixStoreTensorNV: _store,
    Op.CooperativeMatrixConvertNV: converted,
    Op.CooperativeMatrixTransposeNV: _transpose,
}
CALLERS: Final[dict[int, Callable[[Instruction, Invocation], Callbacks]]] = {
    Op.CooperativeMatrixLoadTensorNV: _load,
    Op.CooperativeMatrixPerElementOpNV: _per_element,
    Op.CooperativeMatrixReduceNV: _reduce,
}

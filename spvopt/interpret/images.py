"""Images and interpolation.

A handle is a number; a sampled image has its sampler's above its image's. Storage images are
memory. All else is a function of its operands.
"""

from __future__ import annotations

import math
from typing import Any, Final

from spvopt.evaluate.floats import from_float, to_float
from spvopt.evaluate.values import UNDEFINED, scalars_of, vector_of
from spvopt.interpret.layouts import Layout
from spvopt.interpret.meetings import NEED_A_QUAD
from spvopt.interpret.memory import Pointer, Visible
from spvopt.interpret.oracle import Digest, digest_of
from spvopt.interpret.pointers import note_volatile, operand_with_layout
from spvopt.interpret.state import OUT_OF_BOUNDS, Handler, Invocation
from spvopt.ir.constants import signed
from spvopt.ir.core import Instruction
from spvopt.ir.types import width_of
from spvopt.spec.enums import Dim, ImageOperands
from spvopt.spec.opcodes import Glsl, Op
from spvopt.spec.properties import span

_HANDLE_BITS: Final = 64
_DIMENSIONS: Final = {Dim.Dim1D: 1, Dim.Buffer: 1, Dim.Dim3D: 3, Dim.Cube: 3}
_PROJECTIONS: Final = (
    *span(Op.ImageSampleProjImplicitLod, Op.ImageSampleProjDrefExplicitLod),
    *span(Op.ImageSparseSampleProjImplicitLod, Op.ImageSparseSampleProjDrefExplicitLod),
)
# The ids that follow each bit of the mask, and the bit that means the same.
_IMAGE_OPERANDS: Final = (
    (ImageOperands.Bias, 1, ImageOperands.Bias),
    (ImageOperands.Lod, 1, ImageOperands.Lod),
    (ImageOperands.Grad, 2, ImageOperands.Grad),
    (ImageOperands.ConstOffset, 1, ImageOperands.Offset),
    (ImageOperands.Offset, 1, ImageOperands.Offset),
    (ImageOperands.ConstOffsets, 1, ImageOperands.Offsets),
    (ImageOperands.Sample, 1, ImageOperands.Sample),
    (ImageOperands.MinLod, 1, ImageOperands.MinLod),
    (ImageOperands.MakeTexelAvailable, 1, 0),
    (ImageOperands.MakeTexelVisible, 1, 0),
    (ImageOperands.Offsets, 1, ImageOperands.Offsets),
)
_CHANNELS: Final = 4
_AXES: Final = 5  # three coordinates, the sample and the level
_AXIS_BITS: Final = 32


class _Texels(Visible):
    def place(self, address: int) -> str:
        texel, channel = divmod(address, _CHANNELS)
        mask = (1 << _AXIS_BITS) - 1
        x, y, z, sample, level = (texel >> _AXIS_BITS * axis & mask for axis in range(_AXES))
        rest = (f", sample {sample}" if sample else "") + (f", level {level}" if level else "")
        return f"{self.name}, texel ({x}, {y}, {z}){rest}, channel {channel}"


def _split_operands(inst: Instruction) -> tuple[list[Instruction], dict[int, list[Instruction]]]:
    """The fixed operands, and those of the mask that bear on the result."""
    mask = inst.literals[0] if inst.literals else 0
    end = len(inst.args)
    optional: dict[int, list[Instruction]] = {}
    for bit, count, meaning in reversed(_IMAGE_OPERANDS):
        if mask & bit:
            end -= count
            if meaning:
                optional[meaning] = inst.args[end : end + count]
    return inst.args[:end], optional


def _image_type(type: Instruction) -> Instruction:
    while type.op != Op.TypeImage:
        type = type.args[0]
    return type


def _coordinates(inst: Instruction, values: Invocation) -> list[int]:
    """Without the unused components that the vector may end with."""
    dim, _, arrayed = _image_type(inst.args[0].type).literals[:3]
    count = _DIMENSIONS.get(dim, 2) + (inst.op in _PROJECTIONS)
    return scalars_of(values[inst.args[1]])[: count + (arrayed and inst.op != Op.ImageQueryLod)]


def _handle(operand: Instruction, values: Invocation) -> int:
    """A combined descriptor is its own sampler, as it is when split in two of one binding."""
    handle: int = values[operand]
    if operand.type.op == Op.TypeSampledImage and 0 <= handle < 1 << _HANDLE_BITS:
        return handle | handle << _HANDLE_BITS
    return handle


def descriptors_of(handle: int) -> list[int]:
    """The image, and the sampler if it has one."""
    sampler, image = divmod(handle, 1 << _HANDLE_BITS)
    return [image, sampler] if sampler else [image]


def _touch(handle: int, values: Invocation) -> None:
    hazards, known = values.execution.hazards, values.execution.inputs.handles
    if handle == UNDEFINED:
        hazards.setdefault(OUT_OF_BOUNDS, "uses an undefined image")
        return
    for each in descriptors_of(handle):
        if each in known and each not in hazards:
            hazards[each] = f"uses {known[each].name}"


def _sampled_image(inst: Instruction, values: Invocation) -> Any:
    image, sampler = (values[arg] for arg in inst.args)
    return UNDEFINED if UNDEFINED in (image, sampler) else image | sampler << _HANDLE_BITS


def _image(inst: Instruction, values: Invocation) -> Any:
    handle = values[inst.args[0]]
    return handle if handle == UNDEFINED else handle & ((1 << _HANDLE_BITS) - 1)


def _lookup(inst: Instruction, values: Invocation) -> Any:
    (image, coordinate, *others), optional = _split_operands(inst)
    handle = _handle(image, values)
    _touch(handle, values)
    if inst.op in NEED_A_QUAD and not values.has_quad:
        return values.blank(inst.type)
    digest = digest_of(inst.op, values).with_tag(handle).with_tag(handle >> _HANDLE_BITS)
    digest = digest.with_value(coordinate.type, tuple(_coordinates(inst, values)))
    digest = digest.with_operands(others, values)
    for meaning, operands in optional.items():
        if meaning != ImageOperands.Offset or any(scalars_of(values[operands[0]])):
            digest = digest.with_tag(meaning).with_operands(operands, values)
    return digest.answer(inst.type, values)


def _query(inst: Instruction, values: Invocation) -> Any:
    return digest_of(inst.op, values).with_operands(inst.args, values).answer(inst.type, values)


def _size(inst: Instruction, values: Invocation) -> Any:
    _touch(values[inst.args[0]], values)
    lanes = scalars_of(_query(inst, values))
    step = 2 if inst.op in (Op.ImageQuerySize, Op.ImageQuerySizeLod) else 1
    return vector_of([lane if lane == UNDEFINED else step**2 << step * lane for lane in lanes])


def _texel(
    inst: Instruction, handle: int, extra: list[int], layout: Layout, values: Invocation
) -> Pointer:
    """`extra` is the sample and the level."""
    execution, width = values.execution, width_of(inst.args[1].type)
    coordinates = _coordinates(inst, values)
    _touch(handle, values)
    if UNDEFINED in (handle, *coordinates, *extra):
        return execution.nowhere("an undefined texel", layout)
    axes = [signed(bits, width) % (1 << _AXIS_BITS) for bits in [*coordinates, 0, 0][:3]] + extra
    address = sum(bits << _AXIS_BITS * axis for axis, bits in enumerate(axes)) * _CHANNELS
    known = execution.inputs.handles
    name = known[handle].name if handle in known else "an image"
    region = execution.region(_Texels, ("image", handle), name)
    return Pointer(region, address, layout)


def _stored_texel(inst: Instruction, type: Instruction, values: Invocation) -> Pointer:
    optional = _split_operands(inst)[1]
    kinds = (ImageOperands.Sample, ImageOperands.Lod)
    extra = [values[optional[kind][0]] if kind in optional else 0 for kind in kinds]
    return _texel(inst, values[inst.args[0]], extra, values.execution.layouts.dense(type), values)


def _read(inst: Instruction, values: Invocation) -> Any:
    if inst.op == Op.ImageRead:
        return _stored_texel(inst, inst.type, values).load()
    return 0, _stored_texel(inst, inst.type.args[1], values).load()


def _write(inst: Instruction, values: Invocation) -> None:
    values.store(_stored_texel(inst, inst.args[2].type, values), values[inst.args[2]])


def volatile(handler: Handler) -> Handler:
    def noting(inst: Instruction, values: Invocation) -> Any:
        writes = inst.op == Op.ImageWrite
        texel = _stored_texel(inst, inst.args[2].type if writes else inst.type, values)
        note_volatile(texel, "writes" if writes else "reads", values)
        return handler(inst, values)

    return noting


def _texel_pointer(inst: Instruction, values: Invocation) -> Any:
    layout = values.execution.layouts.dense(inst.type.args[0])
    handle = values.pointer(inst.args[0]).load()
    return _texel(inst, handle, [values[inst.args[2]], 0], layout, values)


def _slope(digest: Digest, bits: int, type: Instruction) -> float:
    return 0.25 * digest.with_value(type, bits).wave(0)


def _floats(numbers: list[float], width: int) -> Any:
    return vector_of([UNDEFINED if math.isnan(x) else from_float(x, width) for x in numbers])


def _interpolate(inst: Instruction, values: Invocation) -> Any:
    _, value = operand_with_layout(inst.args[0], values)
    digest, width = (
        digest_of(inst.op, values).with_operands(inst.args[1:], values),
        width_of(inst.type),
    )
    lanes = [
        math.nan if bits == UNDEFINED else to_float(bits, width) + _slope(digest, bits, inst.type)
        for bits in scalars_of(value)
    ]
    return _floats(lanes, width)


HANDLERS: Final[dict[int, Handler]] = {
    Op.SampledImage: _sampled_image,
    Op.Image: _image,
    Op.ImageWrite: _write,
    Op.ImageTexelPointer: _texel_pointer,
    **dict.fromkeys((Op.ImageRead, Op.ImageSparseRead), _read),
    **dict.fromkeys(span(Op.ImageSampleImplicitLod, Op.ImageDrefGather), _lookup),
    **dict.fromkeys(span(Op.ImageSparseSampleImplicitLod, Op.ImageSparseDrefGather), _lookup),
    **dict.fromkeys((Op.ImageQueryLod, Op.FragmentFetchAMD, Op.FragmentMaskFetchAMD), _lookup),
    **dict.fromkeys((Op.ImageQuerySize, Op.ImageQuerySizeLod), _size),
    **dict.fromkeys((Op.ImageQueryLevels, Op.ImageQuerySamples), _size),
    **dict.fromkeys((Op.ImageSparseTexelsResident, Op.ReadClockKHR), _query),
    **dict.fromkeys(span(Glsl.InterpolateAtCentroid, Glsl.InterpolateAtOffset), _interpolate),
}

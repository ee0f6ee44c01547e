"""Image instructions and their optional operands."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import Instruction
from spvopt.spec.classes import is_any_constant
from spvopt.spec.enums import Capability, Dim, ImageFormat, ImageOperands, StorageClass
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import span
from spvopt.validation import stages, traits
from spvopt.validation.facts import Check, Facts, Violation, by_opcode, require
from spvopt.validation.modes import WITH_DERIVATIVES
from spvopt.validation.needs import require_capability
from spvopt.validation.signatures import Topic, pattern_of, require_operand
from spvopt.validation.synchronization import check_memory_scope
from spvopt.validation.traits import component, has, known_value, lanes, may_equal
from spvopt.validation.types import (
    ARRAYED,
    DEPTH,
    DIM,
    FORMAT,
    MULTISAMPLED,
    SAMPLED,
    SIGNED_FORMATS,
)

_SIGNATURES: Final = """
SampledImage: Image Sampler -> SampledImage
Image: SampledImage -> Image
ImageSampleImplicitLod ImageSampleProjImplicitLod ImageSampleProjExplicitLod:
  SampledImage float32* -> numberx4
ImageSampleExplicitLod: SampledImage number32* -> numberx4
ImageSampleDrefImplicitLod ImageSampleDrefExplicitLod ImageSampleProjDrefImplicitLod
  ImageSampleProjDrefExplicitLod: SampledImage float32* float32 -> number
ImageFetch: Image int32* -> numberx4
ImageGather: SampledImage float32* int32 -> numberx4
ImageDrefGather: SampledImage float32* float32 -> numberx4
ImageRead: Image number32* -> number*
ImageWrite: Image number32* number*
ImageSparseSampleImplicitLod: SampledImage float32* -> Struct
ImageSparseSampleExplicitLod: SampledImage number32* -> Struct
ImageSparseSampleDrefImplicitLod ImageSparseSampleDrefExplicitLod ImageSparseDrefGather:
  SampledImage float32* float32 -> Struct
ImageSparseGather: SampledImage float32* int32 -> Struct
ImageSparseFetch: Image int32* -> Struct
ImageSparseRead: Image number32* -> Struct
ImageSparseTexelsResident: int -> bool
ImageQueryFormat ImageQueryOrder ImageQueryLevels ImageQuerySamples: Image -> int
ImageQuerySize ImageQuerySizeLod: Image int32 -> int*
ImageQueryLod: SampledImage number32* -> floatx2
ImageTexelPointer: &Image int* int -> pointer
UntypedImageTexelPointerEXT: any pointer int* int -> UntypedPointerKHR
ImageGatherQCOM: SampledImage float32* int32 int32 -> numberx4
ColorAttachmentReadEXT: Image int32 -> number*
DepthAttachmentReadEXT: int32 -> float32
StencilAttachmentReadEXT: int32 -> int32
"""

_IMPLICIT: Final = 1
_EXPLICIT: Final = 2
_PROJECTIVE: Final = 4
_COMPARES: Final = 8
_GATHERS: Final = 16
_FETCHES: Final = 32
_STORAGE: Final = 64
_ACCESSES: Final[list[tuple[int, list[int]]]] = [
    (_IMPLICIT, [Op.ImageSampleImplicitLod, Op.ImageSparseSampleImplicitLod]),
    (_EXPLICIT, [Op.ImageSampleExplicitLod, Op.ImageSparseSampleExplicitLod]),
    (_IMPLICIT | _COMPARES, [Op.ImageSampleDrefImplicitLod, Op.ImageSparseSampleDrefImplicitLod]),
    (_EXPLICIT | _COMPARES, [Op.ImageSampleDrefExplicitLod, Op.ImageSparseSampleDrefExplicitLod]),
    (_IMPLICIT | _PROJECTIVE, [Op.ImageSampleProjImplicitLod]),
    (_EXPLICIT | _PROJECTIVE, [Op.ImageSampleProjExplicitLod]),
    (_IMPLICIT | _PROJECTIVE | _COMPARES, [Op.ImageSampleProjDrefImplicitLod]),
    (_EXPLICIT | _PROJECTIVE | _COMPARES, [Op.ImageSampleProjDrefExplicitLod]),
    (_GATHERS, [Op.ImageGather, Op.ImageSparseGather, Op.ImageGatherQCOM]),
    (_GATHERS | _COMPARES, [Op.ImageDrefGather, Op.ImageSparseDrefGather]),
    (_FETCHES, [Op.ImageFetch, Op.ImageSparseFetch]),
    (_STORAGE, [Op.ImageRead, Op.ImageSparseRead, Op.ImageWrite]),
]
_ACCESS_OF: Final = {op: access for access, opcodes in _ACCESSES for op in opcodes}
_OFFSETS: Final = (
    ImageOperands.ConstOffset
    | ImageOperands.Offset
    | ImageOperands.ConstOffsets
    | ImageOperands.Offsets
)
_LEVELS: Final = ImageOperands.Bias | ImageOperands.Lod | ImageOperands.Grad
_WITH_OPERAND: Final = (
    _OFFSETS
    | _LEVELS
    | ImageOperands.Sample
    | ImageOperands.MinLod
    | ImageOperands.MakeTexelAvailable
    | ImageOperands.MakeTexelVisible
)
_STORAGE_NEEDS: Final = {
    Dim.Dim1D: Capability.Image1D,
    Dim.Rect: Capability.ImageRect,
    Dim.Buffer: Capability.ImageBuffer,
}
_LEVELLED: Final = (Dim.Dim1D, Dim.Dim2D, Dim.Dim3D, Dim.Cube)
_ATTACHMENTS: Final = (Dim.SubpassData, Dim.TileImageDataEXT)
_ATOMIC_FORMATS: Final = (
    ImageFormat.R32f, ImageFormat.R32i, ImageFormat.R32ui, ImageFormat.R64i, ImageFormat.R64ui,
)  # fmt: skip


def _image_type(inst: Instruction) -> Instruction:
    if inst.op == Op.UntypedImageTexelPointerEXT:
        return inst.args[0]
    type = inst.args[0].type
    return type if type.op == Op.TypeImage else type.args[0]


def _axes(image: Instruction) -> int:
    """The coordinates within one layer."""
    dim = image.literals[DIM]
    return 1 if dim in (Dim.Dim1D, Dim.Buffer) else 3 if dim in (Dim.Dim3D, Dim.Cube) else 2


def _has_levels(image: Instruction) -> bool:
    return image.literals[DIM] in _LEVELLED


def _require_coordinates(inst: Instruction, needed: int) -> None:
    coordinate = inst.args[1]
    if 0 < lanes(coordinate.type) < needed:
        raise Violation(inst, f"the coordinate, {{}}, needs {needed} components", coordinate)


def _texel_type(inst: Instruction, access: int) -> Instruction:
    if inst.op == Op.ImageWrite:
        return inst.args[2].type
    if inst.type.op != Op.TypeStruct:
        return inst.type
    members = inst.type.args
    rule = "the result must be a struct of an integer and a texel"
    require(len(members) == 2 and members[0].op == Op.TypeInt, inst, rule)
    is_depth = access & (_COMPARES | _GATHERS) == _COMPARES
    shape = "number*" if access & _STORAGE else "number" if is_depth else "numberx4"
    problem = pattern_of(shape).mismatch(inst, members[1])
    require(not problem, inst, f"the texel's type must {problem}")
    return members[1]


def _access(facts: Facts, inst: Instruction) -> None:
    access, image = _ACCESS_OF[inst.op], _image_type(inst)
    fields = image.literals
    dim = fields[DIM]
    texel, sampled_type = _texel_type(inst, access), image.args[0]
    if sampled_type.op != Op.TypeVoid or access & _COMPARES:
        rule = "the texel's components must be of the image's sampled type, {}"
        require(component(texel) is sampled_type, inst, rule, sampled_type)
    if access & _STORAGE and dim == Dim.Cube:
        _require_coordinates(inst, 3)
    else:
        _require_coordinates(inst, _axes(image) + fields[ARRAYED] + int(access & _PROJECTIVE != 0))
    if access & _STORAGE:
        _check_storage_access(facts, inst, image, texel)
    elif access & _FETCHES:
        require(dim != Dim.Cube, inst, "a cube image cannot be fetched from")
        require(fields[SAMPLED] == 1, inst, "fetching needs an image with Sampled 1")
    else:
        require(not fields[MULTISAMPLED], inst, "a multisampled image cannot be sampled")
    if inst.literals and inst.literals[0] & (ImageOperands.SignExtend | ImageOperands.ZeroExtend):
        unchecked = inst.type.op == Op.TypeStruct or inst.op == Op.ImageWrite
        require(unchecked or has(texel, traits.INT), inst, "only an integer texel can be extended")
        if inst.literals[0] & ImageOperands.ZeroExtend and not unchecked:
            require(has(texel, traits.UNSIGNED), inst, "a zero-extended texel must be unsigned")
    if access & _PROJECTIVE:
        flat = dim in (Dim.Dim1D, Dim.Dim2D, Dim.Dim3D, Dim.Rect) and not fields[ARRAYED]
        require(flat, inst, "projection needs a 1D, 2D, 3D or Rect image that is not arrayed")
    if access & _GATHERS:
        rule = "gathering needs a 2D, Cube or Rect image"
        require(dim in (Dim.Dim2D, Dim.Cube, Dim.Rect), inst, rule)
    if inst.op == Op.ImageGatherQCOM:
        _check_gather_mode(facts, inst, known_value(inst.args[3]))
    if facts.vulkan:
        _check_for_vulkan(inst, access, image)
    _check_operands(facts, inst, access, image)


def _check_gather_mode(facts: Facts, inst: Instruction, mode: int) -> None:
    require(mode <= 3, inst, "the mode must be from 0 to 3")
    if mode >= 0:
        extended = Capability.ImageGatherExtendedModesQCOM
        require_capability(
            facts, inst, extended if mode else Capability.ImageGatherLinearQCOM, "this mode"
        )


def _check_for_vulkan(inst: Instruction, access: int, image: Instruction) -> None:
    fields, sampled_type = image.literals, image.args[0]
    if fields[DIM] == Dim.SubpassData:
        at = inst.args[1]
        is_zero = at.op == Op.ConstantComposite and all(known_value(each) == 0 for each in at.args)
        rule = "in Vulkan, subpass data is read at the constant (0, 0) @SubpassData-04660"
        require(is_zero or at.op == Op.ConstantNull, inst, rule)
    if access & _COMPARES:
        rule = "in Vulkan, a 3D image has no depth to compare @OpImage-04777"
        require(fields[DIM] != Dim.Dim3D, inst, rule)
    elif access & _GATHERS:
        rule = "in Vulkan, the component must be a constant @OpImageGather-04664"
        require(is_any_constant(inst.args[2].op), inst, rule)
    if fields[FORMAT] and has(sampled_type, traits.INT):
        mask = inst.literals[0] if inst.literals else 0
        signed = has(sampled_type, traits.SIGNED) or mask & ImageOperands.SignExtend != 0
        signed = signed and not mask & ImageOperands.ZeroExtend
        rule = "in Vulkan, the access must have the sign of the image's format @Image-04965"
        require(signed == (fields[FORMAT] in SIGNED_FORMATS), inst, rule)


def _check_storage_access(
    facts: Facts, inst: Instruction, image: Instruction, texel: Instruction
) -> None:
    fields = image.literals
    dim = fields[DIM]
    require(fields[SAMPLED] != 1, inst, "reading and writing need an image with Sampled 0 or 2")
    require(dim != Dim.TileImageDataEXT, inst, "tile image data has instructions of its own")
    if fields[SAMPLED] == 2:
        what = "a storage image of this kind"
        if dim in _STORAGE_NEEDS:
            require_capability(facts, inst, _STORAGE_NEEDS[dim], what)
        elif dim == Dim.Cube and fields[ARRAYED]:
            require_capability(facts, inst, Capability.ImageCubeArray, what)
    writes = inst.op == Op.ImageWrite
    if dim == Dim.SubpassData:
        require(inst.op == Op.ImageRead, inst, "only OpImageRead can access subpass data")
        rule = "only a fragment shader has subpass data"
        facts.bar_stages(inst, stages.all_but(stages.FRAGMENT), rule)
    elif facts.vulkan and not fields[FORMAT]:
        needed = Capability.StorageImageReadWithoutFormat + int(writes)
        require_capability(facts, inst, needed, "an image of unknown format")
    if facts.vulkan and not writes:
        require(
            may_equal(lanes(texel), 4),
            inst,
            "in Vulkan, a read gives four components @Result-04780",
        )


def _check_operands(facts: Facts, inst: Instruction, access: int, image: Instruction) -> None:
    mask = inst.literals[0] if inst.literals else 0
    rule = "the Sample operand goes with a multisampled image, and only with one"
    require((mask & ImageOperands.Sample != 0) == (image.literals[MULTISAMPLED] != 0), inst, rule)
    offsets, levels = mask & _OFFSETS, mask & _LEVELS
    require(offsets & (offsets - 1) == 0, inst, "there can be only one kind of offset")
    require(levels & (levels - 1) == 0, inst, "Bias, Lod and Grad exclude each other")
    if access & _EXPLICIT and facts.strict:
        require(levels != 0, inst, "an explicit level of detail needs Lod or Grad")
    at = 3 if access & (_COMPARES | _GATHERS) or inst.op == Op.ImageWrite else 2
    at += int(inst.op == Op.ImageGatherQCOM)
    pending = mask & _WITH_OPERAND
    while pending:
        bit = pending & -pending
        pending ^= bit
        arg = inst.args[at]
        at += 1
        if bit & _OFFSETS:
            _check_offset(facts, inst, access, bit, arg)
        elif bit == ImageOperands.Grad:
            require(access & _EXPLICIT != 0, inst, "Grad needs an explicit-LOD instruction")
            _require_per_axis(inst, arg, "float32*")
            _require_per_axis(inst, inst.args[at], "float32*")
            at += 1
        elif bit == ImageOperands.Sample:
            require_operand(inst, arg, pattern_of("int32"))
        elif bit & (_LEVELS | ImageOperands.MinLod):
            _check_level(facts, inst, access, bit, arg)
        else:
            rule = "making a texel available or visible needs NonPrivateTexel"
            require(mask & ImageOperands.NonPrivateTexel != 0, inst, rule)
            fits = (bit == ImageOperands.MakeTexelAvailable) == (inst.op == Op.ImageWrite)
            rule = "only a write makes a texel available, and only a read makes one visible"
            require(fits and access & _STORAGE != 0, inst, rule)
            check_memory_scope(facts, inst, arg)


def _require_per_axis(inst: Instruction, arg: Instruction, pattern: str) -> None:
    require_operand(inst, arg, pattern_of(pattern))
    axes = _axes(_image_type(inst))
    if not may_equal(lanes(arg.type), axes):
        raise Violation(inst, f"{{}} must have {axes} components", arg)


def _check_level(facts: Facts, inst: Instruction, access: int, bit: int, arg: Instruction) -> None:
    gathers = access & _GATHERS != 0 and facts.has(Capability.ImageGatherBiasLodAMD)
    if bit == ImageOperands.Bias:
        allowed = access & _IMPLICIT != 0 or gathers
    elif bit == ImageOperands.MinLod:
        allowed = access & _IMPLICIT != 0 or inst.literals[0] & ImageOperands.Grad != 0
    elif access & _STORAGE:
        allowed = facts.has(Capability.ImageReadWriteLodAMD) or facts.has(Capability.ImageMipmap)
    else:
        allowed = access & (_EXPLICIT | _FETCHES) != 0 or gathers
    require(allowed, inst, "this instruction does not take {} as a level of detail", arg)
    require_operand(inst, arg, pattern_of("int32" if access & (_FETCHES | _STORAGE) else "float32"))
    image = _image_type(inst)
    rule = "a level of detail needs a 1D, 2D, 3D or Cube image that is not multisampled"
    require(_has_levels(image) and not image.literals[MULTISAMPLED], inst, rule)


def _check_offset(facts: Facts, inst: Instruction, access: int, bit: int, arg: Instruction) -> None:
    if bit == ImageOperands.Offsets:
        return
    require(_image_type(inst).literals[DIM] != Dim.Cube, inst, "a cube image takes no offset")
    if bit == ImageOperands.ConstOffsets:
        require(access & _GATHERS != 0, inst, "only a gather takes ConstOffsets")
        type = arg.type
        holds = type.op == Op.TypeArray and known_value(type.args[1]) == 4
        holds = holds and not pattern_of("int32x2").mismatch(inst, type.args[0])
        require(holds, inst, "{} must be an array of four vectors of two integers", arg)
    else:
        _require_per_axis(inst, arg, "int32*")
    if bit != ImageOperands.Offset:
        require(is_any_constant(arg.op), inst, "{} must be a constant", arg)
    elif facts.vulkan and not access & _GATHERS:
        allowed = facts.before_legalization or facts.options.allow_offset_texture_operand
        require(
            allowed,
            inst,
            "in Vulkan, only a gather takes a variable Offset @RuntimeSpirv-Offset-10213",
        )


def _combine(facts: Facts, inst: Instruction) -> None:
    image, wanted = inst.args[0].type, inst.type.args[0]
    same = image.args[0] is wanted.args[0] and image.literals[DIM] == wanted.literals[DIM]
    same = same and image.literals[DEPTH + 1 :] == wanted.literals[DEPTH + 1 :]
    require(same, inst, "the image must be of the type {}, apart from Depth", wanted)


def _separate(facts: Facts, inst: Instruction) -> None:
    image = _image_type(inst)
    require(inst.type is image, inst, "the result type must be {}", image)


def _query(facts: Facts, inst: Instruction) -> None:
    op, image = inst.op, _image_type(inst)
    fields = image.literals
    if op == Op.ImageQuerySamples:
        holds = fields[DIM] == Dim.Dim2D and fields[MULTISAMPLED] != 0
        require(holds, inst, "the image must be 2D and multisampled")
    elif op == Op.ImageQuerySize:
        require(fields[DIM] not in _ATTACHMENTS, inst, "an attachment has no size")
        sampled = _has_levels(image) and fields[SAMPLED] == 1 and not fields[MULTISAMPLED]
        require(not sampled, inst, "a sampled image with levels needs OpImageQuerySizeLod")
    else:
        require(_has_levels(image), inst, "the image must be 1D, 2D, 3D or Cube")
        require(
            not facts.vulkan or fields[SAMPLED] == 1,
            inst,
            "in Vulkan, Sampled must be 1 @OpImageQuerySizeLod-04659",
        )
    if op == Op.ImageQueryLod:
        _require_coordinates(inst, _axes(image))
        rule = "the coordinate must be of floats"
        require(facts.kernel or has(inst.args[1].type, traits.FLOAT), inst, rule)
    elif op in (Op.ImageQuerySize, Op.ImageQuerySizeLod):
        rule = "a multisampled image has no levels"
        require(op == Op.ImageQuerySize or not fields[MULTISAMPLED], inst, rule)
        size = (2 if fields[DIM] == Dim.Cube else _axes(image)) + fields[ARRAYED]
        if not may_equal(lanes(inst.type), size):
            raise Violation(inst, f"the result must have {size} components")


def _texel_pointer(facts: Facts, inst: Instruction) -> None:
    type, image = inst.type, _image_type(inst)
    require(image.op == Op.TypeImage, inst, "{} is not an OpTypeImage", image)
    fields = image.literals
    require(type.literals[0] == StorageClass.Image, inst, "the result's class must be Image")
    if type.args:
        texel = type.args[0]
        if has(texel, traits.VECTOR) and facts.has(Capability.AtomicFloat16VectorNV):
            require(has(image.args[0], traits.FLOAT), inst, "the image must be one of floats")
        else:
            require(texel is image.args[0], inst, "the result must point to {}", image.args[0])
    require(fields[DIM] not in _ATTACHMENTS, inst, "an attachment has no texel pointers")
    size = 3 if fields[DIM] == Dim.Cube else _axes(image) + fields[ARRAYED]
    if not may_equal(lanes(inst.args[-2].type), size):
        raise Violation(inst, f"the coordinate must have {size} components")
    rule = "the sample must be the constant 0 unless the image is multisampled"
    require(fields[MULTISAMPLED] != 0 or known_value(inst.args[-1]) == 0, inst, rule)
    if facts.vulkan and fields[FORMAT] not in _ATOMIC_FORMATS:
        halves = fields[FORMAT] in (ImageFormat.Rg16f, ImageFormat.Rgba16f)
        rule = "in Vulkan, an atomic needs the format R32f, R32i, R32ui, R64i or R64ui @"
        rule += "OpImageTexelPointer-04658" if type.args else "OpUntypedImageTexelPointerEXT-11416"
        require(halves and facts.has(Capability.AtomicFloat16VectorNV), inst, rule)


def _query_format(facts: Facts, inst: Instruction) -> None:
    rule = "tile image data has instructions of its own"
    require(_image_type(inst).literals[DIM] != Dim.TileImageDataEXT, inst, rule)


def _read_colour(facts: Facts, inst: Instruction) -> None:
    image = _image_type(inst)
    require(image.literals[DIM] == Dim.TileImageDataEXT, inst, "the image must be tile image data")
    rule = "the texel's components must be of the image's sampled type, {}"
    require(component(inst.type) is image.args[0], inst, rule, image.args[0])


_CHECKS: Final[dict[int, Check]] = by_opcode(
    (_access, list(_ACCESS_OF)),
    (_combine, [Op.SampledImage]),
    (_separate, [Op.Image]),
    (_query, [Op.ImageQuerySize, Op.ImageQuerySizeLod, Op.ImageQueryLod]),
    (_query, [Op.ImageQueryLevels, Op.ImageQuerySamples]),
    (_query_format, [Op.ImageQueryFormat, Op.ImageQueryOrder]),
    (_texel_pointer, [Op.ImageTexelPointer, Op.UntypedImageTexelPointerEXT]),
    (_read_colour, [Op.ColorAttachmentReadEXT]),
)
_STAGES: Final[list[tuple[int, list[int]]]] = [
    (WITH_DERIVATIVES, [op for op, access in _ACCESS_OF.items() if access & _IMPLICIT]),
    (WITH_DERIVATIVES, [Op.ImageQueryLod]),
    (stages.FRAGMENT, list(span(Op.ColorAttachmentReadEXT, Op.StencilAttachmentReadEXT))),
]
TOPIC: Final = Topic(_SIGNATURES, _CHECKS, _STAGES)

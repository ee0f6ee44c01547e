"""Type declarations. Each gets its traits once it has passed."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import Instruction
from spvopt.ir.operands import join_words
from spvopt.spec.additions import is_new_enumerant, is_stand_in
from spvopt.spec.classes import is_any_constant
from spvopt.spec.enums import (
    AddressingModel,
    Capability,
    Decoration,
    Dim,
    FPEncoding,
    ImageFormat,
    StorageClass,
)
from spvopt.spec.environments import VERSION_1_6
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import span
from spvopt.validation import traits
from spvopt.validation.facts import Facts, Violation, require, require_at_most
from spvopt.validation.needs import STORAGE_8, STORAGE_16, has_any, require_capability
from spvopt.validation.operands import require_type
from spvopt.validation.traits import HOLDS, has, is_negative, is_scalar_of, known_value

# The literals of OpTypeImage.
DIM: Final = 0
DEPTH: Final = 1
ARRAYED: Final = 2
MULTISAMPLED: Final = 3
SAMPLED: Final = 4
FORMAT: Final = 5
SIGNED_FORMATS: Final = (*span(ImageFormat.Rgba32i, ImageFormat.R8i), ImageFormat.R64i)
_UNSIGNED_FORMATS: Final = tuple(span(ImageFormat.Rgba32ui, ImageFormat.R64ui))

_REPEATABLE: Final = (
    Op.TypeArray, Op.TypeRuntimeArray, Op.TypeNodePayloadArrayAMDX, Op.TypeStruct, Op.TypePointer,
    Op.TypeUntypedPointerKHR, Op.TypeStructContinuedINTEL,
)  # fmt: skip
_POINTERS: Final = {
    StorageClass.PhysicalStorageBuffer: traits.HOLDS_NO_NULL | traits.HOLDS_ADDRESS,
    StorageClass.StorageBuffer: traits.HOLDS_BUFFER_POINTER,
    StorageClass.Workgroup: traits.HOLDS_WORKGROUP_POINTER,
}
_MEMBER_LAYOUT: Final = (
    Decoration.Offset, Decoration.OffsetIdEXT, Decoration.MatrixStride, Decoration.RowMajor,
    Decoration.ColMajor,
)  # fmt: skip
_OPAQUE: Final = traits.HOLDS_OPAQUE | traits.HOLDS_NO_NULL
_HANDLES: Final = {
    Op.TypeImage: _OPAQUE | traits.HOLDS_DESCRIPTOR,
    Op.TypeSampler: _OPAQUE | traits.HOLDS_DESCRIPTOR,
    Op.TypeBufferEXT: traits.HOLDS_NO_NULL | traits.HOLDS_DESCRIPTOR,
    Op.TypeAccelerationStructureKHR: traits.HOLDS_NO_NULL | traits.HOLDS_DESCRIPTOR,
    Op.TypeSampledImage: _OPAQUE | traits.HOLDS_NON_DESCRIPTOR,
    Op.TypeEvent: 0,
    Op.TypeDeviceEvent: 0,
    Op.TypeReserveId: 0,
    Op.TypeQueue: 0,
}
# The width and the traits of each encoding.
_ENCODINGS: Final = {
    FPEncoding.BFloat16KHR: (16, traits.HOLDS_BFLOAT16),
    FPEncoding.Float8E4M3EXT: (8, traits.HOLDS_FLOAT8),
    FPEncoding.Float8E5M2EXT: (8, traits.HOLDS_FLOAT8),
    FPEncoding.Float8UnsignedE8M0EXT: (8, traits.HOLDS_MICROSCALING),
    FPEncoding.MXInt8EXT: (8, traits.HOLDS_MICROSCALING),
    FPEncoding.Float6E2M3EXT: (6, traits.HOLDS_MICROSCALING | traits.HOLDS_SUB_BYTE),
    FPEncoding.Float6E3M2EXT: (6, traits.HOLDS_MICROSCALING | traits.HOLDS_SUB_BYTE),
    FPEncoding.Float4E2M1EXT: (4, traits.HOLDS_MICROSCALING | traits.HOLDS_SUB_BYTE),
}
_NOT_IN_VULKAN: Final = (
    StorageClass.CrossWorkgroup, StorageClass.Generic, StorageClass.AtomicCounter,
    StorageClass.CodeSectionINTEL, StorageClass.DeviceOnlyALTERA, StorageClass.HostOnlyALTERA,
)  # fmt: skip
_UNTYPED_IN_VULKAN: Final = (
    StorageClass.Image, StorageClass.UniformConstant, StorageClass.Workgroup,
    StorageClass.StorageBuffer, StorageClass.Uniform, StorageClass.PushConstant,
    StorageClass.PhysicalStorageBuffer,
)  # fmt: skip


def check_type(facts: Facts, type: Instruction) -> None:
    type.slot = _traits_of(facts, type)
    if facts.shader and has(type, traits.HOLDS_STORED_ONLY):
        facts.has_stored_only_types = True
    if type.op not in _REPEATABLE and not is_stand_in(type.op):
        key = (type.op, *type.literals, *[arg.serial for arg in type.args])
        if key in facts.unique_types:
            allowed = "SPV_VALIDATOR_ignore_type_decl_unique" in facts.extensions
            require(allowed, type, "only arrays, structs and pointers can be declared twice")
        facts.unique_types.add(key)


def _traits_of(facts: Facts, type: Instruction) -> int:
    op = type.op
    if is_stand_in(op):
        return traits.HOLDS_NEW
    if op in (Op.TypePointer, Op.TypeUntypedPointerKHR):
        return _pointer(facts, type)
    if op == Op.TypeInt:
        return traits.SCALAR | _integer(facts, type)
    if op == Op.TypeFloat:
        return traits.SCALAR | traits.FLOAT | _float(facts, type)
    if op == Op.TypeBool:
        return traits.SCALAR | traits.BOOL | traits.HOLDS_BOOL
    if op in (Op.TypeVector, Op.TypeVectorIdEXT):
        _check_vector(facts, type)
        size = traits.lanes(type)
        own = traits.VECTOR
        own |= traits.HOLDS_LONG_VECTOR if size > 4 else 0
        own |= traits.HOLDS_UNSIZED_VECTOR if size == traits.UNKNOWN else 0
        own |= traits.SIZED_BY_ID | traits.HOLDS_SIZED_BY_ID if op == Op.TypeVectorIdEXT else 0
        return own | type.args[0].slot & (traits.COMPONENT | HOLDS)
    if op == Op.TypeMatrix:
        _check_matrix(type)
        return traits.MATRIX | traits.HOLDS_MATRIX | type.args[0].slot & (traits.COMPONENT | HOLDS)
    if op in (Op.TypeCooperativeMatrixKHR, Op.TypeCooperativeMatrixNV):
        from spvopt.validation.cooperative import check_matrix_type

        check_matrix_type(facts, type)
        inherited = type.args[0].slot & (traits.COMPONENT | HOLDS)
        return traits.COOPERATIVE | traits.HOLDS_COOPERATIVE | inherited
    if op in (Op.TypeArray, Op.TypeRuntimeArray):
        return _array(facts, type)
    if op == Op.TypeStruct:
        return _struct(facts, type)
    if op == Op.TypeFunction:
        _check_function_type(facts, type)
    elif op == Op.TypeForwardPointer:
        _check_forward_pointer(facts, type)
    elif op == Op.TypeImage:
        _check_image(facts, type)
    elif op == Op.TypeSampledImage:
        _check_sampled_image(facts, type)
    elif op == Op.TypeBufferEXT:
        is_buffer = type.literals[0] in (StorageClass.Uniform, StorageClass.StorageBuffer)
        require(is_buffer, type, "a buffer's storage class is Uniform or StorageBuffer")
    elif op in (Op.TypeTensorLayoutNV, Op.TypeTensorViewNV):
        from spvopt.validation.cooperative import check_addressing_type

        check_addressing_type(type)
    elif op == Op.TypeTensorARM:
        from spvopt.validation.tensors import check_tensor_type

        check_tensor_type(type)
        return traits.HOLDS_DESCRIPTOR | (0 if len(type.args) == 3 else traits.HOLDS_NO_NULL)
    return _HANDLES.get(op, traits.HOLDS_NO_NULL)


def _integer(facts: Facts, type: Instruction) -> int:
    bits, signedness = type.literals[0], type.literals[1]
    require(signedness <= 1 or bits != 32, type, "the signedness must be 0 or 1")
    require(
        not (signedness and facts.kernel and bits == 32),
        type,
        "with Kernel, the signedness must be 0",
    )
    found = traits.SIGNED if signedness else traits.UNSIGNED
    if bits == 64:
        require_capability(facts, type, Capability.Int64, "a 64-bit integer")
    elif bits == 16 and not facts.has(Capability.Int16):
        if not has_any(facts, STORAGE_16) and "SPV_AMD_gpu_shader_int16" not in facts.extensions:
            require_capability(facts, type, Capability.Int16, "a 16-bit integer")
        found |= traits.HOLDS_STORED_16
    elif bits == 8 and not facts.has(Capability.Int8):
        if not has_any(facts, STORAGE_8):
            require_capability(facts, type, Capability.Int8, "an 8-bit integer")
        found |= traits.HOLDS_STORED_8
    elif bits not in (8, 16, 32):
        allowed = bits == 4 and facts.has(Capability.Int4TypeINTEL)
        allowed = allowed or (bits > 0 and facts.has(Capability.ArbitraryPrecisionIntegersALTERA))
        require(allowed, type, "an integer has 8, 16, 32 or 64 bits")
    return found


def _float(facts: Facts, type: Instruction) -> int:
    bits = type.literals[0]
    if len(type.literals) > 1:
        if type.literals[1] not in _ENCODINGS:
            return traits.HOLDS_NEW
        wanted, found = _ENCODINGS[type.literals[1]]
        require(bits == wanted, type, f"a float in this encoding has {wanted} bits")
        facts.has_encoded_floats = True
        return found
    if bits == 64:
        require_capability(facts, type, Capability.Float64, "a 64-bit float")
    elif bits == 16 and not facts.has(Capability.Float16):
        declarable = (
            facts.has(Capability.Float16Buffer)
            or has_any(facts, STORAGE_16)
            or "SPV_AMD_gpu_shader_half_float" in facts.extensions
            or "SPV_AMD_gpu_shader_half_float_fetch" in facts.extensions
        )
        if not declarable:
            require_capability(facts, type, Capability.Float16, "a 16-bit float")
        return traits.HOLDS_STORED_16
    else:
        require(bits in (16, 32), type, "without an encoding, a float has 16, 32 or 64 bits")
    return 0


def _check_vector(facts: Facts, type: Instruction) -> None:
    element = type.args[0]
    gathers = has(element, traits.POINTER) and facts.has(Capability.MaskedGatherScatterINTEL)
    require(gathers or has(element, traits.SCALAR), type, "{} is not a scalar type", element)
    if type.op == Op.TypeVectorIdEXT:
        _check_length(facts, type, type.args[1])
    elif type.literals[0] == 0 or not facts.has(Capability.LongVectorEXT):
        if type.literals[0] in (8, 16):
            require_capability(facts, type, Capability.Vector16, "a vector of 8 or 16")
        else:
            require(
                2 <= type.literals[0] <= 4, type, "a vector has 2, 3 or 4 components @None-12295"
            )


def _check_matrix(type: Instruction) -> None:
    column = type.args[0]
    is_float_vector = column.op == Op.TypeVector and has(column, traits.FLOAT)
    require(is_float_vector, type, "a matrix's columns must be vectors of floats")
    require(2 <= type.literals[0] <= 4, type, "a matrix has 2, 3 or 4 columns")


def require_integer_constant(type: Instruction, arg: Instruction) -> None:
    holds = is_any_constant(arg.op) and arg.type.op == Op.TypeInt
    require(holds, type, "{} is not an integer constant", arg)


def _check_length(facts: Facts, type: Instruction, length: Instruction) -> None:
    require_integer_constant(type, length)
    if length.op == Op.SpecConstant and not facts.strict:
        return
    if length.op in (Op.Constant, Op.SpecConstant):
        unsigned = type.op == Op.TypeVectorIdEXT or not is_negative(length)
        positive = unsigned and join_words(length.literals) != 0
    else:
        positive = known_value(length) != 0
    require(positive, type, "the length, {}, must be at least 1", length)


def _element(type: Instruction, element: Instruction) -> int:
    """What an aggregate holds through one element."""
    require_type(type, element)
    require(element.op != Op.TypeVoid, type, "an array or struct cannot hold void")
    if element.serial > type.serial:
        return _pointer_holds(element)
    return element.slot & HOLDS


def _array(facts: Facts, type: Instruction) -> int:
    element = type.args[0]
    found = _element(type, element)
    if type.op == Op.TypeArray:
        _check_length(facts, type, type.args[1])
    else:
        found |= traits.HOLDS_RUNTIME_ARRAY | traits.HOLDS_NO_NULL
    if facts.vulkan and element.op == Op.TypeRuntimeArray:
        raise Violation(
            type, "in Vulkan, an array cannot hold runtime arrays @OpTypeRuntimeArray-04680"
        )
    if facts.addressing == AddressingModel.PhysicalStorageBuffer64:
        facts.largest_scalars[type] = largest_scalar(facts, element)
    if type.has(Decoration.ArrayStride) or type.has(Decoration.ArrayStrideIdEXT):
        of_blocks = facts.shader and has(element, traits.BLOCK | traits.BUFFER_BLOCK)
        require(not of_blocks, type, "an array of blocks cannot have an ArrayStride")
        found |= traits.HOLDS_LAYOUT
    return found


def _struct(facts: Facts, type: Instruction) -> int:
    members = type.args
    require_at_most(facts.options.max_struct_members, len(members), type, "members")
    found = depth = 0
    for member in members:
        found |= _element(type, member)
        if member.op == Op.TypeStruct:
            depth = max(depth, facts.struct_depths.get(member, 0))
            rule = "{} has built-in members, so it cannot be a member itself"
            require(not has(member, traits.BUILT_INS), type, rule, member)
    require_at_most(facts.options.max_struct_depth, depth + 1, type, "levels of structs")
    facts.struct_depths[type] = depth + 1
    if facts.addressing == AddressingModel.PhysicalStorageBuffer64:
        facts.largest_scalars[type] = max([0, *[largest_scalar(facts, each) for each in members]])
    own = _struct_decorations(type)
    if own & traits.HOLDS_BLOCK:
        require(not found & traits.HOLDS_BLOCK, type, "a block cannot hold another block")
    if facts.vulkan:
        for index, member in enumerate(members):
            if member.op == Op.TypeRuntimeArray:
                rule = "in Vulkan, a runtime array in a struct must be the last member of a block"
                rule += " @OpTypeRuntimeArray-04680"
                require(index == len(members) - 1 and own & traits.HOLDS_BLOCK != 0, type, rule)
        if found & traits.HOLDS_OPAQUE and not facts.before_legalization:
            _check_opaque_members(facts, type, found)
    return found | own


def _check_opaque_members(facts: Facts, struct: Instruction, found: int) -> None:
    if facts.has(Capability.DescriptorHeapEXT):
        rule = "in Vulkan, the opaque members of a struct must be descriptors"
        allowed = facts.has(Capability.BindlessTextureNV) or not found & traits.HOLDS_NON_DESCRIPTOR
        require(allowed, struct, rule + " @DescriptorHeapEXT-11482")
    else:
        rule = "in Vulkan, a struct cannot hold an image or a sampler @None-04667"
        require(facts.has(Capability.BindlessTextureNV), struct, rule)


def largest_scalar(facts: Facts, type: Instruction) -> int:
    """In bytes."""
    if has(type, traits.POINTER):
        return 8
    return (
        traits.width(type) // 8 if has(type, traits.NUMBER) else facts.largest_scalars.get(type, 0)
    )


def _struct_decorations(type: Instruction) -> int:
    found = 0
    built_ins: set[int] = set()
    for decoration in type.decorations:
        if decoration.kind == Decoration.Block:
            found |= traits.BLOCK | traits.HOLDS_BLOCK
        elif decoration.kind == Decoration.BufferBlock:
            found |= traits.BUFFER_BLOCK | traits.HOLDS_BLOCK
        elif decoration.kind in _MEMBER_LAYOUT:
            found |= traits.HOLDS_LAYOUT
        elif decoration.kind == Decoration.Invariant:
            found |= traits.HOLDS_INVARIANT
        elif decoration.kind == Decoration.BuiltIn and decoration.member >= 0:
            found |= traits.BUILT_INS
            built_ins.add(decoration.member)
    rule = "if one member of a struct is a built-in, all must be"
    require(len(built_ins) in (0, len(type.args)), type, rule)
    return found


def _pointer_holds(type: Instruction) -> int:
    return _POINTERS.get(type.literals[0], traits.HOLDS_OTHER_POINTER)


def _pointer(facts: Facts, type: Instruction) -> int:
    if type.args:
        require_type(type, type.args[0])
    if facts.vulkan:
        storage = type.literals[0]
        rule = "Vulkan does not have this storage class @None-04643"
        require(storage not in _NOT_IN_VULKAN, type, rule)
        if not type.args:
            rule = "in Vulkan, this storage class has no untyped pointers"
            require(storage in _UNTYPED_IN_VULKAN, type, rule + " @OpTypeUntypedPointerKHR-11417")
            if storage == StorageClass.Workgroup:
                needed = Capability.WorkgroupMemoryExplicitLayoutKHR
                require_capability(facts, type, needed, "an untyped Workgroup pointer")
            elif storage == StorageClass.UniformConstant:
                what = "an untyped UniformConstant pointer"
                require_capability(facts, type, Capability.DescriptorHeapEXT, what)
    is_new = facts.has_newer_grammar and (
        is_new_enumerant("StorageClass", type.literals[0])
        or any(arg.serial < type.serial and has(arg, traits.HOLDS_NEW) for arg in type.args)
    )
    return traits.POINTER | _pointer_holds(type) | (traits.HOLDS_NEW if is_new else 0)


def _check_forward_pointer(facts: Facts, inst: Instruction) -> None:
    pointer = inst.args[0]
    require(pointer.op == Op.TypePointer, inst, "{} is not an OpTypePointer", pointer)
    require(pointer.literals == inst.literals, inst, "{} has another storage class", pointer)
    require(pointer.args[0].op == Op.TypeStruct, inst, "{} must point to a struct", pointer)
    if facts.vulkan:
        rule = "in Vulkan, only PhysicalStorageBuffer pointers are declared ahead"
        is_physical = inst.literals[0] == StorageClass.PhysicalStorageBuffer
        require(is_physical, inst, rule + " @OpTypeForwardPointer-04711")
    facts.forward_pointers.add(pointer)


def _check_function_type(facts: Facts, type: Instruction) -> None:
    require_at_most(facts.options.max_function_args, len(type.args) - 1, type, "parameters")
    for index, arg in enumerate(type.args):
        require_type(type, arg)
        require(index == 0 or arg.op != Op.TypeVoid, type, "a parameter cannot be void")


def _check_image(facts: Facts, type: Instruction) -> None:
    texel, fields = type.args[0], type.literals
    is_number = is_scalar_of(texel, traits.NUMBER)
    require(is_number or texel.op == Op.TypeVoid, type, "{} must be void or a number", texel)
    require(fields[DEPTH] <= 2 and fields[SAMPLED] <= 2, type, "Depth and Sampled are 0, 1 or 2")
    require(fields[ARRAYED] <= 1 and fields[MULTISAMPLED] <= 1, type, "Arrayed and MS are 0 or 1")
    if fields[DIM] in (Dim.SubpassData, Dim.TileImageDataEXT):
        holds = fields[SAMPLED] == 2 and fields[FORMAT] == 0
        require(holds, type, "an attachment needs Sampled 2 and the format Unknown")
        if fields[DIM] == Dim.TileImageDataEXT:
            holds = is_number and not fields[DEPTH] and not fields[ARRAYED]
            require(holds, type, "tile image data needs a sampled type, Depth 0 and Arrayed 0")
    elif fields[MULTISAMPLED] and fields[SAMPLED] == 2:
        what = "a multisampled storage image"
        require_capability(facts, type, Capability.StorageImageMultisample, what)
    if facts.vulkan:
        require(fields[SAMPLED] != 0, type, "in Vulkan, Sampled must be 1 or 2 @OpTypeImage-04657")
        require(fields[DIM] != Dim.Rect, type, "Vulkan has no Rect images @OpTypeImage-09638")
        rule = "in Vulkan, subpass data cannot be arrayed @OpTypeImage-06214"
        require(fields[DIM] != Dim.SubpassData or not fields[ARRAYED], type, rule)
        widths = (32, 64) if has(texel, traits.INT) else (32, 32)
        rule = "in Vulkan, the sampled type must be a 32-bit number or a 64-bit integer"
        require(is_number and traits.width(texel) in widths, type, rule + " @OpTypeImage-04656")
        format = fields[FORMAT]
        kind = (
            traits.INT if format in SIGNED_FORMATS or format in _UNSIGNED_FORMATS else traits.FLOAT
        )
        bits = 64 if format in (ImageFormat.R64i, ImageFormat.R64ui) else 32
        rule = "in Vulkan, the format must have the kind and the width of {} @Image-04965"
        require(not format or (has(texel, kind) and traits.width(texel) == bits), type, rule, texel)


def _check_sampled_image(facts: Facts, type: Instruction) -> None:
    image = type.args[0]
    require(image.op == Op.TypeImage, type, "{} is not an OpTypeImage", image)
    require(image.literals[SAMPLED] != 2, type, "{} is a storage image", image)
    if facts.version >= VERSION_1_6:
        rule = "from SPIR-V 1.6, a buffer image cannot be sampled"
        require(image.literals[DIM] != Dim.Buffer, type, rule)

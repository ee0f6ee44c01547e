"""Type declarations. Each gets its traits once it has passed."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import Instruction
from spvopt.ir.operands import join_words
from spvopt.spec.additions import is_new_enumerant, is_stand_in
from spvopt.spec.classes import is_any_constant
from spvopt.spec.enums import Capability, Decoration, Dim, StorageClass
from spvopt.spec.environments import VERSION_1_6
from spvopt.spec.opcodes import Op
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

_REPEATABLE: Final = (
    Op.TypeArray, Op.TypeRuntimeArray, Op.TypeNodePayloadArrayAMDX, Op.TypeStruct, Op.TypePointer,
    Op.TypeUntypedPointerKHR, Op.TypeStructContinuedINTEL,
)  # fmt: skip
_POINTERS: Final = {
    StorageClass.PhysicalStorageBuffer: traits.HOLDS_NO_NULL,
    StorageClass.StorageBuffer: traits.HOLDS_BUFFER_POINTER,
    StorageClass.Workgroup: traits.HOLDS_WORKGROUP_POINTER,
}
_NULLABLE: Final = (Op.TypeEvent, Op.TypeDeviceEvent, Op.TypeReserveId, Op.TypeQueue)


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
        return traits.VECTOR | type.args[0].slot & (traits.COMPONENT | HOLDS)
    if op == Op.TypeMatrix:
        _check_matrix(type)
        return traits.MATRIX | type.args[0].slot & (traits.COMPONENT | HOLDS)
    if op in (Op.TypeCooperativeMatrixKHR, Op.TypeCooperativeMatrixNV):
        _check_cooperative_matrix(type)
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
    elif op == Op.TypeTensorARM:
        require(has(type.args[0], traits.SCALAR), type, "a tensor's elements must be scalars")
        return 0
    if op in (Op.TypeImage, Op.TypeSampler, Op.TypeSampledImage):
        return traits.HOLDS_OPAQUE | traits.HOLDS_NO_NULL
    return 0 if op in _NULLABLE else traits.HOLDS_NO_NULL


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
        require(allowed, type, "an integer has 8, 16, 32 or 64 bits")
    return found


def _float(facts: Facts, type: Instruction) -> int:
    bits, encoded = type.literals[0], len(type.literals) > 1
    if encoded and is_new_enumerant("FPEncoding", type.literals[1]):
        return traits.HOLDS_NEW
    if bits == 64:
        require_capability(facts, type, Capability.Float64, "a 64-bit float")
    elif bits == 16 and not facts.has(Capability.Float16):
        declarable = (
            encoded
            or facts.has(Capability.Float16Buffer)
            or has_any(facts, STORAGE_16)
            or "SPV_AMD_gpu_shader_half_float" in facts.extensions
            or "SPV_AMD_gpu_shader_half_float_fetch" in facts.extensions
        )
        if not declarable:
            require_capability(facts, type, Capability.Float16, "a 16-bit float")
        return 0 if encoded else traits.HOLDS_STORED_16
    elif bits == 8:
        require(encoded, type, "an 8-bit float needs an encoding")
        require_capability(facts, type, Capability.Float8EXT, "an 8-bit float")
    else:
        require(bits in (16, 32), type, "a float has 8, 16, 32 or 64 bits")
    return 0


def _check_vector(facts: Facts, type: Instruction) -> None:
    element = type.args[0]
    gathers = has(element, traits.POINTER) and facts.has(Capability.MaskedGatherScatterINTEL)
    require(gathers or has(element, traits.SCALAR), type, "{} is not a scalar type", element)
    if type.op == Op.TypeVectorIdEXT:
        _check_length(type, type.args[1])
    elif type.literals[0] == 0 or not facts.has(Capability.LongVectorEXT):
        if type.literals[0] in (8, 16):
            require_capability(facts, type, Capability.Vector16, "a vector of 8 or 16")
        else:
            require(2 <= type.literals[0] <= 4, type, "a vector has 2, 3 or 4 components")


def _check_matrix(type: Instruction) -> None:
    column = type.args[0]
    is_float_vector = column.op == Op.TypeVector and has(column, traits.FLOAT)
    require(is_float_vector, type, "a matrix's columns must be vectors of floats")
    require(2 <= type.literals[0] <= 4, type, "a matrix has 2, 3 or 4 columns")


def _check_cooperative_matrix(type: Instruction) -> None:
    element = type.args[0]
    require(is_scalar_of(element, traits.NUMBER), type, "{} is not a scalar number type", element)
    for arg in type.args[1:]:
        _require_integer_constant(type, arg)


def _require_integer_constant(type: Instruction, arg: Instruction) -> None:
    holds = is_any_constant(arg.op) and arg.type.op == Op.TypeInt
    require(holds, type, "{} is not an integer constant", arg)


def _check_length(type: Instruction, length: Instruction) -> None:
    _require_integer_constant(type, length)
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
        _check_length(type, type.args[1])
    else:
        found |= traits.HOLDS_RUNTIME_ARRAY | traits.HOLDS_NO_NULL
    if facts.vulkan and element.op == Op.TypeRuntimeArray:
        raise Violation(type, "in Vulkan, an array cannot hold runtime arrays")
    if type.has(Decoration.ArrayStride):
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
    own = _struct_decorations(type)
    if own & traits.HOLDS_BLOCK:
        require(not found & traits.HOLDS_BLOCK, type, "a block cannot hold another block")
    if facts.vulkan:
        for index, member in enumerate(members):
            if member.op == Op.TypeRuntimeArray:
                rule = "in Vulkan, a runtime array in a struct must be the last member of a block"
                require(index == len(members) - 1 and own & traits.HOLDS_BLOCK != 0, type, rule)
        if found & traits.HOLDS_OPAQUE and not facts.before_legalization:
            allowed = facts.has(Capability.BindlessTextureNV)
            allowed = allowed or facts.has(Capability.DescriptorHeapEXT)
            require(allowed, type, "in Vulkan, a struct cannot hold an image or a sampler")
    return found | own


def _struct_decorations(type: Instruction) -> int:
    found = 0
    built_ins: set[int] = set()
    for decoration in type.decorations:
        if decoration.kind == Decoration.Block:
            found |= traits.BLOCK | traits.HOLDS_BLOCK
        elif decoration.kind == Decoration.BufferBlock:
            found |= traits.BUFFER_BLOCK | traits.HOLDS_BLOCK
        elif decoration.kind in (Decoration.Offset, Decoration.MatrixStride):
            found |= traits.HOLDS_LAYOUT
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
    if facts.vulkan and type.literals[0] in (StorageClass.CrossWorkgroup, StorageClass.Generic):
        raise Violation(type, "Vulkan does not have this storage class")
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
    if has(texel, traits.INT) and traits.width(texel) == 64:
        require_capability(facts, type, Capability.Int64ImageEXT, "an image of 64-bit integers")
    if fields[DIM] in (Dim.SubpassData, Dim.TileImageDataEXT):
        holds = fields[SAMPLED] == 2 and fields[FORMAT] == 0
        require(holds, type, "an attachment needs Sampled 2 and the format Unknown")
    elif fields[MULTISAMPLED] and fields[SAMPLED] == 2:
        what = "a multisampled storage image"
        require_capability(facts, type, Capability.StorageImageMultisample, what)
    if facts.vulkan:
        require(fields[SAMPLED] != 0, type, "in Vulkan, Sampled must be 1 or 2")
        widths = (32, 64) if has(texel, traits.INT) else (32, 32)
        rule = "in Vulkan, the sampled type must be a 32-bit number or a 64-bit integer"
        require(is_number and traits.width(texel) in widths, type, rule)


def _check_sampled_image(facts: Facts, type: Instruction) -> None:
    image = type.args[0]
    require(image.op == Op.TypeImage, type, "{} is not an OpTypeImage", image)
    require(image.literals[SAMPLED] != 2, type, "{} is a storage image", image)
    if facts.version >= VERSION_1_6:
        rule = "from SPIR-V 1.6, a buffer image cannot be sampled"
        require(image.literals[DIM] != Dim.Buffer, type, rule)

"""What a signature cannot say about arithmetic, conversions and GLSL.std.450."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import Instruction
from spvopt.spec.classes import opcode_table
from spvopt.spec.core_layouts import CLASSES
from spvopt.spec.enums import AddressingModel, Capability, StorageClass
from spvopt.spec.environments import VERSION_1_4, VERSION_1_5
from spvopt.spec.opcodes import Glsl, Op
from spvopt.spec.properties import GLSL, span
from spvopt.spec.properties import has as has_property
from spvopt.validation import stages, traits
from spvopt.validation.facts import Check, Facts, Violation, by_opcode, require
from spvopt.validation.needs import require_capability, require_version
from spvopt.validation.operands import require_pointer
from spvopt.validation.traits import (
    INT,
    POINTER,
    UNKNOWN,
    component,
    has,
    is_scalar_of,
    is_scalar_or_vector_of,
    lanes,
    may_equal,
    width,
)

_HANDLES: Final = (Op.TypeImage, Op.TypeSampler, Op.TypeSampledImage)


def _dimensions(type: Instruction, as_row: bool) -> tuple[int, int]:
    """Rows and columns."""
    if type.op == Op.TypeMatrix:
        return lanes(type.args[0]), type.literals[0]
    return (1, lanes(type)) if as_row else (lanes(type), 1)


def _product(facts: Facts, inst: Instruction) -> None:
    from_vector = inst.op == Op.VectorTimesMatrix
    rows, inner = _dimensions(inst.args[0].type, from_vector)
    right_rows, columns = _dimensions(inst.args[1].type, inst.op == Op.OuterProduct)
    rule = "the left operand must have as many columns as the right one has rows"
    require(may_equal(inner, right_rows), inst, rule)
    result_rows, result_columns = _dimensions(inst.type, from_vector)
    rule = "the result must have the rows of the left operand and the columns of the right one"
    require(may_equal(rows, result_rows) and may_equal(columns, result_columns), inst, rule)


def _scaled_matrix(facts: Facts, inst: Instruction) -> None:
    type = inst.type
    require(has(type, traits.MATRIX | traits.COOPERATIVE), inst, "the result must be a matrix")
    require(inst.args[0].type is type, inst, "{} must be of the result type", inst.args[0])
    rule = "{} must be of the result's component type"
    require(inst.args[1].type is component(type), inst, rule, inst.args[1])


def _transpose(facts: Facts, inst: Instruction) -> None:
    rows, columns = _dimensions(inst.args[0].type, False)
    rule = "the result's rows and columns must be the operand's columns and rows"
    require(_dimensions(inst.type, False) == (columns, rows), inst, rule)


def _square(facts: Facts, inst: Instruction) -> None:
    rows, columns = _dimensions(inst.args[0].type, False)
    require(rows == columns, inst, "{} must be a square matrix", inst.args[0])


def _pair(facts: Facts, inst: Instruction) -> None:
    members, operand = inst.type.args, inst.args[0].type
    rule = "the result must be a struct of two members, the first of the type {}"
    require(len(members) == 2 and members[0] is operand, inst, rule, operand)
    if inst.op == Glsl.FrexpStruct:
        _check_exponent(facts, inst, members[1])
    else:
        require(members[1] is operand, inst, "the result's two members must be of one type")


def _check_exponent(facts: Facts, inst: Instruction, type: Instruction) -> None:
    narrow = width(type) == 16 and "SPV_AMD_gpu_shader_int16" in facts.extensions
    holds = is_scalar_or_vector_of(type, INT) and (width(type) == 32 or narrow)
    rule = "the exponent must be a 32-bit integer for each component"
    require(holds and may_equal(lanes(type), lanes(inst.args[0].type)), inst, rule)


def _split_through_pointer(facts: Facts, inst: Instruction) -> None:
    pointer = inst.args[1]
    if pointer.type.op == Op.TypePointer:
        pointee = pointer.type.args[0]
        if inst.op == Glsl.Frexp:
            _check_exponent(facts, inst, pointee)
        else:
            require(pointee is inst.type, inst, "{} must point to the result type", pointer)


def _interpolate(facts: Facts, inst: Instruction) -> None:
    pointer = inst.args[0]
    if facts.before_legalization and pointer.op == Op.Load:
        pointer = pointer.args[0]
    require_pointer(inst, pointer)
    if "SPV_AMD_gpu_shader_half_float" not in facts.extensions:
        floats = [inst, *inst.args[1:]]
        require(
            all(width(each.type) == 32 for each in floats), inst, "the floats must have 32 bits"
        )
    rule = "only a fragment shader interpolates"
    facts.bar_stages(inst, stages.all_but(stages.FRAGMENT), rule)
    type = pointer.type
    require(type.literals[0] == StorageClass.Input, inst, "{} must point to an Input", pointer)
    fits = not type.args or type.args[0] is inst.type
    require(fits, inst, "{} must point to the result type", pointer)


def _reserved(facts: Facts, inst: Instruction) -> None:
    raise Violation(inst, "this instruction is reserved")


def _select(facts: Facts, inst: Instruction) -> None:
    type, condition = inst.type, inst.args[0].type
    if has(type, POINTER):
        allowed = facts.variable_pointers or facts.addressing != AddressingModel.Logical
        require(allowed, inst, "selecting a pointer needs a VariablePointers capability")
    elif type.op in _HANDLES:
        rule = "selecting an image or a sampler needs the capability BindlessTextureNV"
        require(facts.has(Capability.BindlessTextureNV), inst, rule)
    elif type.op in (Op.TypeArray, Op.TypeMatrix, Op.TypeStruct):
        require_version(facts, inst, VERSION_1_4, "selecting a matrix, array or struct")
    else:
        require(has(type, traits.SCALAR | traits.VECTOR), inst, "{} cannot be selected", type)
    if has(condition, traits.VECTOR):
        rule = "the condition must have as many components as the result"
        require(may_equal(lanes(condition), lanes(type)), inst, rule)
    elif has(type, traits.VECTOR):
        require_version(facts, inst, VERSION_1_4, "selecting a vector by a scalar")


def _float_conversion(facts: Facts, inst: Instruction) -> None:
    rule = "the operand's component type must differ from the result's"
    require(component(inst.type) is not component(inst.args[0].type), inst, rule)
    if facts.vulkan:
        rule = "in Vulkan, nothing converts to a microscaling type @OpFConvert-12466"
        require(not has(inst.type, traits.HOLDS_MICROSCALING), inst, rule)


def _changing_kind(facts: Facts, inst: Instruction) -> None:
    if facts.shader and has(inst.type, traits.HOLDS_STORED_ONLY):
        raise Violation(
            inst, "without Int8, Int16 or Float16, a conversion can change only the width"
        )


def _integer_conversion(facts: Facts, inst: Instruction) -> None:
    _changing_kind(facts, inst)
    if facts.vulkan and facts.has_encoded_floats:
        rule = "in Vulkan, a microscaling type converts only to floats @OpConvertFToU-12465"
        for value in (inst, inst.args[0]):
            require(not has(value.type, traits.HOLDS_MICROSCALING), inst, rule)


def _dot(facts: Facts, inst: Instruction) -> None:
    if has(inst.type, traits.HOLDS_BFLOAT16):
        require_capability(facts, inst, Capability.BFloat16DotProductKHR, "a dot product of these")


def _expect(facts: Facts, inst: Instruction) -> None:
    require(not has(inst.type, traits.FLOAT), inst, "only integers and booleans can be expected")


_NEEDS_IEEE_FLOATS: Final = opcode_table(
    (1, [*CLASSES["GLSL.std.450"], *CLASSES["Derivative"], *CLASSES["Atomic"]]),
    (1, [*CLASSES["Relational_and_Logical"], Op.GroupNonUniformRotateKHR]),
    (1, span(Op.GroupNonUniformElect, Op.GroupNonUniformQuadSwap)),
    (1, [*span(Op.SNegate, Op.VectorTimesScalar), Op.FmaKHR, Op.MatrixTimesMatrix]),
    (0, [Op.Select, Op.GroupNonUniformFMax]),
)


def check_encoded_floats(facts: Facts, inst: Instruction) -> None:
    if _NEEDS_IEEE_FLOATS[inst.op]:
        barred = traits.HOLDS_BFLOAT16 | traits.HOLDS_FLOAT8
        barred |= (
            0 if has_property(inst.op, GLSL) and not facts.strict else traits.HOLDS_MICROSCALING
        )
        for value in [inst, *inst.args]:
            rule = "this instruction takes only IEEE 754 floats, not {}"
            require(not has(value.type, barred), inst, rule, value.type)


def _bitcast(facts: Facts, inst: Instruction) -> None:
    target, source = inst.type, inst.args[0].type
    _changing_kind(facts, inst)
    for type in (target, source):
        numeric = has(type, traits.NUMBER) and not has(type, traits.MATRIX)
        require(numeric or has(type, POINTER), inst, "{} is not a number, vector or pointer", type)
    if has(target, POINTER) != has(source, POINTER):
        other = source if has(target, POINTER) else target
        takes_vectors = (
            facts.version >= VERSION_1_5 or "SPV_KHR_physical_storage_buffer" in facts.extensions
        )
        halves = takes_vectors and is_scalar_or_vector_of(other, INT) and width(other) == 32
        rule = "a pointer can be cast only to or from a pointer or an integer"
        require(halves or is_scalar_of(other, INT), inst, rule)
    elif not has(target, POINTER) and UNKNOWN not in (lanes(target), lanes(source)):
        same = lanes(target) * width(target) == lanes(source) * width(source)
        require(same, inst, "the operand and the result must have the same number of bits")


def _address_conversion(facts: Facts, inst: Instruction) -> None:
    pointer, number = inst.type, inst.args[0].type
    if inst.op == Op.ConvertPtrToU:
        pointer, number = number, pointer
        require(has(number, traits.UNSIGNED), inst, "the result must be an unsigned integer")
    if has(pointer, traits.VECTOR) and may_equal(lanes(pointer), lanes(number)):
        pointer, number = component(pointer), component(number)
    require(has(pointer, POINTER), inst, "{} is not a pointer type", pointer)
    require(is_scalar_of(number, INT), inst, "{} is not an integer type", number)
    require(facts.addressing != AddressingModel.Logical, inst, "logical pointers have no address")
    if facts.addressing == AddressingModel.PhysicalStorageBuffer64:
        rule = "only a PhysicalStorageBuffer pointer has an address"
        require(pointer.literals[0] == StorageClass.PhysicalStorageBuffer, inst, rule)
        require(
            not facts.vulkan or width(number) == 64,
            inst,
            "in Vulkan, an address has 64 bits @PhysicalStorageBuffer64-04710",
        )


def _generic_cast(facts: Facts, inst: Instruction) -> None:
    generic, specific = inst.args[0].type, inst.type
    if inst.op == Op.PtrCastToGeneric:
        generic, specific = specific, generic
    require(generic.literals[0] == StorageClass.Generic, inst, "{} must be Generic", generic)
    allowed = (StorageClass.Workgroup, StorageClass.CrossWorkgroup, StorageClass.Function)
    rule = "{} must be Workgroup, CrossWorkgroup or Function"
    storage = specific.literals[0]
    require(storage in allowed or storage == StorageClass.CodeSectionINTEL, inst, rule, specific)
    if inst.op == Op.GenericCastToPtrExplicit:
        require(storage == inst.literals[0], inst, "{} has another storage class", specific)
    if generic.args and specific.args:
        require(generic.args[0] is specific.args[0], inst, "both must point to the same type")


def _derivative(facts: Facts, inst: Instruction) -> None:
    takes_halves = "SPV_AMD_gpu_shader_half_float" in facts.extensions
    bits = width(inst.type)
    require(bits == 32 or (bits == 16 and takes_halves), inst, "the floats must have 32 bits")


def _integer_dot(facts: Facts, inst: Instruction) -> None:
    type = inst.args[0].type
    if has(type, traits.SCALAR):
        is_packed = width(type) == 32 and bool(inst.literals)
        require(is_packed, inst, "scalar operands must have 32 bits and a packed format")
        needed = Capability.DotProductInput4x8BitPacked
        require_capability(facts, inst, needed, "a dot product of packed operands")
    else:
        require(width(inst.type) >= width(type), inst, "the result is narrower than the operands")
        if lanes(type) != 4 or width(type) != 8 or not facts.has(Capability.DotProductInput4x8Bit):
            require_capability(facts, inst, Capability.DotProductInputAll, "such a dot product")
        is_signed = inst.op in (Op.SDot, Op.SDotAccSat)
        for arg in inst.args[int(inst.op in (Op.SUDot, Op.SUDotAccSat)) : 2]:
            require(is_signed or has(arg.type, traits.UNSIGNED), inst, "{} must be unsigned", arg)


def _bit_operation(facts: Facts, inst: Instruction) -> None:
    if facts.vulkan and not facts.options.allow_vulkan_32_bit_bitwise:
        require(
            width(inst.args[0].type) == 32,
            inst,
            "in Vulkan, the base must have 32 bits @RuntimeSpirv-None-10824",
        )


CHECKS: Final[dict[int, Check]] = by_opcode(
    (_product, [Op.VectorTimesMatrix, Op.MatrixTimesVector, Op.MatrixTimesMatrix, Op.OuterProduct]),
    (_scaled_matrix, [Op.MatrixTimesScalar]),
    (_transpose, [Op.Transpose]),
    (_square, [Glsl.Determinant, Glsl.MatrixInverse]),
    (_pair, [Op.IAddCarry, Op.ISubBorrow, Op.UMulExtended, Op.SMulExtended]),
    (_pair, [Glsl.ModfStruct, Glsl.FrexpStruct]),
    (_split_through_pointer, [Glsl.Modf, Glsl.Frexp]),
    (_interpolate, [Glsl.InterpolateAtCentroid, Glsl.InterpolateAtSample]),
    (_interpolate, [Glsl.InterpolateAtOffset]),
    (_reserved, [Glsl.IMix, Op.ImageSparseSampleProjImplicitLod]),
    (_reserved, [Op.ImageSparseSampleProjExplicitLod, Op.ImageSparseSampleProjDrefImplicitLod]),
    (_reserved, [Op.ImageSparseSampleProjDrefExplicitLod]),
    (_derivative, list(span(Op.DPdx, Op.FwidthCoarse))),
    (_integer_dot, list(span(Op.SDot, Op.SUDotAccSat))),
    (_select, [Op.Select]),
    (_float_conversion, [Op.FConvert]),
    (_integer_conversion, [Op.ConvertFToU, Op.ConvertFToS, Op.ConvertSToF, Op.ConvertUToF]),
    (_dot, [Op.Dot]),
    (_expect, [Op.ExpectKHR]),
    (_bitcast, [Op.Bitcast]),
    (_address_conversion, [Op.ConvertPtrToU, Op.ConvertUToPtr]),
    (_generic_cast, [Op.PtrCastToGeneric, Op.GenericCastToPtr, Op.GenericCastToPtrExplicit]),
    (_bit_operation, [Op.BitFieldInsert, Op.BitFieldSExtract, Op.BitFieldUExtract]),
    (_bit_operation, [Op.BitReverse, Op.BitCount]),
)

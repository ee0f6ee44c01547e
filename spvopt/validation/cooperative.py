"""Cooperative matrices and vectors, and the tensor layouts that address them."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import Function, Instruction
from spvopt.spec.enums import (
    Capability,
    ComponentType,
    CooperativeMatrixLayout,
    CooperativeMatrixReduce,
    CooperativeMatrixUse,
    Decoration,
    ExecutionMode,
    MemoryAccess,
    Scope,
    StorageClass,
    TensorAddressingOperands,
    TensorClampMode,
)
from spvopt.spec.layout import bits_of
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import CONVERSION
from spvopt.spec.properties import has as has_property
from spvopt.validation import traits
from spvopt.validation.facts import Check, Facts, Violation, by_opcode, require
from spvopt.validation.memory import READS, WRITES, check_accessible, check_memory_operand
from spvopt.validation.needs import has_any, require_capability
from spvopt.validation.signatures import Topic, pattern_of, require_operand_of
from spvopt.validation.traits import (
    COOPERATIVE,
    UNKNOWN,
    component,
    has,
    is_scalar_of,
    known_value,
    lanes,
    length_of,
    may_equal,
    width,
)
from spvopt.validation.types import require_integer_constant

_SIGNATURES: Final = """
CooperativeMatrixLoadKHR: pointer int.constant -> CooperativeMatrixKHR
CooperativeMatrixStoreKHR: pointer CooperativeMatrixKHR int.constant
CooperativeMatrixMulAddKHR:
  CooperativeMatrixKHR CooperativeMatrixKHR CooperativeMatrixKHR -> CooperativeMatrixKHR
CooperativeMatrixLoadNV: pointer int bool.constant -> CooperativeMatrixNV
CooperativeMatrixStoreNV: pointer CooperativeMatrixNV int bool.constant
CooperativeMatrixMulAddNV:
  CooperativeMatrixNV CooperativeMatrixNV CooperativeMatrixNV -> CooperativeMatrixNV
CooperativeMatrixLengthKHR CooperativeMatrixLengthNV: -> uint32
CooperativeMatrixConvertUseEXT: CooperativeMatrixKHR.width -> CooperativeMatrixKHR
CooperativeMatrixTransposeNV CooperativeMatrixReduceEXT:
  CooperativeMatrixKHR.component -> CooperativeMatrixKHR
CooperativeMatrixPerElementOpEXT: R -> CooperativeMatrixKHR
CooperativeMatrixGetCoordinateEXT: CooperativeMatrixKHR int32 -> int32x2
CooperativeMatrixLoadTensorNV: pointer R TensorLayoutNV -> CooperativeMatrixKHR
CooperativeMatrixStoreTensorNV: pointer CooperativeMatrixKHR TensorLayoutNV

CreateTensorLayoutNV: -> TensorLayoutNV
CreateTensorViewNV: -> TensorViewNV
TensorLayoutSetDimensionNV TensorLayoutSetStrideNV TensorLayoutSliceNV TensorLayoutSetBlockSizeNV
  TensorLayoutSetClampValueNV: R int32 ... -> TensorLayoutNV
TensorViewSetDimensionNV TensorViewSetStrideNV TensorViewSetClipNV: R int32 ... -> TensorViewNV

CooperativeVectorLoadNV: pointer int32/64 -> VectorIdEXT
CooperativeVectorStoreNV: pointer int32/64 VectorIdEXT
CooperativeVectorReduceSumAccumulateNV: pointer int32/64 VectorIdEXT
CooperativeVectorOuterProductAccumulateNV:
  pointer int32/64 VectorIdEXT VectorIdEXT int32.constant int32.constant int32
CooperativeVectorMatrixMulNV: any int32.constant pointer int32/64 int32.constant
  int32.constant int32.constant int32.constant bool.constant int32 -> VectorIdEXT
CooperativeVectorMatrixMulAddNV: any int32.constant pointer int32/64 int32.constant
  pointer int32/64 int32.constant int32.constant int32.constant int32.constant bool.constant int32
  -> VectorIdEXT

BitCastArrayQCOM: number16/32[N] -> number16/32[N]
ExtractSubArrayQCOM: number16/32[N] int -> number16/32[N]
CompositeConstructCoopMatQCOM: number[N] -> CooperativeMatrixKHR
CompositeExtractCoopMatQCOM: CooperativeMatrixKHR -> number[N]
"""

# The operands of a cooperative matrix type, after that of its components.
_SCOPE: Final = 1
_ROWS: Final = 2
_COLUMNS: Final = 3
_USE: Final = 4
_PARTS: Final = ("", "scope", "rows", "columns", "use")
_MAX_DIMENSIONS: Final = 5
_ARITHMETIC: Final = (
    Op.SNegate, Op.FNegate, Op.IAdd, Op.FAdd, Op.ISub, Op.FSub, Op.IMul, Op.FMul, Op.UDiv, Op.SDiv,
    Op.FDiv, Op.Bitcast,
)  # fmt: skip
_STORAGE: Final = (
    StorageClass.Workgroup, StorageClass.StorageBuffer, StorageClass.PhysicalStorageBuffer,
)  # fmt: skip
_STORES: Final = (
    Op.CooperativeMatrixStoreKHR, Op.CooperativeMatrixStoreNV, Op.CooperativeMatrixStoreTensorNV,
    Op.CooperativeVectorStoreNV,
)  # fmt: skip
_CHANGING_USE: Final = (
    Capability.CooperativeMatrixConversionsNV, Capability.CooperativeMatrixConversionsEXT,
)  # fmt: skip
_WITH_ID: Final = READS | WRITES


def _part(matrix: Instruction, part: int) -> int:
    return known_value(matrix.args[part]) if part < len(matrix.args) else UNKNOWN


def _require_same(inst: Instruction, first: Instruction, second: Instruction, *parts: int) -> None:
    for part in parts:
        if not may_equal(_part(first, part), _part(second, part)):
            raise Violation(inst, f"the matrices must have the same {_PARTS[part]}")


def check_matrix_type(facts: Facts, type: Instruction) -> None:
    element = type.args[0]
    require(is_scalar_of(element, traits.NUMBER), type, "{} is not a scalar number type", element)
    for arg in type.args[1:]:
        require_integer_constant(type, arg)
    for held, capability in (
        (traits.HOLDS_BFLOAT16, Capability.BFloat16CooperativeMatrixKHR),
        (traits.HOLDS_FLOAT8, Capability.Float8CooperativeMatrixEXT),
    ):
        if has(element, held):
            require_capability(facts, type, capability, "a cooperative matrix of these floats")
    scope = _part(type, _SCOPE)
    rule = "the scope must be Workgroup or Subgroup @Scope-12243"
    require(scope in (UNKNOWN, Scope.Workgroup, Scope.Subgroup), type, rule)
    if scope == Scope.Workgroup:
        for mode in facts.module.execution_modes:
            for size in mode.args[1:] if mode.literals[0] == ExecutionMode.LocalSizeId else []:
                rule = "the workgroup size {} must be defined before a matrix of that scope"
                require(size.serial < type.serial, type, rule, size)


def check_addressing_type(type: Instruction) -> None:
    """A tensor layout or a tensor view."""
    require_operand_of(type, type.args[0], "int32")
    count = known_value(type.args[0])
    rule = f"a tensor has from 1 to {_MAX_DIMENSIONS} dimensions"
    require(count == UNKNOWN or 1 <= count <= _MAX_DIMENSIONS, type, rule)
    if type.op == Op.TypeTensorLayoutNV:
        require_operand_of(type, type.args[1], "int32")
        mode = type.args[1]
        rule = "{} is not a TensorClampMode"
        require(known_value(mode) <= TensorClampMode.RepeatMirrored, type, rule, mode)
        return
    require_operand_of(type, type.args[1], "bool")
    for arg in type.args[2:]:
        require_operand_of(type, arg, "int32")
    order = sorted([known_value(arg) for arg in type.args[2:]])
    holds = may_equal(count, len(order)) and (UNKNOWN in order or order == list(range(len(order))))
    require(holds, type, "the last operands must be a permutation of the dimensions")


def check_elementwise(facts: Facts, inst: Instruction) -> bool:
    """For a result that is a cooperative matrix or an OpTypeVectorIdEXT.

    Returns whether that is all to check of the operands: spirv-val ignores their components' types.
    """
    converts = has_property(inst.op, CONVERSION)
    if inst.op not in _ARITHMETIC and not converts:
        return False
    result, types = inst.type, [arg.type for arg in inst.args]
    if any(type.op != result.op for type in types):
        rule = "the operands must be cooperative matrices of the result's kind"
        require(not has(result, COOPERATIVE), inst, rule)
        return False
    if not has(result, COOPERATIVE):
        unsized = any(lanes(type) == UNKNOWN for type in [result, *types])
        alike = inst.op != Op.Bitcast and all(lanes(type) == lanes(result) for type in types)
        return (unsized or alike) and not converts and not facts.strict
    if converts:
        _check_conversion(facts, inst)
        return False
    if inst.op in (Op.FMul, Op.IMul):
        rule = "only KHR cooperative matrices are multiplied component by component"
        require(result.op == Op.TypeCooperativeMatrixKHR, inst, rule)
    for type in types:
        _require_same(inst, result, type, _SCOPE, _ROWS, _COLUMNS, _USE)
    return not facts.strict


def _check_conversion(facts: Facts, inst: Instruction) -> None:
    result, source = inst.type, inst.args[0].type
    _require_same(inst, result, source, _SCOPE)
    transposes = inst.has(Decoration.CooperativeMatrixTransposeEXT)
    if transposes or inst.op == Op.CooperativeMatrixTransposeNV:
        swapped = may_equal(_part(result, _ROWS), _part(source, _COLUMNS))
        swapped = swapped and may_equal(_part(result, _COLUMNS), _part(source, _ROWS))
        require(
            swapped, inst, "the result's rows and columns must be the operand's columns and rows"
        )
    else:
        _require_same(inst, result, source, _ROWS, _COLUMNS)
    accumulator = CooperativeMatrixUse.MatrixAccumulatorKHR
    before, after = _part(source, _USE), _part(result, _USE)
    from_accumulator = may_equal(before, accumulator) and after < accumulator
    to_accumulator = may_equal(after, accumulator) and before < accumulator
    changes = from_accumulator and has_any(facts, _CHANGING_USE)
    changes = changes or (to_accumulator and facts.has(Capability.CooperativeMatrixConversionsEXT))
    if transposes or inst.op == Op.CooperativeMatrixTransposeNV:
        require(from_accumulator, inst, "only an accumulator is transposed, and to an operand")
    elif inst.op == Op.CooperativeMatrixConvertUseEXT:
        changes = changes and result.args[_USE] is not source.args[_USE]
        require(changes, inst, "one of the two matrices must be an accumulator, and only one")
    elif not changes:
        _require_same(inst, result, source, _USE)


def _multiply(facts: Facts, inst: Instruction) -> None:
    a, b, c = [arg.type for arg in inst.args]
    for other in (a, b, c):
        _require_same(inst, inst.type, other, _SCOPE)
    for name, sizes in (
        ("M", [_part(a, _ROWS), _part(c, _ROWS), _part(inst.type, _ROWS)]),
        ("N", [_part(b, _COLUMNS), _part(c, _COLUMNS), _part(inst.type, _COLUMNS)]),
        ("K", [_part(a, _COLUMNS), _part(b, _ROWS)]),
    ):
        require(
            len(set(sizes) - {UNKNOWN}) < 2, inst, f"the matrices disagree about the size {name}"
        )
    for use, matrix in enumerate((a, b, c)):
        require(may_equal(_part(matrix, _USE), use), inst, "{} has another use", matrix)


def _reduce(facts: Facts, inst: Instruction) -> None:
    result, source, mask = inst.type, inst.args[0].type, inst.literals[0]
    _require_same(inst, result, source, _SCOPE)
    for matrix in (result, source):
        accumulates = may_equal(_part(matrix, _USE), CooperativeMatrixUse.MatrixAccumulatorKHR)
        require(accumulates, inst, "{} must be an accumulator", matrix)
    if mask == CooperativeMatrixReduce.Row:
        _require_same(inst, result, source, _ROWS)
    elif mask == CooperativeMatrixReduce.Column:
        _require_same(inst, result, source, _COLUMNS)
    elif mask == CooperativeMatrixReduce.CooperativeMatrixReduce2x2:
        for part in (_ROWS, _COLUMNS):
            half, whole = _part(result, part), _part(source, part)
            rule = "a 2x2 reduction halves the rows and the columns"
            require(UNKNOWN in (half, whole) or 2 * half == whole, inst, rule)
    else:
        both = CooperativeMatrixReduce.Row | CooperativeMatrixReduce.Column
        require(mask == both, inst, "a reduction is by Row, by Column, by both, or 2x2")


def _callback(inst: Instruction, function: Instruction) -> list[Instruction]:
    """Its return type, and then those of its parameters."""
    is_function = isinstance(function, Function) and function.args[0].op == Op.TypeFunction
    require(is_function, inst, "{} is not a function", function)
    return function.args[0].args


def _require_parameter(
    inst: Instruction, function: Instruction, type: Instruction, pattern: str
) -> None:
    problem = pattern_of(pattern).mismatch(inst, type)
    require(not problem, inst, f"a parameter of {{}} must {problem}", function)


def _per_element(facts: Facts, inst: Instruction) -> None:
    function, extras = inst.args[1], inst.args[2:]
    types, element = _callback(inst, function), component(inst.type)
    rule = "{} must take a row, a column, an element and each further operand"
    require(len(types) == 4 + len(extras), inst, rule, function)
    rule = "{} must take and return the matrix's component type"
    require(types[0] is types[3] is element, inst, rule, function)
    for type in types[1:3]:
        _require_parameter(inst, function, type, "int32")
    for extra, type in zip(extras, types[4:], strict=True):
        is_matrix = has(extra.type, COOPERATIVE)
        fits = extra.type is inst.type and type is element if is_matrix else extra.type is type
        require(fits, inst, "{} does not suit its parameter, or is another type of matrix", extra)


def _length(facts: Facts, inst: Instruction) -> None:
    type = inst.args[0]
    is_khr = inst.op == Op.CooperativeMatrixLengthKHR
    wanted = Op.TypeCooperativeMatrixKHR if is_khr else Op.TypeCooperativeMatrixNV
    require(type.op == wanted, inst, "{} is not a cooperative matrix type of this kind", type)


def _check_pointer(facts: Facts, inst: Instruction, pointer: Instruction) -> None:
    check_accessible(facts, inst, pointer)
    rule = "{} must point into Workgroup, StorageBuffer or PhysicalStorageBuffer @Pointer-08973"
    is_khr = inst.op in (Op.CooperativeMatrixLoadKHR, Op.CooperativeMatrixStoreKHR)
    require(
        pointer.type.literals[0] in _STORAGE or (is_khr and not facts.vulkan), inst, rule, pointer
    )


def _check_memory_operand(facts: Facts, inst: Instruction, next_arg: int) -> None:
    if inst.literals:
        direction = WRITES if inst.op in _STORES else READS
        check_memory_operand(facts, inst, inst.args[:1], direction, next_arg)


def _matrix_access(facts: Facts, inst: Instruction) -> None:
    pointer, first = inst.args[0], 2 if inst.op in _STORES else 1
    _check_pointer(facts, inst, pointer)
    for pointee in pointer.type.args:
        is_plain = traits.is_scalar_or_vector_of(pointee, traits.NUMBER)
        require(is_plain, inst, "{} must point to a scalar or a vector of numbers", pointer)
    if inst.op in (Op.CooperativeMatrixLoadKHR, Op.CooperativeMatrixStoreKHR):
        if len(inst.args) > first + 1:
            require_operand_of(inst, inst.args[first + 1], "int")
        else:
            strided = (CooperativeMatrixLayout.RowMajorKHR, CooperativeMatrixLayout.ColumnMajorKHR)
            require(
                known_value(inst.args[first]) not in strided, inst, "this layout needs a stride"
            )
    _check_memory_operand(facts, inst, first + 2)


def _tensor_access(facts: Facts, inst: Instruction) -> None:
    _check_pointer(facts, inst, inst.args[0])
    _check_memory_operand(facts, inst, 3)
    mask = inst.literals[2 if inst.literals[0] & MemoryAccess.Aligned else 1]
    bits = bits_of(mask)
    for bit, arg in zip(bits, inst.args[len(inst.args) - len(bits) :], strict=False):
        if bit == TensorAddressingOperands.TensorView:
            require_operand_of(inst, arg, "TensorViewNV")
        else:
            require(inst.op not in _STORES, inst, "a store decodes nothing")
            rule = "DecodeVectorFunc needs a DecodeFunc too"
            require(mask & TensorAddressingOperands.DecodeFunc != 0, inst, rule)
            _check_decoder(inst, arg, bit == TensorAddressingOperands.DecodeVectorFunc)


def _check_decoder(inst: Instruction, function: Instruction, gives_vector: bool) -> None:
    types = _callback(inst, function)
    result = types[0]
    if gives_vector:
        is_vector = has(result, traits.VECTOR) and lanes(result) in (UNKNOWN, 2, 4, 8)
        require(is_vector, inst, "{} must return a vector of 2, 4 or 8", function)
        result = result.args[0]
    require(result is component(inst.type), inst, "{} must give the matrix's components", function)
    require(len(types) >= 4, inst, "{} must take a pointer and two coordinates", function)
    _require_parameter(inst, function, types[1], "pointer@PhysicalStorageBuffer")
    count = known_value(inst.args[2].type.args[0])
    for type in types[2:4]:
        _require_parameter(inst, function, type, f"any[{'N' if count == UNKNOWN else count}]")


def _per_dimension(facts: Facts, inst: Instruction) -> None:
    count = known_value(inst.type.args[0])
    wanted = count * (2 if inst.op == Op.TensorLayoutSliceNV else 1)
    rule = f"a tensor of {count} dimensions needs {wanted} values here"
    require(count == UNKNOWN or len(inst.args) - 1 == wanted, inst, rule)


def _check_array_pointer(facts: Facts, inst: Instruction, pointer: Instruction) -> None:
    _check_pointer(facts, inst, pointer)
    for pointee in pointer.type.args:
        holds = traits.is_array(pointee) and traits.is_scalar_or_vector_of(
            pointee.args[0], traits.NUMBER
        )
        require(holds, inst, "{} must point to an array of numbers or of vectors", pointer)


def _vector_access(facts: Facts, inst: Instruction) -> None:
    _check_array_pointer(facts, inst, inst.args[0])
    _check_memory_operand(facts, inst, 3 if inst.op in _STORES else 2)
    if inst.op == Op.CooperativeVectorOuterProductAccumulateNV:
        rule = "the two vectors must have the same component type"
        require(component(inst.args[2].type) is component(inst.args[3].type), inst, rule)


def _vector_product(facts: Facts, inst: Instruction) -> None:
    args = inst.args
    at = 8 if inst.op == Op.CooperativeVectorMatrixMulAddNV else 5
    rule = "M must be the size of the result"
    require(may_equal(known_value(args[at]), lanes(inst.type)), inst, rule)
    packed = (UNKNOWN, ComponentType.SignedInt8PackedNV, ComponentType.UnsignedInt8PackedNV)
    if known_value(args[1]) not in packed:
        require_operand_of(inst, args[0], "VectorIdEXT")
        rule = "K must be the size of the input"
        require(may_equal(known_value(args[at + 1]), lanes(args[0].type)), inst, rule)


def _recast_array(facts: Facts, inst: Instruction) -> None:
    result, source = inst.type, inst.args[0].type
    for type in (result, source):
        element = type.args[0]
        rule = "{} must hold 32-bit numbers or 16-bit floats"
        require(width(element) == 32 or has(element, traits.FLOAT), inst, rule, type)
    if inst.op == Op.ExtractSubArrayQCOM:
        require(result.args[0] is source.args[0], inst, "both arrays must have the same elements")
    elif UNKNOWN not in (length_of(result), length_of(source)):
        same = length_of(result) * width(result.args[0]) == length_of(source) * width(
            source.args[0]
        )
        require(same, inst, "the operand and the result must have the same number of bits")


def _matrix_as_array(facts: Facts, inst: Instruction) -> None:
    """Each invocation has one row, or one column of a B matrix: as it is, or packed in words."""
    matrix, array = inst.type, inst.args[0].type
    if inst.op == Op.CompositeExtractCoopMatQCOM:
        matrix, array = array, matrix
    use, element = _part(matrix, _USE), matrix.args[0]
    count = _part(matrix, _ROWS if use == CooperativeMatrixUse.MatrixBKHR else _COLUMNS)
    if use == UNKNOWN:
        return
    is_operand = use != CooperativeMatrixUse.MatrixAccumulatorKHR
    widths = (16, 32) if has(element, traits.FLOAT) else (8, 8) if is_operand else (32, 32)
    require(width(element) in widths, inst, "a matrix of this use cannot hold {}", element)
    if is_operand:
        rule = "each invocation must have 256 bits of the matrix"
        require(count == UNKNOWN or count * width(element) == 256, inst, rule)
    if array.args[0] is not element:
        rule = "the array must hold the matrix's components, or unsigned 32-bit words"
        require(traits.is_32_bit_scalar(array.args[0], traits.UNSIGNED), inst, rule)
        count = 8 if is_operand else count if count == UNKNOWN else count * width(element) // 32
    require(may_equal(length_of(array), count), inst, f"the array must have {count} elements")


_CHECKS: Final[dict[int, Check]] = by_opcode(
    (_matrix_access, [Op.CooperativeMatrixLoadKHR, Op.CooperativeMatrixStoreKHR]),
    (_matrix_access, [Op.CooperativeMatrixLoadNV, Op.CooperativeMatrixStoreNV]),
    (_tensor_access, [Op.CooperativeMatrixLoadTensorNV, Op.CooperativeMatrixStoreTensorNV]),
    (_multiply, [Op.CooperativeMatrixMulAddKHR, Op.CooperativeMatrixMulAddNV]),
    (_length, [Op.CooperativeMatrixLengthKHR, Op.CooperativeMatrixLengthNV]),
    (_check_conversion, [Op.CooperativeMatrixConvertUseEXT, Op.CooperativeMatrixTransposeNV]),
    (_reduce, [Op.CooperativeMatrixReduceEXT]),
    (_per_element, [Op.CooperativeMatrixPerElementOpEXT]),
    (_per_dimension, [Op.TensorLayoutSetDimensionNV, Op.TensorLayoutSetStrideNV]),
    (_per_dimension, [Op.TensorLayoutSliceNV, Op.TensorLayoutSetBlockSizeNV]),
    (_per_dimension, [Op.TensorViewSetDimensionNV, Op.TensorViewSetStrideNV]),
    (_vector_access, [Op.CooperativeVectorLoadNV, Op.CooperativeVectorStoreNV]),
    (_vector_access, [Op.CooperativeVectorOuterProductAccumulateNV]),
    (_vector_access, [Op.CooperativeVectorReduceSumAccumulateNV]),
    (_vector_product, [Op.CooperativeVectorMatrixMulNV, Op.CooperativeVectorMatrixMulAddNV]),
    (_recast_array, [Op.BitCastArrayQCOM, Op.ExtractSubArrayQCOM]),
    (_matrix_as_array, [Op.CompositeConstructCoopMatQCOM, Op.CompositeExtractCoopMatQCOM]),
)
TOPIC: Final = Topic(_SIGNATURES, _CHECKS, [])

"""What kind of type something is, as bits in its `slot`, so that no question walks a type."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import Instruction
from spvopt.ir.operands import join_words
from spvopt.spec.opcodes import Op

# The components of a scalar, vector or matrix.
BOOL: Final = 1
SIGNED: Final = 2
UNSIGNED: Final = 4
FLOAT: Final = 8
INT: Final = SIGNED | UNSIGNED
NUMBER: Final = INT | FLOAT
COMPONENT: Final = BOOL | NUMBER
# Its shape.
SCALAR: Final = 1 << 4
VECTOR: Final = 1 << 5
MATRIX: Final = 1 << 6
COOPERATIVE: Final = 1 << 7
POINTER: Final = 1 << 8
SIZED_BY_ID: Final = 1 << 37  # an OpTypeVectorIdEXT
# How a struct is decorated.
BLOCK: Final = 1 << 9
BUFFER_BLOCK: Final = 1 << 10
BUILT_INS: Final = 1 << 11
# What it is or holds at any depth, short of following a pointer.
HOLDS_BOOL: Final = 1 << 12
HOLDS_RUNTIME_ARRAY: Final = 1 << 13
HOLDS_BLOCK: Final = 1 << 14
HOLDS_OPAQUE: Final = 1 << 15
HOLDS_NO_NULL: Final = 1 << 16
HOLDS_COOPERATIVE: Final = 1 << 17
HOLDS_LAYOUT: Final = 1 << 18  # an Offset, ArrayStride or MatrixStride
# A narrow number that the capabilities allow in storage but not in arithmetic.
HOLDS_STORED_8: Final = 1 << 19
HOLDS_STORED_16: Final = 1 << 20
HOLDS_STORED_ONLY: Final = HOLDS_STORED_8 | HOLDS_STORED_16
# A logical pointer, by its storage class.
HOLDS_BUFFER_POINTER: Final = 1 << 21
HOLDS_WORKGROUP_POINTER: Final = 1 << 22
HOLDS_OTHER_POINTER: Final = 1 << 23
HOLDS_LOGICAL_POINTER: Final = HOLDS_BUFFER_POINTER | HOLDS_WORKGROUP_POINTER | HOLDS_OTHER_POINTER
HOLDS_NEW: Final = 1 << 24  # a type, an encoding or a storage class of a newer grammar
HOLDS_MATRIX: Final = 1 << 25
HOLDS_ADDRESS: Final = 1 << 26  # a PhysicalStorageBuffer pointer
HOLDS_LONG_VECTOR: Final = 1 << 27  # of more than four components
HOLDS_UNSIZED_VECTOR: Final = 1 << 28  # a specialization constant decides its size
HOLDS_INVARIANT: Final = 1 << 29
HOLDS_NON_DESCRIPTOR: Final = 1 << 30  # an opaque type that no descriptor heap can hold
# A float in another encoding than IEEE 754's.
HOLDS_BFLOAT16: Final = 1 << 31
HOLDS_FLOAT8: Final = 1 << 32
HOLDS_MICROSCALING: Final = 1 << 33
HOLDS_SUB_BYTE: Final = 1 << 34
HOLDS_SIZED_BY_ID: Final = 1 << 35
HOLDS_DESCRIPTOR: Final = 1 << 36
HOLDS: Final = (1 << 37) - HOLDS_BOOL

UNKNOWN: Final = -1
_MATRIX_LANES: Final = -2


def has(type: Instruction, traits: int) -> bool:
    """Whether it has any of them."""
    return type.slot & traits != 0


def is_scalar_of(type: Instruction, components: int) -> bool:
    return has(type, SCALAR) and has(type, components)


def is_scalar_or_vector_of(type: Instruction, components: int) -> bool:
    return has(type, SCALAR | VECTOR) and has(type, components)


def is_32_bit_scalar(type: Instruction, components: int) -> bool:
    return is_scalar_of(type, components) and width(type) == 32


def component(type: Instruction) -> Instruction:
    while has(type, VECTOR | MATRIX | COOPERATIVE):
        type = type.args[0]
    return type


def width(type: Instruction) -> int:
    """The bits in each component; 1 for a boolean."""
    return component(type).literals[0] if has(type, NUMBER) else 1


def lanes(type: Instruction) -> int:
    """1 for a scalar, and UNKNOWN where a specialization constant decides."""
    if type.op == Op.TypeVector:
        return type.literals[0]
    if type.op == Op.TypeVectorIdEXT:
        return known_value(type.args[1])
    return _MATRIX_LANES if has(type, COOPERATIVE) else 1


def may_equal(first: int, second: int) -> bool:
    return first == second or UNKNOWN in (first, second)


def known_value(value: Instruction) -> int:
    """The bits of an integer constant that cannot be specialized; otherwise UNKNOWN."""
    if value.type.op == Op.TypeInt:
        if value.op == Op.Constant:
            return join_words(value.literals)
        if value.op == Op.ConstantNull:
            return 0
    return UNKNOWN


def is_power_of_two(number: int) -> bool:
    return number > 0 and number & (number - 1) == 0


def length_of(array: Instruction) -> int:
    """UNKNOWN for a runtime array, and where a specialization constant decides."""
    return known_value(array.args[1]) if array.op == Op.TypeArray else UNKNOWN


def is_negative(constant: Instruction) -> bool:
    """Of an integer OpConstant or OpSpecConstant."""
    return has(constant.type, SIGNED) and constant.literals[-1] >> 31 != 0


def is_array(type: Instruction) -> bool:
    return type.op in (Op.TypeArray, Op.TypeRuntimeArray)


def without_array(type: Instruction) -> Instruction:
    """The element of an array, such as an array of descriptors; any other type itself."""
    return type.args[0] if is_array(type) else type


def without_arrays(type: Instruction) -> Instruction:
    while is_array(type):
        type = type.args[0]
    return type

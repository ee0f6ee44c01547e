"""Questions about types, and the table that interns them."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import NOTHING, Instruction
from spvopt.ir.operands import join_words
from spvopt.spec.classes import is_type
from spvopt.spec.enums import StorageClass
from spvopt.spec.opcodes import Op

_HANDLES: Final = (
    Op.TypeImage, Op.TypeSampler, Op.TypeSampledImage, Op.TypeAccelerationStructureKHR,
    Op.TypeRayQueryKHR, Op.TypeHitObjectNV, Op.TypeHitObjectEXT, Op.TypeTensorARM,
)  # fmt: skip
_ADDRESSABLE: Final = (
    StorageClass.PhysicalStorageBuffer,
    StorageClass.CrossWorkgroup,
    StorageClass.Generic,
)

# The storage classes that no other invocation, no other stage and no host can see.
OWN_MEMORY: Final = (StorageClass.Function, StorageClass.Private)


def scalar_of(type: Instruction) -> Instruction:
    """The component type of a vector or matrix; any other type itself."""
    while type.op in (Op.TypeVector, Op.TypeMatrix):
        type = type.args[0]
    return type


def is_scalar(type: Instruction) -> bool:
    return type.op in (Op.TypeInt, Op.TypeFloat, Op.TypeBool)


def is_numeric(type: Instruction) -> bool:
    """Whether it is a scalar, vector or matrix of numbers or booleans."""
    return is_scalar(scalar_of(type))


def is_pointer(type: Instruction) -> bool:
    return type.op in (Op.TypePointer, Op.TypeUntypedPointerKHR)


def is_aggregate(type: Instruction) -> bool:
    return type.op in (Op.TypeStruct, Op.TypeArray)


def width_of(type: Instruction) -> int:
    """The bits in each component of a numeric type; 1 for a boolean."""
    scalar = scalar_of(type)
    return 1 if scalar.op == Op.TypeBool else scalar.literals[0]


def lanes_of(type: Instruction) -> int:
    """The components of a vector; 1 for any other type."""
    return type.literals[0] if type.op == Op.TypeVector else 1


def pointee_of(pointer_type: Instruction) -> Instruction:
    """NOTHING for an untyped pointer."""
    return pointer_type.args[0] if pointer_type.op == Op.TypePointer else NOTHING


def storage_of(pointer_type: Instruction) -> int:
    return pointer_type.literals[0]


def member_count(type: Instruction) -> int:
    """The members of a composite; -1 if it is none, or if the module does not fix their number."""
    if type.op in (Op.TypeVector, Op.TypeMatrix):
        return type.literals[0]
    if type.op == Op.TypeStruct:
        return len(type.args)
    if type.op == Op.TypeArray and type.args[1].op == Op.Constant:
        return join_words(type.args[1].literals)
    return -1


def member_type(type: Instruction, index: int) -> Instruction:
    return type.args[index if type.op == Op.TypeStruct else 0]


def type_at(type: Instruction, path: tuple[int, ...]) -> Instruction:
    for index in path:
        type = member_type(type, index)
    return type


def is_in_range(type: Instruction, path: tuple[int, ...]) -> bool:
    """Whether these indexes surely name a member, as an extract's must."""
    for index in path:
        if not 0 <= index < min(member_count(type), 1 << 32):
            return False
        type = member_type(type, index)
    return True


def nested_types(type: Instruction) -> list[Instruction]:
    """The type and every type inside it, each once. Pointers are not followed."""
    found = [type]
    seen = {type}
    for outer in found:
        if outer.op != Op.TypePointer:
            for inner in outer.args:
                if inner not in seen and is_type(inner.op):
                    seen.add(inner)
                    found.append(inner)
    return found


def is_unsigned(type: Instruction) -> bool:
    scalar = scalar_of(type)
    return scalar.op == Op.TypeInt and not scalar.literals[1]


def holds_handle(type: Instruction) -> bool:
    """Whether it is or contains a resource or a logical pointer, which no phi may have."""
    if is_numeric(type):
        return False
    for inner in nested_types(type):
        if is_pointer(inner):
            if storage_of(inner) not in _ADDRESSABLE:
                return True
        elif inner.op in _HANDLES:
            return True
    return False


class TypeTable:
    """Finds a module's types, and declares those that it lacks.

    Decorated types keep their identity: a request never returns one.
    """

    def __init__(self, declarations: list[Instruction]) -> None:
        self._declarations = declarations
        self._known: dict[tuple[object, ...], Instruction] = {}
        for inst in declarations:
            if is_type(inst.op) and (not inst.decorations or is_numeric(inst)):
                self._known.setdefault((inst.op, inst.literals, tuple(inst.args)), inst)

    def find(
        self, op: int, args: list[Instruction], literals: tuple[int, ...] = ()
    ) -> Instruction | None:
        return self._known.get((op, literals, tuple(args)))

    def get(self, op: int, args: list[Instruction], literals: tuple[int, ...] = ()) -> Instruction:
        type = self.find(op, args, literals)
        if type is None:
            type = self._known[op, literals, tuple(args)] = Instruction(op, NOTHING, args, literals)
            self._declarations.append(type)
        return type

    def void(self) -> Instruction:
        return self.get(Op.TypeVoid, [])

    def boolean(self) -> Instruction:
        return self.get(Op.TypeBool, [])

    def integer(self, width: int = 32, signed: bool = False) -> Instruction:
        return self.get(Op.TypeInt, [], (width, int(signed)))

    def floating(self, width: int = 32) -> Instruction:
        return self.get(Op.TypeFloat, [], (width,))

    def vector(self, component: Instruction, lanes: int) -> Instruction:
        """The component type itself for one lane."""
        return component if lanes == 1 else self.get(Op.TypeVector, [component], (lanes,))

    def pointer(self, storage: int, pointee: Instruction) -> Instruction:
        return self.get(Op.TypePointer, [pointee], (storage,))

    def function(self, result: Instruction, parameters: list[Instruction]) -> Instruction:
        return self.get(Op.TypeFunction, [result, *parameters])

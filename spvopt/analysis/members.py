"""Which struct members an instruction selects, and which types hold which."""

from __future__ import annotations

from spvopt.analysis.uses import users_in
from spvopt.hints import Final
from spvopt.ir.constants import scalar_value
from spvopt.ir.core import Instruction
from spvopt.ir.module import Module
from spvopt.ir.types import pointee_of
from spvopt.spec.classes import is_type, opcode_table
from spvopt.spec.opcodes import Op

# For each access chain, the position of its first index among the args.
_FIRST_INDEX: Final = opcode_table(
    (1, [Op.AccessChain, Op.InBoundsAccessChain]),
    (2, [Op.PtrAccessChain, Op.InBoundsPtrAccessChain]),
    (2, [Op.UntypedAccessChainKHR, Op.UntypedInBoundsAccessChainKHR]),
    (3, [Op.UntypedPtrAccessChainKHR, Op.UntypedInBoundsPtrAccessChainKHR]),
)


def is_any_chain(op: int) -> bool:
    """Whether it is an access chain of any kind, typed or not."""
    return _FIRST_INDEX[op] != 0


def operation_of(inst: Instruction) -> int:
    """Its opcode, or the one inside an OpSpecConstantOp."""
    return inst.literals[0] if inst.op == Op.SpecConstantOp else inst.op


def selected_members(inst: Instruction) -> list[tuple[Instruction, int, int]]:
    """The struct members on the path of an access chain, extract, insert or array length.

    Each is the struct, the member, and where the member's number stands: in the args of an access
    chain, or in the literals of the others.
    """
    op = operation_of(inst)
    first = _FIRST_INDEX[op]
    if first:
        path = [scalar_value(index) for index in inst.args[first:]]
    elif op in (Op.CompositeExtract, Op.CompositeInsert, Op.ArrayLength, Op.UntypedArrayLengthKHR):
        first = int(inst.op == Op.SpecConstantOp)
        path = list(inst.literals[first:])
    else:
        return []
    base = inst.args[int(op == Op.CompositeInsert)]
    type = base if is_type(base.op) else base.type
    if type.op == Op.TypePointer:
        type = pointee_of(type)
    found: list[tuple[Instruction, int, int]] = []
    for step, index in enumerate(path):
        if type.op == Op.TypeStruct:
            found.append((type, index, first + step))
            type = type.args[index]
        elif type.op in (Op.TypeArray, Op.TypeRuntimeArray, Op.TypeNodePayloadArrayAMDX):
            type = type.args[0]
        else:
            break
    return found


def types_holding(
    module: Module, types: list[Instruction], through_pointers: bool = False
) -> set[Instruction]:
    """These types, and all that have one of them inside at any depth."""
    found = set(types)
    if not types:
        return found
    containers = users_in([inst for inst in module.globals if is_type(inst.op)])
    pending = types.copy()
    while pending:
        for outer in containers.get(pending.pop(), []):
            if outer not in found and (through_pointers or outer.op != Op.TypePointer):
                found.add(outer)
                pending.append(outer)
    return found

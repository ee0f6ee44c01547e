"""Removing members from struct types, and adjusting all that counts members."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Final

from spvopt.analysis.uses import users_in
from spvopt.ir.annotations import for_member
from spvopt.ir.constants import scalar_value
from spvopt.ir.core import NOTHING, Annotation, Instruction, resolve
from spvopt.ir.debug import debug_instruction, debug_kind
from spvopt.ir.module import Module
from spvopt.ir.types import pointee_of, storage_of
from spvopt.spec.classes import is_type, opcode_table
from spvopt.spec.enums import StorageClass
from spvopt.spec.opcodes import Debug, Op

# For each access chain, the position of its first index among the args.
_FIRST_INDEX: Final = opcode_table(
    (1, [Op.AccessChain, Op.InBoundsAccessChain]),
    (2, [Op.PtrAccessChain, Op.InBoundsPtrAccessChain]),
    (2, [Op.UntypedAccessChainKHR, Op.UntypedInBoundsAccessChainKHR]),
    (3, [Op.UntypedPtrAccessChainKHR, Op.UntypedInBoundsPtrAccessChainKHR]),
)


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


def remove_members(module: Module, doomed: Mapping[Instruction, Collection[int]]) -> None:
    """Remove these members from these structs of a settled module, which then needs settling.

        %S = OpTypeStruct %int %float               %S = OpTypeStruct %float
        %s = OpCompositeConstruct %S %i %f    =>    %s = OpCompositeConstruct %S %f
        %x = OpCompositeExtract %float %s 1         %x = OpCompositeExtract %float %s 0

    Nothing but an insert may select a doomed member, and no OpCopyLogical may pair it with one
    that stays. The other members keep their offsets.
    """
    numbers: dict[Instruction, list[int]] = {}  # each member's new number, or -1
    for struct, members in doomed.items():
        numbers[struct] = _new_numbers(len(struct.args), set(members))
    for inst in module.instructions():
        if inst.op in (Op.CompositeConstruct, Op.ConstantComposite, Op.SpecConstantComposite):
            if inst.type in numbers:
                inst.args = _survivors(inst.args, numbers[inst.type])
        else:
            for struct, member, at in selected_members(inst):
                if struct in numbers and numbers[struct][member] != member:
                    _select(module, inst, at, numbers[struct][member])
    if module.imports:
        _forget_debug_values(module, list(numbers))
    for struct, renumbered in numbers.items():
        struct.args = _survivors(struct.args, renumbered)
        struct.names = _renumber(struct.names, renumbered)
        struct.decorations = _renumber(struct.decorations, renumbered)


def _new_numbers(count: int, doomed: set[int]) -> list[int]:
    numbers = [-1] * count
    for number, member in enumerate([m for m in range(count) if m not in doomed]):
        numbers[member] = number
    return numbers


def _survivors(members: list[Instruction], numbers: list[int]) -> list[Instruction]:
    return [member for index, member in enumerate(members) if numbers[index] >= 0]


def _select(module: Module, inst: Instruction, at: int, member: int) -> None:
    if member < 0:
        assert operation_of(inst) == Op.CompositeInsert, "a removed member is still read"
        inst.replace_with(inst.args[1])
    elif _FIRST_INDEX[operation_of(inst)]:
        inst.args[at] = module.constants.scalar(inst.args[at].type, member)
    else:
        inst.literals = (*inst.literals[:at], member, *inst.literals[at + 1 :])


def _renumber(annotations: list[Annotation], numbers: list[int]) -> list[Annotation]:
    kept: list[Annotation] = []
    for annotation in annotations:
        member = annotation.member
        if member < 0 or numbers[member] == member:
            kept.append(annotation)
        elif numbers[member] >= 0:
            kept.append(for_member(annotation, numbers[member]))
    return kept


def _forget_debug_values(module: Module, structs: list[Instruction]) -> None:
    """A debugger pairs the source's members with a value's by position, which no longer works."""
    containers = users_in([inst for inst in module.globals if is_type(inst.op)])
    reshaped = set(structs)
    pending = structs.copy()
    while pending:
        for outer in containers.get(pending.pop(), []):
            if outer not in reshaped:
                reshaped.add(outer)
                pending.append(outer)
    for function in module.functions:
        for block in function.blocks:
            if block.notes:
                block.notes = [n for n in block.notes if resolve(n.value).type not in reshaped]
    nowhere = NOTHING
    for inst in module.globals.copy():
        if debug_kind(inst) == Debug.GlobalVariable:
            for index, arg in enumerate(inst.args):
                # The description of a buffer goes by offsets, so it stays true.
                if arg.type in reshaped and not (arg.op == Op.Variable and _is_buffer(arg)):
                    if nowhere is NOTHING:
                        nowhere = module.add_global(debug_instruction(inst, Debug.InfoNone, []))
                    inst.args[index] = nowhere


def _is_buffer(variable: Instruction) -> bool:
    return storage_of(variable.type) not in (StorageClass.Private, StorageClass.Workgroup)

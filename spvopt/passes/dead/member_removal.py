"""Removing members from struct types, and adjusting all that counts members."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from spvopt.analysis.members import is_any_chain, operation_of, selected_members, types_holding
from spvopt.ir.annotations import for_member
from spvopt.ir.core import Annotation, Instruction, resolve
from spvopt.ir.debug_globals import detach_debug_globals
from spvopt.ir.module import Module
from spvopt.ir.types import storage_of
from spvopt.spec.enums import StorageClass
from spvopt.spec.opcodes import Op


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
    elif is_any_chain(operation_of(inst)):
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
    reshaped = types_holding(module, structs, through_pointers=True)
    for function in module.functions:
        for block in function.blocks:
            if block.notes:
                block.notes = [n for n in block.notes if resolve(n.value).type not in reshaped]
    # The description of a buffer goes by offsets, so it stays true.
    values = {inst for inst in module.globals if inst.type in reshaped and not _is_buffer(inst)}
    detach_debug_globals(module, values)


def _is_buffer(inst: Instruction) -> bool:
    local = (StorageClass.Private, StorageClass.Workgroup)
    return inst.op == Op.Variable and storage_of(inst.type) not in local

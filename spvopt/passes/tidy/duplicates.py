"""Merging repeated declarations."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.annotations import decoration_key, decorations_key
from spvopt.ir.constants import scalar_value
from spvopt.ir.core import Annotation, Instruction, resolve
from spvopt.ir.module import Module
from spvopt.passes.context import Context
from spvopt.spec.classes import is_type
from spvopt.spec.enums import Capability
from spvopt.spec.opcodes import Op

# Telling recursive types apart takes a round for each link of the longest chain of forward
# pointers. Past this, types merge only where their forward pointers are the very same.
_MAX_ROUNDS: Final = 32


def remove_duplicates(module: Module, context: Context) -> bool:
    """Merge repeated capabilities, extensions, imports, types and decorations.

    %A = OpTypeStruct %int
    %B = OpTypeStruct %int          =>    %A = OpTypeStruct %int
    %b = OpCopyLogical %B %a              %b = OpCopyObject %A %a
    """
    changed = False
    for section in (module.capabilities, module.extensions, module.imports):
        known: dict[tuple[object, ...], Instruction] = {}
        for inst in section:
            first = known.setdefault((inst.op, inst.literals, tuple(inst.args)), inst)
            if first is not inst:
                inst.replace_with(first)
                changed = True
    instructions = module.instructions()
    changed |= merge_types(module, set())
    for inst in instructions:
        if len(inst.decorations) > 1:
            changed |= drop_repeated_decorations(inst)
    return changed


def drop_repeated_decorations(target: Instruction) -> bool:
    """Keep the first of those that say the same. True if any went."""
    distinct: dict[tuple[int, ...], Annotation] = {}
    for decoration in sorted(target.decorations, key=lambda decoration: decoration.order):
        distinct.setdefault(decoration_key(decoration), decoration)
    if len(distinct) == len(target.decorations):
        return False
    target.decorations = list(distinct.values())
    return True


def merge_types(module: Module, named: set[Instruction]) -> bool:
    """Structs among `named` stay apart."""
    logical_copies = [inst for inst in module.instructions() if inst.op == Op.CopyLogical]
    types = [inst for inst in module.globals if is_type(inst.op)]
    types = [type for type in types if type.op != Op.TypeStruct or type not in named]
    if module.has_capability(Capability.LongCompositesINTEL):
        # The members of a long struct go on in the instructions after it.
        types = [t for t in types if t.op not in (Op.TypeStruct, Op.TypeStructContinuedINTEL)]
    # The arrays of an OpCopyLogical must name the same length, not just an equal one.
    leaders = _leaders(types, lengths_by_value=not logical_copies)
    merged = [type for type in types if leaders[type] is not type]
    for type in merged:
        type.replace_with(leaders[type])
    for copy in logical_copies:
        if resolve(copy.type) is resolve(copy.args[0].type):
            copy.op = Op.CopyObject
    # A pointer that takes over another's forward declaration may be defined before it.
    if any(t.op == Op.TypeForwardPointer and t.args[0].forward is not None for t in types):
        module.globals.sort(key=lambda inst: inst.op != Op.TypeForwardPointer)
    return bool(merged)


def _leaders(types: list[Instruction], lengths_by_value: bool) -> dict[Instruction, Instruction]:
    """For each type, the first that is equal to it.

    Types that are used before their definition are taken for equal until a round parts them.
    """
    leaders = dict.fromkeys(types, types[0]) if types else {}
    for _ in range(_MAX_ROUNDS):
        if not _refine(leaders, lengths_by_value):
            return leaders
    leaders = {type: type for type in types}
    _refine(leaders, lengths_by_value)
    return leaders


def _refine(leaders: dict[Instruction, Instruction], lengths_by_value: bool) -> bool:
    changed = False
    known: dict[tuple[object, ...], Instruction] = {}
    for type, old in leaders.items():
        args: list[object] = [leaders.get(arg, arg) for arg in type.args]
        if lengths_by_value and type.op == Op.TypeArray and type.args[1].op == Op.Constant:
            args[1] = scalar_value(type.args[1])
        key = (type.op, type.literals, decorations_key(type), *args)
        leaders[type] = known.setdefault(key, type)
        changed |= leaders[type] is not old
    return changed

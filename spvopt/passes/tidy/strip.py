"""Removing what does not affect execution."""

from __future__ import annotations

from spvopt.analysis.locations import is_variable
from spvopt.analysis.uses import users_in
from spvopt.hints import Final
from spvopt.ir.core import NO_ANNOTATIONS, NO_NOTES, Instruction, Location, resolve
from spvopt.ir.debug import is_debug_set, is_extended, is_non_semantic_set
from spvopt.ir.extensions import remove_extension
from spvopt.ir.module import Module
from spvopt.passes.context import Context
from spvopt.spec.classes import is_type
from spvopt.spec.enums import Decoration, StorageClass
from spvopt.spec.environments import VERSION_1_2, VERSION_1_4
from spvopt.spec.opcodes import Op

_REFLECTION: Final = (Decoration.CounterBuffer, Decoration.UserSemantic, Decoration.UserTypeGOOGLE)
_INTERNAL: Final = (StorageClass.Private, StorageClass.Workgroup)
_NON_SEMANTIC_INFO: Final = "SPV_KHR_non_semantic_info"
_DECORATE_STRING: Final = "SPV_GOOGLE_decorate_string"
_HLSL_FUNCTIONALITY: Final = "SPV_GOOGLE_hlsl_functionality1"


def strip_debug(module: Module, context: Context) -> bool:
    """Remove names, sources, lines and debug information. A string that is still used stays.

    OpName %x "x"
    OpLine %file 3 1              =>    %x = OpLoad %float %p
    %x = OpLoad %float %p
    """
    instructions = module.instructions()
    changed = _remove_sets(module, instructions, [i for i in module.imports if is_debug_set(i)])
    if changed and not any(is_non_semantic_set(i) and i.forward is None for i in module.imports):
        remove_extension(module, _NON_SEMANTIC_INFO)
        remove_extension(module, "SPV_KHR_relaxed_extended_instruction")
    named = _interface(module) if context.options.keep_interface_names else set()
    for inst in instructions:
        if inst.names and inst not in named:
            inst.names, changed = NO_ANNOTATIONS, True
        if inst.location is not None:
            inst.location, changed = None, True
    doomed = module.sources + module.processed
    doomed += [inst for inst in module.graphs if inst.op in (Op.Line, Op.NoLine)]
    wanted = _strings_in_use(instructions)
    for inst in doomed:
        if inst not in wanted:
            inst.remove()
            changed = True
    return changed


def _interface(module: Module) -> set[Instruction]:
    """What reflection shows: variables that the outside sees, their types, and constants to set."""
    found = {inst for inst in module.globals if inst.has(Decoration.SpecId)}
    pending = [i for i in module.globals if is_variable(i) and i.literals[0] not in _INTERNAL]
    while pending:
        inst = pending.pop()
        if inst not in found:
            found.add(inst)
            pending += [each for each in [inst.type, *inst.args] if is_type(each.op)]
    return found


def strip_non_semantic(module: Module, context: Context) -> bool:
    """Remove NonSemantic sets and reflection decorations, with the extensions that they need.

    OpExtension "SPV_GOOGLE_hlsl_functionality1"
    OpDecorateString %color UserSemantic "COLOR"    =>    OpDecorate %color Location 0
    OpDecorate %color Location 0
    """
    instructions = module.instructions()
    sets = [imported for imported in module.imports if is_non_semantic_set(imported)]
    changed = _remove_sets(module, instructions, sets)
    forms: set[int] = set()
    for inst in instructions:
        if inst.decorations and inst.forward is None:
            kept = [each for each in inst.decorations if each.kind not in _REFLECTION]
            forms.update(each.op for each in kept)
            if len(kept) != len(inst.decorations):
                inst.decorations = kept
                changed = True
    changed |= remove_extension(module, _NON_SEMANTIC_INFO)
    changed |= remove_extension(module, "SPV_GOOGLE_user_type")
    # These two also bring the opcodes for decorations with ids and strings.
    needs_ids = Op.DecorateId in forms and module.version < VERSION_1_2
    if not needs_ids and remove_extension(module, _HLSL_FUNCTIONALITY):
        changed = True
        if Op.DecorateString in forms and module.version < VERSION_1_4:
            module.add_extension(_DECORATE_STRING)
    if Op.DecorateString not in forms:
        changed |= remove_extension(module, _DECORATE_STRING)
    return changed


def _remove_sets(module: Module, instructions: list[Instruction], sets: list[Instruction]) -> bool:
    """Remove these imports, their instructions, and those of other sets that refer to them."""
    if not sets:
        return False
    users = users_in([inst for inst in instructions if is_extended(inst)])
    pending = sets.copy()
    while pending:
        inst = pending.pop()
        if inst.forward is None:
            inst.remove()
            pending += users.get(inst, [])
    stripped: dict[Location, Location] = {}
    for inst in instructions:
        _strip_location(inst, stripped)
    for function in module.functions:
        if function.definition is not None and _is_gone(function.definition.args[0]):
            function.definition = None
        for block in function.blocks:
            block.notes = [note for note in block.notes if not _is_gone(note.variable)] or NO_NOTES
    return True


def _is_gone(inst: Instruction) -> bool:
    return resolve(inst).op == Op.Nop


def _strip_location(inst: Instruction, stripped: dict[Location, Location]) -> None:
    old = inst.location
    if old is None:
        return
    if old not in stripped:
        no_line = old.debug_line is None or _is_gone(old.debug_line.args[0])
        no_scope = old.scope is None or _is_gone(old.scope)
        stripped[old] = Location(
            old.line,
            None if no_line else old.debug_line,
            None if no_scope else old.scope,
            None if no_scope else old.inlined_at,
        )
    inst.location = stripped[old]


def _strings_in_use(instructions: list[Instruction]) -> set[Instruction]:
    """Such as the format of a DebugPrintf."""
    strings: set[Instruction] = set()
    for inst in instructions:
        if inst.forward is None and inst.op not in (Op.Source, Op.Line):
            for arg in inst.args:
                if arg.op == Op.String:
                    strings.add(arg)
            for decoration in inst.decorations:
                strings.update(decoration.args)
    return strings

"""Keeping the names and debug information of variables true while the variables go."""

from __future__ import annotations

from spvopt.analysis.locals import Local
from spvopt.hints import Final
from spvopt.ir.annotations import name_of, set_name
from spvopt.ir.core import NO_NOTES, Block, Function, Instruction, Location, Note, block_of, resolve
from spvopt.ir.debug import debug_instruction, debug_kind, is_non_semantic
from spvopt.ir.module import Module
from spvopt.ir.types import is_aggregate, member_count, type_at
from spvopt.spec.opcodes import Debug
from spvopt.spec.strings import pack_string

# How the names of the temporaries of glslang and DXC start.
_TEMPORARIES: Final = [pack_string(name)[:2] for name in ("param", "param.var", "temp.var")]
_LONGEST_PREFIX: Final = 64
_MOST_NOTED_MEMBERS: Final = 64


def declarations_in(function: Function) -> dict[Instruction, list[Note]]:
    """For each variable, the notes that say which source variables live in it."""
    found: dict[Instruction, list[Note]] = {}
    for block in function.blocks:
        for note in block.notes:
            if note.declares:
                found.setdefault(resolve(note.value), []).append(note)
    return found


def follow_promoted(function: Function, promoted: list[Local], phis: list[Instruction]) -> None:
    """Note each value that a declared variable takes. The `slot` of a phi is its variable's."""
    declarations = declarations_in(function)
    if not declarations:
        return
    added: dict[Block, list[Note]] = {}

    def note(
        variable: Instruction, value: Instruction, block: Block, at: Instruction | None
    ) -> None:
        for d in declarations.get(variable, NO_NOTES):
            value_note = Note(False, d.variable, value, d.expression, d.indexes, d.location, at)
            added.setdefault(block, []).append(value_note)

    for phi in phis:
        note(promoted[phi.slot].variable, phi, block_of(phi), None)
    for local in promoted:
        if local.variable.args:
            note(local.variable, local.variable.args[0], function.blocks[0], None)
        for store in local.stores():
            note(local.variable, store.args[1], block_of(store), store)
    gone = {local.variable for local in promoted}
    for block in function.blocks:
        kept = [old for old in block.notes if not (old.declares and resolve(old.value) in gone)]
        block.notes = _in_order(block, kept + added.get(block, NO_NOTES))


def _in_order(block: Block, notes: list[Note]) -> list[Note]:
    if not notes:
        return NO_NOTES
    positions: dict[Instruction | None, int] = {i: at for at, i in enumerate(block.instructions())}
    return sorted(notes, key=lambda note: positions.get(note.before, -1))


def name_promoted(promoted: list[Local], phis: list[Instruction]) -> None:
    """Give each value the name of the first variable that held it."""
    for local in promoted:
        if _has_source_name(local.variable):
            for store in local.stores():
                local.variable.pass_names_to(resolve(store.args[1]))
    for phi in phis:
        if _has_source_name(promoted[phi.slot].variable):
            phi.names = promoted[phi.slot].variable.names


def _has_source_name(variable: Instruction) -> bool:
    return bool(variable.names) and variable.names[0].literals[:2] not in _TEMPORARIES


def follow_split(
    module: Module,
    function: Function,
    split: list[Local],
    parts: dict[Instruction, dict[int, Instruction]],
) -> None:
    """Name and declare each part of a split variable as that member of the source variable."""
    for local in split:
        if _has_source_name(local.variable):
            for index, part in parts[local.variable].items():
                member = name_of(local.type, index) or index
                set_name(part, f"{name_of(local.variable)[:_LONGEST_PREFIX]}_{member}")
    declarations = declarations_in(function)
    if not declarations:
        return
    added: dict[Block, list[Note]] = {}
    for local in split:
        for declaration in declarations.get(local.variable, NO_NOTES):
            _note_others(module, local, parts[local.variable], declaration, function, added)
    for block in function.blocks:
        notes: list[Note] = []
        for note in block.notes:
            members = parts.get(resolve(note.value)) if note.declares else None
            if members is None:
                notes.append(note)
                continue
            for index, part in members.items():
                path = [*note.indexes, module.constants.uint(index)]
                notes.append(
                    Note(
                        True, note.variable, part, note.expression, path, note.location, note.before
                    )
                )
        block.notes = (
            _in_order(block, notes + added[block]) if block in added else notes or NO_NOTES
        )


def _note_others(
    module: Module,
    local: Local,
    members: dict[int, Instruction],
    declared: Note,
    function: Function,
    added: dict[Block, list[Note]],
) -> None:
    """A member that no code reads has no part, so its value is noted at each whole store."""
    paths = _paths_without_part(local.type, members)
    writes: list[tuple[Instruction, Block, Instruction | None]] = [
        (initializer, function.blocks[0], None) for initializer in local.variable.args
    ]
    writes += [(s.args[1], block_of(s), s) for s in local.stores() if s.args[0] is local.variable]
    for value, block, store in writes:
        for path in paths:
            indexes = declared.indexes + [module.constants.uint(index) for index in path]
            note = Note(
                False, declared.variable, value, declared.expression, indexes, declared.location,
                store,
            )  # fmt: skip
            note.path = path
            note.narrow()
            added.setdefault(block, []).append(note)


def _paths_without_part(
    type: Instruction, members: dict[int, Instruction]
) -> list[tuple[int, ...]]:
    """To all that is no aggregate, as far as the limit allows."""
    count = min(member_count(type), _MOST_NOTED_MEMBERS)
    pending: list[tuple[int, ...]] = [(at,) for at in range(count) if at not in members]
    paths: list[tuple[int, ...]] = []
    for path in pending:
        inner = type_at(type, path)
        if is_aggregate(inner) and 0 < member_count(inner) <= _MOST_NOTED_MEMBERS - len(pending):
            pending += [(*path, at) for at in range(member_count(inner))]
        else:
            paths.append(path)
    return sorted(paths)


class GlobalDescriptions:
    """Turns the description of a global variable into that of a local one."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._expression: Instruction | None = None
        self._starts: dict[Block, Location | None] = {}  # each one's first location with a scope
        self._of_variable = {
            arg: inst
            for inst in module.globals
            if debug_kind(inst) == Debug.GlobalVariable
            for arg in inst.args[6:]
        }

    def follow(self, old: Instruction, function: Function, local: Instruction) -> None:
        described = self._of_variable.get(old)
        if described is None:
            return
        entry = function.blocks[0]
        if entry not in self._starts:
            scoped = [i.location for i in entry.instructions() if i.location and i.location.scope]
            self._starts[entry] = scoped[0] if scoped else None
        start = self._starts[entry]
        if start is None:
            return
        # A DebugLocalVariable has the same operands, less the linkage name and the variable.
        at = described.args.index(old)
        flags = described.args[at + 1 : at + 2] if is_non_semantic(described) else []
        args = described.args[1 : at - 1] + flags
        variable = debug_instruction(described, Debug.LocalVariable, args, described.literals[1:])
        if self._expression is None:
            self._expression = self._module.add_global(
                debug_instruction(described, Debug.Expression, [])
            )
        self._module.add_global(variable)
        entry.notes = entry.notes or []  # the empty list is shared
        entry.notes.insert(0, Note(True, variable, local, self._expression, [], start, None))

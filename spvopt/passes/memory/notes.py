"""Keeping debug information about variables true while the variables go."""

from __future__ import annotations

from spvopt.analysis.locals import Local
from spvopt.ir.core import NO_NOTES, Block, Function, Instruction, Location, Note, block_of, resolve
from spvopt.ir.debug import debug_instruction, debug_kind, is_non_semantic
from spvopt.ir.module import Module
from spvopt.spec.opcodes import Debug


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


def follow_split(
    module: Module, function: Function, parts: dict[Instruction, dict[int, Instruction]]
) -> None:
    """Declare each part of a split variable as that member of the source variable."""
    for block in function.blocks:
        if not block.notes:
            continue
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
        block.notes = notes or NO_NOTES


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

"""What memory is known to hold, along a walk in structured order.

Time is the position in that walk. A fact holds where its block dominates and nothing that may
overlap it has been written since; a loop's writes all count as made when the loop starts.
"""

from __future__ import annotations

from spvopt.analysis.effects import Effects
from spvopt.analysis.flow import back_edge_block, contains, flow_of, innermost_loop
from spvopt.analysis.locals import scan_locals
from spvopt.analysis.locations import ANYWHERE, MemoryLocation
from spvopt.analysis.memory import is_plain_access, kind_of
from spvopt.analysis.permissions import is_relaxed
from spvopt.hints import Final
from spvopt.ir.core import Block, Function, Instruction, resolve
from spvopt.ir.types import is_in_range, pointee_of
from spvopt.rules.rewriter import Rewriter
from spvopt.spec.effects import (
    ANY_MEMORY,
    COHERENT,
    EXTERNAL_MEMORY,
    INTERFACE_MEMORY,
    LOCAL_MEMORY,
    MAY_TERMINATE,
    MAY_WAIT,
    ORDERS,
    PRIVATE_MEMORY,
    READS,
    TIME_DEPENDENT,
    VISIBLE_MEMORY,
    VOLATILE,
    WORKGROUP_MEMORY,
    WRITES,
)
from spvopt.spec.enums import Decoration
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import ATOMIC, has

# Limits on looking back, which keep the walk linear.
_MOST_WRITES_SINCE: Final = 48
_MOST_WRITES_IN_LOOP: Final = 256
_MOST_UNREAD_STORES: Final = 24
_NEVER: Final = 1 << 30

_KINDS: Final = (LOCAL_MEMORY, PRIVATE_MEMORY, INTERFACE_MEMORY, WORKGROUP_MEMORY, EXTERNAL_MEMORY)
_CHANGES_MEMORY: Final = WRITES | ORDERS | COHERENT


class _Fact:
    def __init__(self, value: Instruction, block: Block, time: int, writes: int) -> None:
        self.value = value
        self.block = block
        self.time = time
        self.writes = writes  # how many of its region's writes it is known to have survived


class _UnreadStore:
    def __init__(self, store: Instruction, location: MemoryLocation, block: Block) -> None:
        self.store = store
        self.location = location
        self.start = block.index
        self.horizon = block.index  # every path from it passes any block walked at or after this


class MemoryTracker:
    def __init__(
        self, function: Function, effects: Effects, rewriter: Rewriter, in_block_only: bool
    ) -> None:
        self.effects = effects
        self.rewriter = rewriter
        self.in_block_only = in_block_only  # and only for locals
        self.order = flow_of(function).order
        self.unshared = {local.variable for local in scan_locals(function) if not local.escapes}
        self.block = function.blocks[0]
        self.time = 1
        self.locations: dict[Instruction, MemoryLocation] = {}
        self.facts: dict[tuple[int, ...], _Fact] = {}
        self.writes: dict[int, list[MemoryLocation]] = {}
        self.unread: list[_UnreadStore] = []
        # When memory last changed in ways that `writes` does not tell.
        self.all_lost = 0
        self.lost = dict.fromkeys(_KINDS, 0)  # by kind; unshared locals are not among them
        self.writers: list[Instruction] = []
        self.first_writer: list[int] = []  # for each block, and for the end
        self.changed = False
        for variable in function.variables:
            if variable.op == Op.Variable and variable.args and not in_block_only:
                self._learn(MemoryLocation(variable), variable.args[0])

    def enter(self, block: Block) -> None:
        self.block = block
        self.time += 1
        if self.in_block_only:
            self.all_lost = self.time
            self.unread = []
        elif back_edge_block(block) is not None:
            self._enter_loop(block)
        self.time += 1

    def leave(self, block: Block) -> None:
        for unread in self.unread:
            if not block.successors:
                unread.horizon = _NEVER
            for successor in block.successors:
                again = successor.index <= unread.start
                unread.horizon = max(unread.horizon, _NEVER if again else successor.index)

    def visit(self, inst: Instruction) -> Instruction:
        """Take in an instruction. Returns what can stand for it, and removes dead stores."""
        op = inst.op
        if op == Op.Load:
            return self._load(inst)
        if op == Op.Store:
            self._store(inst)
        else:
            effects = self.effects.of(inst, TIME_DEPENDENT | COHERENT)
            if effects:
                self._note_effects(inst, effects)
                self._note_reads(effects)
        return inst

    def _enter_loop(self, header: Block) -> None:
        if not self.first_writer:
            self._list_writers()
        merge = header.merge_block()
        start = self.first_writer[header.index]
        end = self.first_writer[merge.index] if merge is not None else _NEVER
        if end - start > _MOST_WRITES_IN_LOOP or not self.rewriter.module.is_structured():
            self.all_lost = self.time
            return
        for inst in self.writers[start:end]:
            self._note_effects(inst, self.effects.of(inst, _CHANGES_MEMORY))

    def _list_writers(self) -> None:
        for block in self.order:
            self.first_writer.append(len(self.writers))
            for inst in block.body:
                if self.effects.of(inst, _CHANGES_MEMORY):
                    self.writers.append(inst)
        self.first_writer.append(len(self.writers))

    def _location(self, pointer: Instruction) -> MemoryLocation:
        location = self.locations.get(pointer)
        if location is None:
            location = self.locations[pointer] = self.effects.memory.locate(pointer)
        return location

    def _region(self, location: MemoryLocation) -> int:
        return -location.root.serial - 8 if location.root in self.unshared else location.region

    def _is_tracked(self, access: Instruction, location: MemoryLocation, effects: int) -> bool:
        if self.in_block_only and location.root not in self.unshared:
            return False
        if location.region == ANYWHERE or effects & (VOLATILE | COHERENT):
            return False
        moved = access.type if access.op == Op.Load else access.args[1].type
        return moved is pointee_of(access.args[0].type)

    def _load(self, load: Instruction) -> Instruction:
        effects = self.effects.of(load, TIME_DEPENDENT | COHERENT | MAY_WAIT)
        if not effects & TIME_DEPENDENT:
            return load  # read-only, so value numbering has it
        location = self._location(load.args[0])
        if self._is_tracked(load, location, effects):
            known = self._recall(location.key(), location, effects)
            known = known or self._recall_from_whole(location, load.type, effects)
            if known is not None and not _loses_precision(known, load):
                return known
            self._learn(location, load)
        elif not is_plain_access(load):
            self._note_effects(load, effects)
            self.unread = []
        if self.unread:
            self.unread = [u for u in self.unread if not u.location.may_overlap(location)]
        return load

    def _store(self, store: Instruction) -> None:
        location, value = self._location(store.args[0]), store.args[1]
        effects = self.effects.of(store, TIME_DEPENDENT | COHERENT)
        if not self._is_tracked(store, location, effects):
            self._note_effects(store, effects)
            self.unread = []
            return
        if self._recall(location.key(), location, effects) is value:
            store.remove()
            self.changed = True
            return
        kept: list[_UnreadStore] = []
        for unread in self.unread:
            if unread.horizon <= self.block.index and location.covers(unread.location):
                unread.store.remove()
                self.changed = True
            elif unread.horizon < _NEVER:
                kept.append(unread)
        kept.append(_UnreadStore(store, location, self.block))
        self.unread = kept[-_MOST_UNREAD_STORES:]
        self._note_write(location)
        if not value.has(Decoration.FPRoundingMode):  # such a value may only be stored
            self._learn(location, value)

    def _note_write(self, location: MemoryLocation) -> None:
        if location.region == ANYWHERE:
            self._lose(ANY_MEMORY)
        else:
            self.writes.setdefault(self._region(location), []).append(location)

    def _note_effects(self, inst: Instruction, effects: int) -> None:
        """What it may write, and the writes of others that it may let in."""
        op = inst.op
        if effects & WRITES and (op in (Op.Store, Op.CopyMemory) or has(op, ATOMIC)):
            self._note_write(self.effects.memory.locate(resolve(inst.args[0])))
        else:
            self._lose(effects & WRITES)
        # Memory operands can make other accesses available or visible; a decoration cannot.
        has_operands = effects & COHERENT and (inst.literals or op == Op.FunctionCall)
        if effects & ORDERS or has_operands:
            self._lose(VISIBLE_MEMORY)

    def _note_reads(self, effects: int) -> None:
        """A store that it may read, or show to others, must stay."""
        seen = ANY_MEMORY if effects & (ORDERS | COHERENT | MAY_TERMINATE) else effects & READS
        self.unread = [
            unread
            for unread in self.unread
            if unread.location.root in self.unshared or not kind_of(unread.location.region) & seen
        ]

    def _lose(self, kinds: int) -> None:
        self.time += 1
        for kind in _KINDS:
            if kind & kinds:
                self.lost[kind] = self.time
        self.time += 1

    def _learn(self, location: MemoryLocation, value: Instruction) -> None:
        writes = self.writes.get(self._region(location))
        self.facts[location.key()] = _Fact(
            value, self.block, self.time, 0 if writes is None else len(writes)
        )

    def _recall(
        self, key: tuple[int, ...], location: MemoryLocation, effects: int
    ) -> Instruction | None:
        """The value under `key`, if nothing since has touched `location`, which lies within it."""
        fact = self.facts.get(key)
        if fact is None or fact.time <= self.all_lost or not fact.block.dominates(self.block):
            return None
        if location.root not in self.unshared:
            if fact.time <= self.lost[kind_of(location.region)]:
                return None
            # A loop that reads what others can write may be waiting for them, coherent or not.
            loop = innermost_loop(self.block)
            if effects & MAY_WAIT and loop is not None and not contains(loop, fact.block):
                return None
        writes = self.writes.get(self._region(location))
        if writes is not None:
            if len(writes) - fact.writes > _MOST_WRITES_SINCE:
                return None
            for at in range(fact.writes, len(writes)):
                if writes[at].may_overlap(location):
                    return None
            if len(key) == len(location.key()):
                fact.writes = len(writes)
        return resolve(fact.value)

    def _recall_from_whole(
        self, location: MemoryLocation, type: Instruction, effects: int
    ) -> Instruction | None:
        if self.in_block_only or not self.rewriter.permissions.can_compute(type):
            return None
        key = location.key()
        for end in range(len(key) - 2, 0, -2):
            if key[end]:
                break  # a variable index
            whole, path = self._recall(key[:end], location, effects), key[end + 1 :: 2]
            if (
                whole is not None
                and self.rewriter.permissions.can_compute(whole.type)
                and is_in_range(whole.type, path)
            ):
                return self.rewriter.make(Op.CompositeExtract, type, [whole], path)
        return None


def _loses_precision(known: Instruction, load: Instruction) -> bool:
    """A relaxed load may have rounded what memory holds in full."""
    return known.op == Op.Load and is_relaxed(known) and not is_relaxed(load)

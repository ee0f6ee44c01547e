"""What memory is known to hold, along a walk in structured order.

Time is the position in that walk. A fact holds where its block dominates and nothing that may
overlap it has been written since; a loop's writes all count as made when the loop starts.
"""

from __future__ import annotations

from spvopt.analysis.aliasing import ANYWHERE, Place
from spvopt.analysis.effects import EFFECTFUL, PARTIAL, READS, Effects
from spvopt.analysis.flow import back_edge_block, flow_of
from spvopt.analysis.locals import scan_locals
from spvopt.analysis.memory import ORDINARY, is_plain_access
from spvopt.analysis.permissions import is_relaxed
from spvopt.hints import Final
from spvopt.ir.constants import scalar_value
from spvopt.ir.core import Block, Function, Instruction, resolve
from spvopt.ir.types import is_in_range, is_pointer, pointee_of
from spvopt.rules.rewriter import Rewriter
from spvopt.spec.enums import Decoration, StorageClass
from spvopt.spec.opcodes import Op

# Limits on looking back, which keep the walk linear.
_MOST_WRITES_SINCE: Final = 48
_MOST_WRITES_IN_LOOP: Final = 256
_MOST_UNREAD_STORES: Final = 24
_NEVER: Final = 1 << 30


class _Fact:
    def __init__(self, value: Instruction, block: Block, time: int, writes: int) -> None:
        self.value = value
        self.block = block
        self.time = time
        self.writes = writes  # how many of its region's writes it is known to have survived


class _UnreadStore:
    def __init__(self, store: Instruction, place: Place, block: Block) -> None:
        self.store = store
        self.place = place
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
        self.places: dict[Instruction, Place] = {}
        self.facts: dict[tuple[int, ...], _Fact] = {}
        self.writes: dict[int, list[Place]] = {}
        self.unread: list[_UnreadStore] = []
        # When each kind of memory last changed in ways that `writes` does not tell.
        self.all_lost = 0
        self.shared_lost = 0  # all but unshared locals
        self.outside_lost = 0  # all that other invocations can reach
        self.writers: list[Instruction] = []
        self.first_writer: list[int] = []  # for each block, and for the end
        self.changed = False
        for variable in function.variables:
            if variable.op == Op.Variable and variable.args and not in_block_only:
                self._learn(Place(variable), variable.args[0])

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
        elif not Op.ConvertFToU <= op <= Op.BitCount:
            effect = self.effects.of(inst)
            if effect == EFFECTFUL:
                self._note_effect(inst)
            if effect <= READS and self.unread:
                self.unread = [u for u in self.unread if u.place.root in self.unshared]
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
            if inst.op == Op.Store and is_plain_access(inst):
                self._note_write(self._new_place(resolve(inst.args[0])))
            else:
                self._note_effect(inst)

    def _list_writers(self) -> None:
        for block in self.order:
            self.first_writer.append(len(self.writers))
            for inst in block.body:
                if Op.ConvertFToU <= inst.op <= Op.BitCount:
                    continue
                if (inst.op == Op.Load and not is_plain_access(inst)) or self.effects.of(
                    inst
                ) == EFFECTFUL:
                    self.writers.append(inst)
        self.first_writer.append(len(self.writers))

    def _place(self, pointer: Instruction) -> Place:
        place = self.places.get(pointer)
        if place is None:
            place = self.places[pointer] = self._new_place(pointer)
        return place

    def _new_place(self, pointer: Instruction) -> Place:
        place = Place(pointer)
        if self.effects.memory.may_be_anywhere(place.root):
            place.region = ANYWHERE
        return place

    def _region(self, place: Place) -> int:
        return -place.root.serial - 8 if place.root in self.unshared else place.region

    def _is_tracked(self, access: Instruction, place: Place) -> bool:
        if self.in_block_only and place.root not in self.unshared:
            return False
        if place.region == ANYWHERE or not is_plain_access(access):
            return False
        moved = access.type if access.op == Op.Load else access.args[1].type
        pointer = access.args[0]
        return (
            moved is pointee_of(pointer.type) and self.effects.memory.behaviour(pointer) == ORDINARY
        )

    def _load(self, load: Instruction) -> Instruction:
        if self.effects.of(load) >= PARTIAL:
            return load  # read-only, so value numbering has it
        place = self._place(load.args[0])
        if self._is_tracked(load, place):
            known = self._recall(place.key, place) or self._recall_from_whole(place, load.type)
            if known is not None and not _loses_precision(known, load):
                return known
            self._learn(place, load)
        elif not is_plain_access(load):
            self._note_effect(load)
            self.unread = []
        if self.unread:
            self.unread = [u for u in self.unread if not u.place.may_overlap(place)]
        return load

    def _store(self, store: Instruction) -> None:
        place, value = self._place(store.args[0]), store.args[1]
        if not self._is_tracked(store, place):
            self._note_effect(store)
            self.unread = []
            return
        if self._recall(place.key, place) is value:
            store.remove()
            self.changed = True
            return
        kept: list[_UnreadStore] = []
        for unread in self.unread:
            if unread.horizon <= self.block.index and place.covers(unread.place):
                unread.store.remove()
                self.changed = True
            elif unread.horizon < _NEVER:
                kept.append(unread)
        kept.append(_UnreadStore(store, place, self.block))
        self.unread = kept[-_MOST_UNREAD_STORES:]
        self._note_write(place)
        if not value.has(Decoration.FPRoundingMode):  # such a value may only be stored
            self._learn(place, value)

    def _note_write(self, place: Place) -> None:
        if place.region == ANYWHERE:
            self.time += 1
            self.shared_lost = self.time
            self.time += 1
        else:
            self.writes.setdefault(self._region(place), []).append(place)

    def _note_effect(self, inst: Instruction) -> None:
        """It may write through its pointers and, unless known not to, let in others' writes."""
        op = inst.op
        self.time += 1
        for arg in inst.args:
            if is_pointer(arg.type):
                self._note_write(self._new_place(resolve(arg)))
        if _is_relaxed_atomic(inst) or (op == Op.Store and is_plain_access(inst)):
            pass
        elif Op.EmitVertex <= op <= Op.AtomicXor or op in (Op.ImageWrite, Op.Load, Op.Store):
            self.outside_lost = self.time
        else:
            self.shared_lost = self.time
        self.time += 1

    def _learn(self, place: Place, value: Instruction) -> None:
        writes = self.writes.get(self._region(place))
        self.facts[place.key] = _Fact(
            value, self.block, self.time, 0 if writes is None else len(writes)
        )

    def _recall(self, key: tuple[int, ...], place: Place) -> Instruction | None:
        """The value under `key`, if nothing since has touched `place`, which lies within it."""
        fact = self.facts.get(key)
        if fact is None or fact.time <= self.all_lost or not fact.block.dominates(self.block):
            return None
        if place.root not in self.unshared:
            own = place.region in (StorageClass.Function, StorageClass.Private)
            if fact.time <= self.shared_lost or (fact.time <= self.outside_lost and not own):
                return None
        writes = self.writes.get(self._region(place))
        if writes is not None:
            if len(writes) - fact.writes > _MOST_WRITES_SINCE:
                return None
            for at in range(fact.writes, len(writes)):
                if writes[at].may_overlap(place):
                    return None
            if len(key) == len(place.key):
                fact.writes = len(writes)
        return resolve(fact.value)

    def _recall_from_whole(self, place: Place, type: Instruction) -> Instruction | None:
        if self.in_block_only or not self.rewriter.permissions.can_compute(type):
            return None
        for depth in range(len(place.steps) - 1, -1, -1):
            if place.steps[depth] < 0:
                break
            whole = self._recall(place.key[: depth + 1], place)
            path = tuple(place.steps[depth:])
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


def _is_relaxed_atomic(inst: Instruction) -> bool:
    """One that orders no other access. A texel may be any buffer's memory, as its place says."""
    atomic = Op.AtomicLoad <= inst.op <= Op.AtomicXor and inst.op != Op.AtomicCompareExchange
    return atomic and inst.op != Op.AtomicCompareExchangeWeak and scalar_value(inst.args[2]) == 0

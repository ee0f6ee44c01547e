"""Which iterations of loops may touch the same memory."""

from __future__ import annotations

from math import gcd

from spvopt.analysis.aliasing import ANYWHERE, EXTERNAL, Place
from spvopt.analysis.counters import NEVER, Counters, Linear, solve
from spvopt.analysis.effects import BLOCK_BOUND, Effects
from spvopt.analysis.locals import path_of
from spvopt.analysis.loops import Loop
from spvopt.analysis.memory import ORDINARY, is_plain_access, is_variable, root_of
from spvopt.hints import Final
from spvopt.ir.accesses import accesses_of
from spvopt.ir.constants import scalar_value
from spvopt.ir.core import Instruction, block_of
from spvopt.ir.types import pointee_of, storage_of
from spvopt.spec.enums import Decoration, ImageOperands, MemoryAccess, StorageClass
from spvopt.spec.opcodes import Op

# The iteration of one access, as against that of another which touches the same memory.
EARLIER: Final = 1
SAME: Final = 2
LATER: Final = 4
ANY: Final = EARLIER | SAME | LATER

_SYNCHRONIZING: Final = (
    ImageOperands.MakeTexelAvailable
    | ImageOperands.MakeTexelVisible
    | ImageOperands.NonPrivateTexel
    | ImageOperands.VolatileTexel
)


class Touch:
    """A read or a write of memory that no other invocation sees before a barrier."""

    def __init__(self, inst: Instruction, pointer: Instruction | None, writes: bool) -> None:
        self.inst = inst
        self.writes = writes
        self.place = None if pointer is None else Place(pointer)  # None for a texel
        self.indexes = [] if pointer is None else path_of(pointer)[1]

    def may_conflict(self, other: Touch) -> bool:
        """Whether their order may matter, whatever their variable indexes are."""
        if not self.writes and not other.writes:
            return False
        mine, theirs = self.place, other.place
        if mine is None or theirs is None:
            place = mine or theirs
            return place is None or place.region in (EXTERNAL, ANYWHERE)
        root = mine.root
        if root is theirs.root and (not is_variable(root) or _descriptor_dimensions(root)):
            return True  # it may point elsewhere each time, or to the same buffer twice
        return mine.may_overlap(theirs)


def touches_of(instructions: list[Instruction], effects: Effects) -> list[Touch] | None:
    """None if any does more than compute, read and write: a barrier, an atomic, a call..."""
    found: list[Touch] = []
    for inst in instructions:
        op = inst.op
        if effects.of(inst) >= BLOCK_BOUND or op == Op.Nop:
            continue
        if op in (Op.Load, Op.Store):
            if not is_plain_access(inst) or effects.memory.behaviour(inst.args[0]) > ORDINARY:
                return None
            found.append(Touch(inst, inst.args[0], op == Op.Store))
        elif op == Op.CopyMemory:
            for at, access in enumerate(accesses_of(inst)):
                plain = not access.mask & ~(MemoryAccess.Aligned | MemoryAccess.Nontemporal)
                if not plain or effects.memory.behaviour(inst.args[at]) > ORDINARY:
                    return None
                found.append(Touch(inst, inst.args[at], at == 0))
        elif op in (Op.ImageRead, Op.ImageWrite) and _is_ordinary_texel(inst):
            found.append(Touch(inst, None, op == Op.ImageWrite))
        else:
            return None
    return found


def touches_in(loop: Loop, effects: Effects) -> list[Touch] | None:
    return touches_of([inst for block in loop.blocks for inst in block.body], effects)


def _is_ordinary_texel(inst: Instruction) -> bool:
    image = inst.args[0]
    if image.op != Op.Load or (inst.literals and inst.literals[0] & _SYNCHRONIZING):
        return False
    root = root_of(image.args[0])
    if not is_variable(root) or storage_of(root.type) != StorageClass.UniformConstant:
        return False
    return not root.has(Decoration.Coherent) and not root.has(Decoration.Volatile)


class Dependences:
    """Between touches in two loops that count their iterations alike, or twice in one loop."""

    def __init__(self, counters: Counters, first: Loop, second: Loop) -> None:
        self.counters = counters
        self.first = first
        self.second = second

    def directions(self, one: Touch, other: Touch) -> int:
        """When `one`, in the first loop, may conflict with `other`: EARLIER, SAME or LATER."""
        if not one.may_conflict(other):
            return 0
        if one.place is None or other.place is None or one.place.root is not other.place.root:
            return ANY
        root = one.place.root
        if not self._is_fixed(root):
            return ANY
        pairs = list(zip(one.indexes, other.indexes, strict=False))
        # Different elements of an array of descriptors may be one buffer.
        for mine, theirs in pairs[: _descriptor_dimensions(root)]:
            if not self._is_one_element(mine, theirs):
                return ANY
        last = self.counters.last_run_of(block_of(one.inst), self.first)
        other_last = self.counters.last_run_of(block_of(other.inst), self.second)
        found = ANY
        for mine, theirs in pairs:
            left, right = self.counters.form(mine), self.counters.form(theirs)
            if left.width == right.width:
                found &= self._where_equal(left, last, right, other_last)
            elif min(scalar_value(mine), scalar_value(theirs)) >= 0:
                found &= ANY if left.constant == right.constant else 0
        return found

    def _is_fixed(self, value: Instruction) -> bool:
        counters = self.counters
        return counters.is_invariant(value, self.first) and counters.is_invariant(
            value, self.second
        )

    def _is_one_element(self, mine: Instruction, theirs: Instruction) -> bool:
        left, right = self.counters.form(mine), self.counters.form(theirs)
        alike = left.keeps_pace_with(self.first.header, right, self.second.header)
        return alike and all(self._is_fixed(term) for term in left.terms)

    def _where_equal(self, left: Linear, last: int, right: Linear, other_last: int) -> int:
        """Solves  step * i + left = other_step * j + right  for the order of i and j."""
        step, other_step = left.step(self.first.header), right.step(self.second.header)
        left, right = left.start(self.first.header), right.start(self.second.header)
        gap, modulus = right.plus(left, -1), 1 << left.width
        # A term that varies is a separate unknown on each side, and so does not cancel.
        unknowns = list(gap.terms.values())
        for side in (left, right):
            unknowns += [factor for term, factor in side.terms.items() if not self._is_fixed(term)]
        divisor = gcd(gcd(step, other_step), modulus)
        for factor in unknowns:
            divisor = gcd(divisor, factor)
        if gap.constant % divisor:
            return 0
        if unknowns:
            return ANY
        if step != other_step:
            low = min(0, step * last) - max(0, other_step * other_last)
            high = max(0, step * last) - min(0, other_step * other_last)
            return ANY if (gap.constant - low) % modulus <= high - low else 0
        distance, period = solve(step, gap.constant, left.width)  # i - j
        assert distance != NEVER
        found = SAME if distance == 0 else 0
        if (distance or period) <= last:
            found |= LATER
        if period - distance <= other_last:
            found |= EARLIER
        return found


def _descriptor_dimensions(root: Instruction) -> int:
    count, type = 0, pointee_of(root.type)
    while type.op in (Op.TypeArray, Op.TypeRuntimeArray):
        count, type = count + 1, type.args[0]
    return count if type.has(Decoration.Block) or type.has(Decoration.BufferBlock) else 0

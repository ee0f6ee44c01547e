"""Which iterations of loops may touch the same memory."""

from __future__ import annotations

from math import gcd

from spvopt.analysis.effects import Effects
from spvopt.analysis.induction import NEVER, Induction, Linear, solve
from spvopt.analysis.locations import ANYWHERE, EXTERNAL, MemoryLocation
from spvopt.analysis.loops import Loop
from spvopt.hints import Final
from spvopt.ir.constants import scalar_value
from spvopt.ir.core import Instruction, block_of
from spvopt.spec.effects import (
    COHERENT,
    MAY_TERMINATE,
    ORDERS,
    READS_STATE,
    TIME_DEPENDENT,
    VOLATILE,
    WRITES_STATE,
)
from spvopt.spec.opcodes import Op

# The iteration of one access, as against that of another which accesses the same memory.
EARLIER: Final = 1
SAME: Final = 2
LATER: Final = 4
ANY: Final = EARLIER | SAME | LATER

# What keeps an instruction from changing places with others by their addresses alone.
_UNORDERABLE: Final = ORDERS | VOLATILE | COHERENT | MAY_TERMINATE | READS_STATE | WRITES_STATE


class MemoryAccess:
    """A read or a write of memory that no other invocation sees before a barrier."""

    def __init__(self, inst: Instruction, location: MemoryLocation | None, writes: bool) -> None:
        self.inst = inst
        self.location = location  # None for a texel
        self.writes = writes

    def may_conflict(self, other: MemoryAccess) -> bool:
        """Whether their order may matter, whatever their variable indexes are."""
        if not self.writes and not other.writes:
            return False
        mine, theirs = self.location, other.location
        if mine is None or theirs is None:
            location = mine or theirs
            return location is None or location.region in (EXTERNAL, ANYWHERE)
        return mine.may_overlap(theirs, same_iteration=False)


def accesses_among(instructions: list[Instruction], effects: Effects) -> list[MemoryAccess] | None:
    """None if any does more than compute, read and write: a barrier, an atomic, a call..."""
    found: list[MemoryAccess] = []
    for inst in instructions:
        op, own = inst.op, effects.of(inst, TIME_DEPENDENT | COHERENT)
        if not own or op == Op.Nop:
            continue
        if own & _UNORDERABLE:
            return None
        if op in (Op.Load, Op.Store, Op.CopyMemory):
            found.append(MemoryAccess(inst, effects.memory.locate(inst.args[0]), op != Op.Load))
            if op == Op.CopyMemory:
                found.append(MemoryAccess(inst, effects.memory.locate(inst.args[1]), False))
        elif op in (Op.ImageRead, Op.ImageWrite):
            found.append(MemoryAccess(inst, None, op == Op.ImageWrite))
        else:
            return None
    return found


def accesses_in(loop: Loop, effects: Effects) -> list[MemoryAccess] | None:
    return accesses_among([inst for block in loop.blocks for inst in block.body], effects)


class Dependences:
    """Between accesses in two loops that count their iterations alike, or twice in one loop."""

    def __init__(self, induction: Induction, first: Loop, second: Loop) -> None:
        self.induction = induction
        self.first = first
        self.second = second

    def directions(self, one: MemoryAccess, other: MemoryAccess) -> int:
        """When `one`, in the first loop, may conflict with `other`: EARLIER, SAME or LATER."""
        if not one.may_conflict(other):
            return 0
        here, there = one.location, other.location
        if here is None or there is None or here.root is not there.root:
            return ANY
        if not self._is_fixed(here.root):
            return ANY
        pairs = list(zip(here.indexes, there.indexes, strict=False))
        # Different elements of an array of descriptors may be one buffer.
        for mine, theirs in pairs[: here.descriptor_dimensions()]:
            if not self._is_one_element(mine, theirs):
                return ANY
        last = self.induction.last_run_of(block_of(one.inst), self.first)
        other_last = self.induction.last_run_of(block_of(other.inst), self.second)
        found = ANY
        for mine, theirs in pairs:
            left, right = self.induction.form(mine), self.induction.form(theirs)
            if left.width == right.width:
                found &= self._where_equal(left, last, right, other_last)
            elif min(scalar_value(mine), scalar_value(theirs)) >= 0:
                found &= ANY if left.constant == right.constant else 0
        return found

    def _is_fixed(self, value: Instruction) -> bool:
        induction = self.induction
        return induction.is_invariant(value, self.first) and induction.is_invariant(
            value, self.second
        )

    def _is_one_element(self, mine: Instruction, theirs: Instruction) -> bool:
        left, right = self.induction.form(mine), self.induction.form(theirs)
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

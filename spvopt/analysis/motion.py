"""Whether an instruction may run in another block. Every pass that moves code asks here."""

from __future__ import annotations

from spvopt.analysis.effects import Effects
from spvopt.analysis.flow import contains, flow_of
from spvopt.analysis.induction import induction_of
from spvopt.analysis.loops import Loop, can_repeat
from spvopt.analysis.uniformity import uniformity_of
from spvopt.hints import Final
from spvopt.ir.constants import scalar_value, splat_value
from spvopt.ir.core import Block, Function, Instruction
from spvopt.ir.types import OWN_MEMORY, storage_of, width_of
from spvopt.spec.effects import (
    CONVERGENT,
    MAY_BE_UNDEFINED,
    MAY_TERMINATE,
    MAY_WAIT,
    PINNED,
    TIME_DEPENDENT,
    VOLATILE,
    WRITES_EXTERNAL,
    WRITES_STATE,
    WRITES_WORKGROUP,
)
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import (
    BITWISE,
    LANEWISE,
    MAY_GIVE_POISON,
    MOVES_VALUES,
    NUMERIC,
    SHIFT,
    has,
)

# The ways in which a new place can differ from the old, each as the effects that rule it out.
REORDERED: Final = TIME_DEPENDENT | PINNED  # it passes other instructions
REGROUPED: Final = CONVERGENT  # other lanes run it together
SPECULATED: Final = MAY_BE_UNDEFINED  # it runs where it did not
# It runs only once all lanes have left a loop, in which some may be waiting for it.
DELAYED: Final = REGROUPED | MAY_WAIT | WRITES_WORKGROUP | WRITES_EXTERNAL

# To a block that runs it on no new path, and to any block where its operands are at hand.
MOVED: Final = REORDERED | REGROUPED
MOVED_ANYWHERE: Final = MOVED | SPECULATED

_MOST_TRACED: Final = 64


def may_move(inst: Instruction, change: int, effects: Effects) -> bool:
    return not effects.of(inst, change)


def may_move_all(block: Block, change: int, effects: Effects) -> bool:
    return all(may_move(inst, change, effects) for inst in block.body)


class Lockstep:
    """Where an instruction that compares neighbouring lanes still has the same neighbours."""

    def __init__(self, function: Function, effects: Effects) -> None:
        self._uniformity = uniformity_of(function, effects)
        # The blocks in which some lanes may stop or leave, counted up to each index.
        self._departures = [0]
        for block in flow_of(function).order:
            departs = any(effects.of(inst, MAY_TERMINATE | WRITES_STATE) for inst in block.body)
            departs |= not block.successors or _is_early_exit(block)
            self._departures.append(self._departures[-1] + departs)

    def holds(self, home: Block, target: Block) -> bool:
        """Whether all the lanes of `home` reach `target`, or none does."""
        if self._departures[target.index] > self._departures[home.index]:
            return False
        header = target.header
        while header is not None and header.index >= home.index:
            if self._uniformity.splits_lanes(header):
                return False
            header = header.header
        return True


def _is_early_exit(block: Block) -> bool:
    """A break or continue from inside an if, or a branch that has no construct of its own."""
    if block.merge is None and len(block.successors) > 1:
        return True
    header = block.header
    if header is None or header.is_loop_header():
        return False
    merge = header.merge_block()
    return any(to is not merge and not contains(header, to) for to in block.successors)


def runs_on_entry(loop: Block, function: Function, effects: Effects) -> set[Instruction]:
    """Instructions that run whenever a loop is entered: ahead of it, they are not speculated."""
    found: set[Instruction] = set()
    block = loop
    while True:
        for inst in block.body:
            if effects.of(inst, MAY_TERMINATE | VOLATILE):
                return found
            found.add(inst)
        found.add(block.terminator)
        following = block.successors[0] if len(block.successors) == 1 else None
        if len(block.successors) > 1 and can_repeat(loop):
            test = induction_of(function, effects).exit_test(Loop(flow_of(function), loop))
            if test is not None and test.block is block and test.trip_count > 0:
                following = test.way_on
        if following is None or len(following.predecessors) > 1 or following.loop is not loop:
            break
        block = following
    return found


def may_be_poison(value: Instruction) -> bool:
    """Whether it may come from a shift or the like that is out of range.

    A select can leave such a value unused, but arithmetic passes it on, and no branch may take it.
    """
    found, seen = [value], {value}
    for inst in found:
        if len(found) > _MOST_TRACED:
            return True
        if has(inst.op, MAY_GIVE_POISON) and not _is_in_range(inst):
            return True
        if inst.op in (Op.FunctionParameter, Op.FunctionCall) or _loads_own_value(inst):
            return True
        if inst.block is not None and has(inst.op, NUMERIC | MOVES_VALUES | LANEWISE):
            for arg in inst.args:
                if arg.block is not None and arg not in seen:
                    seen.add(arg)
                    found.append(arg)
    return False


def _loads_own_value(inst: Instruction) -> bool:
    return inst.op == Op.Load and storage_of(inst.args[0].type) in OWN_MEMORY


def _is_in_range(inst: Instruction) -> bool:
    if has(inst.op, SHIFT):
        amount = inst.args[1]
        if amount.op == Op.BitwiseAnd:
            amount = amount.args[1]
        return 0 <= splat_value(amount) < width_of(inst.type)
    if has(inst.op, BITWISE):
        offset, count = scalar_value(inst.args[-2]), scalar_value(inst.args[-1])
        return min(offset, count) >= 0 and offset + count <= width_of(inst.type)
    return False

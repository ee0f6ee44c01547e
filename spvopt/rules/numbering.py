"""Value numbering, for a walk that visits dominators first."""

from __future__ import annotations

from spvopt.analysis.effects import Effects, needs_derivatives
from spvopt.analysis.flow import contains, innermost_loop, stays_in_scope
from spvopt.analysis.motion import MOVED, MOVED_ANYWHERE, REGROUPED, may_move
from spvopt.hints import Final
from spvopt.ir.annotations import same_decorations
from spvopt.ir.core import Block, Instruction, block_of
from spvopt.ir.types import holds_handle, is_pointer
from spvopt.spec.classes import is_access_chain
from spvopt.spec.effects import MAY_TERMINATE, PINNED, TIME_DEPENDENT, VOLATILE
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import ADDRESS, COMMUTATIVE, IMAGE_ACCESS, has

# How far an earlier equal value may be from a later one.
SAME_BLOCK: Final = 1
DOMINATING: Final = 2
# Or anywhere, if it can move to where it dominates both: at no cost, or at any.
HOIST_FREE: Final = 3
HOIST_ANY: Final = 4

_MOST_CLIMB: Final = 48  # further up, the value would tie down a register for too long


class Numbering:
    def __init__(self, effects: Effects, reach: int, only_loads: bool = False) -> None:
        self._effects = effects
        self._reach = reach
        self._only_loads = only_loads
        self._known: dict[object, Instruction] = {}
        self._may_stop: set[Block] = set()
        self.hoisted_from: dict[Block, None] = {}

    def find(self, inst: Instruction, block: Block) -> Instruction:
        """An equal value that is available in `block`, or else `inst`, which is remembered."""
        op = inst.op
        effects = self._effects.of(inst, TIME_DEPENDENT)
        if effects & (MAY_TERMINATE | VOLATILE):
            self._may_stop.add(block)
        if effects or (self._only_loads and op != Op.Load and not is_access_chain(op)):
            return inst
        key = _key(inst)
        earlier = self._known.get(key)
        if earlier is not None and earlier.forward is None and same_decorations(earlier, inst):
            if earlier.block is block or self._reaches(earlier, block):
                return earlier
        self._known[key] = inst
        return inst

    def _reaches(self, earlier: Instruction, block: Block) -> bool:
        home = block_of(earlier)
        if self._reach < DOMINATING or self._effects.of(earlier, PINNED):
            return False
        if not home.dominates(block):
            return self._reach >= HOIST_FREE and self._hoist(earlier, block)
        if not stays_in_scope(home, block) and _is_reference(earlier.type):
            return False
        if may_move(earlier, REGROUPED, self._effects):
            return True
        # Lanes that agreed on a descriptor still do when fewer of them go on.
        op = earlier.op
        is_access = op == Op.Load or has(op, ADDRESS | IMAGE_ACCESS)
        return is_access and not needs_derivatives(earlier) and stays_in_scope(home, block)

    def _hoist(self, earlier: Instruction, block: Block) -> bool:
        home = block_of(earlier)
        target = home.dominator
        for _ in range(_MOST_CLIMB):
            if target is None or target.dominates(block):
                break
            target = target.dominator
        if target is None or not target.dominates(block):
            return False
        if _is_reference(earlier.type) and not (
            stays_in_scope(target, home) and stays_in_scope(target, block)
        ):
            return False
        # A value from a phi that lost its other edges dominates less than it soon will.
        if not all(arg.block is None or arg.block.dominates(target) for arg in earlier.args):
            return False
        runs_anyway = self._always_reaches(target, home) and self._always_reaches(target, block)
        if not may_move(earlier, MOVED if runs_anyway else MOVED_ANYWHERE, self._effects):
            return False
        if not runs_anyway:
            if self._reach < HOIST_ANY and not _is_free(earlier.op):
                return False
            loop = innermost_loop(target)
            if loop is not None and not contains(loop, block):
                return False
        earlier.location = None
        target.append(earlier)
        self.hoisted_from[home] = None
        return True

    def _always_reaches(self, fork: Block, arm: Block) -> bool:
        """Whether it is one of two arms, and runs to its end once it is taken."""
        is_arm = len(arm.predecessors) == 1 and arm.predecessors[0] is fork
        return is_arm and len(fork.successors) == 2 and arm not in self._may_stop

    def finish(self) -> None:
        for block in self.hoisted_from:
            block.drop_moved()


def _is_reference(type: Instruction) -> bool:
    """A translator carries a value out of a construct in a variable, but none can hold these."""
    return is_pointer(type) or holds_handle(type)


def _is_free(op: int) -> bool:
    return is_access_chain(op) or op in (Op.Load, Op.CompositeExtract, Op.VectorShuffle, Op.Bitcast)


def _key(inst: Instruction) -> object:
    args = inst.args
    if has(inst.op, IMAGE_ACCESS) and args[0].op == Op.SampledImage:
        args = args[0].args + args[1:]  # each block has an OpSampledImage of its own
    if len(args) == 2 and not inst.literals:
        if args[0].serial > args[1].serial and has(inst.op, COMMUTATIVE):
            return (inst.op, inst.type, args[1], args[0])
        return (inst.op, inst.type, args[0], args[1])
    if len(args) == 1:
        return (inst.op, inst.type, args[0], inst.literals)
    return (inst.op, inst.type, tuple(args), inst.literals)

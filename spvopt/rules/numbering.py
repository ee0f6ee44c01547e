"""Value numbering, for a walk that visits dominators first."""

from __future__ import annotations

from spvopt.analysis.effects import BLOCK_BOUND, PARTIAL, Effects
from spvopt.analysis.flow import contains
from spvopt.hints import Final
from spvopt.ir.annotations import same_decorations
from spvopt.ir.core import Block, Instruction, block_of
from spvopt.rules.patterns import COMMUTATIVE
from spvopt.spec.classes import is_access_chain
from spvopt.spec.opcodes import Op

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
        self.hoisted_from: dict[Block, None] = {}

    def find(self, inst: Instruction, block: Block) -> Instruction:
        """An equal value that is available in `block`, or else `inst`, which is remembered."""
        op = inst.op
        if self._only_loads and op != Op.Load and not is_access_chain(op):
            return inst
        effect = BLOCK_BOUND if op == Op.Phi else self._effects.of(inst)
        if effect < BLOCK_BOUND:
            return inst
        key = _key(inst)
        earlier = self._known.get(key)
        if earlier is not None and earlier.forward is None and same_decorations(earlier, inst):
            home = block_of(earlier)
            if home is block:
                return earlier
            if effect >= PARTIAL and self._reach >= DOMINATING:
                if home.dominates(block) or (
                    self._reach >= HOIST_FREE and self._hoist(earlier, block)
                ):
                    return earlier
        self._known[key] = inst
        return inst

    def _hoist(self, earlier: Instruction, block: Block) -> bool:
        home = block_of(earlier)
        target = home.dominator
        for _ in range(_MOST_CLIMB):
            if target is None or target.dominates(block):
                break
            target = target.dominator
        if target is None or not target.dominates(block):
            return False
        # A value from a phi that lost its other edges dominates less than it soon will.
        if not all(arg.block is None or arg.block.dominates(target) for arg in earlier.args):
            return False
        if not (_is_arm(target, home) and _is_arm(target, block)):
            if not self._effects.is_speculatable(earlier):
                return False
            if self._reach < HOIST_ANY and not _is_free(earlier.op):
                return False
            loop = target if target.is_loop_header() else target.loop
            if loop is not None and not contains(loop, block):
                return False
        earlier.location = None
        target.append(earlier)
        self.hoisted_from[home] = None
        return True

    def finish(self) -> None:
        for block in self.hoisted_from:
            block.drop_moved()


def _is_arm(fork: Block, block: Block) -> bool:
    """One of two arms always runs."""
    return (
        len(fork.successors) == 2 and len(block.predecessors) == 1 and block.predecessors[0] is fork
    )


def _is_free(op: int) -> bool:
    return is_access_chain(op) or op in (Op.Load, Op.CompositeExtract, Op.VectorShuffle, Op.Bitcast)


def _key(inst: Instruction) -> object:
    args = inst.args
    if len(args) == 2 and not inst.literals:
        if args[0].serial > args[1].serial and COMMUTATIVE[inst.op]:
            return (inst.op, inst.type, args[1], args[0])
        return (inst.op, inst.type, args[0], args[1])
    if len(args) == 1:
        return (inst.op, inst.type, args[0], inst.literals)
    return (inst.op, inst.type, tuple(args), inst.literals)

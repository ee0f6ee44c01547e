"""Moving branches that a loop does not change out of it."""

from __future__ import annotations

from spvopt.analysis.effects import Effects
from spvopt.analysis.induction import Induction
from spvopt.analysis.loops import Loop
from spvopt.analysis.motion import (
    MOVED,
    MOVED_ANYWHERE,
    REGROUPED,
    may_be_poison,
    may_move,
    may_move_all,
    runs_on_entry,
)
from spvopt.analysis.uniformity import uniformity_of
from spvopt.hints import Final
from spvopt.ir.clone import Cloner
from spvopt.ir.core import Block, Function, Instruction
from spvopt.ir.operands import switch_cases
from spvopt.ir.types import storage_of, width_of
from spvopt.passes.context import Context
from spvopt.passes.control.edges import jump
from spvopt.passes.loops.iterations import remove_loop
from spvopt.passes.loops.rewrites import Rewrite, rewrite_loops
from spvopt.spec.classes import is_any_constant
from spvopt.spec.enums import StorageClass
from spvopt.spec.opcodes import Op

_MOST_CONDITIONS: Final = 3  # of one loop, since each multiplies its copies
_MOST_GROWTH: Final = 2000  # instructions, for one condition
_LARGEST_SLICE: Final = 256
_UNSET_AT_FIRST: Final = (
    StorageClass.Function,
    StorageClass.Private,
    StorageClass.Workgroup,
    StorageClass.Output,
)


def unswitch_loops(function: Function, context: Context) -> bool:
    """while (...) { if (c) A else B }  ->  if (c) while (...) A else while (...) B

    Invocations that differ in `c` no longer run the loop together, so one that needs its
    neighbours is split only on a uniform condition.
    """

    def plan(loop: Loop, induction: Induction) -> Rewrite | None:
        effects, size = context.effects, loop.size()
        uniformity = uniformity_of(function, effects) if _needs_neighbours(loop, effects) else None
        certain = runs_on_entry(loop.header, function, effects)
        for block in loop.blocks:
            end = block.terminator
            if len(block.successors) < 2 or not block.reachable:
                continue
            if any(target.index <= block.index for target in block.successors):
                continue  # a loop keeps its back edge
            if not induction.is_invariant(end.args[0], loop):
                continue
            origins, ways = _origins(end.args[0]), _ways(end)
            if origins is None or ways is None or (len(ways) - 1) * size > _MOST_GROWTH:
                continue
            if _is_hoistable(origins, loop, certain, effects) and (
                uniformity is None or not uniformity.splits_lanes(block)
            ):
                return _Unswitching(loop, block, ways, origins)
        return None

    return rewrite_loops(function, context, plan, _MOST_CONDITIONS)


def _needs_neighbours(loop: Loop, effects: Effects) -> bool:
    """Whether it matters which invocations run it together."""
    return not all(may_move_all(block, REGROUPED, effects) for block in loop.blocks)


def _origins(condition: Instruction) -> list[Instruction] | None:
    """The condition and all that it is computed from."""
    found = {condition: None}
    pending = [condition]
    while pending:
        inst = pending.pop()
        for arg in inst.args if inst.block is not None else []:
            if arg not in found and not isinstance(arg, Block):
                found[arg] = None
                pending.append(arg)
        if len(found) > _LARGEST_SLICE:
            return None
    return list(found)


def _is_hoistable(
    origins: list[Instruction], loop: Loop, certain: set[Instruction], effects: Effects
) -> bool:
    """The branch will run even where the loop never got to it, so it must be safe and defined."""
    known = True
    for inst in origins:
        change = MOVED if inst in certain else MOVED_ANYWHERE
        if inst.op == Op.Undef or (loop.defines(inst) and not may_move(inst, change, effects)):
            return False
        if inst.op == Op.Load and storage_of(inst.args[0].type) in _UNSET_AT_FIRST:
            return False
        is_computed = inst.block is not None and effects.is_function_of_operands(inst)
        known &= is_computed or is_any_constant(inst.op)
    # A driver resolves a branch on constants at no cost.
    return not known and not may_be_poison(origins[0])


def _ways(branch: Instruction) -> dict[Instruction, int] | None:
    """For each target, a value of the condition or selector that leads there."""
    if branch.op == Op.BranchConditional:
        return {branch.args[1]: 1, branch.args[2]: 0}
    cases = switch_cases(branch)
    unlisted = min(set(range(len(cases) + 1)).difference(cases))
    if unlisted >> width_of(branch.args[0].type):
        return None
    return dict(zip(branch.args[1:], [unlisted, *cases], strict=True))


class _Unswitching(Rewrite):
    def __init__(
        self, loop: Loop, block: Block, ways: dict[Instruction, int], origins: list[Instruction]
    ) -> None:
        super().__init__(loop, (len(ways) - 1) * loop.size())
        self.branch = block.terminator
        self.targets = self.branch.args[1:]  # as `ways` names them: an exit gets a new block
        self.ways = ways
        self.origins = set(origins)
        # A boolean is known everywhere in a copy; a selector only to lead the same way.
        self.decided = [block]
        if self.branch.op == Op.BranchConditional:
            condition = self.branch.args[0]
            self.decided = [b for b in loop.blocks if condition in b.terminator.args[:1]]
            self.decided = [b for b in self.decided if b.terminator.op == Op.BranchConditional]

    def prepare(self, context: Context) -> None:
        entry, hoisted = self.loop.entry, Cloner()
        for inst in self.loop.instructions():
            if inst in self.origins or inst is self.branch:
                copy = hoisted.instruction(inst, entry)
                copy.args = [hoisted.get(arg) for arg in inst.args]
                if inst is not self.branch:
                    entry.append(copy)
        entry.terminator = hoisted.get(self.branch)

    def apply(self, function: Function, context: Context) -> list[Block]:
        loop, entry = self.loop, self.loop.entry
        condition, headers = entry.terminator.args[0], []
        starts = {target: function.new_block() for target in self.ways}
        for target, bits in self.ways.items():
            copy = Cloner()
            copy.copies[entry] = starts[target]
            function.blocks += copy.blocks([*loop.blocks, loop.merge])
            headers.append(copy.get_block(loop.header))
            jump(starts[target], headers[-1])
            for block in self.decided:
                known = context.module.constants.scalar(condition.type, bits)
                copy.get_block(block).terminator.args[0] = known
            for phi, old in self._leaving():
                phi.args += [copy.get(old), copy.get(loop.merge)]
        entry.terminator.args[1:] = [starts[target] for target in self.targets]
        entry.set_merge(Op.SelectionMerge, [self.after])
        loop.blocks.append(loop.merge)
        remove_loop(loop)
        return headers

    def _leaving(self) -> list[tuple[Instruction, Instruction]]:
        return [(phi, phi.args[0]) for phi in self.after.phis]

"""One walk that folds, rewrites, numbers values, forwards memory and follows known branches."""

from __future__ import annotations

from spvopt.analysis.flow import flow_of
from spvopt.analysis.uses import count_uses
from spvopt.hints import Final
from spvopt.ir.core import (
    Block,
    Function,
    Instruction,
    claim_scratch,
    release_scratch,
    resolve,
    resolve_args,
)
from spvopt.passes.context import Context
from spvopt.passes.control.branches import eliminate_dead_branches, only_target
from spvopt.passes.dead.orphans import remove_orphans, unused_in
from spvopt.passes.memory.forward import MemoryTracker
from spvopt.rules.images import fix_offset
from spvopt.rules.numbering import DOMINATING, HOIST_FREE, SAME_BLOCK, Numbering
from spvopt.rules.phis import only_value
from spvopt.rules.rewriter import Rewriter
from spvopt.spec.effects import COHERENT, VOLATILE
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import IMAGE_OPERANDS, has

_MOST_WALKS: Final = 16


def simplify_instructions(function: Function, context: Context) -> bool:
    """a*b + a*c  ->  a*(b+c), and so on until nothing simplifies. Control flow stays as it is."""
    spared = unused_in(function)
    for walks in range(_MOST_WALKS):
        if not _Walk(function, context, None, rules=True).run():
            return walks > 0
        remove_orphans(function, context.effects, spared)  # or they would make values look shared
    return True


def number_values_in_blocks(function: Function, context: Context) -> bool:
    return number_values(function, context, SAME_BLOCK)


def number_values(function: Function, context: Context, reach: int = DOMINATING) -> bool:
    """x = a + b; y = b + a  ->  y is x"""
    return _Walk(function, context, Numbering(context.effects, reach), rules=False).run()


def merge_uniform_loads(function: Function, context: Context) -> bool:
    numbering = Numbering(context.effects, HOIST_FREE, only_loads=True)
    return _Walk(function, context, numbering, rules=False).run()


def forward_within_blocks(function: Function, context: Context) -> bool:
    """x = a; ...; use(x)  ->  use(a), for a local within one block."""
    walk = _Walk(function, context, None, rules=False)
    walk.memory = MemoryTracker(function, context.effects, walk.rewriter, in_block_only=True)
    return walk.run()


def simplify_fully(function: Function, context: Context, reach: int) -> bool:
    """All of the above at once, so that each finding feeds the next."""
    walk = _Walk(function, context, Numbering(context.effects, reach), rules=True)
    walk.memory = MemoryTracker(function, context.effects, walk.rewriter, in_block_only=False)
    walk.follows_branches = True
    changed = walk.run()
    if changed:
        function.settle()
    if walk.swapped_targets:
        function.control_changed()
    return eliminate_dead_branches(function, context) or changed


class _Walk:
    def __init__(
        self, function: Function, context: Context, numbering: Numbering | None, rules: bool
    ) -> None:
        self.function = function
        self.effects = context.effects
        self.rewriter = Rewriter(context.module, context.permissions(function), numbering, rules)
        if rules:
            self.rewriter.sensitivity = context.sensitivity(function)
        self.memory: MemoryTracker | None = None
        # Whether to skip edges that cannot be taken, which the caller must then remove.
        self.follows_branches = False
        self.flow = flow_of(function)
        self.taken: list[Block | None] = [None] * len(self.flow.order)  # a block's only live target
        self.live = [False] * len(self.flow.order)
        self.branched_on: dict[Instruction, Block] = {}  # the last block to test each condition
        self.changed = self.swapped_targets = False

    def run(self) -> bool:
        rewriter, memory = self.rewriter, self.memory
        claim = count_uses(self.function) if rewriter.rules else claim_scratch()
        for block in self.flow.order:
            if not self._is_live(block):
                continue
            self.live[block.index] = True
            rewriter.block = block
            if rewriter.rules:
                rewriter.ranges.enter(block)
            if memory is not None:
                memory.enter(block)
            for phi in block.phis:
                self._phi(phi, block)
            self._body(block)
            resolve_args(block.terminator)
            if self.follows_branches:
                self._branch(block)
            if memory is not None:
                memory.leave(block)
        if rewriter.numbering is not None:
            rewriter.numbering.finish()
        release_scratch(claim)
        return self.changed or (memory is not None and memory.changed)

    def _is_live(self, block: Block) -> bool:
        if not self.follows_branches or not self.flow.reducible or block.index == 0:
            return block.reachable
        for source in block.predecessors:
            if source.index < block.index and self._may_take(source, block):
                return True
        return False

    def _may_take(self, source: Block, target: Block) -> bool:
        if source.index >= target.index:
            return source.reachable
        if not source.reachable or not self.live[source.index]:
            return False
        taken = self.taken[source.index]
        return taken is None or taken is target

    def _phi(self, phi: Instruction, block: Block) -> None:
        resolve_args(phi)
        rewriter = self.rewriter
        value = only_value(phi) if rewriter.rules else None
        if value is None and self.follows_branches and self.flow.reducible:
            value = self._only_live_value(phi, block)
        if value is None and rewriter.numbering is not None:
            value = rewriter.numbering.find(phi, block)
        if value is not None and value is not phi:
            self._replace(phi, value)

    def _only_live_value(self, phi: Instruction, block: Block) -> Instruction | None:
        value: Instruction | None = None
        for at in range(0, len(phi.args), 2):
            source = phi.args[at + 1]
            if (
                isinstance(source, Block)
                and self._may_take(source, block)
                and phi.args[at] is not phi
            ):
                if value is not None and value is not phi.args[at]:
                    return None
                value = phi.args[at]
        return value

    def _body(self, block: Block) -> None:
        rewriter, memory = self.rewriter, self.memory
        body = block.body
        block.body = []
        if rewriter.sensitivity is not None:
            rewriter.sensitivity.detached = body
        for inst in body:
            resolve_args(inst)
            op = inst.op
            if rewriter.rules:
                if op == Op.Store and inst.args[1].op == Op.Undef and self._may_vanish(inst):
                    inst.remove()
                    self.changed = True
                elif op == Op.Select and self.follows_branches:
                    self._use_known_condition(inst, block)
                elif has(op, IMAGE_OPERANDS) and fix_offset(inst):
                    self.changed = True
            if inst.forward is None:
                value = inst if op == Op.Store else rewriter.simplify(inst)
                if value is inst and memory is not None:
                    value = memory.visit(inst)
                if value is not inst:
                    self._replace(inst, value)
            block.body.append(inst)

    def _may_vanish(self, store: Instruction) -> bool:
        return not self.effects.of(store, VOLATILE | COHERENT)

    def _replace(self, inst: Instruction, value: Instruction) -> None:
        inst.replace_with(value)
        value.uses += inst.uses
        for arg in inst.args:
            arg.uses -= 1
        self.changed = True

    def _branch(self, block: Block) -> None:
        end = block.terminator
        if end.op == Op.BranchConditional:
            if end.args[0].op == Op.LogicalNot:
                end.become(
                    end.op,
                    [resolve(end.args[0].args[0]), end.args[2], end.args[1]],
                    end.literals[::-1],
                )
                self.changed = self.swapped_targets = True
            self._use_known_condition(end, block)
            if end.args[0].op != Op.Undef:
                self.branched_on[end.args[0]] = block
        self.taken[block.index] = only_target(block)

    def _use_known_condition(self, inst: Instruction, block: Block) -> None:
        """Inside an arm of `if (c)`, c is a constant."""
        fork = self.branched_on.get(inst.args[0])
        if (
            fork is None
            or len(fork.successors) != 2
            or inst.args[0].op in (Op.ConstantTrue, Op.ConstantFalse)
        ):
            return
        for arm in fork.successors:
            if len(arm.predecessors) == 1 and arm.dominates(block):
                inst.args[0] = self.rewriter.module.constants.boolean(
                    arm is fork.terminator.args[1]
                )
                self.changed = True
                return

"""Sweeping a function's dead instructions, branches and loops."""

from __future__ import annotations

from spvopt.analysis.flow import flow_of
from spvopt.analysis.locals import scan_locals
from spvopt.hints import cast
from spvopt.ir.core import (
    Block,
    Function,
    Instruction,
    block_of,
    claim_scratch,
    fresh_number,
    release_scratch,
)
from spvopt.passes.context import Context
from spvopt.passes.control.edges import jump
from spvopt.passes.control.unreachable import prune
from spvopt.spec.opcodes import Op


def sweep_function(function: Function, context: Context) -> bool:
    """Everything is dead until an effect needs it.

    A loop with no effect is taken to end, unless it may be waiting for another invocation.
    """
    changed = prune(context.module, function, edges_changed=False)
    while True:
        liveness = _Liveness(function, context)
        if not _sweep(function, context, liveness.mark()):
            return changed
        if not liveness.kept_waiting_loop:
            return True
        function.settle()  # the reads that made a loop seem to wait may be gone now
        changed = True


def _sweep(function: Function, context: Context, live: int) -> bool:
    changed = False
    skipped = False
    for block in function.blocks:
        merge = block.merge
        if merge is not None and merge.mark != live:
            jump(block, cast(Block, merge.args[0]))
            skipped = True
    for inst in function.variables:
        changed |= _remove_unless(inst, live)
    for block in function.blocks:
        for inst in block.phis:
            changed |= _remove_unless(inst, live)
        for inst in block.body:
            changed |= _remove_unless(inst, live)
    if skipped:
        for block in function.blocks:
            block.phis = [phi for phi in block.phis if phi.forward is None]
        prune(context.module, function)
    return changed or skipped


def _remove_unless(inst: Instruction, live: int) -> bool:
    if inst.mark == live:
        return False
    inst.remove()
    return True


class _Liveness:
    """Marks instructions, and the merge instructions of constructs that must stay."""

    def __init__(self, function: Function, context: Context) -> None:
        self.function = function
        self.effects = context.effects
        self.structured = context.module.is_structured()
        self.order = flow_of(function).order
        # A store to a local matters only once the local is read.
        self.stores: dict[Instruction, list[Instruction]] = {}
        private = [local for local in scan_locals(function) if not local.escapes]
        self.deferred = claim_scratch()
        for local in private:
            stores = self.stores[local.variable] = local.stores()
            for store in stores:
                store.mark = self.deferred
        self.live = fresh_number()
        self.kept_waiting_loop = False
        self.pending: list[Instruction] = []
        self.branches: dict[Block | None, list[Block]] = {}  # without a merge, by their header

    def mark(self) -> int:
        for block in self.function.blocks:
            for inst in block.body:
                if inst.mark != self.deferred and not self.effects.is_removable(inst):
                    self._need(inst)
            merge, op = block.merge_block(), block.terminator.op
            if not self.structured or (
                merge is not None and not merge.reachable and block.is_loop_header()
            ):
                self._need(block.terminator)
            elif op in (Op.BranchConditional, Op.Switch):
                if merge is None:
                    self.branches.setdefault(block.header, []).append(block)
            elif op not in (Op.Branch, Op.Unreachable):
                self._need(block.terminator)
        for block in self.branches.get(None, []):
            self._need(block.terminator)
        self._drain()
        for block in self.order:
            own = block.merge
            if own is not None and own.mark != self.live and block.is_loop_header():
                if self.effects.may_wait_in(self.function, block):
                    self.kept_waiting_loop = True
                    self._need(own)
                    self._drain()
        release_scratch(self.deferred)
        return self.live

    def _drain(self) -> None:
        while self.pending:
            self._propagate(self.pending.pop())

    def _need(self, inst: Instruction) -> None:
        if inst.mark != self.live:
            inst.mark = self.live
            self.pending.append(inst)

    def _propagate(self, inst: Instruction) -> None:
        op, block = inst.op, block_of(inst)
        if op in (Op.SelectionMerge, Op.LoopMerge):
            self._need_construct(block)
            return
        for arg in inst.args:
            if arg.block is not None:
                self._need(arg)
            elif op == Op.Phi and arg.op == Op.Label:
                self._need(cast(Block, arg).terminator)
        if op == Op.Variable:
            for store in self.stores.get(inst, []):
                self._need(store)
        if block.merge is not None and (inst is block.terminator or block.is_loop_header()):
            self._need(block.merge)
        if block.mark != self.live:
            block.mark = self.live
            if block.header is not None and block.header.merge is not None:
                self._need(block.header.merge)

    def _need_construct(self, header: Block) -> None:
        """A construct that stays keeps its condition, and every break and continue aimed at it."""
        self._need(header.terminator)
        for block in self.branches.get(header, []):
            self._need(block.terminator)
        assert header.merge is not None
        for target in header.merge.args:
            for source in cast(Block, target).predecessors:
                self._need(source.terminator)

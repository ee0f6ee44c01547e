"""Promoting local variables to SSA values."""

from __future__ import annotations

from spvopt.analysis.flow import flow_of
from spvopt.analysis.locals import Local, scan_locals
from spvopt.analysis.locations import MemoryLocation
from spvopt.hints import cast
from spvopt.ir.annotations import only
from spvopt.ir.core import (
    NOTHING,
    Block,
    Function,
    Instruction,
    block_of,
    claim_scratch,
    fresh_number,
    release_scratch,
    resolve,
)
from spvopt.ir.module import Module
from spvopt.ir.types import holds_handle
from spvopt.passes.context import Context
from spvopt.passes.memory.notes import follow_promoted, name_promoted
from spvopt.rules.phis import only_value
from spvopt.spec.enums import Decoration
from spvopt.spec.opcodes import Op


def promote_locals(function: Function, context: Context) -> bool:
    """var x; x = 1; if (c) x = 2; use(x)  ->  use(phi(1, 2))"""
    if not function.variables:
        return False
    flow_of(function)
    return promote(context.module, function, [v for v in scan_locals(function) if _is_whole(v)])


def promote_stored_once(function: Function, context: Context) -> bool:
    """A variable that is also read in parts stays, but its whole loads go."""
    flow_of(function)
    chosen = [local for local in scan_locals(function) if _is_stored_once(local)]
    changed = promote(context.module, function, [local for local in chosen if _is_whole(local)])
    for local in chosen:
        if not _is_whole(local):
            value = (local.variable.args or local.accesses[0].args[1:])[0]
            for access in local.accesses:
                if access.op == Op.Load and access.args[0] is local.variable:
                    access.replace_with(value)
                    changed = True
    return changed


def _is_whole(local: Local) -> bool:
    return (
        bool(local.accesses) and not local.escapes and all(len(c.args) == 1 for c in local.chains)
    )


def _is_stored_once(local: Local) -> bool:
    stores = local.stores()
    if local.escapes or not local.accesses or len(stores) + len(local.variable.args) != 1:
        return False
    return not stores or (
        _birthplace(local) is not None and not MemoryLocation(stores[0].args[0]).indexes
    )


def _birthplace(local: Local) -> Block | None:
    """The block of a store that comes before every other access, if there is one."""
    first = local.accesses[0]
    if first.op != Op.Store:
        return None
    block = block_of(first)
    for access in local.accesses:
        if access.block is not block and not block.dominates(block_of(access)):
            return None
    return block


def promote(module: Module, function: Function, candidates: list[Local]) -> bool:
    """Promote variables that are only loaded and stored whole."""
    while candidates:
        promotion = _Promotion(function, candidates)
        blocked = promotion.plan()
        if not blocked:
            promotion.commit(module)
            return True
        promotion.abandon()
        candidates = [local for local in candidates if local not in blocked]
    return False


class _Promotion:
    """Phis go on iterated dominance frontiers; one walk of the dominator tree then renames."""

    def __init__(self, function: Function, candidates: list[Local]) -> None:
        self.function = function
        self.candidates = candidates
        self.order = flow_of(function).order
        self.phis: list[list[Instruction]] = [[] for _ in self.order]  # `slot` is the candidate
        self.access = claim_scratch()  # marks their loads and stores; `slot` is the candidate
        self.needed = fresh_number()  # marks the values that loads depend on
        # What each holds before any store. An OpUndef is interned only if it is needed.
        self.initial: list[Instruction] = []
        for slot, local in enumerate(candidates):
            variable = local.variable
            self.initial.append(
                variable.args[0] if variable.args else Instruction(Op.Undef, local.type, [])
            )
            for access in local.accesses:
                access.mark = self.access
                access.slot = slot

    def plan(self) -> set[Local]:
        """Forward each load to its value. Returns the variables that would need an illegal phi."""
        self._place_phis()
        self._rename()
        all_phis = [phi for phis in self.phis for phi in phis]
        while _forward_trivial(all_phis):
            pass
        self._mark_needed()
        needed = self.needed
        blocked: set[Local] = set()
        for inst in all_phis:
            if inst.mark == needed and holds_handle(inst.type):
                blocked.add(self.candidates[inst.slot])
        for local, initial in zip(self.candidates, self.initial, strict=True):
            if (
                initial.mark == needed
                and not local.variable.args
                and _is_logical_pointer(local.type)
            ):
                blocked.add(local)
        self.phis = [[phi for phi in phis if phi.mark == needed] for phis in self.phis]
        return blocked

    def abandon(self) -> None:
        for local in self.candidates:
            for access in local.accesses:
                access.forward = None

    def commit(self, module: Module) -> None:
        for local, initial in zip(self.candidates, self.initial, strict=True):
            if not local.variable.args:
                initial.forward = (
                    module.constants.undef(local.type) if initial.mark == self.needed else NOTHING
                )
        for block, phis in zip(self.order, self.phis, strict=True):
            for phi in phis:
                variable = self.candidates[phi.slot].variable
                phi.decorations = only(variable.decorations, Decoration.RelaxedPrecision)
                block.phis.append(phi)
        placed = [phi for phis in self.phis for phi in phis]
        name_promoted(self.candidates, placed)
        follow_promoted(self.function, self.candidates, placed)
        release_scratch(self.access)
        for local in self.candidates:
            local.variable.remove()
            for chain in local.chains:
                chain.remove()
            for access in local.accesses:
                if access.op == Op.Store:
                    access.remove()
                else:
                    access.replace_with(resolve(access))

    def _place_phis(self) -> None:
        frontiers = _dominance_frontiers(self.order)
        has_phi = [-1] * len(self.order)
        for slot, local in enumerate(self.candidates):
            birthplace = _birthplace(local)
            pending = [block_of(store) for store in local.stores()]
            while pending:
                source = pending.pop()
                if not source.reachable:
                    continue
                for join in frontiers[source.index]:
                    if has_phi[join.index] == slot:
                        continue
                    if birthplace is None or (
                        join is not birthplace and birthplace.dominates(join)
                    ):
                        has_phi[join.index] = slot
                        phi = Instruction(Op.Phi, local.type, [])
                        phi.block = join
                        phi.slot = slot
                        self.phis[join.index].append(phi)
                        pending.append(join)

    def _rename(self) -> None:
        current = self.initial.copy()
        undo_slots: list[int] = []
        undo_values: list[Instruction] = []
        path: list[Block] = []
        undo_heights: list[int] = []
        for block in _dominator_preorder(self.function):
            while path and not path[-1].dominates(block):
                path.pop()
                height = undo_heights.pop()
                while len(undo_slots) > height:
                    current[undo_slots.pop()] = undo_values.pop()
            path.append(block)
            undo_heights.append(len(undo_slots))
            if block.reachable:
                for phi in self.phis[block.index]:
                    undo_slots.append(phi.slot)
                    undo_values.append(current[phi.slot])
                    current[phi.slot] = phi
            for inst in block.body:
                if inst.mark != self.access:
                    continue
                if inst.op == Op.Load:
                    inst.forward = current[inst.slot]
                else:
                    undo_slots.append(inst.slot)
                    undo_values.append(current[inst.slot])
                    current[inst.slot] = inst.args[1]
            for successor in block.successors:
                if successor.reachable:
                    for phi in self.phis[successor.index]:
                        phi.args.append((current if block.reachable else self.initial)[phi.slot])
                        phi.args.append(block)

    def _mark_needed(self) -> None:
        """Mark the values that the loads now stand for, and all that new phis pass to them."""
        is_new = {phi for phis in self.phis for phi in phis}
        needed = self.needed
        pending = [a for local in self.candidates for a in local.accesses if a.op == Op.Load]
        while pending:
            value = resolve(pending.pop())
            if value.mark != needed:
                value.mark = needed
                if value in is_new:
                    pending += value.args[::2]


def _is_logical_pointer(type: Instruction) -> bool:
    return type.op == Op.TypePointer and holds_handle(type)


def _forward_trivial(phis: list[Instruction]) -> bool:
    changed = False
    for phi in phis:
        if phi.forward is None:
            value = only_value(phi)
            if value is not None:
                phi.forward = value
                changed = True
    return changed


def _dominance_frontiers(order: list[Block]) -> list[list[Block]]:
    frontiers: list[list[Block]] = [[] for _ in order]
    for join in order:
        if len(join.predecessors) < 2 or not join.reachable:
            continue
        for block in join.predecessors:
            while block.reachable and block is not join.dominator:
                frontier = frontiers[block.index]
                if frontier and frontier[-1] is join:
                    break
                frontier.append(join)
                block = cast(Block, block.dominator)
    return frontiers


def _dominator_preorder(function: Function) -> list[Block]:
    """Unreachable blocks come last."""
    entry = function.blocks[0]
    ordered = [entry] * entry.tree_size
    for block in function.blocks:
        if block.reachable:
            ordered[block.tree_start] = block
        else:
            ordered.append(block)
    return ordered

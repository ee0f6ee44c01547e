"""Which values are written where they are used, instead of getting a `let`."""

from __future__ import annotations

from itertools import accumulate
from typing import Final, NamedTuple, cast

from spvopt.analysis.effects import Effects
from spvopt.analysis.flow import stays_in_scope
from spvopt.analysis.locations import is_variable
from spvopt.ir.core import Block, Function, Instruction
from spvopt.ir.debug import debug_kind
from spvopt.listing.operations import shown_operands
from spvopt.spec.classes import is_access_chain
from spvopt.spec.effects import SIDE_EFFECTS, TIME_DEPENDENT
from spvopt.spec.opcodes import Op

_TRIVIAL: Final = (Op.CopyObject, Op.CompositeExtract, Op.Undef)


class Use(NamedTuple):
    user: Instruction
    block: Block  # for a phi, the predecessor at whose end it is assigned


def shown_body(block: Block) -> list[Instruction]:
    return [inst for inst in block.body if debug_kind(inst) < 0 and inst.op != Op.Nop]


def incoming(phi: Instruction) -> dict[Block, Instruction]:
    return dict(zip(cast("list[Block]", phi.args[1::2]), phi.args[::2], strict=True))


class Folding:
    """`blocks` are those of the function, each after its dominators."""

    def __init__(self, function: Function, blocks: list[Block], effects: Effects) -> None:
        self.uses: dict[Instruction, list[Use]] = {}
        self.folded: dict[Instruction, Instruction] = {}  # into this one user
        self.repeated: set[Instruction] = set()  # too trivial to name: written out at every use
        self._effects = effects
        for block in blocks:
            for phi in block.phis:
                for predecessor, value in incoming(phi).items():
                    self.uses.setdefault(value, []).append(Use(phi, predecessor))
            for inst in [*shown_body(block), block.terminator]:
                for arg in shown_operands(inst):
                    self.uses.setdefault(arg, []).append(Use(inst, block))
        for block in blocks:
            self._fold(block)
        # The stores that can double as their variable's declaration.
        self.declaring = {
            store for variable in function.variables if (store := self._first_store(variable))
        }

    def is_only_an_effect(self, inst: Instruction) -> bool:
        return inst not in self.uses and not self._effects.is_removable(inst)

    def _fold(self, block: Block) -> None:
        """From the last instruction up, so that it is known where each user is evaluated.

        A read crosses no effect; an effect crosses neither effects nor reads.
        """
        body = shown_body(block)
        kinds = [self._effects.of(inst, TIME_DEPENDENT) for inst in body]
        effects_before = [0, *accumulate(bool(kind & SIDE_EFFECTS) for kind in kinds)]
        impure_before = [0, *accumulate(bool(kind) for kind in kinds)]
        # For each user, how far down its operands would move.
        reach = {block.terminator: len(body)}
        # Inside && or ||, where a reader would take an effect for a conditional one.
        lazy: set[Instruction] = set()
        for at in reversed(range(len(body))):
            inst, kind = body[at], kinds[at]
            reach[inst] = at
            if inst.op in (Op.LogicalAnd, Op.LogicalOr):
                lazy.add(inst)
            user = self._only_user(inst, block)
            if user is None or user not in reach or user in self.repeated:
                if self._is_trivial(inst, kind):
                    self.repeated.add(inst)
                continue
            crossed = impure_before if kind & SIDE_EFFECTS else effects_before
            if not kind:
                reach[inst] = reach[user]
            elif crossed[reach[user]] > crossed[at + 1] or (kind & SIDE_EFFECTS and user in lazy):
                continue
            self.folded[inst] = user
            if user in lazy:
                lazy.add(inst)

    def _only_user(self, inst: Instruction, block: Block) -> Instruction | None:
        uses = self.uses.get(inst, ())
        if len(uses) != 1 or uses[0].block is not block or is_variable(inst):
            return None
        user = uses[0].user
        if user.op == Op.Phi:
            return block.terminator if block.terminator.op == Op.Branch else None
        return None if user is inst else user

    def _is_trivial(self, inst: Instruction, kind: int) -> bool:
        """Whether it is only another name for a value or a place, or for a part of one."""
        uses = self.uses.get(inst, ())
        if not uses or not all(use.block.reachable or use.block is inst.block for use in uses):
            return False
        if inst.op == Op.Load:
            return not kind and is_variable(inst.args[0])
        return inst.op in _TRIVIAL or is_access_chain(inst.op)

    def _first_store(self, variable: Instruction) -> Instruction | None:
        uses = self.uses.get(variable)
        if not uses or variable.args or variable.op != Op.Variable:
            return None
        store, block = uses[0]
        if store.op != Op.Store or store.literals or store.args[1] is variable:
            return None
        visible = all(
            block.dominates(use.block) and stays_in_scope(block, use.block) for use in uses
        )
        return store if visible else None

"""Keeping counted loops in the form that SPIRV-Cross writes as `for (init; test; step)`.

GLSL ES 1.00 promises no other. The header may compute nothing but the test, and no phi may take a
value along its exit. The step must be alone in the continue block. The header's other phis would
be assigned beside the step, which WebGL forbids, and declared beside the counter, which takes its
type. Where that matters they become variables again.
"""

from __future__ import annotations

from spvopt.analysis.flow import flow_of, incoming
from spvopt.analysis.loops import Loop, complete_loops
from spvopt.analysis.motion import REGROUPED
from spvopt.analysis.uses import Users, users_in
from spvopt.hints import Final, cast
from spvopt.ir.annotations import only, same_decorations
from spvopt.ir.builder import Builder, new_local
from spvopt.ir.clone import copy_of
from spvopt.ir.core import Block, Function, Instruction
from spvopt.ir.types import is_numeric
from spvopt.passes.context import Context
from spvopt.passes.control.edges import add_preheader, is_plain_jump, split_block
from spvopt.passes.control.once import falls_into_continue
from spvopt.spec.classes import is_constant
from spvopt.spec.effects import MAY_TERMINATE, VOLATILE, WRITES
from spvopt.spec.enums import Decoration
from spvopt.spec.opcodes import Op

_STEPS: Final = (Op.IAdd, Op.ISub, Op.FAdd, Op.FSub)


def restore_for_form(function: Function, context: Context) -> bool:
    if not any(block.is_loop_header() for block in function.blocks):
        return False
    counters = _counted_loops(function)
    crowded = [loop.header for loop in counters if not is_plain_jump(loop.entry)]
    for header in crowded:
        for phi in add_preheader(function, header).phis:
            phi.replace_with(phi.args[0])
    if crowded:
        function.settle()
        function.control_changed()
        counters = _counted_loops(function)
    if not counters:
        return False
    users = users_in([inst for block in function.blocks for inst in block.instructions()])
    counted = [
        _CountedLoop(function, context, loop, counter, users) for loop, counter in counters.items()
    ]
    counted = [loop for loop in counted if loop.can_restore()]
    for loop in counted:
        loop.clear_header()
    for loop in counted:
        loop.demote_phis()
    for loop in counted:
        loop.isolate_step()
    _drop_stranded_notes(function, counted)
    changed = bool(crowded) or any(loop.changed for loop in counted)
    if changed:
        function.control_changed()
    return changed


def _counted_loops(function: Function) -> dict[Loop, Instruction]:
    """With their counters, inner ones first."""
    flow = flow_of(function)
    loops = [Loop(flow, header) for header in reversed(complete_loops(flow))]
    return {loop: counter for loop in loops if (counter := _counter_of(loop)) is not None}


def _drop_stranded_notes(function: Function, counted: list[_CountedLoop]) -> None:
    """A phi that became a load in the body has no value in the header, or after the loop."""
    loops = {phi: c.loop for c in counted for phi in c.loop.header.phis if phi.forward is not None}
    for block in function.blocks:
        if block.notes:
            block.notes = [
                note
                for note in block.notes
                if (loop := loops.get(note.value)) is None
                or (block in loop.inside and block is not loop.header)
            ]


def _counter_of(loop: Loop) -> Instruction | None:
    """A phi that the header tests, and to which each iteration adds the same."""
    header, end = loop.header, loop.header.terminator
    if end.op != Op.BranchConditional or loop.merge not in header.successors:
        return None
    if loop.merge.is_loop_header():
        return None
    if len(header.predecessors) != 2 or loop.latch is header or len(loop.latch.successors) > 1:
        return None
    tested = {arg for inst in header.body for arg in inst.args}
    for phi in header.phis:
        step = incoming(phi, loop.latch)
        if phi in tested and step.op in _STEPS and phi in step.args:
            if sum([loop.defines(arg) for arg in step.args]) == 1:
                return phi
    return None


class _CountedLoop:
    def __init__(
        self, function: Function, context: Context, loop: Loop, counter: Instruction, users: Users
    ) -> None:
        self.function = function
        self.context = context
        self.loop = loop
        self.counter = counter
        self.users = users
        self.body = next(block for block in loop.header.successors if block is not loop.merge)
        self.falls_into_continue = falls_into_continue(loop.header)
        self.changed = False

    def can_restore(self) -> bool:
        loop, header = self.loop, self.loop.header
        if len(self.body.predecessors) > 1:
            return False
        for phi in loop.merge.phis:
            if not is_numeric(phi.type) or incoming(phi, header) in header.body:
                return False
        for inst in header.body:
            if self.context.effects.of(inst, REGROUPED | WRITES | VOLATILE | MAY_TERMINATE):
                return False
            if len(loop.merge.predecessors) > 1 and self._outlives(inst):
                return False
        return True

    def _outlives(self, value: Instruction) -> bool:
        """The merge block's phis do not count: they take their values inside the loop."""
        loop = self.loop
        return any(
            user.block not in loop.inside and (user.op != Op.Phi or user.block is not loop.merge)
            for user in self.users.get(value, [])
        )

    def clear_header(self) -> None:
        """The body and the merge block each compute again what they share with the test."""
        loop, header = self.loop, self.loop.header
        for place in (self.body, loop.merge):
            copies: list[Instruction] = []
            for inst in reversed(header.body):
                theirs = [user for user in self.users.get(inst, []) if self._side_of(user) is place]
                if theirs:
                    copies.append(self._copy_for(theirs, inst, place, inst.args.copy()))
            place.body = copies[::-1] + place.body
        for inst in reversed(header.body):
            if not any(user.forward is None for user in self.users.get(inst, [])):
                inst.remove()
                self.changed = True

    def _side_of(self, user: Instruction) -> Block:
        loop = self.loop
        if user.block is loop.header:
            return self.body if user.op == Op.Phi else loop.header
        is_exit = user.op == Op.Phi and user.block is loop.merge
        return self.body if is_exit or user.block in loop.inside else loop.merge

    def _copy_for(
        self, users: list[Instruction], inst: Instruction, place: Block, args: list[Instruction]
    ) -> Instruction:
        copy = copy_of(inst)
        copy.block, copy.args = place, args
        for arg in copy.args:
            self.users.setdefault(arg, []).append(copy)
        for user in users:
            user.args = [copy if arg is inst else arg for arg in user.args]
        self.users[inst] = [user for user in self.users[inst] if inst in user.args]
        self.users[copy] = users
        self.changed = True
        return copy

    def demote_phis(self) -> None:
        loop, header = self.loop, self.loop.header
        variables: dict[Instruction, Instruction] = {}
        for phi in loop.merge.phis:
            usual = incoming(phi, header)
            variable = self._variable_for(usual, phi)
            if same_decorations(usual, phi) and not self._outlives(usual):
                variables.setdefault(usual, variable)
            for at in range(0, len(phi.args), 2):
                if phi.args[at + 1] is not header:
                    self._store(cast(Block, phi.args[at + 1]), variable, phi.args[at])
            self._load(loop.merge, variable, phi)
        for phi in header.phis:
            if self._needs_variable(phi):
                self._demote(phi, variables.get(phi) or self._variable_for(phi, phi))

    def _needs_variable(self, phi: Instruction) -> bool:
        counter = self.counter
        if phi is counter or not is_numeric(phi.type):
            return phi is counter and self._outlives(phi)
        if self._has_constant_bounds():
            return True
        is_alike = phi.type is counter.type and same_decorations(phi, counter)
        return not is_alike and not self._outlives(phi)

    def _has_constant_bounds(self) -> bool:
        """WebGL takes no other loop, whatever its form."""
        header, counter = self.loop.header, self.counter
        condition = header.terminator.args[0]
        bounds = [incoming(counter, self.loop.entry), *condition.args]
        return all(is_constant(bound.op) or bound is counter for bound in bounds)

    def _demote(self, phi: Instruction, variable: Instruction) -> None:
        """The counter stays a phi, and its variable only serves the code after the loop."""
        loop = self.loop
        for place in [loop.merge] if phi is self.counter else [loop.merge, loop.header]:
            users = [user for user in self.users.get(phi, []) if self._side_of(user) is place]
            if any(user.forward is None for user in users):
                load = self._copy_for(users, phi, place, [variable])
                load.op = Op.Load
                place.body.insert(0, load)
        if phi is not self.counter:
            self._load(self.body, variable, phi)

    def _variable_for(self, value: Instruction, model: Instruction) -> Instruction:
        """One that holds the value whenever the header runs."""
        loop = self.loop
        variable = new_local(self.context.module, self.function, model.type)
        variable.decorations = only(model.decorations, Decoration.RelaxedPrecision)
        if value.block is loop.header:
            self._store(loop.entry, variable, incoming(value, loop.entry))
            self._store_for_next_iteration(variable, incoming(value, loop.latch))
        else:
            self._store(loop.entry, variable, value)
            if any(len(end.successors) > 1 and end is not loop.header for end in loop.exits()):
                self._store(loop.latch, variable, value)  # a break that was not taken stored too
        return variable

    def _store_for_next_iteration(self, variable: Instruction, value: Instruction) -> None:
        """Ahead of each `continue`, where it can be, since the continue block becomes the step."""
        loop, latch = self.loop, self.loop.latch
        sources = latch.predecessors if latch is loop.continue_target else []
        is_joined = value.op == Op.Phi and value.block is latch
        # After a `continue` that is not taken, a break would leave with the wrong value.
        may_mislead = len(loop.exits()) > 1 and any(len(s.successors) > 1 for s in sources)
        if len(sources) < 2 or may_mislead or (value.block is latch and not is_joined):
            self._store(latch, variable, value)
            return
        for source in sources:
            self._store(source, variable, incoming(value, source) if is_joined else value)

    def _store(self, block: Block, variable: Instruction, value: Instruction) -> None:
        if value.op != Op.Undef:
            builder = Builder(self.context.module, block).at(block.terminator)
            self.users.setdefault(value, []).append(builder.store(variable, value))

    def _load(self, block: Block, variable: Instruction, phi: Instruction) -> None:
        load = Builder(self.context.module, block).at(phi).load(variable)
        load.decorations = phi.decorations
        block.body.insert(0, block.body.pop())
        phi.replace_with(load)
        self.changed = True

    def isolate_step(self) -> None:
        loop, latch = self.loop, self.loop.latch
        step = incoming(self.counter, latch)
        is_shared = len(self.users[step]) > 1 or step.block is not latch
        is_alone = latch is loop.continue_target and len(latch.body) <= (step.block is latch)
        if not is_alone and self.falls_into_continue:
            latch = split_block(self.function, latch, len(latch.body))
            cast(Instruction, loop.header.merge).args[1] = latch
        elif not is_shared:
            return
        own = latch.append(copy_of(step))
        self.counter.args = [own if arg is step else arg for arg in self.counter.args]
        if len(self.users[step]) == 1:
            step.remove()
        self.changed = True

"""Choosing the block in which each value is computed: out of loops, and down into branches."""

from __future__ import annotations

from spvopt.analysis.cost import cycles_of, scalars_in
from spvopt.analysis.effects import needs_derivatives
from spvopt.analysis.flow import common_dominator, contains, flow_of, innermost_loop, stays_in_scope
from spvopt.analysis.loops import is_marked_unroll
from spvopt.analysis.motion import (
    MOVED,
    MOVED_ANYWHERE,
    REGROUPED,
    REORDERED,
    Lockstep,
    may_move,
    runs_on_entry,
)
from spvopt.analysis.uniformity import Uniformity, uniformity_of
from spvopt.analysis.uses import count_uses, users_in
from spvopt.hints import Final, cast
from spvopt.ir.core import Block, Function, Instruction, block_of, release_scratch
from spvopt.ir.types import OWN_MEMORY, is_pointer, scalar_of, storage_of
from spvopt.passes.context import Context
from spvopt.passes.control.edges import add_preheader, is_plain_jump
from spvopt.spec.classes import is_access_chain
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import IMAGE_ACCESS, has

# Registers that values from ahead of a loop may hold throughout it, if each saves a cycle in it.
_SPARE_REGISTERS: Final = 8
# Past those, the cycles that each must save: a register too many halves the waves in flight.
_SCARCE_REGISTER_CYCLES: Final = 4


def place_code(function: Function, context: Context) -> bool:
    """Both ways, where the cost model says that it pays."""
    if len(function.blocks) == 1 or not context.module.is_structured():
        return False
    changed = _Sinking(function, context, only_loads=False).run()
    return _Hoisting(function, context, if_profitable=True).run() or changed


def hoist_invariants(function: Function, context: Context) -> bool:
    """All that can leave a loop does."""
    return context.module.is_structured() and _Hoisting(function, context, False).run()


def sink_loads(function: Function, context: Context) -> bool:
    return context.module.is_structured() and _Sinking(function, context, only_loads=True).run()


class _Hoisting:
    """while (c) { x = a * b; ... }  ->  x = a * b; while (c) { ... }

    Each value goes straight to the outermost loop that it does not depend on. With
    `if_profitable`, it goes only if that saves more than the registers that it then holds.
    """

    def __init__(self, function: Function, context: Context, if_profitable: bool) -> None:
        self.function = function
        self.effects = context.effects
        self.if_profitable = if_profitable
        self.ahead_of: dict[Instruction, Block] = {}

    def run(self) -> bool:
        function = self.function
        if not any(block.is_loop_header() for block in function.blocks):
            return False
        self._find()
        if self.if_profitable and self.ahead_of:
            self._keep_profitable()
        hoisted: dict[Block, list[Instruction]] = {}
        for inst, loop in self.ahead_of.items():
            hoisted.setdefault(loop, []).append(inst)
        homes = dict.fromkeys([block_of(inst) for inst in self.ahead_of])
        for loop, instructions in hoisted.items():
            preheader = loop.predecessors[0]
            if not is_plain_jump(preheader) or len(loop.predecessors) != 2:
                preheader = add_preheader(function, loop)
            for inst in instructions:
                preheader.append(inst)
        for block in homes:
            block.drop_moved()
        return bool(hoisted)

    def _find(self) -> None:
        certain: set[Instruction] = set()
        for block in flow_of(self.function).order:
            own = innermost_loop(block)
            if own is None or not block.reachable:
                continue
            if block is own:
                certain |= runs_on_entry(own, self.function, self.effects)
            for inst in block.body:
                loop: Block | None = own
                while loop is not None and self._is_invariant(inst, loop):
                    change = MOVED if loop is own and inst in certain else MOVED_ANYWHERE
                    if not may_move(inst, change, self.effects):
                        break
                    # The driver merges the copies that it makes when it unrolls.
                    if not (self.if_profitable and is_marked_unroll(loop)):
                        self.ahead_of[inst] = loop
                    loop = loop.loop

    def _is_invariant(self, inst: Instruction, loop: Block) -> bool:
        for arg in inst.args:
            if arg.block is not None and contains(loop, arg.block):
                moved = self.ahead_of.get(arg)
                if moved is None or moved.index > loop.index:
                    return False
        return True

    def _keep_profitable(self) -> None:
        """Users go first: a value stays if no user left and its own tree saves too little."""
        users = users_in(self.function.instructions())
        saved: dict[Instruction, float] = {}
        for inst in self.ahead_of:
            shares = [saved[arg] / len(users[arg]) for arg in inst.args if arg in saved]
            saved[inst] = cycles_of(inst) + sum(shares, 0.0)
        held: dict[Block, int] = {}
        uniformity = uniformity_of(self.function, self.effects)
        for inst in reversed(list(self.ahead_of)):
            if any(user in self.ahead_of for user in users.get(inst, [])):
                continue
            loop = self.ahead_of[inst]
            registers = _vector_registers(inst, uniformity)
            for arg in inst.args:
                if arg.block is not None and arg not in saved and len(users[arg]) == 1:
                    registers -= _vector_registers(arg, uniformity)
            is_scarce = held.get(loop, 0) + registers > _SPARE_REGISTERS
            needed = registers * (_SCARCE_REGISTER_CYCLES if is_scarce else 1)
            if saved[inst] and saved[inst] >= needed:
                held[loop] = held.get(loop, 0) + registers
            else:
                del self.ahead_of[inst]


def _vector_registers(value: Instruction, uniformity: Uniformity) -> int:
    """Uniform integers and loads are kept once for all lanes, in registers of another kind."""
    if is_pointer(value.type) or scalar_of(value.type).op == Op.TypeBool:
        return 0
    if value in uniformity.uniform:
        if scalar_of(value.type).op != Op.TypeFloat or value.op == Op.Load:
            return 0
    return scalars_in(value.type)


class _Sinking:
    """x = a * b; if (c) use(x)  ->  if (c) use(a * b). Nothing sinks into a loop."""

    def __init__(self, function: Function, context: Context, only_loads: bool) -> None:
        self.function = function
        self.effects = context.effects
        self.only_loads = only_loads
        self.flow = flow_of(function)
        self.lockstep: Lockstep | None = None
        # What a neighbouring lane may read, even from a branch that this lane does not take.
        self.shared: set[Instruction] = set()
        self.used_at_home = 0  # marks the values that their own block needs
        self.needing: dict[Instruction, list[Block]] = {}  # the other blocks that need each
        self.arm_starts: dict[tuple[Block, Block], Block] = {}

    def run(self) -> bool:
        if not any(b.merge is not None and not b.is_loop_header() for b in self.flow.order):
            return False
        self.used_at_home = count_uses(self.function)
        for block in self.function.blocks:
            for phi in block.phis:
                for at in range(0, len(phi.args), 2):
                    self._need([phi.args[at]], cast(Block, phi.args[at + 1]))
            if not block.reachable:
                for inst in block.body:
                    self._need(inst.args, block)
            self._need(block.terminator.args, block)
        arrivals: dict[Block, list[Instruction]] = {}
        for block in reversed(self.flow.order):
            for inst in reversed(block.phis + block.body):
                if inst in self.shared or not may_move(inst, REGROUPED, self.effects):
                    self.shared.update(inst.args)
                elif inst.op == Op.Store and self.shared:
                    if storage_of(inst.args[0].type) in OWN_MEMORY:
                        self.shared.add(inst.args[1])  # a later load or call may pass it on
                if inst.op == Op.Phi:
                    continue
                target = self._target_of(inst, block)
                if target is not block:
                    inst.block = target
                    arrivals.setdefault(target, []).append(inst)
                self._need(inst.args, target)
        release_scratch(self.used_at_home)
        if arrivals:
            for block in self.flow.order:
                block.drop_moved()
                block.body = arrivals.get(block, [])[::-1] + block.body
        return bool(arrivals)

    def _need(self, values: list[Instruction], block: Block) -> None:
        for value in values:
            if value.block is block:
                value.mark = self.used_at_home
            elif value.block is not None:
                self.needing.setdefault(value, []).append(block)

    def _target_of(self, inst: Instruction, home: Block) -> Block:
        if inst.mark == self.used_at_home:
            return home
        if self.only_loads and inst.op != Op.Load and not is_access_chain(inst.op):
            return home
        target = self._lowest_block(inst, home)
        if target is home or inst.op == Op.SampledImage:
            return target  # which is where its one user went
        # Up to the start of the innermost arm. Further down, it would only run as often.
        arm = target.header
        while arm is not None and arm.index >= home.index and arm.is_loop_header():
            arm = arm.header
        if arm is None or arm.index < home.index or not stays_in_scope(home, target):
            return home
        target = self._start_of(arm, target)
        if target.is_loop_header() or not may_move(inst, REORDERED, self.effects):
            return home
        if inst.args and inst.args[0].op == Op.SampledImage and inst.args[0].uses > 1:
            return home
        if not may_move(inst, REGROUPED, self.effects):
            if not has(inst.op, IMAGE_ACCESS) or not needs_derivatives(inst):
                return home
        elif inst not in self.shared:
            return target
        if self.lockstep is None:
            self.lockstep = Lockstep(self.function, self.effects)
        return target if self.lockstep.holds(home, target) else home

    def _start_of(self, header: Block, block: Block) -> Block:
        """The first block of the arm that it is in."""
        passed: list[tuple[Block, Block]] = []
        while cast(Block, block.dominator).index > header.index:
            if (header, block) in self.arm_starts:
                break
            passed.append((header, block))
            block = cast(Block, block.dominator)
        start = self.arm_starts.get((header, block), block)
        self.arm_starts.update(dict.fromkeys(passed, start))
        return start

    def _lowest_block(self, inst: Instruction, home: Block) -> Block:
        """The last that dominates all uses, short of any loop that `home` is not in."""
        needing = self.needing.get(inst)
        if not needing or not all(block.reachable for block in needing):
            return home
        target = needing[0]
        for block in needing:
            if not target.dominates(block):
                target = common_dominator(target, block)
        while target is not home:
            loop = innermost_loop(target)
            if loop is None or contains(loop, home):
                break
            target = cast(Block, loop.dominator)
        return target

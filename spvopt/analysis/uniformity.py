"""Which values are the same in all invocations, and which branches split them.

"All" is Vulkan's invocation group: a workgroup, or a draw. The result of a subgroup operation is
therefore not uniform. Whatever is not known to be uniform is divergent.
"""

from __future__ import annotations

from spvopt.analysis.effects import Effects
from spvopt.analysis.flow import construct_owners, contains, flow_of, innermost_loop
from spvopt.analysis.locations import is_variable
from spvopt.analysis.uses import users_in
from spvopt.hints import Final, cast
from spvopt.ir.annotations import decoration_value
from spvopt.ir.core import UNIFORMITY, Analysis, Block, Function, Instruction, block_of
from spvopt.ir.types import storage_of
from spvopt.spec.effects import COHERENT, CONVERGENT, TIME_DEPENDENT
from spvopt.spec.enums import BuiltIn, Decoration, StorageClass
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import ADDRESS, has

_UNIFORM_STORAGE: Final = (
    StorageClass.Uniform,
    StorageClass.UniformConstant,
    StorageClass.PushConstant,
)
_UNIFORM_BUILT_INS: Final = (
    BuiltIn.WorkgroupId,
    BuiltIn.NumWorkgroups,
    BuiltIn.NumSubgroups,
    BuiltIn.DrawIndex,
)


class Uniformity(Analysis):
    def __init__(self, uniform: set[Instruction], split: set[Block]) -> None:
        self.uniform = uniform  # where they are defined; terminators too
        self.split = split  # headers of the constructs that lanes may leave apart

    def is_uniform(self, value: Instruction, block: Block) -> bool:
        """Whether all the lanes that run a block together agree on a value."""
        if value.block is None:
            return _is_uniform_global(value)
        if value not in self.uniform:
            return False
        loop = innermost_loop(value.block)
        while loop is not None and not contains(loop, block):
            if loop in self.split:
                return False  # each lane has the value of the iteration in which it left
            loop = loop.loop
        return True

    def splits_lanes(self, block: Block) -> bool:
        """Whether lanes that run a block together may go different ways from it."""
        return len(block.successors) > 1 and block.terminator not in self.uniform


def uniformity_of(function: Function, effects: Effects) -> Uniformity:
    flow_of(function)
    if UNIFORMITY not in function.analyses:
        function.analyses[UNIFORMITY] = _Solver(function, effects).solve()
    return cast(Uniformity, function.analyses[UNIFORMITY])


def _is_uniform_global(value: Instruction) -> bool:
    """For a variable: whether what it holds is, as long as nothing can write it."""
    if is_variable(value):
        built_in = decoration_value(value, Decoration.BuiltIn)
        return storage_of(value.type) in _UNIFORM_STORAGE or built_in in _UNIFORM_BUILT_INS
    return value.op not in (Op.FunctionParameter, Op.Undef, Op.Function)


class _Solver:
    """Starts from all that may be uniform, and strikes out what a divergent value can reach."""

    def __init__(self, function: Function, effects: Effects) -> None:
        self.flow = flow_of(function)
        self.uniform: set[Instruction] = set()
        self.split: set[Block] = set()
        self.pending: list[Instruction] = []
        # For a construct with a break or continue in it: the outermost one that those aim at.
        self.leaves: dict[Block, Block] = {}
        owners, is_structured = construct_owners(function), effects.module.is_structured()
        candidates: list[Instruction] = []
        for block in self.flow.order:
            if is_structured and (block in owners or block.is_loop_header()):
                candidates += block.phis
                self.uniform.update(block.phis)
            for inst in block.body:
                if self._has_uniform_operands(inst) and _follows_operands(inst, effects):
                    candidates.append(inst)
                    self.uniform.add(inst)
            if len(block.successors) > 1:
                candidates.append(block.terminator)
                self.uniform.add(block.terminator)
            for target in block.successors:
                if target in owners:
                    self._note_exit(block, owners[target])
        self.users = users_in(candidates)

    def _has_uniform_operands(self, inst: Instruction) -> bool:
        """So far. Most values fail here, and are never looked at again."""
        for arg in inst.args:
            if arg.block is not None and arg not in self.uniform:
                return False
        return True

    def solve(self) -> Uniformity:
        for value, users in self.users.items():
            if not (_is_uniform_global(value) if value.block is None else value in self.uniform):
                self._strike(users)
        while self.pending:
            inst = self.pending.pop()
            self._strike(self.users.get(inst, []))
            block = block_of(inst)
            if inst is block.terminator:
                self._split(block if block.merge is not None else block.header)
        return Uniformity(self.uniform, self.split)

    def _note_exit(self, source: Block, owner: Block) -> None:
        header = source if source.merge is not None else source.header
        while header is not None and header.index > owner.index:
            known = self.leaves.get(header)
            if known is not None and known.index <= owner.index:
                break
            self.leaves[header] = owner
            header = header.header

    def _strike(self, values: list[Instruction]) -> None:
        for value in values:
            if value in self.uniform:
                self.uniform.remove(value)
                self.pending.append(value)

    def _split(self, header: Block | None) -> None:
        while header is not None and header.merge is not None and header not in self.split:
            self.split.add(header)
            for join in header.merge.args:
                if join is not header:
                    self._strike(cast(Block, join).phis)
            if header.is_loop_header():
                self._strike_uses_after(header)
            header = header.header if header in self.leaves else None

    def _strike_uses_after(self, loop: Block) -> None:
        for block in self.flow.construct(loop):
            for inst in block.phis + block.body:
                users = self.users.get(inst, [])
                self._strike([user for user in users if not contains(loop, block_of(user))])


def _follows_operands(inst: Instruction, effects: Effects) -> bool:
    """Whether it is uniform if its operands are."""
    if inst.op == Op.Undef or effects.of(inst, TIME_DEPENDENT | COHERENT):
        return False
    if inst.op == Op.Load or has(inst.op, ADDRESS):
        return True
    return not effects.of(inst, CONVERGENT)

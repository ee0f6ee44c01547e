"""Splitting phis and selects of structs and arrays into the members that are used."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.builder import Builder
from spvopt.ir.core import Function, Instruction
from spvopt.ir.module import Module
from spvopt.ir.types import holds_handle, is_aggregate, member_type
from spvopt.passes.context import Context
from spvopt.spec.opcodes import Op

_MOST_MEMBERS: Final = 24  # in use; a phi of more stays whole


def split_aggregate_values(function: Function, context: Context) -> bool:
    """s = phi({a, b}, t); use(s.x)  ->  x = phi(a, t.x); use(x)"""
    if not any(_is_choice(i) for block in function.blocks for i in block.phis + block.body):
        return False
    instructions = function.instructions()
    splitter = _Splitter(context.module, _needed_whole(instructions))
    changed = False
    for inst in instructions:
        if inst.op == Op.CompositeExtract and splitter.reaches_choice(inst.args[0]):
            member = splitter.member(inst.args[0], inst.literals[0])
            if len(inst.literals) == 1:
                inst.replace_with(member)
            else:
                inst.become(inst.op, [member], inst.literals[1:])
            changed = True
    splitter.finish(function)
    return changed


def _is_choice(inst: Instruction) -> bool:
    return inst.op in (Op.Phi, Op.Select) and is_aggregate(inst.type)


def _sources_of(inst: Instruction) -> list[Instruction]:
    """The aggregates of its own type that it takes its members from."""
    if not is_aggregate(inst.type):
        return []
    if inst.op == Op.Phi:
        return inst.args[::2]
    return inst.args[1:] if inst.op in (Op.Select, Op.CompositeInsert) else []


def _needed_whole(instructions: list[Instruction]) -> set[Instruction]:
    """Aggregates that would stay beside their parts, or have too many."""
    used: dict[Instruction, set[int]] = {}
    whole: set[Instruction] = set()
    pending: list[tuple[Instruction, int]] = []
    for inst in instructions:
        if inst.op == Op.CompositeExtract:
            pending.append((inst.args[0], inst.literals[0]))
        elif inst.op == Op.CompositeInsert:
            pending.append((inst.args[0], -1))
        elif not _is_choice(inst):
            pending += [(arg, -1) for arg in inst.args if is_aggregate(arg.type)]
        elif inst.decorations or holds_handle(inst.type):
            pending.append((inst, -1))
    while pending:
        value, member = pending.pop()
        members = used.setdefault(value, set())
        if value not in whole and member not in members:
            members.add(member)
            if member < 0 or len(members) > _MOST_MEMBERS:
                whole.add(value)
                member = -1
            pending += [(source, member) for source in _sources_of(value)]
    return whole


class _Splitter:
    def __init__(self, module: Module, whole: set[Instruction]) -> None:
        self.module = module
        self.whole = whole
        self.reaches: dict[Instruction, bool] = {}
        self.members: dict[tuple[Instruction, int], Instruction] = {}
        self.parts: dict[Instruction, list[Instruction]] = {}  # to stand just after each value
        self.unfinished: list[tuple[Instruction, Instruction, int]] = []

    def reaches_choice(self, value: Instruction) -> bool:
        inserts: list[Instruction] = []
        while value.op == Op.CompositeInsert and value not in self.reaches:
            inserts.append(value)
            value = value.args[1]
        found = self.reaches.get(value, _is_choice(value) and value not in self.whole)
        self.reaches.update(dict.fromkeys(inserts, found))
        return found

    def member(self, value: Instruction, index: int) -> Instruction:
        """A new part gets its operands later, since phis form cycles."""
        passed: list[Instruction] = []
        while value.op == Op.CompositeInsert and value.literals[0] != index:
            if (value, index) in self.members:
                break
            passed.append(value)
            value = value.args[1]
        found = self.members.get((value, index)) or self._new_member(value, index)
        for each in [*passed, value]:
            self.members[each, index] = found
        return found

    def _new_member(self, value: Instruction, index: int) -> Instruction:
        if value.op == Op.CompositeInsert and len(value.literals) == 1:
            return value.args[0]
        if value.op == Op.CompositeConstruct:
            return value.args[index]
        constant = self.module.constants.member(value, index) if value.block is None else None
        if constant is not None:
            return constant
        part = Instruction(Op.CompositeExtract, member_type(value.type, index), [value], (index,))
        part.location = value.location
        self.parts.setdefault(value, []).append(part)
        if value.op == Op.CompositeInsert or (_is_choice(value) and value not in self.whole):
            self.unfinished.append((part, value, index))
        return part

    def finish(self, function: Function) -> None:
        while self.unfinished:
            part, value, index = self.unfinished.pop()
            args = [self.member(a, index) if a.type is value.type else a for a in value.args]
            part.become(value.op, args, value.literals[1:])
        if not self.parts:
            return
        for block in function.blocks:
            builder, phis = Builder(self.module, block), block.phis.copy()
            outside = (
                [v for v in self.parts if v.block is None] if block is function.blocks[0] else []
            )
            body = builder.rebuild()
            for inst in outside + phis + body:
                if inst.block is block and inst.op != Op.Phi:
                    builder.keep(inst)
                for part in self.parts.get(inst, []):
                    part.block = block
                    (block.phis if part.op == Op.Phi else block.body).append(part)

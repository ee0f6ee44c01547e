"""Computing in 16-bit floats where RelaxedPrecision allows it."""

from __future__ import annotations

from spvopt.analysis.calls import CallGraph
from spvopt.analysis.uses import users_in
from spvopt.ir.annotations import undecorate
from spvopt.ir.builder import Builder
from spvopt.ir.core import Instruction
from spvopt.ir.module import Module
from spvopt.ir.splice import Splicer
from spvopt.ir.types import is_numeric, lanes_of, member_count
from spvopt.passes.context import Context
from spvopt.passes.precision.relax import (
    ARITHMETIC,
    COMPARISONS,
    MOVES,
    is_float32,
    works_in_float32,
)
from spvopt.spec.enums import Capability, Decoration
from spvopt.spec.opcodes import Op


def convert_relaxed_to_half(module: Module, context: Context) -> bool:
    """
    %s = OpFAdd %float %a %b, relaxed  ->  %s = OpFAdd %half (OpFConvert %a) (OpFConvert %b)
    OpStore %p %s                          OpStore %p (OpFConvert %float %s)
    """
    changed = False
    decided = module.globals.copy()  # whose precision is now in their types
    for function in CallGraph(module).live():
        code = function.instructions()
        decided += [inst for inst in code if works_in_float32(inst)]
        if narrowed := _choose(code):
            module.add_capability(Capability.Float16)
            _narrow(module, code, narrowed)
            changed = True
    for inst in decided:
        if inst.op != Op.TypeStruct:
            changed |= undecorate(inst, Decoration.RelaxedPrecision)
    return changed


def _can_narrow(inst: Instruction) -> bool:
    """A member of a struct or array keeps its type, and so does what is extracted from one."""
    if inst.op not in MOVES and inst.op not in ARITHMETIC and inst.op not in COMPARISONS:
        return False
    values = inst.args[::2] if inst.op == Op.Phi else inst.args
    return works_in_float32(inst) and all(is_numeric(value.type) for value in values)


def _choose(code: list[Instruction]) -> set[Instruction]:
    """What is decorated, and moves whose operands, or whose users, are all relaxed anyway."""
    relaxed = {inst for inst in code if inst.has(Decoration.RelaxedPrecision)}
    narrowed = {inst for inst in code if inst in relaxed and _can_narrow(inst)}
    if not relaxed:
        return narrowed
    users = users_in(code)
    # For each undecorated move, how many of its operands and users are not yet known to be relaxed.
    operands_left: dict[Instruction, int] = {}
    users_left: dict[Instruction, int] = {}
    for inst in code:
        if inst.op in MOVES and inst not in relaxed and _can_narrow(inst):
            operands_left[inst] = len({arg for arg in inst.args if is_float32(arg.type)})
            users_left[inst] = len(users.get(inst, []))
    pending = [inst for inst in code if inst in relaxed]
    for inst in pending:
        sources = list(dict.fromkeys(inst.args)) if inst in narrowed else []
        sinks = users.get(inst, []) if is_float32(inst.type) else []
        for left, neighbours in ((operands_left, sinks), (users_left, sources)):
            for move in neighbours:
                if move in left and move not in narrowed:
                    left[move] -= 1
                    if not left[move]:
                        narrowed.add(move)
                        pending.append(move)
    return narrowed


def _narrow(module: Module, code: list[Instruction], narrowed: set[Instruction]) -> None:
    wide = {inst: inst.type for inst in code if inst in narrowed and inst.op not in COMPARISONS}
    for inst in wide:
        inst.type = _half_of(module, inst.type)
    splicer = Splicer(module)
    converted: dict[tuple[Instruction, Instruction | None], Instruction] = {}
    # Phis come last: their conversions stand at the ends of blocks, where no other user follows.
    for user in sorted(code, key=lambda inst: inst.op == Op.Phi):
        for at, value in enumerate(user.args):
            if user not in narrowed and value in wide:
                type = wide[value]
            elif user in narrowed and is_float32(value.type):
                type = _half_of(module, value.type)
            else:
                continue
            key = (value, user.args[at + 1] if user.op == Op.Phi else user.block)
            if key not in converted:
                converted[key] = _convert(splicer.for_operand(user, at), value, type)
            user.args[at] = converted[key]
        if user.op == Op.FConvert and user.type is user.args[0].type:
            user.op = Op.CopyObject
    splicer.finish()


def _half_of(module: Module, type: Instruction) -> Instruction:
    types = module.types
    if type.op != Op.TypeMatrix:
        return types.vector(types.floating(16), lanes_of(type))
    column = types.vector(types.floating(16), lanes_of(type.args[0]))
    return types.get(Op.TypeMatrix, [column], type.literals)


def _convert(builder: Builder, value: Instruction, type: Instruction) -> Instruction:
    if value.op in (Op.Undef, Op.ConstantNull):
        return builder.module.constants.get(value.op, type, [])
    if type.op != Op.TypeMatrix:
        return builder.emit(Op.FConvert, type, [value])
    columns = [
        builder.emit(Op.FConvert, type.args[0], [builder.extract(value, at)])
        for at in range(member_count(type))
    ]
    return builder.emit(Op.CompositeConstruct, type, columns)

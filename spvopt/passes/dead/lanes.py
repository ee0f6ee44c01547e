"""Lanes and members that are computed but never read."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import Function, Instruction, claim_scratch
from spvopt.ir.types import lanes_of, member_count
from spvopt.passes.context import Context
from spvopt.passes.dead.orphans import remove_orphans, unused_in
from spvopt.rules.vectors import UNDEFINED_LANE, has_counted_lanes, is_lanewise
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import HAS_MEMBERS, INTEGER_DIVISION, has

_MOST_MEMBERS: Final = 60  # so that a mask stays a small integer
_MOST_ROUNDS: Final = 4
_ALL: Final = (1 << _MOST_MEMBERS) - 1


def eliminate_dead_lanes(function: Function, context: Context, inserts_only: bool) -> bool:
    """Also removes the code that only computed those lanes."""
    spared = unused_in(function)
    for rounds in range(_MOST_ROUNDS):
        if not remove_dead_lanes(function, context, inserts_only):
            return rounds > 0
        remove_orphans(function, context.effects, spared)
    return True


def remove_dead_lanes(function: Function, context: Context, inserts_only: bool) -> bool:
    """v = insert(x, w, 2); use(v.y)  ->  use(w.y). A wholly unread operand becomes OpUndef."""
    candidates = [
        inst
        for block in function.blocks
        for inst in block.body
        if _joins_members(inst.op, inserts_only) and _is_tracked(inst)
    ]
    if not candidates:
        return False
    find_read_members(function.instructions())
    changed = False
    for inst in candidates:
        read = inst.slot
        if not read and not inserts_only:
            continue
        source = _unshuffled(inst, read) if inst.op == Op.VectorShuffle else None
        if source is not None:
            inst.replace_with(source)
            changed = True
        elif inst.op != Op.CompositeInsert:
            demands = _demands(inst, read)
            for at, arg in enumerate(inst.args):
                if not demands[at] and arg.block is not None and inst.args.count(arg) == 1:
                    inst.args[at] = _filler(inst, at, demands, context)
                    changed = True
        elif not read >> inst.literals[0] & 1:
            inst.replace_with(inst.args[1])
            changed = True
        elif not inserts_only and not _demands(inst, read)[1] and inst.args[1].block is not None:
            inst.args[1] = context.module.constants.undef(inst.type)
            changed = True
    return changed


def _joins_members(op: int, inserts_only: bool) -> bool:
    return op == Op.CompositeInsert or (
        not inserts_only and op in (Op.VectorShuffle, Op.CompositeConstruct)
    )


def _unshuffled(shuffle: Instruction, read: int) -> Instruction | None:
    """An operand that already has each lane that is read in its place."""
    start = 0
    for arg in shuffle.args:
        lanes = [lane - start - at for at, lane in enumerate(shuffle.literals) if read >> at & 1]
        if arg.type is shuffle.type and not any(lanes):
            return arg
        start += lanes_of(arg.type)
    return None


def _filler(inst: Instruction, at: int, demands: list[int], context: Context) -> Instruction:
    """Another operand of the same type if there is one, as that needs no declaration."""
    for other, demand in zip(inst.args, demands, strict=True):
        if demand and other.type is inst.args[at].type:
            return other
    return context.module.constants.undef(inst.args[at].type)


def _is_tracked(inst: Instruction) -> bool:
    return 0 < member_count(inst.type) <= _MOST_MEMBERS and has_counted_lanes(inst)


def find_read_members(instructions: list[Instruction]) -> None:
    """Leave in each `slot` a bit for each member that is read.

    An instruction that does not pick members reads all of its operands, dead or not.
    """
    claim_scratch()
    for inst in instructions:
        inst.slot = 0
    pending: list[Instruction] = []
    for inst in instructions:
        if not _is_selective(inst):
            _pass_on(inst, _ALL, pending)
    while pending:
        inst = pending.pop()
        _pass_on(inst, inst.slot, pending)


def _pass_on(inst: Instruction, read: int, pending: list[Instruction]) -> None:
    demands = _demands(inst, read) if _is_selective(inst) else None
    for at, arg in enumerate(inst.args):
        has_members = has(arg.type.op, HAS_MEMBERS)
        if arg.block is not None and (has_members or arg.op == Op.CompositeExtract):
            demand = _ALL if demands is None else demands[at]
            if demand & ~arg.slot:
                arg.slot |= demand
                if _is_selective(arg):
                    pending.append(arg)


def _is_selective(inst: Instruction) -> bool:
    op = inst.op
    if not has(inst.type.op, HAS_MEMBERS) and op != Op.CompositeExtract:
        return False
    if op == Op.CompositeExtract:
        return _is_tracked(inst.args[0])
    if op in (Op.CompositeInsert, Op.CompositeConstruct, Op.VectorShuffle, Op.Phi, Op.CopyObject):
        return _is_tracked(inst)
    # Dividing by an undefined lane would be undefined behaviour, read or not.
    risky = has(op, INTEGER_DIVISION) or op in (Op.ConvertFToU, Op.ConvertFToS)
    return (
        inst.type.op == Op.TypeVector
        and not risky
        and (op == Op.VectorTimesScalar or is_lanewise(inst))
    )


def _demands(inst: Instruction, read: int) -> list[int]:
    """The members of each operand that are needed for these members of the result."""
    op, args = inst.op, inst.args
    if op == Op.CompositeExtract:
        return [1 << inst.literals[0]]
    if op == Op.CompositeInsert:
        bit = 1 << inst.literals[0]
        read &= (1 << member_count(inst.type)) - 1
        return [_ALL if read & bit else 0, read if len(inst.literals) > 1 else read & ~bit]
    if op == Op.VectorShuffle:
        picked = 0
        for at, lane in enumerate(inst.literals):
            if read >> at & 1 and lane != UNDEFINED_LANE:
                picked |= 1 << lane
        first = lanes_of(args[0].type)
        return [picked & ((1 << first) - 1), picked >> first]
    if op == Op.CompositeConstruct:
        demands: list[int] = []
        for arg in args:
            count = lanes_of(arg.type) if inst.type.op == Op.TypeVector else 1
            demands.append(read & ((1 << count) - 1) if count > 1 else _ALL * (read & 1))
            read >>= count
        return demands
    return [read, _ALL] if op == Op.VectorTimesScalar else [read] * len(args)

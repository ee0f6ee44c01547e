"""Operations among the active invocations of a subgroup."""

from __future__ import annotations

from typing import Any, Final

from spvopt.evaluate.floats import from_float, infinity_bits, sign_bit
from spvopt.evaluate.operations import compute
from spvopt.evaluate.values import UNDEFINED, is_defined, scalars_of, vector_of
from spvopt.interpret.constants import lacking
from spvopt.interpret.group import QUAD, ballot_of
from spvopt.interpret.state import Invocation
from spvopt.ir.core import Instruction
from spvopt.ir.types import lanes_of, width_of
from spvopt.spec.enums import GroupOperation, Scope
from spvopt.spec.opcodes import Glsl, Op

_REDUCTIONS: Final = {
    op: combiner
    for combiner, opcodes in {
        Op.IAdd: (Op.GroupNonUniformIAdd, Op.GroupIAdd, Op.GroupIAddNonUniformAMD),
        Op.FAdd: (Op.GroupNonUniformFAdd, Op.GroupFAdd, Op.GroupFAddNonUniformAMD),
        Op.IMul: (Op.GroupNonUniformIMul,),
        Op.FMul: (Op.GroupNonUniformFMul,),
        Glsl.SMin: (Op.GroupNonUniformSMin, Op.GroupSMin, Op.GroupSMinNonUniformAMD),
        Glsl.UMin: (Op.GroupNonUniformUMin, Op.GroupUMin, Op.GroupUMinNonUniformAMD),
        Glsl.NMin: (Op.GroupNonUniformFMin, Op.GroupFMin, Op.GroupFMinNonUniformAMD),
        Glsl.SMax: (Op.GroupNonUniformSMax, Op.GroupSMax, Op.GroupSMaxNonUniformAMD),
        Glsl.UMax: (Op.GroupNonUniformUMax, Op.GroupUMax, Op.GroupUMaxNonUniformAMD),
        Glsl.NMax: (Op.GroupNonUniformFMax, Op.GroupFMax, Op.GroupFMaxNonUniformAMD),
        Op.BitwiseAnd: (Op.GroupNonUniformBitwiseAnd,),
        Op.BitwiseOr: (Op.GroupNonUniformBitwiseOr,),
        Op.BitwiseXor: (Op.GroupNonUniformBitwiseXor,),
        Op.LogicalAnd: (Op.GroupNonUniformLogicalAnd,),
        Op.LogicalOr: (Op.GroupNonUniformLogicalOr,),
        Op.LogicalNotEqual: (Op.GroupNonUniformLogicalXor,),
    }.items()
    for op in opcodes
}
_READ_BALLOTS: Final = (
    Op.GroupNonUniformInverseBallot, Op.GroupNonUniformBallotBitExtract,
    Op.GroupNonUniformBallotBitCount, Op.GroupNonUniformBallotFindLSB,
    Op.GroupNonUniformBallotFindMSB,
)  # fmt: skip
# These have no scope operand.
_UNSCOPED: Final = {
    Op.SubgroupBallotKHR: Op.GroupNonUniformBallot,
    Op.SubgroupFirstInvocationKHR: Op.GroupNonUniformBroadcastFirst,
    Op.SubgroupAllKHR: Op.GroupNonUniformAll,
    Op.SubgroupAnyKHR: Op.GroupNonUniformAny,
    Op.SubgroupAllEqualKHR: Op.GroupNonUniformAllEqual,
    Op.SubgroupReadInvocationKHR: Op.GroupNonUniformBroadcast,
    Op.GroupNonUniformQuadAllKHR: Op.GroupNonUniformQuadAllKHR,
    Op.GroupNonUniformQuadAnyKHR: Op.GroupNonUniformQuadAnyKHR,
}


def meet(inst: Instruction, invocations: list[Invocation]) -> None:
    """Give `inst` its value in each of the invocations that have reached it together."""
    op, args = _UNSCOPED.get(inst.op, inst.op), inst.args
    if inst.op not in _UNSCOPED:
        if invocations[0][args[0]] != Scope.Subgroup:
            raise lacking(inst.op)
        args = args[1:]
    size = invocations[0].execution.group.subgroup_size
    lanes = {each.index % size: each for each in invocations}
    operands = {lane: [lanes[lane][arg] for arg in args] for lane in sorted(lanes)}
    is_shared = op in _REDUCTIONS and inst.literals[0] == GroupOperation.Reduce
    result = None
    for lane, values in lanes.items():
        if result is None or not is_shared:
            result = _result(op, inst, args, operands, lane, size)
        values[inst] = values.blank(inst.type) if result is None else result


def _result(
    op: int,
    inst: Instruction,
    args: list[Instruction],
    operands: dict[int, list[Any]],
    lane: int,
    size: int,
) -> Any:
    """None if it is undefined."""
    if op == Op.GroupNonUniformElect:
        return int(lane == min(operands))
    own = operands[lane]
    firsts = {each: values[0] for each, values in operands.items()}
    if not all(map(is_defined, own[1:])):
        return None
    if op in _REDUCTIONS:
        return _reduce(_REDUCTIONS[op], inst, firsts, lane, min(own[1], size) if own[1:] else size)
    if op in _READ_BALLOTS:
        return _read_ballot(op, inst, own, lane, size)
    source = _source(op, own[1:], lane, min(operands), size)
    if source is not None:
        return firsts.get(source)
    if op in (Op.GroupNonUniformQuadAllKHR, Op.GroupNonUniformQuadAnyKHR):
        firsts = {each: x for each, x in firsts.items() if each // QUAD == lane // QUAD}
    return _vote(op, args[0].type, firsts) if is_defined(tuple(firsts.values())) else None


def _vote(op: int, type: Instruction, votes: dict[int, Any]) -> Any:
    if op == Op.GroupNonUniformBallot:
        return ballot_of(sum(vote << lane for lane, vote in votes.items()))
    if op in (Op.GroupNonUniformAll, Op.GroupAll, Op.GroupNonUniformQuadAllKHR):
        return int(all(votes.values()))
    if op in (Op.GroupNonUniformAny, Op.GroupAny, Op.GroupNonUniformQuadAnyKHR):
        return int(any(votes.values()))
    if op != Op.GroupNonUniformAllEqual:
        raise lacking(op)
    is_float = (type.args[0] if type.args else type).op == Op.TypeFloat
    equal, first = Op.FOrdEqual if is_float else Op.IEqual, next(iter(votes.values()))
    results = [compute(equal, type, [type, type], [first, vote], ()) for vote in votes.values()]
    return int(all(scalars_of(tuple(results))))


def _source(op: int, rest: list[Any], lane: int, first: int, size: int) -> int | None:
    """The lane that a value comes from, if the operation only moves one."""
    if op == Op.GroupNonUniformBroadcastFirst:
        return first
    operand: int = scalars_of(rest[0])[0] if rest else 0
    cluster: int = min(rest[1], size) or 1 if rest[1:] else size
    return {
        Op.GroupBroadcast: operand,
        Op.GroupNonUniformBroadcast: operand,
        Op.GroupNonUniformShuffle: operand,
        Op.GroupNonUniformShuffleXor: lane ^ operand,
        Op.GroupNonUniformShuffleUp: lane - operand,
        Op.GroupNonUniformShuffleDown: lane + operand,
        Op.GroupNonUniformQuadBroadcast: lane - lane % QUAD + operand if operand < QUAD else -1,
        Op.GroupNonUniformQuadSwap: lane ^ (operand + 1),
        Op.GroupNonUniformRotateKHR: lane - lane % cluster + (lane + operand) % cluster,
    }.get(op)


def _contributors(inst: Instruction, lane: int, cluster: int) -> range:
    operation = inst.literals[0]
    if operation > GroupOperation.ClusteredReduce:
        raise lacking(inst.op)
    if operation in (GroupOperation.InclusiveScan, GroupOperation.ExclusiveScan):
        return range(lane + (operation == GroupOperation.InclusiveScan))
    start = lane - lane % max(cluster, 1)
    return range(start, start + cluster)


def _read_ballot(op: int, inst: Instruction, own: list[Any], lane: int, size: int) -> Any:
    low, high = own[0][0], own[0][1] if size > 32 else 0
    if UNDEFINED in (low, high):
        return None
    bits: int = (low | high << 32) & ((1 << size) - 1)
    if op == Op.GroupNonUniformInverseBallot:
        return bits >> lane & 1
    if op == Op.GroupNonUniformBallotBitExtract:
        return bits >> own[1] & 1 if own[1] < size else None
    if op == Op.GroupNonUniformBallotBitCount:
        return sum(bits >> each & 1 for each in _contributors(inst, lane, size))
    if op == Op.GroupNonUniformBallotFindLSB:
        bits &= -bits
    return bits.bit_length() - 1 if bits else None


def _identity(op: int, width: int) -> int:
    ones, sign = (1 << width) - 1, sign_bit(width)
    if op == Op.FMul:
        return from_float(1.0, width)
    if op in (Glsl.NMin, Glsl.NMax):
        return infinity_bits(width) | (sign if op == Glsl.NMax else 0)
    ones_for = dict.fromkeys((Glsl.UMin, Op.BitwiseAnd, Op.LogicalAnd), ones)
    return {**ones_for, Op.IMul: 1, Glsl.SMin: sign - 1, Glsl.SMax: sign}.get(op, 0)


def _reduce(op: int, inst: Instruction, firsts: dict[int, Any], lane: int, cluster: int) -> Any:
    type = inst.type
    total = vector_of([_identity(op, width_of(type))] * lanes_of(type))
    for each in _contributors(inst, lane, cluster):
        if each in firsts:
            total = compute(op, type, [type, type], [total, firsts[each]], ())
    return total

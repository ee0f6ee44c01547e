"""Operations among the active invocations of a subgroup."""

from __future__ import annotations

from typing import Any, Final

from spvopt.evaluate.floats import from_float, infinity_bits, sign_bit
from spvopt.evaluate.operations import compute
from spvopt.evaluate.values import UNDEFINED, is_defined, scalars_of, vector_of
from spvopt.interpret.constants import lacking
from spvopt.interpret.group import SUBGROUP_SIZE
from spvopt.interpret.state import Invocation
from spvopt.ir.core import Instruction
from spvopt.ir.types import lanes_of, width_of
from spvopt.spec.enums import GroupOperation, Scope
from spvopt.spec.opcodes import Glsl, Op

_ARITHMETIC: Final = (
    Op.IAdd, Op.FAdd, Op.IMul, Op.FMul, Glsl.SMin, Glsl.UMin, Glsl.NMin, Glsl.SMax, Glsl.UMax,
    Glsl.NMax, Op.BitwiseAnd, Op.BitwiseOr, Op.BitwiseXor, Op.LogicalAnd, Op.LogicalOr,
    Op.LogicalNotEqual,
)  # fmt: skip
_OLDER_ARITHMETIC: Final = (
    Op.IAdd, Op.FAdd, Glsl.NMin, Glsl.UMin, Glsl.SMin, Glsl.NMax, Glsl.UMax, Glsl.SMax,
)  # fmt: skip
_REDUCTIONS: Final = {
    **dict(enumerate(_ARITHMETIC, Op.GroupNonUniformIAdd)),
    **dict(enumerate(_OLDER_ARITHMETIC, Op.GroupIAdd)),
    **dict(enumerate(_OLDER_ARITHMETIC, Op.GroupIAddNonUniformAMD)),
}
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
_QUAD: Final = 4


def meet(inst: Instruction, invocations: list[Invocation]) -> None:
    """Give `inst` its value in each of the invocations that have reached it together."""
    op, args = _UNSCOPED.get(inst.op, inst.op), inst.args
    if inst.op not in _UNSCOPED:
        if invocations[0][args[0]] != Scope.Subgroup:
            raise lacking(inst.op)
        args = args[1:]
    lanes = {each.index % SUBGROUP_SIZE: each for each in invocations}
    operands = {lane: [lanes[lane][arg] for arg in args] for lane in sorted(lanes)}
    for lane, values in lanes.items():
        result = _result(op, inst, args, operands, lane)
        values[inst] = values.blank(inst.type) if result is None else result


def _result(
    op: int, inst: Instruction, args: list[Instruction], operands: dict[int, list[Any]], lane: int
) -> Any:
    """None if it is undefined."""
    if op == Op.GroupNonUniformElect:
        return int(lane == min(operands))
    own = operands[lane]
    firsts = {each: values[0] for each, values in operands.items()}
    if not all(map(is_defined, own[1:])):
        return None
    if op in _REDUCTIONS:
        return _reduce(_REDUCTIONS[op], inst, firsts, lane, own[1] if own[1:] else SUBGROUP_SIZE)
    if Op.GroupNonUniformInverseBallot <= op <= Op.GroupNonUniformBallotFindMSB:
        return _read_ballot(op, inst, own, lane)
    source = _source(op, own[1:], lane, min(operands))
    if source is not None:
        return firsts.get(source)
    if op in (Op.GroupNonUniformQuadAllKHR, Op.GroupNonUniformQuadAnyKHR):
        firsts = {each: x for each, x in firsts.items() if each // _QUAD == lane // _QUAD}
    return _vote(op, args[0].type, firsts) if is_defined(tuple(firsts.values())) else None


def _vote(op: int, type: Instruction, votes: dict[int, Any]) -> Any:
    if op == Op.GroupNonUniformBallot:
        return sum(vote << lane for lane, vote in votes.items()), 0, 0, 0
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


def _source(op: int, rest: list[Any], lane: int, first: int) -> int | None:
    """The lane that a value comes from, if the operation only moves one."""
    if op == Op.GroupNonUniformBroadcastFirst:
        return first
    operand: int = scalars_of(rest[0])[0] if rest else 0
    cluster: int = min(rest[1], SUBGROUP_SIZE) or 1 if rest[1:] else SUBGROUP_SIZE
    return {
        Op.GroupBroadcast: operand,
        Op.GroupNonUniformBroadcast: operand,
        Op.GroupNonUniformShuffle: operand,
        Op.GroupNonUniformShuffleXor: lane ^ operand,
        Op.GroupNonUniformShuffleUp: lane - operand,
        Op.GroupNonUniformShuffleDown: lane + operand,
        Op.GroupNonUniformQuadBroadcast: lane - lane % _QUAD + operand if operand < _QUAD else -1,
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
    return range(start, min(start + cluster, SUBGROUP_SIZE))


def _read_ballot(op: int, inst: Instruction, own: list[Any], lane: int) -> Any:
    if own[0][0] == UNDEFINED:
        return None
    bits: int = own[0][0] & ((1 << SUBGROUP_SIZE) - 1)
    if op == Op.GroupNonUniformInverseBallot:
        return bits >> lane & 1
    if op == Op.GroupNonUniformBallotBitExtract:
        return bits >> own[1] & 1 if own[1] < SUBGROUP_SIZE else None
    if op == Op.GroupNonUniformBallotBitCount:
        return sum(bits >> each & 1 for each in _contributors(inst, lane, SUBGROUP_SIZE))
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

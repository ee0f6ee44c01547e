"""Operations that move members about without looking at their bits."""

from __future__ import annotations

from spvopt.evaluate.geometry import rows_of
from spvopt.evaluate.values import UNDEFINED, bits_of, members_of, scalars_of
from spvopt.ir.constants import Value
from spvopt.ir.core import Instruction
from spvopt.ir.types import member_count
from spvopt.spec.opcodes import Op


def _extract(value: Value, path: tuple[int, ...]) -> Value:
    for index in path:
        if isinstance(value, int) or index >= len(value):
            return UNDEFINED
        value = value[index]
    return value


def _insert(value: Value, path: tuple[int, ...], member: Value) -> Value:
    outer: list[tuple[Value, ...]] = []
    for index in path:
        if isinstance(value, int) or index >= len(value):
            return UNDEFINED
        outer.append(value)
        value = value[index]
    for depth in range(len(path) - 1, -1, -1):
        members = list(outer[depth])
        members[path[depth]] = member
        member = tuple(members)
    return member


def _choose(condition: int, first: Value, second: Value) -> Value:
    if condition < 0:
        return first if first == second else UNDEFINED
    return first if condition else second


def _select(condition: Value, first: Value, second: Value) -> Value:
    if isinstance(condition, int):
        if condition >= 0 or isinstance(first, int):
            return _choose(condition, first, second)
        condition = (UNDEFINED,) * len(first)
    lanes, firsts, seconds = scalars_of(condition), members_of(first), members_of(second)
    return tuple([_choose(lanes[at], firsts[at], seconds[at]) for at in range(len(lanes))])


def composite_operation(
    op: int, type: Instruction, operands: list[Value], literals: tuple[int, ...]
) -> Value:
    """An undefined aggregate may come back as one UNDEFINED, not as a tuple of them."""
    if op == Op.CompositeConstruct:
        whole: Value = tuple(operands)
        return tuple(scalars_of(whole)) if type.op == Op.TypeVector else whole
    first = operands[0]
    if op == Op.CompositeExtract:
        return _extract(first, literals)
    if op == Op.CompositeInsert:
        return _insert(operands[1], literals, first)
    if op == Op.VectorShuffle:
        lanes = members_of(first) + members_of(operands[1])
        return tuple([lanes[index] if index < len(lanes) else UNDEFINED for index in literals])
    if op == Op.Select:
        return _select(first, operands[1], operands[2])
    if op in (Op.VectorExtractDynamic, Op.VectorInsertDynamic):
        index, count = bits_of(operands[-1]), len(members_of(first))
        if op == Op.VectorExtractDynamic:
            return members_of(first)[index] if 0 <= index < count else UNDEFINED
        return _insert(first, (index,), operands[1]) if 0 <= index < count else (UNDEFINED,) * count
    if op == Op.CompositeConstructReplicateEXT:
        return (first,) * member_count(type) if member_count(type) > 0 else UNDEFINED
    if op == Op.Transpose:
        return tuple([tuple(row) for row in rows_of(first)])
    return first

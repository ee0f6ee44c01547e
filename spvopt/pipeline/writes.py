"""What a stage writes to each scalar of its outputs: a constant, or the same as to another."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Final, NamedTuple

from spvopt.ir.annotations import decorations_key
from spvopt.ir.constants import scalar_value
from spvopt.ir.core import Block, Instruction
from spvopt.ir.types import is_scalar, lanes_of
from spvopt.pipeline.parts import Slot
from spvopt.pipeline.stages import EVALUATION, VERTEX
from spvopt.pipeline.varyings import Side
from spvopt.rules.vectors import UNDEFINED_LANE, has_counted_lanes, is_lanewise
from spvopt.spec.opcodes import Op

EMITS: Final = (Op.EmitVertex, Op.EmitStreamVertex)
_SHOW_OUTPUTS: Final = (*EMITS, Op.FunctionCall, Op.ControlBarrier)
_DEEPEST: Final = 24  # operations through which two scalars are compared

_Path = tuple[int, ...]
# A block, and one of its runs of instructions during which nothing else can see an output.
_Stretch = tuple[Block, int]


class Source(NamedTuple):
    """Scalars with the same source have the same value."""

    number: int
    bits: int = -1  # of a constant


_UNDEFINED: Final = Source(-1)


class _Write(NamedTuple):
    stretch: _Stretch
    vertex: Instruction | None
    source: Source


class Writes:
    def __init__(self, side: Side) -> None:
        self._histories: dict[Slot, list[_Write]] = {slot: [] for slot in side.scalars}
        stored: dict[Slot, set[Source]] = {slot: set() for slot in side.scalars}
        loaded: dict[Slot, set[Source]] = {slot: set() for slot in side.scalars}
        sources, stretches = _Sources(), _stretches(side)
        for varying in side.varyings:
            for access in varying.accesses:
                inst, vertex, part, rest = access
                stretch = stretches.get(inst, (side.function.blocks[0], 0))
                is_exact = not rest and (vertex is not None or varying.vertices is None)
                value = inst.args[1] if access.is_store else inst
                for scalar in part.scalars():
                    slot, path = scalar.slots[0], scalar.path[len(part.path) :]
                    source = sources.of(value, path) if is_exact else sources.unique()
                    (stored if access.is_store else loaded)[slot].add(source)
                    history = self._histories[slot]
                    if access.is_store:
                        if is_exact and history and history[-1][:2] == (stretch, vertex):
                            history.pop()
                        history.append(_Write(stretch, vertex, source))
        exits = [block for block in side.function.blocks if block.terminator.op == Op.Return]
        has_one_end = len(exits) == 1 and side.stage.model in (VERTEX, EVALUATION)
        end = stretches[exits[0].terminator] if has_one_end else None
        self._values: dict[Slot, set[Source]] = {}  # that the next stage may see
        for slot, history in self._histories.items():
            history[:] = [write for write in history if write.stretch == end] or history
            values = {write.source for write in history}
            if not values.isdisjoint(loaded[slot]):  # it gets back what it held at some time
                values = stored[slot] - loaded[slot]
            self._values[slot] = values - {_UNDEFINED}

    def is_written(self, slot: Slot) -> bool:
        return bool(self._values[slot])

    def constant(self, slot: Slot) -> int:
        """The bits of the only value that it is ever given, or -1."""
        values = self._values[slot]
        return next(iter(values)).bits if len(values) == 1 else -1

    def history(self, slot: Slot) -> Hashable:
        """Equal for scalars that are given the same values at the same times."""
        return tuple(self._histories[slot])


def _stretches(side: Side) -> dict[Instruction, _Stretch]:
    found: dict[Instruction, _Stretch] = {}
    for function in side.module.functions:
        for block in function.blocks:
            count = 0
            for inst in [*block.body, block.terminator]:
                count += inst.op in _SHOW_OUTPUTS
                if inst.op in (Op.Store, Op.Return):
                    found[inst] = block, count
    return found


class _Sources:
    """Value numbering by lane: `(a.xxy + b).y` and `(a.xy + b.yz).x` get one number."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}
        self._known: dict[tuple[Instruction, _Path], Source] = {}

    def unique(self) -> Source:
        return self._source(object())

    def of(self, value: Instruction, path: _Path, depth: int = 0) -> Source:
        passed: dict[tuple[Instruction, _Path], None] = {}
        while (value, path) not in self._known and (value, path) not in passed:
            passed[value, path] = None
            moved = _moved_from(value, path)
            if moved is None:
                # A phi may lead back to itself, and then stands for itself.
                self._known[value, path] = self.unique()
                self._known[value, path] = (
                    self._computed(value, path, depth) or self._known[value, path]
                )
            else:
                value, path = moved
        source = self._known.get((value, path)) or self.unique()
        self._known.update(dict.fromkeys(passed, source))
        return source

    def _source(self, key: Hashable, bits: int = -1) -> Source:
        return Source(self._numbers.setdefault(key, len(self._numbers)), bits)

    def _computed(self, value: Instruction, path: _Path, depth: int) -> Source | None:
        op = value.op
        bits = 0 if op == Op.ConstantNull else scalar_value(value)
        if bits >= 0:
            return self._source(bits, bits)
        if op == Op.Undef or (op == Op.VectorShuffle and value.literals[path[0]] == UNDEFINED_LANE):
            return _UNDEFINED
        if depth == _DEEPEST:
            return None
        if op == Op.Phi:
            operands = [self.of(arg, path, depth + 1) for arg in value.args[::2]]
            if len(set(operands)) == 1 and operands[0].bits >= 0:
                return operands[0]
            return self._source((value.block, *value.args[1::2], *operands))
        has_lanes = is_scalar(value.type) or value.type.op == Op.TypeVector
        if not has_lanes or not (op == Op.VectorTimesScalar or is_lanewise(value)):
            return None
        operands = [
            self.of(arg, () if is_scalar(arg.type) else path, depth + 1) for arg in value.args
        ]
        types = [
            each.type.args[0] if each.type.args else each.type for each in [value, *value.args]
        ]
        op = Op.FMul if op == Op.VectorTimesScalar else op
        return self._source((op, decorations_key(value), *types, *operands))


def _moved_from(value: Instruction, path: _Path) -> tuple[Instruction, _Path] | None:
    """The operand, and the place in it, from which this scalar of `value` is copied."""
    op, args = value.op, value.args
    if op == Op.CopyObject:
        return args[0], path
    if op == Op.CompositeExtract:
        return args[0], value.literals + path
    if op == Op.CompositeInsert:
        depth = len(value.literals)
        return (args[0], path[depth:]) if path[:depth] == value.literals else (args[1], path)
    if op not in (Op.ConstantComposite, Op.CompositeConstruct, Op.VectorShuffle):
        return None
    if not has_counted_lanes(value):
        return None
    if value.type.op != Op.TypeVector:
        is_listed = value.type.op in (Op.TypeStruct, Op.TypeArray, Op.TypeMatrix)
        return (args[path[0]], path[1:]) if is_listed and path[0] < len(args) else None
    lane = value.literals[path[0]] if op == Op.VectorShuffle else path[0]
    for arg in args:
        if lane < lanes_of(arg.type):
            return arg, () if is_scalar(arg.type) else (lane,)
        lane -= lanes_of(arg.type)
    return None

"""Rules for vectors: follow each lane to its source, then build the vector in the fewest steps."""

from __future__ import annotations

from spvopt.evaluate.floats import from_float, is_ieee
from spvopt.hints import TYPE_CHECKING, Final
from spvopt.ir.constants import scalar_value, splat_value
from spvopt.ir.core import NOTHING, Instruction
from spvopt.ir.float_policy import ANY_ZERO, FINITE
from spvopt.ir.types import lanes_of, scalar_of, width_of
from spvopt.spec.classes import is_constant
from spvopt.spec.environments import VERSION_1_4
from spvopt.spec.opcodes import Glsl, Op
from spvopt.spec.properties import LANEWISE, has

if TYPE_CHECKING:
    from spvopt.rules.rewriter import Rewriter

UNDEFINED_LANE: Final = 0xFFFFFFFF
_DEPTH: Final = 5


def is_lanewise(inst: Instruction) -> bool:
    """Whether each lane of the result depends only on that lane of each operand."""
    if not has(inst.op, LANEWISE):
        return False
    return all(lanes_of(arg.type) == lanes_of(inst.type) for arg in inst.args)


def has_counted_lanes(inst: Instruction) -> bool:
    """For a construct or a shuffle: whether none of its vectors has an id for its length."""
    for arg in inst.args:
        if arg.type.op == Op.TypeVectorIdEXT:
            return False
    return inst.type.op != Op.TypeVectorIdEXT


class _Lane:
    """A lane of `vector`, a `scalar`, both if the scalar extracts that lane, or else undefined."""

    def __init__(self, vector: Instruction, index: int, scalar: Instruction) -> None:
        self.vector = vector
        self.index = index
        self.scalar = scalar

    def is_undefined(self) -> bool:
        return self.vector is NOTHING and self.scalar is NOTHING


def _lanes(rewriter: Rewriter, value: Instruction, depth: int) -> list[_Lane]:
    op, count = value.op, lanes_of(value.type)
    if op == Op.Undef:
        return [_Lane(NOTHING, 0, NOTHING)] * count
    if value.type.op != Op.TypeVector:
        if op == Op.CompositeExtract and value.args[0].type.op == Op.TypeVector:
            return [_Lane(value.args[0], value.literals[0], value)]
        return [_Lane(NOTHING, 0, value)]
    if is_constant(op):
        constants = rewriter.module.constants
        return [_Lane(NOTHING, 0, constants.member(value, at) or NOTHING) for at in range(count)]
    if depth and op in (Op.CompositeConstruct, Op.VectorShuffle) and has_counted_lanes(value):
        found = [lane for arg in value.args for lane in _lanes(rewriter, arg, depth - 1)]
        if op == Op.VectorShuffle:
            return [
                found[at] if at < len(found) else _Lane(NOTHING, 0, NOTHING)
                for at in value.literals
            ]
        return found
    if depth and op == Op.CompositeInsert:
        found = _lanes(rewriter, value.args[1], depth - 1)
        found[value.literals[0]] = _lanes(rewriter, value.args[0], 0)[0]
        return found
    if depth and op == Glsl.FMix:
        return [_Lane(passed_through(rewriter, value, at), at, NOTHING) for at in range(count)]
    return [_Lane(value, at, NOTHING) for at in range(count)]


def passed_through(rewriter: Rewriter, vector: Instruction, lane: int) -> Instruction:
    """The operand whose lane a mix or a product hands on unchanged, or else the vector itself."""
    if vector.op not in (Glsl.FMix, Op.FMul) or vector.type.op != Op.TypeVector:
        return vector
    weights = vector.args[-1]
    if weights.op not in (Op.ConstantComposite, Op.CompositeConstruct):
        return vector
    if not is_ieee(scalar_of(vector.type)):
        return vector
    weight = scalar_value(_lanes(rewriter, weights, 1)[lane].scalar)
    if weight not in (0, from_float(1.0, width_of(vector.type))):
        return vector
    if not rewriter.may_take(FINITE | ANY_ZERO, vector):
        return vector
    return vector.args[int((weight != 0) == (vector.op == Glsl.FMix))]


def rebuild_vector(rewriter: Rewriter, inst: Instruction) -> Instruction | None:
    """For a construct, an insert or a shuffle.

    An undefined lane stays so: if it is an output's alpha, other data there would show.
    """
    if not has_counted_lanes(inst):
        return None
    lanes = _lanes(rewriter, inst, _DEPTH)
    constants = rewriter.module.constants
    defined = [lane for lane in lanes if not lane.is_undefined()]
    if not defined:
        return constants.undef(inst.type)
    if all(is_constant(lane.scalar.op) for lane in defined):
        if len(defined) == len(lanes):
            return constants.composite(inst.type, [lane.scalar for lane in lanes])
    source = defined[0].vector
    if source.type is inst.type and _is_run(lanes, 0, source):
        return source

    form = (
        _as_pieces(rewriter, inst, lanes, False)
        or _as_shuffle(rewriter, inst, lanes)
        or _as_insert(inst, lanes)
    )
    if form is None and inst.op != Op.CompositeConstruct:
        form = _as_pieces(rewriter, inst, lanes, True) or _as_shuffle(
            rewriter, inst, _lanes(rewriter, inst, 1)
        )
    if form is not None and (
        form.op != inst.op or form.args != inst.args or form.literals != inst.literals
    ):
        return rewriter.make(form.op, inst.type, form.args, form.literals)
    if inst.op == Op.CompositeConstruct:
        return _join_extracts(rewriter, inst) or _vectorize(rewriter, inst)
    return None


def _is_run(lanes: list[_Lane], start: int, vector: Instruction) -> bool:
    """Whether all of `vector` stands in order from `start` on."""
    count = lanes_of(vector.type)
    if vector is NOTHING or start + count > len(lanes):
        return False
    for at in range(count):
        lane = lanes[start + at]
        if lane.vector is not vector or lane.index != at:
            return False
    return True


def _as_pieces(
    rewriter: Rewriter, inst: Instruction, lanes: list[_Lane], with_extracts: bool
) -> Instruction | None:
    """One OpCompositeConstruct of values that exist already."""
    if inst.op == Op.CompositeInsert and inst.args[1].block is None:
        return None
    pieces: list[Instruction] = []
    at = 0
    while at < len(lanes):
        lane = lanes[at]
        piece = lane.scalar
        if lane.is_undefined():
            piece = rewriter.module.constants.undef(inst.type.args[0])
        elif _is_run(lanes, at, lane.vector):
            piece = lane.vector
        elif piece is NOTHING or (lane.vector is not NOTHING and not with_extracts):
            return None
        pieces.append(piece)
        at += lanes_of(piece.type)
    return Instruction(Op.CompositeConstruct, inst.type, pieces)


def _as_shuffle(rewriter: Rewriter, inst: Instruction, lanes: list[_Lane]) -> Instruction | None:
    """One OpVectorShuffle of two vectors, one of which may be a new constant."""
    sources: list[Instruction] = []
    fixed: list[Instruction] = []
    for lane in lanes:
        if lane.vector is not NOTHING:
            if lane.vector not in sources:
                sources.append(lane.vector)
        elif is_constant(lane.scalar.op):
            if lane.scalar not in fixed:
                fixed.append(lane.scalar)
        elif lane.scalar is not NOTHING:
            return None
    has_gaps = any(lane.is_undefined() for lane in lanes)
    if not sources or len(sources) + bool(fixed) + has_gaps > 2:
        return None
    if has_gaps:
        sources.append(rewriter.module.constants.undef(inst.type))
    if fixed:
        if _as_insert(inst, lanes) is not None:
            return None  # that is as short, and needs no new constant
        padding = [fixed[-1]] * (lanes_of(inst.type) - len(fixed))
        sources.append(rewriter.module.constants.composite(inst.type, fixed + padding))
    second = lanes_of(sources[0].type)
    picks: list[int] = []
    for lane in lanes:
        if lane.vector is not NOTHING:
            picks.append(lane.index + (0 if lane.vector is sources[0] else second))
        else:
            picks.append(second + (0 if has_gaps else fixed.index(lane.scalar)))
    return Instruction(Op.VectorShuffle, inst.type, [sources[0], sources[-1]], tuple(picks))


def _as_insert(inst: Instruction, lanes: list[_Lane]) -> Instruction | None:
    """One OpCompositeInsert, if all lanes but one are a vector's own."""
    for base in (lanes[0].vector, lanes[1].vector):
        if base.type is inst.type:
            other = [
                at for at, lane in enumerate(lanes) if lane.vector is not base or lane.index != at
            ]
            if len(other) == 1 and lanes[other[0]].scalar is not NOTHING:
                return Instruction(
                    Op.CompositeInsert, inst.type, [lanes[other[0]].scalar, base], (other[0],)
                )
    return None


def _join_extracts(rewriter: Rewriter, inst: Instruction) -> Instruction | None:
    """vec(a.z, a.x, s)  ->  vec(a.zx, s), if the extracts then die."""
    args = inst.args
    start = 0
    while start < len(args):
        end = start
        while (
            end < len(args)
            and _is_lone_extract(args[end])
            and args[end].args[0] is args[start].args[0]
        ):
            end += 1
        if 2 <= end - start <= 4 and end - start < len(args):
            source = args[start].args[0]
            type = rewriter.module.types.vector(inst.type.args[0], end - start)
            picks = tuple([extract.literals[0] for extract in args[start:end]])
            run = rewriter.make(Op.VectorShuffle, type, [source, source], picks)
            return rewriter.make(inst.op, inst.type, [*args[:start], run, *args[end:]])
        start = max(end, start + 1)
    return None


def _is_lone_extract(value: Instruction) -> bool:
    return (
        value.op == Op.CompositeExtract
        and value.uses <= 1
        and value.args[0].type.op == Op.TypeVector
    )


def _vectorize(rewriter: Rewriter, inst: Instruction) -> Instruction | None:
    """vec(a.x * 2, a.y * 3)  ->  a.xy * vec(2, 3), if the scalar operations then die."""
    parts, first = inst.args, inst.args[0]
    if len(parts) != lanes_of(inst.type) or not has(first.op, LANEWISE) or inst.decorations:
        return None
    for part in parts:
        if (
            part.op != first.op
            or part.uses > 1
            or part.decorations
            or part.block is not rewriter.block
        ):
            return None
    columns = [[part.args[at] for part in parts] for at in range(len(first.args))]
    extra = 0
    for column in columns:
        type = column[0].type
        if any(value.type is not type for value in column) or type.op not in (
            Op.TypeInt,
            Op.TypeFloat,
            Op.TypeBool,
        ):
            return None
        if not rewriter.permissions.can_compute(type):
            return None
        if not all(is_constant(value.op) for value in column):
            extra += 0 if all(_is_lone_extract(value) for value in column) else 1
    if extra >= len(parts):
        return None
    types = rewriter.module.types
    args = [
        rewriter.make(Op.CompositeConstruct, types.vector(c[0].type, len(c)), c) for c in columns
    ]
    return rewriter.make(first.op, inst.type, args)


def repeated_scalar(vector: Instruction) -> Instruction | None:
    """The `s` of vec(s, s, ...)."""
    if vector.op != Op.CompositeConstruct or len(vector.args) != lanes_of(vector.type):
        return None
    return vector.args[0] if all(arg is vector.args[0] for arg in vector.args) else None


def simplify_product(rewriter: Rewriter, inst: Instruction) -> Instruction | None:
    """v * vec(s, s)  ->  v * s"""
    if inst.type.op == Op.TypeVector:
        for at in (1, 0):
            scalar = repeated_scalar(inst.args[at])
            if scalar is not None:
                return rewriter.make(Op.VectorTimesScalar, inst.type, [inst.args[1 - at], scalar])
    return None


def simplify_dot(rewriter: Rewriter, inst: Instruction) -> Instruction | None:
    """dot(v, vec(0, c, 0))  ->  v.y * c"""
    if is_ieee(inst.type):  # others have no OpFMul
        for at in (1, 0):
            weights = inst.args[at]
            if weights.op == Op.ConstantComposite:
                used = [
                    lane for lane, weight in enumerate(weights.args) if scalar_value(weight) != 0
                ]
                if len(used) == 1 and rewriter.may_take(FINITE | ANY_ZERO, inst):
                    picked = rewriter.extract(inst.args[1 - at], used[0])
                    return rewriter.make(Op.FMul, inst.type, [picked, weights.args[used[0]]])
    return None


def simplify_select(rewriter: Rewriter, inst: Instruction) -> Instruction | None:
    condition, if_true, if_false = inst.args
    known = splat_value(condition)
    if known == 1 or if_true is if_false or if_false.op == Op.Undef:
        return if_true
    if known == 0 or if_true.op == Op.Undef:
        return if_false
    if condition.op == Op.ConstantComposite and all(scalar_value(c) >= 0 for c in condition.args):
        count = len(condition.args)
        picks = [at if scalar_value(c) else count + at for at, c in enumerate(condition.args)]
        return rewriter.make(Op.VectorShuffle, inst.type, [if_true, if_false], tuple(picks))
    scalar = repeated_scalar(condition)
    if scalar is not None and rewriter.module.version >= VERSION_1_4:
        return rewriter.make(Op.Select, inst.type, [scalar, if_true, if_false])
    return None

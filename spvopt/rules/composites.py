"""Rules that see through the making and taking apart of composites."""

from __future__ import annotations

from spvopt.hints import TYPE_CHECKING, Final
from spvopt.ir.constants import scalar_value
from spvopt.ir.core import NOTHING, Instruction
from spvopt.ir.types import is_aggregate, lanes_of, member_count, type_at
from spvopt.rules.vectors import (
    UNDEFINED_LANE,
    has_counted_lanes,
    is_lanewise,
    passed_through,
    rebuild_vector,
)
from spvopt.spec.classes import is_constant
from spvopt.spec.opcodes import Glsl, Op

if TYPE_CHECKING:
    from spvopt.rules.rewriter import Rewriter

# How far a rule looks along a chain, so that long chains cost linear time.
_REACH: Final = 64


def simplify_extract(rewriter: Rewriter, inst: Instruction) -> Instruction | None:
    source, path = inst.args[0], inst.literals
    constants = rewriter.module.constants
    for _ in range(_REACH):
        if not path:
            return source
        op, fixed = source.op, member_count(source.type) >= 0
        if source.block is None:
            member = constants.member(source, path[0]) if fixed else None
            if member is None:
                break
            source, path = member, path[1:]
        elif op == Op.CompositeInsert:
            shared = min(len(path), len(source.literals))
            if path[:shared] != source.literals[:shared]:
                source = source.args[1]
            elif shared == len(source.literals):
                source, path = source.args[0], path[shared:]
            else:
                break
        elif op in (Op.CompositeConstruct, Op.VectorShuffle) and not has_counted_lanes(source):
            break
        elif op == Op.CompositeConstruct and source.type.op == Op.TypeVector:
            source, path = _piece_at(source.args, path[0])
        elif op == Op.CompositeConstruct and fixed:
            source, path = source.args[path[0]], path[1:]
        elif op == Op.VectorShuffle:
            if source.literals[path[0]] == UNDEFINED_LANE:
                return constants.undef(inst.type)
            source, path = _piece_at(source.args, source.literals[path[0]])
        elif op == Op.CompositeExtract and (source.uses <= 1 or _is_made(source.args[0])):
            source, path = source.args[0], source.literals + path
        elif op == Op.CopyLogical and not is_aggregate(inst.type):
            source = source.args[0]
        elif op in (Glsl.FMix, Op.FMul) and passed_through(rewriter, source, path[0]) is not source:
            source = passed_through(rewriter, source, path[0])
        else:
            break
    if source is not inst.args[0]:
        return rewriter.make(Op.CompositeExtract, inst.type, [source], path) if path else source
    return _scalarize(rewriter, inst)


def _is_made(composite: Instruction) -> bool:
    return composite.op in (Op.CompositeInsert, Op.CopyLogical)


def _piece_at(pieces: list[Instruction], lane: int) -> tuple[Instruction, tuple[int, ...]]:
    for piece in pieces[:-1]:
        if lane < lanes_of(piece.type):
            break
        lane -= lanes_of(piece.type)
    else:
        piece = pieces[-1]
    return piece, (lane,) if piece.type.op == Op.TypeVector else ()


def _scalarize(rewriter: Rewriter, inst: Instruction) -> Instruction | None:
    """(a + vec(x, y)).y  ->  a.y + y, where nothing else needs the other lanes."""
    source = inst.args[0]
    if source.type.op != Op.TypeVector or source.block is not rewriter.block:
        return None
    is_free = source.op == Op.Bitcast and source.args[0].op == Op.CompositeConstruct
    if source.uses > 1 and not is_free:
        return None
    if source.decorations or inst.decorations:
        return None
    if not (is_lanewise(source) or source.op == Op.VectorTimesScalar):
        return None
    vectors = [arg for arg in source.args if arg.type.op == Op.TypeVector]
    if len([v for v in vectors if not is_constant(v.op) and v.op != Op.CompositeConstruct]) > 1:
        return None
    if not all(rewriter.permissions.can_compute(vector.type) for vector in vectors):
        return None
    args = [
        rewriter.extract(arg, inst.literals[0]) if arg in vectors else arg for arg in source.args
    ]
    return rewriter.make(
        Op.FMul if source.op == Op.VectorTimesScalar else source.op, inst.type, args
    )


def simplify_insert(rewriter: Rewriter, inst: Instruction) -> Instruction | None:
    value, base = inst.args
    if (value.op == Op.Undef and base.op == Op.Undef) or (
        value.op == Op.CompositeExtract
        and value.args[0] is base
        and value.literals == inst.literals
    ):
        return base
    if base.op == Op.CompositeInsert and base.literals[: len(inst.literals)] == inst.literals:
        return rewriter.make(Op.CompositeInsert, inst.type, [value, base.args[1]], inst.literals)
    if inst.type.op == Op.TypeVector:
        return rebuild_vector(rewriter, inst)
    count = member_count(inst.type)
    if not 0 < count <= _REACH:
        return None
    members = [NOTHING] * count
    source = inst
    for _ in range(count):
        if source.op != Op.CompositeInsert or len(source.literals) > 1:
            break
        if members[source.literals[0]] is NOTHING:
            members[source.literals[0]] = source.args[0]
        source = source.args[1]
    made = source.op == Op.CompositeConstruct and source.uses <= 1
    if NOTHING in members:
        if source is inst:
            return _insert_deeper(rewriter, inst)
        if not made and not (is_constant(source.op) and is_constant(value.op)):
            return None
    members = [rewriter.extract(source, at) if m is NOTHING else m for at, m in enumerate(members)]
    return rewriter.make(Op.CompositeConstruct, inst.type, members)


def _insert_deeper(rewriter: Rewriter, inst: Instruction) -> Instruction | None:
    """Into a member that is at hand: insert there, then put the member back."""
    value, base = inst.args
    at_hand = base.op == Op.CompositeConstruct or (
        base.op == Op.CompositeInsert and base.literals == inst.literals[:1]
    )
    if not (at_hand and base.uses <= 1) and not (is_constant(base.op) and is_constant(value.op)):
        return None
    member = rewriter.extract(base, inst.literals[0])
    member = rewriter.make(Op.CompositeInsert, member.type, [value, member], inst.literals[1:])
    return rewriter.make(Op.CompositeInsert, inst.type, [member, base], inst.literals[:1])


def simplify_construct(rewriter: Rewriter, inst: Instruction) -> Instruction | None:
    args = inst.args
    if inst.type.op == Op.TypeVector:
        return rebuild_vector(rewriter, inst)
    if not args or member_count(inst.type) != len(args):
        return None
    if all(is_constant(arg.op) for arg in args):
        return rewriter.module.constants.composite(inst.type, args.copy())
    if all(arg.op == Op.Undef for arg in args):
        return rewriter.module.constants.undef(inst.type)
    return _as_copy(rewriter, inst) or _as_transpose(rewriter, inst)


def _as_transpose(rewriter: Rewriter, inst: Instruction) -> Instruction | None:
    """mat(vec(a.x, b.x), vec(a.y, b.y))  ->  transpose(mat(a, b))"""
    if inst.type.op != Op.TypeMatrix or inst.args[0].op != Op.CompositeConstruct:
        return None
    rows = inst.args[0].args
    for lane, column in enumerate(inst.args):
        if column.op != Op.CompositeConstruct or len(column.args) != lanes_of(column.type):
            return None
        for element, row in zip(column.args, rows, strict=True):
            if element.op != Op.CompositeExtract or element.args != row.args:
                return None
            if element.literals != (*row.literals[:-1], lane):
                return None
    types = [type_at(row.args[0].type, row.literals[:-1]) for row in rows]
    if any(type.op != Op.TypeVector or lanes_of(type) != len(inst.args) for type in types):
        return None
    vectors = [rewriter.extract(row.args[0], *row.literals[:-1]) for row in rows]
    type = rewriter.module.types.get(Op.TypeMatrix, [types[0]], (len(rows),))
    return rewriter.make(Op.Transpose, inst.type, [rewriter.make(inst.op, type, vectors)])


def _as_copy(rewriter: Rewriter, inst: Instruction) -> Instruction | None:
    """{s.a, s.b}  ->  s

    Never an OpCopyLogical: Mesa 22 crashes on one between structs with different names.
    """
    first = inst.args[0]
    if first.op != Op.CompositeExtract:
        return None
    source, prefix = first.args[0], first.literals[:-1]
    for at, part in enumerate(inst.args):
        if (
            part.op != Op.CompositeExtract
            or part.args[0] is not source
            or part.literals != (*prefix, at)
        ):
            return None
    return rewriter.extract(source, *prefix) if type_at(source.type, prefix) is inst.type else None


def simplify_logical_copy(rewriter: Rewriter, inst: Instruction) -> Instruction | None:
    source = inst.args[0]
    if source.op != Op.CopyLogical:
        return None
    original = source.args[0]
    return original if original.type is inst.type else rewriter.make(inst.op, inst.type, [original])


def simplify_dynamic_lane(rewriter: Rewriter, inst: Instruction) -> Instruction | None:
    vector, lane = inst.args[0], scalar_value(inst.args[-1])
    if not 0 <= lane < member_count(vector.type):
        same = vector.op == Op.VectorInsertDynamic and vector.args[2] is inst.args[-1]
        return vector.args[1] if same and inst.op == Op.VectorExtractDynamic else None
    if inst.op == Op.VectorExtractDynamic:
        return rewriter.extract(vector, lane)
    return rewriter.make(Op.CompositeInsert, inst.type, [inst.args[1], vector], (lane,))

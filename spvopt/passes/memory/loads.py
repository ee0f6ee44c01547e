"""Loading less, or loading once: parts of aggregates, and whole vectors."""

from __future__ import annotations

from spvopt.analysis.locations import MemoryLocation
from spvopt.analysis.uses import users_in
from spvopt.ir.annotations import only
from spvopt.ir.builder import Builder, each_in_place
from spvopt.ir.constants import scalar_value
from spvopt.ir.core import Function, Instruction, claim_scratch
from spvopt.ir.types import (
    is_aggregate,
    member_count,
    member_type,
    pointee_of,
    storage_of,
    width_of,
)
from spvopt.passes.context import Context
from spvopt.spec.classes import is_access_chain
from spvopt.spec.effects import COHERENT, TIME_DEPENDENT, VOLATILE
from spvopt.spec.enums import Decoration, StorageClass
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import NUMERIC, has


def reduce_load_size(function: Function, context: Context, threshold: float) -> bool:
    """s = load(p); use(s.b)  ->  use(load(&p.b)), if the share of members used is small."""
    loads = [
        inst
        for block in function.blocks
        for inst in block.body
        if inst.op == Op.Load and is_aggregate(inst.type) and _can_load_parts(inst, context)
    ]
    if not loads:
        return False
    loaded = claim_scratch()
    for load in loads:
        load.mark = loaded
    users = users_in([inst for inst in function.instructions() if _uses_marked(inst, loaded)])
    narrowed: dict[Instruction, list[Instruction]] = {}
    for load in loads:
        extracts = users.get(load, [])
        if extracts and all(user.op == Op.CompositeExtract for user in extracts):
            used, count = len({user.literals[0] for user in extracts}), member_count(load.type)
            if count < 0 or used < threshold * count or threshold >= 1.0:
                narrowed[load] = extracts
    for builder, inst in each_in_place(context.module, narrowed):
        _load_parts(builder, inst, narrowed[inst])
    return bool(narrowed)


def _uses_marked(inst: Instruction, mark: int) -> bool:
    if not has(inst.op, NUMERIC):
        for arg in inst.args:
            if arg.mark == mark:
                return True
    return False


def _can_load_parts(load: Instruction, context: Context) -> bool:
    pointer = load.args[0]
    if load.literals or pointee_of(pointer.type) is not load.type:
        return False
    local = storage_of(pointer.type) in (StorageClass.Function, StorageClass.PhysicalStorageBuffer)
    return not local and not context.effects.of(load, VOLATILE | COHERENT)


def _load_parts(builder: Builder, load: Instruction, extracts: list[Instruction]) -> None:
    """The parts are loaded where the whole was, before anything can change them."""
    parts: dict[tuple[int, ...], Instruction] = {}
    non_uniform = only(load.args[0].decorations, Decoration.NonUniform)
    for extract in extracts:
        if extract.literals not in parts:
            indexes = [builder.module.constants.uint(index) for index in extract.literals]
            pointer = builder.chain(load.args[0], indexes, extract.type)
            pointer.decorations = non_uniform
            parts[extract.literals] = builder.load(pointer)
            parts[extract.literals].decorations = load.decorations
        extract.replace_with(parts[extract.literals])
    load.remove()


def widen_loads(function: Function, context: Context) -> bool:
    """load(&v.x); load(&v.y)  ->  t = load(v); t.x; t.y, in read-only memory.

    Value numbering then leaves one load for each vector.
    """
    lanes: dict[tuple[Instruction, ...], list[Instruction]] = {}
    wholes: set[tuple[Instruction, ...]] = set()
    for block in function.blocks:
        for inst in block.body:
            if inst.op != Op.Load or inst.literals:
                continue
            if not context.effects.of(inst, TIME_DEPENDENT):
                location = MemoryLocation(inst.args[0])
                root, indexes = location.root, location.indexes
                if inst.type.op == Op.TypeVector:
                    wholes.add((root, *indexes))
                elif _vector_around(inst.args[0]) is not None:
                    lanes.setdefault((root, *indexes[:-1]), []).append(inst)
    chosen = {
        load: None
        for vector, loads in lanes.items()
        if vector in wholes
        or len(vector) == 1
        or len({load.args[0].args[-1] for load in loads}) > 1
        for load in loads
    }
    for builder, inst in each_in_place(context.module, chosen):
        _load_whole(builder, inst)
    return bool(chosen)


def _vector_around(chain: Instruction) -> Instruction | None:
    """The type of the vector, if the chain ends at a constant lane of one with 32 bits."""
    if not is_access_chain(chain.op) or len(chain.args) < 2 or chain.decorations:
        return None
    type = pointee_of(chain.args[0].type)
    for index in chain.args[1:-1]:
        type = member_type(type, scalar_value(index))
    if type.op != Op.TypeVector or width_of(type) != 32:
        return None
    return type if 0 <= scalar_value(chain.args[-1]) < member_count(type) else None


def _load_whole(builder: Builder, load: Instruction) -> None:
    chain = load.args[0]
    type = _vector_around(chain)
    assert type is not None
    pointer = chain.args[0]
    if len(chain.args) > 2:
        pointer = builder.chain(pointer, chain.args[1:-1], type)
    whole = builder.load(pointer)
    whole.decorations = only(load.decorations, Decoration.RelaxedPrecision)
    load.become(Op.CompositeExtract, [whole], (scalar_value(chain.args[-1]),))

"""Locals that only ever hold a copy of something else."""

from __future__ import annotations

from spvopt.analysis.descriptors import is_array
from spvopt.analysis.flow import flow_of
from spvopt.analysis.induction import induction_of
from spvopt.analysis.locals import Local, only_value, scan_locals
from spvopt.analysis.locations import MemoryLocation, is_variable
from spvopt.analysis.loops import Loop, can_repeat
from spvopt.analysis.motion import MOVED, may_move
from spvopt.analysis.uniformity import uniformity_of
from spvopt.hints import Final, cast
from spvopt.ir.annotations import same_decorations
from spvopt.ir.builder import Builder, each_in_place
from spvopt.ir.constants import scalar_value
from spvopt.ir.core import Block, Function, Instruction, block_of
from spvopt.ir.types import (
    OWN_MEMORY,
    is_aggregate,
    member_count,
    member_type,
    pointee_of,
    storage_of,
    type_at,
)
from spvopt.passes.context import Context
from spvopt.spec.classes import is_access_chain, is_constant
from spvopt.spec.enums import Decoration, StorageClass
from spvopt.spec.opcodes import Op

_DEEPEST: Final = 8
_MOST_COPIED_MEMBERS: Final = 16


class _Source:
    """Memory that a value equals: a pointer, and constant indexes from there."""

    def __init__(self, pointer: Instruction, path: tuple[int, ...], load: Instruction) -> None:
        self.pointer = pointer
        self.path = path
        self.load = load

    def type(self) -> Instruction:
        return type_at(pointee_of(self.pointer.type), self.path)


def propagate_arrays(function: Function, context: Context) -> bool:
    """var a = uniform.table; use(a[i])  ->  use(uniform.table[i])"""
    flow_of(function)
    found = {local.variable: local for local in scan_locals(function)}
    changed = False
    for local in found.values():
        store = _only_store(local)
        if store is None:
            continue
        source = _source_of(store.args[1], _DEEPEST)
        if source is not None and store.args[0] is not local.variable:
            source = _array_copied_by(store, source, local, function, context)
        if source is not None and _is_stable(source, found, context):
            if _takes_its_indexes(source, local, function, context):
                changed |= _read_from_source(local, store, source, context)
    return changed


def share_tables(function: Function, context: Context) -> bool:
    """var a; a = constant  ->  var a = constant, and locals that hold one value become one."""
    flow_of(function)
    tables: dict[tuple[Instruction, Instruction], Instruction] = {}
    changed = False
    for local in scan_locals(function):
        variable, value = local.variable, only_value([local])
        if value is None:
            continue
        if is_constant(value.op):
            # Before the first store it was undefined, so it may as well have held the constant.
            variable.args = [value]
            for store in local.stores():
                store.remove()
                changed = True
        elif variable.args or not _stores_before_loads(local):
            continue
        first = tables.setdefault((variable.type, value), variable)
        if first is not variable and same_decorations(first, variable):
            variable.replace_with(first)
            changed = True
    return changed


def _stores_before_loads(local: Local) -> bool:
    """Then no load sees a value from an earlier iteration of a loop."""
    stored: Block | None = None
    for access in local.accesses:
        if access.op == Op.Store:
            stored = access.block
        elif stored is None or not stored.dominates(block_of(access)):
            return False
    return True


def expand_memory_copies(function: Function, context: Context) -> bool:
    """OpCopyMemory becomes a load and a store, where that may let a variable go."""
    changed = False
    for block in function.blocks:
        if any(_copies_own_memory(inst) for inst in block.body):
            builder = Builder(context.module, block)
            for inst in builder.rebuild():
                if _copies_own_memory(inst):
                    inst.become(Op.Store, [inst.args[0], builder.at(inst).load(inst.args[1])])
                builder.keep(inst)
            changed = True
    return changed


def _copies_own_memory(inst: Instruction) -> bool:
    if inst.op != Op.CopyMemory or any(inst.literals):
        return False
    target, source = inst.args[0].type, inst.args[1].type
    if target.op != Op.TypePointer or pointee_of(target) is not pointee_of(source):
        return False
    return any(storage_of(p) in OWN_MEMORY for p in (target, source))


def _only_store(local: Local) -> Instruction | None:
    """A store of the whole that comes before every other use, or of an element in a loop."""
    if local.escapes or not (is_aggregate(local.type) or local.type.op == Op.TypeMatrix):
        return None
    if len(local.accesses) < 2 or len(local.stores()) != 1:
        return None
    store = local.accesses[0]
    if store.op != Op.Store:
        return None
    home = block_of(store)
    if store.args[0] is not local.variable:
        after = None if home.loop is None else home.loop.merge_block()
        if after is None:
            return None
        home = after
    return store if all(home.dominates(block_of(load)) for load in local.accesses[1:]) else None


def _array_copied_by(
    store: Instruction, element: _Source, local: Local, function: Function, context: Context
) -> _Source | None:
    """for (i...) a[i] = b[i]  gives b, if the loop copies all of a."""
    target, origin = store.args[0], MemoryLocation(element.pointer)
    if element.path or local.variable.args or local.type.op != Op.TypeArray:
        return None
    if target.args != [local.variable, *origin.indexes[-1:]] or not is_variable(origin.root):
        return None
    path = tuple([scalar_value(index) for index in origin.indexes[:-1]])
    if not origin.indexes or -1 in path or not is_access_chain(element.pointer.op):
        return None
    source = _Source(origin.root, path, element.load)
    if source.type().op != Op.TypeArray or not 0 < member_count(local.type) <= member_count(
        source.type()
    ):
        return None
    header, induction = cast(Block, block_of(store).loop), induction_of(function, context.effects)
    if not can_repeat(header):
        return None
    loop, index = Loop(flow_of(function), header), induction.form(target.args[1])
    test = induction.exit_test(loop)
    if test is None or index.constant or index.terms != {header: 1} or len(loop.exits()) > 1:
        return None
    is_whole = test.last_run_of(block_of(store)) == member_count(local.type) - 1
    return (
        source
        if is_whole and test.trip_count > 0 and block_of(store).dominates(loop.latch)
        else None
    )


def _source_of(value: Instruction, depth: int) -> _Source | None:
    op = value.op
    if value.forward is not None:
        return None  # just rewritten, so it waits for the next run
    if op == Op.Load:
        typed = pointee_of(value.args[0].type) is value.type
        return _Source(value.args[0], (), value) if typed and not value.literals else None
    if not depth or value.block is None or not value.args:
        return None
    if op in (Op.CopyObject, Op.CopyLogical, Op.CompositeExtract):
        source = _source_of(value.args[0], depth - 1)
        return (
            None
            if source is None
            else _Source(source.pointer, source.path + value.literals, source.load)
        )
    members = _members_of(value)
    first = _source_of(members[0], depth - 1) if members else None
    if first is None or not first.path:
        return None
    for at, member in enumerate(members):
        part = first if at == 0 else _source_of(member, depth - 1)
        if part is None or part.load is not first.load or part.path != (*first.path[:-1], at):
            return None
    whole = _Source(first.pointer, first.path[:-1], first.load)
    return (
        whole
        if member_count(whole.type()) == len(members) and whole.type().op == value.type.op
        else None
    )


def _members_of(value: Instruction) -> list[Instruction]:
    """Of a construct, or of a chain of inserts that sets every member in order."""
    count = member_count(value.type)
    if value.op == Op.CompositeConstruct:
        return value.args if count == len(value.args) else []
    members: list[Instruction] = []
    for index in range(count - 1, -1, -1):
        if value.op != Op.CompositeInsert or value.literals != (index,):
            return []
        members.append(value.args[0])
        value = value.args[1]
    return members[::-1]


def _is_stable(source: _Source, found: dict[Instruction, Local], context: Context) -> bool:
    """Whether the source never changes after the load. A local may have an initializer."""
    if may_move(source.load, MOVED, context.effects):
        return not source.pointer.has(Decoration.NonUniform)
    local = found.get(MemoryLocation(source.pointer).root)
    return local is not None and not local.escapes and not local.stores()


def _takes_its_indexes(source: _Source, local: Local, function: Function, context: Context) -> bool:
    """An array of push constants takes only uniform indexes, while a copy of it takes any."""
    if storage_of(source.pointer.type) != StorageClass.PushConstant:
        return True
    for load in local.accesses[1:]:
        location = MemoryLocation(load.args[0])
        for index, type in zip(location.indexes, location.types(), strict=True):
            if is_array(type) and not is_constant(index.op):
                if not uniformity_of(function, context.effects).is_uniform(index, block_of(load)):
                    return False
    return True


def _read_from_source(local: Local, store: Instruction, source: _Source, context: Context) -> bool:
    """The source's aggregates may have types of their own, which are laid out."""
    found: dict[Instruction, Instruction] = {}
    for load in local.accesses[1:]:
        type = source.type()
        for index in MemoryLocation(load.args[0]).indexes:
            type = member_type(type, scalar_value(index))
        if _copy_cost(type, load.type, _DEEPEST) > _MOST_COPIED_MEMBERS:
            return False
        found[load] = type
    start = [context.module.constants.uint(index) for index in source.path]
    for builder, inst in each_in_place(context.module, found):
        pointer, indexes = source.pointer, start + MemoryLocation(inst.args[0]).indexes
        pointer = builder.chain(pointer, indexes, found[inst]) if indexes else pointer
        if found[inst] is inst.type:
            inst.args[0] = pointer
        else:
            inst.replace_with(_copy_as(builder, builder.load(pointer), inst.type))
    for gone in [local.variable, store, *local.chains]:
        gone.remove()
    local.escapes = True  # so that no later copy takes it for a source
    return True


def _copy_cost(old: Instruction, new: Instruction, depth: int) -> int:
    """The members that a copy from one type to the other takes apart."""
    if old is new:
        return 0
    count = member_count(old)
    if not (depth and is_aggregate(old) and 0 < count == member_count(new) <= _MOST_COPIED_MEMBERS):
        return _MOST_COPIED_MEMBERS + 1
    cost = 0
    for at in range(count):
        cost += 1 + _copy_cost(member_type(old, at), member_type(new, at), depth - 1)
        if cost > _MOST_COPIED_MEMBERS:
            break
    return cost


def _copy_as(builder: Builder, value: Instruction, type: Instruction) -> Instruction:
    if value.type is type:
        return value
    members = [
        _copy_as(builder, builder.extract(value, at), member_type(type, at))
        for at in range(member_count(type))
    ]
    return builder.emit(Op.CompositeConstruct, type, members)

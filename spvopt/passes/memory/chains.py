"""Rewrites of access chains."""

from __future__ import annotations

from spvopt.analysis.locals import Local, scan_variables
from spvopt.analysis.locations import MemoryLocation
from spvopt.hints import Final
from spvopt.ir.annotations import decoration_value, only
from spvopt.ir.builder import Builder, each_in_place
from spvopt.ir.constants import scalar_value, signed
from spvopt.ir.core import Block, Function, Instruction, resolve_args
from spvopt.ir.types import member_count, member_type, pointee_of, storage_of, width_of
from spvopt.passes.context import Context
from spvopt.spec.classes import is_access_chain
from spvopt.spec.enums import Decoration, StorageClass
from spvopt.spec.opcodes import Op

_MOST_INDEXES: Final = 255  # SPIR-V's limit
# A struct that is still a variable after splitting is wide, and is copied whole.
_WHOLE_BY_DEFAULT: Final = (Op.TypeVector, Op.TypeMatrix, Op.TypeStruct)
_PAST_LITERALS: Final = 1 << 32
_SMALL_MEMORY: Final = (  # its offsets fit in 32 bits
    StorageClass.Function, StorageClass.Private, StorageClass.Workgroup, StorageClass.Uniform,
    StorageClass.StorageBuffer,
)  # fmt: skip


def convert_chains(function: Function, context: Context, aggregates: bool) -> bool:
    """v[1] = x  ->  v = insert(x, v, 1), so that a local is only loaded and stored whole."""
    variables = [
        variable
        for variable in function.variables
        if aggregates or pointee_of(variable.type).op in _WHOLE_BY_DEFAULT
    ]
    partial: dict[Instruction, None] = {}
    chosen = [local for local in scan_variables(function, variables) if _can_convert(local)]
    for local in chosen:
        for access in local.accesses:
            if access.args[0] is not local.variable:
                partial[access] = None
        for chain in local.chains:  # or each access would walk a long row of them again
            if chain.args[0] is not local.variable:
                chain.become(Op.AccessChain, chain.args[0].args + chain.args[1:])
    for builder, access in each_in_place(context.module, partial):
        _access_whole(builder, access)
    for local in chosen:
        for chain in local.chains:
            chain.remove()
    return bool(chosen)


def _can_convert(local: Local) -> bool:
    """Every index must be a constant in range, except that into a vector."""
    if local.escapes or not local.chains:
        return False
    for chain in local.chains:
        type = pointee_of(chain.args[0].type)
        for index in chain.args[1:]:
            position = scalar_value(index)
            if position >= min(member_count(type), _PAST_LITERALS):
                return False
            if position < 0 and type.op != Op.TypeVector:
                return False
            type = member_type(type, position)
    return True


def _access_whole(builder: Builder, access: Instruction) -> None:
    location = MemoryLocation(access.args[0])
    variable, indexes = location.root, location.indexes
    if not indexes:
        access.args[0] = variable
        return
    lane = indexes.pop() if scalar_value(indexes[-1]) < 0 else None
    path = tuple([scalar_value(index) for index in indexes])
    precision = only(variable.decorations, Decoration.RelaxedPrecision)
    whole = builder.load(variable)
    whole.decorations = precision
    if access.op == Op.Load:
        if lane is None:
            access.become(Op.CompositeExtract, [whole], path)
        else:
            access.become(
                Op.VectorExtractDynamic, [builder.extract(whole, *path) if path else whole, lane]
            )
        return
    value = access.args[1]
    if lane is not None:
        vector = builder.extract(whole, *path) if path else whole
        value = builder.emit(Op.VectorInsertDynamic, vector.type, [vector, value, lane])
    if path:
        value = builder.emit(Op.CompositeInsert, whole.type, [value, whole], path)
    value.decorations = precision
    access.become(Op.Store, [variable, value])


def combine_chains(function: Function, context: Context) -> bool:
    """p = &a[i]; q = &p[j]  ->  q = &a[i][j]"""
    changed = False
    for block in function.blocks:
        if not _has_chain_to_combine(block):
            continue
        builder = Builder(context.module, block)
        for inst in builder.rebuild():
            resolve_args(inst)
            if is_access_chain(inst.op) and len(inst.args) == 1 and inst.type is inst.args[0].type:
                inst.replace_with(inst.args[0])
                changed = True
            elif _is_typed_chain(inst) and _is_typed_chain(inst.args[0]):
                changed |= _combine(builder.at(inst), inst, inst.args[0])
            builder.keep(inst)
    return changed


def _has_chain_to_combine(block: Block) -> bool:
    for inst in block.body:
        if _is_typed_chain(inst) and (len(inst.args) == 1 or _is_typed_chain(inst.args[0])):
            return True
    return False


def _steps_over_elements(chain: Instruction) -> bool:
    return chain.op in (Op.PtrAccessChain, Op.InBoundsPtrAccessChain)


def _is_typed_chain(inst: Instruction) -> bool:
    return is_access_chain(inst.op) or _steps_over_elements(inst)


def _combine(builder: Builder, chain: Instruction, base: Instruction) -> bool:
    args, rest = base.args.copy(), chain.args[1:]
    if len(args) + len(rest) > _MOST_INDEXES:
        return False
    if _steps_over_elements(chain):
        step = rest.pop(0)
        if scalar_value(step) != 0:
            total = (
                _sum(builder, args[-1], step, storage_of(base.type))
                if _ends_at_element(base)
                else None
            )
            if total is None:
                return False
            args[-1] = total
    in_bounds = all(
        i.op in (Op.InBoundsAccessChain, Op.InBoundsPtrAccessChain) for i in (base, chain)
    )
    if _steps_over_elements(base):
        chain.become(Op.InBoundsPtrAccessChain if in_bounds else Op.PtrAccessChain, args + rest)
    else:
        chain.become(Op.InBoundsAccessChain if in_bounds else Op.AccessChain, args + rest)
    if base.has(Decoration.NonUniform) and not chain.has(Decoration.NonUniform):
        chain.decorations = chain.decorations + only(base.decorations, Decoration.NonUniform)
    return True


def _ends_at_element(chain: Instruction) -> bool:
    """Whether stepping from its result is the same as adding to its last index."""
    indexes = chain.args[2 if _steps_over_elements(chain) else 1 :]
    holder = chain.args[0].type
    if indexes:
        holder = pointee_of(holder)
        for index in indexes[:-1]:
            holder = member_type(holder, scalar_value(index))
        if holder.op not in (Op.TypeArray, Op.TypeRuntimeArray):
            return False
    elif not _steps_over_elements(chain):
        return False
    stride = decoration_value(chain.type, Decoration.ArrayStride)
    return stride == decoration_value(holder, Decoration.ArrayStride)


def _sum(
    builder: Builder, first: Instruction, second: Instruction, storage: int
) -> Instruction | None:
    """None if it may wrap around, as the address, which can be wider than an index, would not."""
    width = width_of(first.type)
    if scalar_value(first) == 0:
        return second
    if width != width_of(second.type):
        return None
    if scalar_value(first) < 0 or scalar_value(second) < 0:
        is_wide_enough = width >= (32 if storage in _SMALL_MEMORY else 64)
        return builder.emit(Op.IAdd, first.type, [first, second]) if is_wide_enough else None
    total = signed(scalar_value(first), width) + signed(scalar_value(second), width)
    fits = -(1 << width - 1) <= total < 1 << width - 1
    return builder.module.constants.scalar(first.type, total) if fits else None

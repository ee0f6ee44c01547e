"""Declarations that say nothing that the module needs."""

from __future__ import annotations

from spvopt.analysis.uses import Users, users_in
from spvopt.hints import Final
from spvopt.ir.annotations import decoration_value, for_member, undecorate
from spvopt.ir.constants import scalar_value, value_of
from spvopt.ir.core import Instruction
from spvopt.ir.debug import is_non_semantic
from spvopt.ir.debug_globals import detach_debug_globals
from spvopt.ir.module import Module
from spvopt.ir.types import (
    OWN_MEMORY,
    is_aggregate,
    is_pointer,
    pointee_of,
    storage_of,
)
from spvopt.passes.context import Context
from spvopt.passes.dead.constants import share_constants
from spvopt.passes.tidy.duplicates import drop_repeated_decorations, merge_types
from spvopt.spec.classes import is_access_chain
from spvopt.spec.enums import BuiltIn, Capability, Decoration, ExecutionMode, StorageClass
from spvopt.spec.opcodes import Op

_LAYOUT: Final = (
    Decoration.Offset, Decoration.ArrayStride, Decoration.MatrixStride, Decoration.RowMajor,
    Decoration.ColMajor,
)  # fmt: skip


def drop_idle_declarations(module: Module, context: Context) -> bool:
    if not module.is_structured() or module.has_capability(Capability.Linkage):
        return False
    users = users_in([inst for inst in module.instructions() if not is_non_semantic(inst)])
    changed = not context.options.preserve_interface and _open_built_in_blocks(module, users)
    changed |= _drop_workgroup_size(module, users)
    changed |= share_constants(module, users)
    shared = _shared_types(module)
    if shared is not None:
        for type in module.globals:
            if type.decorations and is_aggregate(type) and type not in shared:
                for kind in _LAYOUT:
                    changed |= undecorate(type, kind)
        if not changed:  # it needs a settled module
            changed = merge_types(module, shared)
    for inst in module.globals:
        changed |= len(inst.decorations) > 1 and drop_repeated_decorations(inst)
    return changed


def _shared_types(module: Module) -> set[Instruction] | None:
    """Those whose layout and names the host or another stage can see; None if any may be."""
    if any(is_pointer(inst) and inst.op != Op.TypePointer for inst in module.globals):
        return None
    pending = [t for t in module.globals if is_pointer(t) and storage_of(t) not in OWN_MEMORY]
    shared = set(pending)
    while pending:
        for inner in pending.pop().args:
            if inner not in shared:
                shared.add(inner)
                pending.append(inner)
    return shared


def _open_built_in_blocks(module: Module, users: Users) -> bool:
    """out gl_PerVertex { ... }  ->  a variable for each member in use, as DXC writes it."""
    changed = False
    for variable in module.globals.copy():
        if variable.op != Op.Variable or variable.literals[0] != StorageClass.Output:
            continue
        block = pointee_of(variable.type)
        if variable.args or variable.decorations or not _is_built_in_block(block):
            continue
        chains = [user for user in users.get(variable, []) if user.op != Op.EntryPoint]
        if not chains or not all(is_access_chain(c.op) and len(c.args) > 1 for c in chains):
            continue
        parts: dict[int, Instruction] = {}
        for chain in chains:
            member = scalar_value(chain.args[1])
            if member not in parts:
                parts[member] = _variable_for(module, block, member)
            if len(chain.args) == 2:
                chain.replace_with(parts[member])
            else:
                chain.args = [parts[member], *chain.args[2:]]
        for entry in module.entry_points:
            if variable in entry.args:
                at = entry.args.index(variable)
                entry.args[at : at + 1] = parts.values()
        detach_debug_globals(module, {variable})
        variable.remove()
        changed = True
    return changed


def _is_built_in_block(type: Instruction) -> bool:
    """With no transform feedback or streams, which count its members."""
    plain = (
        Decoration.Block,
        Decoration.BuiltIn,
        Decoration.Invariant,
        Decoration.RelaxedPrecision,
    )
    kinds = [decoration.kind for decoration in type.decorations]
    is_block = type.op == Op.TypeStruct and Decoration.BuiltIn in kinds
    return is_block and all(kind in plain for kind in kinds)


def _variable_for(module: Module, block: Instruction, member: int) -> Instruction:
    type = module.types.pointer(StorageClass.Output, block.args[member])
    variable = Instruction(Op.Variable, type, [], (StorageClass.Output,))
    variable.names = [for_member(name, -1) for name in block.names if name.member == member]
    variable.decorations = [for_member(d, -1) for d in block.decorations if d.member == member]
    return module.add_global(variable)


def _drop_workgroup_size(module: Module, users: Users) -> bool:
    """The constant that glslang declares, where each entry point's LocalSize says the same."""
    sizes = [
        m.literals[1:] for m in module.execution_modes if m.literals[0] == ExecutionMode.LocalSize
    ]
    for inst in module.globals:
        if inst.op == Op.ConstantComposite and inst.decorations and inst not in users:
            if decoration_value(inst, Decoration.BuiltIn) == BuiltIn.WorkgroupSize:
                if sizes == [value_of(inst)] * len(module.entry_points):
                    return undecorate(inst, Decoration.BuiltIn)
    return False

"""Structs behind device addresses, declared as GLSL's buffer references are."""

from __future__ import annotations

from spvopt.analysis.descriptors import is_block
from spvopt.hints import Final
from spvopt.ir.annotations import decorate, name_of, only
from spvopt.ir.core import Instruction
from spvopt.ir.debug import debug_kind
from spvopt.ir.module import Module
from spvopt.ir.types import nested_types, pointee_of, storage_of
from spvopt.passes.context import Context
from spvopt.spec.enums import Capability, Decoration, StorageClass
from spvopt.spec.opcodes import Op

# A block is neither an element of an array nor a value.
_TAKE_WHOLE_POINTEES: Final = (
    Op.PtrAccessChain, Op.InBoundsPtrAccessChain, Op.CopyMemory, Op.CopyMemorySized,
)  # fmt: skip
# These are values only where code uses them, and debug information is no code.
_WRITTEN_WHERE_USED: Final = (Op.ConstantComposite, Op.ConstantNull, Op.Undef)


def mark_buffer_references(module: Module, context: Context) -> bool:
    """S* p; use(p->x)  ->  the same, with S a Block

    Slang leaves the mark out. SPIRV-Cross 2021 then gives the struct and its reference one name in
    any shader that needs a temporary, and merging equal values makes those.
    """
    if module.has_capability(Capability.Linkage):
        return False
    pointers = {pointee_of(t): t for t in module.globals if _points_to_device_struct(t)}
    if not pointers:
        return False
    for inst in module.instructions():
        if inst.op in _WRITTEN_WHERE_USED or debug_kind(inst) >= 0:
            continue
        pointers.pop(inst.type, None)
        for arg in inst.args:
            pointers.pop(arg.type, None)
            if pointers.get(arg) is not inst:
                pointers.pop(arg, None)
            if inst.op in _TAKE_WHOLE_POINTEES and arg.type.op == Op.TypePointer:
                pointers.pop(pointee_of(arg.type), None)
    blocks = [struct for struct in pointers if _may_be_block(struct)]
    # SPIRV-Cross does not rename a reference that is named like a resource or its block.
    taken = {name_of(inst) for inst in module.globals if inst.op == Op.Variable or is_block(inst)}
    for struct in blocks:
        decorate(struct, Decoration.Block)
        if name_of(struct) in taken:
            struct.names = [name for name in struct.names if name.member >= 0]
    return bool(blocks)


def _may_be_block(struct: Instruction) -> bool:
    is_laid_out = 0 < len(struct.args) == len(only(struct.decorations, Decoration.Offset))
    return is_laid_out and not any(is_block(inner) for inner in nested_types(struct))


def _points_to_device_struct(type: Instruction) -> bool:
    if type.op != Op.TypePointer or storage_of(type) != StorageClass.PhysicalStorageBuffer:
        return False
    return pointee_of(type).op == Op.TypeStruct

"""The memory operands of loads, stores and copies."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.builder import Builder
from spvopt.ir.core import Instruction
from spvopt.ir.types import pointee_of
from spvopt.spec.enums import MemoryAccess
from spvopt.spec.opcodes import Glsl, Op

# The bits that bring an id, in the order of their ids.
_BITS_WITH_ID: Final = (
    MemoryAccess.MakePointerAvailable,
    MemoryAccess.MakePointerVisible,
    MemoryAccess.AliasScopeINTELMask,
    MemoryAccess.NoAliasINTELMask,
)
_LEADING_ARGS: Final = {Op.Load: 1, Op.Store: 2, Op.CopyMemory: 2, Op.CopyMemorySized: 3}


class Access:
    """One mask of memory operands, with what follows it."""

    def __init__(self, mask: int = 0) -> None:
        self.mask = mask
        self.alignment = 0
        self.ids: dict[int, Instruction] = {}  # by their bit

    def without(self, bits: int) -> Access:
        copy = Access(self.mask & ~bits)
        copy.alignment = self.alignment
        copy.ids = self.ids.copy()
        return copy


def accesses_of(inst: Instruction) -> list[Access]:
    """One for a load or a store. Two for a copy: of its target, then of its source."""
    ids = inst.args[_LEADING_ARGS[inst.op] :][::-1]
    words = list(inst.literals[::-1])
    found: list[Access] = []
    while words or not found:
        access = Access(words.pop() if words else 0)
        if access.mask & MemoryAccess.Aligned:
            access.alignment = words.pop()
        access.ids = {bit: ids.pop() for bit in _BITS_WITH_ID if access.mask & bit}
        found.append(access)
    if len(found) == 1 and inst.op in (Op.CopyMemory, Op.CopyMemorySized):
        both = found[0]
        return [
            both.without(MemoryAccess.MakePointerVisible),
            both.without(MemoryAccess.MakePointerAvailable),
        ]
    return found


def set_accesses(inst: Instruction, accesses: list[Access]) -> None:
    """Only from SPIR-V 1.4 may a copy have two."""
    args = inst.args[: _LEADING_ARGS[inst.op]]
    words: list[int] = []
    for access in accesses:
        words.append(access.mask)
        if access.mask & MemoryAccess.Aligned:
            words.append(access.alignment)
        args += [access.ids[bit] for bit in _BITS_WITH_ID if access.mask & bit]
    inst.become(inst.op, args, tuple(words) if any(words) else ())


def split_copy(builder: Builder, copy: Instruction) -> Instruction:
    """Turn an OpCopyMemory into a store, of a load that `builder` emits. Returns the load."""
    target, source = copy.args[0], copy.args[1]
    written, read = accesses_of(copy)
    typed = source if source.type.op == Op.TypePointer else target
    load = builder.emit(Op.Load, pointee_of(typed.type), [source])
    set_accesses(load, [read])
    copy.become(Op.Store, [target, load])
    set_accesses(copy, [written])
    return load


def split_output_parameter(builder: Builder, inst: Instruction) -> Instruction:
    """Turn a Modf or Frexp into its form with a struct, and a store. Returns the store."""
    value, pointer = inst.args
    pair_type = builder.module.types.get(Op.TypeStruct, [inst.type, pointee_of(pointer.type)])
    op = Glsl.ModfStruct if inst.op == Glsl.Modf else Glsl.FrexpStruct
    pair = builder.emit(op, pair_type, [value])
    inst.become(Op.CompositeExtract, [pair], (0,))
    return builder.store(pointer, builder.extract(pair, 1))

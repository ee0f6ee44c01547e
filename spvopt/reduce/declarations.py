"""Reductions outside functions: globals, members, decorations and debug information."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Final

from spvopt.analysis.locations import is_variable
from spvopt.analysis.members import operation_of, selected_members
from spvopt.analysis.uses import users_in
from spvopt.ir.core import NO_ANNOTATIONS, NO_NOTES, Annotation, Block, Instruction
from spvopt.ir.debug import is_extended
from spvopt.ir.flatten import flatten
from spvopt.ir.module import Module
from spvopt.ir.types import nested_types, pointee_of
from spvopt.passes.dead.member_removal import remove_members
from spvopt.passes.tidy.duplicates import remove_duplicates
from spvopt.reduce.draft import Draft, Opportunity, is_present
from spvopt.spec.classes import is_annotation, is_any_constant
from spvopt.spec.enums import Decoration, ExecutionMode, StorageClass
from spvopt.spec.opcodes import GLSL_BASE, Op

# A pipeline cannot be built without these, whether or not a validator misses them.
_INTERFACE: Final = (
    Decoration.Binding, Decoration.DescriptorSet, Decoration.InputAttachmentIndex,
    Decoration.Location, Decoration.Component, Decoration.Index, Decoration.BuiltIn,
    Decoration.Flat, Decoration.Patch, Decoration.PerVertexKHR, Decoration.PerPrimitiveEXT,
    Decoration.Block, Decoration.BufferBlock, Decoration.Offset, Decoration.ArrayStride,
    Decoration.MatrixStride, Decoration.RowMajor, Decoration.ColMajor,
    Decoration.ArrayStrideIdEXT, Decoration.OffsetIdEXT,
)  # fmt: skip
# These yield a struct of any shape. Others, such as OpIAddCarry, prescribe its members.
_ANY_SHAPE: Final = (
    Op.Load, Op.CompositeConstruct, Op.CompositeExtract, Op.CompositeInsert, Op.CopyObject, Op.Phi,
    Op.Select, Op.Function, Op.FunctionParameter, Op.FunctionCall, Op.Undef, Op.ConstantNull,
    Op.ConstantComposite, Op.SpecConstantComposite,
)  # fmt: skip


def remove_unused_globals(draft: Draft) -> Iterator[Opportunity]:
    """Each is listed before its users, and waits for them: chunks are applied from the end."""
    module = draft.module
    written = flatten(module)
    needs = {inst: _needs(inst) for inst in written.instructions}
    if written.glsl_import is not None:
        for inst in written.instructions:
            if inst.op >= GLSL_BASE:
                needs[inst].append(written.glsl_import)
    uses = Counter(arg for args in needs.values() for arg in args)
    strings = [inst for inst in module.sources if inst.op == Op.String]
    declared = {
        inst: None
        for inst in module.imports + strings + module.globals
        if inst.id and not (is_any_constant(inst.op) and inst.has(Decoration.BuiltIn))
    }

    def release(inst: Instruction, counts: Counter[Instruction]) -> list[Instruction]:
        counts.subtract(needs[inst])
        return [arg for arg in dict.fromkeys(needs[inst]) if not counts[arg] and arg in declared]

    def remove(inst: Instruction) -> None:
        inst.remove()
        release(inst, uses)
        draft.afterwards(remove_forward_pointers)

    def remove_forward_pointers() -> None:
        for inst in module.globals:
            if inst.op == Op.TypeForwardPointer and not is_present(inst.args[0]):
                inst.remove()

    def is_unused(inst: Instruction) -> bool:
        return not uses[inst]

    left = uses.copy()
    dead = [inst for inst in declared if not left[inst]]
    for inst in dead:
        dead += release(inst, left)
    for inst in reversed(dead):
        yield Opportunity(partial(remove, inst), partial(is_unused, inst))


def _needs(inst: Instruction) -> list[Instruction]:
    """What must stay declared for its sake."""
    if inst.op in (Op.Name, Op.MemberName, Op.TypeForwardPointer) or is_annotation(inst.op):
        return []
    if inst.op == Op.EntryPoint:
        return inst.args[:1]
    return [inst.type, *inst.args, *(arg for each in inst.decorations for arg in each.args)]


def remove_variables(draft: Draft) -> Iterator[Opportunity]:
    """A global variable goes with its stores, and its loads give zero."""
    for variable in _free_variables(draft.module):
        yield Opportunity(variable.remove)


def merge_variables(draft: Draft) -> Iterator[Opportunity]:
    """One Private variable serves for two of the same type."""
    first: dict[Instruction, Instruction] = {}
    for variable in _free_variables(draft.module):
        if variable.literals[0] == StorageClass.Private:
            if first.setdefault(variable.type, variable) is not variable:
                yield Opportunity(partial(variable.replace_with, first[variable.type]))


def merge_integer_types(draft: Draft) -> Iterator[Opportunity]:
    """An unsigned type serves for the signed one too: it is the opcodes that know of signs."""
    module = draft.module

    def merge(signed: Instruction, unsigned: Instruction) -> None:
        signed.replace_with(unsigned)
        draft.settle()
        remove_duplicates(module, draft.context)
        draft.settle()

    texels = [inst.args[0] for inst in module.globals if inst.op == Op.TypeImage]
    for width in (32, 64):  # a narrow literal's word depends on its sign
        signed, unsigned = (module.types.find(Op.TypeInt, [], (width, sign)) for sign in (1, 0))
        if signed is not None and unsigned is not None and signed not in texels:
            yield Opportunity(partial(merge, signed, unsigned))


def _free_variables(module: Module) -> list[Instruction]:
    """The global variables that only code and debug information refer to."""
    held = users_in([inst for inst in module.globals + module.graphs if not is_extended(inst)])
    decorating = {a for inst in module.globals for each in inst.decorations for a in each.args}
    return [i for i in module.globals if is_variable(i) and i not in held and i not in decorating]


def remove_unused_members(together: bool, draft: Draft) -> Iterator[Opportunity]:
    """A struct's unused members, all together or one by one. It keeps one at least."""

    def is_untouched(struct: Instruction, count: int) -> bool:
        """A removal renumbers the members, and so disables the struct's others."""
        return len(struct.args) == count

    def remove(struct: Instruction, members: list[int]) -> None:
        remove_members(draft.module, {struct: members})
        draft.settle()

    for struct, unused in _unused_members(draft.module).items():
        count = len(struct.args)
        for members in [unused[1 - count :]] if together else [[member] for member in unused]:
            yield Opportunity(
                partial(remove, struct, members), partial(is_untouched, struct, count)
            )


def _unused_members(module: Module) -> dict[Instruction, list[int]]:
    selected: set[tuple[Instruction, int]] = set()
    paired: dict[Instruction, None] = {}  # types that must match another, member by member
    for inst in module.instructions():
        if operation_of(inst) != Op.CompositeInsert:
            selected.update((struct, member) for struct, member, _ in selected_members(inst))
        if inst.op == Op.Store:
            types = [pointee_of(inst.args[0].type), inst.args[1].type]
        elif inst.op == Op.CopyLogical:
            types = [inst.type, inst.args[0].type]
        elif inst.op == Op.FunctionCall:
            pairs = zip(inst.args[0].args[0].args[1:], inst.args[1:], strict=True)
            types = [pointee_of(t) for a, b in pairs if a is not b.type for t in (a, b.type)]
        else:
            types = []
            if inst.type.op == Op.TypeStruct and operation_of(inst) not in _ANY_SHAPE:
                paired[inst.type] = None
        if len(set(types)) > 1 or inst.op == Op.FunctionCall:
            paired.update(dict.fromkeys(types))
    fixed = {inner for type in paired for inner in nested_types(type)}
    found = {
        struct: [member for member in range(len(struct.args)) if (struct, member) not in selected]
        for struct in module.globals
        if struct.op == Op.TypeStruct and len(struct.args) > 1 and struct not in fixed
    }
    return {struct: unused for struct, unused in found.items() if unused}


def remove_decorations(draft: Draft) -> Iterator[Opportunity]:
    def remove(target: Instruction, decoration: Annotation) -> None:
        target.decorations = [each for each in target.decorations if each is not decoration]

    for target in _annotated(draft):
        for decoration in target.decorations:
            if decoration.kind not in _INTERFACE or is_any_constant(target.op):
                yield Opportunity(partial(remove, target, decoration))


def remove_requirements(draft: Draft) -> Iterator[Opportunity]:
    """Capabilities, extensions and execution modes."""
    module = draft.module
    for inst in module.extensions + module.capabilities + module.execution_modes:
        if inst not in module.execution_modes or not _sizes_workgroup(inst):
            yield Opportunity(inst.remove)


def _sizes_workgroup(mode: Instruction) -> bool:
    return mode.literals[0] in (ExecutionMode.LocalSize, ExecutionMode.LocalSizeId)


def remove_debug_information(draft: Draft) -> Iterator[Opportunity]:
    """Piece by piece, for a fault that needs some of it."""
    module = draft.module

    def forget(inst: Instruction) -> None:
        inst.names, inst.location = NO_ANNOTATIONS, None
        if isinstance(inst, Block):
            inst.notes = NO_NOTES

    def remove_text(source: Instruction) -> None:
        source.remove()
        for inst in module.sources[module.sources.index(source) + 1 :]:
            if inst.op != Op.SourceContinued:
                break
            inst.remove()

    for inst in _annotated(draft):
        if inst.names or inst.location or (isinstance(inst, Block) and inst.notes):
            yield Opportunity(partial(forget, inst))
    if not draft.limits.target_function:
        for inst in module.processed:
            yield Opportunity(inst.remove)
        for inst in module.sources:
            if inst.op != Op.String:
                yield Opportunity(partial(remove_text, inst), partial(is_present, inst))


def _annotated(draft: Draft) -> list[Instruction]:
    """All whose names and decorations may change."""
    if not draft.limits.target_function:
        return draft.module.instructions()
    return [inst for f in draft.functions for inst in (*f.blocks, *f.instructions())]

"""Finding the struct members that nothing reads."""

from __future__ import annotations

from spvopt.analysis.descriptors import innermost
from spvopt.analysis.members import operation_of, selected_members
from spvopt.analysis.memory import is_plain_access
from spvopt.hints import Final
from spvopt.ir.annotations import find_decoration
from spvopt.ir.core import Function, Instruction
from spvopt.ir.debug import debug_kind, is_non_semantic
from spvopt.ir.module import Module
from spvopt.ir.types import OWN_MEMORY, is_aggregate, pointee_of, storage_of
from spvopt.passes.context import Context, PassOptions
from spvopt.passes.dead.member_removal import remove_members
from spvopt.spec.classes import is_type, opcode_table
from spvopt.spec.enums import Capability, Decoration, StorageClass
from spvopt.spec.opcodes import Op

# What an instruction does with a struct. Whatever is not listed may depend on all its members.
_SELECTS: Final = 1
_BUILDS: Final = 2  # or only declares
_PASSES_ON: Final = 3  # whole, and as the same type
_ACCESSES: Final = 4
_ROLES: Final = opcode_table(
    (_SELECTS, [Op.AccessChain, Op.InBoundsAccessChain, Op.PtrAccessChain]),
    (_SELECTS, [Op.InBoundsPtrAccessChain, Op.CompositeExtract, Op.ArrayLength]),
    (_BUILDS, [Op.CompositeInsert, Op.CompositeConstruct, Op.ConstantComposite, Op.ConstantNull]),
    (_BUILDS, [Op.SpecConstantComposite, Op.Undef, Op.Variable, Op.FunctionParameter]),
    (_BUILDS, [Op.TypeStruct, Op.TypeArray, Op.TypeRuntimeArray, Op.TypePointer, Op.TypeFunction]),
    (_PASSES_ON, [Op.CopyObject, Op.Phi, Op.Select, Op.ReturnValue]),
    (_ACCESSES, [Op.Load, Op.Store, Op.CopyMemory]),
)
_READ_ONLY_BUFFERS: Final = (
    StorageClass.Uniform,
    StorageClass.PushConstant,
    StorageClass.ShaderRecordBufferKHR,
)


def eliminate_dead_members(module: Module, context: Context) -> bool:
    """Remove the members that no value of a struct type is ever asked for.

        %S = OpTypeStruct %int %float               %S = OpTypeStruct %float
        OpMemberDecorate %S 0 Offset 0              OpMemberDecorate %S 0 Offset 4
        OpMemberDecorate %S 1 Offset 4        =>
        %p = OpAccessChain %ptr %ubo %int_1         %p = OpAccessChain %ptr %ubo %int_0

    A struct stays whole if another stage, another module or the host can tell the difference.
    """
    if not any(inst.op == Op.TypeStruct and len(inst.args) > 1 for inst in module.globals):
        return False
    if module.has_capability(Capability.LongCompositesINTEL) or _has_implicit_layouts(module):
        return False
    doomed = _Liveness(module, context.options).dead_members()
    if doomed:
        remove_members(module, doomed)
    return bool(doomed)


def _has_implicit_layouts(module: Module) -> bool:
    """In a kernel, each member's address follows from the members before it."""
    return module.has_capability(Capability.Kernel) or module.has_capability(Capability.Addresses)


def _has_offsets(struct: Instruction) -> bool:
    return find_decoration(struct, Decoration.Offset, 0) is not None


def _nests_glsl_structs(block: Instruction) -> bool:
    """GLSL can give an offset to a member of a block, but not to one further in."""
    if not _has_offsets(block) or all(innermost(m).op != Op.TypeStruct for m in block.args):
        return False
    from spvopt.passes.resources.packing import follows_a_glsl_rule

    return follows_a_glsl_rule(block)


class _Liveness:
    def __init__(self, module: Module, options: PassOptions) -> None:
        self.module = module
        self.options = options
        self.selected: dict[Instruction, set[int]] = {}
        self.exposed: dict[Instruction, None] = {}  # types whose every nested member is live
        self.copied: dict[Instruction, None] = {}  # likewise, but only in structs with offsets

    def dead_members(self) -> dict[Instruction, list[int]]:
        module = self.module
        for inst in module.globals:
            self._declaration(inst)
        for inst in module.graphs:
            self._expose_operands(inst)
        for function in module.functions:
            if function.has(Decoration.LinkageAttributes):
                self._expose(function.args[0])
            for inst in function.instructions():
                self._use(inst)
        for type in _with_nested(self.copied):
            if type.op == Op.TypeStruct and _has_offsets(type):
                self._expose(type)
        whole = _with_nested(self.exposed)
        dead: dict[Instruction, list[int]] = {}
        for struct in module.globals:
            if struct.op == Op.TypeStruct and struct.args and struct not in whole:
                live = self.selected.get(struct) or {_placeholder(struct)}
                if len(live) < len(struct.args):
                    dead[struct] = [m for m in range(len(struct.args)) if m not in live]
        return dead

    def _declaration(self, inst: Instruction) -> None:
        if inst.op == Op.TypePointer:
            if not self._may_shrink(pointee_of(inst), storage_of(inst)):
                self._expose(inst)
        elif inst.op == Op.TypeStruct:
            if inst.has(Decoration.BufferBlock):
                self._expose(inst)
            elif inst.has(Decoration.Block) and _nests_glsl_structs(inst):
                for member in inst.args:
                    self._expose(member)
        elif inst.has(Decoration.LinkageAttributes) or (
            inst.op == Op.SpecConstantComposite and self.options.preserve_spec_constants
        ):
            self._expose(inst.type)
        else:
            self._use(inst)

    def _may_shrink(self, type: Instruction, storage: int) -> bool:
        while type.op in (Op.TypeArray, Op.TypeRuntimeArray):
            type = type.args[0]
        if storage == StorageClass.Workgroup:
            return not type.has(Decoration.Block)  # such blocks overlay each other
        if storage in _READ_ONLY_BUFFERS:
            # Only offsets keep the other members where the host puts them.
            preserved = self.options.preserve_bindings or self.options.preserve_interface
            return _has_offsets(type) and not preserved
        return storage in OWN_MEMORY

    def _use(self, inst: Instruction) -> None:
        role = _ROLES[operation_of(inst)]
        if role == _SELECTS:
            for struct, member, _ in selected_members(inst):
                self.selected.setdefault(struct, set()).add(member)
        elif role == _ACCESSES:
            self._access(inst)
        elif role == _PASSES_ON:
            self._copy(inst.args[0].type if inst.op == Op.ReturnValue else inst.type)
        elif inst.op == Op.FunctionCall:
            signature = inst.args[0].args[0]
            for index in range(1, len(inst.args)):
                given, wanted = inst.args[index].type, signature.args[index]
                self._copy(given)
                if given is not wanted:  # as HLSL's front ends write it before legalization
                    self._expose(given)
                    self._expose(wanted)
        elif role != _BUILDS and debug_kind(inst) < 0 and not is_non_semantic(inst):
            self._expose_operands(inst)

    def _access(self, inst: Instruction) -> None:
        type = inst.type if inst.op == Op.Load else inst.args[1].type
        if inst.op == Op.CopyMemory:
            type = pointee_of(type)
        if pointee_of(inst.args[0].type) is not type or not is_plain_access(inst):
            self._expose_operands(inst)
        elif inst.op != Op.Load:
            self._copy(type)

    def _copy(self, type: Instruction) -> None:
        if _may_hold_struct(type):
            self.copied[type] = None

    def _expose(self, type: Instruction) -> None:
        if _may_hold_struct(type):
            self.exposed[type] = None

    def _expose_operands(self, inst: Instruction) -> None:
        self._expose(inst.type)
        for arg in inst.args:
            self._expose(arg if is_type(arg.op) else arg.type)
            if isinstance(arg, Function):
                self._expose(arg.args[0])


def _may_hold_struct(type: Instruction) -> bool:
    return type.op in (
        Op.TypeStruct, Op.TypeArray, Op.TypeRuntimeArray, Op.TypePointer, Op.TypeFunction,
    )  # fmt: skip


def _with_nested(types: dict[Instruction, None]) -> dict[Instruction, None]:
    """These types and all that they hold or point to, in one walk."""
    found = types.copy()
    pending = list(types)
    while pending:
        for inner in pending.pop().args:
            if inner not in found and _may_hold_struct(inner):
                found[inner] = None
                pending.append(inner)
    return found


def _placeholder(struct: Instruction) -> int:
    """The member that an unread struct keeps: an empty one has no size or alignment to lay out."""
    for member, type in enumerate(struct.args):
        if not is_aggregate(type):
            return member
    return 0

"""From typed pointers to those of SPV_KHR_untyped_pointers."""

from __future__ import annotations

from spvopt.analysis.descriptors import is_block
from spvopt.analysis.members import types_holding
from spvopt.hints import Final
from spvopt.ir.accesses import split_copy, split_output_parameter
from spvopt.ir.annotations import decorate, decorations_key
from spvopt.ir.core import Instruction, resolve
from spvopt.ir.debug import debug_kind, is_non_semantic
from spvopt.ir.debug_globals import detach_debug_globals
from spvopt.ir.module import Module
from spvopt.ir.splice import Splicer
from spvopt.ir.types import is_aggregate, is_pointer, lanes_of, pointee_of, storage_of, width_of
from spvopt.passes.context import Context
from spvopt.passes.tidy.constants import merge_unique_types
from spvopt.spec.classes import is_access_chain, opcode_name
from spvopt.spec.core_layouts import CLASSES
from spvopt.spec.enums import Capability, Decoration, StorageClass
from spvopt.spec.opcodes import Glsl, Op

_LAID_OUT: Final = (
    StorageClass.StorageBuffer,
    StorageClass.PushConstant,
    StorageClass.PhysicalStorageBuffer,
)
# Each of these names the type that its pointer no longer does.
_UNTYPED_FORMS: Final = {
    Op.AccessChain: Op.UntypedAccessChainKHR,
    Op.InBoundsAccessChain: Op.UntypedInBoundsAccessChainKHR,
    Op.PtrAccessChain: Op.UntypedPtrAccessChainKHR,
    Op.InBoundsPtrAccessChain: Op.UntypedInBoundsPtrAccessChainKHR,
    Op.ArrayLength: Op.UntypedArrayLengthKHR,
}
_STRIDE_ARG: Final = {Op.CooperativeMatrixLoadKHR: 2, Op.CooperativeMatrixStoreKHR: 3}
_CONVERTIBLE: Final = frozenset((
    *_UNTYPED_FORMS, *_UNTYPED_FORMS.values(), *_STRIDE_ARG, *CLASSES["Atomic"],
    *CLASSES["Composite"], Op.Variable, Op.UntypedVariableKHR, Op.Load, Op.Store, Op.CopyMemory,
    Op.CopyMemorySized, Op.Phi, Op.Select, Op.Undef, Op.FunctionCall, Op.ReturnValue, Op.Bitcast,
    Op.ConvertPtrToU, Op.ConvertUToPtr, Op.PtrEqual, Op.PtrNotEqual, Op.PtrDiff,
    Op.BufferPointerEXT, Glsl.Modf, Glsl.Frexp,
))  # fmt: skip


def convert_to_untyped(module: Module, context: Context) -> bool:
    """Convert all pointers into buffers, push constants and explicitly laid out workgroups.

    %b = OpVariable %to_B Uniform       =>    %b = OpUntypedVariableKHR %ptr Uniform %B
    %p = OpAccessChain %to_int %b %0          %p = OpUntypedAccessChainKHR %ptr %B %b %0
    """
    classes: tuple[int, ...] = _LAID_OUT
    if not _needs_typed_uniforms(module):
        classes += (StorageClass.Uniform,)
    if module.has_capability(Capability.WorkgroupMemoryExplicitLayoutKHR) and not any(
        _is_plain_workgroup_variable(inst) for inst in module.globals
    ):
        classes += (StorageClass.Workgroup,)
    typed = {t: None for t in module.globals if t.op == Op.TypePointer and storage_of(t) in classes}
    if not typed:
        return False
    code = [
        inst
        for function in module.bodies()
        for inst in function.instructions()
        if inst.type in typed or any(arg.type in typed for arg in inst.args)
    ]
    for inst in code:
        if not _can_convert(inst):
            name = opcode_name(inst.op)
            context.warn(f"the pointers stay typed, since an {name} here has no untyped form")
            return False
    if not module.has_capability(Capability.DescriptorHeapEXT):  # which implies it
        module.add_capability(Capability.UntypedPointersKHR)
    module.add_extension("SPV_KHR_untyped_pointers")
    for inst in code:
        if is_access_chain(inst.op):
            _start_outside_matrix(inst)
    splicer = Splicer(module)
    for inst in code:
        _convert(module, inst, splicer)
    splicer.finish()
    variables = [inst for inst in module.globals if inst.op == Op.Variable and inst.type in typed]
    for inst in variables:
        inst.become(Op.UntypedVariableKHR, [pointee_of(inst.type), *inst.args], inst.literals)
    detach_debug_globals(module, set(variables))  # which can only describe an OpVariable
    _replace_types(module, typed)
    for inst in code:
        if inst.op == Op.Bitcast and resolve(inst.type) is resolve(inst.args[0].type):
            inst.op = Op.CopyObject
    return True


def _element_of(type: Instruction) -> Instruction:
    while type.op in (Op.TypeArray, Op.TypeRuntimeArray):
        type = type.args[0]
    return type


def _needs_typed_uniforms(module: Module) -> bool:
    """Whether a tightly packed part of a BufferBlock is addressed or copied apart from the block.

    Only the block says that the part has a storage buffer's layout and not a uniform buffer's.
    """
    packed = types_holding(module, [inst for inst in module.globals if _is_packed(inst)])
    return any(
        arg.type.op == Op.TypePointer
        and storage_of(arg.type) == StorageClass.Uniform
        and pointee_of(arg.type) in packed
        and not is_block(_element_of(pointee_of(arg.type)))
        for function in module.bodies()
        for inst in function.instructions()
        for arg in inst.args
    ) and any(inst.has(Decoration.BufferBlock) for inst in module.globals)


def _is_packed(type: Instruction) -> bool:
    """Whether it lacks any of the padding to 16 bytes that a uniform buffer may ask for."""
    if not is_aggregate(type) and type.op != Op.TypeRuntimeArray:
        return False
    padded = [Decoration.ArrayStride, Decoration.MatrixStride]
    if any(is_aggregate(member) for member in type.args):
        padded.append(Decoration.Offset)
    return any(each.kind in padded and each.literals[0] % 16 for each in type.decorations)


def _is_plain_workgroup_variable(inst: Instruction) -> bool:
    if inst.op != Op.Variable or inst.literals[0] != StorageClass.Workgroup:
        return False
    return not pointee_of(inst.type).has(Decoration.Block)


def _holds_bare_matrix(pointer: Instruction) -> bool:
    """A matrix's layout is a decoration of the struct member, which such a type leaves out."""
    return _element_of(pointee_of(pointer.type)).op == Op.TypeMatrix


def _without_copies(pointer: Instruction) -> Instruction:
    while pointer.op == Op.CopyObject:
        pointer = pointer.args[0]
    return pointer


def _can_convert(inst: Instruction) -> bool:
    if inst.op in _UNTYPED_FORMS and _holds_bare_matrix(inst.args[0]):
        return is_access_chain(inst.op) and _without_copies(inst.args[0]).op in _UNTYPED_FORMS
    return inst.op in _CONVERTIBLE or is_non_semantic(inst) or debug_kind(inst) >= 0


def _start_outside_matrix(chain: Instruction) -> None:
    """Join a chain into a matrix, or into a vector that may be its column, with the one before."""
    base = _without_copies(chain.args[0])
    in_matrix = _holds_bare_matrix(base) or pointee_of(base.type).op == Op.TypeVector
    if in_matrix and base.op in _UNTYPED_FORMS:
        if base.has(Decoration.NonUniform):
            decorate(chain, Decoration.NonUniform)
        op = chain.op if base.op == Op.InBoundsAccessChain else base.op
        chain.become(op, base.args + chain.args[1:])


def _convert(module: Module, inst: Instruction, splicer: Splicer) -> None:
    op = inst.op
    if op in _UNTYPED_FORMS:
        base = pointee_of(inst.args[0].type)
        if is_pointer(base):  # not allowed here; but no index can enter it, so any type will do
            base = module.types.integer()
        inst.become(_UNTYPED_FORMS[op], [base, *inst.args], inst.literals)
    elif op == Op.CopyMemory:
        split_copy(splicer.before(inst), inst)
    elif op in (Glsl.Modf, Glsl.Frexp):
        split_output_parameter(splicer.before(inst), inst)
    elif op in _STRIDE_ARG and len(inst.args) > _STRIDE_ARG[op]:
        # Its stride counted the pointer's elements, and now counts bytes.
        builder, element = splicer.before(inst), pointee_of(inst.args[0].type)
        stride = inst.args[_STRIDE_ARG[op]]
        size = module.constants.scalar(stride.type, lanes_of(element) * width_of(element) // 8)
        inst.args[_STRIDE_ARG[op]] = builder.emit(Op.IMul, stride.type, [stride, size])


def _replace_types(module: Module, typed: dict[Instruction, None]) -> None:
    """One untyped pointer serves each storage class and set of decorations."""
    known: dict[tuple[object, ...], Instruction] = {}
    for inst in module.globals:
        if inst.op == Op.TypeUntypedPointerKHR:
            known.setdefault((inst.literals, decorations_key(inst)), inst)
        elif inst.op == Op.TypeForwardPointer and inst.args[0] in typed:
            inst.remove()
    for type in typed:
        first = known.setdefault((type.literals, decorations_key(type)), type)
        if first is type:
            type.become(Op.TypeUntypedPointerKHR, [], type.literals)
            type.names = []
        else:
            type.replace_with(first)
    merge_unique_types(module)

"""Keeping every index in bounds."""

from __future__ import annotations

from spvopt.analysis.descriptors import code_of
from spvopt.analysis.locations import root_of
from spvopt.errors import Error
from spvopt.hints import Final
from spvopt.ir.annotations import decorate, describe
from spvopt.ir.builder import Builder
from spvopt.ir.constants import scalar_value, signed
from spvopt.ir.core import Instruction
from spvopt.ir.module import Module
from spvopt.ir.splice import Splicer
from spvopt.ir.types import is_pointer, member_count, member_type, pointee_of, width_of
from spvopt.passes.context import Context
from spvopt.spec.classes import enumerant_name, is_access_chain, opcode_name
from spvopt.spec.core_layouts import CLASSES
from spvopt.spec.enums import AddressingModel, Capability, Decoration
from spvopt.spec.opcodes import Glsl, Op
from spvopt.spec.properties import span

# With these, a pointer or a descriptor may have bounds that the code cannot find out.
_UNBOUNDED: Final = (
    Capability.VariablePointers,
    Capability.VariablePointersStorageBuffer,
    Capability.RuntimeDescriptorArray,
    Capability.UntypedPointersKHR,
    Capability.DescriptorHeapEXT,
    Capability.BindlessTextureNV,
)
# Users of a pointer that touch no more than what it points to. Any other is refused.
_CONFINED: Final = frozenset([
    Op.Load, Op.Store, Op.CopyMemory, Op.CopyObject, Op.ArrayLength, Op.ImageTexelPointer,
    Op.FunctionCall, Op.ReturnValue, Op.Phi, Op.Select, Op.Variable, Op.PtrEqual, Op.PtrNotEqual,
    Op.ExtInst, Op.ExtInstWithForwardRefsKHR, Op.TraceRayKHR, Op.TraceRayMotionNV,
    Op.ExecuteCallableKHR, Op.EmitMeshTasksEXT, Glsl.Modf, Glsl.Frexp,
    *span(Glsl.InterpolateAtCentroid, Glsl.InterpolateAtOffset), *CLASSES["Atomic"],
])  # fmt: skip
_RAY_OBJECTS: Final = (Op.TypeRayQueryKHR, Op.TypeHitObjectNV, Op.TypeHitObjectEXT)


def clamp_indexes(module: Module, context: Context) -> bool:
    """
    a[i]             ->  a[clamp(i, 0, 3)]                        for `float a[4]`
    buffer.data[i]   ->  buffer.data[clamp(i, 0, length - 1)]
    """
    _check_declarations(module)
    clamper = _Clamper(module)
    for inst in code_of(module):
        if is_access_chain(inst.op):
            clamper.clamp_chain(inst)
        elif inst.op in (Op.VectorExtractDynamic, Op.VectorInsertDynamic):
            clamper.clamp_operand(inst, len(inst.args) - 1, inst.args[0].type)
        elif inst.op not in _CONFINED:
            pointers = [arg.type for arg in inst.args if is_pointer(arg.type)]
            if pointers and not any(pointee_of(type).op in _RAY_OBJECTS for type in pointers):
                raise Error(f"cannot bound what {opcode_name(inst.op)} reads or writes")
    clamper.splicer.finish()
    return clamper.changed


def _check_declarations(module: Module) -> None:
    for capability in _UNBOUNDED:
        if module.has_capability(capability):
            name = enumerant_name("Capability", capability)
            raise Error(f"cannot bound the accesses of a module with the {name} capability")
    for inst in module.memory_model:
        if inst.op == Op.MemoryModel and inst.literals[0] != AddressingModel.Logical:
            name = enumerant_name("AddressingModel", inst.literals[0])
            raise Error(f"cannot bound the accesses of a module with {name} addressing")
    if module.has_capability(Capability.Kernel):
        raise Error("cannot bound the accesses of a kernel")


class _Clamper:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.splicer = Splicer(module)
        self.changed = False

    def clamp_chain(self, chain: Instruction) -> None:
        type = pointee_of(chain.args[0].type)
        for at in range(1, len(chain.args)):
            if type.op != Op.TypeStruct:
                self.clamp_operand(chain, at, type)
            type = member_type(type, scalar_value(chain.args[at]))

    def clamp_operand(self, inst: Instruction, at: int, composite: Instruction) -> None:
        index = inst.args[at]
        if index.op == Op.Undef:
            clamped = self.module.constants.uint(0)
        elif scalar_value(index) == 0:
            return
        elif member_count(composite) >= 0:
            clamped = self._below_constant(inst, index, member_count(composite))
        elif composite.op in (Op.TypeArray, Op.TypeVectorIdEXT):
            clamped = _below_value(self.splicer.before(inst), index, composite.args[1])
        elif composite.op == Op.TypeRuntimeArray:
            builder = self.splicer.before(inst)
            clamped = _below_value(builder, index, _runtime_length(builder, inst, at))
        else:
            raise Error(f"cannot bound an index into {opcode_name(composite.op)}")
        if clamped is not index:
            if clamped.block is not None and index.has(Decoration.NonUniform):
                decorate(clamped, Decoration.NonUniform)
            inst.args[at] = clamped
            self.changed = True

    def _below_constant(self, user: Instruction, index: Instruction, count: int) -> Instruction:
        constants = self.module.constants
        if scalar_value(index) >= 0:
            value = signed(scalar_value(index), width_of(index.type))
            if 0 <= value < count:
                return index
            return constants.scalar(index.type, max(0, min(value, count - 1)))
        if count == 1:
            return constants.uint(0)
        builder = self.splicer.before(user)
        index = _widened(builder, index, 32, Op.SConvert)
        last = constants.scalar(index.type, min(count - 1, _signed_maximum(index.type)))
        return builder.emit(Glsl.SClamp, index.type, [index, constants.null(index.type), last])


def _signed_maximum(type: Instruction) -> int:
    """Indexes are signed, whatever their type says."""
    return (1 << width_of(type) - 1) - 1


def _widened(builder: Builder, value: Instruction, width: int, op: int) -> Instruction:
    """Narrow integers may be declared for storage only, and then allow no arithmetic."""
    if width_of(value.type) >= width:
        return value
    return builder.emit(op, builder.module.types.integer(width), [value])


def _below_value(builder: Builder, index: Instruction, count: Instruction) -> Instruction:
    constants = builder.module.constants
    width = max(32, width_of(index.type), width_of(count.type))
    index = _widened(builder, index, width, Op.SConvert)
    count = _widened(builder, count, width, Op.UConvert)
    type = count.type
    # An empty array counts as one element; otherwise `count - 1` would wrap and allow any index.
    limits = [constants.scalar(type, 1), constants.scalar(type, _signed_maximum(type))]
    count = builder.emit(Glsl.UClamp, type, [count, *limits])
    last = builder.emit(Op.ISub, index.type, [count, limits[0]])
    return builder.emit(Glsl.SClamp, index.type, [index, constants.null(index.type), last])


def _runtime_length(builder: Builder, chain: Instruction, at: int) -> Instruction:
    """The length of the array into which `chain.args[at]` leads. Earlier indexes are clamped."""
    base, path = chain.args[0], chain.args[1:at]
    non_uniform = chain.has(Decoration.NonUniform)
    while not path and (is_access_chain(base.op) or base.op == Op.CopyObject):
        non_uniform |= base.has(Decoration.NonUniform)
        base, path = base.args[0], base.args[1:]
    struct = pointee_of(base.type)
    for index in path[:-1]:
        struct = member_type(struct, scalar_value(index))
    if not path or struct.op != Op.TypeStruct:
        raise Error(f"cannot find the length of the run-time array {describe(root_of(chain))}")
    if len(path) > 1:
        base = builder.chain(base, path[:-1], struct)
        if non_uniform:
            decorate(base, Decoration.NonUniform)
    uint = builder.module.types.integer()
    return builder.emit(Op.ArrayLength, uint, [base], (scalar_value(path[-1]),))

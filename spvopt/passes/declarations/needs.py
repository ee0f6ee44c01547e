"""The capabilities and extensions that a module uses: by the grammar, and by the rules it omits."""

from __future__ import annotations

from spvopt.analysis.locations import data_type_of
from spvopt.analysis.members import types_holding
from spvopt.hints import Final
from spvopt.ir.constants import scalar_value
from spvopt.ir.core import NOTHING, Instruction
from spvopt.ir.module import Module
from spvopt.ir.operands import fields_of
from spvopt.ir.types import is_pointer, pointee_of, scalar_of, storage_of
from spvopt.spec import layout
from spvopt.spec.additions import Requirement
from spvopt.spec.classes import is_type, opcode_table
from spvopt.spec.core_layouts import CLASSES
from spvopt.spec.enums import Capability as C
from spvopt.spec.enums import (
    Decoration,
    Dim,
    GroupOperation,
    ImageFormat,
    RayFlags,
    Scope,
    StorageClass,
)
from spvopt.spec.needs import enumerant_needs, opcode_needs
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import span
from spvopt.spec.strings import unpack_string

# Every use of these is in the grammar.
_BY_GRAMMAR: Final = (
    C.Geometry, C.Tessellation, C.GeometryStreams, C.TransformFeedback, C.MultiViewport,
    C.ShaderLayer, C.ShaderViewportIndex, C.ShaderViewportIndexLayerEXT, C.ClipDistance,
    C.CullDistance, C.DrawParameters, C.DeviceGroup, C.MultiView, C.SampleRateShading,
    C.DerivativeControl, C.InputAttachment, C.Sampled1D, C.SampledRect, C.SampledBuffer,
    C.StorageImageExtendedFormats, C.ImageQuery, C.ImageGatherExtended, C.SparseResidency, C.MinLod,
    C.GroupNonUniformVote, C.GroupNonUniformBallot, C.GroupNonUniformShuffle, C.GroupNonUniformQuad,
    C.GroupNonUniformShuffleRelative, C.GroupNonUniformRotateKHR, C.QuadControlKHR,
    C.SubgroupBallotKHR, C.SubgroupVoteKHR, C.DemoteToHelperInvocation, C.StencilExportEXT,
    C.FragmentShadingRateKHR, C.FragmentBarycentricKHR, C.FragmentDensityEXT, C.ShaderClockKHR,
    C.FragmentFullyCoveredEXT, C.FragmentShaderPixelInterlockEXT, C.ShaderNonUniform,
    C.FragmentShaderSampleInterlockEXT, C.FragmentShaderShadingRateInterlockEXT, C.FMAKHR,
    C.ComputeDerivativeGroupQuadsKHR, C.ComputeDerivativeGroupLinearKHR, C.ExpectAssumeKHR,
    C.RayTracingKHR, C.RayQueryKHR, C.PhysicalStorageBufferAddresses, C.CooperativeMatrixKHR,
    C.ReplicatedCompositesEXT, C.DenormPreserve, C.DenormFlushToZero, C.SignedZeroInfNanPreserve,
    C.RoundingModeRTE, C.RoundingModeRTZ,
)  # fmt: skip
_STORAGE_16: Final = (
    C.StorageBuffer16BitAccess, C.UniformAndStorageBuffer16BitAccess, C.StoragePushConstant16,
    C.StorageInputOutput16,
)  # fmt: skip
_STORAGE_8: Final = (
    C.StorageBuffer8BitAccess, C.UniformAndStorageBuffer8BitAccess, C.StoragePushConstant8,
)  # fmt: skip
# For these, the rules below fill the grammar's gaps.
_BY_RULES: Final = (
    *_STORAGE_16, *_STORAGE_8, C.Int8, C.Int16, C.Int64, C.Float16, C.Float64, C.Int64Atomics,
    C.Image1D, C.ImageRect, C.ImageBuffer, C.ImageCubeArray, C.SampledCubeArray, C.ImageMSArray,
    C.StorageImageMultisample, C.StorageImageReadWithoutFormat, C.StorageImageWriteWithoutFormat,
    C.Int64ImageEXT, C.RuntimeDescriptorArray, C.InterpolationFunction, C.Groups, C.GroupNonUniform,
    C.GroupNonUniformArithmetic, C.GroupNonUniformClustered, C.GroupNonUniformPartitionedEXT,
    C.RayTraversalPrimitiveCullingKHR, C.VulkanMemoryModelDeviceScope,
)  # fmt: skip
UNDERSTOOD: Final = frozenset(_BY_GRAMMAR + _BY_RULES)

_NUMBERS: Final = {
    (Op.TypeInt, 8): C.Int8,
    (Op.TypeInt, 16): C.Int16,
    (Op.TypeInt, 64): C.Int64,
    (Op.TypeFloat, 16): C.Float16,
    (Op.TypeFloat, 64): C.Float64,
}
_STORAGE_IMAGES: Final = {Dim.Dim1D: C.Image1D, Dim.Rect: C.ImageRect, Dim.Buffer: C.ImageBuffer}
# Where the capability for each storage class stands in _STORAGE_16 and _STORAGE_8.
_STORAGE_INDEX: Final = {
    StorageClass.StorageBuffer: 0,
    StorageClass.PhysicalStorageBuffer: 0,
    StorageClass.ShaderRecordBufferKHR: 0,
    StorageClass.Uniform: 1,
    StorageClass.PushConstant: 2,
    StorageClass.Input: 3,
    StorageClass.Output: 3,
}

_CONTAINERS: Final = (Op.TypeVector, Op.TypeArray, Op.TypeRuntimeArray, Op.TypeStruct)
_ADDRESSING: Final = (Op.Variable, Op.AccessChain, Op.ArrayLength, Op.EntryPoint)

_ATOMIC: Final = 1
_TEXEL: Final = 2
_REDUCTION: Final = 3
_TRACE: Final = 4
_RULES: Final = opcode_table(
    (_ATOMIC, CLASSES["Atomic"]),
    (_TEXEL, [Op.ImageRead, Op.ImageSparseRead, Op.ImageWrite]),
    (_REDUCTION, span(Op.GroupNonUniformIAdd, Op.GroupNonUniformLogicalXor)),
    (_TRACE, [Op.TraceRayKHR, Op.RayQueryInitializeKHR]),
)


class Needs:
    def __init__(self, module: Module) -> None:
        self.named: dict[tuple[int, ...], None] = {}  # each a list of alternatives
        self.any_one: dict[tuple[int, ...], None] = {}  # likewise, but any one does as well
        self.extensions: set[str] = set()
        self._module = module
        self._has_enumerants: dict[int, bool] = {}
        self._seen: set[tuple[int, tuple[int, ...]]] = set()
        for inst in module.instructions():
            if inst.op != Op.Capability:
                self._instruction(inst)
            for each in inst.decorations:
                literals = (each.kind, *each.literals)
                self._instruction(Instruction(each.op, NOTHING, [inst, *each.args], literals))
                if each.kind == Decoration.FPRoundingMode:
                    self.any_one[(C.Kernel, *_STORAGE_16)] = None
        for inst in module.globals:
            if is_type(inst.op):
                self._type(inst)
            elif inst.op == Op.UntypedVariableKHR and data_type_of(inst).op == Op.TypeRuntimeArray:
                self._name(C.RuntimeDescriptorArray)
        self._narrow_storage(16, _STORAGE_16)
        self._narrow_storage(8, _STORAGE_8)
        self._unrecorded_extensions()

    def add_extensions(self, requirement: Requirement) -> None:
        if not 0 < requirement[2] <= self._module.version:
            self.extensions.update(requirement[1])

    def _name(self, *choices: int) -> None:
        self.named[choices] = None

    def _require(self, requirement: Requirement | None) -> None:
        if requirement is not None:
            if requirement[0]:
                self.named[requirement[0]] = None
            self.add_extensions(requirement)

    def _require_any(self, requirement: Requirement | None) -> None:
        if requirement is not None:
            self.any_one[requirement[0]] = None

    def _instruction(self, inst: Instruction) -> None:
        op = inst.op
        rule = _RULES[op]
        if rule == _REDUCTION:
            self._reduction(inst)
            return
        if op not in self._has_enumerants:
            self._require(opcode_needs(op))
            self._has_enumerants[op] = _has_enumerants(op)
        if self._has_enumerants[op] and (op, inst.literals) not in self._seen:
            self._operands(inst)
        if rule == _ATOMIC:
            value = inst.args[-1] if op == Op.AtomicStore else inst
            if value.type.op == Op.TypeInt and value.type.literals[0] == 64:
                self._name(C.Int64Atomics)
        elif rule == _TEXEL:
            self._texel(inst)
        elif rule == _TRACE:
            flags = scalar_value(inst.args[1 if op == Op.TraceRayKHR else 2])  # -1 has all bits
            if flags & (RayFlags.SkipTrianglesKHR | RayFlags.SkipAABBsKHR):
                self._name(C.RayTraversalPrimitiveCullingKHR)

    def _operands(self, inst: Instruction) -> None:
        has_scope = False
        for field in fields_of(inst):
            operand = field.operand
            if operand.form == layout.ENUM:
                self._require(enumerant_needs(operand.kind, field.words[0]))
            elif operand.form == layout.MASK:
                for bit in layout.bits_of(field.words[0]):
                    self._require(enumerant_needs(operand.kind, bit))
            elif operand.form == layout.SPEC_OPCODE:
                self._require(opcode_needs(layout.opcode_for(field.words[0])))
            elif operand.kind == "IdScope" and field.arg is not None:
                has_scope = True
                self._scope(inst, scalar_value(field.arg))
        if not has_scope:
            self._seen.add((inst.op, inst.literals))

    def _scope(self, user: Instruction, scope: int) -> None:
        """`scope` is -1 if the module does not fix it."""
        self._require(enumerant_needs("Scope", scope))
        if scope in (Scope.Device, -1) and self._module.has_capability(C.VulkanMemoryModel):
            self._name(C.VulkanMemoryModelDeviceScope)
        if scope in (Scope.Subgroup, -1) and user.op != Op.ReadClockKHR:
            self.any_one[C.GroupNonUniform, C.SubgroupBallotKHR, C.SubgroupVoteKHR] = None

    def _reduction(self, inst: Instruction) -> None:
        """The grammar offers three capabilities, but the group operation picks one."""
        self._require_any(opcode_needs(inst.op))
        self._scope(inst, scalar_value(inst.args[0]))
        if inst.literals[0] <= GroupOperation.ExclusiveScan:
            self._name(C.GroupNonUniformArithmetic)
            self._require_any(enumerant_needs("GroupOperation", inst.literals[0]))
        else:
            self._require(enumerant_needs("GroupOperation", inst.literals[0]))

    def _texel(self, inst: Instruction) -> None:
        image = inst.args[0].type
        if image.op != Op.TypeImage or image.literals[5] == ImageFormat.Unknown:
            if inst.op == Op.ImageWrite:
                self._name(C.StorageImageWriteWithoutFormat)
            elif image.op != Op.TypeImage or image.literals[0] != Dim.SubpassData:
                self._name(C.StorageImageReadWithoutFormat)

    def _type(self, type: Instruction) -> None:
        if type.op in (Op.TypeInt, Op.TypeFloat):
            capability = _NUMBERS.get((type.op, type.literals[0]))
            if capability is not None and not (capability == C.Float16 and self._only_stores(type)):
                self._name(capability)
            # A storage capability is enough to declare a narrow type.
            if capability in (C.Int16, C.Float16):
                self.any_one[(_NUMBERS[type.op, 16], *_STORAGE_16)] = None
            elif capability == C.Int8:
                self.any_one[(C.Int8, *_STORAGE_8)] = None
        elif type.op == Op.TypeImage:
            self._image(type)
        elif type.op == Op.TypePointer and pointee_of(type).op == Op.TypeRuntimeArray:
            self._name(C.RuntimeDescriptorArray)

    def _only_stores(self, half: Instruction) -> bool:
        """Whether it is only loaded, stored and converted, in buffers that may hold it."""
        module = self._module
        holders = types_holding(module, [half], through_pointers=True)
        for inst in module.instructions():
            held = [value.type for value in [inst, *inst.args] if value.type in holders]
            if inst.op == Op.TypePointer and inst in holders:
                index = _STORAGE_INDEX.get(storage_of(inst), 3)
                if index == 3 or not module.has_capability(_STORAGE_16[index]):
                    return False
            elif is_type(inst.op):
                if inst.op not in _CONTAINERS and any(arg in holders for arg in inst.args):
                    return False
            elif inst.op in (Op.Load, Op.Store, Op.FConvert):
                if not all(is_pointer(type) or scalar_of(type) is half for type in held):
                    return False
            elif held and inst.op not in _ADDRESSING:
                return False
        return True

    def _image(self, image: Instruction) -> None:
        dim, _, arrayed, multisampled, sampled = image.literals[:5]
        if image.args[0].op == Op.TypeInt and image.args[0].literals[0] == 64:
            self._name(C.Int64ImageEXT)
        if dim == Dim.Cube and arrayed:
            self._name(C.SampledCubeArray)
        if sampled == 1:
            return
        if dim in _STORAGE_IMAGES:
            self._name(_STORAGE_IMAGES[dim])
        if dim == Dim.Cube and arrayed:
            self._name(C.ImageCubeArray)
        if multisampled:
            self._name(C.StorageImageMultisample)
        if multisampled and arrayed:
            self._name(C.ImageMSArray)

    def _narrow_storage(self, width: int, capabilities: tuple[int, ...]) -> None:
        """A pointer needs its storage class's capability for a narrow number at any depth."""
        module = self._module
        scalars = [t for t in module.globals if t.op in (Op.TypeInt, Op.TypeFloat)]
        holders = types_holding(module, [t for t in scalars if t.literals[0] == width])
        if not holders:
            return
        for pointer in module.globals:
            if not is_pointer(pointer):
                continue
            type, index = pointee_of(pointer), _STORAGE_INDEX.get(storage_of(pointer), 4)
            if index >= len(capabilities) or not (type is NOTHING or type in holders):
                continue
            while type.op in (Op.TypeArray, Op.TypeRuntimeArray):
                type = type.args[0]
            self._name(capabilities[0 if type.has(Decoration.BufferBlock) else index])

    def _unrecorded_extensions(self) -> None:
        """Vendors' instructions whose needs the grammar does not give."""
        module = self._module
        if any(unpack_string(inst.literals).startswith("SPV_AMD") for inst in module.imports):
            self._name(C.InterpolationFunction)
            self._name(C.Groups)
        if module.has_capability(C.DescriptorHeapEXT):
            self._name(C.RuntimeDescriptorArray)
        for tracer in (
            C.RayTracingNV, C.RayTracingMotionBlurNV, C.ShaderInvocationReorderNV,
            C.ShaderInvocationReorderEXT,
        ):  # fmt: skip
            if module.has_capability(tracer):
                self._name(C.RayTraversalPrimitiveCullingKHR)


def _has_enumerants(op: int) -> bool:
    """Whether an operand can need something."""
    for operand in layout.layout_of(op).stack:
        if operand.form in (layout.ENUM, layout.MASK, layout.SPEC_OPCODE):
            return True
        if operand.kind == "IdScope":
            return True
    return False

"""The one table of effects: may an instruction be removed, merged, moved or speculated?

What the table does not list is effectful, and may touch whatever it can reach.
"""

from __future__ import annotations

from spvopt.analysis.memory import READ_ONLY, VOLATILE, Memory, is_plain_access, is_variable
from spvopt.hints import Final
from spvopt.ir.constants import scalar_value, splat_value
from spvopt.ir.core import Instruction
from spvopt.ir.module import Module
from spvopt.ir.types import member_count, member_type, pointee_of, storage_of, width_of
from spvopt.spec.classes import is_access_chain, opcode_table
from spvopt.spec.core_layouts import CLASSES
from spvopt.spec.enums import Dim, ImageOperands, MemoryAccess, StorageClass
from spvopt.spec.opcodes import GLSL_BASE, OPCODE_COUNT, Glsl, Op
from spvopt.spec.strings import unpack_string

# Each effect allows all that the ones before it do.
EFFECTFUL: Final = 0  # stays where it is
READS: Final = 1  # removable; its result depends on memory, time or other invocations
BLOCK_BOUND: Final = 2  # mergeable within its block, whose set of active lanes it needs
PARTIAL: Final = 3  # mergeable and movable, but some operands make its behaviour undefined
PURE: Final = 4  # also safe to run where it was not asked for
_DEPENDS: Final = 5  # on its operands

_DIVISIONS: Final = [Op.UDiv, Op.SDiv, Op.UMod, Op.SRem, Op.SMod]
_IMPLICIT_LOD: Final = [
    Op.ImageSampleImplicitLod, Op.ImageSampleDrefImplicitLod, Op.ImageSampleProjImplicitLod,
    Op.ImageSampleProjDrefImplicitLod, Op.ImageSparseSampleImplicitLod, Op.ImageQueryLod,
    Op.ImageSparseSampleDrefImplicitLod, Op.ImageSparseSampleProjImplicitLod,
    Op.ImageSparseSampleProjDrefImplicitLod, Op.ImageSampleFootprintNV,
]  # fmt: skip
_GATHERS: Final = [
    Op.ImageGather,
    Op.ImageDrefGather,
    Op.ImageSparseGather,
    Op.ImageSparseDrefGather,
]
_EXPLICIT_LOD: Final = [
    Op.ImageSampleExplicitLod, Op.ImageSampleDrefExplicitLod, Op.ImageSampleProjExplicitLod,
    Op.ImageSampleProjDrefExplicitLod, Op.ImageSparseSampleExplicitLod, Op.ImageFetch,
    Op.ImageSparseSampleDrefExplicitLod, Op.ImageSparseFetch, Op.FragmentFetchAMD,
    Op.FragmentMaskFetchAMD,
]  # fmt: skip
_ADDRESSES: Final = [
    Op.AccessChain, Op.InBoundsAccessChain, Op.PtrAccessChain, Op.InBoundsPtrAccessChain,
    Op.UntypedAccessChainKHR, Op.UntypedInBoundsAccessChainKHR, Op.UntypedPtrAccessChainKHR,
    Op.UntypedInBoundsPtrAccessChainKHR, Op.RawAccessChainNV, Op.ImageTexelPointer,
    Op.ArrayLength, Op.UntypedArrayLengthKHR, Op.PtrEqual, Op.PtrNotEqual, Op.PtrDiff,
]  # fmt: skip
_RAY_QUERY_READS: Final = [
    Op.RayQueryGetIntersectionTypeKHR, Op.RayQueryGetIntersectionTriangleVertexPositionsKHR,
    *range(Op.RayQueryGetRayTMinKHR, Op.RayQueryGetIntersectionWorldToObjectKHR + 1),
]  # fmt: skip

_EFFECTS: Final = opcode_table(
    *[
        (PURE, CLASSES[name])
        for name in ("Arithmetic", "Bit", "Relational_and_Logical", "Conversion", "Composite")
    ],
    (PURE, range(GLSL_BASE, OPCODE_COUNT)),
    (PURE, [Op.Undef, Op.ImageSparseTexelsResident, Op.CooperativeMatrixLengthKHR]),
    (PURE, [Op.CooperativeMatrixLengthNV, Op.SizeOf]),
    (PARTIAL, [*_ADDRESSES, Op.VectorExtractDynamic, Op.VectorInsertDynamic]),
    (PARTIAL, [Op.ConvertFToU, Op.ConvertFToS, Op.ConvertUToAccelerationStructureKHR, Op.Image]),
    (PARTIAL, [Op.ImageQueryFormat, Op.ImageQueryOrder, Op.ImageQuerySizeLod, Op.ImageQuerySize]),
    (PARTIAL, [Op.ImageQueryLevels, Op.ImageQuerySamples]),
    (BLOCK_BOUND, [*CLASSES["Derivative"], *_IMPLICIT_LOD, Op.SampledImage]),
    (BLOCK_BOUND, [Op.CooperativeMatrixMulAddKHR, Op.CooperativeMatrixMulAddNV]),
    (BLOCK_BOUND, [Op.CooperativeMatrixConvertNV, Op.CooperativeMatrixTransposeNV]),
    (BLOCK_BOUND, range(Glsl.InterpolateAtCentroid, Glsl.InterpolateAtOffset + 1)),
    (READS, [*CLASSES["Non-Uniform"], *_RAY_QUERY_READS, Op.IsHelperInvocationEXT]),
    (READS, [Op.Variable, Op.UntypedVariableKHR, Op.Phi, Op.Nop, Op.FreezeKHR]),
    (READS, range(Op.SubgroupBallotKHR, Op.SubgroupFirstInvocationKHR + 1)),
    (READS, range(Op.SubgroupAllKHR, Op.SubgroupReadInvocationKHR + 1)),
    (READS, [Op.CompositeConstructCoopMatQCOM, Op.CompositeExtractCoopMatQCOM]),
    (EFFECTFUL, [Glsl.Modf, Glsl.Frexp, Op.CooperativeMatrixReduceNV]),
    (EFFECTFUL, [Op.CompositeConstructContinuedINTEL, Op.ConditionalCopyObjectINTEL]),
    (_DEPENDS, [*_DIVISIONS, *_EXPLICIT_LOD, *_GATHERS, Op.Load, Op.ImageRead]),
    (_DEPENDS, [Op.ImageSparseRead, Op.ExtInst]),
)
_PURE_SETS: Final = ("SPV_AMD_shader_trinary_minmax",)
_LAST_OPENCL_MATH: Final = 170  # after it come loads, stores, printf and prefetch


class Effects:
    """The effects of one module's instructions, until its globals or decorations change."""

    def __init__(self, module: Module) -> None:
        self.memory = Memory(module)
        self._has_cooperative_types = any(
            inst.op in (Op.TypeCooperativeMatrixKHR, Op.TypeCooperativeMatrixNV)
            for inst in module.globals
        )

    def of(self, inst: Instruction) -> int:
        """EFFECTFUL, READS, BLOCK_BOUND, PARTIAL or PURE."""
        effect = _EFFECTS[inst.op]
        if effect == _DEPENDS:
            effect = self._by_operands(inst)
        if self._has_cooperative_types and effect > BLOCK_BOUND and _is_cooperative(inst):
            return BLOCK_BOUND
        return effect

    def is_removable(self, inst: Instruction) -> bool:
        """Whether it can go if its result is unused."""
        return self.of(inst) >= READS

    def is_movable(self, inst: Instruction) -> bool:
        """Whether it may run in another block, provided that it ran anyway."""
        return self.of(inst) >= PARTIAL

    def is_speculatable(self, inst: Instruction) -> bool:
        """Whether it may run on paths that did not run it."""
        effect = self.of(inst)
        if effect == PARTIAL and (inst.op == Op.Load or is_access_chain(inst.op)):
            return _is_always_valid(inst.args[0] if inst.op == Op.Load else inst)
        return effect == PURE

    def _by_operands(self, inst: Instruction) -> int:
        op = inst.op
        if op == Op.Load:
            behaviour = self.memory.behaviour(inst.args[0])
            if behaviour == VOLATILE or (
                inst.literals and inst.literals[0] & MemoryAccess.Volatile
            ):
                return EFFECTFUL
            return PARTIAL if behaviour == READ_ONLY and is_plain_access(inst) else READS
        if op in (Op.UDiv, Op.SDiv, Op.UMod, Op.SRem, Op.SMod):
            divisor = splat_value(inst.args[1])
            return PURE if 0 < divisor < (1 << width_of(inst.type)) - 1 else PARTIAL
        if op == Op.ExtInst:
            return _of_extended(inst)
        operands = inst.literals[0] if inst.literals else 0
        if operands & ImageOperands.VolatileTexel:
            return EFFECTFUL
        image = inst.args[0]
        if op in (Op.ImageRead, Op.ImageSparseRead):
            if image.op == Op.Load and self.memory.behaviour(image.args[0]) == VOLATILE:
                return EFFECTFUL
            subpass = image.type.op == Op.TypeImage and image.type.literals[0] == Dim.SubpassData
            return BLOCK_BOUND if subpass else READS
        # A bias needs derivatives, and an OpSampledImage keeps its users in its block.
        return (
            BLOCK_BOUND if operands & ImageOperands.Bias or image.op == Op.SampledImage else PARTIAL
        )


def _of_extended(inst: Instruction) -> int:
    name = unpack_string(inst.args[0].literals)
    if name == "OpenCL.std" and inst.literals[0] <= _LAST_OPENCL_MATH:
        writes = any(arg.type.op in (Op.TypePointer, Op.TypeUntypedPointerKHR) for arg in inst.args)
        return EFFECTFUL if writes else PARTIAL
    return PURE if name in _PURE_SETS else EFFECTFUL


def _is_cooperative(inst: Instruction) -> bool:
    """All invocations of a scope must run an operation on a cooperative matrix together."""
    return any(
        value.type.op in (Op.TypeCooperativeMatrixKHR, Op.TypeCooperativeMatrixNV)
        for value in [inst, *inst.args]
    )


def _is_always_valid(pointer: Instruction) -> bool:
    """Whether it surely points inside a variable. A descriptor may be unbound."""
    indexes: list[Instruction] = []
    while is_access_chain(pointer.op):
        indexes = pointer.args[1:] + indexes
        pointer = pointer.args[0]
    if not is_variable(pointer) or storage_of(pointer.type) == StorageClass.UniformConstant:
        return False
    type = pointee_of(pointer.type)
    if type.op == Op.TypeArray and storage_of(pointer.type) in (
        StorageClass.Uniform,
        StorageClass.StorageBuffer,
    ):
        return False
    for index in indexes:
        if not 0 <= scalar_value(index) < member_count(type):
            return False
        type = member_type(type, scalar_value(index))
    return True

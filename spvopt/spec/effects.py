"""The independent things that an instruction may do, and the most that each opcode does."""

from __future__ import annotations

from collections.abc import Iterable

from spvopt.hints import Final
from spvopt.spec.core_layouts import CLASSES
from spvopt.spec.opcodes import OPCODE_COUNT, Glsl, Op
from spvopt.spec.properties import ACCESS_CHAINS, DIVISIONS, span

# A read and a write for each kind of memory. Reading what nothing can write is no effect.
READS_LOCAL: Final = 1 << 0
WRITES_LOCAL: Final = 1 << 1
READS_PRIVATE: Final = 1 << 2
WRITES_PRIVATE: Final = 1 << 3
READS_INTERFACE: Final = 1 << 4  # outputs, and what ray stages hand to each other
WRITES_INTERFACE: Final = 1 << 5
READS_WORKGROUP: Final = 1 << 6
WRITES_WORKGROUP: Final = 1 << 7
READS_EXTERNAL: Final = 1 << 8  # buffers and images
WRITES_EXTERNAL: Final = 1 << 9
READS_STATE: Final = 1 << 10  # what has no address, such as the set of active lanes
WRITES_STATE: Final = 1 << 11

ORDERS: Final = 1 << 12  # shows this invocation's writes to others, or theirs to it
VOLATILE: Final = 1 << 13  # must happen, and as often as written
COHERENT: Final = 1 << 14  # others may see or change its memory without a barrier
MAY_WAIT: Final = 1 << 15  # reads what others can write, so a loop may be waiting for them
CONVERGENT: Final = 1 << 16  # depends on which lanes run it together
MAY_BE_UNDEFINED: Final = 1 << 17  # on some operands, or if a descriptor is not bound
MAY_TERMINATE: Final = 1 << 18  # what follows it may never run
PINNED: Final = 1 << 19  # SPIR-V ties it to its block
EVERY_EFFECT: Final = (1 << 20) - 1

LOCAL_MEMORY: Final = READS_LOCAL | WRITES_LOCAL
PRIVATE_MEMORY: Final = READS_PRIVATE | WRITES_PRIVATE
INTERFACE_MEMORY: Final = READS_INTERFACE | WRITES_INTERFACE
WORKGROUP_MEMORY: Final = READS_WORKGROUP | WRITES_WORKGROUP
EXTERNAL_MEMORY: Final = READS_EXTERNAL | WRITES_EXTERNAL
VISIBLE_MEMORY: Final = INTERFACE_MEMORY | WORKGROUP_MEMORY | EXTERNAL_MEMORY  # to others
ANY_MEMORY: Final = LOCAL_MEMORY | PRIVATE_MEMORY | VISIBLE_MEMORY
READS: Final = 0b010101010101
WRITES: Final = READS << 1

# With any of these, an instruction stays even if its result is unused.
SIDE_EFFECTS: Final = WRITES | ORDERS | VOLATILE | MAY_TERMINATE
# With any of these, it matters when an instruction runs, and two alike may give different results.
TIME_DEPENDENT: Final = SIDE_EFFECTS | READS

# No effect, but a sign in the table that the operands may rule some out.
BY_OPERANDS: Final = 1 << 20

_ACCESS: Final = BY_OPERANDS | VOLATILE | COHERENT | CONVERGENT | MAY_BE_UNDEFINED
_READ: Final = _ACCESS | MAY_WAIT | READS
_WRITE: Final = _ACCESS | (WRITES & ANY_MEMORY)
_IMAGE: Final = BY_OPERANDS | VOLATILE | CONVERGENT | MAY_BE_UNDEFINED

IMPLICIT_LOD: Final = (
    Op.ImageSampleImplicitLod, Op.ImageSampleDrefImplicitLod, Op.ImageSampleProjImplicitLod,
    Op.ImageSampleProjDrefImplicitLod, Op.ImageSparseSampleImplicitLod, Op.ImageQueryLod,
    Op.ImageSparseSampleDrefImplicitLod, Op.ImageSparseSampleProjImplicitLod,
    Op.ImageSparseSampleProjDrefImplicitLod, Op.ImageSampleFootprintNV,
)  # fmt: skip


def _table(*rows: tuple[int, Iterable[int]]) -> list[int]:
    """Later rows win. What no row lists has every effect."""
    table = [EVERY_EFFECT] * OPCODE_COUNT
    for effects, opcodes in rows:
        for op in opcodes:
            table[op] = effects
    return table


# fmt: off
OPCODE_EFFECTS: Final = _table(
    *[(0, CLASSES[name]) for name in
      ("Arithmetic", "Bit", "Relational_and_Logical", "Conversion", "Composite", "GLSL.std.450")],
    (0, [Op.Undef, Op.ImageSparseTexelsResident, Op.CooperativeMatrixLengthKHR,
         Op.CooperativeMatrixLengthNV, Op.SizeOf, Op.Image, Op.Branch, Op.Return, Op.ReturnValue]),
    (BY_OPERANDS | MAY_BE_UNDEFINED, DIVISIONS),
    (BY_OPERANDS | CONVERGENT | MAY_BE_UNDEFINED, ACCESS_CHAINS),
    (MAY_BE_UNDEFINED, [Op.VectorExtractDynamic, Op.VectorInsertDynamic, Op.ConvertFToU,
                        Op.ConvertFToS, Op.ConvertUToAccelerationStructureKHR, Op.RawAccessChainNV,
                        Op.ImageTexelPointer, Op.PtrEqual, Op.PtrNotEqual, Op.PtrDiff,
                        Op.BranchConditional, Op.Switch, Op.Unreachable]),
    (BY_OPERANDS | CONVERGENT | MAY_BE_UNDEFINED, [Op.ArrayLength, Op.UntypedArrayLengthKHR]),
    (PINNED, [Op.SampledImage, Op.Phi]),
    (PINNED | READS_STATE, [Op.Variable, Op.UntypedVariableKHR]),
    (READS_STATE, [Op.Nop, Op.FreezeKHR, Op.IsHelperInvocationEXT]),

    (_READ, [Op.Load]),
    (_WRITE, [Op.Store, Glsl.Modf, Glsl.Frexp]),
    (_READ | _WRITE, [Op.CopyMemory, Op.CopyMemorySized]),
    (_READ | _WRITE | ORDERS, CLASSES["Atomic"]),
    (ORDERS | CONVERGENT, [Op.ControlBarrier, Op.MemoryBarrier]),
    (ORDERS | CONVERGENT | INTERFACE_MEMORY | WRITES_STATE, CLASSES["Primitive"]),

    (_IMAGE, [*span(Op.ImageSampleImplicitLod, Op.ImageDrefGather), Op.FragmentFetchAMD,
              *span(Op.ImageSparseSampleImplicitLod, Op.ImageSparseDrefGather),
              *span(Op.ImageQueryFormat, Op.ImageQuerySamples), Op.FragmentMaskFetchAMD,
              Op.ImageSampleFootprintNV]),
    (_IMAGE | COHERENT | MAY_WAIT | READS_EXTERNAL, [Op.ImageRead, Op.ImageSparseRead]),
    (_IMAGE | COHERENT | WRITES_EXTERNAL, [Op.ImageWrite]),

    (CONVERGENT, [*CLASSES["Derivative"], Op.CooperativeMatrixMulAddKHR,
                  Op.CooperativeMatrixMulAddNV, Op.CooperativeMatrixConvertNV,
                  Op.CooperativeMatrixTransposeNV,
                  *span(Glsl.InterpolateAtCentroid, Glsl.InterpolateAtOffset)]),
    (CONVERGENT | READS_STATE,
     [*CLASSES["Non-Uniform"], Op.SubgroupBallotKHR, Op.SubgroupFirstInvocationKHR,
      *span(Op.SubgroupAllKHR, Op.SubgroupReadInvocationKHR), Op.CompositeConstructCoopMatQCOM,
      Op.CompositeExtractCoopMatQCOM]),
    (READS_STATE | READS_LOCAL | READS_PRIVATE | MAY_BE_UNDEFINED,
     [Op.RayQueryGetIntersectionTypeKHR, Op.RayQueryGetIntersectionTriangleVertexPositionsKHR,
      *span(Op.RayQueryGetRayTMinKHR, Op.RayQueryGetIntersectionWorldToObjectKHR)]),
    (MAY_TERMINATE | WRITES_STATE, [Op.Kill, Op.TerminateInvocation, Op.DemoteToHelperInvocation]),

    (EVERY_EFFECT, [Op.CooperativeMatrixReduceNV, Op.CompositeConstructContinuedINTEL,
                    Op.ConditionalCopyObjectINTEL]),
    (EVERY_EFFECT | BY_OPERANDS, [Op.ExtInst, Op.FunctionCall]),
)
# fmt: on

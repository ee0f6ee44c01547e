"""The operand and result types of instructions.

A row is `Opcodes: operands -> result`, and goes on in indented lines. A type is written as:

    bool int uint float number scalar   a scalar of that kind; `number` is `int` or `float`
    float32  float16/32                 of that width
    float*  float*+                     a scalar or a vector; or also a cooperative matrix
    floatxN  floatx3/4  floatx3xN       a vector of any size; of three or four; a matrix of 3 rows
    floatx2/3/4*                        a scalar, or a vector of those sizes
    float32[N]  float32x3[2]            an array of any length; one of two vectors
    Sampler  pointer                    an OpTypeSampler; any pointer
    &Image  ~R                          a pointer to that; the same, or an untyped pointer
    pointer@Generic/Function            in one of those storage classes; a final `!` is a variable
    R  A  B                             the result type; that of the first or second operand
    R[]  A[]                            the type of its components
    any                                 whatever the opcode's own check allows

and may be followed by:

    .lanes  .width  .component          as in the result type, or as in A with `.lanesA`
    .resized                            not the width of the result type
    .constant                           the operand is a constant

A final `...` repeats the last pattern; without it, further operands are left to the opcode's own
check. The rows for images and for most extensions are in the files of their topics.
"""

from spvopt.hints import Final

CORE: Final = """
FNegate FAdd FSub FMul FDiv FmaKHR: R R R -> float*+
FRem FMod: R R -> float*
SNegate IAdd ISub IMul SDiv: int*+.lanes.width int*+.lanes.width -> int*+
SRem SMod Not BitwiseOr BitwiseXor BitwiseAnd: int*.lanes.width int*.lanes.width -> int*
UDiv: R R -> uint*+
UMod: R R -> uint*
ShiftRightLogical ShiftRightArithmetic ShiftLeftLogical: int*.lanes.width int*.lanes -> int*
BitFieldInsert: R R int int -> int*
BitFieldSExtract BitFieldUExtract BitReverse: R int int -> int*
BitCount: int*.lanes -> int*
IAddCarry ISubBorrow UMulExtended: uint* A -> Struct
SMulExtended: int* A -> Struct
VectorTimesScalar: R R[] -> floatxN
VectorTimesMatrix: floatxN.component floatxNxN.component -> floatxN
MatrixTimesVector: floatxNxN.component floatxN.component -> floatxN
MatrixTimesMatrix: floatxNxN.component floatxNxN.component -> floatxNxN
OuterProduct: floatxN.component floatxN.component -> floatxNxN
Transpose: floatxNxN.component -> floatxNxN
Dot: floatxN.component floatxN.component.lanesA -> float
SDot SUDot SDotAccSat SUDotAccSat: int* int*.lanesA.widthA R -> int
UDot UDotAccSat: int* int*.lanesA.widthA R -> uint
DPdx DPdy Fwidth DPdxFine DPdyFine FwidthFine DPdxCoarse DPdyCoarse FwidthCoarse: R -> float*

Any All: boolxN -> bool
IsNan IsInf IsFinite IsNormal SignBitSet LessOrGreater Ordered Unordered FOrdEqual FUnordEqual
  FOrdNotEqual FUnordNotEqual FOrdLessThan FUnordLessThan FOrdGreaterThan FUnordGreaterThan
  FOrdLessThanEqual FUnordLessThanEqual FOrdGreaterThanEqual FUnordGreaterThanEqual:
  float*.lanes A -> bool*
IEqual INotEqual UGreaterThan SGreaterThan UGreaterThanEqual SGreaterThanEqual ULessThan SLessThan
  ULessThanEqual SLessThanEqual: int*.lanes int*.lanes.widthA -> bool*
LogicalEqual LogicalNotEqual LogicalOr LogicalAnd LogicalNot: R R -> bool*
Select: bool* R R -> any

ConvertFToU: float*+.lanes -> uint*+
ConvertFToS: float*+.lanes -> int*+
ConvertSToF ConvertUToF: int*+.lanes -> float*+
UConvert: int*+.lanes.resized -> uint*+
SConvert: int*+.lanes.resized -> int*+
FConvert: float*+.lanes -> float*+
QuantizeToF16: R -> float32*
SatConvertSToU SatConvertUToS: int*.lanes -> int*
PtrCastToGeneric GenericCastToPtr GenericCastToPtrExplicit: pointer -> pointer

VectorExtractDynamic: scalarxN.component int -> scalar
VectorInsertDynamic: R R[] int -> scalarxN
VectorShuffle: scalarxN.component scalarxN.component -> scalarxN
CopyObject: R -> any
ConstantTrue ConstantFalse SpecConstantTrue SpecConstantFalse: -> bool
ConstantSampler: -> Sampler
AssumeTrueKHR: bool
ExpectKHR: R R -> scalar*
FreezeKHR: R -> any

BranchConditional: bool
Switch: int
LifetimeStart LifetimeStop: pointer
PtrEqual PtrNotEqual: pointer pointer -> bool
PtrDiff: pointer A -> int
ArrayLength: &Struct -> uint32/64
UntypedArrayLengthKHR: any UntypedPointerKHR -> uint32/64
CopyMemory: pointer pointer
CopyMemorySized: pointer pointer int

EmitStreamVertex EndStreamPrimitive: int.constant
NamedBarrierInitialize: int32 -> NamedBarrier
MemoryNamedBarrier: NamedBarrier
AtomicLoad: pointer -> number
AtomicStore: pointer
AtomicExchange: pointer any any R -> number*
AtomicCompareExchange AtomicCompareExchangeWeak: pointer any any any R R -> int
AtomicIIncrement AtomicIDecrement AtomicIAdd AtomicISub AtomicSMin AtomicUMin AtomicSMax AtomicUMax
  AtomicAnd AtomicOr AtomicXor: pointer any any R -> int
AtomicFAddEXT AtomicFMinEXT AtomicFMaxEXT: pointer any any R -> float*
AtomicFlagTestAndSet: pointer -> bool
AtomicFlagClear: pointer

GroupAll GroupAny GroupNonUniformElect GroupNonUniformAll GroupNonUniformAny: any bool -> bool
GroupBroadcast: any R -> scalar*
GroupIAdd GroupUMin GroupSMin GroupUMax GroupSMax: any R -> int*
GroupFAdd GroupFMin GroupFMax: any R -> float*
GroupNonUniformAllEqual: any scalar* -> bool
GroupNonUniformBroadcast GroupNonUniformBroadcastFirst GroupNonUniformShuffle
  GroupNonUniformShuffleXor GroupNonUniformShuffleUp GroupNonUniformShuffleDown
  GroupNonUniformQuadBroadcast GroupNonUniformRotateKHR: any R uint uint.constant -> scalar*
GroupNonUniformQuadSwap: any R uint.constant -> scalar*
GroupNonUniformBallot: any bool -> uintx4
GroupNonUniformInverseBallot GroupNonUniformBallotBitExtract: any uintx4 uint -> bool
GroupNonUniformBallotBitCount GroupNonUniformBallotFindLSB GroupNonUniformBallotFindMSB:
  any uintx4 -> uint
GroupNonUniformIAdd GroupNonUniformIMul GroupNonUniformSMin GroupNonUniformSMax
  GroupNonUniformBitwiseAnd GroupNonUniformBitwiseOr GroupNonUniformBitwiseXor: any R -> int*
GroupNonUniformUMin GroupNonUniformUMax: any R -> uint*
GroupNonUniformFAdd GroupNonUniformFMul GroupNonUniformFMin GroupNonUniformFMax: any R -> float*
GroupNonUniformLogicalAnd GroupNonUniformLogicalOr GroupNonUniformLogicalXor: any R -> bool*
IsHelperInvocationEXT: -> bool
ReadClockKHR: -> uint*

EmitMeshTasksEXT: uint32 uint32 uint32 pointer@TaskPayloadWorkgroupEXT!
SetMeshOutputsEXT: uint32 uint32
"""

GLSL: Final = """
Round RoundEven Trunc FAbs FSign Floor Ceil Fract Sqrt InverseSqrt FMin FMax FClamp FMix Step
  SmoothStep Fma Normalize FaceForward Reflect NMin NMax NClamp: R R R -> float*
Radians Degrees Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Atan2 Pow Exp Log Exp2
  Log2: R R -> float16/32*
SAbs SSign UMin SMin UMax SMax UClamp SClamp FindILsb:
  int*.lanes.width int*.lanes.width int*.lanes.width -> int*
FindSMsb FindUMsb: int*.lanes.width -> int32*
Determinant: floatxNxN.component -> float
MatrixInverse: R -> floatxNxN
Modf Frexp: R pointer -> float*
ModfStruct FrexpStruct: float* -> Struct
Ldexp: R int*.lanes -> float*
PackSnorm4x8 PackUnorm4x8: float32x4 -> int32
PackSnorm2x16 PackUnorm2x16 PackHalf2x16: float32x2 -> int32
PackDouble2x32: int32x2 -> float64
UnpackSnorm4x8 UnpackUnorm4x8: int32 -> float32x4
UnpackSnorm2x16 UnpackUnorm2x16 UnpackHalf2x16: int32 -> float32x2
UnpackDouble2x32: float64 -> int32x2
Length Distance: float*.component float*.component.lanesA -> float
Cross: R R -> floatx3
Refract: R R float -> float*
InterpolateAtCentroid InterpolateAtSample: any int32 -> float16/32*
InterpolateAtOffset: any float16/32x2 -> float16/32*
"""

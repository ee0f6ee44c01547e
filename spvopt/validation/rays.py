"""Ray tracing: tracing, queries and hit objects."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import Instruction
from spvopt.spec.enums import Capability, RayFlags
from spvopt.spec.opcodes import Op
from spvopt.validation import stages
from spvopt.validation.facts import Check, Facts, by_opcode, require
from spvopt.validation.needs import require_capability
from spvopt.validation.signatures import Topic, rows_by_number
from spvopt.validation.traits import UNKNOWN, known_value, lanes, width

_RAY: Final = "float32x3 float32 float32x3 float32"
_TRACE: Final = f"AccelerationStructureKHR int32 int32 int32 int32 int32 {_RAY}"
_PAYLOAD: Final = "pointer@RayPayloadKHR/IncomingRayPayloadKHR!"
_QUERY: Final = "&RayQueryKHR int32.constant"

_PIPELINE: Final = f"""
TraceRayKHR: {_TRACE} {_PAYLOAD}
ExecuteCallableKHR: uint32 pointer@CallableDataKHR/IncomingCallableDataKHR!
ReportIntersectionKHR: float32 uint32 -> bool
ConvertUToAccelerationStructureKHR: uint* -> AccelerationStructureKHR

RayQueryInitializeKHR: &RayQueryKHR AccelerationStructureKHR int32 int32 {_RAY}
RayQueryTerminateKHR RayQueryConfirmIntersectionKHR RayQueryGenerateIntersectionKHR:
  &RayQueryKHR float32
RayQueryProceedKHR RayQueryGetIntersectionFrontFaceKHR RayQueryIsSphereHitNV RayQueryIsLSSHitNV
  RayQueryGetIntersectionCandidateAABBOpaqueKHR: {_QUERY} -> bool
RayQueryGetRayTMinKHR RayQueryGetIntersectionTKHR RayQueryGetIntersectionSphereRadiusNV
  RayQueryGetIntersectionLSSHitValueNV: {_QUERY} -> float32
RayQueryGetRayFlagsKHR RayQueryGetIntersectionTypeKHR RayQueryGetIntersectionInstanceCustomIndexKHR
  RayQueryGetIntersectionInstanceIdKHR RayQueryGetIntersectionGeometryIndexKHR
  RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR
  RayQueryGetIntersectionPrimitiveIndexKHR RayQueryGetIntersectionClusterIdNV: {_QUERY} -> int32
RayQueryGetWorldRayDirectionKHR RayQueryGetWorldRayOriginKHR RayQueryGetIntersectionSpherePositionNV
  RayQueryGetIntersectionObjectRayDirectionKHR RayQueryGetIntersectionObjectRayOriginKHR:
  {_QUERY} -> float32x3
RayQueryGetIntersectionBarycentricsKHR: {_QUERY} -> float32x2
RayQueryGetIntersectionObjectToWorldKHR RayQueryGetIntersectionWorldToObjectKHR:
  {_QUERY} -> float32x3x4
RayQueryGetIntersectionTriangleVertexPositionsKHR: {_QUERY} -> float32x3[3]
RayQueryGetIntersectionLSSPositionsNV: {_QUERY} -> float32x3[2]
RayQueryGetIntersectionLSSRadiiNV: {_QUERY} -> float32[2]
"""
# Both extensions have these: # stands for NV and for EXT.
_BOTH: Final = f"""
HitObjectIsEmpty# HitObjectIsHit# HitObjectIsMiss#: &HitObject# -> bool
HitObjectGetHitKind# HitObjectGetPrimitiveIndex# HitObjectGetGeometryIndex# HitObjectGetInstanceId#
  HitObjectGetInstanceCustomIndex# HitObjectGetShaderBindingTableRecordIndex#: &HitObject# -> int32
HitObjectGetCurrentTime# HitObjectGetRayTMax# HitObjectGetRayTMin#: &HitObject# -> float32
HitObjectGetObjectRayDirection# HitObjectGetObjectRayOrigin# HitObjectGetWorldRayDirection#
  HitObjectGetWorldRayOrigin#: &HitObject# -> float32x3
HitObjectGetWorldToObject# HitObjectGetObjectToWorld#: &HitObject# -> float32x3x4
HitObjectGetShaderRecordBufferHandle#: &HitObject# -> int32x2
HitObjectRecordEmpty# HitObjectExecuteShader#: &HitObject# {_PAYLOAD}
HitObjectGetAttributes#: &HitObject# pointer@HitObjectAttribute#!
HitObjectTraceRay#: &HitObject# {_TRACE} {_PAYLOAD}
HitObjectTraceRayMotion#: &HitObject# {_TRACE} float32 {_PAYLOAD}
"""
_HIT: Final = "&HitObjectNV AccelerationStructureKHR int32 int32 int32 uint32 uint32"
_ATTRIBUTES: Final = "pointer@HitObjectAttributeNV!"
_HIT_OBJECTS: Final = f"""{_BOTH.replace("#", "NV")}{_BOTH.replace("#", "EXT")}
HitObjectIsSphereHitNV HitObjectIsLSSHitNV: &HitObjectNV -> bool
HitObjectGetClusterIdNV: &HitObjectNV -> int32
HitObjectGetSpherePositionNV: &HitObjectNV -> float32x3
HitObjectGetSphereRadiusNV: &HitObjectNV -> float32
HitObjectGetLSSPositionsNV: &HitObjectNV -> float32x3[2]
HitObjectGetLSSRadiiNV: &HitObjectNV -> float32[2]
HitObjectRecordHitNV: {_HIT} uint32 {_RAY} {_ATTRIBUTES}
HitObjectRecordHitMotionNV: {_HIT} uint32 {_RAY} float32 {_ATTRIBUTES}
HitObjectRecordHitWithIndexNV: {_HIT} {_RAY} {_ATTRIBUTES}
HitObjectRecordHitWithIndexMotionNV: {_HIT} {_RAY} float32 {_ATTRIBUTES}
HitObjectRecordMissNV HitObjectRecordMissMotionNV: &HitObjectNV uint32 {_RAY} float32
HitObjectRecordMissEXT HitObjectRecordMissMotionEXT: &HitObjectEXT int32 int32 {_RAY} float32
HitObjectRecordFromQueryEXT: &HitObjectEXT &RayQueryKHR int32 pointer@HitObjectAttributeEXT! uint32
HitObjectGetRayFlagsEXT: &HitObjectEXT -> int32
HitObjectGetIntersectionTriangleVertexPositionsEXT: &HitObjectEXT -> float32x3[3]
HitObjectSetShaderBindingTableRecordIndexEXT: &HitObjectEXT int32
"""
_REORDERING: Final = f"""
ReorderThreadWithHintNV ReorderThreadWithHintEXT: int32 int32
ReorderThreadWithHitObjectNV: &HitObjectNV int32 int32
ReorderThreadWithHitObjectEXT: &HitObjectEXT int32 int32
HitObjectReorderExecuteShaderEXT: &HitObjectEXT {_PAYLOAD} int32 int32
HitObjectTraceReorderExecuteEXT: &HitObjectEXT {_TRACE} {_PAYLOAD} int32 int32
HitObjectTraceMotionReorderExecuteEXT: &HitObjectEXT {_TRACE} float32 {_PAYLOAD} int32 int32
"""
# Where the optional hint is.
_HINTS: Final = {
    Op.ReorderThreadWithHitObjectNV: 1,
    Op.ReorderThreadWithHitObjectEXT: 1,
    Op.HitObjectReorderExecuteShaderEXT: 2,
    Op.HitObjectTraceReorderExecuteEXT: 12,
    Op.HitObjectTraceMotionReorderExecuteEXT: 13,
}


def _hint(facts: Facts, inst: Instruction) -> None:
    require(len(inst.args) != _HINTS[inst.op] + 1, inst, "a hint goes with its number of bits")


def _address(facts: Facts, inst: Instruction) -> None:
    type = inst.args[0].type
    rule = "the address must be one 64-bit integer or two of 32 bits"
    require((lanes(type), width(type)) in ((1, 64), (2, 32)), inst, rule)


def _ray_flags(facts: Facts, inst: Instruction) -> None:
    flags = known_value(inst.args[1 if inst.op == Op.TraceRayKHR else 2])
    if flags != UNKNOWN and flags & RayFlags.ForceOpacityMicromap2StateKHR:
        needed = Capability.RayTracingOpacityMicromapKHR
        require_capability(facts, inst, needed, "the flag ForceOpacityMicromap2StateKHR")


_CHECKS: Final[dict[int, Check]] = by_opcode(
    (_hint, list(_HINTS)),
    (_address, [Op.ConvertUToAccelerationStructureKHR]),
    (_ray_flags, [Op.TraceRayKHR, Op.RayQueryInitializeKHR]),
)
_STAGES: Final[list[tuple[int, list[int]]]] = [
    (stages.ANY_HIT, [Op.IgnoreIntersectionKHR, Op.TerminateRayKHR]),
    (stages.INTERSECTION, [Op.ReportIntersectionKHR]),
    (stages.TRACING, [Op.TraceRayKHR, *rows_by_number(_HIT_OBJECTS, Op)]),
    (stages.TRACING | stages.CALLABLE, [Op.ExecuteCallableKHR]),
    (stages.RAY_GENERATION, list(rows_by_number(_REORDERING, Op))),
]
TOPIC: Final = Topic(_PIPELINE + _HIT_OBJECTS + _REORDERING, _CHECKS, _STAGES)

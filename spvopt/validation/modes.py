"""Execution modes, and the instructions that only some stages have."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import Instruction
from spvopt.spec.classes import enumerant_name, is_any_constant
from spvopt.spec.enums import ExecutionMode as Mode
from spvopt.spec.enums import StorageClass
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import span
from spvopt.validation import stages
from spvopt.validation.facts import Check, Facts, Violation, by_opcode, require
from spvopt.validation.stages import FRAGMENT, GEOMETRY, MESH, MESH_EXT, TESSELLATION, all_but

_ORIGINS: Final = [Mode.OriginUpperLeft, Mode.OriginLowerLeft]
_DEPTHS: Final = [Mode.DepthGreater, Mode.DepthLess, Mode.DepthUnchanged]
_INTERLOCKS: Final = list(
    range(Mode.PixelInterlockOrderedEXT, Mode.ShadingRateInterlockUnorderedEXT + 1)
)
_SPACINGS: Final = [Mode.SpacingEqual, Mode.SpacingFractionalEven, Mode.SpacingFractionalOdd]
_WINDINGS: Final = [Mode.VertexOrderCw, Mode.VertexOrderCcw]
_INPUTS: Final = [
    Mode.InputPoints, Mode.InputLines, Mode.InputLinesAdjacency, Mode.InputTrianglesAdjacency,
]  # fmt: skip
_STRIPS: Final = [Mode.OutputLineStrip, Mode.OutputTriangleStrip]
_MESH_OUTPUTS: Final = [Mode.OutputLinesEXT, Mode.OutputTrianglesEXT]

_STAGES: Final[list[tuple[int, list[int]]]] = [
    (FRAGMENT, [*_ORIGINS, *_DEPTHS, *_INTERLOCKS, Mode.PixelCenterInteger]),
    (FRAGMENT, [Mode.EarlyFragmentTests, Mode.DepthReplacing]),
    (FRAGMENT, [Mode.EarlyAndLateFragmentTestsAMD, Mode.RequireFullQuadsKHR]),
    (FRAGMENT | stages.COMPUTE, [Mode.QuadDerivativesKHR]),
    (GEOMETRY, [*_INPUTS, *_STRIPS, Mode.Invocations]),
    (TESSELLATION, [*_SPACINGS, *_WINDINGS, Mode.PointMode, Mode.Quads, Mode.Isolines]),
    (GEOMETRY | TESSELLATION, [Mode.Triangles]),
    (GEOMETRY | TESSELLATION | MESH, [Mode.OutputVertices]),
    (GEOMETRY | MESH, [Mode.OutputPoints]),
    (MESH, [*_MESH_OUTPUTS, Mode.OutputPrimitivesEXT]),
    (stages.KERNEL, [Mode.LocalSizeHint, Mode.VecTypeHint, Mode.ContractionOff]),
    (stages.KERNEL, [Mode.LocalSizeHintId]),
    (stages.KERNEL | stages.WORKGROUPS, [Mode.LocalSize, Mode.LocalSizeId]),
]
_STAGES_OF_MODE: Final = {mode: allowed for allowed, modes in _STAGES for mode in modes}
# For a stage, modes that exclude each other, and whether it needs one of them.
_CHOICES: Final[list[tuple[int, list[int], bool]]] = [
    (FRAGMENT, _ORIGINS, True),
    (FRAGMENT, _DEPTHS, False),
    (FRAGMENT, _INTERLOCKS, False),
    (TESSELLATION, _SPACINGS, False),
    (TESSELLATION, _WINDINGS, False),
    (TESSELLATION, [Mode.Triangles, Mode.Quads, Mode.Isolines], False),
    (GEOMETRY, [*_INPUTS, Mode.Triangles], True),
    (GEOMETRY, [*_STRIPS, Mode.OutputPoints], True),
    (MESH_EXT, [*_MESH_OUTPUTS, Mode.OutputPoints], True),
    (MESH_EXT, [Mode.OutputVertices], True),
    (MESH_EXT, [Mode.OutputPrimitivesEXT], True),
]
# These come once for each float width or type.
_PER_OPERAND: Final = (
    Mode.DenormPreserve, Mode.DenormFlushToZero, Mode.SignedZeroInfNanPreserve,
    Mode.RoundingModeRTE, Mode.RoundingModeRTZ, Mode.FPFastMathDefault, Mode.RoundingModeRTPINTEL,
    Mode.RoundingModeRTNINTEL, Mode.FloatingPointModeALTINTEL, Mode.FloatingPointModeIEEEINTEL,
)  # fmt: skip


def check_modes(
    facts: Facts, entry: Instruction, stage: int, declared: list[Instruction]
) -> dict[int, Instruction]:
    """The modes of one entry point, by kind."""
    modes: dict[int, Instruction] = {}
    seen: set[tuple[int, ...]] = set()
    for inst in declared:
        mode = inst.literals[0]
        allowed = _STAGES_OF_MODE.get(mode, stages.ALL)
        if stage & ~allowed:
            raise Violation(inst, f"this mode needs the model {stages.stage_names(allowed)}")
        rule = "a mode goes in OpExecutionModeId if it has id operands, and only then"
        require((inst.op == Op.ExecutionModeId) == (len(inst.args) > 1), inst, rule)
        for arg in inst.args[2 if mode == Mode.FPFastMathDefault else 1 :]:
            require(is_any_constant(arg.op), inst, "{} is not a constant", arg)
        if mode == Mode.FPFastMathDefault:
            require(inst.args[1].op == Op.TypeFloat, inst, "{} is not a float type", inst.args[1])
        key = (*inst.literals, *[arg.serial for arg in inst.args[:2]])
        is_new = key not in seen if mode in _PER_OPERAND else mode not in modes
        require(is_new, inst, "the entry point already has this mode")
        if mode == Mode.LocalSize and not facts.has_workgroup_size:
            require(0 not in inst.literals, inst, "a workgroup cannot be empty")
        seen.add(key)
        modes[mode] = inst
    for chooser, choices, needed in _CHOICES:
        if chooser & stage:
            count = len([mode for mode in choices if mode in modes])
            if count > 1 or (needed and not count):
                names = ", ".join([enumerant_name("ExecutionMode", mode) for mode in choices])
                how_many = "exactly" if needed else "at most"
                raise Violation(entry, f"this stage takes {how_many} one mode of {names}")
    return modes


_DERIVATIVES: Final = [
    *span(Op.DPdx, Op.FwidthCoarse), Op.ImageQueryLod, Op.ImageSampleImplicitLod,
    Op.ImageSampleDrefImplicitLod, Op.ImageSampleProjImplicitLod, Op.ImageSampleProjDrefImplicitLod,
    Op.ImageSparseSampleImplicitLod, Op.ImageSparseSampleDrefImplicitLod,
]  # fmt: skip
_INSTRUCTIONS: Final[list[tuple[int, list[int]]]] = [
    (all_but(FRAGMENT | stages.WORKGROUPS) | stages.NO_DERIVATIVES, _DERIVATIVES),
    (all_but(FRAGMENT), [Op.Kill, Op.TerminateInvocation, Op.DemoteToHelperInvocation]),
    (stages.NO_INTERLOCK, [Op.BeginInvocationInterlockEXT, Op.EndInvocationInterlockEXT]),
    (all_but(FRAGMENT), [Op.IsHelperInvocationEXT]),
    (all_but(GEOMETRY), list(span(Op.EmitVertex, Op.EndStreamPrimitive))),
    (all_but(stages.TASK_EXT), [Op.EmitMeshTasksEXT]),
    (all_but(MESH_EXT), [Op.SetMeshOutputsEXT]),
    (all_but(stages.ANY_HIT), [Op.IgnoreIntersectionKHR, Op.TerminateRayKHR]),
    (all_but(stages.INTERSECTION), [Op.ReportIntersectionKHR]),
    (all_but(stages.TRACING), [Op.TraceRayKHR]),
    (all_but(stages.TRACING | stages.CALLABLE), [Op.ExecuteCallableKHR]),
]
BARRED_STAGES: Final = {op: barred for barred, opcodes in _INSTRUCTIONS for op in opcodes}

_PAYLOADS: Final = {
    Op.TraceRayKHR: (StorageClass.RayPayloadKHR, StorageClass.IncomingRayPayloadKHR),
    Op.ExecuteCallableKHR: (StorageClass.CallableDataKHR, StorageClass.IncomingCallableDataKHR),
    Op.EmitMeshTasksEXT: (StorageClass.TaskPayloadWorkgroupEXT,),
}


def missing_modes(stage: int, modes: dict[int, Instruction]) -> int:
    found = stages.NO_INTERLOCK if modes.keys().isdisjoint(_INTERLOCKS) else 0
    grouped = Mode.DerivativeGroupQuadsKHR in modes or Mode.DerivativeGroupLinearKHR in modes
    return found | (stages.NO_DERIVATIVES if stage & stages.WORKGROUPS and not grouped else 0)


def bar_stages(facts: Facts, inst: Instruction, barred: int) -> None:
    if barred & stages.NO_DERIVATIVES:
        rule = "derivatives need a fragment shader or a DerivativeGroup mode"
    elif barred & stages.NO_INTERLOCK:
        rule = "this instruction needs an interlock mode"
    else:
        rule = "this instruction belongs to other stages"
    facts.bar_stages(inst, barred, rule)


def _payload(facts: Facts, inst: Instruction) -> None:
    payload = inst.args[-1]
    if inst.op != Op.EmitMeshTasksEXT or len(inst.args) > 3:
        fits = payload.op == Op.Variable and payload.literals[0] in _PAYLOADS[inst.op]
        require(fits, inst, "{} must be a variable of this instruction's payload class", payload)


CHECKS: Final[dict[int, Check]] = by_opcode((_payload, list(_PAYLOADS)))

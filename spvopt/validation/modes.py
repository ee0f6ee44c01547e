"""Execution modes, and the instructions that only some stages have."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.annotations import decoration_value
from spvopt.ir.core import Function, Instruction
from spvopt.spec.classes import enumerant_name, is_any_constant
from spvopt.spec.enums import Decoration, FPFastMathMode
from spvopt.spec.enums import ExecutionMode as Mode
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import span
from spvopt.validation import stages
from spvopt.validation.facts import Facts, Violation, require
from spvopt.validation.stages import FRAGMENT, GEOMETRY, MESH, MESH_EXT, TESSELLATION, all_but
from spvopt.validation.traits import UNKNOWN, is_power_of_two, known_value, width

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
_FRONT_STENCILS: Final = list(span(Mode.StencilRefUnchangedFrontAMD, Mode.StencilRefLessFrontAMD))
_BACK_STENCILS: Final = list(span(Mode.StencilRefUnchangedBackAMD, Mode.StencilRefLessBackAMD))
_SIZES: Final = [Mode.LocalSize, Mode.LocalSizeId]
_MESH_OUTPUTS: Final = [Mode.OutputLinesEXT, Mode.OutputTrianglesEXT]

_STAGES: Final[list[tuple[int, list[int]]]] = [
    (FRAGMENT, [*_ORIGINS, *_DEPTHS, *_INTERLOCKS, Mode.PixelCenterInteger]),
    (FRAGMENT, [Mode.EarlyFragmentTests, Mode.DepthReplacing]),
    (FRAGMENT, [Mode.EarlyAndLateFragmentTestsAMD, Mode.RequireFullQuadsKHR]),
    (FRAGMENT, [*_FRONT_STENCILS, *_BACK_STENCILS, Mode.PostDepthCoverage]),
    (FRAGMENT, [Mode.NonCoherentColorAttachmentReadEXT, Mode.NonCoherentDepthAttachmentReadEXT]),
    (FRAGMENT, [Mode.NonCoherentStencilAttachmentReadEXT, Mode.StencilRefReplacingEXT]),
    (FRAGMENT | stages.COMPUTE, [Mode.QuadDerivativesKHR]),
    (GEOMETRY, [*_INPUTS, *_STRIPS, Mode.Invocations]),
    (TESSELLATION, [*_SPACINGS, *_WINDINGS, Mode.PointMode, Mode.Quads, Mode.Isolines]),
    (GEOMETRY | TESSELLATION, [Mode.Triangles]),
    (GEOMETRY | TESSELLATION | MESH, [Mode.OutputVertices]),
    (GEOMETRY | MESH, [Mode.OutputPoints]),
    (MESH, [*_MESH_OUTPUTS, Mode.OutputPrimitivesEXT]),
    (stages.KERNEL, [Mode.LocalSizeHint, Mode.VecTypeHint, Mode.ContractionOff]),
    (stages.KERNEL, [Mode.LocalSizeHintId]),
    (stages.KERNEL | stages.WORKGROUPS, _SIZES),
]
_STAGES_OF_MODE: Final = {mode: allowed for allowed, modes in _STAGES for mode in modes}
# For a stage, modes that exclude each other, and whether it needs one of them.
_CHOICES: Final[list[tuple[int, list[int], bool]]] = [
    (FRAGMENT, _ORIGINS, True),
    (FRAGMENT, _DEPTHS, False),
    (FRAGMENT, _INTERLOCKS, False),
    (FRAGMENT, _FRONT_STENCILS, False),
    (FRAGMENT, _BACK_STENCILS, False),
    (stages.ALL, [Mode.FPFastMathDefault, Mode.ContractionOff], False),
    (stages.ALL, [Mode.FPFastMathDefault, Mode.SignedZeroInfNanPreserve], False),
    (TESSELLATION, _SPACINGS, False),
    (TESSELLATION, _WINDINGS, False),
    (TESSELLATION, [Mode.Triangles, Mode.Quads, Mode.Isolines], False),
    (GEOMETRY, [*_INPUTS, Mode.Triangles], True),
    (GEOMETRY, [*_STRIPS, Mode.OutputPoints], True),
    (MESH_EXT, [*_MESH_OUTPUTS, Mode.OutputPoints], True),
    (MESH_EXT, [Mode.OutputVertices], True),
    (MESH_EXT, [Mode.OutputPrimitivesEXT], True),
]
_FAST_MATH_DEFAULTS: Final = 0x7000F  # all flags but Fast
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
        _check_operands(inst, mode)
        key = (*inst.literals, *[arg.serial for arg in inst.args[:2]])
        is_new = key not in seen if mode in _PER_OPERAND else mode not in modes
        require(is_new, inst, "the entry point already has this mode")
        seen.add(key)
        modes[mode] = inst
    for chooser, choices, needed in _CHOICES:
        if chooser & stage and (needed or len(modes) > 1):
            count = len([mode for mode in choices if mode in modes])
            if count > 1 or (needed and not count):
                names = ", ".join([enumerant_name("ExecutionMode", mode) for mode in choices])
                how_many = "exactly" if needed else "at most"
                raise Violation(entry, f"this stage takes {how_many} one mode of {names}")
    _check_workgroup_size(facts, modes)
    return modes


def _check_operands(inst: Instruction, mode: int) -> None:
    if mode == Mode.FPFastMathDefault:
        type, flags = inst.args[1], inst.args[2]
        require(type.op == Op.TypeFloat, inst, "{} is not a float type", type)
        mask = known_value(flags)
        rule = "{} must be a 32-bit integer constant that cannot be specialized"
        require(mask != UNKNOWN and width(flags.type) == 32, inst, rule, flags)
        require(not mask & ~_FAST_MATH_DEFAULTS, inst, "{} has Fast, or an unknown flag", flags)
        check_fast_math(inst, mask)
    elif mode == Mode.TileShadingRateQCOM:
        powers = is_power_of_two(inst.literals[1]) and is_power_of_two(inst.literals[2])
        require(powers, inst, "the rates in x and y must be powers of two")
    elif mode == Mode.OpacityMicromapIdKHR:
        require(inst.args[1].type.op == Op.TypeBool, inst, "{} is not a boolean", inst.args[1])


def check_fast_math(inst: Instruction, mask: int) -> None:
    needed = FPFastMathMode.AllowContract | FPFastMathMode.AllowReassoc
    rule = "AllowTransform needs AllowContract and AllowReassoc"
    require(not mask & FPFastMathMode.AllowTransform or mask & needed == needed, inst, rule)


def _check_workgroup_size(facts: Facts, modes: dict[int, Instruction]) -> None:
    inst = facts.workgroup_size or modes.get(Mode.LocalSize) or modes.get(Mode.LocalSizeId)
    if inst is None:
        return
    sizes = [known_value(arg) for arg in inst.args[-3:]]
    if inst.op == Op.ExecutionMode:
        sizes = list(inst.literals[1:])
    if inst.op == Op.SpecConstantComposite or UNKNOWN in sizes:
        return
    require(0 not in sizes, inst, "a workgroup cannot be empty")
    if len(sizes) == 3:
        if Mode.DerivativeGroupQuadsKHR in modes:
            rule = "quads need an even size in x and y @DerivativeGroupQuadsKHR-10151"
            require(sizes[0] % 2 == sizes[1] % 2 == 0, inst, rule)
        if Mode.DerivativeGroupLinearKHR in modes:
            rule = "the workgroup's size must be a multiple of 4 @DerivativeGroupLinearKHR-10152"
            require(sizes[0] * sizes[1] * sizes[2] % 4 == 0, inst, rule)


def check_code_under_modes(facts: Facts, mode: int, functions: list[Function]) -> None:
    """`functions` are those that entry points with that mode reach."""
    for function in functions:
        if mode == Mode.MaximallyReconvergesKHR:
            _check_reconvergence(function)
            continue
        code = function.instructions()
        for inst in code + [arg for each in code for arg in each.args if is_any_constant(arg.op)]:
            flags = decoration_value(inst, Decoration.FPFastMathMode) or 0
            allowed = not inst.has(Decoration.NoContraction) and not flags & FPFastMathMode.Fast
            require(allowed, inst, "NoContraction and Fast cannot be used with FPFastMathDefault")


def _check_reconvergence(function: Function) -> None:
    joins: set[Instruction] = set()
    for block in function.blocks:
        end = block.terminator
        if end.op == Op.BranchConditional:
            rule = "under MaximallyReconvergesKHR, the two targets must differ"
            require(end.args[1] is not end.args[2], end, rule)
        elif end.op == Op.Switch:
            joins.update(end.args)
        if block.merge is not None:
            joins.update(block.merge.args)
    for block in function.blocks:
        rule = "under MaximallyReconvergesKHR, paths can join only where a construct says"
        require(
            len(block.predecessors) < 2 or block in joins or block.is_loop_header(), block, rule
        )


# The stages of an instruction, where one of them needs a mode too.
WITH_DERIVATIVES: Final = FRAGMENT | stages.WORKGROUPS | stages.NO_DERIVATIVES
_WITH_INTERLOCK: Final = stages.ALL | stages.NO_INTERLOCK
STAGES_OF_INSTRUCTIONS: Final[list[tuple[int, list[int]]]] = [
    (WITH_DERIVATIVES, list(span(Op.DPdx, Op.FwidthCoarse))),
    (FRAGMENT, [Op.Kill, Op.TerminateInvocation, Op.DemoteToHelperInvocation]),
    (FRAGMENT, [Op.IsHelperInvocationEXT]),
    (_WITH_INTERLOCK, [Op.BeginInvocationInterlockEXT, Op.EndInvocationInterlockEXT]),
    (GEOMETRY, list(span(Op.EmitVertex, Op.EndStreamPrimitive))),
    (stages.TASK_EXT, [Op.EmitMeshTasksEXT]),
    (MESH_EXT, [Op.SetMeshOutputsEXT]),
]


def barred_stages(allowed: int) -> int:
    return all_but(allowed) | allowed & ~stages.ALL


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

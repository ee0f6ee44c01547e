"""The optimization levels."""

from spvopt.passes.entry import PIPELINE, Pass

PASSES: list[Pass] = [
    Pass(
        "-O",
        "Optimize for speed: inline every call, then leave as little work to run as possible.",
        PIPELINE,
        "levels.speed:FOR_SPEED",
        aliases=("--O",),
    ),
    Pass(
        "-Ofast",
        "-O --fast-math: also reorder floating-point arithmetic, as Vulkan allows.",
        PIPELINE,
        "levels.speed:FOR_SPEED",
    ),
    Pass(
        "-Os",
        "Optimize for size: inline and unroll only where the module shrinks.",
        PIPELINE,
        "levels.size:FOR_SIZE",
        aliases=("--Os",),
    ),
    Pass(
        "--legalize-hlsl",
        "Turn an HLSL front end's raw output into valid Vulkan SPIR-V, and warn of what is left. "
        "Implies --before-hlsl-legalization.",
        PIPELINE,
        "levels.hlsl:LEGALIZE_HLSL",
    ),
]

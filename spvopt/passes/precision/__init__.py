"""Passes on floating-point precision."""

from spvopt.passes.entry import MODULE, Pass

PASSES: list[Pass] = [
    Pass(
        "--relax-float-ops",
        "Decorate 32-bit float operations with RelaxedPrecision; types and variables stay.",
        MODULE,
        "precision.relax:relax_float_operations",
    ),
    Pass(
        "--convert-relaxed-to-half",
        "Compute RelaxedPrecision arithmetic in 16-bit floats, and drop the decoration.",
        MODULE,
        "precision.half:convert_relaxed_to_half",
    ),
]

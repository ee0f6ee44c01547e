"""Passes that compute values more cheaply."""

from spvopt.passes.entry import FUNCTION, Pass

PASSES: list[Pass] = [
    Pass(
        "--simplify-instructions",
        "Fold constants and apply algebraic rules until nothing more simplifies.",
        FUNCTION,
        "values.simplify:simplify_instructions",
        aliases=("--eliminate-insert-extract",),
    ),
    Pass(
        "--ccp",
        "Propagate constants through phis, along the branches that can run.",
        FUNCTION,
        "values.propagate:propagate_constants",
    ),
    Pass(
        "--redundancy-elimination",
        "Reuse an earlier equal value from anywhere in the function.",
        FUNCTION,
        "values.simplify:number_values",
    ),
    Pass(
        "--local-redundancy-elimination",
        "Reuse an earlier equal value from the same block.",
        FUNCTION,
        "values.simplify:number_values_in_blocks",
    ),
    Pass(
        "--strength-reduction",
        "Multiply and divide by powers of two with shifts and masks.",
        FUNCTION,
        "values.strength:reduce_strength",
    ),
    Pass(
        "--code-sink",
        "Move read-only loads and access chains into the branch that uses them.",
        FUNCTION,
        "values.placement:sink_loads",
    ),
    Pass(
        "--fold-trivial-single-use-lets",
        "Fold a copy into its only use, when nothing but other copies stands between them.",
        FUNCTION,
        "values.lets:fold_trivial_lets",
    ),
]

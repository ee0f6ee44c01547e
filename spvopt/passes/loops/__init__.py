"""Passes on loops."""

from spvopt.passes.entry import FUNCTION, Pass

PASSES: list[Pass] = [
    Pass(
        "--loop-unroll",
        "Fully unroll the loops that are marked Unroll and have a known number of iterations.",
        FUNCTION,
        "loops.unroll:unroll_loops",
    ),
    Pass(
        "--loop-invariant-code-motion",
        "Move what a loop does not change ahead of it.",
        FUNCTION,
        "loops.invariants:hoist_invariants",
        settings=(True,),
    ),
]

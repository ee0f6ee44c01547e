"""Passes on branches and blocks."""

from spvopt.passes.entry import FUNCTION, Pass

PASSES: list[Pass] = [
    Pass(
        "--eliminate-dead-branches",
        "Resolve branches on constants, and dissolve loops and switches that run once.",
        FUNCTION,
        "control.branches:eliminate_dead_branches",
    ),
    Pass(
        "--cfg-cleanup",
        "Remove unreachable blocks.",
        FUNCTION,
        "control.unreachable:clean_cfg",
    ),
    Pass(
        "--merge-blocks",
        "Join a block to its only predecessor, if that has no other successor.",
        FUNCTION,
        "control.blocks:merge_blocks",
    ),
    Pass(
        "--if-conversion",
        "Turn an if that only chooses between cheap values into a select.",
        FUNCTION,
        "control.selects:convert_ifs",
    ),
]

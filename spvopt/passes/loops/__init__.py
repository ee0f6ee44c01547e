"""Passes on loops."""

from spvopt.passes.entry import FUNCTION, Argument, Pass, whole_number


def _positive(text: str) -> int:
    if not whole_number(text):
        raise ValueError("must be at least 1")
    return int(text)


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
        "values.placement:hoist_invariants",
    ),
    Pass(
        "--loop-unroll-partial",
        "Repeat the body of each loop that is marked Unroll this many times.",
        FUNCTION,
        "loops.partial:unroll_partially",
        argument=Argument("FACTOR", _positive),
    ),
    Pass(
        "--loop-unswitch",
        "Move a branch that a loop does not change ahead of it, with a copy of the loop each way.",
        FUNCTION,
        "loops.unswitch:unswitch_loops",
    ),
    Pass(
        "--loop-peeling",
        "Take the first or last iterations out of a loop, if that decides a branch in it.",
        FUNCTION,
        "loops.peel:peel_loops",
    ),
    Pass(
        "--loop-fusion",
        "Join neighbouring loops that go round equally often, up to this many live values.",
        FUNCTION,
        "loops.fusion:fuse_loops",
        argument=Argument("REGISTERS", _positive),
    ),
    Pass(
        "--loop-fission",
        "Split the innermost loops that have more than this many live values.",
        FUNCTION,
        "loops.fission:split_loops",
        argument=Argument("REGISTERS", _positive),
    ),
]

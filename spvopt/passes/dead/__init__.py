"""Passes that remove what nothing needs."""

from spvopt.passes.entry import MODULE, Pass

PASSES: list[Pass] = [
    Pass(
        "--eliminate-dead-members",
        "Remove the struct members that nothing reads. The others keep their offsets.",
        MODULE,
        "dead.members:eliminate_dead_members",
    ),
]

"""Passes that remove what nothing needs."""

from spvopt.passes.entry import FUNCTION, MODULE, Pass

PASSES: list[Pass] = [
    Pass(
        "--eliminate-dead-code-aggressive",
        "Remove all that no output or effect depends on: code, branches, loops and globals.",
        MODULE,
        "dead.sweep:sweep_everything",
    ),
    Pass(
        "--eliminate-dead-functions",
        "Remove the functions that no entry point or exported function can reach.",
        MODULE,
        "dead.globals:sweep_functions",
    ),
    Pass(
        "--eliminate-dead-variables",
        "Remove the global variables that nothing refers to.",
        MODULE,
        "dead.globals:sweep_variables",
    ),
    Pass(
        "--eliminate-dead-const",
        "Remove the constants that nothing refers to.",
        MODULE,
        "dead.globals:sweep_constants",
    ),
    Pass(
        "--vector-dce",
        "Stop computing the vector lanes that nothing reads.",
        FUNCTION,
        "dead.lanes:eliminate_dead_lanes",
        settings=(False,),
    ),
    Pass(
        "--eliminate-dead-inserts",
        "Remove inserts into members that nothing reads.",
        FUNCTION,
        "dead.lanes:eliminate_dead_lanes",
        settings=(True,),
    ),
    Pass(
        "--remove-unused-interface-variables",
        "List on each entry point only the variables that it uses. The next stage may miss one.",
        MODULE,
        "dead.interfaces:trim_interfaces",
    ),
    Pass(
        "--eliminate-dead-members",
        "Remove the struct members that nothing reads. The others keep their offsets.",
        MODULE,
        "dead.members:eliminate_dead_members",
    ),
]

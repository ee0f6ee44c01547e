"""Passes that guard accesses or work around drivers."""

from spvopt.passes.entry import FUNCTION, MODULE, Pass

PASSES: list[Pass] = [
    Pass(
        "--graphics-robust-access",
        "Clamp every index into an array, matrix or vector, or refuse the module.",
        MODULE,
        "safety.robust:clamp_indexes",
    ),
    Pass(
        "--replace-invalid-opcode",
        "Replace instructions that the module's stage lacks, such as derivatives, by a constant.",
        MODULE,
        "safety.stages:replace_invalid_opcodes",
    ),
    Pass(
        "--workaround-1209",
        "Replace OpUnreachable inside a loop, on which some drivers fail, by a break.",
        FUNCTION,
        "safety.unreachable:break_instead_of_unreachable",
    ),
    Pass(
        "--fix-func-call-param",
        "Pass a local copy where a call's argument is an access chain.",
        FUNCTION,
        "safety.arguments:copy_chain_arguments",
    ),
]

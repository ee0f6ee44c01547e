"""Passes on calls and returns."""

from spvopt.ir.module import Module
from spvopt.passes.entry import FUNCTION, MODULE, Pass


def has_several_functions(module: Module) -> bool:
    return len(module.functions) > 1


PASSES: list[Pass] = [
    Pass(
        "--inline-entry-points-exhaustive",
        "Inline every call that an entry point or an exported function can reach, unless the "
        "callee is marked DontInline.",
        MODULE,
        "calls.policies:inline_everything",
        aliases=("--inline-entry-points-all",),
        should_run=has_several_functions,
    ),
    Pass(
        "--inline-entry-points-opaque",
        "Inline the calls that pass or return an image or a sampler.",
        MODULE,
        "calls.policies:inline_opaque",
        should_run=has_several_functions,
    ),
    Pass(
        "--merge-return",
        "Give each function a single return, at its end.",
        FUNCTION,
        "calls.returns:merge_returns",
    ),
    Pass(
        "--wrap-opkill",
        "Move OpKill into a function of its own wherever a continue construct can reach it.",
        MODULE,
        "calls.kills:wrap_kills",
        should_run=has_several_functions,
    ),
    Pass(
        "--remove-dont-inline",
        "Remove the DontInline mark from functions.",
        MODULE,
        "calls.policies:remove_dont_inline",
    ),
]
